//! How far this node has seen the log get. A database that is not that far has lost commits, and recording
//! in it would fork the log.
//!
//! It is also kept in the log's folder, so that it outlasts the process. That file is written before
//! anything is signed over new entries, but is not synced: a node that has lost it only knows less.

use std::{
    fs,
    path::{Path, PathBuf},
    sync::{Mutex, PoisonError},
};

use peaklog_prover::Hash;
use serde::{Deserialize, Serialize};

use crate::{Error, ErrorKind, sys::fs::UNFINISHED};

pub(super) const FILE: &str = "store.seen";

/// A state of the log that was committed.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Mark {
    pub commits: u64,
    /// The position and the commitment of its last entry.
    pub position: u64,
    pub commitment: Hash,
}

pub(super) struct Seen {
    dir: PathBuf,
    latest: Mutex<Mark>,
}

impl Seen {
    pub fn load(dir: &Path, origin: Hash) -> Self {
        let saved = fs::read(dir.join(FILE)).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok());
        let latest = saved.unwrap_or(Mark { commits: 0, position: 0, commitment: origin });
        Self { dir: dir.into(), latest: Mutex::new(latest) }
    }

    pub fn latest(&self) -> Mark {
        *self.latest.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn advance(&self, mark: Mark) {
        let mut latest = self.latest.lock().unwrap_or_else(PoisonError::into_inner);
        if mark.position > latest.position {
            // A folder that is read-only or full must not stop a log that lies elsewhere.
            let _ = self.save(mark);
        }
        if mark.commits >= latest.commits {
            *latest = mark;
        }
    }

    fn save(&self, mark: Mark) -> std::io::Result<()> {
        let file = tempfile::Builder::new().prefix(UNFINISHED).tempfile_in(&self.dir)?;
        std::io::Write::write_all(&mut file.as_file(), &serde_json::to_vec(&mark)?)?;
        file.persist(self.dir.join(FILE))?;
        Ok(())
    }

    /// The error for a database that lacks `mark`.
    pub fn gone_back(mark: Mark) -> Error {
        let message = format!(
            "the database has lost commits: this node has seen it hold {} entries, and recording in it now \
             could fork the log",
            mark.position + 1
        );
        let hint = format!(
            "fail over to a server that has them; or, to go on without them, stop every node, delete {FILE} \
             in each folder, and run peaklog check"
        );
        ErrorKind::Unavailable.error("store_went_back", message).hint(hint)
    }
}
