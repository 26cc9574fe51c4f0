//! The order in which waiting jobs get the writer.
//!
//! Each [party](crate::sys::party) has a *line* of its own, and the lines take turns. So a token with a thousand jobs
//! waiting delays another token's job by one. Bulk jobs have lines apart from small ones:
//!
//! ```text
//! | small, small, small | bulk | small, small | bulk | pause | bulk |      each box is one transaction
//! ```
//!
//! A bulk job never joins a transaction, where it would hold back the replies of the jobs before it. And a small
//! job that is waiting gets its transaction before the next bulk job does.

use std::{
    cell::{Cell, RefCell},
    collections::{HashMap, VecDeque},
    sync::{
        Arc,
        mpsc::{Receiver, RecvError, TryRecvError},
    },
    thread,
    time::{Duration, Instant},
};

use super::writer::Job;
use crate::{
    Error, ErrorKind,
    sys::party::{Party, Requester, dismissed},
};

/// How many jobs may wait. Beyond that a caller is told to come back.
pub(super) const MAX_WAITING: usize = 4096;
/// How many of them may be one token's.
const MAX_IN_LINE: usize = MAX_WAITING / 4;
/// How long the store is left alone between two bulk jobs. Another process asks for its lock each millisecond.
const PAUSE: Duration = Duration::from_millis(2);

/// For how long a job will keep the writer.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum JobSize {
    /// A few milliseconds at most.
    Small,
    Bulk,
}

impl JobSize {
    /// The size of a job that stores this many events, reads or stamps.
    pub fn of_rows(rows: usize) -> Self {
        if rows <= 512 { Self::Small } else { Self::Bulk }
    }
}

/// What decides a job's place in the queue.
pub(super) struct Ticket {
    party: Option<Arc<Party>>,
    size: JobSize,
}

impl Ticket {
    /// For a job of the current task.
    pub fn new(size: JobSize) -> Self {
        Self { party: Requester::current().party, size }
    }

    fn line(&self) -> LineId {
        self.party.as_ref().map_or(0, |party| Arc::as_ptr(party).addr())
    }

    fn is_dismissed(&self) -> bool {
        self.party.as_ref().is_some_and(|party| party.dismissed.is_cancelled())
    }
}

/// The address of a party, which its jobs keep alive, or 0 for no party.
type LineId = usize;

/// The lines for one size of job. None is empty.
#[derive(Default)]
struct Lines {
    jobs: HashMap<LineId, VecDeque<Box<dyn Job>>>,
    turns: VecDeque<LineId>,
    count: usize,
}

impl Lines {
    fn push(&mut self, job: Box<dyn Job>) {
        let id = job.ticket().line();
        let line = self.jobs.entry(id).or_default();
        if job.ticket().party.is_some() && line.len() >= MAX_IN_LINE {
            return job.reply(Err(too_many_waiting()));
        }
        if line.is_empty() {
            self.turns.push_back(id);
        }
        line.push_back(job);
        self.count += 1;
    }

    /// The job whose turn it is. Those of a revoked token are refused on the way.
    fn pop(&mut self) -> Option<Box<dyn Job>> {
        loop {
            let id = self.turns.pop_front()?;
            let line = self.jobs.get_mut(&id)?;
            let job = line.pop_front()?;
            self.count -= 1;
            if line.is_empty() {
                self.jobs.remove(&id);
            } else {
                self.turns.push_back(id);
            }
            if !job.ticket().is_dismissed() {
                return Some(job);
            }
            job.reply(Err(dismissed()));
        }
    }
}

/// The writer's end of the queue.
pub(super) struct Queue {
    incoming: Receiver<Box<dyn Job>>,
    small: RefCell<Lines>,
    bulk: RefCell<Lines>,
    /// Whether the last transaction began with a bulk job.
    follows_bulk: Cell<bool>,
    /// Whether the writer has had no pause since the last bulk job.
    owes_pause: Cell<bool>,
}

impl Queue {
    pub fn new(incoming: Receiver<Box<dyn Job>>) -> Self {
        Self {
            incoming,
            small: RefCell::default(),
            bulk: RefCell::default(),
            follows_bulk: Cell::new(false),
            owes_pause: Cell::new(false),
        }
    }

    /// Waits for a job to begin a transaction with. It fails once the queue is closed and empty.
    pub fn recv(&self) -> Result<Box<dyn Job>, RecvError> {
        let free_since = self.owes_pause.get().then(Instant::now);
        loop {
            self.sort_incoming();
            let has_bulk = self.bulk.borrow().count > 0;
            if (self.follows_bulk.get() || !has_bulk)
                && let Some(job) = self.small.borrow_mut().pop()
            {
                self.follows_bulk.set(false);
                return Ok(job);
            }
            if !has_bulk {
                self.sort(self.incoming.recv()?);
            } else if let Some(free_since) = free_since.filter(|_| self.owes_pause.replace(false)) {
                thread::sleep(PAUSE.saturating_sub(free_since.elapsed()));
            } else if let Some(job) = self.bulk.borrow_mut().pop() {
                self.follows_bulk.set(true);
                self.owes_pause.set(true);
                return Ok(job);
            }
        }
    }

    /// A job to add to the transaction under way, if a small one is waiting.
    pub fn try_recv(&self) -> Result<Box<dyn Job>, TryRecvError> {
        self.sort_incoming();
        self.small.borrow_mut().pop().ok_or(TryRecvError::Empty)
    }

    fn sort_incoming(&self) {
        while self.small.borrow().count + self.bulk.borrow().count < MAX_WAITING
            && let Ok(job) = self.incoming.try_recv()
        {
            self.sort(job);
        }
    }

    fn sort(&self, job: Box<dyn Job>) {
        match job.ticket().size {
            JobSize::Small => self.small.borrow_mut().push(job),
            JobSize::Bulk => self.bulk.borrow_mut().push(job),
        }
    }
}

pub(super) fn too_many_waiting() -> Error {
    ErrorKind::Unavailable
        .error("overloaded", "too many requests are waiting for the store")
        .hint("try again shortly")
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc::{self, Sender};

    use super::*;
    use crate::{
        Result,
        store::{Db, Need},
    };

    /// A job that does nothing, and reports its name with its reply.
    struct Named(&'static str, Ticket, Sender<(&'static str, bool)>);

    impl Job for Named {
        fn ticket(&self) -> &Ticket {
            &self.1
        }

        fn need(&self) -> Option<&Need> {
            None
        }

        fn run(&mut self, _: &Db) -> Result<()> {
            Ok(())
        }

        fn reply(self: Box<Self>, commit: Result<()>) {
            self.2.send((self.0, commit.is_ok())).unwrap();
        }
    }

    #[test]
    fn tokens_take_turns_bulk_goes_alone_and_the_revoked_are_refused() {
        let [busy, quiet, revoked] = [(); 3].map(|()| Party::new(None));
        revoked.dismissed.cancel();
        let (sender, incoming) = mpsc::channel::<Box<dyn Job>>();
        let (report, replies) = mpsc::channel();
        for (name, party, size) in [
            ("bulk 1", &busy, JobSize::Bulk),
            ("bulk 2", &busy, JobSize::Bulk),
            ("busy 1", &busy, JobSize::Small),
            ("busy 2", &busy, JobSize::Small),
            ("busy 3", &busy, JobSize::Small),
            ("revoked", &revoked, JobSize::Small),
            ("quiet", &quiet, JobSize::Small),
        ] {
            let ticket = Ticket { party: Some(party.clone()), size };
            sender.send(Box::new(Named(name, ticket, report.clone()))).unwrap();
        }
        drop(sender);

        let queue = Queue::new(incoming);
        let mut transactions = Vec::new();
        while let Ok(first) = queue.recv() {
            // As in the writer, a bulk job uses up its transaction's time.
            let has_time = first.ticket().size == JobSize::Small;
            first.reply(Ok(()));
            while has_time && let Ok(job) = queue.try_recv() {
                job.reply(Ok(()));
            }
            transactions.push(replies.try_iter().collect::<Vec<_>>());
        }
        let small =
            [("busy 1", true), ("revoked", false), ("quiet", true), ("busy 2", true), ("busy 3", true)];
        assert_eq!(transactions, [&[("bulk 1", true)][..], &small, &[("bulk 2", true)]]);
    }
}
