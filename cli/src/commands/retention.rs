//! `peaklog retention`

use clap::{Args, Subcommand};
use peaklog_node::{Log, Result, maintenance::RetentionPeriod};
use serde_json::json;

use crate::{
    args::log::FolderArgs,
    output::{Exit, Output, bars, count},
};

#[derive(Args)]
pub struct Retention {
    #[command(subcommand)]
    action: RetentionAction,
    #[command(flatten)]
    folder: FolderArgs,
}

#[derive(Subcommand)]
enum RetentionAction {
    /// Have the node destroy each run's salts this long after the run has ended
    Set {
        /// Such as 90d
        period: RetentionPeriod,
        /// Allow a period below a day, or one under which runs fall due at once
        #[arg(long)]
        force: bool,
    },
    /// Keep salts until they are forgotten, as a new log does
    Off,
    /// Destroy all that is due and wipe it from the files now; a node does this by itself
    Apply,
}

impl Retention {
    pub async fn run(self, out: Output) -> Result<Exit> {
        let log = self.folder.log()?;
        match self.action {
            RetentionAction::Set { period, force } => set(&log, Some(period), force, out).await?,
            RetentionAction::Off => set(&log, None, false, out).await?,
            RetentionAction::Apply => {
                let spinner = bars::spinner("destroying what is due");
                let removed = log.apply_retention().await?;
                drop(spinner);
                if removed.runs.is_empty() {
                    out.say("nothing was destroyed");
                    out.hint("peaklog status shows the period, the holds and what falls due next");
                } else {
                    let events = count(removed.events, "event");
                    out.say(format_args!(
                        "destroyed the salts of {events} in {}",
                        count(removed.runs.len(), "run")
                    ));
                }
                out.json(&removed);
            }
        }
        Ok(Exit::DONE)
    }
}

async fn set(log: &Log, period: Option<RetentionPeriod>, force: bool, out: Output) -> Result<()> {
    let recorded_in = log.set_retention(period, force).await?;
    match period {
        Some(period) => out.say(format_args!("a run's salts are destroyed {period} after it ends")),
        None => out.say("retention is off"),
    }
    match &recorded_in {
        Some(run) => out.say(format_args!("recorded in the run {run}")),
        None => out.say("that was so already"),
    }
    out.json(&json!({"period_seconds": period.map(RetentionPeriod::seconds), "recorded_in": recorded_in}));
    Ok(())
}
