//! `peaklog exec`

use std::{env, ffi::OsString, io, path::Path, process::ExitStatus, time::Instant};

use clap::Args;
use peaklog_node::{Error, ErrorKind, Result};
use serde_json::{Value, json};
use tokio::process::{Child, Command};

use crate::{
    args::log::LogArgs,
    output::{Exit, Output},
};

#[derive(Args)]
#[command(
    after_help = "The name of a program that exists stays readable, and the whole command line is committed to as the intent's \
input. The exit code is the command's. If the intent cannot be recorded, the command does not run."
)]
pub struct Exec {
    /// The run to record in. The command gets it as PEAKLOG_RUN
    #[arg(long, value_name = "ID", env = "PEAKLOG_RUN", hide_env_values = true)]
    run: String,
    /// To what end. It stays readable
    #[arg(long, value_name = "TEXT")]
    purpose: Option<String>,
    /// A key for this action: a second attempt with the same key is refused
    #[arg(long, value_name = "KEY")]
    id: Option<String>,
    #[command(flatten)]
    log: LogArgs,
    /// The command and its arguments
    #[arg(last = true, required = true)]
    command: Vec<OsString>,
}

impl Exec {
    pub async fn run(self, out: Output) -> Result<Exit> {
        let not_run = |error: Error| error.within("the command was not run");
        let log = self.log.client().map_err(not_run)?;
        let program = Path::new(&self.command[0]);
        // Bytes that are not text are committed to as a list of numbers, so that no two commands look alike.
        let word =
            |word: &OsString| word.to_str().map_or_else(|| json!(word.as_encoded_bytes()), Value::from);
        let words: Vec<Value> = self.command.iter().map(word).collect();
        let mut intent = json!({"input": words});
        if let Some(name) = program.file_name().filter(|_| is_program(program)) {
            intent["tool"] = name.to_string_lossy().into();
        }
        for (name, value) in [("purpose", &self.purpose), ("id", &self.id)] {
            if let Some(value) = value {
                intent[name] = value.as_str().into();
            }
        }

        let action = async || {
            let started = Instant::now();
            let (exit, mut outcome) = match self.spawn_and_wait().await {
                Ok(status) => exit_and_outcome(status),
                Err(error) => {
                    out.error(&not_started(program, &error));
                    let exit = if error.kind() == io::ErrorKind::NotFound { 127 } else { 126 };
                    (exit, json!({"started": false, "error": error.kind().to_string()}))
                }
            };
            outcome["duration_ms"] = (started.elapsed().as_millis() as u64).into();
            (Exit(exit), outcome)
        };
        let (exit, outcome) = log.act(&self.run, &intent, action).await.map_err(not_run)?;
        if let Err(error) = &outcome {
            out.warn(format_args!("the command ran, but its outcome was not recorded: {error}"));
        }
        out.json(&json!({"run": self.run, "exit_code": exit.0, "outcome_recorded": outcome.is_ok()}));
        Ok(exit)
    }

    async fn spawn_and_wait(&self) -> io::Result<ExitStatus> {
        let mut command = Command::new(&self.command[0]);
        command.args(&self.command[1..]).env("PEAKLOG_RUN", &self.run);
        match self.log.node() {
            Some(url) => command.env("PEAKLOG_NODE", url),
            None => {
                command.env("PEAKLOG_DIR", std::path::absolute(self.log.dir())?).env_remove("PEAKLOG_NODE")
            }
        };
        wait_through_signals(|| command.spawn()).await
    }
}

/// Whether the command's first word names a file, by its path or on `PATH`. Any other word may be a secret,
/// such as `API_KEY=...` or a whole command line in quotes.
fn is_program(word: &Path) -> bool {
    let exists =
        |path: &Path| path.is_file() || path.with_added_extension(env::consts::EXE_EXTENSION).is_file();
    if word.components().count() > 1 {
        return exists(word);
    }
    env::split_paths(&env::var_os("PATH").unwrap_or_default()).any(|folder| exists(&folder.join(word)))
}

/// Why a command did not start. A word that was meant for a shell is not repeated, as it may hold a secret.
fn not_started(program: &Path, error: &io::Error) -> Error {
    let is_for_a_shell = program.to_string_lossy().contains(|c: char| c == '=' || c.is_whitespace());
    if is_program(program) || !is_for_a_shell {
        return Error::io(program, error);
    }
    ErrorKind::Usage
        .error("bad_path", format!("the command's first word is no program: {error}"))
        .hint("exec runs no shell: write env NAME=VALUE COMMAND, or sh -c 'COMMAND LINE'")
}

/// Waits for the child through any signal that would end both, so that the outcome is recorded.
#[cfg(unix)]
async fn wait_through_signals(spawn: impl FnOnce() -> io::Result<Child>) -> io::Result<ExitStatus> {
    use tokio::signal::unix::{SignalKind, signal};
    // A terminal sends these to the child itself.
    let _from_terminal = (signal(SignalKind::interrupt())?, signal(SignalKind::quit())?);
    let mut terminate = signal(SignalKind::terminate())?;
    let mut child = spawn()?;
    loop {
        tokio::select! {
            status = child.wait() => return status,
            _ = terminate.recv() => if let Some(id) = child.id() {
                let _ = Command::new("/bin/sh").args(["-c", &format!("kill -s TERM {id}")]).status().await;
            },
        }
    }
}

#[cfg(not(unix))]
async fn wait_through_signals(spawn: impl FnOnce() -> io::Result<Child>) -> io::Result<ExitStatus> {
    spawn()?.wait().await
}

/// The exit code as a shell gives it, and the outcome's body.
fn exit_and_outcome(status: ExitStatus) -> (u8, Value) {
    #[cfg(unix)]
    if let Some(signal) = std::os::unix::process::ExitStatusExt::signal(&status) {
        return (128 + signal as u8, json!({"signal": signal}));
    }
    (
        status.code().and_then(|code| code.try_into().ok()).unwrap_or(u8::MAX),
        json!({"exit_code": status.code()}),
    )
}
