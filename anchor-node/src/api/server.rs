//! Serving a router on a socket. `axum::serve` would wait for ever for a request's headers.

use std::{pin::pin, sync::Arc, time::Duration};

use axum::{
    Router,
    extract::{MatchedPath, Request},
    http::{HeaderValue, header},
    middleware::{self, Next},
    response::Response,
};
use hyper::server::conn::http1;
use hyper_util::{
    rt::{TokioIo, TokioTimer},
    server::graceful::GracefulShutdown,
    service::TowerToHyperService,
};
use tokio::{net::TcpListener, sync::Semaphore, time};
use tower_http::decompression::RequestDecompressionLayer;

/// Also how long an idle connection is kept.
const HEADER_TIMEOUT: Duration = Duration::from_secs(15);
/// Below the usual limit of 1,024 open files, so that the store can still open its own.
const MAX_CONNECTIONS: usize = 900;
/// How long requests under way may take to finish at shutdown.
const DRAIN: Duration = Duration::from_secs(10);

/// Serves until `stop`, then lets the requests under way finish.
pub(crate) async fn serve(listener: TcpListener, router: Router, stop: impl Future<Output = ()>) {
    let router = router.layer(RequestDecompressionLayer::new()).layer(middleware::from_fn(observe));
    let (connections, room, mut stop) =
        (GracefulShutdown::new(), Arc::new(Semaphore::new(MAX_CONNECTIONS)), pin!(stop));
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new()).header_read_timeout(HEADER_TIMEOUT).max_buf_size(64 << 10);
    loop {
        let (place, accepted) = tokio::select! {
            next = async { (room.clone().acquire_owned().await, listener.accept().await) } => next,
            () = &mut stop => break,
        };
        match accepted {
            Ok((socket, _)) => {
                let _ = socket.set_nodelay(true);
                let connection =
                    http.serve_connection(TokioIo::new(socket), TowerToHyperService::new(router.clone()));
                let connection = connections.watch(connection);
                tokio::spawn(async move { drop((connection.await, place)) });
            }
            Err(error) => {
                tracing::warn!(%error, "cannot accept a connection");
                time::sleep(Duration::from_millis(100)).await;
            }
        }
    }
    drop(listener);
    let _ = time::timeout(DRAIN, connections.shutdown()).await;
}

/// Logs the route and not the path, which may hold a digest.
async fn observe(request: Request, next: Next) -> Response {
    let (method, route) = (request.method().clone(), request.extensions().get::<MatchedPath>().cloned());
    let started = time::Instant::now();
    let mut response = next.run(request).await;
    let (route, status) = (route.as_ref().map(MatchedPath::as_str), response.status().as_u16());
    tracing::debug!(%method, route, status, elapsed = ?started.elapsed(), "request");
    response.headers_mut().insert(header::X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
    response.headers_mut().insert(header::CACHE_CONTROL, HeaderValue::from_static("no-store"));
    response
}
