//! The guards whose real limits would take a test minutes, or a thousand sockets.

use std::{convert::Infallible, future::pending, net::SocketAddr};

use axum::routing::get;
use futures_util::stream;
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::TcpStream,
    sync::mpsc,
};

use super::*;

const TIMEOUT: Duration = Duration::from_secs(120);

/// Starts a server whose `/wait` never answers and whose `/endless` never ends. Each of the two sends on
/// the returned channel when it has begun.
async fn start(limits: Limits) -> (SocketAddr, mpsc::UnboundedReceiver<()>) {
    let (begun, receiver) = mpsc::unbounded_channel();
    let wait = async |State(begun): State<mpsc::UnboundedSender<()>>| {
        begun.send(()).unwrap();
        pending::<()>().await
    };
    let endless = async |State(begun): State<mpsc::UnboundedSender<()>>| {
        begun.send(()).unwrap();
        Body::from_stream(stream::repeat(Ok::<_, Infallible>(vec![b'x'; 1 << 16])))
    };
    let router =
        Router::new().route("/", get("hello")).route("/wait", get(wait)).route("/endless", get(endless));
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let address = listener.local_addr().unwrap();
    tokio::spawn(serve_within(limits, listener, router.with_state(begun), pending()));
    (address, receiver)
}

async fn send_get(address: SocketAddr, path: &str) -> TcpStream {
    let mut stream = TcpStream::connect(address).await.unwrap();
    let request = format!("GET {path} HTTP/1.1\r\nhost: node\r\nconnection: close\r\n\r\n");
    stream.write_all(request.as_bytes()).await.unwrap();
    stream
}

async fn read_reply(mut stream: TcpStream) -> String {
    let mut reply = String::new();
    time::timeout(TIMEOUT, stream.read_to_string(&mut reply)).await.unwrap().unwrap();
    reply
}

async fn wait_for_hello(address: SocketAddr) {
    let deadline = time::Instant::now() + TIMEOUT;
    while !read_reply(send_get(address, "/").await).await.ends_with("hello") {
        assert!(time::Instant::now() < deadline, "the server stayed full");
        time::sleep(Duration::from_millis(10)).await;
    }
}

fn is_open(stream: &TcpStream) -> bool {
    stream.try_read(&mut [0]).is_err_and(|error| error.kind() == std::io::ErrorKind::WouldBlock)
}

#[tokio::test]
async fn idle_connections_give_way_and_busy_ones_do_not() {
    let (address, mut begun) = start(Limits { connections: 4, requests: 3, ..LIMITS }).await;
    let busy = send_get(address, "/wait").await;
    begun.recv().await;
    let mut idle = Vec::new();
    for _ in 0..3 {
        idle.push(TcpStream::connect(address).await.unwrap());
    }
    assert!(read_reply(send_get(address, "/").await).await.ends_with("hello"));
    assert_eq!(read_reply(idle.remove(0)).await, "");
    // Had the newcomer waited for the idle ones to time out, they would all be closed.
    assert!(is_open(&busy) && idle.iter().all(is_open));
}

#[tokio::test]
async fn too_many_requests_are_told_to_come_back() {
    let (address, mut begun) = start(Limits { connections: 4, requests: 1, ..LIMITS }).await;
    let busy = send_get(address, "/wait").await;
    begun.recv().await;
    let reply = read_reply(send_get(address, "/").await).await;
    assert!(reply.starts_with("HTTP/1.1 503") && reply.contains("retry-after: 1"), "{reply}");
    drop(busy);
    wait_for_hello(address).await;
}

#[tokio::test]
async fn a_stream_counts_as_a_request_until_its_reader_stalls() {
    let (address, mut begun) = start(Limits { connections: 4, requests: 1, ..LIMITS }).await;
    let _reader = send_get(address, "/endless").await;
    begun.recv().await;
    assert!(read_reply(send_get(address, "/").await).await.starts_with("HTTP/1.1 503"));

    let (address, mut begun) =
        start(Limits { connections: 4, requests: 1, stall: Duration::from_millis(50) }).await;
    let _reader = send_get(address, "/endless").await;
    begun.recv().await;
    wait_for_hello(address).await;
}
