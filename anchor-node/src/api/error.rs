//! Why the API refuses a request before any route works on it.

use peaklog_prover::json::MAX_BYTES;

use crate::{Error, ErrorKind, Scope};

#[derive(Debug, thiserror::Error)]
pub(super) enum RequestError {
    #[error("no such route")]
    NoRoute,
    #[error("this route does not take that method")]
    BadMethod,
    #[error("Content-Encoding must be gzip, or left out")]
    BadEncoding,
    #[error("the request is larger than the limit of {} MiB", MAX_BYTES >> 20)]
    TooLarge,
    #[error("the request is larger than this route's limit of {} KiB", .limit >> 10)]
    NotSmall { limit: usize },
    #[error("the request's body came too slowly")]
    TooSlow,
    #[error("the node holds too many requests")]
    Overloaded,
    #[error("this needs a token, as Authorization: Bearer")]
    NoToken,
    /// A route that asks for a scope was reached without passing through authentication.
    #[error("this needs a token")]
    NotAuthenticated,
    #[error("the token is unknown or revoked")]
    UnknownToken,
    /// Any one of `needed` would do, and the hint names `suggested`.
    #[error("the token {token} lacks the scope {}", any_of(.needed))]
    LacksScope { token: String, needed: Vec<Scope>, suggested: Scope },
}

fn any_of(scopes: &[Scope]) -> String {
    scopes.iter().map(Scope::to_string).collect::<Vec<_>>().join(" or ")
}

impl From<RequestError> for Error {
    fn from(error: RequestError) -> Self {
        let message = error.to_string();
        match error {
            RequestError::NoRoute => ErrorKind::NotFound.error("no_route", message).hint("see /openapi.json"),
            RequestError::BadMethod => ErrorKind::Usage.error("bad_method", message).hint("see /openapi.json"),
            RequestError::BadEncoding => ErrorKind::Usage.error("bad_encoding", message),
            RequestError::TooLarge => ErrorKind::TooLarge.error("too_large", message).hint("send it in batches"),
            RequestError::NotSmall { .. } => ErrorKind::TooLarge.error("too_large", message),
            RequestError::TooSlow => ErrorKind::Unavailable.error("too_slow", message),
            RequestError::Overloaded => ErrorKind::Unavailable.error("overloaded", message).hint("try again shortly"),
            RequestError::NoToken | RequestError::NotAuthenticated | RequestError::UnknownToken => {
                ErrorKind::Unauthorized.error("unauthorized", message).hint(
                    "set PEAKLOG_TOKEN; the log's keeper makes one with peaklog token create NAME --scope SCOPE",
                )
            }
            RequestError::LacksScope { suggested, .. } => ErrorKind::Forbidden.error("forbidden", message).hint(
                format!("the log's keeper makes such a token with peaklog token create NAME --scope {suggested}"),
            ),
        }
    }
}
