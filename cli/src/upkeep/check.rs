//! `check`

use clap::Args;
use peaklog_node::{
    Cause, Error, ErrorKind, Log, Result,
    chain::Access,
    custody::{ChainChecked, Checked, Remedy},
};
use peaklog_prover::Verdict;
use serde::Serialize;

use crate::{
    chain::ChainArgs,
    exit::Exit,
    output::{self, Output, count},
    reach::LogArgs,
};

const RESTORE: &str = "keep this folder, and restore a backup into another: peaklog restore BACKUP --dir DIR";

#[derive(Args)]
#[command(mut_arg("node", |node| node.conflicts_with_all(["chain", "rpc_url"])))]
pub struct Check {
    /// Rebuild the trees and indexes, if they are damaged and the records are sound
    #[arg(long)]
    repair: bool,
    #[command(flatten)]
    chains: Chains,
    #[command(flatten)]
    log: LogArgs,
}

// Which chains a check asks.
#[derive(Args)]
pub struct Chains {
    /// Check the store alone, and ask no chain
    #[arg(long, conflicts_with_all = ["chain", "rpc_url"], help_heading = "Chain")]
    no_chain: bool,
    #[command(flatten)]
    which: ChainArgs,
}

impl Chains {
    pub fn access(&self) -> Option<Access> {
        (!self.no_chain).then(|| self.which.access())
    }
}

impl Check {
    pub async fn run(self, out: Output) -> Result<Exit> {
        let spinner = output::spinner("checking");
        let checked = self.check().await.map_err(|error| match error.cause() {
            Some(Cause::StoreDamaged) => error.hint(RESTORE),
            _ => error,
        })?;
        drop(spinner);
        Ok(report(out, &checked, &checked, self.repair))
    }

    async fn check(&self) -> Result<Checked> {
        let chains = self.chains.access();
        match (self.log.node(), self.repair) {
            (None, true) => Log::open(self.log.dir())?.repair(chains.as_ref()).await,
            (None, false) => Log::open(self.log.dir())?.check(chains.as_ref()).await,
            (Some(_), true) => {
                let error =
                    ErrorKind::Usage.error("needs_folder", "a repair needs the log's folder, not a node");
                Err(error.hint("run it where the log is kept, with --dir"))
            }
            (Some(_), false) => self.log.client()?.check(chains.is_some()).await,
        }
    }
}

/// `7 entries, 2 runs and 31 events`
fn contents(checked: &Checked) -> String {
    let Checked { size, runs, events, .. } = *checked;
    format!("{}, {} and {}", count(size, "entry"), count(runs, "run"), count(events, "event"))
}

/// Tells what a check found, with `result` as the rest of the JSON.
pub fn report(out: Output, checked: &Checked, result: &impl Serialize, after_repair: bool) -> Exit {
    #[derive(Serialize)]
    struct Document<'a, T> {
        verdict: Verdict,
        code: Option<&'a str>,
        hint: Option<&'a str>,
        #[serde(flatten)]
        result: T,
    }
    for damage in &checked.repaired {
        out.say(format_args!("repaired: {}: {}", damage.table, damage.message));
    }
    for damage in &checked.damage {
        out.say(format_args!("damaged: {}: {}", damage.table, damage.message));
    }
    let chain = checked.chains.iter().max_by_key(|chain| Exit::from(Some(chain.verdict)).gravity());
    let refusal = checked.behind.clone().map(Error::from);
    let (mut verdict, mut code, mut hint) = match (way_out(checked, after_repair), chain) {
        (Some(hint), _) => (Verdict::Invalid, Some("store_damaged"), Some(hint)),
        (None, Some(chain)) => (chain.verdict, chain.code.as_deref(), chain.hint.as_deref()),
        (None, None) => (Verdict::Intact, None, None),
    };
    if let Some(refusal) = refusal.as_ref().filter(|_| checked.damage.is_empty()) {
        hint = refusal.hint.as_deref();
        // A chain agrees with a log whose settings name an earlier generation than the one that it is behind.
        if verdict == Verdict::Intact && !checked.chains.is_empty() {
            verdict = Verdict::Invalid;
            code = Some(&refusal.code);
        }
    }
    if checked.damage.is_empty() {
        let lead = if verdict == Verdict::Intact { "intact" } else { "sound in itself" };
        out.say(format_args!("{lead}: {}", contents(checked)));
    }
    for ChainChecked { chain, verdict, anchors, message, .. } in &checked.chains {
        match message {
            Some(message) => out.say(format_args!("{verdict}: {chain}: {message}")),
            None => out.say(format_args!("agrees with {chain}: {}", count(*anchors, "anchor"))),
        }
    }
    refusal.iter().for_each(|refusal| out.warn(&refusal.message));
    checked.warnings.iter().for_each(|warning| out.warn(warning));
    hint.iter().for_each(|hint| out.hint(hint));
    out.json(&Document { verdict, code, hint, result });
    Some(verdict).into()
}

/// What to do about the damage, if there is any.
fn way_out(checked: &Checked, after_repair: bool) -> Option<&'static str> {
    let has = |remedy| checked.damage.iter().any(|damage| damage.remedy == remedy);
    checked.damage.first().map(|_| {
        if has(Remedy::Repair) && !after_repair {
            "peaklog check --repair rebuilds what can be derived"
        } else if has(Remedy::Repair) || has(Remedy::Restore) {
            RESTORE
        } else {
            "restore a backup, or give up that salt with peaklog forget --run ID or --entry N"
        }
    })
}
