//! `peaklog anchor`

use std::{
    collections::HashSet,
    mem,
    sync::{Mutex, PoisonError},
};

use clap::Args;
use peaklog_node::{
    Error, Result, anchoring,
    anchoring::{
        Anchored, PerChain, Until, Waiting,
        member::{self, PerHub, Sent},
    },
    config::TimeSpan,
};
use serde_json::{Value, json};

use crate::{
    args::{chain::WalletArgs, log::FolderArgs},
    output::{self, Exit, Output, bars},
};

#[derive(Args)]
#[command(after_help = "Beside a running node it has that node anchor at once, and needs no wallet.")]
pub struct Anchor {
    /// Return when the anchor is final, not when it is mined or a hub has the head
    #[arg(long)]
    wait: bool,
    /// Give up after this long, with exit code 3 [default: never with --wait, else the chain's bump_after, or 1m]
    #[arg(long, value_name = "DURATION")]
    timeout: Option<TimeSpan>,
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
        let told = Mutex::new(HashSet::new());
        let report = |chain: &str, waiting: &Waiting| {
            let line = format!("{chain}: {waiting}");
            if let Some(spinner) = &spinner {
                spinner.set_message(output::escape::escape(&line));
            }
            // A wait that can be long is also said once in a line that stays, for logs and pipes.
            let may_be_long = !matches!(waiting, Waiting::Sending | Waiting::Mining { raises: 0, .. });
            let mut told = told.lock().unwrap_or_else(PoisonError::into_inner);
            if self.wait && may_be_long && told.insert((chain.to_owned(), mem::discriminant(waiting))) {
                match &spinner {
                    Some(spinner) => spinner.suspend(|| out.note(&line)),
                    None => out.note(&line),
                }
            }
        };
        let on_chains = anchoring::anchor(&log, &access, until, &report);
        let (chains, hubs) = tokio::try_join!(on_chains, member::anchor(&log, &access, until, &report))?;
        drop(spinner);

        let mut exit = Exit::DONE;
        let mut document = json!({});
        let mut failed = |name: &str, error: Error| {
            let error = error.within(name);
            out.error(&error);
            if Exit::from(&error).gravity() > exit.gravity() {
                exit = Exit::from(&error);
                document = output::error_json(&error);
            }
            output::error_json(&error)
        };
        let mut listed_chains = Vec::new();
        for PerChain { chain, chain_id, outcome, .. } in chains {
            let mut entry = match outcome {
                Ok(anchored) => {
                    show(&chain, anchored.as_ref(), out);
                    json!({"anchor": anchored})
                }
                Err(error) => failed(&chain, error),
            };
            entry["name"] = chain.into();
            entry["chain_id"] = chain_id.into();
            listed_chains.push(entry);
        }
        let mut listed_hubs = Vec::new();
        for PerHub { name, origin, outcome, .. } in hubs {
            let mut entry = match outcome {
                Ok(sent) => {
                    show_sent(&name, sent.as_ref(), out);
                    json!({"head": sent})
                }
                Err(error) => failed(&name, error),
            };
            entry["name"] = name.into();
            entry["origin"] = json!(origin);
            listed_hubs.push(entry);
        }
        document["chains"] = Value::Array(listed_chains);
        document["hubs"] = Value::Array(listed_hubs);
        out.json(&document);
        Ok(exit)
    }
}

fn show_sent(hub: &str, sent: Option<&Sent>, out: Output) {
    let Some(sent) = sent else { return out.say(format_args!("{hub}: nothing to anchor yet")) };
    let entries = output::count(sent.size, "entry");
    let lead = if sent.is_new { "anchored" } else { "nothing new since the anchor of" };
    match sent.time {
        Some(time) => out.say(format_args!("{hub}: {lead} {entries} at {} (final)", output::time(time))),
        None => out.say(format_args!("{hub}: has the head of {entries} (no final anchor yet)")),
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
        out.warn(format_args!("{chain}: no offline evidence: {why}"));
    }
}
