//! The library's one error. It crosses HTTP unchanged, so a folder and a node fail in the same words.

use std::{borrow::Cow, io, path::Path};

use peaklog_prover::{Fault, Verdict};

/// The library's result.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Who must act. Wrong, not yet and could not look never share a kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The request, the input or the settings are wrong.
    Usage,
    /// What was asked for does not exist.
    NotFound,
    /// The request clashes with what is stored.
    Conflict,
    /// A stated limit was passed.
    TooLarge,
    /// No valid token was given.
    Unauthorized,
    /// The token lacks the scope.
    Forbidden,
    /// Evidence is wrong: the store is damaged, or disagrees with a chain or a receipt.
    Invalid,
    /// Sound so far, but not anchored or not final yet.
    Pending,
    /// An RPC, a node or the disk failed. Trying again may work.
    Unavailable,
}

/// What happened, and what to do next. It never holds a key, a token or an RPC URL.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
#[non_exhaustive]
pub struct Error {
    /// Who must act.
    pub kind: ErrorKind,
    /// A stable name for the cause, in snake case.
    pub code: Cow<'static, str>,
    /// What happened. It may quote users' text.
    pub message: String,
    /// The next step.
    pub hint: Option<String>,
}

impl ErrorKind {
    /// An error of this kind.
    pub fn error(self, code: &'static str, message: impl Into<String>) -> Error {
        Error { kind: self, code: code.into(), message: message.into(), hint: None }
    }
}

impl Error {
    /// Adds the next step.
    #[must_use]
    pub fn hint(self, hint: impl Into<String>) -> Self {
        Self { hint: Some(hint.into()), ..self }
    }

    /// Puts a place, such as a path or a line, in front of the message.
    #[must_use]
    pub fn within(self, place: impl std::fmt::Display) -> Self {
        Self { message: format!("{place}: {}", self.message), ..self }
    }

    /// A failure to use `path`. One that the path itself explains is the user's to mend.
    pub fn io(path: &Path, error: &io::Error) -> Self {
        use io::ErrorKind::*;
        let (kind, code) = match error.kind() {
            NotFound | PermissionDenied | IsADirectory | NotADirectory | InvalidFilename | InvalidData => {
                (ErrorKind::Usage, "bad_path")
            }
            _ => (ErrorKind::Unavailable, "disk"),
        };
        kind.error(code, format!("{}: {error}", path.display()))
    }

    /// What is stored contradicts itself.
    pub(crate) fn damaged(what: impl std::fmt::Display) -> Self {
        let error = ErrorKind::Invalid.error("store_damaged", format!("the log's store is damaged: {what}"));
        error.hint("peaklog check")
    }
}

/// The error for a request that cannot be read.
pub(crate) fn bad_request(why: impl std::fmt::Display) -> Error {
    ErrorKind::Usage.error("bad_request", why.to_string())
}

impl From<Fault> for Error {
    fn from(fault: Fault) -> Self {
        let kind = match fault.code.verdict() {
            Some(Verdict::Invalid) => ErrorKind::Invalid,
            Some(Verdict::Pending) => ErrorKind::Pending,
            Some(_) => ErrorKind::Unavailable,
            None => ErrorKind::Usage,
        };
        Self { kind, code: fault.code.to_string().into(), message: fault.message, hint: None }
    }
}

impl From<rusqlite::Error> for Error {
    fn from(error: rusqlite::Error) -> Self {
        use rusqlite::{Error::*, ErrorCode::*, ffi};
        match (&error, error.sqlite_error_code()) {
            (_, Some(DatabaseCorrupt | NotADatabase))
            | (FromSqlConversionFailure(..) | InvalidColumnType(..) | IntegralValueOutOfRange(..), _)
            | (QueryReturnedNoRows | Utf8Error(..), _) => Self::damaged(error),
            // What we bind has its column's type, so only a row that was already spoilt breaks these rules.
            (SqliteFailure(failure, _), _)
                if [ffi::SQLITE_CONSTRAINT_DATATYPE, ffi::SQLITE_CONSTRAINT_NOTNULL]
                    .contains(&failure.extended_code) =>
            {
                Self::damaged(error)
            }
            (_, Some(DiskFull)) => ErrorKind::Unavailable
                .error("disk_full", "the disk that holds the log is full")
                .hint("free some space and try again"),
            _ => ErrorKind::Unavailable.error("store", format!("the log's store failed: {error}")),
        }
    }
}
