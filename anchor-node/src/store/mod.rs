//! The store, where a log keeps its records: SQLite in its folder, or PostgreSQL. All SQL is in this module, and it is
//! the bottom layer: it owns the types of its rows, and knows nothing of the modules that use it.
//!
//! A caller hands the [`Store`] a *job*: a closure that gets a [`Db`] and calls the tables' queries on it.
//! A job that reads sees a *snapshot*, which is the store as it was at one moment.
//!
//! ```text
//! Store::write ─► writer ─► one transaction ─┐
//!                                            ├─► tables/ ─► Db ─► SQLite or PostgreSQL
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
//!   that shared it gets that error, and its changes may or may not be there after a restart: the disk or the
//!   database may have taken them and failed only to confirm it. What a job did outside the store is never undone.

mod bulk_insert;
mod cache;
mod connection;
mod copy;
mod dated;
mod lock;
mod moving;
mod postgres;
mod queue;
mod readers;
mod revision;
mod row;
mod shared;
mod slices;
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

pub(crate) use cache::Need;
pub(crate) use connection::Db;
use connection::Params;
pub(crate) use lock::{Fence, Lock};
use postgres::{Database, Mode};
pub(crate) use postgres::{Flaw, StoreSecret};
pub(crate) use queue::JobSize;
use readers::Readers;
pub(crate) use revision::Revision;
use row::{Row, hash, optional_time, time};
use serde::Serialize;
pub(crate) use sqlite::BackupFiles;
pub(crate) use tables::stamps::StampRow;
pub use tables::{Behind, Scope, Tenant, Token};
pub(crate) use tables::{
    Derived, EntryRow, EventRow, Extent, Fork, LoggedHead, NewEntry, Record, RunFacts, Table, Tree, TreeId,
    anchoring, runs,
};
pub(crate) use tables::{HoldRow, Mend, QueuedRun, RetentionRow, Stale};
use writer::Writer;

use crate::Result;

/// Where a log keeps its records.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum StoreKind {
    /// In a file in its folder, for the processes of one machine.
    #[default]
    Sqlite,
    /// In the database that `PEAKLOG_DATABASE_URL` names, for any number of nodes.
    Postgres,
}

impl std::fmt::Display for StoreKind {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self {
            Self::Sqlite => "SQLite",
            Self::Postgres => "PostgreSQL",
        })
    }
}

/// One log's store, with one writer and a few readers.
pub(crate) struct Store {
    /// Connections to SQLite that no job is using.
    idle: Mutex<Vec<Db>>,
    readers: Readers,
    /// Whether its connections keep small caches.
    is_one_of_many: AtomicBool,
    /// Whether a caller's own thread may run its job.
    writes_on_calling_thread: AtomicBool,
    /// Started by the first write that is not run so.
    writer: OnceLock<Writer>,
    /// Started by the first brief read of PostgreSQL.
    brief_reader: OnceLock<Writer>,
    /// Connected by the first write to SQLite.
    writing: OnceLock<Arc<Mutex<sqlite::Writing>>>,
    /// Dropped last, since it may own the files that the connections use.
    source: Source,
}

enum Source {
    Sqlite(sqlite::Source),
    Postgres(Arc<Database>),
}

impl Store {
    /// Opens the store in the SQLite file at `path`, which must exist. An empty file becomes an empty store.
    pub fn open(path: &Path) -> Result<Arc<Self>> {
        let (source, db) = sqlite::Source::open(path)?;
        Ok(Self::of(Source::Sqlite(source), vec![db]))
    }

    /// Opens the store of the folder `dir`, if it has one.
    pub fn open_in(dir: &Path) -> Result<Option<Arc<Self>>> {
        match Self::open_shared(dir)? {
            Some(store) => Ok(Some(store)),
            None => Self::open_file_in(dir),
        }
    }

    /// Whether `dir` has a store, of either kind.
    pub fn exists_in(dir: &Path) -> bool {
        Self::path_in(dir).exists() || Self::is_shared_in(dir)
    }

    /// Whether `dir` is the folder of a log in PostgreSQL.
    pub fn is_shared_in(dir: &Path) -> bool {
        postgres::Place::file_in(dir).exists()
    }

    fn of(source: Source, idle: Vec<Db>) -> Arc<Self> {
        Arc::new(Self {
            source,
            idle: Mutex::new(idle),
            readers: Readers::new(),
            is_one_of_many: AtomicBool::new(false),
            writes_on_calling_thread: AtomicBool::new(false),
            writing: OnceLock::new(),
            writer: OnceLock::new(),
            brief_reader: OnceLock::new(),
        })
    }

    pub fn kind(&self) -> StoreKind {
        match self.source {
            Source::Sqlite(_) => StoreKind::Sqlite,
            Source::Postgres(_) => StoreKind::Postgres,
        }
    }

    /// Whether it is PostgreSQL, which nodes on several machines can share.
    pub fn is_shared(&self) -> bool {
        self.kind() == StoreKind::Postgres
    }

    /// Makes do with few connections and small caches, for a process that has many stores open. Call it
    /// once, straight after opening.
    pub fn use_less_memory(&self) -> Result<()> {
        self.is_one_of_many.store(true, Ordering::Relaxed);
        self.readers.use_few();
        self.idle.lock().unwrap_or_else(PoisonError::into_inner).iter().try_for_each(Db::use_small_cache)
    }

    /// Whether this process may change the store. If not, it can still read all of it.
    pub fn is_writable(&self) -> bool {
        self.file().is_none_or(sqlite::Source::is_writable)
    }

    /// Fails if the store has no room for more records. A database shows that only by refusing a write.
    pub fn expect_room(&self) -> Result<()> {
        self.file().map_or(Ok(()), sqlite::Source::expect_room)
    }

    /// Runs `job` whole or not at all, and returns once its commit is on disk. Jobs that wait together
    /// share a commit. Dropping the future does not cancel the job.
    pub async fn write<T: Send + 'static>(
        &self,
        job: impl FnOnce(&Db) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        self.write_sized(JobSize::Small, None, job).await
    }

    /// As [`Store::write`], for a job that may be long, or says what it will look up. The latter only makes
    /// PostgreSQL faster.
    pub async fn write_sized<T: Send + 'static>(
        &self,
        size: JobSize,
        need: Option<Need>,
        job: impl FnOnce(&Db) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        match self.write_here(size, job) {
            Ok(outcome) => outcome,
            Err(job) => self.writer()?.run(size, need, job).await,
        }
    }

    /// Lets a job that would wait for no other run on its caller's thread, which then blocks until the commit.
    /// That saves waking the writer's thread and being woken by it.
    pub fn write_on_calling_thread(&self) {
        self.writes_on_calling_thread.store(true, Ordering::Relaxed);
    }

    /// Runs `job` on this thread, or gives it back.
    fn write_here<T, F: FnOnce(&Db) -> Result<T>>(&self, size: JobSize, job: F) -> Result<Result<T>, F> {
        // Only the writer's queue leaves others a gap between two bulk jobs.
        if size == JobSize::Small
            && self.writes_on_calling_thread.load(Ordering::Relaxed)
            && let Some(file) = self.file()
            && let Ok(writing) = self.writing(file)
            && let Ok(mut writing) = writing.try_lock()
        {
            return writing.run_now(job);
        }
        Err(job)
    }

    fn writing(&self, file: &sqlite::Source) -> Result<&Arc<Mutex<sqlite::Writing>>> {
        if let Some(writing) = self.writing.get() {
            return Ok(writing);
        }
        file.expect_writable()?;
        let writing = sqlite::Writing::new(
            self.connection(file)?,
            file.drainer(),
            self.is_one_of_many.load(Ordering::Relaxed),
        );
        Ok(self.writing.get_or_init(|| Arc::new(Mutex::new(writing))))
    }

    fn writer(&self) -> Result<&Writer> {
        if let Some(writer) = self.writer.get() {
            return Ok(writer);
        }
        match &self.source {
            Source::Sqlite(file) => {
                let writing = self.writing(file)?.clone();
                Ok(self.writer.get_or_init(|| Writer::start(move |jobs| sqlite::serve(&writing, jobs))))
            }
            Source::Postgres(database) => {
                Ok(self.writer.get_or_init(|| start_batches(database, Mode::Write)))
            }
        }
    }

    /// Runs `job` on one snapshot, off the async threads. Keep it short: while a snapshot is open, the store
    /// must keep all that it shows.
    pub async fn read<T: Send + 'static>(
        self: &Arc<Self>,
        job: impl FnOnce(&Db) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let store = self.clone();
        self.readers.run(move || store.read_now(job)).await
    }

    /// As [`Store::read`], for a look-up of a row or two, which never waits behind a long read.
    pub async fn read_briefly<T: Send + 'static>(
        &self,
        need: Option<Need>,
        job: impl FnOnce(&Db) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        match &self.source {
            Source::Sqlite(_) => self.read_now(job),
            Source::Postgres(database) => {
                self.brief_reader
                    .get_or_init(|| start_batches(database, Mode::Read))
                    .run(JobSize::Small, need, job)
                    .await
            }
        }
    }

    /// As [`Store::read`], on this thread.
    pub fn read_now<T>(&self, job: impl FnOnce(&Db) -> Result<T>) -> Result<T> {
        let file = match &self.source {
            Source::Sqlite(file) => file,
            Source::Postgres(database) => {
                let db = Db::from(database.session(Mode::Read)?);
                let outcome = job(&db);
                return db.session().and_then(postgres::Session::failure).map_or(outcome, Err);
            }
        };
        let db = self.connection(file)?;
        db.execute("BEGIN", [])?;
        let outcome = db.expect_same_schema().and_then(|()| job(&db));
        if db.execute("ROLLBACK", []).is_ok() {
            self.idle.lock().unwrap_or_else(PoisonError::into_inner).push(db);
        }
        file.expect_unchanged().and(outcome)
    }

    /// Runs `job` on one snapshot, for a check or a copy. On SQLite it uses a new connection, since an old
    /// one would answer from its cache and so miss damage on the disk.
    pub fn inspect<T>(&self, job: impl FnOnce(&Db) -> Result<T>) -> Result<T> {
        let file = match &self.source {
            Source::Sqlite(file) => file,
            Source::Postgres(database) => return job(&database.begin(Mode::Read)?),
        };
        let db = file.connect()?;
        let outcome = db.execute("BEGIN", []).and_then(|_| job(&db));
        if db.execute("ROLLBACK", []).is_ok() {
            db.drain_after_long_read();
        }
        file.expect_unchanged().and(outcome)
    }

    /// Runs `job` on this thread, in a write transaction that it shares with no other job. That is
    /// committed only if `job` returns true.
    pub fn write_alone(&self, job: impl FnOnce(&Db) -> Result<bool>) -> Result<()> {
        let db = match &self.source {
            Source::Sqlite(file) => {
                let db = file.connect_to_write()?;
                db.execute("BEGIN IMMEDIATE", [])?;
                db.expect_same_schema()?;
                db
            }
            Source::Postgres(database) => database.begin(Mode::Write)?,
        };
        if job(&db)? { db.commit() } else { Ok(()) }
    }

    /// The store's file, unless it is PostgreSQL.
    fn file(&self) -> Option<&sqlite::Source> {
        match &self.source {
            Source::Sqlite(file) => Some(file),
            Source::Postgres(_) => None,
        }
    }

    /// An idle connection to SQLite, or else a new one.
    fn connection(&self, file: &sqlite::Source) -> Result<Db> {
        let idle = self.idle.lock().unwrap_or_else(PoisonError::into_inner).pop();
        if let Some(db) = idle {
            return Ok(db);
        }
        let db = file.connect()?;
        if self.is_one_of_many.load(Ordering::Relaxed) {
            db.use_small_cache()?;
        }
        Ok(db)
    }
}

fn start_batches(database: &Arc<Database>, mode: Mode) -> Writer {
    let database = database.clone();
    Writer::start(move |jobs| postgres::serve(&database, mode, jobs))
}
