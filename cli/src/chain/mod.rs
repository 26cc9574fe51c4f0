//! Commands that deal with a chain.

mod anchor;
mod args;
mod deploy;
mod dev;
mod owner;
mod serve;
mod status;

pub use args::ChainArgs;
use clap::Subcommand;
use peaklog_node::Result;
pub use serve::stop_signal;

use crate::{Habits, exit::Exit, output::Output};

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Put the log on a chain: show the cost, and with --broadcast register it and save the chain
    Deploy(Box<deploy::Deploy>),
    /// Anchor the log once, on each of its chains
    Anchor(Box<anchor::Anchor>),
    /// Serve the HTTP API, and anchor as records come
    Serve(Box<serve::Serve>),
    /// Start a local chain, a log and a node, to try things out
    Dev(Box<dev::Dev>),
    /// Show each chain's lag, pending transactions, money and alarms
    Status(Box<status::Status>),
    /// Show or change who controls the log on a chain
    Owner(Box<owner::Owner>),
}

/// How the command of this name differs from the rest, if it does.
pub fn habits(name: &str) -> Option<Habits> {
    matches!(name, "serve" | "dev").then_some(Habits { failure: None, threads: true })
}

pub async fn run(command: Command, out: Output) -> Result<Exit> {
    match command {
        Command::Deploy(command) => command.run(out).await,
        Command::Anchor(command) => command.run(out).await,
        Command::Serve(command) => command.run(out).await,
        Command::Dev(command) => command.run(out).await,
        Command::Status(command) => command.run(out).await,
        Command::Owner(command) => command.run(out).await,
    }
}
