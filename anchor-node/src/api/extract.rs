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
    task::coop,
    time::{Instant, timeout_at},
};

use super::{
    error::RequestError,
    shares::{Account, BodyRoom},
};
use crate::{
    Error, Log, Result,
    error::bad_request,
    recorder::limits::check_values,
    sys::{
        party::dismissed,
        permit::{SMALL_BYTES, WorkPermit},
    },
};

/// The slowest that a body may arrive, in bytes a second.
const MIN_RATE: u32 = 64 << 10;
/// How far a body may fall behind [`MIN_RATE`]. Arriving faster at first does not extend this.
const GRACE: Duration = Duration::from_secs(10);

/// A whole body, after decompression. It holds its share of the node's memory until it and every clone
/// of `bytes` are dropped, so keep it until the request is answered.
pub(crate) struct Upload {
    pub bytes: Bytes,
}

/// The bytes of a body so far, with the room that they take up. A call within the process takes none, since its
/// body is in memory already.
struct BodyBuffer {
    bytes: Vec<u8>,
    room: Option<BodyRoom>,
}

impl AsRef<[u8]> for BodyBuffer {
    fn as_ref(&self) -> &[u8] {
        &self.bytes
    }
}

fn content_length(request: &Request) -> Option<u64> {
    request.headers().get(header::CONTENT_LENGTH)?.to_str().ok()?.parse().ok()
}

impl<S: Sync> FromRequest<S> for Upload {
    type Rejection = Error;

    async fn from_request(request: Request, _: &S) -> Result<Self> {
        Self::read(request, MAX_BYTES, || RequestError::TooLarge).await
    }
}

impl Upload {
    /// Reads a body that must be so small that it needs no [`BodyRoom`].
    pub async fn small(request: Request) -> Result<Self> {
        Self::read(request, BodyRoom::FREE_BYTES, || RequestError::NotSmall { limit: BodyRoom::FREE_BYTES })
            .await
    }

    async fn read(mut request: Request, limit: usize, too_large: fn() -> RequestError) -> Result<Self> {
        if content_length(&request).is_some_and(|length| length > limit as u64) {
            return Err(too_large().into());
        }
        let account = request.extensions_mut().remove::<Arc<Account>>();
        let party = account.as_ref().map(|account| account.party.clone());
        let mut chunks = request.into_body().into_data_stream();
        let mut buffer = BodyBuffer { bytes: Vec::new(), room: account.map(BodyRoom::new) };
        let mut deadline = Instant::now() + GRACE;
        loop {
            let next = timeout_at(deadline, chunks.next());
            let next = match &party {
                Some(party) => party.dismissed.run_until_cancelled(next).await.ok_or_else(dismissed)?,
                None => next.await,
            };
            let Some(chunk) = next.map_err(|_| RequestError::TooSlow)? else { break };
            let chunk =
                chunk.map_err(|error| bad_request(format_args!("the body cannot be read: {error}")))?;
            if buffer.bytes.len() + chunk.len() > limit {
                return Err(too_large().into());
            }
            if let Some(room) = &mut buffer.room {
                room.grow_to(buffer.bytes.len() + chunk.len())?;
            }
            buffer.bytes.extend_from_slice(&chunk);
            let earned = Duration::from_secs(chunk.len() as u64) / MIN_RATE;
            deadline = (deadline + earned).min(Instant::now() + GRACE);
            // A few bytes of gzip can give megabytes without any wait, so let other requests use this thread.
            coop::consume_budget().await;
        }
        if let Some(room) = &buffer.room {
            room.charge(buffer.bytes.len())?;
        }
        Ok(Self { bytes: Bytes::from_owner(buffer) })
    }
}

/// The body as text. It is UTF-8 unless a byte order mark says otherwise.
fn text(body: &[u8]) -> Result<Cow<'_, str>> {
    match encoding_rs::UTF_8.decode(body) {
        (_, encoding, true) => Err(bad_request(format_args!("the body is not valid {}", encoding.name()))),
        (text, ..) => Ok(text),
    }
}

/// The body as text, if it is within the limit on the number of JSON values.
pub(crate) fn bounded(body: &[u8]) -> Result<Cow<'_, str>> {
    let text = text(body)?;
    check_values(&text)?;
    Ok(text)
}

/// Parses a body in which the caller may nest any JSON. Whatever will be hashed must be a
/// `peaklog_prover::Json` in `T`, so that the strict reader checks it.
pub(crate) fn json<T: DeserializeOwned>(body: &[u8]) -> Result<T> {
    serde_json::from_str(&bounded(body)?).map_err(bad_request)
}

/// Parses a body of a fixed shape. That takes no more memory than its text, so values need no counting.
pub(crate) fn fixed<T: DeserializeOwned>(body: &[u8]) -> Result<T> {
    serde_json::from_str(&text(body)?).map_err(bad_request)
}

impl Upload {
    /// Parses a body of a fixed shape, as [`fixed`] does.
    pub async fn json<T: DeserializeOwned + Send + 'static>(&self) -> Result<T> {
        Ok(self.prepare(fixed).await?.0)
    }

    /// Waits for a permit, and does `work` on the body. A large body is worked on outside the async threads.
    /// The caller keeps the permit for as long as it keeps the result.
    pub async fn prepare<T: Send + 'static>(
        &self,
        work: impl FnOnce(&[u8]) -> Result<T> + Send + 'static,
    ) -> Result<(T, WorkPermit)> {
        let permit = WorkPermit::acquire(self.bytes.len()).await;
        let bytes = self.bytes.clone();
        let work = move || Ok((work(&bytes)?, permit));
        if self.bytes.len() < SMALL_BYTES { work() } else { crate::sys::blocking(work).await }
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
