//! What goes to the database, and what comes back. Every integer is a `bigint`. Every text is a `bytea`, since
//! users' text may hold NUL, and must sort as it does in SQLite.

use std::fmt;

use rusqlite::{
    ToSql,
    types::{ToSqlOutput, ValueRef},
};

use crate::{Error, Result, store::Row};

#[derive(Clone, PartialEq, Eq, Hash)]
pub(in crate::store) enum Value {
    Null,
    Integer(i64),
    Bytes(Vec<u8>),
    /// An array of the values above, all of one type or null. It is only ever sent.
    Array(Vec<Value>),
}

impl Value {
    pub(super) fn all_of(params: &[&dyn ToSql]) -> Result<Vec<Self>> {
        params.iter().map(|param| Self::of(*param)).collect()
    }

    fn of(param: &dyn ToSql) -> Result<Self> {
        let output = param.to_sql()?;
        let value = match &output {
            ToSqlOutput::Borrowed(value) => *value,
            ToSqlOutput::Owned(value) => value.into(),
            _ => ValueRef::Real(0.0),
        };
        match value {
            ValueRef::Null => Ok(Self::Null),
            ValueRef::Integer(number) => Ok(Self::Integer(number)),
            ValueRef::Text(bytes) | ValueRef::Blob(bytes) => Ok(Self::Bytes(bytes.into())),
            ValueRef::Real(_) => Err(Error::damaged("a value is of a type that no column has")),
        }
    }

    pub(super) fn text(text: &str) -> Self {
        Self::Bytes(text.into())
    }

    pub fn as_ref(&self) -> ValueRef<'_> {
        match self {
            Self::Integer(number) => ValueRef::Integer(*number),
            Self::Bytes(bytes) => ValueRef::Blob(bytes),
            Self::Null | Self::Array(_) => ValueRef::Null,
        }
    }

    /// About how much memory it takes.
    pub(super) fn bytes(&self) -> usize {
        let content = if let Self::Bytes(bytes) = self { bytes.len() } else { 0 };
        size_of::<Self>() + content
    }
}

/// The driver can log its parameters, and those include salts.
impl fmt::Debug for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("(hidden)")
    }
}

/// A statement in PostgreSQL's own SQL, with its values.
pub(super) struct Statement {
    pub sql: String,
    pub values: Vec<Value>,
    /// Whether its columns can differ from one run to the next, so that it must not be prepared.
    pub has_varying_columns: bool,
}

impl Statement {
    pub fn new(sql: impl Into<String>, values: Vec<Value>) -> Self {
        Self { sql: sql.into(), values, has_varying_columns: false }
    }

    pub fn plain(sql: impl Into<String>) -> Self {
        Self::new(sql, Vec::new())
    }
}

/// The result of a statement.
#[derive(Default)]
pub(in crate::store) struct Rows {
    pub(super) names: Vec<String>,
    pub(super) rows: Vec<Vec<Value>>,
    /// How many rows it changed.
    pub changed: usize,
}

impl Rows {
    pub fn iter(&self) -> impl Iterator<Item = Row<'_>> {
        self.rows.iter().map(|values| Row::Postgres(&self.names, values))
    }
}
