//! Destroying salts and digests, and noting that stale copies of them are yet to be scrubbed.

use jiff::Timestamp;
use peaklog_prover::Hash;
use rusqlite::params;

use crate::{
    Result,
    store::{Db, TreeId, time},
};

/// The events of run `?1` that have salts: all of them, or those on behalf of `?2`.
const SALTED: &str = "FROM events e JOIN salts s ON s.event = e.id
                      WHERE run = ?1 AND (?2 IS NULL OR e.event ->> '$.body.on_behalf_of' = ?2)";

/// Some of a run's events that have salts.
#[derive(Default)]
pub(crate) struct SaltedEvents {
    pub count: u64,
    /// The id of the earliest.
    pub first: Option<i64>,
}

impl Db {
    /// A run's events that have salts. With `party`, only those that name it as their own `on_behalf_of`.
    pub fn salted_events(&self, run: TreeId, party: Option<&str>) -> Result<SaltedEvents> {
        let sql = format!("SELECT count(*), min(e.id) {SALTED}");
        let salted = self.first(&sql, params![run.0, party], |row| {
            Ok(SaltedEvents { count: row.get(0)?, first: row.get(1)? })
        })?;
        Ok(salted.unwrap_or_default())
    }

    /// Destroys the salts that [`Db::salted_events`] counts.
    pub fn destroy_salts(&self, run: TreeId, party: Option<&str>) -> Result<()> {
        let sql = format!("DELETE FROM salts WHERE event IN (SELECT e.id {SALTED})");
        self.execute(&sql, params![run.0, party])?;
        Ok(())
    }

    /// The runs of the series that `first` starts.
    pub fn runs_in_series(&self, first: &str) -> Result<Vec<TreeId>> {
        self.all("SELECT id FROM runs WHERE series = ? ORDER BY id", [first], |row| Ok(TreeId(row.get(0)?)))
    }

    /// The position of every stamp of `digest`. It reads the entries, so a damaged index hides none.
    pub fn stamps_of(&self, digest: &Hash) -> Result<Vec<u64>> {
        self.all("SELECT position FROM entries WHERE digest = ?", [digest.0], |row| Ok(row.get(0)?))
    }

    /// Whether entry `position` still has a digest, a salt or a nonce. It is `None` if that is no stamp.
    pub fn stamp_has_secrets(&self, position: u64) -> Result<Option<bool>> {
        let sql = "SELECT coalesce(digest, salt, nonce) IS NOT NULL FROM entries WHERE position = ? AND envelope IS NULL";
        self.first(sql, [position.min(i64::MAX as u64)], |row| Ok(row.get(0)?))
    }

    /// Destroys a stamp's digest, its salt or nonce, and its row in the index.
    pub fn destroy_stamp(&self, position: u64, digest: Option<&Hash>) -> Result<()> {
        self.execute(
            "UPDATE entries SET digest = NULL, salt = NULL, nonce = NULL WHERE position = ?",
            [position],
        )?;
        self.unindex_digest(position, digest)
    }

    /// Notes that stale copies of something destroyed may lie in the files.
    pub fn note_unscrubbed(&self, now: Timestamp) -> Result<()> {
        // Each row is later than the one before, even if the clock was set back.
        let sql = "INSERT INTO unscrubbed SELECT max(?, coalesce(max(since) + 1, 0)) FROM unscrubbed";
        self.execute(sql, [now.as_microsecond()])?;
        Ok(())
    }

    /// The time of the last forgetting that has not been scrubbed.
    pub fn last_unscrubbed(&self) -> Result<Option<Timestamp>> {
        self.first("SELECT since FROM unscrubbed ORDER BY since DESC LIMIT 1", [], |row| time(row, 0))
    }
}
