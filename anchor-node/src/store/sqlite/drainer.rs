//! Keeping the WAL short without keeping writers waiting.
//!
//! The WAL starts anew only if all of it has been moved into the main file before the next commit. So the last
//! part must be moved between two commits. Usually that is all of it. But while a long read lasts nothing can be
//! moved, and what has piled up by its end is moved on another thread.

use std::{
    path::PathBuf,
    thread::{self, JoinHandle},
    time::{Duration, Instant},
};

use super::wal::LONG_WAL_PAGES;
use crate::{Result, store::Db};

/// How many pages the WAL may hold before they are moved into the main file.
const MAX_WAL_PAGES: i64 = 4096;
/// Even a try that a reader holds back takes time in proportion to the WAL, so the next one waits this long.
const PAUSE: Duration = Duration::from_millis(250);

/// Drains the WAL for one writer. Dropping it waits for its thread.
pub(in crate::store) struct Drainer {
    path: PathBuf,
    /// Its result is whether it caught up.
    catching_up: Option<JoinHandle<Result<bool>>>,
    next_try: Instant,
}

impl Drainer {
    pub(super) fn new(path: PathBuf) -> Self {
        Self { path, catching_up: None, next_try: Instant::now() }
    }

    /// Call it after each commit, on the writer's connection.
    pub fn drain_if_due(&mut self, db: &Db) -> Result<()> {
        let mut has_caught_up = false;
        if let Some(thread) = self.catching_up.take_if(|thread| thread.is_finished()) {
            has_caught_up = matches!(thread.join(), Ok(Ok(true)));
            self.next_try = Instant::now() + PAUSE;
        }
        if self.catching_up.is_some() {
            return Ok(());
        }
        let pages = db.wal_pages()?;
        if pages < MAX_WAL_PAGES {
            return Ok(());
        }
        if pages < LONG_WAL_PAGES || has_caught_up {
            db.drain_wal()?;
        } else if Instant::now() >= self.next_try {
            let path = self.path.clone();
            let named = thread::Builder::new().name("peaklog-drainer".into());
            self.catching_up = named.spawn(move || Db::connect(&path)?.catch_up_with_wal()).ok();
        }
        Ok(())
    }
}

impl Drop for Drainer {
    fn drop(&mut self) {
        if let Some(thread) = self.catching_up.take() {
            let _ = thread.join();
        }
    }
}
