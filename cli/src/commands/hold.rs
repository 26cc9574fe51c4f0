//! `peaklog hold`

use clap::{ArgGroup, Args, Subcommand};
use peaklog_node::{
    Log, Result,
    maintenance::{self, HoldOn},
};
use serde_json::json;

use crate::{
    args::log::FolderArgs,
    output::{Exit, Output},
};

#[derive(Args)]
pub struct Hold {
    #[command(subcommand)]
    action: HoldAction,
    #[command(flatten)]
    folder: FolderArgs,
}

#[derive(Subcommand)]
enum HoldAction {
    /// Keep a run's or a party's salts from retention and from forget
    #[command(group(ArgGroup::new("what").required(true)))]
    Add {
        /// A run, with its whole series and the runs that those spawn
        #[arg(long, value_name = "ID", group = "what")]
        run: Option<String>,
        /// All that was or will be recorded on behalf of this party
        #[arg(long, value_name = "PARTY", group = "what")]
        on_behalf_of: Option<String>,
        /// For the record, such as a case's number; it stays readable for good
        #[arg(long, value_name = "TEXT")]
        reason: Option<String>,
    },
    /// List the holds in force
    List {
        /// Also those that were released
        #[arg(long)]
        all: bool,
    },
    /// End a hold. What has fallen due meanwhile is then destroyed
    Release {
        /// The hold's number
        id: u64,
        /// For the record; it stays readable for good
        #[arg(long, value_name = "TEXT")]
        reason: Option<String>,
    },
}

impl Hold {
    pub async fn run(self, out: Output) -> Result<Exit> {
        let log = self.folder.log()?;
        match self.action {
            HoldAction::Add { run, on_behalf_of, reason } => {
                let on = on_behalf_of.map_or_else(|| HoldOn::Run(run.unwrap_or_default()), HoldOn::Party);
                add(&log, on, reason, out).await?;
            }
            HoldAction::List { all } => {
                let mut holds = log.holds().await?;
                holds.retain(|hold| all || hold.released.is_none());
                let mut headings = vec!["ID", "ON", "PLACED", "REASON"];
                headings.extend(all.then_some("RELEASED"));
                let rows = holds.iter().map(|hold| {
                    let reason = hold.reason.clone().unwrap_or_default();
                    let mut row = vec![hold.id.to_string(), subject(hold), hold.placed.clone(), reason];
                    row.extend(hold.released.clone());
                    row
                });
                out.table(&headings, rows);
                out.json(&json!({"holds": holds}));
            }
            HoldAction::Release { id, reason } => {
                let released = log.release_hold(id, reason).await?;
                out.say(format_args!("released hold {id}"));
                out.say(format_args!("recorded in the run {}", released.recorded_in));
                out.json(&released);
            }
        }
        Ok(Exit::DONE)
    }
}

async fn add(log: &Log, on: HoldOn, reason: Option<String>, out: Output) -> Result<()> {
    let placed = log.add_hold(on, reason).await?;
    out.say(format_args!("placed hold {} on the {}", placed.hold.id, subject(&placed.hold)));
    out.say(format_args!("recorded in the run {}, as event {}", placed.recorded_in, placed.seq));
    out.json(&placed);
    // The hold stands by now, so a search that fails must not make the command fail.
    if let Some(party) = &placed.hold.on_behalf_of
        && log.has_runs_for(party).await == Ok(false)
    {
        out.warn("no run is for this party so far: check the spelling, in which case matters");
    }
    Ok(())
}

fn subject(hold: &maintenance::Hold) -> String {
    match (&hold.run, &hold.on_behalf_of) {
        (Some(run), _) => format!("run {run}"),
        (None, Some(party)) => format!("party {party}"),
        (None, None) => "party (name destroyed)".into(),
    }
}
