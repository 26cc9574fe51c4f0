//! The file's own structure: its schema, its B-trees and its indexes.

use rusqlite::{Connection, ErrorCode};

use super::schema;
use crate::{
    Error, ErrorKind, Result,
    store::{Db, Store, Table, connection::Backend, copy::Shape, tables::has_checksums},
};

/// A row of `sqlite_schema`. An index that a constraint brings has no `sql`.
#[derive(PartialEq)]
struct Definition {
    kind: String,
    name: String,
    table: String,
    sql: Option<String>,
}

fn new_store() -> Result<Db> {
    let fresh = Db(Backend::Sqlite(Connection::open_in_memory()?));
    schema::migrate(&fresh)?;
    Ok(fresh)
}

/// The definitions of a new store, each table before its indexes.
fn expected() -> Result<Vec<Definition>> {
    new_store()?.definitions()
}

/// The tables of a new store, with their columns.
pub(in crate::store) fn shapes() -> Result<Vec<Shape>> {
    let fresh = new_store()?;
    let mut shapes = Vec::new();
    for Definition { name, .. } in fresh.definitions()?.into_iter().filter(|found| found.kind == "table") {
        let sql = "SELECT name, type = 'TEXT' FROM pragma_table_info(?)";
        let columns = fresh.all(sql, [&name], |row| Ok((row.get(0)?, row.get(1)?)))?;
        shapes.push(Shape { name, columns });
    }
    Ok(shapes)
}

impl Store {
    /// The database's name, for messages that quote it.
    pub const ENGINE: &str = "SQLite";

    /// Whether a table has columns that no hash binds. Damage to those shows in a checksum, or in a *twin
    /// index*, which is a second copy that the integrity check compares. Neither tells what the value was.
    pub fn has_unbound_columns(table: &str) -> Result<bool> {
        let is_twin = |index: &Definition| index.table == table && index.name.ends_with("_twin");
        Ok(has_checksums(table) || expected()?.iter().any(is_twin))
    }

    /// Writes every page anew from the live rows alone.
    pub(super) fn vacuum(&self) -> Result<()> {
        let Some(file) = self.file() else { return Ok(()) };
        Ok(file.connect_to_write()?.sqlite()?.execute_batch("VACUUM")?)
    }
}

impl Db {
    fn definitions(&self) -> Result<Vec<Definition>> {
        self.all("SELECT type, name, tbl_name, sql FROM sqlite_schema ORDER BY rowid", [], |row| {
            Ok(Definition { kind: row.get(0)?, name: row.get(1)?, table: row.get(2)?, sql: row.get(3)? })
        })
    }

    /// The tables and indexes that are missing, or not defined as a new store's are.
    pub fn misdefined(&self) -> Result<Vec<String>> {
        let found = self.definitions()?;
        Ok(expected()?
            .into_iter()
            .filter(|wanted| !found.contains(wanted))
            .map(|wanted| wanted.name)
            .collect())
    }

    /// The first problem that SQLite's integrity check finds in the file.
    pub fn integrity_problem(&self) -> Result<Option<String>> {
        self.first_problem("PRAGMA integrity_check(1)")
    }

    /// Whether the B-trees are sound, each in itself. An index may still differ from its table.
    pub fn has_sound_pages(&self) -> Result<bool> {
        Ok(self.first_problem("PRAGMA quick_check(1)")?.is_none())
    }

    /// Builds the indexes of these tables again. Returns false if their rows break a constraint.
    pub fn reindex(&self, tables: &[String]) -> Result<bool> {
        for table in tables {
            match self.sqlite()?.execute_batch(&format!("REINDEX main.{table}")) {
                Err(error) if error.sqlite_error_code() == Some(ErrorCode::ConstraintViolation) => {
                    return Ok(false);
                }
                outcome => outcome?,
            }
        }
        Ok(true)
    }

    /// Each table that fails the integrity check, itself or in an index, with its first problem.
    pub fn integrity_problems_by_table(&self) -> Result<Vec<(String, String)>> {
        let mut problems = Vec::new();
        if self.is_shared() {
            return Ok(problems);
        }
        for Definition { name, .. } in expected()?.into_iter().filter(|wanted| wanted.kind == "table") {
            if let Some(problem) = self.problem_in_table(&name)? {
                problems.push((name, problem));
            }
        }
        Ok(problems)
    }

    pub(super) fn problem_in_table(&self, table: &str) -> Result<Option<String>> {
        self.first_problem(&format!("PRAGMA integrity_check({table})"))
    }

    fn first_problem(&self, pragma: &str) -> Result<Option<String>> {
        match self.first(pragma, [], |row| Ok(row.get::<_, String>(0)?)) {
            // A line that starts with stars only names the database.
            Ok(Some(report)) if report != "ok" => {
                Ok(report.lines().find(|line| !line.starts_with("***")).map(Into::into))
            }
            Ok(_) => Ok(None),
            Err(error) if error.kind == ErrorKind::Invalid => Ok(Some("it cannot be read".into())),
            Err(error) => Err(error),
        }
    }

    /// Builds every index anew, and leaves the derived tables empty. The old B-trees are only deleted
    /// from the schema, since dropping a broken one could free another's pages. A vacuum reclaims them.
    pub fn renew_structure(&self) -> Result<()> {
        let is_derived = |wanted: &Definition| Table::WHOLLY_DERIVED.iter().any(|t| t.name() == wanted.table);
        let (renewed, kept): (Vec<_>, Vec<_>) = expected()?
            .into_iter()
            .partition(|wanted| is_derived(wanted) || (wanted.kind == "index" && wanted.sql.is_some()));
        let constraint_indexes: Vec<_> = kept.iter().filter(|kept| kept.kind == "index").collect();
        // No statement creates the index of a constraint, and `REINDEX` fails on a broken B-tree. So each
        // takes over the empty B-tree of a new table without rowids, which has the form of an index.
        for Definition { name, .. } in &constraint_indexes {
            self.sqlite()?
                .execute_batch(&format!("CREATE TABLE new_{name} (a PRIMARY KEY) WITHOUT ROWID"))?;
        }
        self.sqlite()?.execute_batch("PRAGMA writable_schema = ON")?;
        for Definition { name, table, .. } in &constraint_indexes {
            let take_over = "UPDATE sqlite_schema SET type = 'index', name = ?1, tbl_name = ?2, sql = NULL
                             WHERE name = 'new_' || ?1";
            self.sqlite()?.execute("DELETE FROM sqlite_schema WHERE name = ?", [name])?;
            self.sqlite()?.execute(take_over, [name, table])?;
        }
        for Definition { name, .. } in &renewed {
            self.sqlite()?.execute("DELETE FROM sqlite_schema WHERE name = ?", [name])?;
        }
        for Definition { name, sql, .. } in &kept {
            self.sqlite()?.execute("UPDATE sqlite_schema SET sql = ? WHERE name = ?", (sql, name))?;
        }
        self.sqlite()?.execute_batch("PRAGMA writable_schema = RESET")?;
        self.sqlite()?.flush_prepared_statement_cache();

        let reindex = constraint_indexes.iter().map(|index| format!("REINDEX {}", index.name));
        for sql in renewed.into_iter().filter_map(|renewed| renewed.sql).chain(reindex) {
            self.sqlite()?.execute_batch(&sql).map_err(|error| match error.sqlite_error_code() {
                Some(ErrorCode::ConstraintViolation | ErrorCode::Unknown) => Error::damaged(error),
                _ => error.into(),
            })?;
        }
        Ok(())
    }
}
