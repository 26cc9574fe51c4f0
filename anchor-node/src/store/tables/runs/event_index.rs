//! The index of events, which finds an event by its role and a key. Its table is named `marks`.

use std::ops::Range;

use rusqlite::params;

use crate::{
    Result,
    store::{Db, Row, TreeId},
};

/// Why an event is in the index, and so what its key is. The numbers are stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Role {
    /// A `commit`, by its name in lower case.
    Commit = 1,
    /// A `commit`, by its patch id.
    Patch = 2,
    /// A `rewrite`, by its `new`.
    RewriteTo = 3,
    /// A `rewrite`, by each of its `old`.
    RewriteFrom = 4,
    /// An event with `writes`. No key.
    Writes = 7,
    /// An `intent`, by the canonical JSON of its `id`.
    Intent = 8,
    /// An `outcome`, by the canonical JSON of its `intent`.
    Outcome = 9,
    /// An `end_user`. No key, since the name must not be stored.
    EndUser = 16,
}

/// A row of the index.
#[derive(Clone, Debug)]
pub(crate) struct IndexedEvent {
    pub run: TreeId,
    pub seq: u64,
    /// Empty if there is none.
    pub key: String,
}

fn indexed(row: &Row) -> Result<IndexedEvent> {
    Ok(IndexedEvent { run: TreeId(row.get(0)?), seq: row.get(1)?, key: row.get(2)? })
}

impl Db {
    pub fn index_event(&self, run: TreeId, seq: u64, role: Role, key: &str) -> Result<()> {
        let sql = "INSERT INTO marks VALUES (?, ?, ?, ?) ON CONFLICT DO NOTHING";
        self.insert(sql, params![run.0, role as u8, seq, key])
    }

    /// A run's events of one role among `seqs`, in order.
    pub fn indexed_in_run(&self, run: TreeId, role: Role, seqs: Range<u64>) -> Result<Vec<IndexedEvent>> {
        let sql = "SELECT run, seq, key FROM marks WHERE run = ? AND role = ? AND seq >= ? AND seq < ? ORDER BY seq, key";
        self.all(sql, params![run.0, role as u8, seqs.start, seqs.end], indexed)
    }

    /// The events with this role and key, in any run.
    pub fn indexed_by_key(&self, role: Role, key: &str) -> Result<Vec<IndexedEvent>> {
        let sql = "SELECT run, seq, key FROM marks INDEXED BY marks_by_key WHERE role = ?1 AND key = ?2 AND key != ''
                   /*postgres AND substr(key, 1, 512) = substr(?2, 1, 512)*/ ORDER BY run, seq";
        self.all(sql, params![role as u8, key], indexed)
    }

    /// The first few distinct keys that start with `prefix`.
    pub fn index_keys_starting(&self, role: Role, prefix: &str) -> Result<Vec<String>> {
        let sql = "SELECT DISTINCT key FROM marks INDEXED BY marks_by_key
                   WHERE role = ?1 AND key >= ?2 AND key < ?3 AND key != ''
                   /*postgres AND substr(key, 1, 512) BETWEEN substr(?2, 1, 512) AND ?3*/ ORDER BY key LIMIT 8";
        self.all(sql, params![role as u8, prefix, format!("{prefix}{}", char::MAX)], |row| Ok(row.get(0)?))
    }
}
