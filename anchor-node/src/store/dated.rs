//! A snapshot together with a time at which the log had exactly the snapshot's size.
//!
//! Two checkpoints in which the smaller size has the later time are evidence that a log shrank. Reading the
//! clock just before or just after a snapshot would make such pairs whenever readers overlap a write. So would
//! a clock that is set back.

use std::{
    fs::File,
    io::{self, Read, Seek, Write},
    path::Path,
    sync::{Arc, Mutex, PoisonError},
};

use jiff::Timestamp;

use super::{Db, Store};
use crate::Result;

impl Store {
    /// As [`Store::read`], and `job` also gets a time at which the log had the size that it sees. That holds
    /// whichever process writes.
    pub async fn read_dated<T: Send + 'static>(
        self: &Arc<Self>,
        job: impl FnOnce(&Db, Timestamp) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let store = self.clone();
        self.readers
            .run(move || {
                // The job runs once, but the compiler cannot see that, so it is taken out of an `Option`.
                let mut job = Some(job);
                let mut size = store.read_now(Db::size)?;
                // A log only grows, so the same size before and after reading the clock is the size at that
                // time. A commit takes far longer than these reads, so few rounds are needed.
                loop {
                    let time = store.steady_time();
                    let outcome = store.read_now(|db| {
                        let size_before = size;
                        size = db.size()?;
                        if size != size_before {
                            return Ok(None);
                        }
                        // The database reads its clock just before it takes the snapshot.
                        let time = if db.is_shared() { db.now() } else { time };
                        job.take().map(|job| job(db, time)).transpose()
                    })?;
                    if let Some(outcome) = outcome {
                        return Ok(outcome);
                    }
                }
            })
            .await
    }

    /// The system's time, which stands still while the system's clock is set back.
    fn steady_time(&self) -> Timestamp {
        static LATEST: Mutex<Timestamp> = Mutex::new(Timestamp::MIN);
        let mut latest = LATEST.lock().unwrap_or_else(PoisonError::into_inner);
        *latest = Timestamp::now().max(*latest);
        // Receipts must still be served from a disk that is full or read-only.
        let kept = self.file().and_then(|file| advance_clock(&file.clock_file()?, *latest).ok());
        kept.unwrap_or(*latest)
    }
}

/// Stores `now` in the file, unless that has a later time, and returns the later of the two. So what one process
/// has claimed binds every other, also after a restart.
fn advance_clock(path: &Path, now: Timestamp) -> io::Result<Timestamp> {
    let mut file = File::options().read(true).write(true).create(true).truncate(false).open(path)?;
    file.lock()?;
    let mut bytes = [0; 8];
    let stored = file.read_exact(&mut bytes).ok().map(|()| i64::from_be_bytes(bytes));
    if let Some(stored) = stored.and_then(|stored| Timestamp::from_millisecond(stored).ok())
        && stored.as_millisecond() >= now.as_millisecond()
    {
        return Ok(stored);
    }
    file.rewind()?;
    file.write_all(&now.as_millisecond().to_be_bytes())?;
    Ok(now)
}
