//! Why the API refuses a request before any route works on it.

use std::num::NonZeroU32;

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
    #[error("{holder} has its whole share of the node in use, by requests that are under way")]
    OverShare { holder: String },
    #[error("{holder} has used up its quota of {quota}; try again in {seconds} s")]
    OverQuota { holder: String, quota: String, seconds: u32 },
    #[error("the request is larger than all that {holder} may send under its quota of {quota}")]
    LargerThanQuota { holder: String, quota: String },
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

const QUOTA_HINT: &str = "the log's keeper changes a quota with peaklog token quota, or peaklog tenant quota";

/// The refusal of a request of which nothing was done, and which may be sent again after `seconds`.
fn come_back(code: &'static str, message: String, seconds: u32) -> Error {
    Error { retry_after: NonZeroU32::new(seconds), ..ErrorKind::Unavailable.error(code, message) }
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
            RequestError::OverShare { .. } => come_back("over_share", message, 1).hint("send fewer at once"),
            RequestError::OverQuota { seconds, .. } => come_back("over_quota", message, seconds).hint(QUOTA_HINT),
            RequestError::LargerThanQuota { .. } => ErrorKind::TooLarge.error("too_large", message).hint(QUOTA_HINT),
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
