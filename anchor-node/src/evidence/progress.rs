//! Telling the caller how the work is going.

use std::{
    fs,
    io::{self, Read},
    path::{Path, PathBuf},
};

use crate::Error;

/// Hears of each [`FileEvent`], possibly on several threads at once. `&|_| {}` ignores them all.
pub type OnFileEvent<'a> = &'a (dyn Fn(FileEvent<'_>) + Sync);

/// Something that happened during a call.
#[derive(Clone, Copy, Debug)]
pub enum FileEvent<'a> {
    /// A stage began. Stages do not overlap.
    Began(Stage),
    /// This much more of the stage is done, in the stage's unit.
    Advanced(u64),
    /// The stage ended, well or not.
    Ended,
    /// These files in the searched folders are the system's, and were passed over.
    PassedOverLitter(&'a [PathBuf]),
    /// This many links and special files in the searched folders were passed over.
    PassedOverSpecial(usize),
    /// Evidence is being replaced, and what it held until now is kept.
    KeptReplaced {
        /// The evidence.
        path: &'a Path,
        /// Where its earlier bytes are.
        copy: &'a Path,
    },
    /// Evidence is gaining an anchor that no chain confirmed, and what it held until now is kept.
    KeptUnconfirmed {
        /// The evidence.
        path: &'a Path,
        /// Where its earlier bytes are.
        copy: &'a Path,
    },
    /// The log did not answer during a wait, which goes on. It comes once for each wait.
    LogUnavailable(&'a Error),
    /// The wait for an anchor has lasted some seconds. It comes once.
    StillWaiting,
}

/// A part of the work, with its size.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    /// Reading this many bytes.
    Hashing(u64),
    /// Stamping this many rows.
    Stamping(u64),
    /// Upgrading this many files.
    Upgrading(u64),
    /// Waiting for a final anchor.
    Waiting,
}

/// Ends its stage when it is dropped.
pub(super) struct StageGuard<'a>(OnFileEvent<'a>);

impl Stage {
    /// The stage of reading all of `paths`.
    pub(super) fn hashing<'a>(paths: impl IntoIterator<Item = &'a Path>) -> Self {
        Self::Hashing(paths.into_iter().flat_map(fs::metadata).map(|file| file.len()).sum())
    }

    #[must_use]
    pub(super) fn begin(self, progress: OnFileEvent<'_>) -> StageGuard<'_> {
        progress(FileEvent::Began(self));
        StageGuard(progress)
    }
}

impl Drop for StageGuard<'_> {
    fn drop(&mut self) {
        (self.0)(FileEvent::Ended);
    }
}

/// A reader that reports the bytes which pass through it.
pub(super) struct Counted<'a, R>(pub R, pub OnFileEvent<'a>);

impl<R: Read> Read for Counted<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let read = self.0.read(buffer)?;
        (self.1)(FileEvent::Advanced(read as u64));
        Ok(read)
    }
}
