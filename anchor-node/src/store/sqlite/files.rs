//! The store's files in a log's folder. No other module knows their names.
//!
//! ```text
//! log.sqlite        the main file
//! log.sqlite-wal    the write-ahead log (WAL): commits that have not been moved into the main file yet
//! log.sqlite-shm    the WAL's index, and the locks
//! log.sqlite-reserve  disk space that is set aside for revoking a token
//! new-HEX.sqlite    a store that is being created
//! ```

use std::{
    fs, io,
    path::{Path, PathBuf},
    sync::Arc,
};

use super::{schema, source::beside};
use crate::{
    Error, ErrorKind, Result,
    store::{Db, Store, postgres::Place},
    sys::{
        fs::{create_private_file, sync_parent},
        random::Random,
    },
};

pub(super) const MAIN_FILE: &str = "log.sqlite";
const LOCK_FILE: &str = "log.sqlite-shm";

impl Store {
    /// The lines of a `.gitignore` in the log's folder that match all of the store's files.
    pub const GITIGNORE_PATTERNS: [&str; 5] =
        ["/log.sqlite*", "/new-*.sqlite*", "/store.key", "/store.seen", "/store.toml"];

    /// The main file of the store in `dir`, whether or not it exists.
    pub fn path_in(dir: &Path) -> PathBuf {
        dir.join(MAIN_FILE)
    }

    /// A file in `dir` that belongs to a store, or was left by one. No store may be put beside it, since
    /// SQLite would apply the other store's WAL or journal to the new one.
    pub fn any_file_in(dir: &Path) -> Option<PathBuf> {
        let files = ["", "-wal", "-journal"].map(|ending| dir.join(format!("{MAIN_FILE}{ending}")));
        files.into_iter().chain([Place::file_in(dir)]).find(|file| file.exists())
    }

    /// Whether this is the file that holds a store's locks. Never open it: when a process closes a file,
    /// the system drops all locks that the process holds on that file.
    pub fn is_lock_file(path: &Path) -> bool {
        path.ends_with(LOCK_FILE)
    }

    /// Opens the file in `dir`, if there is one.
    pub(in crate::store) fn open_file_in(dir: &Path) -> Result<Option<Arc<Self>>> {
        let path = Self::path_in(dir);
        if !path.try_exists().map_err(|error| Error::io(dir, &error))? {
            return Ok(None);
        }
        Self::open(&path).map(Some)
    }

    /// Creates a store in `dir`, whose rows `fill` writes. Returns false if `dir` has a store already.
    ///
    /// It is built under another name and then linked, so it appears whole or not at all.
    pub fn build_in(dir: &Path, fill: impl FnOnce(&Db) -> Result<()>) -> Result<bool> {
        let draft = dir.join(format!("new-{}.sqlite", Random::new()?.bytes::<8>()));
        create_private_file(&draft).map_err(|error| Error::io(dir, &error))?;
        if let Err(error) = Self::fill_file(&draft, fill) {
            let _ = remove_files(&draft);
            return Err(error);
        }

        let path = Self::path_in(dir);
        let linked = fs::hard_link(&draft, &path).and_then(|()| sync_parent(&path));
        let _ = fs::remove_file(&draft);
        match linked {
            Ok(()) => Ok(true),
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => Ok(false),
            Err(error) => Err(Error::io(&path, &error)),
        }
    }

    /// Makes a store in the empty file at `path`. In the end all of it is in that one file.
    pub(super) fn fill_file(path: &Path, fill: impl FnOnce(&Db) -> Result<()>) -> Result<()> {
        let store = Self::open(path)?;
        store.write_alone(|db| fill(db).map(|()| true))?;
        store.close()
    }

    /// Deletes the copy that a move to PostgreSQL has left in `dir`. A file that still holds a log is refused.
    pub fn remove_old_copy_in(dir: &Path) -> Result<()> {
        let path = Self::path_in(dir);
        if path.exists() && !is_moved(&path)? {
            let message = format!("{} holds a log, and a log is never replaced", path.display());
            return Err(ErrorKind::Conflict.error("log_exists", message));
        }
        // A process that has just opened the file may find no WAL, so the file itself should say that it has moved.
        let _ = Db::connect(&path).and_then(|db| db.drain_wal().map(|_| ()));
        remove_files(&path).map_err(|error| Error::io(&path, &error))
    }

    /// Deletes what killed calls of [`Store::build_in`] have left in `dir`.
    pub(in crate::store) fn remove_drafts_in(dir: &Path) -> Result<()> {
        let failed = |error| Error::io(dir, &error);
        for entry in fs::read_dir(dir).map_err(failed)? {
            let entry = entry.map_err(failed)?;
            if entry.file_name().to_str().is_some_and(is_draft) {
                fs::remove_file(entry.path()).map_err(failed)?;
            }
        }
        Ok(())
    }
}

fn is_draft(name: &str) -> bool {
    let parts = name.strip_prefix("new-0x").and_then(|rest| rest.split_once(".sqlite"));
    parts.is_some_and(|(hex, _)| hex.len() == 16 && hex.bytes().all(|byte| byte.is_ascii_hexdigit()))
}

/// Whether the file's log has moved to PostgreSQL.
pub(in crate::store) fn is_moved(path: &Path) -> Result<bool> {
    Ok(schema::version(Db::connect(path)?.sqlite()?)? == schema::MOVED)
}

fn remove_files(path: &Path) -> io::Result<()> {
    for ending in ["", "-wal", "-shm", "-reserve"] {
        match fs::remove_file(beside(path, ending)) {
            Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(error),
            _ => {}
        }
    }
    sync_parent(path)
}
