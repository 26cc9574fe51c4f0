//! `peaklog git`

use std::{cell::Cell, path::Path};

use clap::{Args, Subcommand};
use peaklog_node::{
    Error, ErrorKind, Result,
    agents::{GitHook, Repository},
};
use serde_json::json;

use crate::{
    args::{
        files,
        hook::{self, HookArgs},
        log::LogArgs,
        one_of,
    },
    output::{Exit, Output, count},
};

const MAX_INPUT: usize = 64 << 20;

#[derive(Args)]
pub struct Git {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    log: LogArgs,
}

#[derive(Subcommand)]
enum Command {
    /// Add trailers to this repository's commits and record them; its own hooks keep working
    Install {
        /// Do so even if core.hooksPath is shared by all your repositories
        #[arg(long)]
        shared: bool,
    },
    /// Leave the hooks as they were
    Uninstall,
    /// Record a commit that no hook saw
    Record {
        #[arg(default_value = "HEAD")]
        commit: String,
        /// The run that made it [default: PEAKLOG_RUN, or the agent's whose shell this is]
        #[arg(long, value_name = "ID")]
        run: Option<String>,
        /// A commit, or a range such as main..topic, that it squashes or rewrites
        #[arg(long, value_name = "RANGE")]
        replaces: Vec<String>,
        /// Instead, record all that hooks noticed here while the log was out of reach, each in its own run
        #[arg(long, conflicts_with_all = ["commit", "run", "replaces"])]
        unsent: bool,
    },
    /// Do Peaklog's part of a git hook. The installed hooks and hook managers call this
    Hook {
        #[arg(value_parser = one_of(GitHook::ALL, GitHook::name))]
        name: GitHook,
        /// The hook's own arguments
        arguments: Vec<String>,
        #[command(flatten)]
        hook_args: HookArgs,
    },
}

impl Git {
    pub async fn run(self, out: Output) -> Result<Exit> {
        let repository = Repository::find(Path::new("."))?;
        let log = &self.log;
        let hooks_log = || hook::destination(log, repository.default_log().as_deref()).client();
        match self.command {
            Command::Install { shared } => {
                if repository.shares_hooks() && !shared {
                    let hooks = repository.hooks()?;
                    let message = format!("all your repositories run the hooks in {}", hooks.display());
                    let error = ErrorKind::Usage.error("shared_hooks", message);
                    return Err(error.hint("to install there all the same, add --shared"));
                }
                let (program, options) = hook::command_line(log, false, out)?;
                let hooks = repository.install(&program, &options)?;
                out.say(format_args!("added hooks to {}", hooks.display()));
                out.json(&json!({"hooks": hooks.to_string_lossy()}));
            }
            Command::Uninstall => {
                let removed = repository.uninstall()?;
                let hooks = repository.hooks()?;
                let what = if removed { "removed the hooks from" } else { "no hooks of Peaklog's are in" };
                out.say(format_args!("{what} {}", hooks.display()));
                out.json(&json!({"hooks": hooks.to_string_lossy(), "removed": removed}));
            }
            Command::Record { unsent: true, .. } => {
                let commits = repository.record_unsent(&hooks_log()?).await?;
                out.say(format_args!("recorded {}", count(commits.len(), "commit")));
                out.json(&json!({"commits": commits}));
            }
            Command::Record { commit, run, replaces, .. } => {
                let client = hooks_log()?;
                let commit = repository.record(&client, &commit, run.as_deref(), &replaces).await?;
                out.say(format_args!("recorded {commit}"));
                out.json(&json!({"commit": commit}));
            }
            Command::Hook { name, arguments, hook_args } => {
                let attempt = hook_args.start(log, move |error| warn(name, &error, out));
                let input = match name {
                    GitHook::PostRewrite => files::read(Path::new("-"), MAX_INPUT)?,
                    _ => Vec::new(),
                };
                let input = String::from_utf8_lossy(&input);
                let has_tried = Cell::new(false);
                let client = || {
                    // A message hook asks only for the lease, which is not worth another wait.
                    if name.edits_message() && attempt.has_outage {
                        return Err(
                            ErrorKind::Unavailable.error("timeout", "the log did not answer an earlier hook")
                        );
                    }
                    has_tried.set(!name.edits_message());
                    if name.edits_message() { attempt.destination.client() } else { attempt.client() }
                };
                let outcome = repository.run_hook(name, &arguments, &input, client).await;
                if has_tried.get() {
                    attempt.finish(&outcome);
                }
                if let Err(error) = outcome {
                    return Ok(warn(name, &error, out));
                }
            }
        }
        Ok(Exit::DONE)
    }
}

/// Reports a failure as a warning, because trouble with the log must never stop git.
fn warn(hook: GitHook, error: &Error, out: Output) -> Exit {
    let what = match hook {
        _ if hook.edits_message() => "add its trailers",
        GitHook::PostRewrite => "record the rewrite",
        _ => "record the commit",
    };
    out.warn(format_args!("peaklog could not {what}: {error}"));
    if !hook.edits_message() {
        out.hint("the run's next hook tries again; or, once that is mended: peaklog git record --unsent");
    }
    Exit::DONE
}
