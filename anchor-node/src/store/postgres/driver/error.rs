//! What each of the driver's errors means to a caller. None quotes the URL, or a value.

use std::{error::Error as _, io};

use tokio_postgres::error::SqlState;

use crate::{Cause, Error, ErrorKind, store::postgres::schema};

pub(super) fn unreachable(why: impl std::fmt::Display) -> Error {
    let message = format!("the log's database cannot be reached: {why}");
    ErrorKind::Unavailable.error(Cause::StoreUnreachable, message).hint("try again shortly")
}

fn refused(why: &str) -> Error {
    let error = ErrorKind::Unavailable.error("store_refused", format!("the log's database {why}"));
    error.hint("check PEAKLOG_DATABASE_URL")
}

/// For a failure to connect. The server's own words would name the user, the host or the database.
pub(super) fn of_connecting(error: tokio_postgres::Error) -> Error {
    let cause = error.source().and_then(|cause| cause.downcast_ref::<io::Error>());
    if let Some(rustls::Error::InvalidCertificate(_)) =
        cause.and_then(|cause| cause.get_ref()?.downcast_ref())
    {
        let error = refused("has a certificate that is not trusted, has expired, or is for another host");
        return error.hint("name its issuer with ?sslrootcert=FILE");
    }
    match error.code() {
        Some(&SqlState::INVALID_PASSWORD | &SqlState::INVALID_AUTHORIZATION_SPECIFICATION) => {
            refused("does not take this user and password from this machine")
        }
        Some(&SqlState::INVALID_CATALOG_NAME) => refused("does not exist"),
        Some(&SqlState::TOO_MANY_CONNECTIONS) => unreachable("it has too many connections"),
        Some(&SqlState::CANNOT_CONNECT_NOW) => unreachable("it is starting or stopping"),
        Some(state) => unreachable(format_args!("it answered with SQLSTATE {}", state.code())),
        None => match error.source() {
            Some(cause) => unreachable(cause),
            None => unreachable(error),
        },
    }
}

/// For a failure of a statement.
pub(super) fn of_statement(error: tokio_postgres::Error) -> Error {
    let Some(failure) = error.as_db_error() else {
        let is_lost =
            error.is_closed() || error.source().is_some_and(<dyn std::error::Error>::is::<io::Error>);
        return if is_lost { unreachable("the connection was lost") } else { failed(error) };
    };
    match *failure.code() {
        SqlState::LOCK_NOT_AVAILABLE => {
            let error =
                ErrorKind::Unavailable.error(Cause::StoreBusy, "another writer is holding the log's lock");
            error.hint("try again shortly")
        }
        SqlState::DISK_FULL => {
            let error =
                ErrorKind::Unavailable.error(Cause::DiskFull, "the disk of the log's database is full");
            error.hint("free some space and try again")
        }
        SqlState::ADMIN_SHUTDOWN
        | SqlState::CRASH_SHUTDOWN
        | SqlState::IDLE_IN_TRANSACTION_SESSION_TIMEOUT
        | SqlState::IDLE_SESSION_TIMEOUT => unreachable("it ended the connection"),
        SqlState::READ_ONLY_SQL_TRANSACTION => unreachable("it takes no writes"),
        SqlState::UNDEFINED_TABLE | SqlState::INVALID_SCHEMA_NAME => schema::log_missing(),
        SqlState::DATA_CORRUPTED | SqlState::INDEX_CORRUPTED => Error::damaged(failure.message()),
        _ => failed(failure.message()),
    }
}

fn failed(why: impl std::fmt::Display) -> Error {
    ErrorKind::Unavailable.error(Cause::StoreFailed, format!("the log's store failed: {why}"))
}
