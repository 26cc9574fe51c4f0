//! Events, their salts, and the keys that make retries safe.

use std::ops::Range;

use peaklog_prover::{Algorithm, Event, Hash, Salts};
use rusqlite::{Row, params};

use crate::{
    Error, Result,
    store::{Db, TreeId, hash},
};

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

fn stored(row: &Row) -> Result<StoredEvent> {
    Ok(StoredEvent { seq: row.get(0)?, leaf: hash(row, 1)?, text: row.get(2)?, salts: row.get(3)? })
}

impl Db {
    /// Appends an event to its run, under a retry key of its series if it has one.
    pub fn add_event(
        &self,
        run: TreeId,
        event: &StoredEvent,
        retry_key: Option<(TreeId, &str)>,
    ) -> Result<()> {
        let StoredEvent { seq, leaf, text, salts } = event;
        self.execute("INSERT INTO events VALUES (NULL, ?, ?, ?, ?)", params![run.0, seq, leaf.0, text])?;
        let id = self.0.last_insert_rowid();
        if let Some(salts) = salts {
            self.execute(
                "INSERT INTO salts VALUES (?, ?, ?)",
                params![id, salts, salts_checksum(leaf, salts)],
            )?;
        }
        if let Some((series, key)) = retry_key {
            self.execute("INSERT INTO retry_keys VALUES (?, ?, ?)", params![series.0, key, id])?;
        }
        self.extend_run_tree(run, *seq)
    }

    /// The event that was stored under this retry key.
    pub fn event_with_key(&self, series: TreeId, key: &str) -> Result<Option<StoredEvent>> {
        let sql = "SELECT seq, leaf, e.event, salts FROM retry_keys k JOIN events e ON e.id = k.event
                   LEFT JOIN salts s ON s.event = e.id WHERE series = ? AND key = ?";
        self.first(sql, params![series.0, key], stored)
    }

    /// The first of the events at `seqs`, all of which must exist: at least one, and about `bytes` of them.
    pub fn events(&self, run: TreeId, seqs: Range<u64>, bytes: usize) -> Result<Vec<StoredEvent>> {
        let mut query = self.0.prepare_cached(
            "SELECT seq, leaf, e.event, salts FROM events e LEFT JOIN salts s ON s.event = e.id
             WHERE run = ? AND seq >= ? ORDER BY seq",
        )?;
        let mut rows = query.query_and_then(params![run.0, seqs.start], stored)?;
        let mut events = Vec::new();
        let mut taken = 0;
        for seq in seqs {
            let event = rows.next().transpose()?.filter(|event| event.seq == seq);
            let event =
                event.ok_or_else(|| Error::damaged(format_args!("event {seq} of a run is missing")))?;
            taken += event.text.len();
            events.push(event);
            if taken >= bytes {
                break;
            }
        }
        Ok(events)
    }

    /// The event at `seq`, which must exist.
    pub fn event(&self, run: TreeId, seq: u64) -> Result<StoredEvent> {
        Ok(self.events(run, seq..seq + 1, 0)?.remove(0))
    }

    /// Visits a run's events in order, without their salts, each with its place in the order of all storing.
    pub fn each_event_with_moment(
        &self,
        run: TreeId,
        mut visit: impl FnMut(StoredEvent, u64) -> Result<()>,
    ) -> Result<()> {
        let sql = "SELECT seq, leaf, event, NULL, id FROM events WHERE run = ? ORDER BY seq";
        let mut query = self.0.prepare_cached(sql)?;
        let mut rows = query.query([run.0])?;
        while let Some(row) = rows.next()? {
            visit(stored(row)?, row.get(4)?)?;
        }
        Ok(())
    }

    /// An event's place in the order of all storing.
    pub fn moment_of(&self, run: TreeId, seq: u64) -> Result<u64> {
        let sql = "SELECT id FROM events WHERE run = ? AND seq = ?";
        let moment = self.first(sql, params![run.0, seq], |row| Ok(row.get(0)?))?;
        moment.ok_or_else(|| Error::damaged(format_args!("event {seq} of a run is missing")))
    }

    /// The run, `seq` and moment of each event that may revoke the lease with this canonical JSON, earliest
    /// first: those that name it, and those that name none in a run that was opened under it.
    pub fn revocations_of(&self, lease: &str) -> Result<Vec<(TreeId, u64, u64)>> {
        let revoking = r#"SELECT run, seq, id FROM events e INDEXED BY events_by_revoked_lease
                          WHERE instr(event, '"kind":"lease_revoked"') > 0"#;
        let named = "CASE WHEN json_valid(event) THEN event -> '$.body.lease' END";
        let sql = format!(
            "{revoking} AND {named} = ?1
             UNION ALL {revoking} AND {named} IS NULL
             AND (SELECT {named} FROM events WHERE run = e.run AND seq = 0) = ?1
             ORDER BY 3"
        );
        self.all(&sql, [lease], |row| Ok((TreeId(row.get(0)?), row.get(1)?, row.get(2)?)))
    }

    pub(in crate::store) fn event_leaves(&self, run: TreeId, seqs: Range<u64>) -> Result<Vec<Hash>> {
        let sql = "SELECT leaf FROM events WHERE run = ? AND seq >= ? AND seq < ? ORDER BY seq";
        self.all(sql, params![run.0, seqs.start, seqs.end], |row| hash(row, 0))
    }
}
