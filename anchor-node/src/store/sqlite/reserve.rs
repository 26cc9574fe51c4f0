//! A little disk space that is set aside, so that a token can be revoked once it has filled the disk.

use std::{
    fs::File,
    io::{self, Write},
    path::{Path, PathBuf},
};

use super::source::beside;
use crate::{
    Cause, Error, ErrorKind, Result,
    store::{Db, Store},
    sys::{fs::create_private_file, random::Random},
};

const RESERVE_BYTES: u64 = 512 << 10;
/// How much is given up at a time. It holds the WAL's index, or a commit of a few pages, with room to spare.
const PORTION_BYTES: u64 = 64 << 10;
const BLOCK_BYTES: usize = 4096;
/// Another program may take a portion before it is used, so several are tried.
const TRIES: usize = 3;

fn reserve_in(dir: &Path) -> PathBuf {
    beside(&Store::path_in(dir), "-reserve")
}

/// Gives a portion back to the disk. Returns false if none is left.
fn release_portion(dir: &Path) -> bool {
    let shorten = |file: File| -> io::Result<bool> {
        let length = file.metadata()?.len();
        file.set_len(length.saturating_sub(PORTION_BYTES))?;
        file.sync_all()?;
        Ok(length > 0)
    };
    File::options().write(true).open(reserve_in(dir)).and_then(shorten).unwrap_or(false)
}

/// SQLite reports a WAL's index that cannot grow as a plain I/O error.
fn may_be_full_disk(error: &Error) -> bool {
    error.kind == ErrorKind::Unavailable
        && matches!(error.cause(), Some(Cause::DiskFull | Cause::StoreFailed))
}

impl Store {
    /// Sets aside as much of the reserve as is missing and fits. `dir` is the log's folder.
    pub fn fill_reserve(&self, dir: &Path) {
        if self.is_shared() || !self.is_writable() {
            return;
        }
        let fill = || -> io::Result<()> {
            let path = reserve_in(dir);
            let mut file =
                File::options().append(true).open(&path).or_else(|_| create_private_file(&path))?;
            // Zeros would take no room on a file system that compresses.
            let mut random = Random::new().map_err(io::Error::other)?;
            while file.metadata()?.len() < RESERVE_BYTES {
                file.write_all(&random.bytes::<BLOCK_BYTES>().0)?;
            }
            Ok(())
        };
        // With no room for it the log works all the same, and the next start of its node tries again.
        let _ = fill();
    }

    /// Runs `open`, which opens the store in `dir`, and gives up some of the reserve if that needs room.
    pub fn open_with_reserve<T>(dir: &Path, open: impl Fn() -> Result<T>) -> Result<T> {
        match open() {
            Err(error) if may_be_full_disk(&error) && release_portion(dir) => open(),
            outcome => outcome,
        }
    }

    /// Runs a small `job` on this thread, in a transaction of its own, and uses the reserve if the disk is full.
    pub fn write_with_reserve(&self, dir: &Path, job: impl Fn(&Db) -> Result<()>) -> Result<()> {
        let mut outcome = self.write_alone(|db| job(db).map(|()| true));
        for _ in 0..TRIES {
            if self.is_shared() || !outcome.as_ref().is_err_and(may_be_full_disk) {
                break;
            }
            // The room is freed while this holds the write lock, so that no record can take it first.
            outcome = self.write_alone(|db| {
                release_portion(dir);
                job(db).map(|()| true)
            });
        }
        self.fill_reserve(dir);
        outcome
    }
}
