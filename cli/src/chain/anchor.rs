//! `peaklog anchor`.

use clap::Args;
use peaklog_node::{
    Result,
    chain::{self, Anchored, PerChain, Period, Until},
};
use serde_json::{Value, json};

use super::args::WalletArgs;
use crate::{
    exit::Exit,
    output::{self, Output},
    reach::FolderArgs,
};

#[derive(Args)]
#[command(after_help = "Beside a running node it has that node anchor at once, and needs no wallet.")]
pub struct Anchor {
    /// Return when the anchor is final, not when it is mined
    #[arg(long)]
    wait: bool,
    /// Give up after this long, with exit code 3 [default: never with --wait, else the chain's bump_after]
    #[arg(long, value_name = "DURATION")]
    timeout: Option<Period>,
    #[command(flatten)]
    wallet: WalletArgs,
    #[command(flatten)]
    folder: FolderArgs,
}

impl Anchor {
    pub async fn run(self, out: Output) -> Result<Exit> {
        let (log, mut until, access) = (self.folder.log()?, Until::default(), self.wallet.access());
        (until.is_final, until.timeout) = (self.wait, self.timeout);
        // A spinner would draw over the prompt for a password.
        let may_prompt = access.ask_password.is_some() && access.password_file.is_none();
        let doing = if self.wait { "anchoring, and waiting until it is final" } else { "anchoring" };
        let spinner = (!may_prompt).then(|| output::spinner(doing));
        if may_prompt {
            out.note(doing);
        }
        let chains = chain::anchor(&log, &access, until).await?;
        drop(spinner);

        let (mut exit, mut document, mut listed) = (Exit::DONE, json!({}), Vec::new());
        for PerChain { chain, chain_id, outcome, .. } in chains {
            let mut entry = match outcome {
                Ok(anchored) => {
                    show(&chain, anchored.as_ref(), out);
                    json!({"anchor": anchored})
                }
                Err(error) => {
                    let error = error.within(&chain);
                    out.error(&error);
                    if Exit::from(&error).gravity() > exit.gravity() {
                        (exit, document) = (Exit::from(&error), output::error_json(&error));
                    }
                    output::error_json(&error)
                }
            };
            (entry["name"], entry["chain_id"]) = (chain.into(), chain_id.into());
            listed.push(entry);
        }
        document["chains"] = Value::Array(listed);
        out.json(&document);
        Ok(exit)
    }
}

fn show(chain: &str, anchored: Option<&Anchored>, out: Output) {
    let Some(anchor) = anchored else { return out.say(format_args!("{chain}: nothing to anchor yet")) };
    let lead = if anchor.is_new { "anchored" } else { "nothing new since the anchor of" };
    let stage = if anchor.is_final { "final" } else { "not final yet" };
    let (entries, time) = (output::count(anchor.size, "entry"), output::time(anchor.time));
    out.say(format_args!("{chain}: {lead} {entries} at {time} ({stage})"));
    if let Some(why) = &anchor.no_evidence {
        out.warn(format_args!("{chain}: no offline evidence, since eth_getProof failed: {why}"));
    }
}
