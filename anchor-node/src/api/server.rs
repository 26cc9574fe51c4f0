//! Serving a router on a socket, so that no client can hold the node by being slow or by being many.
//!
//! | Against | The guard |
//! |---|---|
//! | Too many connections | The one that has been idle longest is closed |
//! | Too many requests | The newest gets 503, and is told to try again |
//! | One token that takes too much | Its [share](super::shares) is used up, and only it is refused |
//! | Slow headers, or a reply that is not read | The connection times out |
//! | Slow or large bodies | [`Upload`](super::extract::Upload) refuses them |

mod connection;
mod protocol;
#[cfg(test)]
mod tests;

use std::{pin::pin, sync::Arc, time::Duration};

use axum::{
    Extension, Router,
    body::{Body, HttpBody},
    extract::{MatchedPath, Request, State},
    http::{HeaderValue, StatusCode, header},
    middleware::{self, Next},
    response::{IntoResponse, Response},
};
use connection::{ConnectionSlot, ConnectionSlots};
use futures_util::StreamExt;
use hyper_util::server::graceful::GracefulShutdown;
use protocol::Service;
use tokio::{net::TcpListener, sync::Semaphore, time};
use tokio_util::sync::CancellationToken;
use tower::ServiceExt;
use tower_http::decompression::{DecompressionBody, RequestDecompression};

use super::{error::RequestError, otlp::with_otlp_errors};
use crate::{Error, Result};

/// How long a client may take to send its headers. An idle connection is kept for as long.
const HEADER_TIMEOUT: Duration = Duration::from_secs(15);
/// How long requests under way may take to finish at shutdown.
const SHUTDOWN_TIMEOUT: Duration = Duration::from_secs(10);

/// How long to wait after a connection could not be accepted.
const ACCEPT_PAUSE: Duration = Duration::from_millis(100);

struct Limits {
    connections: usize,
    /// This is below `connections`, so that a new connection always finds an idle one to replace.
    requests: usize,
    /// How long a client may go without reading any of its reply.
    stall: Duration,
}

/// The connections stay below the usual limit of 1,024 open files, so that the store can still open its own.
const LIMITS: Limits = Limits { connections: 900, requests: 800, stall: Duration::from_secs(60) };

/// Serves until `stop`, then lets the requests under way finish.
pub(crate) async fn serve(listener: TcpListener, router: Router, stop: impl Future<Output = ()>) {
    serve_within(LIMITS, listener, router, stop).await;
}

async fn serve_within(limits: Limits, listener: TcpListener, router: Router, stop: impl Future<Output = ()>) {
    let request_limit = Arc::new(Semaphore::new(limits.requests));
    let router = router.layer(middleware::from_fn_with_state(request_limit, around_route));
    let connections = GracefulShutdown::new();
    let mut slots = ConnectionSlots::new(limits.connections);
    let stopping = CancellationToken::new();
    let service = Service { router, stall: limits.stall, stopping: stopping.clone() };
    let mut stop = pin!(stop);
    loop {
        let next = async {
            let (stream, _) = listener.accept().await?;
            std::io::Result::Ok((stream, slots.take().await))
        };
        let accepted = tokio::select! {
            accepted = next => accepted,
            () = &mut stop => break,
        };
        let (stream, (slot, permit)) = match accepted {
            Ok(accepted) => accepted,
            Err(error) => {
                tracing::warn!(%error, "cannot accept a connection");
                // Most likely the limit on open files is lower than usual, so closing a connection helps.
                slots.evict_one();
                time::sleep(ACCEPT_PAUSE).await;
                continue;
            }
        };
        let connection = service.clone().serve(stream, slot.clone(), connections.watcher());
        tokio::spawn(async move {
            slot.evicted.run_until_cancelled(connection).await;
            drop(permit);
        });
    }
    drop(listener);
    stopping.cancel();
    let _ = time::timeout(SHUTDOWN_TIMEOUT, connections.shutdown()).await;
}

/// Everything that is done before and after a route. It is a single layer for speed, since each layer clones
/// all that it wraps for every request.
async fn around_route(
    State(request_limit): State<Arc<Semaphore>>,
    Extension(slot): Extension<Arc<ConnectionSlot>>,
    request: Request,
    next: Next,
) -> Response {
    let method = request.method().clone();
    // The route is logged and not the path, which may hold a digest.
    let route = request.extensions().get::<MatchedPath>().cloned();
    let has_body = !request.body().is_end_stream();
    let started = time::Instant::now();

    let answer = |request| async { admit(request_limit, slot.clone(), request, next).await.into_response() };
    let mut response = with_otlp_errors(request, answer).await;

    let route = route.as_ref().map(MatchedPath::as_str);
    let status = response.status().as_u16();
    tracing::debug!(%method, route, status, elapsed = ?started.elapsed(), "request");
    let headers = response.headers_mut();
    headers.insert(header::X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
    headers.insert(header::CACHE_CONTROL, HeaderValue::from_static("no-store"));
    if has_body && status >= 400 {
        headers.insert(header::CONNECTION, HeaderValue::from_static("close"));
        slot.note_refusal();
    }
    response
}

/// Answers a request if there is room for it, and keeps its connection from eviction until then.
async fn admit(
    request_limit: Arc<Semaphore>,
    slot: Arc<ConnectionSlot>,
    request: Request,
    next: Next,
) -> Result<Response> {
    let permit = request_limit.try_acquire_owned().map_err(|_| RequestError::Overloaded)?;
    let busy = slot.mark_busy();
    let response = explain_refusal(decompressing(request, next).await);
    if response.body().size_hint().exact().is_some() {
        return Ok(response);
    }
    // A streamed reply is still being answered after this function returns, so the stream owns both guards.
    let hold_guards = move |piece| {
        let _guards = (&permit, &busy);
        piece
    };
    Ok(response.map(|body| Body::from_stream(body.into_data_stream().map(hold_guards))))
}

async fn decompressing(request: Request, next: Next) -> Response {
    if !request.headers().contains_key(header::CONTENT_ENCODING) {
        return next.run(request).await;
    }
    let next = next.map_request(|request: Request<DecompressionBody<Body>>| request.map(Body::new));
    RequestDecompression::new(next).oneshot(request).await.into_response()
}

/// The router and the decompressor refuse with a bare status. This gives their replies a code and a message.
fn explain_refusal(response: Response) -> Response {
    if response.headers().contains_key(header::CONTENT_TYPE) {
        return response;
    }
    let error = match response.status() {
        StatusCode::METHOD_NOT_ALLOWED => RequestError::BadMethod,
        StatusCode::UNSUPPORTED_MEDIA_TYPE => RequestError::BadEncoding,
        _ => return response,
    };
    let (mut head, _) = response.into_parts();
    head.headers.remove(header::CONTENT_LENGTH);
    (head, Error::from(error)).into_response()
}
