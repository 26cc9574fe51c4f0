//! `peaklog`: arguments in, words out. Verdicts come from the prover, and all else from the node library.

mod advice;
mod chain;
mod connect;
mod copies;
mod digest;
mod escape;
mod exit;
mod file;
mod output;
mod progress;
mod reach;
mod runs;
mod setup;
mod stamps;
mod telemetry;
mod upkeep;
mod verify;

use std::{env, ffi::OsString, panic, process::ExitCode, time::Duration};

use clap::{CommandFactory, Parser, Subcommand};
use peaklog_node::{Cause, ErrorKind, Result};
use tokio::runtime;

use crate::{exit::Exit, output::Output};

/// The system's allocator took a third of the time that recording takes.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const EXIT_CODES: &str = "\
Exit codes:
  0  done, or proven
  1  the evidence is wrong
  2  usage, configuration or unreadable input
  3  sound so far, but not anchored or not final yet
  4  could not do or check it: RPC, node or disk";

#[derive(Parser)]
#[command(name = "peaklog", version, about, after_help = EXIT_CODES, max_term_width = 110)]
struct Cli {
    /// Print one JSON document, also on failure
    #[arg(long, global = true, display_order = 900)]
    json: bool,
    #[command(subcommand)]
    command: Command,
}

// Only the chosen command's arguments are built, which a hook feels. A doc comment on an `Args` struct
// would then replace its command's summary, so those have plain comments.
#[derive(Subcommand)]
#[command(defer = true)]
enum Command {
    /// Create a log, its signing key and a recovery key to keep elsewhere
    Init(setup::Init),
    /// Log files or a digest, and write their receipts
    Stamp(stamps::stamp::Stamp),
    /// Add the anchors and evidence that receipts or run files lack
    Upgrade(stamps::upgrade::Upgrade),
    /// Check files, receipts or run files, and say by when they existed
    Verify(verify::Verify),
    /// Fetch the receipt of a stamped file, a digest, a row or an event
    Prove(stamps::prove::Prove),
    /// Show what a receipt claims, without checking it
    Info(verify::info::Info),
    /// Print a receipt as a call to the registry, for `cast call` or a contract
    Calldata(verify::calldata::Calldata),
    #[command(flatten)]
    Chain(chain::Command),
    #[command(flatten)]
    Runs(runs::Command),
    #[command(flatten)]
    Connect(connect::Command),
    #[command(flatten)]
    Telemetry(telemetry::Command),
    #[command(flatten)]
    Upkeep(upkeep::Command),
    #[command(flatten)]
    Copies(copies::Command),
    /// Create, list and revoke a node's API tokens
    Token(setup::Token),
    /// Print a shell's completion script
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

/// What must be known of a command before its arguments are understood.
#[derive(Clone, Copy, Default)]
struct Habits {
    /// The exit code of every failure, be it an error, a usage error or a panic, in place of the usual ones.
    failure: Option<Exit>,
    /// Whether its tasks run on every core. Otherwise they share the main thread, which starts faster.
    threads: bool,
}

fn main() -> ExitCode {
    let args: Vec<OsString> = env::args_os().collect();
    let own_args = || args.iter().skip(1).take_while(|arg| *arg != "--").filter_map(|arg| arg.to_str());
    let areas =
        [chain::habits, runs::habits, connect::habits, telemetry::habits, upkeep::habits, copies::habits];
    let name = own_args().find(|arg| !arg.starts_with('-')).unwrap_or_default();
    let habits = areas.iter().find_map(|area| area(name)).unwrap_or_default();

    let (out, outcome) = match Cli::try_parse_from(&args) {
        Ok(Cli { json, command }) => {
            let out = Output::new(json);
            let bug = ErrorKind::Unavailable.error("internal", "peaklog hit a bug; please report it");
            let work = panic::AssertUnwindSafe(|| start(command, out, habits));
            (out, panic::catch_unwind(work).unwrap_or(Err(bug)))
        }
        Err(usage) => {
            Output::new(own_args().any(|arg| arg == "--json")).usage(&usage);
            let exit = if usage.use_stderr() { habits.failure.unwrap_or(Exit::USAGE) } else { Exit::DONE };
            return exit.into();
        }
    };
    match outcome
        .and_then(|exit| if exit == Exit::DONE { output::delivered().map(|()| exit) } else { Ok(exit) })
    {
        Ok(exit) => exit,
        Err(error) if error.is(Cause::ReaderLeft) => Exit::DONE,
        Err(error) => {
            out.failure(&error);
            habits.failure.unwrap_or(Exit::from(&error))
        }
    }
    .into()
}

fn start(command: Command, out: Output, habits: Habits) -> Result<Exit> {
    let mut builder = if habits.threads {
        runtime::Builder::new_multi_thread()
    } else {
        runtime::Builder::new_current_thread()
    };
    let runtime = builder.enable_all().build();
    let runtime =
        runtime.map_err(|error| ErrorKind::Unavailable.error("system", format!("cannot start: {error}")))?;
    let outcome = runtime.block_on(async {
        match command {
            Command::Init(args) => setup::init(args, out).await,
            Command::Stamp(args) => stamps::stamp::run(args, out).await,
            Command::Upgrade(args) => stamps::upgrade::run(args, out).await,
            Command::Verify(args) => verify::run(args, out).await,
            Command::Prove(args) => stamps::prove::run(args, out).await,
            Command::Info(args) => verify::info::run(args, out),
            Command::Calldata(args) => verify::calldata::run(args, out),
            Command::Token(args) => setup::token(args, out).await,
            Command::Completions { shell } => Ok(completions(shell, out)),
            Command::Chain(command) => chain::run(command, out).await,
            Command::Runs(command) => runs::run(command, out).await,
            Command::Connect(command) => connect::run(command, out).await,
            Command::Telemetry(command) => telemetry::run(command, out).await,
            Command::Upkeep(command) => upkeep::run(command, out).await,
            Command::Copies(command) => copies::run(command, out).await,
        }
    });
    // A task that still waits for stdin or a name server must not hold up the exit. But tasks on other
    // threads need a moment to let go of the store, whose last holder moves the WAL into the main file.
    runtime.shutdown_timeout(Duration::from_secs(habits.threads.into()));
    outcome
}

fn completions(shell: clap_complete::Shell, out: Output) -> Exit {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "peaklog", &mut script);
    let script = String::from_utf8_lossy(&script);
    out.verbatim(&script);
    out.json(&serde_json::json!({"script": script}));
    Exit::DONE
}
