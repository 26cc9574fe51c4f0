//! Commands that bring records in and take them out: `import` and `export`.

mod export;
mod handover;

use clap::Subcommand;
use peaklog_node::Result;

use crate::{Habits, exit::Exit, output::Output};

#[derive(Subcommand)]
pub enum Command {
    /// Write the log file for an auditor
    Export(export::Export),
}

/// How the command of this name differs from the rest, if it does.
pub fn habits(_name: &str) -> Option<Habits> {
    None
}

pub async fn run(command: Command, out: Output) -> Result<Exit> {
    match command {
        Command::Export(export) => export.run(out).await?,
    }
    Ok(Exit::DONE)
}
