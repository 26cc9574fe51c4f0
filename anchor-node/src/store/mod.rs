//! All SQL: one SQLite file in WAL mode, which any number of processes may share.

pub(crate) mod chain;
pub(crate) mod copies;
pub(crate) mod custody;
mod dated;
mod digests;
mod entries;
mod error;
mod files;
mod rows;
pub(crate) mod runs;
mod schema;
mod source;
pub(crate) mod telemetry;
mod tiles;
mod tokens;
mod writer;

use std::{
    path::Path,
    sync::{Arc, Mutex, OnceLock, PoisonError},
};

pub(crate) use entries::{NewEntry, Record};
use peaklog_prover::{Hash, Hex};
use rusqlite::{Connection, OptionalExtension, Params, Row};
use source::Source;
pub(crate) use tiles::{Tree, TreeId};
use tokio::sync::Semaphore;

use crate::{Result, sys::blocking};

/// How many reads run at once, each on its own connection.
const READERS: usize = 8;

/// The store's file, with one writer and a few readers.
pub(crate) struct Store {
    idle: Mutex<Vec<Db>>,
    readers: Semaphore,
    writer: OnceLock<writer::Writer>,
    /// Dropped last, since it may own the files that the connections use.
    source: Source,
}

/// A connection inside a transaction. Each file of this module adds its tables' queries to it.
pub(crate) struct Db(Connection);

impl Store {
    /// Opens the store at `path`, which must exist; an empty file becomes an empty store.
    pub fn open(path: &Path) -> Result<Arc<Self>> {
        let (source, db) = Source::open(path)?;
        let idle = Mutex::new(vec![db]);
        Ok(Arc::new(Self { source, idle, readers: Semaphore::new(READERS), writer: OnceLock::new() }))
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
                self.writer.get_or_init(|| writer::Writer::start(db))
            }
        };
        writer.run(job).await
    }

    /// Runs `job` on one snapshot, off the async threads. Keep it short: a snapshot holds back the WAL.
    pub async fn read<T: Send + 'static>(
        self: &Arc<Self>,
        job: impl FnOnce(&Db) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let _turn = self.readers.acquire().await;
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

    /// Moves all that is in the WAL into the main file, which can then be renamed.
    pub fn close(self: Arc<Self>) -> Result<()> {
        self.connection()?.first("PRAGMA wal_checkpoint(TRUNCATE)", [], |_| Ok(())).map(|_| ())
    }

    fn connection(&self) -> Result<Db> {
        let idle = self.idle.lock().unwrap_or_else(PoisonError::into_inner).pop();
        idle.map_or_else(|| self.source.connect(), Ok)
    }
}

impl Db {
    /// Returns the number of rows changed.
    fn execute(&self, sql: &str, params: impl Params) -> Result<usize> {
        Ok(self.0.prepare_cached(sql)?.execute(params)?)
    }

    /// The first row, if there is one.
    fn first<T>(
        &self,
        sql: &str,
        params: impl Params,
        read: impl FnOnce(&Row) -> Result<T>,
    ) -> Result<Option<T>> {
        self.0.prepare_cached(sql)?.query_row(params, |row| Ok(read(row))).optional()?.transpose()
    }

    /// Every row.
    fn all<T>(&self, sql: &str, params: impl Params, read: impl FnMut(&Row) -> Result<T>) -> Result<Vec<T>> {
        self.0.prepare_cached(sql)?.query_and_then(params, read)?.collect()
    }
}

/// The hash in a column.
fn hash(row: &Row, column: usize) -> Result<Hash> {
    Ok(Hex(row.get(column)?))
}
