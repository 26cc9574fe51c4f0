//! Waiting for the library without the GIL, in a way that Python can interrupt.

use std::{
    panic::{self, AssertUnwindSafe},
    pin::pin,
    sync::Arc,
    task::{Context, Poll, Wake, Waker},
    thread::{self, Thread},
    time::{Duration, Instant},
};

use peaklog_node::{ErrorKind, evidence::FileEvent};
use pyo3::prelude::*;
use rayon::ThreadPoolBuilder;
use tokio::sync::{oneshot, watch};

use crate::failure::{Result, system};

/// How often Python gets the chance to end a wait.
const CHECK_INTERVAL: Duration = Duration::from_millis(50);
/// The most threads that one call hashes on.
const MAX_THREADS: usize = 16;

struct Unpark(Thread);

impl Wake for Unpark {
    fn wake(self: Arc<Self>) {
        self.0.unpark();
    }
}

/// Runs `work` on this thread, which must not hold the GIL. Now and then it runs Python's signal handlers
/// and calls `check`. If either raises, `work` is dropped.
pub fn interruptibly<T>(work: impl Future<Output = T>, check: &Py<PyAny>) -> PyResult<T> {
    let waker = Waker::from(Arc::new(Unpark(thread::current())));
    let mut context = Context::from_waker(&waker);
    let mut work = pin!(work);
    let mut checked_at = Instant::now();
    loop {
        if let Poll::Ready(outcome) = work.as_mut().poll(&mut context) {
            return Ok(outcome);
        }
        if checked_at.elapsed() < CHECK_INTERVAL {
            thread::park_timeout(CHECK_INTERVAL);
            continue;
        }
        // An interpreter that is shutting down cannot be asked.
        Python::try_attach(|py| py.check_signals().and_then(|()| check.call0(py).map(drop))).transpose()?;
        checked_at = Instant::now();
    }
}

/// Tells work in the background whether its caller still waits.
pub struct Caller(watch::Receiver<()>);

impl Caller {
    /// Returns once the caller has stopped waiting.
    pub async fn left(&self) {
        let _ = self.0.clone().changed().await;
    }

    /// Hears the library's progress, and ends the reading of a large file if nobody waits for it any more.
    pub fn on_progress(&self, event: FileEvent<'_>) {
        if matches!(event, FileEvent::Advanced(_)) && self.0.has_changed().is_err() {
            panic::resume_unwind(Box::new("the caller left"));
        }
    }
}

/// Runs `work`, which may block, on other threads.
///
/// Each call has a pool of its own. The library would otherwise start rayon's global pool, whose threads a
/// forked process lacks and would wait for without end.
pub async fn in_background<T: Send + 'static>(
    work: impl FnOnce(&Caller) -> Result<T> + Send + 'static,
) -> Result<T> {
    let threads = thread::available_parallelism().map_or(1, usize::from).min(MAX_THREADS);
    let pool = ThreadPoolBuilder::new().num_threads(threads).build().map_err(system)?;
    let (_still_waiting, caller) = watch::channel(());
    let (reply, outcome) = oneshot::channel();
    pool.spawn(move || {
        if let Ok(outcome) = panic::catch_unwind(AssertUnwindSafe(|| work(&Caller(caller)))) {
            let _ = reply.send(outcome);
        }
    });
    let bug = |_| Err(ErrorKind::Unavailable.error("internal", "peaklog hit a bug; please report it").into());
    outcome.await.unwrap_or_else(bug)
}
