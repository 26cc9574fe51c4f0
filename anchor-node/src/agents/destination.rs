//! The log that a hook records in, and whether it has lately failed to answer.
//!
//! Each call of a hook is a new process. So that a node which hangs does not cost each of them a whole
//! timeout, the first leaves a note of the *outage*, and later ones give up early until one succeeds.

use std::{
    fs,
    path::{self, PathBuf},
    time::Duration,
};

use super::{cache, session::variable};
use crate::{
    Client, Log, Result,
    sys::fs::{create_private_dir, folder_of},
};

/// After this long, one hook gets its whole timeout again, in case the log is only slow.
const OUTAGE_LIFETIME: Duration = Duration::from_mins(10);

/// Where a log is.
#[derive(Clone, PartialEq, Eq)]
pub enum Destination {
    /// Behind the node at this URL, with the token in `PEAKLOG_TOKEN`.
    Node(String),
    /// In this folder.
    Folder(PathBuf),
}

impl Destination {
    /// Reads the value of `--default-log`.
    pub fn parse(text: &str) -> Self {
        if text.starts_with("http://") || text.starts_with("https://") {
            Self::node(text)
        } else {
            Self::folder(text.into())
        }
    }

    /// A node, in one spelling.
    pub fn node(url: &str) -> Self {
        Self::Node(url.trim().trim_end_matches('/').into())
    }

    /// A folder, in one spelling if it exists.
    pub fn folder(dir: PathBuf) -> Self {
        Self::Folder(fs::canonicalize(&dir).unwrap_or(dir))
    }

    /// A client of the log. Nothing is sent to a node yet.
    pub fn client(&self) -> Result<Client> {
        match self {
            Self::Node(url) => Client::remote(url, variable("PEAKLOG_TOKEN").as_deref()),
            Self::Folder(dir) => Log::open(dir).map(Client::local),
        }
    }

    /// Whether the last hook that tried it got no answer.
    pub fn has_outage(&self) -> bool {
        self.outage_note().ok().and_then(|note| cache::age(&note)).is_some_and(|age| age < OUTAGE_LIFETIME)
    }

    /// Notes that it did not answer. If that cannot be noted, the next hook only waits longer.
    pub fn begin_outage(&self) {
        if let Ok(note) = self.outage_note()
            && !self.has_outage()
            && create_private_dir(folder_of(&note)).is_ok()
        {
            let _ = fs::write(note, "\n");
        }
    }

    /// Notes that it answered.
    pub fn end_outage(&self) {
        let _ = self.outage_note().map(fs::remove_file);
    }

    fn outage_note(&self) -> Result<PathBuf> {
        Ok(cache::folder("outages")?.join(self.key()))
    }

    /// A name for it that shows no secret of a URL.
    pub(super) fn key(&self) -> String {
        match self {
            Self::Node(url) => cache::key(url),
            Self::Folder(dir) => cache::key(&path::absolute(dir).unwrap_or_default().to_string_lossy()),
        }
    }
}
