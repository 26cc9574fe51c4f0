//! Events, their salts, and the keys that make retries safe.

use std::ops::{ControlFlow, Range};

use peaklog_prover::{Algorithm, Event, Hash, Json, Salts};
use rusqlite::params;

use crate::{
    Error, Result,
    store::{
        Db, Row, TreeId,
        bulk_insert::{BulkInsert, blob},
        cache::Number,
        hash,
    },
};

/// Reads the id of the newest event in any run.
pub(super) const LAST_EVENT: &str = "SELECT id FROM events ORDER BY id DESC LIMIT 1";

/// An event as it is stored.
#[derive(Clone, Debug)]
pub(crate) struct StoredEvent {
    pub seq: u64,
    pub leaf: Hash,
    /// Its canonical JSON.
    pub text: String,
    /// The JSON of its salts, unless it has no content or they were forgotten.
    pub salts: Option<String>,
}

/// An event that is about to be stored, with the canonical JSON of its `id` if it has one.
pub(crate) struct KeyedEvent {
    pub event: StoredEvent,
    pub retry_key: Option<Box<str>>,
}

impl StoredEvent {
    pub fn event(&self) -> Result<Event> {
        Event::parse(&self.text).map_err(|fault| Error::damaged(format_args!("event {}: {fault}", self.seq)))
    }

    pub fn salts(&self) -> Result<Option<Salts>> {
        // Not the parser's message, which could quote a salt.
        let unreadable = |_| Error::damaged(format_args!("the salts of event {} cannot be read", self.seq));
        self.salts.as_deref().map(serde_json::from_str).transpose().map_err(unreadable)
    }
}

/// A checksum that ties salts to their event. Nothing else can show damage to
/// them, since the content that they commit to is not stored.
pub(crate) fn salts_checksum(leaf: &Hash, salts: &str) -> i32 {
    i32::from_be_bytes(Algorithm::Blake3.hash(&[&leaf.0, salts.as_bytes()]).0.as_chunks().0[0])
}

pub(in crate::store) fn stored_event_of(row: &Row) -> Result<StoredEvent> {
    Ok(StoredEvent { seq: row.get(0)?, leaf: hash(row, 1)?, text: row.get(2)?, salts: row.get(3)? })
}

fn missing(seq: u64) -> Error {
    Error::damaged(format_args!("event {seq} of a run is missing"))
}

impl Db {
    /// Appends events to their run. Those that have a retry key are kept under it in `series`.
    pub fn add_events(&self, run: TreeId, series: TreeId, events: &[KeyedEvent]) -> Result<()> {
        let first_id = self.next_ids(Number::LastEvent, LAST_EVENT, events.len())?;
        let mut event_rows = BulkInsert::new(self, "events");
        let mut salt_rows = BulkInsert::new(self, "salts");
        let mut key_rows = BulkInsert::new(self, "retry_keys");
        for (id, KeyedEvent { event, retry_key }) in (first_id..).zip(events) {
            let StoredEvent { seq, leaf, text, salts } = event;
            event_rows.push([
                id.into(),
                run.0.into(),
                (*seq as i64).into(),
                blob(leaf),
                text.as_str().into(),
            ])?;
            if let Some(salts) = salts {
                salt_rows.push([id.into(), salts.as_str().into(), salts_checksum(leaf, salts).into()])?;
            }
            if let Some(key) = retry_key.as_deref() {
                key_rows.push([series.0.into(), key.into(), id.into()])?;
                self.with_cache(|cache| cache.retries.insert((series, key.into()), Some(event.clone())));
            }
            if *seq == 0 {
                self.with_cache(|cache| cache.openings.insert(run, event.clone()));
            }
        }
        event_rows.finish()?;
        salt_rows.finish()?;
        key_rows.finish()?;
        for (id, KeyedEvent { event, .. }) in (first_id..).zip(events) {
            self.note_event_times(id)?;
            self.extend_run_tree(run, event.seq)?;
        }
        Ok(())
    }

    /// The event that was stored under this retry key.
    pub fn event_with_key(&self, series: TreeId, key: &str) -> Result<Option<StoredEvent>> {
        let known = self.with_cache(|cache| {
            let is_new = cache.new_runs.contains(&series);
            cache.retries.get(&(series, key.into())).cloned().or(is_new.then_some(None))
        });
        if let Some(Some(known)) = known {
            return Ok(known);
        }
        let sql = "SELECT seq, leaf, e.event, salts FROM retry_keys k JOIN events e ON e.id = k.event
                   LEFT JOIN salts s ON s.event = e.id
                   WHERE series = ?1 AND key = ?2 /*postgres AND sha256(key) = sha256(?2)*/";
        self.first(sql, params![series.0, key], stored_event_of)
    }

    /// The first of the events at `seqs`, all of which must exist: at least one, and about `bytes` of them.
    pub fn events(&self, run: TreeId, seqs: Range<u64>, bytes: usize) -> Result<Vec<StoredEvent>> {
        let sql = "SELECT seq, leaf, e.event, salts FROM events e LEFT JOIN salts s ON s.event = e.id
                   WHERE run = ? AND seq >= ? AND seq < ? ORDER BY seq";
        let mut events = Vec::new();
        let mut next = seqs.start;
        let mut taken = 0;
        let is_full = self.each_until(sql, params![run.0, seqs.start, seqs.end], |row| {
            let event =
                Some(stored_event_of(row)?).filter(|event| event.seq == next).ok_or_else(|| missing(next))?;
            next += 1;
            taken += event.text.len();
            events.push(event);
            Ok(if taken >= bytes { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
        })?;
        if is_full || next >= seqs.end { Ok(events) } else { Err(missing(next)) }
    }

    /// The event at `seq`, which must exist.
    pub fn event(&self, run: TreeId, seq: u64) -> Result<StoredEvent> {
        let sql = "SELECT seq, leaf, e.event, salts FROM events e LEFT JOIN salts s ON s.event = e.id
                   WHERE run = ? AND seq = ?";
        let load = || self.first(sql, params![run.0, seq], stored_event_of)?.ok_or_else(|| missing(seq));
        if seq == 0 { self.cached(|cache| &mut cache.openings, &run, load) } else { load() }
    }

    /// Visits a run's events in order, without their salts, each with its place in the order of all storing.
    pub fn each_event_with_moment(
        &self,
        run: TreeId,
        mut visit: impl FnMut(StoredEvent, u64) -> Result<()>,
    ) -> Result<()> {
        let sql = "SELECT seq, leaf, event, NULL, id FROM events WHERE run = ? ORDER BY seq";
        self.each(sql, [run.0], |row| visit(stored_event_of(row)?, row.get(4)?))
    }

    /// An event's place in the order of all storing.
    pub fn moment_of(&self, run: TreeId, seq: u64) -> Result<u64> {
        let sql = "SELECT id FROM events WHERE run = ? AND seq = ?";
        let moment = self.first(sql, params![run.0, seq], |row| Ok(row.get(0)?))?;
        moment.ok_or_else(|| missing(seq))
    }

    /// The run, `seq` and moment of each event that may revoke the lease with this canonical JSON, earliest
    /// first: those that name it, and those that name none in a run that was opened under it.
    pub fn revocations_of(&self, lease: &str) -> Result<Vec<(TreeId, u64, u64)>> {
        if self.is_shared() {
            return self.revocations_by_key(lease);
        }
        let revoking = r#"SELECT run, seq, id FROM events e INDEXED BY events_by_revoked_lease
                          WHERE instr(event, 'kind":"lease_revoked"') > 0"#;
        let named = "CASE WHEN json_valid(event) THEN event -> '$.body.lease' END";
        let opened_under = format!("(SELECT {named} FROM events WHERE run = e.run AND seq = 0) = ?1");
        let sql = format!(
            "{revoking} AND {named} = ?1
             UNION ALL {revoking} AND {named} IS NULL AND {opened_under}
             UNION ALL {revoking} AND {named} = 'null' AND {opened_under}
             ORDER BY 3"
        );
        self.all(&sql, [lease], |row| Ok((TreeId(row.get(0)?), row.get(1)?, row.get(2)?)))
    }

    /// The same in PostgreSQL, which cannot read every event as JSON. Its index only narrows the search down.
    fn revocations_by_key(&self, lease: &str) -> Result<Vec<(TreeId, u64, u64)>> {
        let sql = r#"SELECT run, seq, id, event, opening FROM events e,
                     LATERAL (SELECT event AS opening FROM events WHERE run = e.run AND seq = 0 LIMIT 1) AS o
                     WHERE instr(event, 'kind":"lease_revoked"') > 0
                     AND (lease_key(event) = lease_key(?1) OR lease_key(event) IS NULL)
                     AND (instr(event, ?2) > 0 OR instr(opening, ?2) > 0)"#;
        let member = format!(r#""lease":{lease}"#);
        let mut revocations: Vec<(TreeId, u64, u64)> = Vec::new();
        self.each(sql, [format!(r#"{{"body":{{{member}}}}}"#), member], |row| {
            let lease_in = |column| {
                let event = Json::parse(row.text(column)?.as_bytes()).ok()?;
                Some(event.get("body")?.get("lease")?.canonical())
            };
            if lease_in(3).or_else(|| lease_in(4)).as_deref() == Some(lease) {
                revocations.push((TreeId(row.get(0)?), row.get(1)?, row.get(2)?));
            }
            Ok(())
        })?;
        revocations.sort_by_key(|&(_, _, moment)| moment);
        Ok(revocations)
    }

    pub(in crate::store) fn event_leaves(&self, run: TreeId, seqs: Range<u64>) -> Result<Vec<Hash>> {
        let sql = "SELECT leaf FROM events WHERE run = ? AND seq >= ? AND seq < ? ORDER BY seq";
        self.all(sql, params![run.0, seqs.start, seqs.end], |row| hash(row, 0))
    }
}
