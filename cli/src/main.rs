//! `peaklog`: arguments in, words out. Verdicts come from the prover, and all else from the node library.
//!
//! ```text
//! args/  ->  commands/NAME  ->  output/
//!                 |
//!                 v
//!           peaklog_node
//! ```
//!
//! `args` has the arguments that commands share. `output` has all that reaches the terminal or a file.

mod args;
mod commands;
mod help;
mod output;

use std::{env, ffi::OsString, panic, process::ExitCode, time::Duration};

use clap::Parser;
use peaklog_node::{Cause, ErrorKind, Result};
use tokio::runtime;

use crate::{
    commands::{Command, CommandTraits},
    output::{Exit, Output},
};

/// With the system's allocator, a third of the time of recording goes to allocation.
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
#[command(name = "peaklog", version, about, after_help = EXIT_CODES, max_term_width = help::MAX_WIDTH)]
struct Cli {
    /// Print one JSON document, also on failure
    #[arg(long, global = true, display_order = 900)]
    json: bool,
    #[command(subcommand)]
    command: Command,
}

fn main() -> ExitCode {
    let args: Vec<OsString> = env::args_os().collect();
    // What follows `--` belongs to another program, such as the one that `exec` runs.
    let own_args: Vec<&str> =
        args.iter().skip(1).take_while(|arg| *arg != "--").filter_map(|arg| arg.to_str()).collect();
    let name = own_args.iter().copied().find(|arg| !arg.starts_with('-'));
    let traits = CommandTraits::of(name.unwrap_or_default());

    let exit = match Cli::try_parse_from(&args) {
        Ok(cli) => run(cli, traits),
        Err(usage) => {
            // Parsing again gives the same answer, but with the commands in groups if it is the main help.
            let usage = help::grouped().try_get_matches_from(&args).err().unwrap_or(usage);
            Output::new(own_args.contains(&"--json")).usage(&usage);
            if usage.use_stderr() { traits.failure_exit.unwrap_or(Exit::USAGE) } else { Exit::DONE }
        }
    };
    exit.into()
}

/// Runs the command, and reports its error or panic.
fn run(cli: Cli, traits: CommandTraits) -> Exit {
    let out = Output::new(cli.json);
    let work = panic::AssertUnwindSafe(|| run_on_runtime(cli.command, out, traits));
    let outcome = match panic::catch_unwind(work) {
        Ok(Ok(Exit::DONE)) => output::check_delivered().map(|()| Exit::DONE),
        Ok(outcome) => outcome,
        Err(_) => Err(ErrorKind::Unavailable.error("internal", "peaklog hit a bug; please report it")),
    };
    match outcome {
        Ok(exit) => exit,
        Err(error) if error.is(Cause::ReaderLeft) => Exit::DONE,
        Err(error) => {
            out.failure(&error);
            traits.failure_exit.unwrap_or(Exit::from(&error))
        }
    }
}

fn run_on_runtime(command: Command, out: Output, traits: CommandTraits) -> Result<Exit> {
    let mut builder = if traits.multi_threaded {
        // One core is left to the store's writer, for which every request that records waits.
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let mut builder = runtime::Builder::new_multi_thread();
        builder.worker_threads((cores - 1).max(1));
        builder
    } else {
        runtime::Builder::new_current_thread()
    };
    let runtime = builder
        .enable_all()
        .build()
        .map_err(|error| ErrorKind::Unavailable.error("system", format!("cannot start: {error}")))?;
    let outcome = runtime.block_on(command.run(out));
    // A task that still waits for stdin or a name server must not hold up the exit. But tasks on other
    // threads need a moment to let go of the store, whose last holder moves the WAL into the main file.
    let grace = if traits.multi_threaded { Duration::from_secs(1) } else { Duration::ZERO };
    runtime.shutdown_timeout(grace);
    outcome
}
