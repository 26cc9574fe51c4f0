//! One module for each command. A command reads its arguments, calls the library and words the result.
//!
//! A new command needs a module here, a variant of [`Command`], and a place in a group of `help.rs`.

mod anchor;
mod archive;
mod audit;
mod backup;
mod calldata;
mod check;
mod completions;
mod deploy;
mod dev;
mod doctor;
mod exec;
mod explain;
mod export;
mod forget;
mod git;
mod hold;
mod hook;
mod import;
mod influenced;
mod info;
mod init;
mod join;
mod key;
mod mcp;
mod mirror;
mod owner;
mod prove;
mod restore;
mod resume;
mod retention;
mod run;
mod serve;
mod stamp;
mod status;
mod store;
mod tenant;
mod token;
mod upgrade;
mod verify;

use clap::Subcommand;
use peaklog_node::Result;

use crate::output::{Exit, Output};

// With `defer`, clap builds only the arguments of the chosen command. That shortens the start of a hook,
// which an agent waits for before each tool call.
#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Create a log, its signing key and a recovery key to keep elsewhere
    Init(init::Init),
    /// Start a local chain, a log and a node, to try things out
    Dev(Box<dev::Dev>),
    /// Log files or a digest, and write their receipts
    Stamp(stamp::Stamp),
    /// Add the anchors and evidence that receipts or run files lack
    Upgrade(upgrade::Upgrade),
    /// Check files, receipts or run files, and say by when they existed
    Verify(verify::Verify),
    /// Fetch the receipt of a stamped file, a digest, a row or an event
    Prove(prove::Prove),
    /// Show what a receipt claims, without checking it
    Info(info::Info),
    /// Record an agent's run, list runs, or export one
    Run(run::Run),
    /// Record the intent, run a command only if that worked, and record the outcome
    Exec(exec::Exec),
    /// Record what Claude Code, Codex or Gemini CLI does, through its hooks
    Hook(hook::Hook),
    /// Tie commits to the runs that made them, through git's hooks
    Git(git::Git),
    /// Check that agents and git are really recorded here, and say what to do if not
    Doctor(doctor::Doctor),
    /// Stand before an MCP server, and record each tool call before it is passed on
    Mcp(mcp::Mcp),
    /// Record OpenTelemetry traces from files, each as a run
    Import(import::Import),
    /// Show the run, authority, decisions and reads behind a commit
    Explain(Box<explain::Explain>),
    /// Show what was committed after a file, URL or digest was read
    Influenced(Box<influenced::Influenced>),
    /// Put the log on a chain: show the cost, and with --broadcast register it and save the chain
    Deploy(Box<deploy::Deploy>),
    /// Have a hub anchor the log, with no wallet or RPC
    Join(Box<join::Join>),
    /// Stop sending heads to a hub; the anchors that it gave stay
    Leave(join::Leave),
    /// Anchor the log once, on each of its chains and through each of its hubs
    Anchor(Box<anchor::Anchor>),
    /// Serve the HTTP API, and anchor as records come
    Serve(Box<serve::Serve>),
    /// Show each chain's and hub's lag, pending transactions, money and alarms
    Status(Box<status::Status>),
    /// Show or change who controls the log on a chain
    Owner(Box<owner::Owner>),
    /// Create, list and revoke a node's API tokens
    Token(token::Token),
    /// At a hub: create, list and disable the logs that its node hosts
    Tenant(tenant::Tenant),
    /// List, replace and export the log's keys
    Key(key::Key),
    /// Recompute the whole store, and compare it with the chain
    Check(check::Check),
    /// Write the log, its signing keys and its settings to one private file
    Backup(backup::Backup),
    /// Make a log's folder from a backup, and check it
    Restore(restore::Restore),
    /// Let a restored log that is behind its chain take records again, and list its live tokens
    Resume(resume::Resume),
    /// Move the log between SQLite and PostgreSQL, or look after it there
    Store(store::Store),
    /// Destroy the salts that link content to its record; every proof still holds
    Forget(forget::Forget),
    /// Have salts destroyed a set time after their run has ended
    Retention(retention::Retention),
    /// Place, list and release legal holds, which stop retention and forget
    Hold(hold::Hold),
    /// Write a pack or the log file for an auditor or, with --format, events for another system
    Export(Box<export::Export>),
    /// Check that a log's history is whole: from a pack, a log file, a folder, a node or an archive
    Audit(Box<audit::Audit>),
    /// Keep a checked copy of a node's log and serve it; raise the alarm if that log forks or shrinks
    Mirror(Box<mirror::Mirror>),
    /// Write the write-once archive, or get the log file or a run file out of one
    #[command(subcommand)]
    Archive(archive::Action),
    /// Print a receipt as a call that gives its time, for `cast call` or a contract
    Calldata(calldata::Calldata),
    /// Print a shell's completion script
    Completions(completions::Completions),
}

impl Command {
    pub async fn run(self, out: Output) -> Result<Exit> {
        match self {
            Self::Init(command) => command.run(out).await,
            Self::Dev(command) => command.run(out).await,
            Self::Stamp(command) => command.run(out).await,
            Self::Upgrade(command) => command.run(out).await,
            Self::Verify(command) => command.run(out).await,
            Self::Prove(command) => command.run(out).await,
            Self::Info(command) => command.run(out),
            Self::Run(command) => command.run(out).await,
            Self::Exec(command) => command.run(out).await,
            Self::Hook(command) => command.run(out).await,
            Self::Git(command) => command.run(out).await,
            Self::Mcp(command) => command.run(out).await,
            Self::Doctor(command) => command.run(out).await,
            Self::Import(command) => command.run(out).await,
            Self::Explain(command) => command.run(out).await,
            Self::Influenced(command) => command.run(out).await,
            Self::Deploy(command) => command.run(out).await,
            Self::Join(command) => command.run(out).await,
            Self::Leave(command) => command.run(out).await,
            Self::Anchor(command) => command.run(out).await,
            Self::Serve(command) => command.run(out).await,
            Self::Status(command) => command.run(out).await,
            Self::Owner(command) => command.run(out).await,
            Self::Token(command) => command.run(out).await,
            Self::Tenant(command) => command.run(out).await,
            Self::Key(command) => command.run(out).await,
            Self::Check(command) => command.run(out).await,
            Self::Backup(command) => command.run(out).await,
            Self::Restore(command) => command.run(out).await,
            Self::Resume(command) => command.run(out).await,
            Self::Store(command) => command.run(out).await,
            Self::Forget(command) => command.run(out).await,
            Self::Retention(command) => command.run(out).await,
            Self::Hold(command) => command.run(out).await,
            Self::Export(command) => command.run(out).await,
            Self::Audit(command) => command.run(out).await,
            Self::Mirror(command) => command.run(out).await,
            Self::Archive(command) => command.run(out).await,
            Self::Calldata(command) => command.run(out),
            Self::Completions(command) => command.run(out),
        }
    }
}

/// What must be known about a command even if its arguments cannot be parsed.
#[derive(Clone, Copy, Default)]
pub struct CommandTraits {
    /// If set, every failure exits with this code: an error, a usage error or a panic.
    pub failure_exit: Option<Exit>,
    /// Whether its tasks run on every core. Otherwise they share the main thread, which starts faster.
    pub multi_threaded: bool,
}

impl CommandTraits {
    /// The traits of the command that the user typed.
    pub fn of(name: &str) -> Self {
        match name {
            // A coding agent stops its tool only on this exit code.
            "hook" => Self { failure_exit: Some(hook::BLOCK), ..Self::default() },
            "serve" | "dev" | "mirror" => Self { multi_threaded: true, ..Self::default() },
            _ => Self::default(),
        }
    }
}
