//! Reading requests under the limits, with refusals in the API's own form.

use std::time::Duration;

use axum::{
    body::{Bytes, HttpBody},
    extract::{self, FromRequest, FromRequestParts, Request},
    http::request::Parts,
};
use futures_util::StreamExt;
use peaklog_prover::json::MAX_BYTES;
use serde::de::DeserializeOwned;
use tokio::{
    sync::{Semaphore, SemaphorePermit},
    time::{Instant, timeout_at},
};

use crate::{Error, ErrorKind, Log, Result};

/// The bytes of all the bodies that the process holds at once.
static BUDGET: Semaphore = Semaphore::const_new(2 * MAX_BYTES);
/// A body has this long, and one second more for each [`MIN_RATE`] bytes that arrive.
const GRACE: Duration = Duration::from_secs(10);
const MIN_RATE: u64 = 64 << 10;

pub(crate) fn bad_request(why: impl std::fmt::Display) -> Error {
    ErrorKind::Usage.error("bad_request", why.to_string())
}

/// A whole body, after decompression. Keep it until the request is answered: it holds its share of
/// the node's memory.
pub(crate) struct Upload {
    pub bytes: Bytes,
    _share: Option<SemaphorePermit<'static>>,
}

impl<S: Sync> FromRequest<S> for Upload {
    type Rejection = Error;

    async fn from_request(request: Request, _: &S) -> Result<Self> {
        let too_large = || {
            let message = format!("the request is larger than the limit of {} MiB", MAX_BYTES >> 20);
            ErrorKind::TooLarge.error("too_large", message).hint("send it in batches")
        };
        if request.body().size_hint().lower() > MAX_BYTES as u64 {
            return Err(too_large());
        }
        let (started, mut chunks) = (Instant::now(), request.into_body().into_data_stream());
        let (mut bytes, mut share) = (Vec::new(), None::<SemaphorePermit>);
        loop {
            let deadline = started + GRACE + Duration::from_secs(bytes.len() as u64 / MIN_RATE);
            let too_slow = |_| ErrorKind::Unavailable.error("too_slow", "the request's body came too slowly");
            let Some(chunk) = timeout_at(deadline, chunks.next()).await.map_err(too_slow)? else { break };
            let chunk =
                chunk.map_err(|error| bad_request(format_args!("the body cannot be read: {error}")))?;
            if bytes.len() + chunk.len() > MAX_BYTES {
                return Err(too_large());
            }
            let more = BUDGET.try_acquire_many(chunk.len() as u32).map_err(|_| {
                ErrorKind::Unavailable
                    .error("overloaded", "the node holds too many requests")
                    .hint("try again shortly")
            })?;
            match &mut share {
                Some(share) => share.merge(more),
                None => share = Some(more),
            }
            bytes.extend_from_slice(&chunk);
        }
        Ok(Self { bytes: bytes.into(), _share: share })
    }
}

/// A request of a fixed shape. Anything to be hashed must be a `peaklog_prover::Json` in it.
pub(crate) fn json<T: DeserializeOwned>(body: &[u8]) -> Result<T> {
    let (text, encoding, damaged) = encoding_rs::UTF_8.decode(body);
    if damaged {
        return Err(bad_request(format_args!("the body is not valid {}", encoding.name())));
    }
    serde_json::from_str(&text).map_err(bad_request)
}

impl Upload {
    /// See [`json`].
    pub fn json<T: DeserializeOwned>(&self) -> Result<T> {
        json(&self.bytes)
    }

    /// Does `work` on the body, off the async threads if it is large enough to hold them up.
    pub async fn prepare<T: Send + 'static>(
        &self,
        work: impl FnOnce(&[u8]) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let bytes = self.bytes.clone();
        if bytes.len() < 16 << 10 { work(&bytes) } else { crate::store::blocking(move || work(&bytes)).await }
    }
}

/// The query string.
pub(crate) struct Query<T>(pub T);

impl<T: DeserializeOwned> FromRequestParts<Log> for Query<T> {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, _: &Log) -> Result<Self> {
        let query = serde_urlencoded::from_str(parts.uri.query().unwrap_or_default());
        query.map(Self).map_err(|error| bad_request(format_args!("in the query: {error}")))
    }
}

/// The path's parameters.
pub(crate) struct Path<T>(pub T);

impl<T: DeserializeOwned + Send> FromRequestParts<Log> for Path<T> {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, log: &Log) -> Result<Self> {
        extract::Path::from_request_parts(parts, log).await.map(|path| Self(path.0)).map_err(bad_request)
    }
}
