//! Copying every row of one store into an empty one. This makes moves, and backups of a log in PostgreSQL.

use rusqlite::types::{ToSqlOutput, ValueRef};

use super::{Db, Row, connection::as_params, sqlite};
use crate::{Error, Result};

/// The index by spans, which only SQLite has. It is derived anew.
const DIGESTS: &str = "digests";

/// A table that both stores have.
pub(super) struct Shape {
    pub name: String,
    /// The name of each column, and whether it holds text.
    pub columns: Vec<(String, bool)>,
}

impl Shape {
    fn select(&self) -> String {
        let columns: Vec<&str> = self.columns.iter().map(|(name, _)| name.as_str()).collect();
        let order = match self.name.as_str() {
            // These must keep the order of their insertion.
            "registrations" | "reads" => "ORDER BY rowid",
            // SQLite must get these in the order of their keys: see `sqlite/scrub.rs`.
            "entries" | "salts" => "ORDER BY 1",
            _ => "",
        };
        format!("SELECT {} FROM {} {order}", columns.join(", "), self.name)
    }

    fn insert(&self) -> String {
        format!("INSERT INTO {} VALUES ({})", self.name, vec!["?"; self.columns.len()].join(", "))
    }

    /// A row's values, with text as text again. PostgreSQL gives it as bytes.
    fn values<'a>(&self, row: &'a Row) -> Result<Vec<ToSqlOutput<'a>>> {
        let mut values = Vec::with_capacity(self.columns.len());
        for (column, (_, is_text)) in self.columns.iter().enumerate() {
            values.push(ToSqlOutput::Borrowed(match row.get_ref(column)? {
                ValueRef::Blob(bytes) if *is_text => ValueRef::Text(bytes),
                value => value,
            }));
        }
        Ok(values)
    }
}

/// Copies all rows, and then reads them back and compares.
pub(super) fn copy_rows(from: &Db, to: &Db) -> Result<()> {
    for table in sqlite::shapes()?.iter().filter(|table| table.name != DIGESTS) {
        let select = table.select();
        let insert = table.insert();
        // A new store's schema may have come with a row.
        to.execute(&format!("DELETE FROM {}", table.name), [])?;
        let mut sum = 0u128;
        from.each(&select, [], |row| {
            sum = sum.wrapping_add(row.digest()?);
            to.insert(&insert, &*as_params(&table.values(row)?))
        })?;
        to.each(&select, [], |row| {
            sum = sum.wrapping_sub(row.digest()?);
            Ok(())
        })?;
        if sum != 0 {
            return Err(Error::damaged(format_args!("the copy of the table {} differs from it", table.name)));
        }
    }
    to.index_all_digests()
}
