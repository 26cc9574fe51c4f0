//! Copies of a log that its keeper cannot reach: mirrors, and the write-once archive.
//!
//! ```text
//! node ─► Follower ─► a verdict each step, or an Alarm
//!            └─► Mirror: stores each step that was checked, and serves it
//! log ─► Archive (a folder or a bucket) ─► an audit, a log file, run files
//! ```

mod alarm;
mod anchors;
mod archive;
mod follow;
mod later;
mod mirror;
pub(crate) mod nodes;
mod state;

pub use alarm::Alarm;

pub(crate) use archive::keep_archiving;
pub use archive::{Archive, ArchiveSettings, Archived, ArchivedRun, Contents, LockMode};
pub use follow::Follower;
pub use mirror::Mirror;

use std::{
    fs::File,
    io::{self, BufWriter, Read, Seek},
    path::Path,
};

use peaklog_prover::{LogLine, json::Documents};

use crate::{Error, Result};

/// The lines of a log file.
fn lines(file: impl Read) -> impl Iterator<Item = Result<LogLine>> {
    Documents::of_export(file).map(|document| Ok(LogLine::parse(&document?)?))
}

fn spool_failed(error: io::Error) -> Error {
    Error::io(Path::new("a temporary file"), &error)
}

/// A temporary file, for what may not fit in memory.
fn spool() -> Result<BufWriter<File>> {
    tempfile::tempfile().map(BufWriter::new).map_err(spool_failed)
}

/// A finished [`spool`], ready to be read.
fn rewound(spool: BufWriter<File>) -> Result<File> {
    let mut file = spool.into_inner().map_err(|error| spool_failed(error.into_error()))?;
    file.rewind().map_err(spool_failed)?;
    Ok(file)
}
