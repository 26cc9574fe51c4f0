//! `peaklog calldata`

use std::{collections::BTreeMap, path::PathBuf};

use clap::Args;
use peaklog_node::{ErrorKind, Result, chain, evidence};
use peaklog_prover::{AnchorProof, Hash, KnownChain, Release};
use serde_json::json;

use crate::output::{Exit, Output, bars, shell_word, with_hint};

#[derive(Args)]
pub struct Calldata {
    /// The receipt of a stamp or an event, or a stamped file
    #[arg(value_name = "RECEIPT")]
    path: PathBuf,
    /// Use the anchor on this chain, if there are several
    #[arg(long, value_name = "ID")]
    chain_id: Option<u64>,
    /// Use the anchor under this log id, if there are several
    #[arg(long, value_name = "HASH")]
    log_id: Option<Hash>,
    /// Print only these arguments, for a call of your own contract: any of logId, kind, digest, salt and
    /// entry, or for an event of logId, eventLeaf, inRun, capsuleHash and entry
    #[arg(long = "args", value_name = "NAMES", value_delimiter = ',')]
    names: Vec<String>,
}

impl Calldata {
    pub fn run(self, out: Output) -> Result<Exit> {
        let (receipt, evidence) =
            evidence::current_receipt(&self.path, &bars::show_events(out)).map_err(with_hint)?;
        let log_id = |proof: &AnchorProof| proof.anchor.registration().log_id(receipt.keys.origin());
        let chosen = receipt.anchors.iter().filter(|proof| {
            self.chain_id.is_none_or(|id| id == proof.anchor.chain_id)
                && self.log_id.is_none_or(|id| id == log_id(proof))
        });
        let name = evidence.display();
        let word = shell_word(&evidence);
        // Of several anchors under one log id, the smallest is the earliest.
        let mut chosen: Vec<_> = chosen.collect();
        chosen.sort_by_key(|proof| (log_id(proof).0, proof.anchor.size));
        chosen.dedup_by_key(|proof| log_id(proof));
        let proof = match chosen[..] {
            [proof] => proof,
            [] => {
                let there = if receipt.anchors.is_empty() { "" } else { " there" };
                let error =
                    ErrorKind::Pending.error("not_anchored", format!("{name} has no anchor{there} yet"));
                return Err(error.hint(format!("peaklog upgrade --wait {word}")));
            }
            _ => {
                let error = ErrorKind::Usage.error("usage", format!("{name} has several anchors"));
                return Err(
                    error.hint(format!("choose with --chain-id or --log-id; see peaklog info {word}"))
                );
            }
        };
        let call = chain::calldata(&receipt, proof)?;
        let anchor = &proof.anchor;
        let arguments = BTreeMap::from_iter(call.arguments.iter().cloned());
        let named = self.names.iter().map(|name| {
            arguments.get(name.as_str()).ok_or_else(|| {
                let known: Vec<_> = call.arguments.iter().map(|(name, _)| *name).collect();
                let error = ErrorKind::Usage.error("usage", format!("this call has no argument {name:?}"));
                error.hint(format!("it has {}", known.join(", ")))
            })
        });
        match &named.collect::<Result<Vec<_>>>()?[..] {
            [] => out.say(&call.data),
            named => {
                for value in named {
                    out.say(value);
                }
            }
        }
        if anchor.registry != Release::current().address {
            out.warn(format_args!(
                "{} is not a released registry, and could answer anything",
                anchor.registry
            ));
        } else if self.names.is_empty() {
            let chain = KnownChain::describe(anchor.chain_id);
            out.hint(format_args!("on {chain}, give that to: cast call {}", anchor.registry));
        }
        out.json(&json!({
            "chain_id": anchor.chain_id, "registry": anchor.registry, "log_id": log_id(proof),
            "calldata": call.data, "arguments": arguments,
        }));
        Ok(Exit::DONE)
    }
}
