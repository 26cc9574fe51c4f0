//! The seam between the tables' queries and the two stores: a connection, and the few calls that it takes.
//!
//! One SQL text serves both stores. It is SQLite's, kept to what PostgreSQL takes too, and
//! `postgres/sql.rs` lists the few things that are rewritten. Values go in and out as SQLite's types.
//!
//! # What it guarantees
//!
//! A statement sees all earlier ones of its transaction. On PostgreSQL [`Db::insert`] and [`Db::replace`]
//! only queue their row, so that many go in one round trip, and a row that is refused fails a later call.
//! After any failure of the database itself, the whole transaction is lost, and every further call fails.

use std::ops::ControlFlow;

use jiff::Timestamp;
use rusqlite::{Connection, OptionalExtension, ToSql};

use super::{Row, postgres::Session, readers::expect_wanted};
use crate::{Cause, ErrorKind, Result};

/// A connection inside a transaction. Each file under `tables/` adds its queries to this type.
pub(crate) struct Db(pub(super) Backend);

pub(super) enum Backend {
    Sqlite(Connection),
    Postgres(Box<Session>),
}

/// The values for a statement's parameters: `params![…]`, or an array of one type.
pub(super) trait Params {
    fn with<T>(self, work: impl FnOnce(&[&dyn ToSql]) -> T) -> T;
}

impl Params for &[&dyn ToSql] {
    fn with<T>(self, work: impl FnOnce(&[&dyn ToSql]) -> T) -> T {
        work(self)
    }
}

/// Only one type of empty array counts, so that the compiler can tell what `[]` is.
impl Params for [&dyn ToSql; 0] {
    fn with<T>(self, work: impl FnOnce(&[&dyn ToSql]) -> T) -> T {
        work(&[])
    }
}

macro_rules! params_for_arrays {
    ($($length:literal)*) => {$(
        impl<V: ToSql> Params for [V; $length] {
            fn with<T>(self, work: impl FnOnce(&[&dyn ToSql]) -> T) -> T {
                work(&self.each_ref().map(|value| value as &dyn ToSql))
            }
        }
    )*};
}
params_for_arrays!(1 2 3 4 5 6 7);

/// Values of one type, as a statement takes them.
pub(super) fn as_params<V: ToSql>(values: &[V]) -> Vec<&dyn ToSql> {
    values.iter().map(|value| value as &dyn ToSql).collect()
}

/// The statement that inserts a row, or overwrites the one that has the same `key`. Both lists of columns
/// are in the table's order, with the key first.
pub(super) fn upsert(table: &str, key: &[&str], others: &[&str]) -> String {
    let values = vec!["?"; key.len() + others.len()].join(", ");
    let changes: Vec<String> = others.iter().map(|column| format!("{column} = excluded.{column}")).collect();
    let columns = [key, others].concat().join(", ");
    format!(
        "INSERT INTO {table} ({columns}) VALUES ({values}) ON CONFLICT ({}) DO UPDATE SET {}",
        key.join(", "),
        changes.join(", ")
    )
}

impl Db {
    /// Runs a statement, and returns the number of rows that it changed.
    pub(super) fn execute(&self, sql: &str, params: impl Params) -> Result<usize> {
        params.with(|params| match &self.0 {
            Backend::Sqlite(connection) => Ok(connection.prepare_cached(sql)?.execute(params)?),
            Backend::Postgres(session) => Ok(session.run(sql, params)?.changed),
        })
    }

    /// Runs one statement for each list of values, in one round trip, and returns what each changed.
    pub(super) fn execute_each(&self, sql: &str, rows: &[&[&dyn ToSql]]) -> Result<Vec<usize>> {
        match &self.0 {
            Backend::Sqlite(_) => rows.iter().map(|params| self.execute(sql, *params)).collect(),
            Backend::Postgres(session) => session.run_each(sql, rows),
        }
    }

    /// Runs an `INSERT … VALUES (…)` whose values are parameters or constants.
    pub(super) fn insert(&self, sql: &str, params: impl Params) -> Result<()> {
        self.replace(sql, 0, params)
    }

    /// Runs an upsert, or an `UPDATE` of one row, that overwrites whatever an earlier call with the same
    /// `sql` and the same key wrote. The key is the first `key_length` parameters.
    pub(super) fn replace(&self, sql: &str, key_length: usize, params: impl Params) -> Result<()> {
        match &self.0 {
            Backend::Sqlite(_) => self.execute(sql, params).map(|_| ()),
            Backend::Postgres(session) => params.with(|params| session.queue_row(sql, key_length, params)),
        }
    }

    /// Reads the first row of a query, if there is one.
    pub(super) fn first<T>(
        &self,
        sql: &str,
        params: impl Params,
        read: impl FnOnce(&Row) -> Result<T>,
    ) -> Result<Option<T>> {
        expect_wanted()?;
        params.with(|params| match &self.0 {
            Backend::Sqlite(connection) => {
                let mut query = connection.prepare_cached(sql)?;
                query.query_row(params, |row| Ok(read(&Row::Sqlite(row)))).optional()?.transpose()
            }
            Backend::Postgres(session) => {
                session.run_for_first(sql, params)?.iter().next().map(|row| read(&row)).transpose()
            }
        })
    }

    /// Reads every row of a query.
    pub(super) fn all<T>(
        &self,
        sql: &str,
        params: impl Params,
        mut read: impl FnMut(&Row) -> Result<T>,
    ) -> Result<Vec<T>> {
        expect_wanted()?;
        params.with(|params| match &self.0 {
            Backend::Sqlite(connection) => connection
                .prepare_cached(sql)?
                .query_and_then(params, |row| read(&Row::Sqlite(row)))?
                .collect(),
            Backend::Postgres(session) => session.run(sql, params)?.iter().map(|row| read(&row)).collect(),
        })
    }

    /// Gives each row of a query to `visit`, and keeps few in memory.
    pub(super) fn each(
        &self,
        sql: &str,
        params: impl Params,
        mut visit: impl FnMut(&Row) -> Result<()>,
    ) -> Result<()> {
        self.each_until(sql, params, |row| visit(row).map(ControlFlow::Continue)).map(|_| ())
    }

    /// As [`Db::each`], until `visit` has had enough. Returns whether it had.
    pub(super) fn each_until(
        &self,
        sql: &str,
        params: impl Params,
        mut visit: impl FnMut(&Row) -> Result<ControlFlow<()>>,
    ) -> Result<bool> {
        expect_wanted()?;
        params.with(|params| match &self.0 {
            Backend::Sqlite(connection) => {
                let mut query = connection.prepare_cached(sql)?;
                let mut rows = query.query(params)?;
                while let Some(row) = rows.next()? {
                    if visit(&Row::Sqlite(row))?.is_break() {
                        return Ok(true);
                    }
                }
                Ok(false)
            }
            Backend::Postgres(session) => session.walk(sql, params, &mut visit),
        })
    }

    /// The number in the first column of the first row, or 0 if there is no row.
    pub(super) fn number(&self, sql: &str, params: impl Params) -> Result<u64> {
        Ok(self.first(sql, params, |row| Ok(row.get(0)?))?.unwrap_or(0))
    }

    /// The time by the clock that all of the store's users share. On PostgreSQL that is the database's, and
    /// it stands still during a transaction.
    pub fn now(&self) -> Timestamp {
        match &self.0 {
            Backend::Sqlite(_) => Timestamp::now(),
            Backend::Postgres(session) => session.now(),
        }
    }

    /// Whether the store is PostgreSQL, which nodes on several machines can share.
    pub fn is_shared(&self) -> bool {
        self.session().is_some()
    }

    /// Does `work` inside the current write, and undoes only what `work` wrote if it fails.
    ///
    /// The inner result is that of `work`. An outer error means that the whole write is lost.
    pub fn attempt<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<Result<T>> {
        if let Some(session) = self.session() {
            return session.attempt(work);
        }
        self.execute("SAVEPOINT attempt", [])?;
        let outcome = work();
        if let Err(error) = &outcome {
            self.execute("ROLLBACK TO attempt", []).map_err(|_| error.clone())?;
        }
        self.execute("RELEASE attempt", [])?;
        Ok(outcome)
    }

    pub(super) fn commit(&self) -> Result<()> {
        match &self.0 {
            Backend::Sqlite(_) => self.execute("COMMIT", []).map(|_| ()),
            Backend::Postgres(session) => session.commit(),
        }
    }

    /// The connection itself, for what only SQLite has.
    pub(super) fn sqlite(&self) -> Result<&Connection> {
        match &self.0 {
            Backend::Sqlite(connection) => Ok(connection),
            Backend::Postgres(_) => {
                Err(ErrorKind::Usage.error(Cause::StoreFailed, "this needs a log in SQLite"))
            }
        }
    }

    /// The session itself, for what only PostgreSQL has.
    pub(super) fn session(&self) -> Option<&Session> {
        match &self.0 {
            Backend::Sqlite(_) => None,
            Backend::Postgres(session) => Some(session),
        }
    }
}
