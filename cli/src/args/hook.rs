//! What agents' hooks and git's hooks share: their log, their deadline, and the command that is installed.

use std::{
    env,
    path::{self, Path, PathBuf},
    process, thread,
};

use clap::Args;
use peaklog_node::{Client, Error, ErrorKind, Log, Result, agents, config::Period};

use crate::{
    args::log::{LogArgs, remote},
    output::{Exit, Output, shell_word},
};

// Where a hook finds its log, and how long it may take.
#[derive(Args)]
pub struct HookArgs {
    /// The folder or node to use if neither flags nor the environment name one
    #[arg(long, value_name = "DIR|URL", help_heading = "Log")]
    default_log: Option<String>,
    /// Give up after this long. Keep it below the agent's own timeout, after which the tool would run
    #[arg(long, value_name = "DURATION", default_value = "45s")]
    timeout: Period,
}

impl HookArgs {
    /// A client of the log that the hook records in.
    pub fn client(&self, log: &LogArgs) -> Result<Client> {
        match &self.default_log {
            _ if log.is_named() => log.client(),
            Some(url) if url.starts_with("http://") || url.starts_with("https://") => remote(url),
            Some(dir) => Log::open(dir).map(Client::local),
            None => project_client(log),
        }
    }

    /// Ends the process once the timeout has passed, whatever it is stuck in. `give_up` chooses the exit code.
    pub fn start_deadline(&self, give_up: impl FnOnce(Error) -> Exit + Send + 'static) {
        let timeout = self.timeout;
        thread::spawn(move || {
            thread::sleep(timeout.0);
            let error = ErrorKind::Unavailable.error("timeout", format!("gave up after {timeout}"));
            process::exit(give_up(error).0.into())
        });
    }
}

/// The log that flags or the environment name, or else the project's, from any folder in it.
pub fn project_client(log: &LogArgs) -> Result<Client> {
    if !log.is_named()
        && let Some(dir) = agents::find_log(&log.dir())
    {
        return Log::open(dir).map(Client::local);
    }
    log.client()
}

/// The program and the options for a hook to run, as words of a shell. It fails if they would not work.
pub fn command_line(log: &LogArgs, out: Output) -> Result<(String, String)> {
    project_client(log)?;
    let place = match log.node() {
        Some(url) if url.contains(['@', '?']) => {
            let error =
                ErrorKind::Usage.error("bad_url", "the node's address may hold a secret, so it is not saved");
            return Err(error.hint("give the plain address, and the token in PEAKLOG_TOKEN"));
        }
        Some(url) => {
            out.note("hooks take their token from PEAKLOG_TOKEN: set it where the agent and git run");
            Some(PathBuf::from(url.trim()))
        }
        None if log.is_named() => {
            Some(path::absolute(log.dir()).map_err(|error| Error::io(&log.dir(), &error))?)
        }
        None => None,
    };
    let options = place.map(|place| format!(" --default-log {}", shell_word(&place))).unwrap_or_default();
    let folders = env::var_os("PATH").unwrap_or_default();
    if env::split_paths(&folders).any(|folder| folder.is_absolute() && folder.join("peaklog").is_file()) {
        return Ok(("peaklog".into(), options));
    }
    let program = env::current_exe().map_err(|error| Error::io(Path::new("peaklog"), &error))?;
    Ok((shell_word(&program), options))
}
