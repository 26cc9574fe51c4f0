//! Sharing a node: no token, tenant or large request keeps another waiting.

mod large_writes;
mod places;
mod quotas;
mod revoking;

use std::{
    io::{Read, Write},
    net::TcpStream,
};

use peaklog_tests::{MAX_WAIT, Node, Workspace};
use serde_json::{Value, json};

const EVENTS: &str = "/v1/events";

fn note() -> Value {
    json!({"kind": "note"})
}

/// Sends the head of a request, such as `GET /v1/log`, with these further headers.
fn begin(node: &Node, route: &str, token: &str, headers: &str) -> TcpStream {
    let mut socket = TcpStream::connect(node.url.trim_start_matches("http://")).unwrap();
    socket.set_read_timeout(Some(MAX_WAIT)).unwrap();
    let head = format!("{route} HTTP/1.1\r\nhost: node\r\nauthorization: Bearer {token}\r\n{headers}\r\n");
    socket.write_all(head.as_bytes()).unwrap();
    socket
}

/// Reads the head of the next reply, and returns its status.
fn status_on(socket: &mut TcpStream) -> u16 {
    let mut head = Vec::new();
    while !head.ends_with(b"\r\n\r\n") {
        let mut byte = [0];
        socket.read_exact(&mut byte).unwrap();
        head.extend(byte);
    }
    String::from_utf8_lossy(&head[9..12]).parse().unwrap()
}

/// A POST that withholds its body, or else the status of its refusal. The node asks for a body only once the
/// request has its place.
fn unfinished(node: &Node, path: &str, token: &str) -> Result<TcpStream, u16> {
    let mut socket =
        begin(node, &format!("POST {path}"), token, "content-length: 9\r\nexpect: 100-continue\r\n");
    match status_on(&mut socket) {
        100 => Ok(socket),
        status => Err(status),
    }
}

/// A hub with the tenants `a` and `b`.
fn hub_with_tenants() -> Workspace {
    let hub = Workspace::empty();
    hub.shell("peaklog init --hub; peaklog tenant create a; peaklog tenant create b").ok();
    hub
}

fn tenant_token(hub: &Workspace, tenant: &str, name: &str) -> String {
    let dir = format!(".peaklog/logs/{tenant}");
    hub.run(&["token", "create", name, "--scope", "write,read", "--dir", &dir]).ok().text()
}
