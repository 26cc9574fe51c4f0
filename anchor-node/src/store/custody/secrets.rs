//! Destroying salts and digests, and the stale copies of them.

use std::time::Duration;

use jiff::Timestamp;
use peaklog_prover::Hash;
use rusqlite::params;

use crate::{
    ErrorKind, Result,
    store::{Db, Store, TreeId},
};

/// How long a reader may keep old pages alive before scrubbing gives up.
const PATIENCE: Duration = Duration::from_secs(30);

/// The events of run `?1` that have salts: all of them, or those on behalf of `?2`.
const SALTED: &str = "FROM events e JOIN salts s ON s.event = e.id
                      WHERE run = ?1 AND (?2 IS NULL OR e.event ->> '$.body.on_behalf_of' = ?2)";

impl Db {
    /// How many of a run's events have salts, and the id of the first. With `party`, only those that name
    /// it as their own `on_behalf_of` count.
    pub fn salted_events(&self, run: TreeId, party: Option<&str>) -> Result<(u64, Option<i64>)> {
        let sql = format!("SELECT count(*), min(e.id) {SALTED}");
        Ok(self.first(&sql, params![run.0, party], |row| Ok((row.get(0)?, row.get(1)?)))?.unwrap_or_default())
    }

    /// Destroys the salts that [`Db::salted_events`] counts.
    pub fn destroy_salts(&self, run: TreeId, party: Option<&str>) -> Result<()> {
        let sql = format!("DELETE FROM salts WHERE event IN (SELECT e.id {SALTED})");
        self.execute(&sql, params![run.0, party]).map(|_| ())
    }

    /// The runs of the series that `first` starts.
    pub fn runs_in_series(&self, first: &str) -> Result<Vec<TreeId>> {
        self.all("SELECT id FROM runs WHERE series = ? ORDER BY id", [first], |row| Ok(TreeId(row.get(0)?)))
    }

    /// The position of every stamp of `digest`. It reads the entries, so a damaged index hides none.
    pub fn stamps_of(&self, digest: &Hash) -> Result<Vec<u64>> {
        self.all("SELECT position FROM entries WHERE digest = ?", [digest.0], |row| Ok(row.get(0)?))
    }

    /// Whether entry `position` still has a digest or a salt, if it is a stamp.
    pub fn holds_stamp(&self, position: u64) -> Result<Option<bool>> {
        let sql =
            "SELECT coalesce(digest, salt) IS NOT NULL FROM entries WHERE position = ? AND envelope IS NULL";
        self.first(sql, [position.min(i64::MAX as u64)], |row| Ok(row.get(0)?))
    }

    /// Destroys a stamp's digest and salt, and its row in the index.
    pub fn destroy_stamp(&self, position: u64, digest: Option<&Hash>) -> Result<()> {
        self.execute("UPDATE entries SET digest = NULL, salt = NULL WHERE position = ?", [position])?;
        self.unindex_digest(position, digest)
    }

    /// Notes that stale copies of something destroyed may lie in the files.
    pub fn owe_scrubbing(&self, now: Timestamp) -> Result<()> {
        let sql = "INSERT INTO unscrubbed SELECT max(?, coalesce(max(since) + 1, 0)) FROM unscrubbed";
        self.execute(sql, [now.as_microsecond()]).map(|_| ())
    }

    /// The time of the last forgetting that has not been scrubbed, in Unix microseconds.
    pub fn scrubbing_owed(&self) -> Result<Option<i64>> {
        Ok(self.first("SELECT max(since) FROM unscrubbed", [], |row| Ok(row.get(0)?))?.flatten())
    }
}

impl Store {
    /// Leaves no copy of a deleted row in the files. `secure_delete` wipes a row where it last lay, but
    /// not where it lay before its page was rebalanced, nor in the WAL.
    pub fn scrub(&self) -> Result<()> {
        let db = self.source.connect()?;
        let Some(owed) = db.scrubbing_owed()? else { return Ok(()) };
        self.vacuum()?;
        // Truncating holds up writers while it waits for readers, so the long wait comes first.
        let started = std::time::Instant::now();
        db.0.busy_timeout(Duration::from_secs(1))?;
        while !self.outwait_readers(PATIENCE)? || db.number("PRAGMA wal_checkpoint(TRUNCATE)", [])? != 0 {
            if started.elapsed() > PATIENCE {
                let message = "another process is still reading the store as it was before";
                return Err(ErrorKind::Unavailable.error("store_busy", message));
            }
        }
        // SQLite does not sync a WAL that it has truncated, but this commit does.
        self.source.connect_to_write()?.execute("DELETE FROM unscrubbed WHERE since <= ?", [owed]).map(|_| ())
    }
}
