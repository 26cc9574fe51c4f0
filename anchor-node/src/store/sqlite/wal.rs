//! Upkeep of the write-ahead log (WAL). A commit is appended to the WAL, and is later moved into the main
//! file. SQLite calls that move a checkpoint, which has nothing to do with the log's signed checkpoints.

use std::{
    sync::Arc,
    thread,
    time::{Duration, Instant},
};

use crate::{
    Cause, ErrorKind, Result,
    store::{Db, Store},
};

/// Moving this many pages into the main file takes too long for a writer to do between two commits.
pub(super) const LONG_WAL_PAGES: i64 = 8192;
/// How many passes may chase the writers' commits.
const MAX_PASSES: usize = 8;
const POLL_INTERVAL: Duration = Duration::from_millis(20);
/// How long a reader may keep old pages alive before emptying the WAL gives up.
const READER_TIMEOUT: Duration = Duration::from_secs(30);
/// For how long emptying the WAL may hold up writers, at the first try and at most.
const FIRST_PATIENCE: Duration = Duration::from_millis(20);
const MAX_PATIENCE: Duration = Duration::from_millis(500);

/// How far an attempt at moving the WAL into the main file got.
pub(super) struct Drained {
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

    /// Moves the whole WAL into the main file and truncates it, beside other readers and writers.
    pub(super) fn empty_wal_after_readers(&self) -> Result<()> {
        let Some(file) = self.file() else { return Ok(()) };
        let db = file.connect_to_write()?;
        let started = Instant::now();
        let mut patience = FIRST_PATIENCE;
        while started.elapsed() < READER_TIMEOUT {
            // Truncating holds up writers while it waits for readers and moves pages, so most of both comes first.
            if self.wait_for_older_readers(READER_TIMEOUT)? {
                db.catch_up_with_wal()?;
                db.sqlite()?.busy_timeout(patience)?;
                if db.empty_wal()? {
                    return Ok(());
                }
                thread::sleep(patience * 4);
                patience = MAX_PATIENCE.min(patience * 2);
            }
        }
        let message = "another process is still reading the store as it was before";
        Err(ErrorKind::Unavailable.error(Cause::StoreBusy, message))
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

    pub(super) fn wal_pages(&self) -> Result<i64> {
        Ok(self.first("PRAGMA wal_checkpoint(NOOP)", [], |row| Ok(row.get(1)?))?.unwrap_or(0))
    }

    /// Moves what has piled up in the WAL during this connection's snapshot, so that no writer has to. If that
    /// fails, a writer still will.
    pub(in crate::store) fn drain_after_long_read(&self) {
        if self.wal_pages().is_ok_and(|pages| pages >= LONG_WAL_PAGES) {
            let _ = self.catch_up_with_wal();
        }
    }

    /// Moves nearly all of the WAL into the main file while others write. Returns false if a reader held it back.
    ///
    /// SQLite syncs the main file only after a pass during which nothing was committed. Passes get shorter, so
    /// one soon is such a pass, and then no writer is left to wait for a long sync.
    pub(super) fn catch_up_with_wal(&self) -> Result<bool> {
        let mut moved_before = None;
        for _ in 0..MAX_PASSES {
            let Some(Drained { pages, moved }) = self.drain_wal()? else { return Ok(false) };
            if moved == pages && self.wal_pages()? <= pages {
                return Ok(true);
            }
            if moved_before.replace(moved) == Some(moved) {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Moves as much of the WAL into the main file as it can without waiting. It returns nothing if another
    /// connection is doing the same.
    pub(super) fn drain_wal(&self) -> Result<Option<Drained>> {
        let drained = self.first("PRAGMA wal_checkpoint(PASSIVE)", [], |row| {
            Ok(Drained { pages: row.get(1)?, moved: row.get(2)? })
        })?;
        Ok(drained.filter(|drained| drained.pages >= 0))
    }

    /// Moves the whole WAL into the main file and truncates it. Returns false if a reader prevented that.
    fn empty_wal(&self) -> Result<bool> {
        let busy = self.number("PRAGMA wal_checkpoint(TRUNCATE)", [])?;
        Ok(busy == 0)
    }
}
