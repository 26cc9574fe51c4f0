//! Which reads may run at once, and ending one that nobody waits for.
//!
//! Each [`Purpose`] has readers of its own. So no question, however long, delays a stamp's receipt, an anchor or
//! a health check.

use std::{
    cell::RefCell,
    sync::{
        Arc, LazyLock,
        atomic::{AtomicBool, Ordering},
    },
};

use tokio::sync::Semaphore;

use crate::{
    ErrorKind, Result,
    sys::{
        blocking,
        party::{Purpose, Requester, Work},
    },
};

/// How many reads of a store run at once for each [`Purpose`], each on its own connection.
const READERS: [usize; 3] = [8, 6, 2];
/// The same, for a store that is [one of many](super::Store::use_less_memory).
const FEW_READERS: [usize; 3] = [2, 2, 1];

/// How many questions of tokens run at once, in all the stores of the process. These share its processors, and
/// on PostgreSQL its twelve connections for reading.
static QUESTIONS: LazyLock<Arc<Semaphore>> = LazyLock::new(|| Arc::new(Semaphore::new(6)));

thread_local! {
    /// While this thread runs a read: whether its caller has stopped waiting.
    static ABANDONED: RefCell<Option<Arc<AtomicBool>>> = const { RefCell::new(None) };
}

/// One store's places for reads, by [`Purpose`].
pub(super) struct Readers([Arc<Semaphore>; 3]);

impl Readers {
    pub fn new() -> Self {
        Self(READERS.map(|count| Arc::new(Semaphore::new(count))))
    }

    pub fn use_few(&self) {
        for ((places, many), few) in self.0.iter().zip(READERS).zip(FEW_READERS) {
            places.forget_permits(many - few);
        }
    }

    /// Waits for a place, and runs `read` off the async threads. If the future is dropped, `read` fails at its
    /// next query, and keeps its place until then.
    pub async fn run<T: Send + 'static>(
        &self,
        read: impl FnOnce() -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let requester = Requester::current();
        let mut permits = match requester.purpose {
            Purpose::Record => requester.within_share(Work::Receipt, 1).await,
            Purpose::Read => requester.within_share(Work::Question, 1).await,
            Purpose::Monitor => Default::default(),
        };
        permits.add(&self.0[requester.purpose as usize], 1).await;
        if requester.purpose == Purpose::Read && requester.party.is_some() {
            permits.add(&QUESTIONS, 1).await;
        }
        let caller = Caller(Arc::default());
        let is_abandoned = caller.0.clone();
        blocking(move || {
            let _permits = permits;
            let _watch = Watch::start(is_abandoned);
            read()
        })
        .await
    }
}

/// Dropping it abandons a read.
struct Caller(Arc<AtomicBool>);

impl Drop for Caller {
    fn drop(&mut self) {
        self.0.store(true, Ordering::Relaxed);
    }
}

/// Has [`expect_wanted`] look at a read's flag, until it is dropped.
struct Watch;

impl Watch {
    fn start(is_abandoned: Arc<AtomicBool>) -> Self {
        ABANDONED.set(Some(is_abandoned));
        Self
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        ABANDONED.set(None);
    }
}

/// Fails if this thread runs a read whose caller has gone. So nobody ever sees the error.
pub(super) fn expect_wanted() -> Result<()> {
    if ABANDONED.with_borrow(|flag| flag.as_ref().is_some_and(|flag| flag.load(Ordering::Relaxed))) {
        return Err(ErrorKind::Unavailable.error("internal", "the read was given up"));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::{thread, time::Duration};

    use tokio::sync::mpsc;

    use super::*;

    #[tokio::test]
    async fn endless_questions_delay_no_other_read_and_end_with_their_callers() {
        let readers = Arc::new(Readers::new());
        let (started, mut starts) = mpsc::unbounded_channel();
        let mut questions = tokio::task::JoinSet::new();
        let asker = Requester { party: None, purpose: Purpose::Read };
        for _ in 0..20 {
            let readers = readers.clone();
            let started = started.clone();
            let endless = move || -> Result<()> {
                started.send(()).unwrap();
                loop {
                    expect_wanted()?;
                    thread::sleep(Duration::from_millis(1));
                }
            };
            questions.spawn(asker.clone().scope(async move { readers.run(endless).await }));
        }
        for _ in 0..READERS[Purpose::Read as usize] {
            starts.recv().await;
        }
        let read_for = async |purpose| {
            let read = Requester { party: None, purpose }.scope(readers.run(|| Ok(())));
            tokio::time::timeout(Duration::from_secs(120), read).await.unwrap().unwrap();
        };
        read_for(Purpose::Record).await;
        read_for(Purpose::Monitor).await;
        assert!(starts.is_empty());
        drop(questions);
        read_for(Purpose::Read).await;
    }
}
