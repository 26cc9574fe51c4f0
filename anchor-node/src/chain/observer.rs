//! Asks chains what they hold, for a verifier. It fetches; the prover decides.

use std::{collections::HashSet, fmt, str::FromStr};

use alloy::eips::BlockNumberOrTag;
use futures_util::future::join_all;
use peaklog_prover::{
    Head, KnownChain,
    verify::{Answer, Facts, LogAt, Lookup},
};
use serde::{Deserialize, Serialize};

use super::{
    registry::Registry,
    rpc::{Rpc, RpcError},
};
use crate::{Error, ErrorKind, Result};

/// The chain id of Anvil.
pub(super) const ANVIL: u64 = 31337;
/// Look-ups in flight on one chain.
const AT_ONCE: usize = 8;
/// Look-ups at one block. Nodes keep only recent state, so a long job moves on with the head.
const PER_BLOCK: usize = 64;

/// Which block settles what a chain holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Finality {
    /// The finalized block. It is the default everywhere but on Anvil.
    Finalized,
    /// The newest block, which a reorg can still undo.
    Latest,
}

impl Finality {
    pub(super) fn default_on(chain_id: u64) -> Self {
        if chain_id == ANVIL { Self::Latest } else { Self::Finalized }
    }
}

impl FromStr for Finality {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match text {
            "finalized" => Ok(Self::Finalized),
            "latest" => Ok(Self::Latest),
            _ => Err(ErrorKind::Usage.error("bad_finality", "finality is `finalized` or `latest`")),
        }
    }
}

impl fmt::Display for Finality {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if *self == Self::Latest { "latest" } else { "finalized" })
    }
}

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
                let error = ErrorKind::Unavailable.error("no_chain", format!("no RPC was given for {chain}"));
                error.hint("add --rpc-url for that chain")
            },
            |error| Error::from(error).within(format_args!("cannot ask {chain}")),
        ))
    }

    fn serving(&self, chain_id: u64) -> impl Iterator<Item = &Rpc> {
        self.endpoints.iter().filter(move |(id, _)| *id == chain_id).map(|(_, rpc)| rpc)
    }

    async fn ask_chain(&self, chain_id: u64, mut open: Vec<Lookup>) -> Facts {
        let finality = self.finality.unwrap_or(Finality::default_on(chain_id));
        let (mut facts, mut why) = (Facts::new(), String::new());
        for rpc in self.serving(chain_id) {
            // A balanced RPC may name a block that its next backend lacks, so one refusal earns a second try.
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
pub(super) async fn recent(rpc: &Rpc, finality: Finality) -> Result<(u64, Option<u64>), RpcError> {
    let finalized = match finality {
        Finality::Latest => None,
        Finality::Finalized => Some(rpc.block(BlockNumberOrTag::Finalized).await?),
    };
    let latest = rpc.block(BlockNumberOrTag::Latest).await?.number;
    Ok((latest.max(finalized.map_or(0, |block| block.number)), finalized.map(|block| block.time)))
}
