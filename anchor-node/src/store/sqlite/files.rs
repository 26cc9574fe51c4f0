//! The store's files in a log's folder. No other module knows their names.
//!
//! ```text
//! log.sqlite        the main file
//! log.sqlite-wal    the write-ahead log (WAL): commits that have not been moved into the main file yet
//! log.sqlite-shm    the WAL's index, and the locks
//! new-HEX.sqlite    a store that is being created
//! ```

use std::{
    fs, io,
    path::{Path, PathBuf},
    sync::Arc,
};

use crate::{
    Error, Result,
    store::{Db, NewEntry, Store},
    sys::{
        fs::{create_private_file, sync_parent},
        random::Random,
    },
};

pub(super) const MAIN_FILE: &str = "log.sqlite";
const LOCK_FILE: &str = "log.sqlite-shm";

impl Store {
    /// The lines of a `.gitignore` in the log's folder that match all of the store's files.
    pub const GITIGNORE_PATTERNS: [&str; 2] = ["/log.sqlite*", "/new-*.sqlite*"];

    /// The main file of the store in `dir`, whether or not it exists.
    pub fn path_in(dir: &Path) -> PathBuf {
        dir.join(MAIN_FILE)
    }

    /// Whether `dir` has a store.
    pub fn exists_in(dir: &Path) -> bool {
        Self::path_in(dir).exists()
    }

    /// A file in `dir` that belongs to a store, or was left by one. No store may be put beside it, since
    /// SQLite would apply the other store's WAL or journal to the new one.
    pub fn any_file_in(dir: &Path) -> Option<PathBuf> {
        let files = ["", "-wal", "-journal"].map(|ending| dir.join(format!("{MAIN_FILE}{ending}")));
        files.into_iter().find(|file| file.exists())
    }

    /// Whether this is the file that holds a store's locks. Never open it: when a process closes a file,
    /// the system drops all locks that the process holds on that file.
    pub fn is_lock_file(path: &Path) -> bool {
        path.ends_with(LOCK_FILE)
    }

    /// Opens the store in `dir`, if there is one.
    pub fn open_in(dir: &Path) -> Result<Option<Arc<Self>>> {
        let path = Self::path_in(dir);
        if !path.try_exists().map_err(|error| Error::io(dir, &error))? {
            return Ok(None);
        }
        Self::open(&path).map(Some)
    }

    /// Creates a store in `dir` with one entry. Returns false if `dir` has a store already.
    ///
    /// It is built under another name and then linked, so it appears whole or not at all.
    pub async fn create_in(dir: &Path, first: NewEntry, is_hub: bool) -> Result<bool> {
        let draft = dir.join(format!("new-{}.sqlite", Random::new()?.bytes::<8>()));
        create_private_file(&draft).map_err(|error| Error::io(dir, &error))?;
        let store = Self::open(&draft)?;
        let start = move |db: &Db| {
            if is_hub {
                db.mark_as_hub()?;
            }
            db.append(&[first])
        };
        store.write(start).await?;
        store.close()?;

        let path = Self::path_in(dir);
        let linked = fs::hard_link(&draft, &path).and_then(|()| sync_parent(&path));
        let _ = fs::remove_file(&draft);
        match linked {
            Ok(()) => Ok(true),
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => Ok(false),
            Err(error) => Err(Error::io(&path, &error)),
        }
    }
}
