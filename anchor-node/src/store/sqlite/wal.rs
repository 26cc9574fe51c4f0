//! Upkeep of the write-ahead log (WAL). A commit is appended to the WAL, and is later moved into the main
//! file. SQLite calls that move a checkpoint, which has nothing to do with the log's signed checkpoints.

use std::{
    sync::Arc,
    thread,
    time::{Duration, Instant},
};

use crate::{
    Result,
    store::{Db, Store},
};

/// How many pages the WAL may hold before the writer moves them into the main file.
const MAX_WAL_PAGES: i64 = 4096;
const POLL_INTERVAL: Duration = Duration::from_millis(5);

/// How far an attempt at moving the WAL into the main file got.
struct Drained {
    pages: i64,
    moved: i64,
}

impl Store {
    /// Syncs what is in the WAL, and writes it anew into the main file. After a crash or a failed sync,
    /// SQLite takes up commits that may lie only in the system's cache, and later ones would rest on them.
    pub fn sync_wal(&self) -> Result<()> {
        // This uses a connection of its own. Closing the pool's only one would remove the WAL, and the next
        // read would have to make it again.
        if let Some(file) = self.file() {
            file.connect_to_write()?.drain_wal()?;
        }
        Ok(())
    }

    /// Waits until no process reads a snapshot from before this call, and returns whether that came about
    /// in time. It holds up no writer.
    pub fn wait_for_older_readers(&self, timeout: Duration) -> Result<bool> {
        let Some(file) = self.file() else { return Ok(true) };
        let db = file.connect_to_write()?;
        let started = Instant::now();
        let mut pages_at_start = None;
        while started.elapsed() < timeout {
            // No page is moved that is newer than the oldest snapshot. So once all pages that were there at
            // the start are moved, no older reader is left.
            if let Some(Drained { pages, moved }) = db.drain_wal()? {
                let wanted = *pages_at_start.get_or_insert(pages);
                if moved >= pages.min(wanted) {
                    return Ok(true);
                }
            }
            thread::sleep(POLL_INTERVAL);
        }
        Ok(false)
    }

    /// Moves all that is in the WAL into the main file, which can then be renamed.
    pub(super) fn close(self: Arc<Self>) -> Result<()> {
        if let Some(file) = self.file() {
            self.connection(file)?.empty_wal()?;
        }
        Ok(())
    }
}

impl Db {
    /// Gives the writer a cache that holds a whole batch. It also turns off SQLite's automatic checkpoints,
    /// which would come between a commit and its replies.
    pub(super) fn tune_for_writer(&self) -> Result<()> {
        Ok(self.sqlite()?.execute_batch("PRAGMA cache_size = -16384; PRAGMA wal_autocheckpoint = 0")?)
    }

    /// Cuts this connection's cache down to 512 KiB. The system's own cache still serves the other pages.
    pub(in crate::store) fn use_small_cache(&self) -> Result<()> {
        Ok(self.sqlite()?.execute_batch("PRAGMA cache_size = -512")?)
    }

    pub(super) fn drain_wal_if_long(&self) -> Result<()> {
        let pages = self.first("PRAGMA wal_checkpoint(NOOP)", [], |row| Ok(row.get(1)?))?;
        if pages >= Some(MAX_WAL_PAGES) {
            self.drain_wal()?;
        }
        Ok(())
    }

    /// Moves as much of the WAL into the main file as it can without waiting. It returns nothing if another
    /// connection is doing the same.
    fn drain_wal(&self) -> Result<Option<Drained>> {
        let drained = self.first("PRAGMA wal_checkpoint(PASSIVE)", [], |row| {
            Ok(Drained { pages: row.get(1)?, moved: row.get(2)? })
        })?;
        Ok(drained.filter(|drained| drained.pages >= 0))
    }

    /// Moves the whole WAL into the main file and truncates it. Returns false if a reader prevented that.
    pub(super) fn empty_wal(&self) -> Result<bool> {
        let busy = self.number("PRAGMA wal_checkpoint(TRUNCATE)", [])?;
        Ok(busy == 0)
    }
}
