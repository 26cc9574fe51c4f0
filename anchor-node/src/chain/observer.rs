//! Asks chains what they hold, for a verifier. This module only fetches, and the prover gives the verdict.

use std::collections::HashSet;

use alloy::eips::BlockNumberOrTag;
use futures_util::future::join_all;
use peaklog_prover::{
    Hash, Head, KnownChain,
    verify::{Answer, Facts, LogAt, Lookup},
};

use super::{
    registry::Registry,
    rpc::{Rpc, RpcError},
};
use crate::{Cause, Error, ErrorKind, Result, config::Finality};

/// How many look-ups are asked of one chain at the same time.
const AT_ONCE: usize = 8;
/// How many look-ups are read at one block. Nodes keep only recent state, so a long list moves on to newer
/// blocks as it goes.
const PER_BLOCK: usize = 64;

/// The RPCs that a verifier chose to trust. Of several on one chain, the later ones are fallbacks.
pub struct Observer {
    endpoints: Vec<(u64, Rpc)>,
    /// Why some RPC did not say which chain it is on.
    silent: Option<RpcError>,
    finality: Option<Finality>,
}

impl Observer {
    /// Asks each RPC for its chain id. Only a malformed URL is an error: an RPC that does not answer makes
    /// the chains that no other serves unreachable.
    pub async fn connect(urls: &[&str], finality: Option<Finality>) -> Result<Self> {
        let rpcs = urls.iter().map(|&url| Rpc::new(&url.into(), Rpc::TIMEOUT)).collect::<Result<Vec<_>>>()?;
        let mut observer = Self { endpoints: Vec::new(), silent: None, finality };
        for (chain_id, rpc) in join_all(rpcs.iter().map(Rpc::chain_id)).await.into_iter().zip(rpcs) {
            match chain_id {
                Ok(chain_id) => observer.endpoints.push((chain_id, rpc)),
                Err(error) => observer.silent = Some(error),
            }
        }
        Ok(observer)
    }

    /// The chains that answered, each once.
    pub fn chain_ids(&self) -> Vec<u64> {
        let mut seen = HashSet::new();
        self.endpoints.iter().map(|(chain_id, _)| *chain_id).filter(|id| seen.insert(*id)).collect()
    }

    /// An answer to every look-up, at the cost of one call for each distinct one.
    pub async fn facts(&self, lookups: &[Lookup]) -> Facts {
        let unserved =
            self.silent.as_ref().map_or(Answer::NoChain, |why| Answer::Unreachable(why.to_string()));
        let mut facts: Facts = lookups.iter().map(|lookup| (*lookup, unserved.clone())).collect();
        let on = |chain_id| facts.keys().filter(|lookup| lookup.log.chain_id == chain_id).copied().collect();
        let answers = join_all(self.chain_ids().into_iter().map(|id| self.ask_chain(id, on(id)))).await;
        facts.extend(answers.into_iter().flatten());
        facts
    }

    /// The log's head at the newest block, or `None` if that registry has no such log.
    pub async fn head(&self, log: LogAt) -> Result<Option<Head>> {
        let mut failure = self.silent.clone();
        for rpc in self.serving(log.chain_id) {
            let read = async {
                let block = rpc.block(BlockNumberOrTag::Latest).await?.number;
                Registry { rpc, log, block }.head().await
            };
            match read.await {
                Ok(head) => return Ok(head),
                Err(error) => failure = Some(error),
            }
        }
        let chain = KnownChain::describe(log.chain_id);
        Err(failure.map_or_else(
            || {
                let error =
                    ErrorKind::Unavailable.error(Cause::NoChain, format!("no RPC was given for {chain}"));
                error.hint("add --rpc-url for that chain")
            },
            |error| Error::from(error).within(format_args!("cannot ask {chain}")),
        ))
    }

    /// The hash of the block at this height, or why no RPC gave it.
    pub(crate) async fn block_hash(&self, chain_id: u64, number: u64) -> Result<Hash, String> {
        let mut why = String::from("no RPC serves that chain");
        for rpc in self.serving(chain_id) {
            match rpc.block(number).await {
                Ok(block) => return Ok(block.hash),
                Err(error) => why = error.to_string(),
            }
        }
        Err(why)
    }

    fn serving(&self, chain_id: u64) -> impl Iterator<Item = &Rpc> {
        self.endpoints.iter().filter(move |(id, _)| *id == chain_id).map(|(_, rpc)| rpc)
    }

    async fn ask_chain(&self, chain_id: u64, mut open: Vec<Lookup>) -> Facts {
        let finality = self.finality.unwrap_or(Finality::default_on(chain_id));
        let mut facts = Facts::new();
        let mut why = String::new();
        for rpc in self.serving(chain_id) {
            // Behind a load balancer, one node may name a block that the next lacks. So a refusal is tried again.
            let mut outcome = ask(rpc, finality, &mut open, &mut facts).await;
            if let Err(RpcError::Refused(_)) = outcome {
                outcome = ask(rpc, finality, &mut open, &mut facts).await;
            }
            why = outcome.err().map_or(why, |error| error.to_string());
        }
        facts.extend(open.into_iter().map(|lookup| (lookup, Answer::Unreachable(why.clone()))));
        facts
    }
}

/// Moves look-ups from `open` to `facts`, until none is left or the RPC fails.
async fn ask(
    rpc: &Rpc,
    finality: Finality,
    open: &mut Vec<Lookup>,
    facts: &mut Facts,
) -> Result<(), RpcError> {
    while !open.is_empty() {
        let (block, finalized) = recent(rpc, finality).await?;
        for _ in 0..PER_BLOCK / AT_ONCE {
            let rest = open.len().saturating_sub(AT_ONCE);
            let read = |lookup: &Lookup| Registry { rpc, log: lookup.log, block }.anchored_at(lookup.head);
            for (lookup, held) in open[rest..].iter().zip(join_all(open[rest..].iter().map(read)).await) {
                let held = held?;
                let time = held.map(|held| held.time);
                let previous_size = held.map(|held| held.previous_size);
                facts.insert(*lookup, Answer::Held { time, previous_size, finalized });
            }
            open.truncate(rest);
        }
    }
    Ok(())
}

/// A recent block to read at, and the time of a finalized block that is not above it.
async fn recent(rpc: &Rpc, finality: Finality) -> Result<(u64, Option<u64>), RpcError> {
    let finalized = match finality {
        Finality::Latest => None,
        Finality::Finalized => Some(rpc.block(BlockNumberOrTag::Finalized).await?),
    };
    let latest = rpc.block(BlockNumberOrTag::Latest).await?.number;
    Ok((latest.max(finalized.map_or(0, |block| block.number)), finalized.map(|block| block.time)))
}
