//! What agents' hooks and git's have in common: finding the log, the installed command, and a deadline.

use std::{
    env, path,
    path::{Path, PathBuf},
    process, thread,
};

use clap::{
    Args,
    builder::{PossibleValuesParser, TypedValueParser},
};
use peaklog_node::{Client, Error, ErrorKind, Log, Result, agents, chain::Period};

use crate::{
    exit::Exit,
    output::{Output, shell_word},
    reach::{self, LogArgs},
};

// How a hook reaches its log, and how long it may take.
#[derive(Args)]
pub struct Hooked {
    /// The folder or node to use if neither flags nor the environment name one
    #[arg(long, value_name = "DIR|URL", help_heading = "Log")]
    default_log: Option<String>,
    /// Give up after this long. Keep it below the agent's own timeout, after which the tool would run
    #[arg(long, value_name = "DURATION", default_value = "45s")]
    timeout: Period,
}

impl Hooked {
    pub fn client(&self, log: &LogArgs) -> Result<Client> {
        match self.default_log.as_ref().filter(|_| !is_named(log)) {
            Some(url) if url.starts_with("http://") || url.starts_with("https://") => reach::remote(url),
            Some(dir) => Log::open(dir).map(Client::local),
            None => client(log),
        }
    }

    /// Ends the process with what `give_up` returns once the time is over, whatever it is stuck in.
    pub fn start_clock(&self, give_up: impl FnOnce(Error) -> Exit + Send + 'static) {
        let timeout = self.timeout;
        thread::spawn(move || {
            thread::sleep(timeout.0);
            let error = ErrorKind::Unavailable.error("timeout", format!("gave up after {timeout}"));
            process::exit(give_up(error).0.into())
        });
    }
}

fn is_named(log: &LogArgs) -> bool {
    log.node().is_some() || log.dir() != Path::new(".peaklog")
}

/// The log that flags or the environment name, or else the project's, from any folder in it.
pub fn client(log: &LogArgs) -> Result<Client> {
    let found = if is_named(log) { None } else { agents::find_log(&log.dir()) };
    found.map_or_else(|| log.client(), |dir| Log::open(dir).map(Client::local))
}

/// The program and the options for a hook to run, as words of a shell. It fails if they would not work.
pub fn command(log: &LogArgs, out: Output) -> Result<(String, String)> {
    client(log)?;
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
        None if is_named(log) => {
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

/// Parses one of `all` by its name.
pub fn one_of<T: Copy + Send + Sync + 'static>(
    all: &'static [T],
    name: fn(T) -> &'static str,
) -> impl TypedValueParser<Value = T> {
    let find = move |typed: String| all.iter().copied().find(|one| name(*one) == typed).ok_or("no such name");
    PossibleValuesParser::new(all.iter().copied().map(name)).try_map(find)
}
