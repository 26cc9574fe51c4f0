//! `peaklog calldata`

use std::{collections::BTreeMap, path::PathBuf};

use clap::Args;
use peaklog_node::{
    Error, ErrorKind, Result,
    chain::{self, CallChoice, NoCall, TimeCall},
    evidence,
};
use peaklog_prover::{Hash, KnownChain, Release};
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
    /// Give the call to Proofs, which also shows that the stamp was made for this log
    #[arg(long)]
    bound: bool,
    /// Print only these arguments, for a call of your own contract: any of logId, kind, digest, salt, nonce
    /// and entry, or for an event of logId, eventLeaf, inRun, capsuleHash and entry; and direct or via
    #[arg(long = "args", value_name = "NAMES", value_delimiter = ',')]
    names: Vec<String>,
}

impl Calldata {
    pub fn run(self, out: Output) -> Result<Exit> {
        let (receipt, path) =
            evidence::current_receipt(&self.path, &bars::show_events(out)).map_err(with_hint)?;
        let choice = CallChoice { chain_id: self.chain_id, log_id: self.log_id, bound: self.bound };
        let call = chain::calldata(&receipt, choice).map_err(|why| {
            let error = Error::from(why).within(path.display());
            let word = shell_word(&path);
            match why {
                NoCall::NoAnchor | NoCall::NoChosenAnchor => {
                    error.hint(format!("peaklog upgrade --wait {word}"))
                }
                NoCall::SeveralAnchors => {
                    error.hint(format!("choose with --chain-id or --log-id; see peaklog info {word}"))
                }
                NoCall::OtherSubject => error.hint("peaklog prove --run ID --seq N -o PATH"),
                NoCall::NotBound => error.hint("leave out --bound, or stamp the file again"),
                NoCall::OtherRegistry => error,
            }
        })?;

        let values: Vec<_> = self.names.iter().map(|name| argument(&call, name)).collect::<Result<_>>()?;
        if values.is_empty() {
            out.say(&call.data);
        }
        for value in values {
            out.say(value);
        }
        if call.registry != Release::current().address {
            out.warn(format_args!("{} is not a released registry, and could answer anything", call.registry));
        } else if self.names.is_empty() {
            out.hint(format_args!(
                "on {}, give that to: cast call {}",
                KnownChain::describe(call.chain_id),
                call.to
            ));
        }
        out.json(&json!({
            "chain_id": call.chain_id, "registry": call.registry, "to": call.to, "log_id": call.log_id,
            "function": call.function, "calldata": call.data, "arguments": BTreeMap::from_iter(call.arguments),
        }));
        Ok(Exit::DONE)
    }
}

fn argument<'a>(call: &'a TimeCall, name: &str) -> Result<&'a str> {
    if let Some((_, value)) = call.arguments.iter().find(|(known, _)| *known == name) {
        return Ok(value);
    }
    let known: Vec<_> = call.arguments.iter().map(|(name, _)| *name).collect();
    Err(ErrorKind::Usage
        .error("usage", format!("this call has no argument {name:?}"))
        .hint(format!("it has {}", known.join(", "))))
}
