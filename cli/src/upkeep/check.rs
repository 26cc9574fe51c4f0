//! `check`

use clap::Args;
use peaklog_node::{
    Error, ErrorKind, Log, Result,
    custody::{Checked, Remedy},
};
use peaklog_prover::Verdict;
use serde::Serialize;

use crate::{
    exit::Exit,
    output::{self, Output, count},
    reach::LogArgs,
};

const RESTORE: &str = "keep this folder, and restore a backup into another: peaklog restore BACKUP --dir DIR";

#[derive(Args)]
pub struct Check {
    /// Rebuild the trees and indexes, if they are damaged and the records are sound
    #[arg(long)]
    repair: bool,
    /// Check the store alone, and ask no chain
    #[arg(long)]
    no_chain: bool,
    #[command(flatten)]
    log: LogArgs,
}

impl Check {
    pub async fn run(self, out: Output) -> Result<Exit> {
        let spinner = output::spinner("checking");
        let checked = self.check().await.map_err(|error| match &*error.code {
            "store_damaged" => error.hint(RESTORE),
            _ => error,
        })?;
        drop(spinner);
        Ok(report(out, &checked, &checked, self.repair))
    }

    async fn check(&self) -> Result<Checked> {
        match (self.log.node(), self.repair) {
            (None, true) => Log::open(self.log.dir())?.repair(!self.no_chain).await,
            (Some(_), true) => {
                let error =
                    ErrorKind::Usage.error("needs_folder", "a repair needs the log's folder, not a node");
                Err(error.hint("run it where the log is kept, with --dir"))
            }
            (_, false) => self.log.client()?.check(!self.no_chain).await,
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
    if checked.damage.is_empty() {
        out.say(format_args!("intact: {}", contents(checked)));
    }
    checked.warnings.iter().for_each(|warning| out.warn(warning));
    let failure = damaged(checked, after_repair);
    let (code, hint) = failure.as_ref().map(|error| (&*error.code, error.hint.as_deref())).unzip();
    hint.flatten().iter().for_each(|hint| out.hint(hint));
    let verdict = if failure.is_some() { Verdict::Invalid } else { Verdict::Intact };
    out.json(&Document { verdict, code, hint: hint.flatten(), result });
    Some(verdict).into()
}

fn damaged(checked: &Checked, after_repair: bool) -> Option<Error> {
    let has = |remedy| checked.damage.iter().any(|damage| damage.remedy == remedy);
    let hint = match checked.damage.first()? {
        _ if has(Remedy::Repair) && !after_repair => "peaklog check --repair rebuilds what can be derived",
        _ if has(Remedy::Repair) || has(Remedy::Restore) => RESTORE,
        _ => "restore a backup, or give up that salt with peaklog forget --run ID or --entry N",
    };
    Some(ErrorKind::Invalid.error("store_damaged", "the log's store is damaged").hint(hint))
}
