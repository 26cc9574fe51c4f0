//! OTLP over gRPC, on the node's own port.
//!
//! An export is a unary call whose message is the same protobuf that OTLP/HTTP takes. So a call is rewritten
//! into the HTTP request for it, before routing, and the reply is rewritten back. Tokens, limits and routes
//! are then the same for both. A gRPC library would decode the message into types that we cannot use, and
//! would need all of those a second time.

use std::{io, time::Duration};

use axum::{
    body::{self, Body, Bytes},
    extract::Request,
    http::{HeaderMap, HeaderValue, StatusCode, Uri, header},
    response::Response,
};
use futures_util::{StreamExt, stream};
use http_body_util::{BodyExt, Full};
use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};
use prost::Message;

use super::otlp::{PROTOBUF, Status, advise};

const GRPC: &str = "application/grpc";
/// Most gRPC clients cannot put a prefix before a method's path. This header stands for `/logs/NAME`.
const LOG_HEADER: &str = "peaklog-log";
/// The end of each method's path, and the route that does its work.
const METHODS: [(&str, &str); 3] = [
    ("/opentelemetry.proto.collector.trace.v1.TraceService/Export", "/v1/traces"),
    ("/opentelemetry.proto.collector.logs.v1.LogsService/Export", "/v1/logs"),
    ("/opentelemetry.proto.collector.metrics.v1.MetricsService/Export", "/v1/metrics"),
];
/// A message starts with one byte that says whether it is compressed, and four that give its length.
const PREFIX_BYTES: usize = 5;
/// How long a client may take to send those.
const PREFIX_TIMEOUT: Duration = Duration::from_secs(10);
/// The bytes that gRPC wants percent-encoded in a status message, besides all that are not ASCII.
const ESCAPED: &AsciiSet = &CONTROLS.add(b'%');

/// The status codes of gRPC that are used here.
#[derive(Clone, Copy)]
enum Code {
    Ok = 0,
    InvalidArgument = 3,
    PermissionDenied = 7,
    ResourceExhausted = 8,
    FailedPrecondition = 9,
    Unimplemented = 12,
    Unavailable = 14,
    Unauthenticated = 16,
}

impl Code {
    fn of(status: StatusCode) -> Self {
        match status {
            StatusCode::BAD_REQUEST => Self::InvalidArgument,
            StatusCode::UNAUTHORIZED => Self::Unauthenticated,
            StatusCode::FORBIDDEN => Self::PermissionDenied,
            StatusCode::PAYLOAD_TOO_LARGE => Self::ResourceExhausted,
            StatusCode::NOT_FOUND | StatusCode::METHOD_NOT_ALLOWED | StatusCode::UNSUPPORTED_MEDIA_TYPE => {
                Self::Unimplemented
            }
            // This is the code after which every OTLP client tries again.
            StatusCode::TOO_MANY_REQUESTS => Self::Unavailable,
            _ if status.is_server_error() => Self::Unavailable,
            _ => Self::FailedPrecondition,
        }
    }
}

/// Answers a request that came over HTTP/2, which the node speaks for gRPC only.
pub(super) async fn serve<F: Future<Output = Response>>(
    call: Request,
    route: impl FnOnce(Request) -> F,
) -> Response {
    let media_type = call.headers().get(header::CONTENT_TYPE).map(HeaderValue::as_bytes);
    if !matches!(media_type, Some(b"application/grpc" | b"application/grpc+proto")) {
        let advice = "the node speaks HTTP/2 for gRPC with protobuf only; use HTTP/1.1 for all else";
        advise(advice);
        let mut refusal = Response::new(Body::from(advice));
        *refusal.status_mut() = StatusCode::HTTP_VERSION_NOT_SUPPORTED;
        return refusal;
    }
    match to_http(call).await {
        Ok(request) => to_grpc(route(request).await).await,
        Err((code, advice)) => {
            advise(advice);
            failure(code, advice)
        }
    }
}

/// The HTTP request that does what a call asks for. Its body is passed on as it arrives.
async fn to_http(call: Request) -> Result<Request, (Code, &'static str)> {
    let (mut head, body) = call.into_parts();
    head.uri = route_of(head.uri.path(), &head.headers)?;

    let mut chunks = body.into_data_stream();
    let mut start = Vec::new();
    let read_prefix = async {
        while start.len() < PREFIX_BYTES {
            start.extend_from_slice(&chunks.next().await?.ok()?);
        }
        Some(())
    };
    let Ok(arrived) = tokio::time::timeout(PREFIX_TIMEOUT, read_prefix).await else {
        return Err((Code::Unavailable, "a gRPC message came too slowly; check the network"));
    };
    let Some((&[is_compressed, a, b, c, d], rest)) = arrived.and(start.split_first_chunk::<PREFIX_BYTES>())
    else {
        return Err((Code::InvalidArgument, "a gRPC call must hold one message"));
    };
    let length = u64::from(u32::from_be_bytes([a, b, c, d]));

    head.headers.insert(header::CONTENT_TYPE, HeaderValue::from_static(PROTOBUF));
    head.headers.insert(header::CONTENT_LENGTH, length.into());
    head.headers.remove(header::CONTENT_ENCODING);
    if is_compressed != 0 {
        let encoding = head.headers.remove("grpc-encoding");
        let encoding =
            encoding.ok_or((Code::InvalidArgument, "a compressed gRPC message needs grpc-encoding"))?;
        head.headers.insert(header::CONTENT_ENCODING, encoding);
    }

    // A message that was cut between two fields would still be valid protobuf, so its length is checked.
    let mut received = 0;
    let first = stream::iter([Ok(Bytes::copy_from_slice(rest))]);
    let until_end = first.chain(chunks).map(Some).chain(stream::iter([None]));
    let checked = until_end.map(move |chunk| {
        let is_end = chunk.is_none();
        let chunk = chunk.transpose().map_err(io::Error::other)?.unwrap_or_default();
        received += chunk.len() as u64;
        if received > length || (is_end && received < length) {
            return Err(io::Error::other("the gRPC message does not have its stated length"));
        }
        Ok(chunk)
    });
    Ok(Request::from_parts(head, Body::from_stream(checked)))
}

/// The route for a method. Any prefix of the method's path is kept.
fn route_of(path: &str, headers: &HeaderMap) -> Result<Uri, (Code, &'static str)> {
    let found = METHODS.iter().find_map(|(method, route)| Some((path.strip_suffix(method)?, route)));
    let (prefix, route) = found
        .ok_or((Code::Unimplemented, "over gRPC, the node takes OTLP's exports of traces and logs only"))?;
    let bad_name = (Code::InvalidArgument, "the header peaklog-log must be the name of a log");
    let path = match headers.get(LOG_HEADER) {
        None => format!("{prefix}{route}"),
        Some(name) => {
            let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"._-".contains(&byte);
            let name = name.to_str().ok().filter(|name| name.bytes().all(is_plain)).ok_or(bad_name)?;
            format!("{prefix}/logs/{name}{route}")
        }
    };
    path.parse().map_err(|_| bad_name)
}

async fn to_grpc(response: Response) -> Response {
    let status = response.status();
    // The replies of these routes are a few bytes long.
    let message = body::to_bytes(response.into_body(), usize::MAX).await.unwrap_or_default();
    if !status.is_success() {
        return failure(Code::of(status), &Status::decode(message).unwrap_or_default().message);
    }
    let framed = [&[0][..], &(message.len() as u32).to_be_bytes(), &message].concat();
    let mut trailers = HeaderMap::new();
    trailers.insert("grpc-status", (Code::Ok as u16).into());
    reply(Body::new(Full::new(Bytes::from(framed)).with_trailers(async { Some(Ok(trailers)) })))
}

/// A reply with no message, which has its status among its headers.
fn failure(code: Code, message: &str) -> Response {
    let mut response = reply(Body::empty());
    response.headers_mut().insert("grpc-status", (code as u16).into());
    if let Ok(message) = utf8_percent_encode(message, ESCAPED).to_string().try_into() {
        response.headers_mut().insert("grpc-message", message);
    }
    response
}

fn reply(body: Body) -> Response {
    let mut response = Response::new(body);
    response.headers_mut().insert(header::CONTENT_TYPE, HeaderValue::from_static(GRPC));
    response.headers_mut().insert("grpc-accept-encoding", HeaderValue::from_static("gzip"));
    response
}
