//! What became of each file that was to be stamped or upgraded.

use std::{
    fmt,
    path::{Path, PathBuf},
};

use peaklog_prover::{Hash, Receipt, Subject};

use super::{Failure, is_dash};
use crate::{Digest, log::claim::Claim};

/// The results of one call.
#[derive(Debug)]
pub struct Outcomes {
    /// One for each file, in the order in which they were named or found.
    pub files: Vec<FileOutcome>,
    /// What cut the work short, such as a log that stopped answering or a wait that timed out.
    pub stopped: Option<Failure>,
}

/// One file, and what became of it.
#[derive(Debug)]
pub struct FileOutcome {
    /// What was to be stamped or upgraded.
    pub source: Source,
    /// What became of it.
    pub outcome: Outcome,
}

/// Something to stamp or upgrade.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Source {
    /// A file or a stream.
    File(PathBuf),
    /// A digest that was made elsewhere.
    Digest(Hash),
}

/// What became of one file.
#[derive(Debug)]
pub enum Outcome {
    /// Its evidence is on the disk.
    Done(Done),
    /// It failed, and the others went on.
    Failed(Failure),
    /// The work stopped before its turn.
    NotReached,
}

/// Evidence that was written, or found to be in order.
#[derive(Debug)]
pub struct Done {
    /// What was done.
    pub status: Status,
    /// Where the evidence is.
    pub evidence: PathBuf,
    /// What it says now.
    pub summary: Summary,
    /// Whether its first anchor came during the wait that followed the stamp.
    pub anchored_meanwhile: bool,
}

/// What was done for one file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    /// It was logged, and has a new receipt.
    Stamped,
    /// Its evidence was rewritten, and has an anchor.
    Upgraded,
    /// Its evidence needed no change.
    Unchanged,
    /// It was to be upgraded, but has no anchor yet.
    Pending,
}

/// The few facts of a receipt that are worth holding for each of very many files.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Summary {
    /// The entry's position in the log.
    pub index: u64,
    /// What was stamped, if it is a stamp.
    pub stamp: Option<Digest>,
    /// The chain of each anchor, a hub's included.
    pub chain_ids: Vec<u64>,
}

impl Summary {
    /// The summary of `receipt`.
    pub fn of(receipt: &Receipt) -> Self {
        let stamp = match &receipt.subject {
            Subject::Stamp(stamp) => Some(Digest { kind: stamp.kind, digest: stamp.digest }),
            _ => None,
        };
        let chain_ids = Claim::all_of(receipt).iter().map(|claim| claim.anchor().chain_id).collect();
        Self { index: receipt.index, stamp, chain_ids }
    }

    /// Whether the receipt has an anchor.
    pub fn is_anchored(&self) -> bool {
        !self.chain_ids.is_empty()
    }
}

impl Outcome {
    pub(super) fn done(status: Status, evidence: &Path, receipt: &Receipt) -> Self {
        let summary = Summary::of(receipt);
        Self::Done(Done { status, evidence: evidence.into(), summary, anchored_meanwhile: false })
    }
}

impl Outcomes {
    /// The evidence that has no anchor yet, each with its position in [`Outcomes::files`].
    pub fn unanchored(&self) -> Vec<(usize, PathBuf)> {
        let unanchored = |(position, file): (usize, &FileOutcome)| match &file.outcome {
            Outcome::Done(done) if !done.summary.is_anchored() => Some((position, done.evidence.clone())),
            _ => None,
        };
        self.files.iter().enumerate().filter_map(unanchored).collect()
    }
}

impl Source {
    /// The path, unless it is a digest.
    pub fn path(&self) -> Option<&Path> {
        match self {
            Self::File(path) => Some(path),
            Self::Digest(_) => None,
        }
    }
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::File(path) if is_dash(path) => f.write_str("stdin"),
            Self::File(path) => path.display().fmt(f),
            Self::Digest(digest) => digest.fmt(f),
        }
    }
}
