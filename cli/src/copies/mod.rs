//! Commands that keep copies elsewhere: `mirror` and `archive`.

use clap::Subcommand;
use peaklog_node::Result;

use crate::{Habits, exit::Exit, output::Output};

#[derive(Subcommand)]
pub enum Command {}

/// How the command of this name differs from the rest, if it does.
pub fn habits(_name: &str) -> Option<Habits> {
    None
}

pub async fn run(command: Command, _out: Output) -> Result<Exit> {
    match command {}
}
