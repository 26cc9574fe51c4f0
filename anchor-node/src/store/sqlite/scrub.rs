//! Scrubbing: removing the stale copies of forgotten rows from the store's files.

use std::time::{Duration, Instant};

use crate::{Cause, ErrorKind, Result, store::Store};

/// How long a reader may keep old pages alive before scrubbing gives up.
const READER_TIMEOUT: Duration = Duration::from_secs(30);

impl Store {
    /// Leaves no copy of a deleted row in the files. `secure_delete` wipes a row where it last lay, but
    /// not where it lay before its page was rebalanced, nor in the WAL.
    pub fn scrub(&self) -> Result<()> {
        let Some(file) = self.file() else { return Ok(()) };
        let db = file.connect()?;
        let Some(last) = db.last_unscrubbed()? else { return Ok(()) };
        self.vacuum()?;
        // Truncating holds up writers while it waits for readers, so the long wait comes first.
        let started = Instant::now();
        db.sqlite()?.busy_timeout(Duration::from_secs(1))?;
        while !self.wait_for_older_readers(READER_TIMEOUT)? || !db.empty_wal()? {
            if started.elapsed() > READER_TIMEOUT {
                let message = "another process is still reading the store as it was before";
                return Err(ErrorKind::Unavailable.error(Cause::StoreBusy, message));
            }
        }
        // SQLite does not sync a WAL that it has truncated, but this commit does.
        let db_after = file.connect_to_write()?;
        db_after.execute("DELETE FROM unscrubbed WHERE since <= ?", [last.as_microsecond()])?;
        Ok(())
    }
}
