//! Destroying salts and digests, and noting that stale copies of them are yet to be scrubbed.

use jiff::Timestamp;
use peaklog_prover::{Event, Hash, Json};
use rusqlite::params;

use crate::{
    Error, Result,
    store::{Db, TreeId, connection::as_params, time},
};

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
        if let Some(party) = party {
            let ids = self.salted_events_of(run, party)?;
            return Ok(SaltedEvents { count: ids.len() as u64, first: ids.first().copied() });
        }
        let sql = "SELECT count(*), min(e.id) FROM events e JOIN salts s ON s.event = e.id WHERE run = ?";
        let salted =
            self.first(sql, [run.0], |row| Ok(SaltedEvents { count: row.get(0)?, first: row.get(1)? }))?;
        Ok(salted.unwrap_or_default())
    }

    /// Destroys the salts that [`Db::salted_events`] counts.
    pub fn destroy_salts(&self, run: TreeId, party: Option<&str>) -> Result<()> {
        let Some(party) = party else {
            self.execute("DELETE FROM salts WHERE event IN (SELECT id FROM events WHERE run = ?)", [run.0])?;
            return Ok(());
        };
        let ids = self.salted_events_of(run, party)?;
        let ids = as_params(&ids);
        self.execute_each("DELETE FROM salts WHERE event = ?", &ids.chunks(1).collect::<Vec<_>>())?;
        Ok(())
    }

    /// The ids of a run's events that have salts and are on behalf of `party`, in order.
    fn salted_events_of(&self, run: TreeId, party: &str) -> Result<Vec<i64>> {
        // Events are canonical JSON, so one that names the party holds these very characters.
        let words = format!("\"on_behalf_of\":{}", Json::from(party).canonical());
        let sql = "SELECT e.id, e.event FROM events e JOIN salts s ON s.event = e.id
                   WHERE run = ? AND instr(e.event, ?) > 0 ORDER BY seq";
        let mut ids = Vec::new();
        self.each(sql, params![run.0, words], |row| {
            let event = Event::parse(&row.get::<_, String>(1)?).map_err(Error::damaged)?;
            if event.body().text("on_behalf_of") == Some(party) {
                ids.push(row.get(0)?);
            }
            Ok(())
        })?;
        Ok(ids)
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
        // PostgreSQL's files are out of reach.
        if self.is_shared() {
            return Ok(());
        }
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
