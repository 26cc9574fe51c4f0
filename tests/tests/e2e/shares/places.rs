//! Places for requests, and memory for their bodies.

use std::{io::Write, net::TcpStream};

use peaklog_tests::{Node, Workspace, wait_until};
use serde_json::json;

use super::{EVENTS, begin, hub_with_tenants, note, status_on, tenant_token, unfinished};

/// Begins requests until one is refused, which must be with 429.
fn as_many_as_allowed(node: &Node, path: &str, token: &str) -> Vec<TcpStream> {
    let mut held = Vec::new();
    loop {
        match unfinished(node, path, token) {
            Ok(socket) => held.push(socket),
            Err(status) => {
                assert_eq!(status, 429, "after {} requests", held.len());
                return held;
            }
        }
    }
}

#[test]
fn a_greedy_reader_leaves_room_for_writers_monitors_and_other_readers() {
    let work = Workspace::with_log();
    let greedy = work.token("greedy", "audit,write");
    let other = work.token("other", "audit");
    let node = work.serve(&[]);

    let held = as_many_as_allowed(&node, "/v1/anchors", &greedy);
    assert_eq!(held.len(), 134);
    let refusal = node.get("/v1/log", &greedy).status(429);
    assert_eq!(refusal.headers["retry-after"], "1");
    assert_eq!(refusal.json()["code"], "over_share");
    node.post(EVENTS, &greedy, &note()).status(200);
    node.get("/v1/status", &greedy).status(200);
    node.get("/v1/health", "").status(200);
    node.get("/v1/log", &other).status(200);

    drop(held);
    wait_until("the share is free again", || node.get("/v1/log", &greedy).status == 200);
}

#[test]
fn a_greedy_token_leaves_room_in_its_tenant_and_a_greedy_tenant_in_the_node() {
    let hub = hub_with_tenants();
    let [first, second] = ["first", "second"].map(|name| tenant_token(&hub, "a", name));
    let neighbour = tenant_token(&hub, "b", "first");
    let node = hub.serve(&[]);

    let held = [&first, &second].map(|token| as_many_as_allowed(&node, "/logs/a/v1/anchors", token));
    assert_eq!(held.each_ref().map(Vec::len), [34, 11]);
    node.post("/logs/a/v1/events", &first, &note()).status(200);
    assert_eq!(as_many_as_allowed(&node, "/logs/b/v1/anchors", &neighbour).len(), 34);
}

#[test]
fn unfinished_uploads_leave_room_for_an_intent_and_for_other_tokens() {
    const MIB: usize = 1 << 20;
    let work = Workspace::with_log();
    let greedy = work.token("greedy", "write");
    let other = work.token("other", "write");
    let node = work.serve(&[]);

    let spaces = vec![b' '; 43 * MIB];
    let mut uploads = [(); 3].map(|()| {
        let mut upload =
            begin(&node, "POST /v1/events", &greedy, &format!("content-length: {}\r\n", 44 * MIB));
        // The node closes the connection of one that it refuses.
        let _ = upload.write_all(&spaces);
        upload
    });
    let intent = |bytes: usize| json!({"kind": "intent", "input": "x".repeat(bytes)});
    node.post(EVENTS, &greedy, &intent(100_000)).status(200);
    node.post(EVENTS, &other, &intent(2 * MIB)).status(200);
    assert!(uploads.iter_mut().rev().any(|upload| status_on(upload) == 429));
}
