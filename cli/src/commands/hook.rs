//! `peaklog hook`. As a hook it prints nothing to stdout, which the agent would take for an instruction.

use std::{
    io::{self, IsTerminal},
    path::{Path, PathBuf},
    sync::atomic::{AtomicBool, Ordering},
};

use clap::{Args, Subcommand};
use peaklog_node::{
    Error, ErrorKind, Result,
    agents::{Agent, HookCall, HookStep, Turn},
};
use serde_json::json;

use crate::{
    args::{
        files,
        hook::{self, Attempt, HookArgs},
        log::LogArgs,
        one_of,
    },
    output::{Exit, Output},
};

/// The exit code that makes an agent stop its tool. After a reply, the same code would make the agent go on
/// working, so it is used only while a tool may be waiting.
pub const BLOCK: Exit = Exit(2);
/// The only failing exit code that all three agents show to the user and then ignore.
const WARN: Exit = Exit(1);
const MAX_INPUT: usize = 1 << 30;

/// Whether a tool may be waiting for this process. Until the input is understood, one may.
static TOOL_MAY_BE_WAITING: AtomicBool = AtomicBool::new(true);
static STEP_IS_STORED: AtomicBool = AtomicBool::new(false);

#[derive(Args)]
#[command(after_help = "Without a command, it records the hook call on stdin and exits with:
  0  recorded
  1  not recorded, and the agent goes on
  2  an intent is not recorded, so the tool must not run")]
pub struct Hook {
    #[command(subcommand)]
    command: Option<Command>,
    /// The calling agent, as the run's principal unless PEAKLOG_PRINCIPAL is set
    #[arg(long, value_parser = one_of(Agent::ALL, Agent::name))]
    agent: Option<Agent>,
    /// This is the user-wide hook. A step that the project's hook has recorded is not recorded again
    #[arg(long)]
    user: bool,
    #[command(flatten)]
    hook_args: HookArgs,
    #[command(flatten)]
    log: LogArgs,
}

#[derive(Subcommand)]
enum Command {
    /// Add the hooks to this project's settings, and keep what is there
    Install {
        #[arg(value_parser = one_of(Agent::ALL, Agent::name), default_value = "claude-code")]
        agents: Vec<Agent>,
        /// Add them to your own settings instead, so that they record in every folder
        #[arg(long)]
        user: bool,
    },
    /// Take them out again: those of every agent, unless some are named
    Uninstall {
        #[arg(value_parser = one_of(Agent::ALL, Agent::name))]
        agents: Vec<Agent>,
        /// From your own settings, and not this project's
        #[arg(long)]
        user: bool,
    },
}

impl Hook {
    pub async fn run(self, out: Output) -> Result<Exit> {
        match &self.command {
            Some(Command::Install { agents, user }) => install(agents, *user, &self.log, out),
            Some(Command::Uninstall { agents, user }) => {
                uninstall(if agents.is_empty() { Agent::ALL } else { agents }, *user, out)
            }
            None => {
                let attempt = self.hook_args.start(&self.log, move |error| refuse(error, out));
                match self.record(&attempt, out).await {
                    Ok(()) => Ok(Exit::DONE),
                    Err(error) => Ok(refuse(error, out)),
                }
            }
        }
    }

    async fn record(&self, attempt: &Attempt, out: Output) -> Result<()> {
        if io::stdin().is_terminal() {
            let error = ErrorKind::Usage.error("usage", "this command reads a hook's JSON from stdin");
            return Err(error.hint("peaklog hook install"));
        }
        let input = files::read(Path::new("-"), MAX_INPUT)?;
        let input = String::from_utf8_lossy(&input);
        let call = HookCall::parse(input.trim_start_matches('\u{feff}'))?;
        TOOL_MAY_BE_WAITING.store(call.is_intent(), Ordering::Relaxed);
        let mut turn = call.take_turn(self.agent, self.user, &attempt.destination);
        if turn.as_mut().is_some_and(Turn::is_done) {
            return Ok(());
        }
        let noted = call.note_commits(self.agent);
        let step = HookStep::prepare(&call, self.agent, Some(&attempt.destination))?;
        // A step that is kept reaches the log even if this hook fails, so the other hook must not record it.
        if let Some(turn) = turn.take_if(|_| step.is_kept()) {
            turn.finish();
        }
        let recorded = step.record(attempt.client(), &|error: &Error| out.error(error)).await;
        attempt.finish(&recorded);
        recorded?;
        if let Some(turn) = turn {
            turn.finish();
        }
        // The step is stored, so trouble with commits does not stop the tool.
        STEP_IS_STORED.store(true, Ordering::Relaxed);
        noted
    }
}

/// Reports the error and chooses the exit code. Codex and Gemini CLI stop a tool only if stderr gives a reason.
fn refuse(error: Error, out: Output) -> Exit {
    let (what, exit) = if STEP_IS_STORED.load(Ordering::Relaxed) {
        ("peaklog could not look for this step's commits", WARN)
    } else if TOOL_MAY_BE_WAITING.load(Ordering::Relaxed) {
        ("peaklog could not record this step, so it must not run", BLOCK)
    } else {
        ("peaklog could not record this step", WARN)
    };
    out.error(&error.within(what));
    exit
}

fn settings_file(agent: Agent, is_user_wide: bool) -> Result<PathBuf> {
    if is_user_wide { agent.user_settings() } else { Ok(agent.settings(Path::new(""))) }
}

fn install(agents: &[Agent], is_user_wide: bool, log: &LogArgs, out: Output) -> Result<Exit> {
    let (program, mut options) = hook::command_line(log, is_user_wide, out)?;
    if is_user_wide {
        options.insert_str(0, " --user");
    }
    let mut changed = Vec::<PathBuf>::new();
    for agent in agents {
        let settings = settings_file(*agent, is_user_wide)?;
        if agent.install(&settings, &program, &options)? {
            out.say(format_args!("added hooks for {} to {}", agent.name(), settings.display()));
            changed.push(settings);
        } else {
            out.say(format_args!("{} has the hooks already", settings.display()));
        }
        match agent {
            Agent::Codex => out.note("Codex skips new hooks until you trust them, with /hooks"),
            Agent::GeminiCli => out.note("Gemini CLI runs hooks only in a trusted folder"),
            _ => {}
        }
    }
    out.json(&json!({"changed": changed}));
    if !is_user_wide && agents.iter().any(|agent| *agent != Agent::Codex) {
        out.note("an agent that is started in a subfolder does not read them; --user covers every folder");
    }
    out.hint("restart the agent, and check with: peaklog doctor");
    Ok(Exit::DONE)
}

fn uninstall(agents: &[Agent], is_user_wide: bool, out: Output) -> Result<Exit> {
    let mut changed = Vec::<PathBuf>::new();
    for agent in agents {
        let settings = settings_file(*agent, is_user_wide)?;
        if agent.uninstall(&settings)? {
            out.say(format_args!("removed the hooks from {}", settings.display()));
            changed.push(settings);
        }
    }
    if changed.is_empty() {
        let place = if is_user_wide { "for this user" } else { "in this folder" };
        out.say(format_args!("no hooks of Peaklog's are installed {place}"));
    }
    out.json(&json!({"changed": changed}));
    Ok(Exit::DONE)
}
