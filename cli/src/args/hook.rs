//! What agents' hooks and git's hooks share: their log, their deadline, and the command that is installed.

use std::{
    env,
    path::{self, Path, PathBuf},
    process, thread,
    time::Duration,
};

use clap::Args;
use peaklog_node::{
    Client, Error, ErrorKind, Result,
    agents::{self, Destination},
    config::TimeSpan,
};

use crate::{
    args::log::LogArgs,
    output::{Exit, Output, shell_word},
};

/// How long a hook waits for a node that is restarting.
const RESTART: Duration = Duration::from_secs(10);
/// A hook's timeout while its log has an outage.
const OUTAGE_TIMEOUT: Duration = Duration::from_secs(3);

// Where a hook finds its log, and how long it may take.
#[derive(Args)]
pub struct HookArgs {
    /// The folder or node to use if neither flags nor the environment name one
    #[arg(long, value_name = "DIR|URL", help_heading = "Log")]
    default_log: Option<String>,
    /// Give up after this long. Keep it below the agent's own timeout, after which the tool would run
    #[arg(long, value_name = "DURATION", default_value = "45s")]
    timeout: TimeSpan,
}

/// One hook's try at its log.
pub struct Attempt {
    pub destination: Destination,
    pub has_outage: bool,
    timeout: Duration,
}

impl HookArgs {
    /// Finds the log, and ends the process once the timeout has passed, whatever it is stuck in by then.
    /// `give_up` chooses the exit code.
    pub fn start(&self, log: &LogArgs, give_up: impl FnOnce(Error) -> Exit + Send + 'static) -> Attempt {
        let destination = destination(log, self.default_log.as_deref());
        let has_outage = destination.has_outage();
        let timeout = if has_outage { self.timeout.0.min(OUTAGE_TIMEOUT) } else { self.timeout.0 };
        let late = destination.clone();
        thread::spawn(move || {
            thread::sleep(timeout);
            late.begin_outage();
            let why = if has_outage { ", as the log did not answer an earlier hook either" } else { "" };
            let error =
                ErrorKind::Unavailable.error("timeout", format!("gave up after {}{why}", TimeSpan(timeout)));
            process::exit(give_up(error).0.into())
        });
        Attempt { destination, has_outage, timeout }
    }
}

impl Attempt {
    pub fn client(&self) -> Result<Client> {
        let patience = if self.has_outage { Duration::ZERO } else { RESTART.min(self.timeout / 2) };
        Ok(self.destination.client()?.waiting_for_restart(patience))
    }

    /// Tells later hooks whether the log answered.
    pub fn finish(&self, outcome: &Result<()>) {
        match outcome {
            Ok(()) => self.destination.end_outage(),
            Err(error) if error.kind == ErrorKind::Unavailable => self.destination.begin_outage(),
            Err(_) => {}
        }
    }
}

/// The log that flags or the environment name, or else `default_log`, or else the project's.
pub fn destination(log: &LogArgs, default_log: Option<&str>) -> Destination {
    match (log.node(), default_log) {
        (Some(url), _) => Destination::node(&url),
        _ if log.is_named() => Destination::folder(log.dir()),
        (None, Some(place)) => Destination::parse(place),
        (None, None) => Destination::folder(agents::find_log(&log.dir()).unwrap_or_else(|| log.dir())),
    }
}

/// The log that flags or the environment name, or else the project's, from any folder in it.
pub fn project_client(log: &LogArgs) -> Result<Client> {
    destination(log, None).client()
}

/// The program and the options for a hook to run, as words of a shell. It fails if they would not work.
/// Hooks that are `for_any_folder` always name their log.
pub fn command_line(log: &LogArgs, for_any_folder: bool, out: Output) -> Result<(String, String)> {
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
        None if for_any_folder => agents::find_log(&log.dir()),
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
