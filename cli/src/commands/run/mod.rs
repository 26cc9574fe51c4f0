//! `peaklog run`

mod end;
mod export;
mod list;
mod open;
mod read;
mod record;
mod show;

use clap::{Args, Subcommand};
use peaklog_node::Result;

use crate::{
    args::log::LogArgs,
    output::{Exit, Output},
};

#[derive(Args)]
pub struct Run {
    #[command(subcommand)]
    command: RunCommand,
    #[command(flatten)]
    log: LogArgs,
}

#[derive(Subcommand)]
enum RunCommand {
    /// Open a run and print its id
    Open(open::Open),
    /// Record events, given as JSON Lines, an array or one object
    Record(record::Record),
    /// Add files or URLs to a run's read manifest
    Read(read::ReadPaths),
    /// End a run as it should end
    Seal(end::End),
    /// Give a run up
    Abandon(end::End),
    /// List runs
    List(list::List),
    /// Show a run's events, and its intents that have no outcome
    Show(Box<show::Show>),
    /// Write a run file, which anyone can verify
    Export(export::Export),
}

impl Run {
    pub async fn run(self, out: Output) -> Result<Exit> {
        let log = || self.log.client();
        match self.command {
            RunCommand::Open(open) => open.run(&log()?, out).await?,
            RunCommand::Record(record) => return record.run(&log()?, out).await,
            RunCommand::Read(read) => read.run(&log()?, out).await?,
            RunCommand::Seal(end) => end.seal(&log()?, out).await?,
            RunCommand::Abandon(end) => end.abandon(&log()?, out).await?,
            RunCommand::List(list) => list.run(&log()?, out).await?,
            RunCommand::Show(show) => show.run(&self.log, out).await?,
            RunCommand::Export(export) => export.run(&log()?, out).await?,
        }
        Ok(Exit::DONE)
    }
}
