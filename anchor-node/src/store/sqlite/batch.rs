//! Running waiting jobs in one transaction. Each after the first has a savepoint, so one that fails is undone alone.

use std::{
    sync::mpsc::Receiver,
    time::{Duration, Instant},
};

use crate::{
    Result,
    store::{Db, writer::Job},
};

/// A transaction takes on no more jobs after this long, so that the first is not kept waiting.
const BATCH_TIME: Duration = Duration::from_millis(10);

/// Runs jobs until their sender is dropped.
pub(in crate::store) fn serve(db: &Db, has_small_cache: bool, jobs: &Receiver<Box<dyn Job>>) {
    // Without these settings the writer is only slower.
    let _ = db.tune_for_writer();
    if has_small_cache {
        let _ = db.use_small_cache();
    }
    while let Ok(first) = jobs.recv() {
        let mut batch = vec![first];
        let commit = transact(db, &mut batch, jobs);
        if db.sqlite().is_ok_and(|connection| !connection.is_autocommit()) {
            let _ = db.execute("ROLLBACK", []);
        }
        for job in batch {
            job.reply(commit.clone());
        }
        // The WAL is durable, so a failure loses nothing, and the next commit tries again.
        let _ = db.drain_wal_if_long();
    }
}

/// Runs the first job of `batch`, adds and runs others that are waiting, and commits.
fn transact(db: &Db, batch: &mut Vec<Box<dyn Job>>, waiting: &Receiver<Box<dyn Job>>) -> Result<()> {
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
