//! Checksums over the columns that no hash binds, such as the times of a run. They show damage, and not an
//! edit by someone who can compute them.

use rusqlite::{ToSql, params, types::ValueRef};

use crate::{
    Result,
    store::{
        Db, Params, Row,
        row::{OwnedValue, hash_of_values},
    },
};

/// Some columns of a table, and the column that holds their checksum.
struct Guarded {
    table: &'static str,
    /// The column that tells its rows apart.
    key: &'static str,
    checksum: &'static str,
    /// In the order in which they are hashed.
    columns: &'static str,
}

/// A read has two checksums, so that repeating it can overwrite the second without reading the row.
const GUARDED: &[Guarded] = &[
    Guarded {
        table: "runs",
        key: "id",
        checksum: "checksum",
        columns: "coverage, unlisted, opened, touched, waiting_since, seal_at",
    },
    Guarded { table: "reads", key: "rowid", checksum: "checksum", columns: "after, first, first_moment" },
    Guarded { table: "reads", key: "rowid", checksum: "last_checksum", columns: "last, last_moment" },
];

/// The checksum of a row's guarded values.
pub(in crate::store) fn checksum(values: &[ValueRef]) -> i32 {
    hash_of_values(values) as i32
}

/// A number that may be null, as [`checksum`] takes it.
pub(in crate::store) fn number(value: impl Into<Option<i64>>) -> ValueRef<'static> {
    value.into().map_or(ValueRef::Null, ValueRef::Integer)
}

impl Guarded {
    /// Gives `visit` each row under `condition` whose checksum is wrong, with the right one. The row's key is
    /// its first column.
    fn each_wrong(
        &self,
        db: &Db,
        condition: &str,
        params: impl Params,
        mut visit: impl FnMut(&Row, i32) -> Result<()>,
    ) -> Result<()> {
        let Self { table, key, checksum: stored, columns } = self;
        db.each(&format!("SELECT {key}, {stored}, {columns} FROM {table} WHERE {condition}"), params, |row| {
            let values: Result<Vec<_>, _> = (2..row.width()).map(|column| row.get_ref(column)).collect();
            let right = checksum(&values?);
            if row.get_ref(1)? == number(i64::from(right)) { Ok(()) } else { visit(row, right) }
        })
    }

    fn renew(&self, db: &Db, condition: &str, params: impl Params) -> Result<()> {
        let sql = format!("UPDATE {} SET {} = ?2 WHERE {} = ?1", self.table, self.checksum, self.key);
        self.each_wrong(db, condition, params, |row, right| {
            let key = OwnedValue::from(row.get_ref(0)?);
            db.replace(&sql, 1, params![key, right])
        })
    }
}

/// A row that does not match its checksum.
pub(crate) struct WrongChecksum {
    guarded: &'static Guarded,
    key: OwnedValue,
}

impl WrongChecksum {
    pub fn table(&self) -> &'static str {
        self.guarded.table
    }

    pub(super) fn renew(&self, db: &Db) -> Result<()> {
        self.guarded.renew(db, &format!("{} = ?", self.guarded.key), [&self.key])
    }
}

impl Db {
    /// Gives `visit` each row that does not match its checksum.
    pub fn each_wrong_checksum(&self, mut visit: impl FnMut(WrongChecksum) -> Result<()>) -> Result<()> {
        GUARDED.iter().try_for_each(|guarded| {
            guarded.each_wrong(self, "TRUE", [], |row, _| {
                visit(WrongChecksum { guarded, key: row.get_ref(0)?.into() })
            })
        })
    }

    /// Gives the rows of `table` under `condition` the checksums of what they hold now.
    pub(in crate::store) fn renew_checksums_where(
        &self,
        table: &str,
        condition: &str,
        params: &[&dyn ToSql],
    ) -> Result<()> {
        let mut of_table = GUARDED.iter().filter(|guarded| guarded.table == table);
        of_table.try_for_each(|guarded| guarded.renew(self, condition, params))
    }

    /// Gives every row the checksum of what it holds now.
    pub fn renew_checksums(&self) -> Result<()> {
        GUARDED.iter().try_for_each(|guarded| guarded.renew(self, "TRUE", []))
    }
}

/// Whether a table has checksums.
pub(in crate::store) fn has_checksums(table: &str) -> bool {
    GUARDED.iter().any(|guarded| guarded.table == table)
}
