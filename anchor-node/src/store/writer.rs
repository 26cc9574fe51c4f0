//! The one write path: a thread that runs waiting jobs in a shared transaction.

use std::{
    panic::{self, AssertUnwindSafe},
    sync::mpsc::{self, Receiver, SyncSender},
    thread::{self, JoinHandle},
    time::{Duration, Instant},
};

use tokio::sync::oneshot;

use super::Db;
use crate::{Error, ErrorKind, Result};

/// How many jobs may wait. Beyond that a caller is told to come back.
const QUEUE: usize = 4096;
/// A transaction takes on no more jobs after this long, so that the first is not kept waiting.
const PATIENCE: Duration = Duration::from_millis(10);
/// How many pages the WAL may hold before they are moved into the main file.
const WAL_PAGES: i64 = 4096;

trait Job: Send {
    /// Does the work, and keeps its outcome until the commit is known.
    fn run(&mut self, db: &Db) -> Result<()>;
    fn reply(self: Box<Self>, commit: Result<()>);
}

struct Call<F, T> {
    work: Option<F>,
    outcome: Option<Result<T>>,
    caller: oneshot::Sender<Result<T>>,
}

impl<F: FnOnce(&Db) -> Result<T> + Send, T: Send> Job for Call<F, T> {
    fn run(&mut self, db: &Db) -> Result<()> {
        let finished =
            self.work.take().and_then(|work| panic::catch_unwind(AssertUnwindSafe(|| work(db))).ok());
        let outcome = self.outcome.insert(finished.unwrap_or_else(|| Err(interrupted())));
        outcome.as_ref().map(|_| ()).map_err(Error::clone)
    }

    fn reply(self: Box<Self>, commit: Result<()>) {
        // A refusal may rest on another job's writes, so it too stands only if they were committed.
        let _caller_may_be_gone =
            self.caller.send(commit.and(self.outcome.unwrap_or_else(|| Err(interrupted()))));
    }
}

type Queue = SyncSender<Box<dyn Job>>;

pub(super) struct Writer(Option<(Queue, JoinHandle<()>)>);

impl Writer {
    pub fn start(db: Db) -> Self {
        let (queue, jobs) = mpsc::sync_channel(QUEUE);
        Self(Some((queue, thread::spawn(move || serve(&db, &jobs)))))
    }

    pub async fn run<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Db) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let (caller, reply) = oneshot::channel();
        let (queue, _) = self.0.as_ref().ok_or_else(interrupted)?;
        queue.try_send(Box::new(Call { work: Some(work), outcome: None, caller })).map_err(|_| {
            ErrorKind::Unavailable
                .error("overloaded", "too many writes are waiting")
                .hint("try again shortly")
        })?;
        reply.await.unwrap_or_else(|_| Err(interrupted()))
    }
}

impl Drop for Writer {
    fn drop(&mut self) {
        let Some((queue, writer)) = self.0.take() else { return };
        drop(queue);
        // A job may have held the last handle to the store.
        if writer.thread().id() != thread::current().id() {
            let _ = writer.join();
        }
    }
}

fn serve(db: &Db, jobs: &Receiver<Box<dyn Job>>) {
    // The cache holds a whole batch. SQLite's own checkpoints would come between a commit and its replies.
    let _only_slower_without =
        db.0.execute_batch("PRAGMA cache_size = -16384; PRAGMA wal_autocheckpoint = 0");
    while let Ok(first) = jobs.recv() {
        let mut batch = vec![first];
        let commit = transact(db, &mut batch, jobs);
        if !db.0.is_autocommit() {
            let _ = db.execute("ROLLBACK", []);
        }
        batch.into_iter().for_each(|job| job.reply(commit.clone()));
        // The WAL is durable, so a failure loses nothing, and the next commit tries again.
        let _ = checkpoint(db);
    }
}

fn checkpoint(db: &Db) -> Result<()> {
    let pages = db.first("PRAGMA wal_checkpoint(NOOP)", [], |row| Ok(row.get(1)?))?;
    if pages >= Some(WAL_PAGES) {
        db.first("PRAGMA wal_checkpoint(PASSIVE)", [], |_| Ok(()))?;
    }
    Ok(())
}

fn transact(db: &Db, batch: &mut Vec<Box<dyn Job>>, waiting: &Receiver<Box<dyn Job>>) -> Result<()> {
    // IMMEDIATE takes the lock first, so each job reads the log's true end, whoever wrote last.
    db.execute("BEGIN IMMEDIATE", [])?;
    db.expect_same_schema()?;
    let started = Instant::now();
    batch[0].run(db)?;
    while started.elapsed() < PATIENCE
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
    db.execute("COMMIT", []).map(|_| ())
}

fn interrupted() -> Error {
    ErrorKind::Unavailable.error("internal", "the write was cut short inside the node")
}
