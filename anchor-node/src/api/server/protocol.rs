//! Serves one connection in the protocol that its first bytes announce: HTTP/1.1, or HTTP/2 for gRPC.

use std::{convert::Infallible, sync::Arc, time::Duration};

use axum::{Router, body::Body, extract::Request, response::Response};
use hyper::{
    body::Incoming,
    server::conn::{http1, http2},
    service::service_fn,
};
use hyper_util::{
    rt::{TokioExecutor, TokioIo, TokioTimer},
    server::graceful::Watcher,
};
use tokio::{net::TcpStream, time};
use tokio_util::sync::CancellationToken;
use tower::ServiceExt;

use super::{
    HEADER_TIMEOUT,
    connection::{ConnectionSlot, Socket},
};
use crate::api::{grpc, otlp::advise, shares::Hangup};

/// How an HTTP/2 connection starts. No HTTP/1.1 request starts so.
const HTTP2_START: &[u8; 3] = b"PRI";
/// The first byte of a TLS handshake.
const TLS_START: u8 = 0x16;
const MAX_HEADER_BYTES: u32 = 64 << 10;
/// The most calls at once on one HTTP/2 connection.
const MAX_STREAMS: u32 = 64;
/// How often a silent HTTP/2 client is asked whether it is still there.
const PING_INTERVAL: Duration = Duration::from_secs(60);

enum Protocol {
    Http1,
    Http2,
    Tls,
}

/// What all connections share.
#[derive(Clone)]
pub(super) struct Service {
    pub router: Router,
    /// How long a client may take none of its reply.
    pub stall: Duration,
    /// Cancelled when the node stops, which ends the wait for a connection's first bytes.
    pub stopping: CancellationToken,
}

impl Service {
    /// Serves a connection until it closes. A failure concerns only its client, so none is reported.
    pub async fn serve(self, stream: TcpStream, slot: Arc<ConnectionSlot>, shutdown: Watcher) {
        let protocol = self.stopping.run_until_cancelled(time::timeout(HEADER_TIMEOUT, protocol_of(&stream)));
        let Some(Ok(Some(protocol))) = protocol.await else { return };
        let socket = TokioIo::new(Socket::new(stream, slot.clone(), self.stall));
        let is_grpc = matches!(protocol, Protocol::Http2);
        let service = service_fn(move |request: Request<Incoming>| {
            let mut request = request.map(Body::new);
            request.extensions_mut().insert(slot.clone());
            request.extensions_mut().insert(Hangup(slot.evicted.clone()));
            answer(self.router.clone(), request, is_grpc)
        });
        match protocol {
            Protocol::Http1 => {
                let mut http = http1::Builder::new();
                http.timer(TokioTimer::new()).header_read_timeout(HEADER_TIMEOUT);
                http.max_buf_size(MAX_HEADER_BYTES as usize);
                let _ = shutdown.watch(http.serve_connection(socket, service)).await;
            }
            Protocol::Http2 => {
                let mut http = http2::Builder::new(TokioExecutor::new());
                http.timer(TokioTimer::new()).keep_alive_interval(PING_INTERVAL);
                http.max_concurrent_streams(MAX_STREAMS).max_header_list_size(MAX_HEADER_BYTES);
                let _ = shutdown.watch(http.serve_connection(socket, service)).await;
            }
            Protocol::Tls => advise(
                "a client spoke TLS, which the node leaves to a proxy; start its address with http://, \
                 as in OTEL_EXPORTER_OTLP_ENDPOINT, or set OTEL_EXPORTER_OTLP_INSECURE=true",
            ),
        }
    }
}

async fn answer(router: Router, request: Request, is_grpc: bool) -> Result<Response, Infallible> {
    let route = |request: Request| async move {
        let Ok(response) = router.oneshot(request).await;
        response
    };
    Ok(if is_grpc { grpc::serve(request, route).await } else { route(request).await })
}

/// Looks at a connection's first bytes without taking them. Returns `None` if it closes before it has any.
async fn protocol_of(stream: &TcpStream) -> Option<Protocol> {
    /// Peeking returns at once while there is any byte to read, so more of them can only be polled for.
    const POLL_INTERVAL: Duration = Duration::from_millis(50);
    let mut start = [0; HTTP2_START.len()];
    loop {
        let length = stream.peek(&mut start).await.ok()?;
        match &start[..length] {
            [] => return None,
            [TLS_START, ..] => return Some(Protocol::Tls),
            start if start == HTTP2_START => return Some(Protocol::Http2),
            start if HTTP2_START.starts_with(start) => time::sleep(POLL_INTERVAL).await,
            _ => return Some(Protocol::Http1),
        }
    }
}
