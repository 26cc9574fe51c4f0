//! A connection to the database, and the few calls through which the tables' queries run.

use jiff::Timestamp;
use peaklog_prover::{Hash, Hex};
use rusqlite::{Connection, OptionalExtension, Params, Row};

use crate::{Error, Result};

/// A connection inside a transaction. Each file under `tables/` adds its queries to this type.
pub(crate) struct Db(pub(super) Connection);

impl Db {
    /// Runs a statement, and returns the number of rows that it changed.
    pub(super) fn execute(&self, sql: &str, params: impl Params) -> Result<usize> {
        Ok(self.0.prepare_cached(sql)?.execute(params)?)
    }

    /// Reads the first row of a query, if there is one.
    pub(super) fn first<T>(
        &self,
        sql: &str,
        params: impl Params,
        read: impl FnOnce(&Row) -> Result<T>,
    ) -> Result<Option<T>> {
        self.0.prepare_cached(sql)?.query_row(params, |row| Ok(read(row))).optional()?.transpose()
    }

    /// Reads every row of a query.
    pub(super) fn all<T>(
        &self,
        sql: &str,
        params: impl Params,
        read: impl FnMut(&Row) -> Result<T>,
    ) -> Result<Vec<T>> {
        self.0.prepare_cached(sql)?.query_and_then(params, read)?.collect()
    }

    /// Gives each row of a query to `visit`, and keeps none in memory.
    pub(super) fn each(
        &self,
        sql: &str,
        params: impl Params,
        visit: impl FnMut(&Row) -> Result<()>,
    ) -> Result<()> {
        self.0.prepare_cached(sql)?.query_and_then(params, visit)?.collect()
    }

    /// The number in the first column of the first row, or 0 if there is no row.
    pub(super) fn number(&self, sql: &str, params: impl Params) -> Result<u64> {
        Ok(self.first(sql, params, |row| Ok(row.get(0)?))?.unwrap_or(0))
    }

    /// The time by the clock that all of the store's users share.
    pub fn now(&self) -> Timestamp {
        Timestamp::now()
    }

    pub(super) fn is_in_transaction(&self) -> bool {
        !self.0.is_autocommit()
    }

    /// Does `work` inside the current write, and undoes only what `work` wrote if it fails.
    ///
    /// The inner result is that of `work`. An outer error means that the whole write is lost.
    pub fn attempt<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<Result<T>> {
        self.execute("SAVEPOINT attempt", [])?;
        let outcome = work();
        if let Err(error) = &outcome {
            self.execute("ROLLBACK TO attempt", []).map_err(|_| error.clone())?;
        }
        self.execute("RELEASE attempt", [])?;
        Ok(outcome)
    }
}

/// The hash in a column.
pub(super) fn hash(row: &Row, column: usize) -> Result<Hash> {
    Ok(Hex(row.get(column)?))
}

/// The time in a column of Unix microseconds.
pub(super) fn time(row: &Row, column: usize) -> Result<Timestamp> {
    Timestamp::from_microsecond(row.get(column)?).map_err(Error::damaged)
}

/// As [`time`], for a column that may be null.
pub(super) fn optional_time(row: &Row, column: usize) -> Result<Option<Timestamp>> {
    let micros: Option<i64> = row.get(column)?;
    micros.map(Timestamp::from_microsecond).transpose().map_err(Error::damaged)
}
