//! The events of all runs in the order in which they were stored, for exporting.

use std::ops::ControlFlow;

use peaklog_prover::Hash;
use rusqlite::params;

use crate::{
    Error, Result,
    store::{Db, TreeId, hash},
};

/// A stored event, with its position among the events of all runs.
pub(crate) struct PositionedEvent<'a> {
    pub position: u64,
    pub leaf: Hash,
    /// The event's canonical JSON.
    pub text: &'a str,
}

impl Db {
    /// The leaf of the event that was stored at this position.
    pub fn leaf_at_position(&self, position: u64) -> Result<Option<Hash>> {
        self.first("SELECT leaf FROM events WHERE id = ?", [position], |row| hash(row, 0))
    }

    /// Calls `visit` with each event after `position`, of one run or of all. Returns whether `visit`
    /// stopped before the last one.
    pub fn events_after(
        &self,
        position: u64,
        run: Option<TreeId>,
        mut visit: impl FnMut(PositionedEvent) -> Result<ControlFlow<()>>,
    ) -> Result<bool> {
        let sql = match run {
            None => "SELECT id, leaf, event FROM events WHERE id > ?1 AND ?2 IS NULL ORDER BY id",
            Some(_) => {
                "SELECT id, leaf, event FROM events
                 WHERE run = ?2 AND seq > coalesce((SELECT seq FROM events WHERE id = ?1), -1) ORDER BY seq"
            }
        };
        self.each_until(sql, params![position, run.map(|run| run.0)], |row| {
            let text = row.text(2).ok_or_else(|| Error::damaged("an event is no text"))?;
            visit(PositionedEvent { position: row.get(0)?, leaf: hash(row, 1)?, text })
        })
    }
}
