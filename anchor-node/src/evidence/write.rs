//! Writing files that may be, or may replace, evidence.

use std::{
    collections::{BTreeMap, BTreeSet},
    io::{self, Write},
    path::{Path, PathBuf},
};

use rayon::{ThreadPoolBuilder, prelude::*};

use super::{Failure, FileEvent, FileRemedy, OnFileEvent, failure::Result, keep::keep_unless_superseded};
use crate::{
    Error, ErrorKind,
    sys::fs::{AtomicFile, WriteOptions, sync_folder},
};

/// How many threads wait for the disk together, so that it can commit their writes together.
const WRITER_THREADS: usize = 16;

/// A file being written. Dropped before it is placed, it leaves nothing and replaces nothing.
#[derive(Debug)]
pub struct OutputFile {
    path: PathBuf,
    file: AtomicFile,
    replace: bool,
}

impl OutputFile {
    /// Starts a file. Call it before the work, so that a bad path or a taken name stops that early.
    pub fn create(path: &Path, replace: bool) -> Result<Self> {
        if !replace && path.exists() {
            return Err(exists(path));
        }
        let file =
            WriteOptions::default().replace(replace).create(path).map_err(|error| failed(path, &error))?;
        Ok(Self { path: path.into(), file, replace })
    }

    /// Gives the file its name. Evidence that it replaces is kept under another name, unless the new file
    /// proves all that the old one did. The name is durable once the returned folder has been synced.
    pub fn place(mut self, progress: OnFileEvent) -> Result<PathBuf> {
        if self.replace {
            self.file.flush().map_err(|error| failed(&self.path, &error))?;
            if let Some(copy) = keep_unless_superseded(&self.path, self.file.temporary_path())? {
                progress(FileEvent::KeptReplaced { path: &self.path, copy: &copy });
            }
        }
        self.place_without_keeping()
    }

    /// As [`Self::place`], for a caller that has already kept whatever must be kept.
    pub(super) fn place_without_keeping(self) -> Result<PathBuf> {
        self.file.place().map_err(|error| failed(&self.path, &error))
    }

    pub(super) fn put(&mut self, text: &str) -> Result<()> {
        self.file.write_all(text.as_bytes()).map_err(|error| failed(&self.path, &error))
    }
}

impl Write for OutputFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}

fn failed(path: &Path, error: &io::Error) -> Failure {
    if error.kind() == io::ErrorKind::AlreadyExists { exists(path) } else { Error::io(path, error).into() }
}

fn exists(path: &Path) -> Failure {
    let error = ErrorKind::Conflict.error("file_exists", format!("{} already exists", path.display()));
    error.remedy(FileRemedy::RenameOrReplace)
}

/// Calls `write` for each item, and then syncs each folder once. `write` returns the folder in which it
/// placed a file, if it did. An item's result is `Ok` only if its file is durable.
pub(super) fn write_all<T: Sync>(
    items: &[T],
    write: impl Fn(&T) -> Result<Option<PathBuf>> + Sync,
) -> Result<Vec<Result<()>>> {
    let threads = ThreadPoolBuilder::new().num_threads(items.len().clamp(1, WRITER_THREADS)).build();
    let threads = threads
        .map_err(|error| ErrorKind::Unavailable.error("system", format!("cannot start a thread: {error}")))?;
    let placed: Vec<_> = threads.install(|| items.par_iter().map(&write).collect());

    let folders: BTreeSet<&PathBuf> = placed.iter().flatten().flatten().collect();
    let synced: BTreeMap<_, _> =
        threads.install(|| folders.into_par_iter().map(|folder| (folder, sync_folder(folder))).collect());
    let outcome = |placed: &Result<Option<PathBuf>>| match placed {
        Ok(None) => Ok(()),
        Ok(Some(folder)) => synced[folder].as_ref().copied().map_err(|error| Error::io(folder, error).into()),
        Err(failure) => Err(failure.clone()),
    };
    Ok(placed.iter().map(outcome).collect())
}
