//! Commands that look after a log: `key`, `forget`, `backup`, `restore`, `resume` and `check`.

mod backup;
mod check;
mod forget;
mod key;
mod resume;

use clap::Subcommand;
use peaklog_node::Result;
pub use resume::show_live_tokens;

use crate::{Habits, exit::Exit, output::Output};

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Recompute the whole store, and compare it with the chain
    Check(check::Check),
    /// List, replace and export the log's keys
    Key(key::Key),
    /// Destroy the salts that link content to its record; every proof still holds
    Forget(forget::Forget),
    /// Write the log, its signing keys and its settings to one private file
    Backup(backup::Backup),
    /// Make a log's folder from a backup, and check it
    Restore(backup::Restore),
    /// Let a restored log that is behind its chain take records again, and list its live tokens
    Resume(resume::Resume),
}

/// How the command of this name differs from the rest, if it does.
pub fn habits(_name: &str) -> Option<Habits> {
    None
}

pub async fn run(command: Command, out: Output) -> Result<Exit> {
    match command {
        Command::Check(command) => command.run(out).await,
        Command::Key(command) => command.run(out).await,
        Command::Forget(command) => command.run(out).await,
        Command::Backup(command) => command.run(out).await,
        Command::Resume(command) => command.run(out).await,
        Command::Restore(command) => command.run(out).await,
    }
}
