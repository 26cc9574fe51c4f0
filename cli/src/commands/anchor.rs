//! `peaklog anchor`

use clap::Args;
use peaklog_node::{
    Result, anchoring,
    anchoring::{Anchored, PerChain, Until},
    config::Period,
};
use serde_json::{Value, json};

use crate::{
    args::{chain::WalletArgs, log::FolderArgs},
    output::{self, Exit, Output, bars},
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
        let log = self.folder.log()?;
        let mut until = Until::default();
        let access = self.wallet.access();
        until.is_final = self.wait;
        until.timeout = self.timeout;
        // A spinner would draw over the prompt for a password.
        let may_prompt = access.ask_password.is_some() && access.password_file.is_none();
        let doing = if self.wait { "anchoring, and waiting until it is final" } else { "anchoring" };
        let spinner = if may_prompt {
            out.note(doing);
            None
        } else {
            Some(bars::spinner(doing))
        };
        let chains = anchoring::anchor(&log, &access, until).await?;
        drop(spinner);

        let mut exit = Exit::DONE;
        let mut document = json!({});
        let mut listed = Vec::new();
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
                        exit = Exit::from(&error);
                        document = output::error_json(&error);
                    }
                    output::error_json(&error)
                }
            };
            entry["name"] = chain.into();
            entry["chain_id"] = chain_id.into();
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
    let entries = output::count(anchor.size, "entry");
    let time = output::time(anchor.time);
    out.say(format_args!("{chain}: {lead} {entries} at {time} ({stage})"));
    if let Some(why) = &anchor.no_evidence {
        out.warn(format_args!("{chain}: no offline evidence, since eth_getProof failed: {why}"));
    }
}
