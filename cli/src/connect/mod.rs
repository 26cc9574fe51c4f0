//! Commands for coding agents and git: `explain`, `influenced`, `hook` and `git`.

mod explain;
mod git;
mod hook;
mod hooked;
mod influenced;

use clap::Subcommand;
use peaklog_node::Result;

use crate::{Habits, exit::Exit, output::Output};

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Show the run, authority, decisions and reads behind a commit
    Explain(explain::Explain),
    /// Show what was committed after a file, URL or digest was read
    Influenced(influenced::Influenced),
    /// Record what Claude Code, Codex or Gemini CLI does, through its hooks
    Hook(hook::Hook),
    /// Tie commits to the runs that made them, through git's hooks
    Git(git::Git),
}

/// How the command of this name differs from the rest, if it does.
pub fn habits(name: &str) -> Option<Habits> {
    // A coding agent stops the tool only on exit code 2.
    (name == "hook").then_some(Habits { failure: Some(hook::BLOCK), threads: false })
}

pub async fn run(command: Command, out: Output) -> Result<Exit> {
    match command {
        Command::Explain(command) => command.run(out).await,
        Command::Influenced(command) => command.run(out).await,
        Command::Hook(command) => command.run(out).await,
        Command::Git(command) => command.run(out).await,
    }
}
