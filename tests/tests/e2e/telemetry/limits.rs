//! Bodies that are too large, too deep, too slow or too many.

use std::{
    io::{Read, Write},
    net::TcpStream,
    sync::atomic::{AtomicUsize, Ordering},
};

use flate2::{Compression, write::GzEncoder};
use peaklog_tests::{MAX_WAIT, Reply, wait_for};
use reqwest::Method;
use serde_json::json;

use super::{Served, TRACE, events, gzip, request, span};

const MIB: usize = 1 << 20;
const EVENTS: &str = "/v1/events";
const JSON: (&str, &str) = ("content-type", "application/json");

impl Served {
    /// Starts a request, whose body is for the caller to send or to withhold.
    fn begin(&self, path: &str, token: &str, length: usize) -> TcpStream {
        let mut stream = TcpStream::connect(self.node.url.trim_start_matches("http://")).unwrap();
        stream.set_read_timeout(Some(MAX_WAIT)).unwrap();
        let headers = format!("host: node\r\nauthorization: Bearer {token}\r\ncontent-length: {length}");
        stream.write_all(format!("POST {path} HTTP/1.1\r\n{headers}\r\n\r\n").as_bytes()).unwrap();
        stream
    }

    /// The most memory that the node has held, in MiB, where the system tells.
    fn peak_memory(&self) -> Option<usize> {
        let status = std::fs::read_to_string(format!("/proc/{}/status", self.node.process.id())).ok()?;
        Some(status.split_once("VmHWM:")?.1.split_whitespace().next()?.parse::<usize>().ok()? >> 10)
    }
}

fn reply_on(mut stream: TcpStream) -> String {
    let mut reply = String::new();
    stream.read_to_string(&mut reply).unwrap();
    reply
}

#[test]
fn a_large_body_is_refused_unread_and_its_sender_learns_why() {
    let served = Served::start();
    for (token, status) in [(served.write.as_str(), "413"), ("guessed", "401")] {
        assert!(reply_on(served.begin(EVENTS, token, 1 << 40)).starts_with(&format!("HTTP/1.1 {status}")));
        // Many clients read nothing until they have sent everything.
        let mut stream = served.begin(EVENTS, token, 65 * MIB);
        stream.write_all(&vec![b' '; 16 * MIB]).unwrap();
        assert!(reply_on(stream).starts_with(&format!("HTTP/1.1 {status}")));
    }
}

#[test]
fn a_gzip_bomb_is_refused_in_bounded_memory() {
    let served = Served::start();
    let mut encoder = GzEncoder::new(Vec::new(), Compression::best());
    let [start, more] = [(); 2].map(|()| {
        encoder.write_all(&vec![b' '; MIB]).and_then(|()| encoder.flush()).unwrap();
        std::mem::take(encoder.get_mut())
    });
    let bomb = [start, more.repeat(1024)].concat();
    for path in [EVENTS, "/v1/traces"] {
        let reply = served.post(path, &[JSON, ("content-encoding", "gzip")], bomb.clone()).status(413);
        assert!(reply.body.contains("64 MiB"));
    }
    assert!(served.peak_memory() < Some(256));
    served.post(EVENTS, &[("content-encoding", "gzip")], gzip(br#"{"kind":"note"}"#)).status(200);
}

#[test]
fn a_deep_body_is_refused_on_every_route() {
    let served = Served::start();
    let deep = "[".repeat(100_000) + &"]".repeat(100_000);
    let paths = served.node.get("/openapi.json", "").json()["paths"].take();
    let posts =
        paths.as_object().unwrap().iter().filter(|(_, methods)| methods["post"]["requestBody"].is_object());
    // A member's routes take no body this large.
    for (path, methods) in
        posts.filter(|(_, methods)| !methods["post"]["security"].to_string().contains("member"))
    {
        let is_write = methods["post"]["security"].to_string().contains("write");
        let token = if is_write { &served.write } else { &served.read };
        let path = path.replace(['{', '}'], "") + "?encoding=json";
        let fields = ["input", "open", "stamps", "reads", "entries", "resourceSpans"];
        let wrapped = fields.map(|name| format!(r#"{{"{name}":{deep}}}"#));
        for body in wrapped.iter().chain([&deep]) {
            let reply = Reply::to(
                served.node.request(Method::POST, &path, token).header(JSON.0, JSON.1).body(body.clone()),
            );
            // OTLP has its receivers pass over fields that they do not know.
            let is_unknown = match path.split('?').next().unwrap() {
                "/v1/traces" | "/v1/import" => wrapped[..5].contains(body),
                "/v1/logs" => wrapped.contains(body),
                _ => false,
            };
            reply.status(if is_unknown { 200 } else { 400 });
        }
    }
}

#[test]
fn slow_clients_are_dropped_and_hold_nobody_up() {
    let served = Served::start();
    let mut headless = TcpStream::connect(served.node.url.trim_start_matches("http://")).unwrap();
    headless.set_read_timeout(Some(MAX_WAIT)).and_then(|()| headless.write_all(b"POST /v1/ev")).unwrap();
    // At the least rate, a start like this would have paid for four minutes.
    let mut stalled = served.begin(EVENTS, &served.write, 17 * MIB);
    stalled.write_all(&vec![b' '; 16 * MIB]).unwrap();
    served.node.post(EVENTS, &served.write, &json!({"kind": "note"})).status(200);
    let reply = reply_on(stalled);
    assert!(reply.starts_with("HTTP/1.1 503") && reply.contains("too_slow"), "{reply}");
    reply_on(headless);
}

#[test]
fn overload_says_when_to_come_back_and_loses_nothing_acknowledged() {
    let served = Served::start();
    let padding = vec![b' '; 64 * MIB - 1];
    let sent = AtomicUsize::new(0);
    let send = |padding: &[u8]| {
        let number = 2 + sent.load(Ordering::Relaxed) as u64;
        let body = [request(&[span(number, &[])]).to_string().as_bytes(), padding].concat();
        let reply = served.post("/v1/traces", &[JSON], body);
        sent.fetch_add(usize::from(reply.status == 200), Ordering::Relaxed);
        reply
    };
    let (refusal, hog) = wait_for("a refusal", || {
        let mut hog = served.begin(EVENTS, &served.write, 64 * MIB);
        _ = hog.write_all(&padding);
        Some((send(&padding[..40 * MIB]), hog)).filter(|(reply, _)| reply.status != 200)
    });
    assert_eq!(refusal.status(429).headers["retry-after"], "1");
    send(b"").status(200);
    drop(hog);
    wait_for("room", || (send(&padding[..24 * MIB]).status == 200).then_some(()));
    assert_eq!(events(&served.work, TRACE).len(), 1 + sent.into_inner());
}

#[test]
fn the_routers_own_refusals_are_problems_too() {
    let served = Served::start();
    let reply = Reply::to(served.node.request(Method::DELETE, "/v1/runs", &served.write)).status(405);
    assert!(
        reply.json()["code"] == "bad_method" && reply.headers["allow"].to_str().unwrap().contains("POST")
    );
    let reply = served.post(EVENTS, &[("content-encoding", "br")], "{}").status(415);
    assert!(reply.json()["code"] == "bad_encoding" && reply.headers["accept-encoding"] == "gzip");
    assert_eq!(served.node.get("/v2", "").status(404).json()["code"], "no_route");
}
