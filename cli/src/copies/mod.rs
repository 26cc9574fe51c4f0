//! Commands that check a whole log, and keep copies of it elsewhere.

mod archive;
mod audit;
mod follow;
mod mirror;
mod show;

pub use audit::period;
use clap::Subcommand;
use peaklog_node::Result;

use crate::{Habits, exit::Exit, output::Output};

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Check that a log's history is whole: from a log file, a folder, a node or an archive
    Audit(Box<audit::Audit>),
    /// Keep a checked copy of a node's log and serve it; raise the alarm if that log forks or shrinks
    Mirror(Box<mirror::Mirror>),
    /// Write the write-once archive, or get the log file or a run file out of one
    #[command(subcommand)]
    Archive(archive::Command),
}

/// How the command of this name differs from the rest, if it does.
pub fn habits(name: &str) -> Option<Habits> {
    (name == "mirror").then_some(Habits { threads: true, ..Habits::default() })
}

pub async fn run(command: Command, out: Output) -> Result<Exit> {
    match command {
        Command::Audit(audit) => audit.run(out).await,
        Command::Mirror(mirror) => mirror.run(out).await,
        Command::Archive(archive) => archive.run(out).await.map(|()| Exit::DONE),
    }
}
