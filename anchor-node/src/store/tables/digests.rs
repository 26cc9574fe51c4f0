//! Finding a stamp by its digest.
//!
//! One B-tree on random keys slows as it grows. So each span of 65,536 positions has its own range of keys,
//! and appends only ever touch the last. A key is one integer, which SQLite compares fastest:
//!
//! ```text
//! | span: 23 bits | the digest's first 24 bits | place in the span: 16 bits |
//! ```
//!
//! SQLite's largest file is full long before the spans run out. PostgreSQL has an ordinary index instead.

use peaklog_prover::{Hash, Hex, Kind, StampKind};
use rusqlite::params;

use crate::{
    Result,
    store::{Db, bulk_insert::BulkInsert},
};

const SPAN: u64 = 1 << 16;

pub(super) fn key(position: u64, digest: &Hash) -> i64 {
    let [a, b, c, ..] = digest.0;
    let span = position / SPAN;
    let prefix = u64::from(u32::from_be_bytes([0, a, b, c]));
    let place = position % SPAN;
    (span << 40 | prefix << 16 | place) as i64
}

impl Db {
    pub(super) fn index_digests(&self, mut keys: Vec<i64>) -> Result<()> {
        if self.is_shared() {
            return Ok(());
        }
        keys.sort_unstable();
        let mut rows = BulkInsert::new(self, "digests");
        for key in keys {
            rows.push([key.into()])?;
        }
        rows.finish()
    }

    /// Fills the index of a store whose entries were copied into it.
    pub(in crate::store) fn index_all_digests(&self) -> Result<()> {
        if self.is_shared() {
            return Ok(());
        }
        for start in (0..self.size()?).step_by(SPAN as usize) {
            let sql = "SELECT position, digest FROM entries WHERE position >= ? AND position < ? AND digest IS NOT NULL";
            self.index_digests(
                self.all(sql, [start, start + SPAN], |row| Ok(key(row.get(0)?, &Hex(row.get(1)?))))?,
            )?;
        }
        Ok(())
    }

    /// The lowest key that a new stamp can get.
    pub(in crate::store) fn first_key_of_last_span(&self) -> Result<i64> {
        Ok(key(self.size()? / SPAN * SPAN, &Hash::ZERO))
    }

    /// Takes a stamp out of the index.
    pub(super) fn unindex_digest(&self, position: u64) -> Result<()> {
        if self.is_shared() {
            return Ok(());
        }
        let sql = "SELECT digest FROM entries WHERE position = ?";
        let digest = self.first(sql, [position], |row| Ok(row.get(0).map_or(Hash::ZERO, Hex)))?;
        let key_by_digest = key(position, &digest.unwrap_or(Hash::ZERO));
        if self.execute("DELETE FROM digests WHERE key = ?", [key_by_digest])? == 0 {
            // The digest or the key is damaged, so the position's whole span is searched.
            let sql = "DELETE FROM digests WHERE key BETWEEN ?1 AND ?2 AND key % 65536 = ?1 % 65536";
            self.execute(sql, [key(position, &Hash::ZERO), key(position, &Hex([0xff; 32]))])?;
        }
        Ok(())
    }

    /// The position of the earliest stamp of `digest`. It takes one query for each span.
    pub fn find_stamp(&self, digest: &Hash, kind: Option<StampKind>) -> Result<Option<u64>> {
        let kind = kind.map(|kind| Kind::Stamp(kind).byte());
        if self.is_shared() {
            let sql = "SELECT position FROM entries WHERE digest = ?1 AND (?2 IS NULL OR kind = ?2) ORDER BY position";
            return self.first(sql, params![digest.0, kind], |row| Ok(row.get(0)?));
        }
        let mut probe = self.sqlite()?.prepare_cached(
            "SELECT position FROM digests CROSS JOIN entries ON position = ?1 + key - ?2
             WHERE key BETWEEN ?2 AND ?2 + 65535 AND digest = ?3 AND (?4 IS NULL OR kind = ?4) ORDER BY key",
        )?;
        for start in (0..self.size()?).step_by(SPAN as usize) {
            if let Some(row) = probe.query(params![start, key(start, digest), digest.0, kind])?.next()? {
                return Ok(Some(row.get(0)?));
            }
        }
        Ok(None)
    }
}
