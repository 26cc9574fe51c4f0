//! Errors over HTTP, in both directions.

use axum::{
    Json,
    http::{StatusCode, header},
    response::{IntoResponse, Response},
};
use serde::{Deserialize, Serialize};

use crate::{Error, ErrorKind};

/// Why a request failed.
#[derive(Serialize, Deserialize, utoipa::ToSchema)]
pub(crate) struct Problem {
    /// A stable name for the cause.
    code: String,
    /// What happened.
    message: String,
    /// The next step.
    #[serde(skip_serializing_if = "Option::is_none")]
    hint: Option<String>,
}

const STATUSES: [(ErrorKind, StatusCode); 9] = [
    (ErrorKind::Usage, StatusCode::BAD_REQUEST),
    (ErrorKind::Unauthorized, StatusCode::UNAUTHORIZED),
    (ErrorKind::Forbidden, StatusCode::FORBIDDEN),
    (ErrorKind::NotFound, StatusCode::NOT_FOUND),
    (ErrorKind::Conflict, StatusCode::CONFLICT),
    (ErrorKind::TooLarge, StatusCode::PAYLOAD_TOO_LARGE),
    (ErrorKind::Pending, StatusCode::TOO_EARLY),
    (ErrorKind::Invalid, StatusCode::INTERNAL_SERVER_ERROR),
    (ErrorKind::Unavailable, StatusCode::SERVICE_UNAVAILABLE),
];

#[doc(hidden)]
impl IntoResponse for Error {
    fn into_response(self) -> Response {
        let status = STATUSES.iter().find(|(kind, _)| *kind == self.kind);
        let status = status.map_or(StatusCode::SERVICE_UNAVAILABLE, |(_, status)| *status);
        // Other messages may quote a request's content, which no log may hold.
        if status.is_server_error() {
            tracing::error!(code = %self.code, "{}", self.message);
        }
        let extra = match self.kind {
            ErrorKind::Unauthorized => Some([(header::WWW_AUTHENTICATE, "Bearer")]),
            ErrorKind::Unavailable => Some([(header::RETRY_AFTER, "1")]),
            _ => None,
        };
        (status, extra, Json(Problem { code: self.code.into(), message: self.message, hint: self.hint }))
            .into_response()
    }
}

/// The error that a node's reply stands for. A reply from anything else, such as a proxy, says nothing
/// about the log.
pub(crate) fn from_reply(status: StatusCode, body: &[u8]) -> Error {
    let kind = STATUSES.iter().find(|(_, known)| *known == status);
    match (kind, serde_json::from_slice(body)) {
        (Some((kind, _)), Ok(Problem { code, message, hint })) => {
            Error { kind: *kind, code: code.into(), message, hint }
        }
        _ => not_a_node(format_args!("HTTP {status}")),
    }
}

pub(crate) fn not_a_node(what: impl std::fmt::Display) -> Error {
    let error =
        ErrorKind::Unavailable.error("bad_reply", format!("the reply is not a Peaklog node's: {what}"));
    error.hint("check the address in --node")
}
