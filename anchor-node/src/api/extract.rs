//! Reading requests under the limits, with refusals in the API's own form.

use std::{borrow::Cow, sync::Arc, time::Duration};

use axum::{
    body::Bytes,
    extract::{self, FromRequest, FromRequestParts, Request},
    http::{header, request::Parts},
};
use futures_util::StreamExt;
use peaklog_prover::json::MAX_BYTES;
use serde::de::DeserializeOwned;
use tokio::{
    sync::{OwnedSemaphorePermit, Semaphore},
    task::coop,
    time::{Instant, timeout_at},
};

pub(crate) use crate::error::bad_request;
use crate::{
    Error, ErrorKind, Log, Result,
    recorder::limits::check_values,
    turn::{SMALL_BYTES, WorkPermit},
};

/// How far a body may fall behind [`MIN_RATE`] bytes a second. Being ahead earns it no more than this.
const GRACE: Duration = Duration::from_secs(10);
const MIN_RATE: u32 = 64 << 10;
/// This much of each body is outside the [`Budget`], so that large requests cannot starve small ones.
const FREE_BYTES: usize = 64 << 10;

pub(super) fn overloaded() -> Error {
    ErrorKind::Unavailable.error("overloaded", "the node holds too many requests").hint("try again shortly")
}

/// The bytes of all the bodies that a server holds at once, as an extension of its requests. A call within
/// the process has none: its body is in memory already.
#[derive(Clone)]
pub(super) struct Budget(Arc<Semaphore>);

impl Default for Budget {
    fn default() -> Self {
        Self(Arc::new(Semaphore::new(2 * MAX_BYTES)))
    }
}

/// A whole body, after decompression. It holds its share of the node's memory until it and every clone
/// of `bytes` are dropped, so keep it until the request is answered.
pub(crate) struct Upload {
    pub bytes: Bytes,
}

#[derive(Default)]
struct Held {
    bytes: Vec<u8>,
    share: Option<OwnedSemaphorePermit>,
}

impl AsRef<[u8]> for Held {
    fn as_ref(&self) -> &[u8] {
        &self.bytes
    }
}

impl Held {
    fn push(&mut self, chunk: &[u8], budget: Option<&Budget>) -> Result<()> {
        let length = self.bytes.len() + chunk.len();
        if length > MAX_BYTES {
            return Err(too_large());
        }
        let owed = length.saturating_sub(FREE_BYTES).min(chunk.len());
        if let Some(Budget(budget)) = budget.filter(|_| owed > 0) {
            let more = budget.clone().try_acquire_many_owned(owed as u32).map_err(|_| overloaded())?;
            match &mut self.share {
                Some(share) => share.merge(more),
                None => self.share = Some(more),
            }
        }
        self.bytes.extend_from_slice(chunk);
        Ok(())
    }
}

fn too_large() -> Error {
    let message = format!("the request is larger than the limit of {} MiB", MAX_BYTES >> 20);
    ErrorKind::TooLarge.error("too_large", message).hint("send it in batches")
}

impl<S: Sync> FromRequest<S> for Upload {
    type Rejection = Error;

    async fn from_request(mut request: Request, _: &S) -> Result<Self> {
        let stated = request.headers().get(header::CONTENT_LENGTH).and_then(|length| length.to_str().ok());
        if stated.and_then(|length| length.parse::<u64>().ok()) > Some(MAX_BYTES as u64) {
            return Err(too_large());
        }
        let (budget, mut chunks) =
            (request.extensions_mut().remove(), request.into_body().into_data_stream());
        let (mut held, mut deadline) = (Held::default(), Instant::now() + GRACE);
        let too_slow = |_| ErrorKind::Unavailable.error("too_slow", "the request's body came too slowly");
        while let Some(chunk) = timeout_at(deadline, chunks.next()).await.map_err(too_slow)? {
            let chunk =
                chunk.map_err(|error| bad_request(format_args!("the body cannot be read: {error}")))?;
            held.push(&chunk, budget.as_ref())?;
            deadline =
                (deadline + Duration::from_secs(chunk.len() as u64) / MIN_RATE).min(Instant::now() + GRACE);
            // A few bytes of gzip can give megabytes without a wait, and other requests share this thread.
            coop::consume_budget().await;
        }
        Ok(Self { bytes: Bytes::from_owner(held) })
    }
}

fn text(body: &[u8]) -> Result<Cow<'_, str>> {
    match encoding_rs::UTF_8.decode(body) {
        (_, encoding, true) => Err(bad_request(format_args!("the body is not valid {}", encoding.name()))),
        (text, ..) => Ok(text),
    }
}

/// The text of a request that may hold values of any size, if they are few enough.
pub(crate) fn bounded(body: &[u8]) -> Result<Cow<'_, str>> {
    text(body).and_then(|text| check_values(&text).map(|()| text))
}

/// A request of a fixed shape. Anything to be hashed must be a `peaklog_prover::Json` in it.
pub(crate) fn json<T: DeserializeOwned>(body: &[u8]) -> Result<T> {
    serde_json::from_str(&bounded(body)?).map_err(bad_request)
}

/// As [`json`], for a shape that takes no more memory than its text, so that values need no counting.
pub(crate) fn fixed<T: DeserializeOwned>(body: &[u8]) -> Result<T> {
    serde_json::from_str(&text(body)?).map_err(bad_request)
}

impl Upload {
    /// See [`fixed`].
    pub fn json<T: DeserializeOwned>(&self) -> Result<T> {
        fixed(&self.bytes)
    }

    /// Does `work` on the body in its turn, off the async threads if it is large enough to hold them up.
    pub async fn prepare<T: Send + 'static>(
        &self,
        work: impl FnOnce(&[u8]) -> Result<T> + Send + 'static,
    ) -> Result<(T, WorkPermit)> {
        let (permit, bytes) = (WorkPermit::acquire(self.bytes.len()).await, self.bytes.clone());
        let work = move || Ok((work(&bytes)?, permit));
        if self.bytes.len() < SMALL_BYTES { work() } else { crate::store::blocking(work).await }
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
