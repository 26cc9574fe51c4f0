//! Inserting many rows. One statement for many saves a third of the time.

use peaklog_prover::Hash;
use rusqlite::{
    params_from_iter,
    types::{ToSqlOutput, ValueRef},
};

use super::Db;
use crate::Result;

const AT_ONCE: usize = 50;

/// Rows of `N` columns on their way into a table. Not all are there until [`Rows::finish`].
pub(super) struct Rows<'a, const N: usize> {
    db: &'a Db,
    table: &'static str,
    waiting: Vec<[ToSqlOutput<'a>; N]>,
}

pub(super) fn blob(hash: &Hash) -> ToSqlOutput<'_> {
    ToSqlOutput::Borrowed(ValueRef::Blob(&hash.0))
}

impl<'a, const N: usize> Rows<'a, N> {
    pub fn into(db: &'a Db, table: &'static str) -> Self {
        Self { db, table, waiting: Vec::new() }
    }

    pub fn push(&mut self, row: [ToSqlOutput<'a>; N]) -> Result<()> {
        self.waiting.push(row);
        if self.waiting.len() == AT_ONCE {
            self.insert(&self.waiting)?;
            self.waiting.clear();
        }
        Ok(())
    }

    pub fn finish(self) -> Result<()> {
        self.waiting.chunks(1).try_for_each(|row| self.insert(row))
    }

    fn insert(&self, rows: &[[ToSqlOutput; N]]) -> Result<()> {
        let row = format!("({})", ["?"; N].join(","));
        // OR FAIL spares the statement a journal of its own: the writer undoes a job that fails.
        let sql = format!("INSERT OR FAIL INTO {} VALUES {}", self.table, vec![&*row; rows.len()].join(","));
        self.db.execute(&sql, params_from_iter(rows.as_flattened())).map(|_| ())
    }
}
