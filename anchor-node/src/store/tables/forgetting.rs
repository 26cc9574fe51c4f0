//! Destroying salts and digests, and noting that stale copies of them are yet to be scrubbed.

use std::{collections::HashMap, ops::Range};

use jiff::Timestamp;
use peaklog_prover::{Event, Hash, Hex, Json};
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
    /// Ranges that hold them all, and no other event with salts.
    pub seqs: Vec<Range<u64>>,
}

/// Where in SQLite's files stale copies of secrets may lie, besides the write-ahead log. The numbers are stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Stale {
    /// In any page: after a repair of the file's structure, or a `forget` of release 0.1.0 that was cut short.
    Anywhere = 0,
    /// Nowhere else.
    Wal = 1,
    /// In the pages of `digests`.
    Digests = 2,
    /// In the pages of `entries`.
    Entries = 3,
}

impl Db {
    /// A run's events that have salts. With `party`, only those that name it as their own `on_behalf_of`.
    pub fn salted_events(&self, run: TreeId, party: Option<&str>) -> Result<SaltedEvents> {
        match party {
            Some(party) => self.salted_events_of(run, party),
            None => self.salted_events_at(run, 0..i64::MAX as u64),
        }
    }

    /// A run's events among `seqs` that have salts.
    pub fn salted_events_at(&self, run: TreeId, seqs: Range<u64>) -> Result<SaltedEvents> {
        let sql = "SELECT count(*), min(e.id), coalesce(min(seq), 0), coalesce(max(seq) + 1, 0)
                   FROM events e JOIN salts s ON s.event = e.id
                   WHERE run = ? AND seq >= ? AND seq < ? AND s.salts IS NOT NULL";
        let salted = self.first(sql, params![run.0, seqs.start, seqs.end], |row| {
            let seqs = row.get(2)?..row.get(3)?;
            Ok(SaltedEvents { count: row.get(0)?, first: row.get(1)?, seqs: vec![seqs] })
        })?;
        Ok(salted.unwrap_or_default())
    }

    fn salted_events_of(&self, run: TreeId, party: &str) -> Result<SaltedEvents> {
        // Events are canonical JSON, so one that names the party holds these very characters.
        let words = format!("\"on_behalf_of\":{}", Json::from(party).canonical());
        let sql = "SELECT e.id, e.event, seq FROM events e JOIN salts s ON s.event = e.id
                   WHERE run = ? AND s.salts IS NOT NULL AND instr(e.event, ?) > 0 ORDER BY seq";
        let mut salted = SaltedEvents::default();
        self.each(sql, params![run.0, words], |row| {
            let event = Event::parse(&row.get::<_, String>(1)?).map_err(Error::damaged)?;
            if event.body().text("on_behalf_of") == Some(party) {
                let seq: u64 = row.get(2)?;
                salted.count += 1;
                salted.first.get_or_insert(row.get(0)?);
                salted.seqs.push(seq..seq + 1);
            }
            Ok(())
        })?;
        Ok(salted)
    }

    /// Destroys the salts of a run's events at `seqs`. Their rows stay: `sqlite/scrub.rs` says why.
    pub fn destroy_salts_at(&self, run: TreeId, seqs: Range<u64>) -> Result<()> {
        let sql = "UPDATE salts SET salts = NULL, checksum = 0 WHERE salts IS NOT NULL
                   AND event IN (SELECT id FROM events WHERE run = ?1 AND seq >= ?2 AND seq < ?3)";
        self.execute(sql, params![run.0, seqs.start, seqs.end])?;
        Ok(())
    }

    /// The runs of the series that `first` starts.
    pub fn runs_in_series(&self, first: &str) -> Result<Vec<TreeId>> {
        self.all("SELECT id FROM runs WHERE series = ? ORDER BY id", [first], |row| Ok(TreeId(row.get(0)?)))
    }

    /// The positions of the stamps of each of `digests` that has any.
    pub fn stamps_of(&self, digests: &[Hash]) -> Result<HashMap<Hash, Vec<u64>>> {
        let mut stamps: HashMap<Hash, Vec<u64>> =
            digests.iter().map(|digest| (*digest, Vec::new())).collect();
        if self.is_shared() {
            let sql = "SELECT position FROM entries WHERE digest = ?";
            for (digest, positions) in &mut stamps {
                *positions = self.all(sql, [digest.0], |row| Ok(row.get(0)?))?;
            }
        } else if !digests.is_empty() {
            // This reads the entries themselves, so a damaged index hides none.
            self.each("SELECT position, digest FROM entries WHERE digest IS NOT NULL", [], |row| {
                if let Some(positions) = row.get(1).ok().and_then(|digest| stamps.get_mut(&Hex(digest))) {
                    positions.push(row.get(0)?);
                }
                Ok(())
            })?;
        }
        stamps.retain(|_, positions| !positions.is_empty());
        Ok(stamps)
    }

    /// Whether entry `position` still has a digest, a salt or a nonce. It is `None` if that is no stamp.
    pub fn stamp_has_secrets(&self, position: u64) -> Result<Option<bool>> {
        let sql = "SELECT coalesce(digest, salt, nonce) IS NOT NULL FROM entries WHERE position = ? AND envelope IS NULL";
        self.first(sql, [position.min(i64::MAX as u64)], |row| Ok(row.get(0)?))
    }

    /// Destroys each stamp's digest, its salt or nonce, and its row in the index.
    pub fn destroy_stamps(&self, positions: &[u64]) -> Result<()> {
        for &position in positions {
            self.unindex_digest(position)?;
        }
        let sql = "UPDATE entries SET digest = NULL, salt = NULL, nonce = NULL WHERE position = ?";
        self.execute_each(sql, &as_params(positions).chunks(1).collect::<Vec<_>>())?;
        Ok(())
    }

    /// Notes that stale copies of secrets may lie in this place.
    pub fn note_stale(&self, place: Stale) -> Result<()> {
        let since = self.time_for_note()?;
        self.execute("DELETE FROM unscrubbed WHERE place = ? AND remains IS NULL", [place as u8])?;
        self.execute("INSERT INTO unscrubbed VALUES (?, ?, NULL)", params![since, place as u8])?;
        Ok(())
    }

    /// The time of a note does not go back, even if the clock does.
    fn time_for_note(&self) -> Result<i64> {
        Ok(self.last_unscrubbed()?.unwrap_or_default().max(self.now()).as_microsecond())
    }

    /// Notes what a forgetting is to destroy. No scrub removes that note.
    pub fn note_remains(&self, remains: &str) -> Result<()> {
        let values = params![self.time_for_note()?, Stale::Wal as u8, remains];
        self.execute("INSERT INTO unscrubbed VALUES (?, ?, ?)", values).map(|_| ())
    }

    /// The notes of [`Db::note_remains`].
    pub fn noted_remains(&self) -> Result<Vec<String>> {
        self.all("SELECT remains FROM unscrubbed WHERE remains IS NOT NULL", [], |row| Ok(row.get(0)?))
    }

    pub fn remove_remains(&self, remains: &str) -> Result<()> {
        self.execute("DELETE FROM unscrubbed WHERE remains = ?", [remains]).map(|_| ())
    }

    /// The places that have been noted and not scrubbed.
    pub(in crate::store) fn stale_places(&self) -> Result<Vec<Stale>> {
        self.all("SELECT DISTINCT place FROM unscrubbed WHERE remains IS NULL", [], |row| {
            let number: i64 = row.get(0)?;
            let known = [Stale::Wal, Stale::Digests, Stale::Entries];
            Ok(known.into_iter().find(|place| *place as i64 == number).unwrap_or(Stale::Anywhere))
        })
    }

    pub(in crate::store) fn note_scrubbed(&self) -> Result<()> {
        self.execute("DELETE FROM unscrubbed WHERE remains IS NULL", []).map(|_| ())
    }

    /// The time of the last forgetting that is unfinished or has not been scrubbed.
    pub fn last_unscrubbed(&self) -> Result<Option<Timestamp>> {
        self.first("SELECT since FROM unscrubbed ORDER BY since DESC LIMIT 1", [], |row| time(row, 0))
    }
}
