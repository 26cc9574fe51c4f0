//! How the store's file is opened, also where this process may not write to it.
//!
//! Even a reader of a store in WAL mode writes, to the `-shm` file beside it, and a store of an earlier
//! release must be migrated before it can be read. An auditor's copy or a snapshot allows neither.

use std::{
    fs::{self, File},
    io::{self, Write},
    path::{self, Path, PathBuf},
    thread,
    time::{Duration, SystemTime},
};

use rusqlite::{Connection, ErrorCode, MAIN_DB, OpenFlags, config::DbConfig};
use tempfile::TempDir;

use super::{drainer::Drainer, files::MAIN_FILE, schema};
use crate::{
    Cause, Error, ErrorKind, Result,
    store::{Db, Store, connection::Backend, moving::moved_to},
    sys::fs::{create_private_file, folder_of},
};

/// How long to wait for another process's write, in steps of a millisecond.
const BUSY_STEPS: i32 = 60_000;
/// A WAL grows while a long read holds it back, and SQLite would keep it at that size while a node runs.
/// It is cut back to this, which ordinary work does not reach.
const KEPT_WAL_BYTES: i64 = 256 << 20;
/// With less free space than this, the disk counts as full.
const MIN_FREE_BYTES: usize = 1 << 20;

/// The length and the time of last change of the main file and of the WAL, if they exist.
pub(in crate::store) type FileStates = [Option<(u64, SystemTime)>; 2];

/// Where connections to a store come from.
pub(in crate::store) struct Source {
    path: PathBuf,
    mode: Mode,
}

enum Mode {
    Writable,
    /// Read-only, with a WAL and its index beside it, so that SQLite's locks work as usual.
    Shared,
    /// Read-only with no WAL. SQLite takes no locks, so a read counts only if the files are as they were.
    Unlocked(FileStates),
    /// Read-only, and readable only after a migration or a recovery of its WAL. That is done in a private copy.
    Copied(TempDir),
}

impl Source {
    /// Finds out how the store at `path` can be opened, and brings it to today's schema.
    pub fn open(path: &Path) -> Result<(Self, Db)> {
        let mode = if can_write(path)? { Mode::Writable } else { read_only_mode(path)? };
        let source = Self { path: path.into(), mode };
        let db = source.connect()?;
        schema::migrate(&db)?;
        Ok((source, db))
    }

    pub fn connect(&self) -> Result<Db> {
        match &self.mode {
            Mode::Writable => Db::connect(&self.path).map_err(|error| {
                let has_moved = !self.path.exists() && Store::is_shared_in(folder_of(&self.path));
                if has_moved { moved_to("PostgreSQL") } else { error }
            }),
            Mode::Shared => Db::connect_with(&self.path, OpenFlags::SQLITE_OPEN_READ_ONLY),
            Mode::Unlocked(_) => connect_unlocked(&self.path),
            Mode::Copied(folder) => Db::connect(&folder.path().join(MAIN_FILE)),
        }
    }

    /// A connection for changing the store.
    pub fn connect_to_write(&self) -> Result<Db> {
        self.expect_writable()?;
        self.connect()
    }

    pub fn drainer(&self) -> Drainer {
        Drainer::new(self.path.clone())
    }

    pub fn is_writable(&self) -> bool {
        matches!(self.mode, Mode::Writable)
    }

    /// The file with the latest time that a checkpoint has claimed, if this process may write it.
    pub fn clock_file(&self) -> Option<PathBuf> {
        self.is_writable().then(|| beside(&self.path, "-clock"))
    }

    pub fn expect_writable(&self) -> Result<()> {
        if self.is_writable() {
            return Ok(());
        }
        let message = format!("{} or its folder is read-only for this user", self.path.display());
        Err(ErrorKind::Usage.error("read_only", message).hint("run this as the log's owner, or on a copy"))
    }

    /// Fails if the store's disk is full. A write of one row may still fit into the WAL when no record does.
    pub fn expect_room(&self) -> Result<()> {
        let folder = folder_of(&self.path);
        // The file has no name and is never synced, so its bytes do not reach the disk.
        let written =
            tempfile::tempfile_in(folder).and_then(|mut file| file.write_all(&vec![0; MIN_FREE_BYTES]));
        written.map_err(|error| match error.kind() {
            io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded => {
                ErrorKind::Unavailable.error(Cause::DiskFull, "the disk that holds the log is full")
            }
            _ => Error::io(folder, &error),
        })
    }

    /// Fails if what was read without locks may be stale, or a mix of two moments.
    pub fn expect_unchanged(&self) -> Result<()> {
        match &self.mode {
            Mode::Unlocked(before) => expect_states(&self.path, before),
            _ => Ok(()),
        }
    }
}

fn can_write(path: &Path) -> Result<bool> {
    let connection = Db::open_file(path, OpenFlags::SQLITE_OPEN_READ_WRITE)?;
    if connection.is_readonly(MAIN_DB)? {
        return Ok(false);
    }
    // The first read makes the WAL, and so fails in a read-only folder.
    let failure = schema::version(&connection).err().and_then(|error| error.sqlite_error_code());
    Ok(!matches!(failure, Some(ErrorCode::ReadOnly | ErrorCode::CannotOpen)))
}

/// Chooses how to read a store that this process may not write to.
fn read_only_mode(path: &Path) -> Result<Mode> {
    let before = file_states(path);
    let [_, wal] = before;
    let mode = if wal.is_none() { Mode::Unlocked(before) } else { Mode::Shared };
    let connection = if wal.is_none() {
        connect_unlocked(path).ok()
    } else if beside(path, "-shm").exists() {
        Db::connect_with(path, OpenFlags::SQLITE_OPEN_READ_ONLY).ok()
    } else {
        // A WAL without its index must be recovered, and that takes writing.
        None
    };
    if let Some(version) = connection.and_then(|db| schema::version(db.sqlite().ok()?).ok()) {
        schema::expect_known(version)?;
        if version == schema::LATEST {
            return Ok(mode);
        }
    }
    let folder = copy_files(path).map_err(|error| {
        Error::io(path, &error)
            .within("a read-only store of this kind is read through a temporary copy, which failed")
            .hint("set TMPDIR to a folder with room for the store")
    })?;
    expect_states(path, &before)?;
    Ok(Mode::Copied(folder))
}

/// Copies bytes, not rows, so that any damage is copied too.
fn copy_files(path: &Path) -> io::Result<TempDir> {
    let folder = tempfile::Builder::new().prefix("peaklog-").tempdir()?;
    let copy = folder.path().join(MAIN_FILE);
    for ending in ["", "-wal"] {
        let original = beside(path, ending);
        if original.exists() {
            io::copy(&mut File::open(original)?, &mut create_private_file(&beside(&copy, ending))?)?;
        }
    }
    Ok(folder)
}

/// Connects without taking locks or creating any file.
fn connect_unlocked(path: &Path) -> Result<Db> {
    let absolute = path::absolute(path).map_err(|error| Error::io(path, &error))?;
    // Only a URI can ask for this, and SQLite decodes each escaped byte of its path.
    let bytes = absolute.as_os_str().as_encoded_bytes();
    let escaped: String = bytes.iter().map(|byte| format!("%{byte:02x}")).collect();
    let uri = format!("file:{escaped}?immutable=1");
    Db::connect_with(Path::new(&uri), OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI)
}

/// The file that SQLite keeps beside the store under this ending.
pub(super) fn beside(path: &Path, ending: &str) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(ending);
    name.into()
}

pub(in crate::store) fn file_states(path: &Path) -> FileStates {
    ["", "-wal"].map(|ending| {
        let metadata = fs::metadata(beside(path, ending)).ok()?;
        Some((metadata.len(), metadata.modified().ok()?))
    })
}

fn expect_states(path: &Path, before: &FileStates) -> Result<()> {
    if file_states(path) == *before {
        return Ok(());
    }
    let message = "another process used the store while this one, which may not lock it, was reading";
    Err(ErrorKind::Unavailable
        .error(Cause::StoreBusy, message)
        .hint("try again, or ask the node with --node"))
}

impl Db {
    pub(super) fn connect(path: &Path) -> Result<Self> {
        Self::connect_with(path, OpenFlags::SQLITE_OPEN_READ_WRITE)
    }

    fn connect_with(path: &Path, flags: OpenFlags) -> Result<Self> {
        let connection = Self::open_file(path, flags)?;
        // In WAL mode only FULL syncs at each commit, and on macOS only fullfsync reaches the disk.
        connection
            .execute_batch("PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA secure_delete = ON")?;
        connection.pragma_update(None, "journal_size_limit", KEPT_WAL_BYTES)?;
        // Otherwise SQLite plans some statements anew whenever a parameter is bound, which costs more than to run them.
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_QPSG, true)?;
        connection.set_prepared_statement_cache_capacity(128);
        Ok(Self(Backend::Sqlite(connection)))
    }

    /// Opens the file without reading it.
    fn open_file(path: &Path, flags: OpenFlags) -> Result<Connection> {
        let mut connection = Connection::open_with_flags(path, flags | OpenFlags::SQLITE_OPEN_NO_MUTEX)?;
        connection.busy_handler(Some(wait_when_busy))?;
        Ok(connection)
    }
}

/// Waits for another process's write, and says whether to try again. SQLite's own handler backs off to
/// 100 ms, and so loses every race against a busy node.
pub(super) fn wait_when_busy(step: i32) -> bool {
    thread::sleep(Duration::from_millis(1));
    step < BUSY_STEPS
}
