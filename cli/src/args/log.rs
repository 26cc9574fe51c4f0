//! The arguments that say where a log is.

use std::path::{Path, PathBuf};

use clap::{
    Args,
    builder::{PossibleValuesParser, TypedValueParser},
};
use peaklog_node::{Cause, Client, Error, ErrorKind, Log, Result, StoreKind, evidence::LogHandle};

use crate::args::variable;

const DEFAULT_DIR: &str = ".peaklog";

// For commands that work through a folder or a node alike.
#[derive(Args, Clone)]
pub struct LogArgs {
    /// The log's folder [env: PEAKLOG_DIR] [default: .peaklog]
    #[arg(long, global = true, value_name = "DIR", help_heading = "Log")]
    dir: Option<PathBuf>,
    /// A running node, in place of a folder; its token comes from PEAKLOG_TOKEN [env: PEAKLOG_NODE]
    #[arg(long, global = true, value_name = "URL", conflicts_with = "dir", help_heading = "Log")]
    node: Option<String>,
}

// For commands that touch keys, tokens or the wallet.
#[derive(Args, Clone)]
pub struct FolderArgs {
    /// The log's folder [env: PEAKLOG_DIR] [default: .peaklog]
    #[arg(long, global = true, value_name = "DIR", help_heading = "Log")]
    dir: Option<PathBuf>,
    #[arg(long, global = true, hide = true)]
    node: Option<String>,
}

// For commands that make a log.
#[derive(Args, Clone)]
pub struct StoreArgs {
    /// Where the records are kept; postgres takes its URL from PEAKLOG_DATABASE_URL
    #[arg(long, env = "PEAKLOG_STORE", default_value = "sqlite", value_parser = store_parser())]
    pub store: StoreKind,
}

/// Reads the name of a store.
pub fn store_parser() -> impl TypedValueParser<Value = StoreKind> {
    PossibleValuesParser::new(["sqlite", "postgres"])
        .map(|name| if name == "postgres" { StoreKind::Postgres } else { StoreKind::Sqlite })
}

impl LogArgs {
    /// A client of the log. Nothing is sent to a node yet.
    pub fn client(&self) -> Result<Client> {
        match self.node() {
            Some(url) => remote(&url),
            None => Log::open_or_attach(self.dir()).map(Client::local),
        }
    }

    /// A handle on the log, for work on files.
    pub fn handle(&self) -> Result<LogHandle> {
        match self.node() {
            Some(url) => remote(&url).map(LogHandle::remote),
            None => Log::open_or_attach(self.dir()).map(LogHandle::local),
        }
    }

    /// The node to use, if any. A flag overrides the environment, in which a node overrides a folder.
    pub fn node(&self) -> Option<String> {
        if self.node.is_some() || self.dir.is_some() {
            return self.node.clone();
        }
        variable("PEAKLOG_NODE").map(|url| url.to_string_lossy().into_owned())
    }

    /// Whether a flag or the environment names a log other than the default one.
    pub fn is_named(&self) -> bool {
        self.node().is_some() || self.dir() != Path::new(DEFAULT_DIR)
    }

    /// The folder to use if there is no node.
    pub fn dir(&self) -> PathBuf {
        folder(self.dir.as_ref())
    }
}

impl FolderArgs {
    /// Opens the log.
    pub fn log(&self) -> Result<Log> {
        self.open_with(|dir| Log::open_or_attach(dir))
    }

    /// As [`FolderArgs::log`], by another way of opening it.
    pub fn open_with(&self, open: fn(&Path) -> Result<Log>) -> Result<Log> {
        let node_was_meant = self.dir.is_none() && variable("PEAKLOG_NODE").is_some();
        open(&self.dir()?).map_err(|error| match error.cause() {
            Some(Cause::NoLog) if node_was_meant => needs_folder(),
            Some(Cause::NoLog) => error.hint("peaklog init, or name a log with --dir"),
            _ => error,
        })
    }

    /// The log's folder.
    pub fn dir(&self) -> Result<PathBuf> {
        if self.node.is_some() {
            return Err(needs_folder());
        }
        Ok(folder(self.dir.as_ref()))
    }
}

fn needs_folder() -> Error {
    let error = ErrorKind::Usage.error("needs_folder", "this command needs the log's folder, not a node");
    error.hint("run it where the log is kept, with --dir")
}

/// The log behind a node, with the environment's token.
pub fn remote(url: &str) -> Result<Client> {
    let token = variable("PEAKLOG_TOKEN");
    Client::remote(url, token.as_ref().map(|token| token.to_string_lossy()).as_deref())
}

fn folder(flag: Option<&PathBuf>) -> PathBuf {
    flag.cloned().or_else(|| variable("PEAKLOG_DIR").map(PathBuf::from)).unwrap_or_else(|| DEFAULT_DIR.into())
}
