//! Scrubbing: removing the stale copies of forgotten rows from the store's files.

use std::time::{Duration, Instant};

use super::Source;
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
        self.empty_wal_after_readers(file)?;
        // SQLite does not sync a WAL that it has truncated, but this commit does.
        let db_after = file.connect_to_write()?;
        db_after.execute("DELETE FROM unscrubbed WHERE since <= ?", [last.as_microsecond()])?;
        Ok(())
    }

    /// As [`Store::scrub`], for only the two tables from which retention destroys anything. Its cost grows with
    /// the salts that are left, and not with the log. Returns how long writers had to wait. The caller must
    /// commit something afterwards, which syncs the emptied WAL.
    ///
    /// Stale copies of a table's rows lie only in that table's own pages, since `secure_delete` zeroes each page
    /// that it gives up. Emptying the table gives up all of them.
    pub fn wipe_salts(&self) -> Result<Duration> {
        let Some(file) = self.file() else { return Ok(Duration::ZERO) };
        let db = file.connect_to_write()?;
        db.execute("BEGIN IMMEDIATE", [])?;
        let started = Instant::now();
        for table in ["salts", "holds"] {
            db.sqlite()?.execute_batch(&format!(
                "CREATE TEMP TABLE kept AS SELECT * FROM {table};
                 DELETE FROM {table};
                 INSERT INTO {table} SELECT * FROM kept;
                 DROP TABLE kept"
            ))?;
        }
        db.execute("COMMIT", [])?;
        let writers_waited = started.elapsed();
        self.empty_wal_after_readers(file)?;
        Ok(writers_waited)
    }

    fn empty_wal_after_readers(&self, file: &Source) -> Result<()> {
        let db = file.connect()?;
        // Truncating holds up writers while it waits for readers, so the long wait comes first.
        let started = Instant::now();
        db.sqlite()?.busy_timeout(Duration::from_secs(1))?;
        while !self.wait_for_older_readers(READER_TIMEOUT)? || !db.empty_wal()? {
            if started.elapsed() > READER_TIMEOUT {
                let message = "another process is still reading the store as it was before";
                return Err(ErrorKind::Unavailable.error(Cause::StoreBusy, message));
            }
        }
        Ok(())
    }
}
