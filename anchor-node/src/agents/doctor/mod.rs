//! Whether recording is really in place in the current folder: for each agent, and for git.
//!
//! An agent skips hooks that it does not find or trust, and says nothing. So this reads the agents' own
//! settings as they do. It records nothing, and runs no command that it finds in them.

mod agent;
mod git;
mod settings;
mod trust;

use std::{
    env,
    path::{Path, PathBuf},
    time::Duration,
};

use serde::Serialize;

use super::{
    Agent, Destination, Repository,
    backlog::Backlog,
    hook::shell,
    session::{random_name, variable},
};
use crate::{
    Error, ErrorKind, Result,
    recorder::{Batch, Reads},
};

/// How long a log may take to answer.
const TIMEOUT: Duration = Duration::from_secs(10);

/// How one check came out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum State {
    /// It is in place.
    Ok,
    /// Recording works, but less well than it could.
    Warning,
    /// Something is not recorded, tools are blocked, or that could not be ruled out.
    Problem,
    /// It does not apply here.
    Unused,
}

/// The result of one check.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Finding {
    /// An agent's name, or `git`.
    pub subject: &'static str,
    /// `hooks`, `trust`, `path`, `token`, `log` or `commits`.
    pub check: &'static str,
    /// How it came out.
    pub state: State,
    /// What was found.
    pub text: String,
    /// What to do about it.
    pub fix: Option<String>,
}

/// The program and the log that an installed command names.
#[derive(Clone, PartialEq)]
struct Invocation {
    program: String,
    default_log: Option<String>,
}

impl Invocation {
    /// Reads the command in `script` that has the word `subcommand` after the program.
    fn find(script: &str, subcommand: &str) -> Option<Self> {
        shell::commands(script).into_iter().find_map(|words| {
            let position = words.iter().position(|word| word == subcommand)?;
            let program = words[..position].last().filter(|word| word.contains("peaklog"))?.clone();
            let default_log =
                words.windows(2).find(|pair| pair[0] == "--default-log").map(|pair| pair[1].clone());
            words.iter().any(|word| word == "hook").then_some(Self { program, default_log })
        })
    }
}

struct Doctor<'a> {
    here: PathBuf,
    repository: Option<Repository>,
    /// The log that a hook uses, given its `--default-log`.
    destination: &'a dyn Fn(Option<&str>) -> Destination,
    /// The logs that were tried, so that one which hangs is waited for once.
    tried: Vec<(Destination, Result<()>)>,
    /// The logs in which agents record.
    agents_logs: Vec<Destination>,
    subject: &'static str,
    findings: Vec<Finding>,
}

/// Checks the agents in `named`, or else each that has hooks or is on the `PATH`, and then git.
pub async fn examine(
    named: &[Agent],
    destination: &dyn Fn(Option<&str>) -> Destination,
) -> Result<Vec<Finding>> {
    let here = std::fs::canonicalize(".").map_err(|error| Error::io(Path::new("."), &error))?;
    let mut doctor = Doctor {
        repository: Repository::find(&here).ok(),
        here,
        destination,
        tried: Vec::new(),
        agents_logs: Vec::new(),
        subject: "",
        findings: Vec::new(),
    };
    for &agent in if named.is_empty() { Agent::ALL } else { named } {
        doctor.subject = agent.name();
        doctor.check_agent(agent, !named.is_empty()).await?;
    }
    doctor.subject = "git";
    doctor.check_git().await?;
    Ok(doctor.findings)
}

impl Doctor<'_> {
    fn add(&mut self, check: &'static str, state: State, text: impl Into<String>, fix: Option<String>) {
        self.findings.push(Finding { subject: self.subject, check, state, text: text.into(), fix });
    }

    fn ok(&mut self, check: &'static str, text: impl Into<String>) {
        self.add(check, State::Ok, text, None);
    }

    fn warning(&mut self, check: &'static str, text: impl Into<String>, fix: impl Into<String>) {
        self.add(check, State::Warning, text, Some(fix.into()));
    }

    fn problem(&mut self, check: &'static str, text: impl Into<String>, fix: impl Into<String>) {
        self.add(check, State::Problem, text, Some(fix.into()));
    }

    /// A path as it is shown: from the current folder if it lies there.
    fn show(&self, path: &Path) -> String {
        path.strip_prefix(&self.here).unwrap_or(path).display().to_string()
    }

    fn check_program(&mut self, program: &str) {
        match find_program(program) {
            Some(path) => self.ok("path", path.display().to_string()),
            None => self.problem(
                "path",
                format!("the hooks run {program}, which is not found"),
                "put peaklog on the PATH, or install the hooks again",
            ),
        }
    }

    async fn check_log(&mut self, log: &Destination) {
        if !self.tried.iter().any(|(tried, _)| tried == log) {
            let timed_out = || Err(ErrorKind::Unavailable.error("timeout", "the log does not answer"));
            let outcome =
                tokio::time::timeout(TIMEOUT, try_writing(log)).await.unwrap_or_else(|_| timed_out());
            self.tried.push((log.clone(), outcome));
            self.check_backlog(log).await;
        }
        let Some((_, outcome)) = self.tried.iter().find(|(tried, _)| tried == log).cloned() else { return };
        let token_fix =
            "set PEAKLOG_TOKEN where the agent and git run: peaklog token create NAME --scope write";
        let is_node = matches!(log, Destination::Node(_));
        let has_token = variable("PEAKLOG_TOKEN").is_some();
        if is_node && !has_token {
            self.problem("token", "PEAKLOG_TOKEN is not set", token_fix);
        }
        match outcome {
            Ok(()) => {
                self.ok("token", if is_node { "PEAKLOG_TOKEN may write" } else { "a folder needs none" });
                self.ok("log", format!("{} takes records", self.show_log(log)));
            }
            Err(error) if matches!(error.kind, ErrorKind::Unauthorized | ErrorKind::Forbidden) => {
                if has_token {
                    self.problem("token", error.message, token_fix);
                }
                self.ok("log", format!("{} answers", self.show_log(log)));
            }
            Err(error) => {
                let fix = error.hint.unwrap_or_else(|| "check the log with peaklog status".into());
                self.problem("log", format!("{}: {}", self.show_log(log), error.message), fix);
            }
        }
    }

    async fn check_backlog(&mut self, log: &Destination) {
        let Some(backlog) = Backlog::of(log) else { return };
        for run in backlog.waiting_runs().await {
            let end = format!(r#"{{"session_id": "{run}", "hook_event_name": "SessionEnd"}}"#);
            let fix = format!(
                "go on with that conversation, or end it, with the hooks' --node or --dir: \
                 echo '{end}' | peaklog hook"
            );
            self.problem("steps", format!("the log lacks steps of {run}"), fix);
        }
    }

    /// A node is shown without its user, password and path, which may hold a secret.
    fn show_log(&self, log: &Destination) -> String {
        match log {
            Destination::Folder(dir) => self.show(dir),
            Destination::Node(url) => {
                reqwest::Url::parse(url).map_or("the node".into(), |url| url.origin().ascii_serialization())
            }
        }
    }
}

/// Makes the requests that a hook makes, with nothing in them to store.
async fn try_writing(log: &Destination) -> Result<()> {
    let client = log.client()?;
    let unused = random_name("doctor-")?;
    client.record_series(&unused, &Batch::default()).await?;
    // A token that may only approve gets this far too. Only one that may write learns that the run is missing.
    match client.record_reads(&unused, &Reads::default()).await {
        Err(error) if error.kind != ErrorKind::NotFound => Err(error),
        _ => Ok(()),
    }
}

/// Where a shell would find a program.
fn find_program(name: &str) -> Option<PathBuf> {
    let is_program =
        |path: &PathBuf| path.metadata().is_ok_and(|file| file.is_file() && super::git::is_executable(&file));
    if name.contains('/') {
        return Some(PathBuf::from(name)).filter(is_program);
    }
    env::split_paths(&env::var_os("PATH")?).map(|folder| folder.join(name)).find(is_program)
}
