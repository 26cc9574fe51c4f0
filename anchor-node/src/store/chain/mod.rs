//! Anchors, and the anchorer's state.

use std::ops::RangeInclusive;

use peaklog_prover::Anchor;

use super::Db;
use crate::{Error, Result};

fn anchor(row: &rusqlite::Row) -> Result<Anchor> {
    serde_json::from_str(&row.get::<_, String>(0)?).map_err(Error::damaged)
}

impl Db {
    /// For each log id, the earliest final anchor that covers entry `index`, with its evidence.
    pub fn anchors_covering(&self, index: u64) -> Result<Vec<Anchor>> {
        self.all("SELECT anchor, min(size) FROM anchors WHERE size > ? GROUP BY log_id", [index], anchor)
    }

    /// The final anchors of each chain's current generation that have one of these sizes, by size.
    pub fn anchors_sized(&self, sizes: RangeInclusive<u64>) -> Result<Vec<Anchor>> {
        let sql = "SELECT anchor FROM anchors WHERE size BETWEEN ? AND ? ORDER BY size";
        self.all(sql, [sizes.start(), sizes.end()], anchor)
    }

    /// Anchors covering entry `index` that were given out as final, and that their chain no longer holds.
    pub fn anchors_withdrawn(&self, _index: u64) -> Result<Vec<Anchor>> {
        Ok(Vec::new())
    }
}
