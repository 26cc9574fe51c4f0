//! Errors over HTTP, in both directions.

use axum::{
    Json,
    http::{HeaderValue, StatusCode, header},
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
    /// If one event of the request is refused: the line on which it starts, counted from 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    line: Option<u64>,
    /// Given with `line`: why that event is refused. It is the message without the event's position.
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<String>,
}

/// Each kind has a status of its own, so that a client can tell the kind from the status. Besides these,
/// 429 is for an `Unavailable` that concerns only the caller's share or quota.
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
        let status = match self.retry_after {
            Some(_) => StatusCode::TOO_MANY_REQUESTS,
            None => status.map_or(StatusCode::SERVICE_UNAVAILABLE, |(_, status)| *status),
        };
        // Only the node's own failures are logged. Other messages may quote the content of a request.
        if status.is_server_error() {
            tracing::error!(code = %self.code, "{}", self.message);
        }
        let headers = match self.kind {
            ErrorKind::Unauthorized => Some([(header::WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"))]),
            ErrorKind::Unavailable => {
                Some([(header::RETRY_AFTER, self.retry_after.map_or(1, u32::from).into())])
            }
            _ => None,
        };
        let line = self.line();
        let reason = line.map(|_| self.reason().to_owned());
        let problem =
            Problem { code: self.code.into(), message: self.message, hint: self.hint, line, reason };
        (status, headers, Json(problem)).into_response()
    }
}

/// The error that a node's reply stands for. A reply from anything else, such as a proxy, says nothing
/// about the log.
pub(crate) fn from_reply(status: StatusCode, body: &[u8]) -> Error {
    let of_kind =
        if status == StatusCode::TOO_MANY_REQUESTS { StatusCode::SERVICE_UNAVAILABLE } else { status };
    let kind = STATUSES.iter().find(|(_, known)| *known == of_kind);
    let (Some((kind, _)), Ok(problem)) = (kind, serde_json::from_slice::<Problem>(body)) else {
        return not_a_node(format_args!("HTTP {status}"));
    };
    let error = Error { hint: problem.hint, ..kind.error(problem.code, problem.message) };
    match problem.reason {
        Some(reason) => error.with_parts(problem.line, reason),
        None => error,
    }
}

/// The error for a reply that no node would give.
pub(crate) fn not_a_node(what: impl std::fmt::Display) -> Error {
    let error =
        ErrorKind::Unavailable.error("bad_reply", format!("the reply is not a Peaklog node's: {what}"));
    error.hint("check the address in --node")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Cause, error::Position};

    #[tokio::test]
    async fn an_error_keeps_its_kind_cause_and_line_over_http() {
        for (kind, _) in STATUSES {
            let sent = kind.error(Cause::IdConflict, "why").hint("next");
            let sent = sent.at(Position { line: 7, item: Some(2) });
            let (head, body) = sent.clone().into_response().into_parts();
            let received = from_reply(head.status, &axum::body::to_bytes(body, 1024).await.unwrap());
            assert_eq!(received, sent);
            assert_eq!(received.cause(), Some(Cause::IdConflict));
            assert_eq!(received.line(), Some(7));
            assert_eq!(received.message, "line 7, item 2: why");
            assert_eq!(received.at(Position { line: 90, item: None }).message, "line 90: why");
        }
    }
}
