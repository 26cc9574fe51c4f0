//! Commands for recording runs and looking at them: `run` and `exec`.

mod exec;
mod look;
mod record;

use clap::{Args, Subcommand};
use jiff::{Timestamp, civil::DateTime, tz::TimeZone};
use peaklog_node::Result;

use crate::{Habits, exit::Exit, output::Output, reach::LogArgs};

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Record an agent's run, list runs, or export one
    Run(RunArgs),
    /// Record the intent, run a command only if that worked, and record the outcome
    Exec(exec::Exec),
}

#[derive(Args)]
pub struct RunArgs {
    #[command(subcommand)]
    command: RunCommand,
    #[command(flatten)]
    log: LogArgs,
}

#[derive(Subcommand)]
enum RunCommand {
    /// Open a run and print its id
    Open(record::Open),
    /// Record events, given as JSON Lines, an array or one object
    Record(record::Record),
    /// Add files or URLs to a run's read manifest
    Read(record::ReadPaths),
    /// End a run as it should end
    Seal(record::End),
    /// Give a run up
    Abandon(record::End),
    /// List runs
    List(look::List),
    /// Show a run's events, and its intents that have no outcome
    Show(look::Show),
    /// Write a run file, which anyone can verify
    Export(look::Export),
}

/// How the command of this name differs from the rest, if it does.
pub fn habits(_name: &str) -> Option<Habits> {
    None
}

pub async fn run(command: Command, out: Output) -> Result<Exit> {
    let RunArgs { command, log } = match command {
        Command::Run(args) => args,
        Command::Exec(exec) => return exec.run(out).await,
    };
    let log = log.client()?;
    match command {
        RunCommand::Open(open) => open.run(&log, out).await,
        RunCommand::Record(record) => return record.run(&log, out).await,
        RunCommand::Read(read) => read.run(&log, out).await,
        RunCommand::Seal(end) => end.seal(&log, out).await,
        RunCommand::Abandon(end) => end.abandon(&log, out).await,
        RunCommand::List(list) => list.run(&log, out).await,
        RunCommand::Show(show) => show.run(&log, out).await,
        RunCommand::Export(export) => export.run(&log, out).await,
    }
    .map(|()| Exit::DONE)
}

/// Reads `--from` and `--to`: RFC 3339, a date or a time in UTC, or Unix seconds.
pub fn when(typed: &str) -> Result<Timestamp, &'static str> {
    let typed = typed.trim().trim_end_matches(" UTC");
    let in_utc = || TimeZone::UTC.to_timestamp(typed.parse::<DateTime>().ok()?).ok();
    // A shorter number is more likely a year, or a date without its dashes.
    let unix = || Timestamp::from_second(typed.parse().ok().filter(|_| typed.len() > 8)?).ok();
    typed
        .parse()
        .ok()
        .or_else(in_utc)
        .or_else(unix)
        .ok_or("give a date or a time, such as 2026-03-01 or 2026-03-01T09:00:00Z")
}
