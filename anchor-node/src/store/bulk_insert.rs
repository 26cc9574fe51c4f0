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
    rows_per_statement: usize,
    /// The statement for that many rows, once it has been needed.
    statement: Option<String>,
    waiting: Vec<[ToSqlOutput<'a>; N]>,
}

pub(super) fn blob(hash: &Hash) -> ToSqlOutput<'_> {
    ToSqlOutput::Borrowed(ValueRef::Blob(&hash.0))
}

impl<'a, const N: usize> BulkInsert<'a, N> {
    pub fn new(db: &'a Db, table: &'static str) -> Self {
        // On PostgreSQL the session's queue combines the rows.
        let rows_per_statement = if db.is_shared() { 1 } else { ROWS_PER_STATEMENT };
        Self { db, table, rows_per_statement, statement: None, waiting: Vec::new() }
    }

    pub fn push(&mut self, row: [ToSqlOutput<'a>; N]) -> Result<()> {
        self.waiting.push(row);
        if self.waiting.len() == self.rows_per_statement {
            let sql = self.statement.get_or_insert_with(|| statement(self.table, N, self.rows_per_statement));
            self.db.insert(sql, &*as_params(self.waiting.as_flattened()))?;
            self.waiting.clear();
        }
        Ok(())
    }

    pub fn finish(self) -> Result<()> {
        if self.waiting.is_empty() {
            return Ok(());
        }
        // The rest go one by one, so that only two statements need to be prepared.
        let sql = statement(self.table, N, 1);
        self.waiting.iter().try_for_each(|row| self.db.insert(&sql, &*as_params(row)))
    }
}

fn statement(table: &str, columns: usize, rows: usize) -> String {
    let values = format!("({}?),", "?,".repeat(columns - 1)).repeat(rows);
    // With OR FAIL, SQLite keeps no journal for the statement. The writer undoes a failed job anyway.
    ["INSERT OR FAIL INTO ", table, " VALUES ", values.trim_end_matches(',')].concat()
}
