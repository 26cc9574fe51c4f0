//! The store, where a log keeps everything but its keys and settings. All SQL is in this module, and it is
//! the bottom layer: it owns the types of its rows, and knows nothing of the modules that use it.
//!
//! A caller hands the [`Store`] a *job*: a closure that gets a [`Db`] and calls the tables' queries on it.
//! A job that reads sees a *snapshot*, which is the store as it was at one moment.
//!
//! ```text
//! Store::write ─► writer ─► one transaction ─┐
//!                                            ├─► Db ─► tables/ ─► SQLite
//! Store::read ──► a reader ─► one snapshot ──┘
//! ```
//!
//! # What it guarantees
//!
//! All of this holds for any number of processes that share the store.
//!
//! - **Durability.** When [`Store::write`] returns `Ok`, the job's changes are synced to disk.
//! - **Ordering.** Writing jobs run one at a time, and each sees all that came before it. So the positions
//!   of entries and the ids of events follow the order of commits. A snapshot holds every write that had
//!   returned before the read began, and nothing that is not committed.
//! - **What an error leaves behind.** A job is stored whole or not at all. One that returns an error or
//!   panics leaves nothing in the store, and undoes no other job. If the commit itself fails, every job
//!   that shared it gets that error, and its changes may or may not be there after a restart: the disk may
//!   have taken the bytes and failed only to confirm them. What a job did outside the store is never undone.

mod bulk_insert;
mod connection;
mod dated;
mod sqlite;
mod tables;
mod writer;

use std::{
    path::Path,
    sync::{
        Arc, Mutex, OnceLock, PoisonError,
        atomic::{AtomicBool, Ordering},
    },
};

pub(crate) use connection::Db;
use connection::{hash, optional_time, time};
use sqlite::Source;
pub(crate) use sqlite::{BackupFiles, Revision};
pub use tables::{Behind, Scope, Tenant, Token};
pub(crate) use tables::{
    Derived, EntryRow, EventRow, Extent, Fork, LoggedHead, NewEntry, Record, RunFacts, Table, Tree, TreeId,
    anchoring, runs,
};
use tokio::sync::Semaphore;

use crate::{Result, sys::blocking};

/// How many reads run at once, each on its own connection.
const READERS: usize = 8;
/// The same, for a store that is [one of many](Store::use_less_memory).
const FEW_READERS: usize = 2;

/// The store's file, with one writer and a few readers.
pub(crate) struct Store {
    /// Connections that no job is using.
    idle: Mutex<Vec<Db>>,
    readers: Semaphore,
    /// Whether its connections keep small caches.
    is_one_of_many: AtomicBool,
    /// Started by the first write.
    writer: OnceLock<writer::Writer>,
    /// Dropped last, since it may own the files that the connections use.
    source: Source,
}

impl Store {
    /// Opens the store at `path`, which must exist; an empty file becomes an empty store.
    pub fn open(path: &Path) -> Result<Arc<Self>> {
        let (source, db) = Source::open(path)?;
        let idle = Mutex::new(vec![db]);
        Ok(Arc::new(Self {
            source,
            idle,
            readers: Semaphore::new(READERS),
            is_one_of_many: AtomicBool::new(false),
            writer: OnceLock::new(),
        }))
    }

    /// Makes do with few connections and small caches, for a process that has many stores open. Call it
    /// once, straight after opening.
    pub fn use_less_memory(&self) -> Result<()> {
        self.is_one_of_many.store(true, Ordering::Relaxed);
        self.readers.forget_permits(READERS - FEW_READERS);
        self.idle.lock().unwrap_or_else(PoisonError::into_inner).iter().try_for_each(Db::use_small_cache)
    }

    /// Whether this process may change the store. If not, it can still read all of it.
    pub fn is_writable(&self) -> bool {
        self.source.is_writable()
    }

    /// Runs `job` whole or not at all, and returns once its commit is on disk. Jobs that wait together
    /// share a commit. Dropping the future does not cancel the job.
    pub async fn write<T: Send + 'static>(
        &self,
        job: impl FnOnce(&Db) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        self.source.expect_writable()?;
        let writer = match self.writer.get() {
            Some(writer) => writer,
            None => {
                let db = self.connection()?;
                self.writer
                    .get_or_init(|| writer::Writer::start(db, self.is_one_of_many.load(Ordering::Relaxed)))
            }
        };
        writer.run(job).await
    }

    /// Runs `job` on one snapshot, off the async threads. Keep it short: the WAL grows while a
    /// snapshot is open.
    pub async fn read<T: Send + 'static>(
        self: &Arc<Self>,
        job: impl FnOnce(&Db) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let _permit = self.readers.acquire().await;
        let store = self.clone();
        blocking(move || store.read_now(job)).await
    }

    /// As [`Store::read`], on this thread.
    pub fn read_now<T>(&self, job: impl FnOnce(&Db) -> Result<T>) -> Result<T> {
        let db = self.connection()?;
        db.execute("BEGIN", [])?;
        let outcome = db.expect_same_schema().and_then(|()| job(&db));
        if db.execute("ROLLBACK", []).is_ok() {
            self.idle.lock().unwrap_or_else(PoisonError::into_inner).push(db);
        }
        self.source.expect_unchanged().and(outcome)
    }

    /// Runs `job` on one snapshot, for a check. It uses a new connection, since an old one would answer
    /// from its cache and so miss damage on the disk.
    pub fn inspect<T>(&self, job: impl FnOnce(&Db) -> Result<T>) -> Result<T> {
        let db = self.source.connect()?;
        let outcome = db.execute("BEGIN", []).and_then(|_| job(&db));
        self.source.expect_unchanged().and(outcome)
    }

    /// Runs `job` on this thread, in a write transaction that it shares with no other job. That is
    /// committed only if `job` returns true.
    pub fn write_alone(&self, job: impl FnOnce(&Db) -> Result<bool>) -> Result<()> {
        let db = self.source.connect_to_write()?;
        db.execute("BEGIN IMMEDIATE", [])?;
        if job(&db)? {
            db.execute("COMMIT", [])?;
        }
        Ok(())
    }

    /// An idle connection, or else a new one.
    fn connection(&self) -> Result<Db> {
        let idle = self.idle.lock().unwrap_or_else(PoisonError::into_inner).pop();
        if let Some(db) = idle {
            return Ok(db);
        }
        let db = self.source.connect()?;
        if self.is_one_of_many.load(Ordering::Relaxed) {
            db.use_small_cache()?;
        }
        Ok(db)
    }
}
