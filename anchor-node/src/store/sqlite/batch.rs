//! Running waiting jobs in one transaction. Each after the first has a savepoint, so one that fails is undone alone.

use std::{
    sync::{Mutex, PoisonError},
    time::{Duration, Instant},
};

use rusqlite::Connection;

use super::{drainer::Drainer, source::wait_when_busy};
use crate::{
    Result,
    store::{
        Db,
        connection::Backend,
        queue::Queue,
        writer::{Job, without_panic},
    },
};

/// A transaction takes on no more jobs after this long, so that the first is not kept waiting.
const BATCH_TIME: Duration = Duration::from_millis(10);
/// The length of the WAL is looked at again once this many rows have changed.
const ROWS_BETWEEN_LOOKS: u64 = 64;

/// The one connection on which a process writes its records.
pub(in crate::store) struct Writing {
    db: Db,
    drainer: Drainer,
    /// The count of changed rows at which the WAL's length is looked at next.
    next_look: u64,
}

impl Writing {
    pub fn new(db: Db, drainer: Drainer, has_small_cache: bool) -> Self {
        // Without these settings the writer is only slower.
        let _ = db.tune_for_writer();
        if has_small_cache {
            let _ = db.use_small_cache();
        }
        Self { db, drainer, next_look: 0 }
    }

    /// Runs `job` in a transaction of its own. If another process is writing, it gives the job back.
    pub fn run_now<T, F: FnOnce(&Db) -> Result<T>>(&mut self, job: F) -> Result<Result<T>, F> {
        if !self.db.begin_without_waiting() {
            self.roll_back();
            return Err(job);
        }
        let db = &self.db;
        let outcome = db.expect_same_schema().and_then(|()| without_panic(|| job(db)));
        // The commit point.
        let outcome = outcome.and_then(|value| db.commit().map(|()| value));
        self.roll_back();
        self.keep_wal_short();
        Ok(outcome)
    }

    /// Ends a transaction that a failure has left open.
    fn roll_back(&self) {
        if self.db.sqlite().is_ok_and(|connection| !connection.is_autocommit()) {
            let _ = self.db.execute("ROLLBACK", []);
        }
    }

    fn keep_wal_short(&mut self) {
        let changed = self.db.sqlite().map_or(0, Connection::total_changes);
        if changed >= self.next_look {
            self.next_look = changed + ROWS_BETWEEN_LOOKS;
            // The WAL is durable, so a failure loses nothing, and a later commit tries again.
            let _ = self.drainer.drain_if_due(&self.db);
        }
    }
}

impl Db {
    /// Begins a write unless another process is writing, and returns whether it did.
    fn begin_without_waiting(&mut self) -> bool {
        let Backend::Sqlite(connection) = &mut self.0 else { return false };
        let begin = |connection: &Connection| connection.prepare_cached("BEGIN IMMEDIATE")?.execute([]);
        let has_begun = connection.busy_timeout(Duration::ZERO).is_ok() && begin(connection).is_ok();
        connection.busy_handler(Some(wait_when_busy)).is_ok() && has_begun
    }
}

/// Runs jobs until their sender is dropped.
pub(in crate::store) fn serve(writing: &Mutex<Writing>, jobs: &Queue) {
    while let Ok(first) = jobs.recv() {
        let mut writing = writing.lock().unwrap_or_else(PoisonError::into_inner);
        let mut batch = vec![first];
        let commit = transact(&writing.db, &mut batch, jobs);
        writing.roll_back();
        for job in batch {
            job.reply(commit.clone());
        }
        writing.keep_wal_short();
    }
}

/// Runs the first job of `batch`, adds and runs others that are waiting, and commits.
fn transact(db: &Db, batch: &mut Vec<Box<dyn Job>>, waiting: &Queue) -> Result<()> {
    // IMMEDIATE takes the lock first, so each job reads the log's true end, whoever wrote last.
    db.execute("BEGIN IMMEDIATE", [])?;
    db.expect_same_schema()?;
    let started = Instant::now();
    batch[0].run(db)?;
    while started.elapsed() < BATCH_TIME
        && let Ok(job) = waiting.try_recv()
    {
        let at = batch.len();
        batch.push(job);
        db.execute("SAVEPOINT job", [])?;
        if let Err(error) = batch[at].run(db) {
            // After a full disk or an I/O error SQLite may have rolled back the whole transaction.
            db.execute("ROLLBACK TO job", []).map_err(|_| error)?;
        }
        db.execute("RELEASE job", [])?;
    }
    // The commit point. A crash before it leaves nothing, and nobody has been answered.
    db.execute("COMMIT", [])?;
    Ok(())
}
