//! Inserting many rows. One statement for many rows is a third faster than one for each.

use peaklog_prover::Hash;
use rusqlite::types::{ToSqlOutput, ValueRef};

use super::{Db, connection::as_params};
use crate::Result;

const ROWS_PER_STATEMENT: usize = 50;

/// Rows of `N` columns on their way into a table. Not all are there until [`BulkInsert::finish`].
pub(super) struct BulkInsert<'a, const N: usize> {
    db: &'a Db,
    table: &'static str,
    waiting: Vec<[ToSqlOutput<'a>; N]>,
}

pub(super) fn blob(hash: &Hash) -> ToSqlOutput<'_> {
    ToSqlOutput::Borrowed(ValueRef::Blob(&hash.0))
}

impl<'a, const N: usize> BulkInsert<'a, N> {
    pub fn new(db: &'a Db, table: &'static str) -> Self {
        Self { db, table, waiting: Vec::new() }
    }

    pub fn push(&mut self, row: [ToSqlOutput<'a>; N]) -> Result<()> {
        self.waiting.push(row);
        // On PostgreSQL the session's queue combines the rows.
        if self.waiting.len() == ROWS_PER_STATEMENT || self.db.is_shared() {
            self.insert(&self.waiting)?;
            self.waiting.clear();
        }
        Ok(())
    }

    pub fn finish(self) -> Result<()> {
        // The rest go one by one, so that only two statements need to be prepared.
        for row in self.waiting.chunks(1) {
            self.insert(row)?;
        }
        Ok(())
    }

    fn insert(&self, rows: &[[ToSqlOutput; N]]) -> Result<()> {
        let row = format!("({})", ["?"; N].join(","));
        // With OR FAIL, SQLite keeps no journal for the statement. The writer undoes a failed job anyway.
        let sql = format!("INSERT OR FAIL INTO {} VALUES {}", self.table, vec![&*row; rows.len()].join(","));
        self.db.insert(&sql, &*as_params(rows.as_flattened()))
    }
}
