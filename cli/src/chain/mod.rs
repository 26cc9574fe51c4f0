//! Commands that deal with a chain: `deploy`, `anchor`, `serve`, `dev` and `status`.

use clap::Subcommand;
use peaklog_node::Result;

use crate::{Habits, exit::Exit, output::Output};

#[derive(Subcommand)]
pub enum Command {}

/// How the command of this name differs from the rest, if it does.
pub fn habits(name: &str) -> Option<Habits> {
    matches!(name, "serve" | "dev").then_some(Habits { failure: None, threads: true })
}

pub async fn run(command: Command, _out: Output) -> Result<Exit> {
    match command {}
}
