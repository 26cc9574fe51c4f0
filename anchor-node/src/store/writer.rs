//! The writer: a thread that runs waiting *jobs* in one transaction, so that a *batch* of them shares the
//! cost of syncing the disk.
//!
//! ```text
//! job ─┐
//! job ─┼─► queue ─► BEGIN, job, job, job, COMMIT ─► a reply to each
//! job ─┘
//! ```
//!
//! Each job after the first has a savepoint, so one that fails is undone alone.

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
const MAX_WAITING: usize = 4096;
/// A transaction takes on no more jobs after this long, so that the first is not kept waiting.
const BATCH_TIME: Duration = Duration::from_millis(10);

trait Job: Send {
    /// Does the work, and keeps its outcome until the commit is known.
    fn run(&mut self, db: &Db) -> Result<()>;
    fn reply(self: Box<Self>, commit: Result<()>);
}

/// A caller's closure, and the way back to that caller.
struct Call<F, T> {
    work: Option<F>,
    outcome: Option<Result<T>>,
    caller: oneshot::Sender<Result<T>>,
}

impl<F: FnOnce(&Db) -> Result<T> + Send, T: Send> Job for Call<F, T> {
    fn run(&mut self, db: &Db) -> Result<()> {
        let work = self.work.take().ok_or_else(interrupted)?;
        let outcome =
            panic::catch_unwind(AssertUnwindSafe(|| work(db))).unwrap_or_else(|_| Err(interrupted()));
        let status = match &outcome {
            Ok(_) => Ok(()),
            Err(error) => Err(error.clone()),
        };
        self.outcome = Some(outcome);
        status
    }

    fn reply(self: Box<Self>, commit: Result<()>) {
        // A refusal may rest on another job's writes, so it too stands only if they were committed.
        let reply = commit.and(self.outcome.unwrap_or_else(|| Err(interrupted())));
        // The caller may have stopped waiting.
        let _ = self.caller.send(reply);
    }
}

type Queue = SyncSender<Box<dyn Job>>;

/// The queue and its thread, until the writer is dropped. Dropping waits for the jobs in the queue.
pub(super) struct Writer(Option<(Queue, JoinHandle<()>)>);

impl Writer {
    pub fn start(db: Db, has_small_cache: bool) -> Self {
        let (queue, jobs) = mpsc::sync_channel(MAX_WAITING);
        let named = thread::Builder::new().name("peaklog-writer".into());
        let thread = named.spawn(move || serve(&db, has_small_cache, &jobs));
        Self(Some((queue, thread.expect("the system starts a thread"))))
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
        // If a job held the last handle to the store, this is the writer's thread, which cannot wait for itself.
        if writer.thread().id() != thread::current().id() {
            let _ = writer.join();
        }
    }
}

fn serve(db: &Db, has_small_cache: bool, jobs: &Receiver<Box<dyn Job>>) {
    // Without these settings the writer is only slower.
    let _ = db.tune_for_writer();
    if has_small_cache {
        let _ = db.use_small_cache();
    }
    while let Ok(first) = jobs.recv() {
        let mut batch = vec![first];
        let commit = transact(db, &mut batch, jobs);
        if db.is_in_transaction() {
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

fn interrupted() -> Error {
    ErrorKind::Unavailable.error("internal", "the write was cut short inside the node")
}
