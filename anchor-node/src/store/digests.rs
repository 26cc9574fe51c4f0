//! Finding a stamp by its digest.
//!
//! One B-tree on random keys slows as it grows. So each span of 65,536 positions has its own range of keys,
//! and appends only ever touch the last. A key is one integer, which SQLite compares fastest:
//!
//! ```text
//! | span: 23 bits | the digest's first 24 bits | place in the span: 16 bits |
//! ```
//!
//! SQLite's largest file is full long before the spans run out.

use peaklog_prover::{Hash, Hex, Kind, StampKind};
use rusqlite::params;

use super::{Db, rows::Rows};
use crate::Result;

const SPAN: u64 = 1 << 16;

pub(super) fn key(position: u64, digest: &Hash) -> i64 {
    let [a, b, c, ..] = digest.0;
    ((position / SPAN) << 40 | u64::from_be_bytes([0, 0, 0, a, b, c, 0, 0]) | (position % SPAN)) as i64
}

impl Db {
    pub(super) fn index_digests(&self, mut keys: Vec<i64>) -> Result<()> {
        keys.sort_unstable();
        let mut rows = Rows::into(self, "digests");
        keys.into_iter().try_for_each(|key| rows.push([key.into()]))?;
        rows.finish()
    }

    /// Without the digest, this searches the position's whole span.
    pub(super) fn unindex_digest(&self, position: u64, digest: Option<&Hash>) -> Result<()> {
        let bounds = [Hash::ZERO, Hex([0xff; 32])].map(|bound| key(position, digest.unwrap_or(&bound)));
        self.execute("DELETE FROM digests WHERE key BETWEEN ?1 AND ?2 AND key % 65536 = ?1 % 65536", bounds)
            .map(|_| ())
    }

    /// The position of the earliest stamp of `digest`. Probes each span once.
    pub fn find_stamp(&self, digest: &Hash, kind: Option<StampKind>) -> Result<Option<u64>> {
        let mut probe = self.0.prepare_cached(
            "SELECT position FROM digests CROSS JOIN entries ON position = ?1 + key - ?2
             WHERE key BETWEEN ?2 AND ?2 + 65535 AND digest = ?3 AND (?4 IS NULL OR kind = ?4) ORDER BY key",
        )?;
        let kind = kind.map(|kind| Kind::Stamp(kind).byte());
        for start in (0..self.size()?).step_by(SPAN as usize) {
            if let Some(row) = probe.query(params![start, key(start, digest), digest.0, kind])?.next()? {
                return Ok(Some(row.get(0)?));
            }
        }
        Ok(None)
    }
}
