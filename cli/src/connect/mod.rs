//! Commands that take records from other tools: `hook`, `git` and `import`.

use clap::Subcommand;
use peaklog_node::Result;

use crate::{Habits, exit::Exit, output::Output};

#[derive(Subcommand)]
pub enum Command {}

/// How the command of this name differs from the rest, if it does.
pub fn habits(name: &str) -> Option<Habits> {
    // A coding agent stops the tool only on exit code 2.
    (name == "hook").then_some(Habits { failure: Some(Exit(2)), threads: false })
}

pub async fn run(command: Command, _out: Output) -> Result<Exit> {
    match command {}
}
