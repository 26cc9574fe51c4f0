//! Serving a router on a socket, so that no client can hold the node by being slow or by being many.

mod connection;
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
use connection::{Seat, Seats, Socket};
use futures_util::StreamExt;
use hyper::{body::Incoming, server::conn::http1, service::service_fn};
use hyper_util::{
    rt::{TokioIo, TokioTimer},
    server::graceful::GracefulShutdown,
};
use tokio::{net::TcpListener, sync::Semaphore, time};
use tower::ServiceExt;
use tower_http::decompression::RequestDecompressionLayer;

use super::{
    extract::{Budget, overloaded},
    telemetry::speak_otlp,
};
use crate::{ErrorKind, Result};

/// Also how long an idle connection is kept.
const HEADER_TIMEOUT: Duration = Duration::from_secs(15);
/// How long requests under way may take to finish at shutdown.
const DRAIN: Duration = Duration::from_secs(10);

struct Limits {
    connections: usize,
    /// Fewer than the connections, so that a newcomer always finds an idle one to replace.
    requests: usize,
    /// How long a client may take none of its reply.
    stall: Duration,
}

/// The connections stay below the usual limit of 1,024 open files, so that the store can still open its own.
const LIMITS: Limits = Limits { connections: 900, requests: 800, stall: Duration::from_secs(60) };

/// Serves until `stop`, then lets the requests under way finish.
pub(crate) async fn serve(listener: TcpListener, router: Router, stop: impl Future<Output = ()>) {
    serve_within(LIMITS, listener, router, stop).await;
}

async fn serve_within(limits: Limits, listener: TcpListener, router: Router, stop: impl Future<Output = ()>) {
    let room = Arc::new(Semaphore::new(limits.requests));
    let router =
        router.layer(RequestDecompressionLayer::new()).layer(middleware::from_fn_with_state(room, attend));
    let (connections, mut seats, budget) =
        (GracefulShutdown::new(), Seats::new(limits.connections), Budget::default());
    let (mut http, mut stop) = (http1::Builder::new(), pin!(stop));
    http.timer(TokioTimer::new()).header_read_timeout(HEADER_TIMEOUT).max_buf_size(64 << 10);
    loop {
        let next = async {
            let (stream, _) = listener.accept().await?;
            std::io::Result::Ok((stream, seats.take().await))
        };
        let accepted = tokio::select! {
            accepted = next => accepted,
            () = &mut stop => break,
        };
        let (stream, (seat, place)) = match accepted {
            Ok(accepted) => accepted,
            Err(error) => {
                tracing::warn!(%error, "cannot accept a connection");
                // Most likely the process has fewer files than is usual.
                seats.evict_one();
                time::sleep(Duration::from_millis(100)).await;
                continue;
            }
        };
        let (router, extensions) = (router.clone(), (seat.clone(), budget.clone()));
        let service = service_fn(move |mut request: Request<Incoming>| {
            request.extensions_mut().insert(extensions.0.clone());
            request.extensions_mut().insert(extensions.1.clone());
            router.clone().oneshot(request)
        });
        let socket = TokioIo::new(Socket::new(stream, seat.clone(), limits.stall));
        let connection = connections.watch(http.serve_connection(socket, service));
        tokio::spawn(async move {
            seat.evicted.run_until_cancelled(connection).await;
            drop(place);
        });
    }
    drop(listener);
    let _ = time::timeout(DRAIN, connections.shutdown()).await;
}

/// All that is done around a route. It is one layer, since each layer clones all that it wraps for every request.
async fn attend(
    State(room): State<Arc<Semaphore>>,
    Extension(seat): Extension<Arc<Seat>>,
    request: Request,
    next: Next,
) -> Response {
    let admitted = |request| async { admit(room, seat.clone(), request, next).await.into_response() };
    observe(&seat, request, |request| speak_otlp(request, admitted)).await
}

/// Takes on a request if there is room, and keeps its connection from eviction until it is answered.
async fn admit(room: Arc<Semaphore>, seat: Arc<Seat>, request: Request, next: Next) -> Result<Response> {
    let busy = (room.try_acquire_owned().map_err(|_| overloaded())?, seat.busy());
    let response = explain_refusal(next.run(request).await);
    if response.body().size_hint().exact().is_some() {
        return Ok(response);
    }
    Ok(response.map(|body| Body::from_stream(body.into_data_stream().inspect(move |_| _ = &busy))))
}

/// The router and the decompressor refuse with a bare status.
fn explain_refusal(response: Response) -> Response {
    let error = match response.status() {
        _ if response.headers().contains_key(header::CONTENT_TYPE) => return response,
        StatusCode::METHOD_NOT_ALLOWED => ErrorKind::Usage
            .error("bad_method", "this route does not take that method")
            .hint("see /openapi.json"),
        StatusCode::UNSUPPORTED_MEDIA_TYPE => {
            ErrorKind::Usage.error("bad_encoding", "Content-Encoding must be gzip, or left out")
        }
        _ => return response,
    };
    let (mut head, _) = response.into_parts();
    head.headers.remove(header::CONTENT_LENGTH);
    (head, error).into_response()
}

/// Logs the route and not the path, which may hold a digest.
async fn observe<F: Future<Output = Response>>(
    seat: &Seat,
    request: Request,
    next: impl FnOnce(Request) -> F,
) -> Response {
    let (method, route) = (request.method().clone(), request.extensions().get::<MatchedPath>().cloned());
    let (started, has_body) = (time::Instant::now(), !request.body().is_end_stream());
    let mut response = next(request).await;
    let (route, status) = (route.as_ref().map(MatchedPath::as_str), response.status().as_u16());
    tracing::debug!(%method, route, status, elapsed = ?started.elapsed(), "request");
    let headers = response.headers_mut();
    headers.insert(header::X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
    headers.insert(header::CACHE_CONTROL, HeaderValue::from_static("no-store"));
    if has_body && status >= 400 {
        headers.insert(header::CONNECTION, HeaderValue::from_static("close"));
        seat.may_be_sending();
    }
    response
}
