//! The body of a gRPC call, in two pieces. It is taken only if it is one message of its stated length.

use std::{convert::Infallible, sync::LazyLock};

use futures_util::stream;
use http_body_util::{BodyExt, StreamBody};
use hyper::{
    Request,
    body::{Bytes, Frame},
    client::conn::http2,
    header,
};
use hyper_util::rt::TokioExecutor;

use crate::{served::Served, shared::wait};

const METHODS: [&str; 2] = ["trace.v1.TraceService", "logs.v1.LogsService"];
const OK: &str = "0";
/// The status after which a client tries again.
const UNAVAILABLE: &str = "14";

/// The first byte picks the method and where the body is cut.
pub fn run(input: &[u8]) {
    static NODE: LazyLock<Served> = LazyLock::new(Served::log);
    let Some((&choice, body)) = input.split_first() else { return };
    let node = &*NODE;
    let status = wait(call(node, METHODS[usize::from(choice % 2)], body, usize::from(choice / 2)));
    assert_ne!(status, UNAVAILABLE);
    if status == OK {
        assert_eq!(body[1..5], (body.len() as u32 - 5).to_be_bytes());
    }
}

async fn call(node: &Served, method: &str, body: &[u8], cut: usize) -> String {
    let (start, end) = body.split_at(cut.min(body.len()));
    let pieces = [start, end].map(|piece| Ok::<_, Infallible>(Frame::data(Bytes::copy_from_slice(piece))));
    let request =
        Request::post(format!("http://{}/opentelemetry.proto.collector.{method}/Export", node.address))
            .header(header::AUTHORIZATION, &node.bearer)
            .header(header::CONTENT_TYPE, "application/grpc")
            .header("grpc-encoding", "gzip")
            .body(StreamBody::new(stream::iter(pieces)))
            .unwrap();
    let (mut sender, driver) = http2::handshake(TokioExecutor::new(), node.connect().await).await.unwrap();
    tokio::spawn(driver);
    let (head, reply) = sender.send_request(request).await.unwrap().into_parts();
    let status = match head.headers.get("grpc-status") {
        Some(status) => status.clone(),
        None => reply.collect().await.unwrap().trailers().unwrap()["grpc-status"].clone(),
    };
    status.to_str().unwrap().into()
}
