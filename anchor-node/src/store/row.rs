//! A row of a query's result, from either store.

use jiff::Timestamp;
use peaklog_prover::{Hash, Hex};
use rusqlite::{
    Error as BadValue, ToSql,
    types::{FromSql, FromSqlError, ToSqlOutput, ValueRef},
};

use super::postgres::Value;
use crate::{Error, Result};

pub(super) enum Row<'a> {
    Sqlite(&'a rusqlite::Row<'a>),
    /// The names of the columns, and their values. PostgreSQL keeps text as bytes.
    Postgres(&'a [String], &'a [Value]),
}

/// A column's position, counted from 0, or its name.
pub(super) trait Column: rusqlite::RowIndex + Copy {
    fn position(self, names: &[String]) -> Option<usize>;
}

impl Column for usize {
    fn position(self, names: &[String]) -> Option<usize> {
        (self < names.len()).then_some(self)
    }
}

impl Column for &str {
    fn position(self, names: &[String]) -> Option<usize> {
        names.iter().position(|name| name == self)
    }
}

impl Row<'_> {
    /// The value in a column. One of another type is an error, which counts as damage.
    pub fn get<C: Column, T: FromSql>(&self, column: C) -> Result<T, BadValue> {
        let value = match self {
            Self::Sqlite(row) => return row.get(column),
            Self::Postgres(..) => self.get_ref(column)?,
        };
        let read = match (T::column_result(value), value) {
            (Err(FromSqlError::InvalidType), ValueRef::Blob(bytes)) => {
                T::column_result(ValueRef::Text(bytes))
            }
            (read, _) => read,
        };
        read.map_err(BadValue::from)
    }

    /// The value in a column, as it is stored.
    pub fn get_ref(&self, column: impl Column) -> Result<ValueRef<'_>, BadValue> {
        match self {
            Self::Sqlite(row) => row.get_ref(column),
            Self::Postgres(names, values) => {
                let position = column.position(names).ok_or(BadValue::InvalidColumnIndex(names.len()))?;
                Ok(values[position].as_ref())
            }
        }
    }

    /// The text in a column, if that is what it holds.
    pub fn text(&self, column: usize) -> Option<&str> {
        match (self, self.get_ref(column).ok()?) {
            (_, ValueRef::Text(bytes)) | (Self::Postgres(..), ValueRef::Blob(bytes)) => {
                str::from_utf8(bytes).ok()
            }
            _ => None,
        }
    }

    /// How many columns it has.
    pub fn width(&self) -> usize {
        match self {
            Self::Sqlite(row) => row.as_ref().column_count(),
            Self::Postgres(names, _) => names.len(),
        }
    }

    /// All its values, as they are stored.
    pub fn values(&self) -> Result<Vec<ValueRef<'_>>, BadValue> {
        (0..self.width()).map(|column| self.get_ref(column)).collect()
    }

    /// The hash of all its values. See [`hash_of_values`].
    pub fn digest(&self) -> Result<u128> {
        Ok(hash_of_values(&self.values()?))
    }
}

/// A value that outlives its row. Its text may be damaged, so it need not be UTF-8.
#[derive(Clone, PartialEq)]
pub(super) enum OwnedValue {
    Null,
    Integer(i64),
    Real(f64),
    Text(Vec<u8>),
    Blob(Vec<u8>),
}

impl OwnedValue {
    /// How many bytes its text or blob has.
    pub fn length(&self) -> usize {
        if let Self::Text(bytes) | Self::Blob(bytes) = self { bytes.len() } else { 0 }
    }
}

impl From<ValueRef<'_>> for OwnedValue {
    fn from(value: ValueRef) -> Self {
        match value {
            ValueRef::Null => Self::Null,
            ValueRef::Integer(number) => Self::Integer(number),
            ValueRef::Real(number) => Self::Real(number),
            ValueRef::Text(bytes) => Self::Text(bytes.into()),
            ValueRef::Blob(bytes) => Self::Blob(bytes.into()),
        }
    }
}

impl ToSql for OwnedValue {
    fn to_sql(&self) -> Result<ToSqlOutput<'_>, BadValue> {
        Ok(ToSqlOutput::Borrowed(match self {
            Self::Null => ValueRef::Null,
            Self::Integer(number) => ValueRef::Integer(*number),
            Self::Real(number) => ValueRef::Real(*number),
            Self::Text(bytes) => ValueRef::Text(bytes),
            Self::Blob(bytes) => ValueRef::Blob(bytes),
        }))
    }
}

/// A hash of one row that is the same in both stores. Two tables have the same rows if the sums of these
/// hashes are the same.
pub(super) fn hash_of_values(values: &[ValueRef]) -> u128 {
    let mut hasher = blake3::Hasher::new();
    for value in values {
        let (tag, number, bytes): (u8, i64, &[u8]) = match *value {
            ValueRef::Null => (0, 0, &[]),
            ValueRef::Integer(number) => (1, number, &[]),
            ValueRef::Real(_) => (2, 0, &[]),
            ValueRef::Text(bytes) | ValueRef::Blob(bytes) => (3, bytes.len() as i64, bytes),
        };
        hasher.update(&[tag]).update(&number.to_le_bytes()).update(bytes);
    }
    u128::from_le_bytes(hasher.finalize().as_bytes().as_chunks().0[0])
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
