//! Commands that bring records in and take them out: `import` and `export`.

mod export;
mod feed;
pub mod handover;
mod import;

use clap::Subcommand;
use peaklog_node::Result;

use crate::{Habits, exit::Exit, output::Output};

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Record OpenTelemetry traces from files, each as a run
    Import(import::Import),
    /// Write the log file for an auditor or, with --format, events for another system
    Export(export::Export),
}

/// How the command of this name differs from the rest, if it does.
pub fn habits(_name: &str) -> Option<Habits> {
    None
}

pub async fn run(command: Command, out: Output) -> Result<Exit> {
    match command {
        Command::Import(import) => import.run(out).await,
        Command::Export(export) => export.run(out).await,
    }
}
