//! Listing stamps.

use std::ops::{Range, RangeInclusive};

use jiff::Timestamp;
use peaklog_prover::{Hash, Kind, StampKind};
use rusqlite::params;

use crate::{
    Error, Result,
    store::{Db, Row, hash},
};

/// A stamp whose digest has not been forgotten.
pub(crate) struct StampRow {
    pub position: u64,
    pub kind: StampKind,
    pub digest: Hash,
    /// When it was appended, to the second.
    pub appended: Option<Timestamp>,
}

fn stamp(row: &Row) -> Result<StampRow> {
    let Some(Kind::Stamp(kind)) = Kind::from_byte(row.get(1)?) else {
        return Err(Error::damaged("an entry has a digest, and is no stamp"));
    };
    let second: Option<i64> = row.get(3)?;
    let appended = second.map(Timestamp::from_second).transpose().map_err(Error::damaged)?;
    Ok(StampRow { position: row.get(0)?, kind, digest: hash(row, 2)?, appended })
}

impl Db {
    /// The stamps at `positions` whose digests are among `digests`, the latest first.
    pub fn stamps_among(
        &self,
        positions: Range<u64>,
        digests: &RangeInclusive<Hash>,
    ) -> Result<Vec<StampRow>> {
        let sql = "SELECT e.position, e.kind, e.digest,
                          (SELECT a.second FROM appended a WHERE a.position <= e.position
                           ORDER BY a.position DESC LIMIT 1)
                   FROM entries e WHERE e.position >= ?1 AND e.position < ?2 AND e.digest >= ?3 AND e.digest <= ?4
                   ORDER BY e.position DESC";
        self.all(sql, params![positions.start, positions.end, digests.start().0, digests.end().0], stamp)
    }

    /// Positions that hold every entry which was appended in these Unix seconds. If the clock was ever set back,
    /// they may hold others too.
    pub fn positions_appended(&self, seconds: Range<i64>) -> Result<Range<u64>> {
        let sql = "SELECT min(position), max(position) FROM appended WHERE second >= ?1 AND second < ?2";
        let bounds = |row: &Row| Ok((row.get::<_, Option<u64>>(0)?, row.get::<_, Option<u64>>(1)?));
        let Some((Some(first), Some(last))) = self.first(sql, params![seconds.start, seconds.end], bounds)?
        else {
            return Ok(0..0);
        };
        let sql = "SELECT position FROM appended WHERE position > ?1 ORDER BY position LIMIT 1";
        let end = self.first(sql, params![last], |row| Ok(row.get(0)?))?;
        Ok(first..end.map_or_else(|| self.size(), Ok)?)
    }
}
