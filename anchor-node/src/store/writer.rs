//! The writer: a thread that runs waiting *jobs* in one transaction, so that a *batch* of them shares the
//! cost of syncing the disk.
//!
//! ```text
//! job ─┐
//! job ─┼─► queue ─► BEGIN, job, job, job, COMMIT ─► a reply to each
//! job ─┘
//! ```
//!
//! Each store runs a batch in its own way. On PostgreSQL a second such thread runs brief reads.

use std::{
    panic::{self, AssertUnwindSafe},
    sync::mpsc::{self, SyncSender},
    thread::{self, JoinHandle},
};

use tokio::sync::oneshot;

use super::{
    Db, Need,
    queue::{JobSize, MAX_WAITING, Queue, Ticket, too_many_waiting},
};
use crate::{Error, ErrorKind, Result};

pub(super) trait Job: Send {
    fn ticket(&self) -> &Ticket;
    /// What it will look up, if it has said.
    fn need(&self) -> Option<&Need>;
    /// Does the work, and keeps its outcome until the commit is known.
    fn run(&mut self, db: &Db) -> Result<()>;
    fn reply(self: Box<Self>, commit: Result<()>);
}

/// A caller's closure, and the way back to that caller.
struct Call<F, T> {
    ticket: Ticket,
    need: Option<Need>,
    work: Option<F>,
    outcome: Option<Result<T>>,
    caller: oneshot::Sender<Result<T>>,
}

impl<F: FnOnce(&Db) -> Result<T> + Send, T: Send> Job for Call<F, T> {
    fn ticket(&self) -> &Ticket {
        &self.ticket
    }

    fn need(&self) -> Option<&Need> {
        self.need.as_ref()
    }

    fn run(&mut self, db: &Db) -> Result<()> {
        let work = self.work.take().ok_or_else(interrupted)?;
        let outcome = without_panic(|| work(db));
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

type Sender = SyncSender<Box<dyn Job>>;

/// The queue and its thread, until the writer is dropped. Dropping waits for the jobs in the queue.
pub(super) struct Writer(Option<(Sender, JoinHandle<()>)>);

impl Writer {
    /// `serve` runs the jobs, until the queue is closed.
    pub fn start(serve: impl FnOnce(&Queue) + Send + 'static) -> Self {
        let (queue, jobs) = mpsc::sync_channel(MAX_WAITING);
        let named = thread::Builder::new().name("peaklog-writer".into());
        let thread = named.spawn(move || serve(&Queue::new(jobs)));
        Self(Some((queue, thread.expect("the system starts a thread"))))
    }

    pub async fn run<T: Send + 'static>(
        &self,
        size: JobSize,
        need: Option<Need>,
        work: impl FnOnce(&Db) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let (caller, reply) = oneshot::channel();
        let (queue, _) = self.0.as_ref().ok_or_else(interrupted)?;
        let call = Call { ticket: Ticket::new(size), need, work: Some(work), outcome: None, caller };
        queue.try_send(Box::new(call)).map_err(|_| too_many_waiting())?;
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

/// Turns a panic in a job into its error.
pub(super) fn without_panic<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    panic::catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| Err(interrupted()))
}

fn interrupted() -> Error {
    ErrorKind::Unavailable.error("internal", "the write was cut short inside the node")
}
