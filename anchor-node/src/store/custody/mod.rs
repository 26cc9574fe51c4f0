//! Work on the store as a whole: checking, rebuilding, scrubbing and copying it.

mod backups;
mod derived;
mod forks;
mod rows;
mod secrets;
mod structure;

use std::{
    thread,
    time::{Duration, Instant},
};

pub(crate) use backups::{BackupFiles, Extent};
pub(crate) use derived::{Derived, Table};
pub(crate) use forks::Fork;
pub(crate) use rows::{EntryRow, EventRow, RunFacts};
pub(crate) use structure::has_twin;

use super::{Db, Store};
use crate::Result;

impl Store {
    /// Syncs what is in the WAL, and writes it anew into the main file. After a crash or a failed sync,
    /// SQLite takes up commits that may lie only in the system's cache, and later ones would rest on them.
    pub fn sync_wal(&self) -> Result<()> {
        // Not on the pool's only connection: closing that would remove the WAL, and the next read make it anew.
        self.source.connect_to_write()?.first("PRAGMA wal_checkpoint(PASSIVE)", [], |_| Ok(())).map(|_| ())
    }

    /// Runs `job` on one snapshot, through a new connection: an old one would answer from its cache.
    pub fn inspect<T>(&self, job: impl FnOnce(&Db) -> Result<T>) -> Result<T> {
        let db = self.source.connect()?;
        let outcome = db.execute("BEGIN", []).and_then(|_| job(&db));
        self.source.expect_unchanged().and(outcome)
    }

    /// Runs `job` in a write transaction of its own, which is committed only if it returns true.
    pub fn write_alone(&self, job: impl FnOnce(&Db) -> Result<bool>) -> Result<bool> {
        let db = self.source.connect_to_write()?;
        db.execute("BEGIN IMMEDIATE", [])?;
        Ok(job(&db)? && db.execute("COMMIT", []).map(|_| true)?)
    }

    /// Writes every page anew from the live rows alone.
    pub fn vacuum(&self) -> Result<()> {
        Ok(self.source.connect_to_write()?.0.execute_batch("VACUUM")?)
    }

    /// Waits until no process reads a snapshot from before this call, and returns whether that came about
    /// in time. It holds up no writer.
    pub fn outwait_readers(&self, patience: Duration) -> Result<bool> {
        let (db, started, mut wanted) = (self.source.connect_to_write()?, Instant::now(), None);
        while started.elapsed() < patience {
            // A checkpoint gets no further than the oldest snapshot. Both counts are -1 beside another one.
            let counts = |row: &rusqlite::Row| Ok((row.get::<_, i64>(1)?, row.get::<_, i64>(2)?));
            if let Some((frames @ 0.., moved)) = db.first("PRAGMA wal_checkpoint(PASSIVE)", [], counts)?
                && moved >= frames.min(*wanted.get_or_insert(frames))
            {
                return Ok(true);
            }
            thread::sleep(Duration::from_millis(5));
        }
        Ok(false)
    }
}

impl Db {
    /// Gives each row to `visit`, in flat memory.
    fn each(
        &self,
        sql: &str,
        params: impl rusqlite::Params,
        mut visit: impl FnMut(&rusqlite::Row) -> Result<()>,
    ) -> Result<()> {
        self.0.prepare_cached(sql)?.query_and_then(params, |row| visit(row))?.collect()
    }

    fn number(&self, sql: &str, params: impl rusqlite::Params) -> Result<u64> {
        Ok(self.first(sql, params, |row| Ok(row.get(0)?))?.unwrap_or(0))
    }
}
