//! Events in the order of storing, and writes of which a part may fail.

use std::ops::ControlFlow;

use peaklog_prover::Hash;
use rusqlite::params;

use super::{Db, TreeId, hash};
use crate::Result;

/// An event, with its place among those of all runs.
pub(crate) struct Placed<'a> {
    pub place: u64,
    pub leaf: Hash,
    /// Its canonical JSON.
    pub text: &'a str,
}

impl Db {
    /// Does `work`, and undoes what it wrote if it fails. An outer error means that the whole write is lost.
    pub fn attempt<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<Result<T>> {
        self.execute("SAVEPOINT attempt", [])?;
        let outcome = work();
        if let Err(error) = &outcome {
            self.execute("ROLLBACK TO attempt", []).map_err(|_| error.clone())?;
        }
        self.execute("RELEASE attempt", []).map(|_| outcome)
    }

    /// The leaf of the event that was stored at this place.
    pub fn leaf_placed_at(&self, place: u64) -> Result<Option<Hash>> {
        self.first("SELECT leaf FROM events WHERE id = ?", [place], |row| hash(row, 0))
    }

    /// Shows `visit` the events after a place, of one run or of all. Returns whether it stopped early.
    pub fn events_after(
        &self,
        place: u64,
        run: Option<TreeId>,
        mut visit: impl FnMut(Placed) -> Result<ControlFlow<()>>,
    ) -> Result<bool> {
        let mut query = self.0.prepare_cached(match run {
            None => "SELECT id, leaf, event FROM events WHERE id > ?1 AND ?2 IS NULL ORDER BY id",
            Some(_) => {
                "SELECT id, leaf, event FROM events
                 WHERE run = ?2 AND seq > coalesce((SELECT seq FROM events WHERE id = ?1), -1) ORDER BY seq"
            }
        })?;
        let mut rows = query.query(params![place, run.map(|run| run.0)])?;
        while let Some(row) = rows.next()? {
            let text = row.get_ref(2)?.as_str().map_err(crate::Error::damaged)?;
            if visit(Placed { place: row.get(0)?, leaf: hash(row, 1)?, text })?.is_break() {
                return Ok(true);
            }
        }
        Ok(false)
    }
}
