//! What each of SQLite's errors means to a caller.

use rusqlite::{Error as SqliteError, ErrorCode, ffi};

use crate::{Cause, Error, ErrorKind};

impl From<SqliteError> for Error {
    fn from(error: SqliteError) -> Self {
        if shows_damage(&error) {
            return Self::damaged(error);
        }
        if error.sqlite_error_code() == Some(ErrorCode::DiskFull) {
            return ErrorKind::Unavailable
                .error(Cause::DiskFull, "the disk that holds the log is full")
                .hint("free some space and try again");
        }
        ErrorKind::Unavailable.error(Cause::StoreFailed, format!("the log's store failed: {error}"))
    }
}

/// Whether the error can only come from a file or a row that is not as it was written.
fn shows_damage(error: &SqliteError) -> bool {
    match error {
        SqliteError::FromSqlConversionFailure(..)
        | SqliteError::InvalidColumnType(..)
        | SqliteError::IntegralValueOutOfRange(..)
        | SqliteError::QueryReturnedNoRows
        | SqliteError::Utf8Error(..) => true,
        SqliteError::SqliteFailure(failure, _) => {
            let is_corrupt = matches!(failure.code, ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase);
            // Every value that we bind has its column's type, so only a damaged row breaks these constraints.
            let is_mistyped = matches!(
                failure.extended_code,
                ffi::SQLITE_CONSTRAINT_DATATYPE | ffi::SQLITE_CONSTRAINT_NOTNULL
            );
            is_corrupt || is_mistyped
        }
        _ => false,
    }
}
