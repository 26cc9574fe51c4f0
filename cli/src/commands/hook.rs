//! `peaklog hook`. As a hook it prints nothing to stdout, which the agent would take for an instruction.

use std::{
    io::{self, IsTerminal},
    path::{Path, PathBuf},
    sync::atomic::{AtomicBool, Ordering},
};

use clap::{Args, Subcommand};
use peaklog_node::{
    Error, ErrorKind, Result,
    agents::{Agent, HookCall},
};
use serde_json::json;

use crate::{
    args::{
        files,
        hook::{self, HookArgs},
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
    },
    /// Take them out again: those of every agent, unless some are named
    Uninstall {
        #[arg(value_parser = one_of(Agent::ALL, Agent::name))]
        agents: Vec<Agent>,
    },
}

impl Hook {
    pub async fn run(self, out: Output) -> Result<Exit> {
        match &self.command {
            Some(Command::Install { agents }) => install(agents, &self.log, out),
            Some(Command::Uninstall { agents }) => {
                uninstall(if agents.is_empty() { Agent::ALL } else { agents }, out)
            }
            None => {
                self.hook_args.start_deadline(move |error| refuse(error, out));
                match self.record().await {
                    Ok(()) => Ok(Exit::DONE),
                    Err(error) => Ok(refuse(error, out)),
                }
            }
        }
    }

    async fn record(&self) -> Result<()> {
        if io::stdin().is_terminal() {
            let error = ErrorKind::Usage.error("usage", "this command reads a hook's JSON from stdin");
            return Err(error.hint("peaklog hook install"));
        }
        let input = files::read(Path::new("-"), MAX_INPUT)?;
        let input = String::from_utf8_lossy(&input);
        let call = HookCall::parse(input.trim_start_matches('\u{feff}'))?;
        TOOL_MAY_BE_WAITING.store(call.is_intent(), Ordering::Relaxed);
        call.record(&self.hook_args.client(&self.log)?, self.agent).await
    }
}

/// Reports the error and chooses the exit code. Codex and Gemini CLI stop a tool only if stderr gives a reason.
fn refuse(error: Error, out: Output) -> Exit {
    let (what, exit) = if TOOL_MAY_BE_WAITING.load(Ordering::Relaxed) {
        ("peaklog could not record this step, so it must not run", BLOCK)
    } else {
        ("peaklog could not record this step", WARN)
    };
    out.error(&error.within(what));
    exit
}

fn install(agents: &[Agent], log: &LogArgs, out: Output) -> Result<Exit> {
    let (program, options) = hook::command_line(log, out)?;
    let project = Path::new("");
    let mut changed = Vec::<PathBuf>::new();
    for agent in agents {
        let settings = agent.settings(project);
        if agent.install(project, &program, &options)? {
            out.say(format_args!("added hooks for {} to {}", agent.name(), settings.display()));
            changed.push(settings);
        } else {
            out.say(format_args!("{} has the hooks already", settings.display()));
        }
        match agent {
            Agent::Codex => out.note("Codex skips new hooks until you trust them, with /hooks"),
            Agent::GeminiCli => out.note("Gemini CLI runs a project's hooks only in a trusted folder"),
            _ => {}
        }
    }
    out.json(&json!({"changed": changed}));
    out.hint("restart the agent; to record its commits too: peaklog git install");
    Ok(Exit::DONE)
}

fn uninstall(agents: &[Agent], out: Output) -> Result<Exit> {
    let project = Path::new("");
    let mut changed = Vec::<PathBuf>::new();
    for agent in agents {
        if agent.uninstall(project)? {
            out.say(format_args!("removed the hooks from {}", agent.settings(project).display()));
            changed.push(agent.settings(project));
        }
    }
    if changed.is_empty() {
        out.say("no hooks of Peaklog's are installed in this folder");
    }
    out.json(&json!({"changed": changed}));
    Ok(Exit::DONE)
}
