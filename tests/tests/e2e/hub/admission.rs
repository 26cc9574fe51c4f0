//! Which heads a hub takes, from whom, and how many.

use std::{
    io::{Read, Write},
    net::TcpStream,
    thread,
};

use peaklog_tests::{Reply, Workspace, wait_until};
use serde_json::json;

use super::{Member, every_route, new_hub, size_of};

#[test]
fn a_head_must_extend_the_last_and_a_repeat_is_not_stored() {
    let work = new_hub();
    let mut member = Member::of(&work, "a");
    let hub = work.serve(&[]);
    let mut fork = member.clone();

    let genesis = member.head_from(1);
    assert_eq!(member.send(&hub, &genesis).status(200).json()["index"], json!(null));
    let first = member.grow("one");
    let logged = member.send(&hub, &first).status(200).json();
    assert_eq!(logged, json!({"size": 2, "root": first["root"], "index": 1}));
    assert_eq!(member.send(&hub, &first).status(200).json(), logged);

    let same_size = fork.grow("other");
    let larger = fork.grow("more");
    let mut without_proof = member.grow("two");
    without_proof["consistency"] = json!([]);
    let mut unreadable = member.head_from(1);
    unreadable["generation"] = json!(u64::MAX);
    for head in [genesis, same_size, larger, fork.head_from(1), without_proof] {
        let refusal = member.send(&hub, &head).status(409).json();
        assert_eq!(refusal["code"], "head_conflict");
        assert_eq!(refusal["last"], logged);
    }
    member.send(&hub, &unreadable).status(409);
    assert_eq!(size_of(&hub), 2);

    // The other history can go on as the next generation, and the first is not disturbed.
    fork.generation = 1;
    let restart = fork.head_from(1);
    fork.send(&hub, &restart).status(200);
    let second = member.head_from(2);
    member.send(&hub, &second).status(200);
    assert_eq!(member.vias(&hub, json!({}))["latest_generation"], 1);
    assert_eq!(size_of(&hub), 4);
}

#[test]
fn of_two_histories_sent_at_once_only_one_is_logged() {
    let work = new_hub();
    let member = Member::of(&work, "a");
    // Two processes share the store.
    let nodes = [work.serve(&[]), work.serve(&[])];
    for generation in 0..10 {
        let mut statuses = thread::scope(|scope| {
            let sends = nodes.each_ref().map(|node| {
                let mut history = Member { generation, ..member.clone() };
                let head = history.grow(&node.url);
                scope.spawn(move || history.send(node, &head).status)
            });
            sends.map(|send| send.join().unwrap())
        });
        statuses.sort();
        assert_eq!(statuses, [200, 409]);
    }
    assert_eq!(size_of(&nodes[0]), 11);
}

#[test]
fn a_members_token_sends_its_own_heads_and_does_nothing_else() {
    let work = new_hub();
    let member = Member::of(&work, "a");
    let mut other = Member::of(&work, "b");
    let keeper = work.token("keeper", "write,approve,read,audit");
    let hub = work.serve(&[]);

    let head = other.grow("one");
    assert_eq!(member.send(&hub, &head).status(403).json()["code"], "other_origin");
    hub.post("/v1/heads", &keeper, &head).status(403);
    hub.post("/v1/heads", "", &head).status(401);

    let public = ["/v1/checkpoint", "/v1/health", "/v1/ready", "/v1/log", "/v1/consistency", "/v1/anchors"];
    for (method, path) in every_route(&hub) {
        let status = |token| Reply::to(hub.request(method.clone(), &path, token)).status;
        if public.contains(&path.as_str()) {
            assert!(![401, 403].contains(&status("")), "{path}");
            assert_eq!(status(&member.token), status(""), "{path}");
        } else {
            assert_eq!(status(""), 401, "{path}");
            let is_members = ["/v1/heads", "/v1/vias"].contains(&path.as_str());
            assert_eq!(status(&member.token), if is_members { 400 } else { 403 }, "{path}");
        }
    }

    let next = work.run(&["token", "create", "b2", "--replaces", "b"]).ok().text();
    work.run(&["token", "revoke", "b"]).ok();
    other.send(&hub, &head).status(401);
    hub.post("/v1/heads", &next, &head).status(200);
    work.run(&["token", "list"]).ok().says(&other.origin.to_string());
}

#[test]
fn a_members_token_is_made_only_at_a_hub_and_for_one_other_log() {
    let work = new_hub();
    let own = work.run(&["status", "--json"]).ok().json()["origin"].as_str().unwrap().to_owned();
    let other = format!("0x{}", "11".repeat(32));
    let create =
        |work: &Workspace, args: &[&str]| work.run(&[&["token", "create", "a", "--json"], args].concat());
    create(&work, &["--scope", "member"]).exit(2).because("bad_scope");
    create(&work, &["--scope", "member,read", "--origin", &other]).exit(2).because("bad_scope");
    create(&work, &["--scope", "read", "--origin", &other]).exit(2).because("bad_scope");
    create(&work, &["--scope", "member", "--origin", &own]).exit(2).because("bad_origin");
    create(&Workspace::with_log(), &["--scope", "member", "--origin", &other]).exit(2).because("not_a_hub");
}

#[test]
fn a_member_that_sends_too_much_holds_up_no_other() {
    let work = new_hub();
    work.write(".peaklog/peaklog.toml", "[hub]\nheads_per_hour = 3\n");
    let mut greedy = Member::of(&work, "a");
    let mut other = Member::of(&work, "b");
    let hub = work.serve(&[]);

    for _ in 0..3 {
        greedy.advance(&hub);
    }
    let repeat = greedy.head_from(3);
    greedy.send(&hub, &repeat).status(200);
    let fourth = greedy.grow("four");
    assert_eq!(greedy.send(&hub, &fourth).status(503).json()["code"], "too_many_heads");
    let mut long = fourth.clone();
    long["consistency"] = json!(vec![greedy.origin; 1000]);
    greedy.send(&hub, &long).status(413);

    // The node asks for a body only once it has counted the request.
    let unfinished: Vec<TcpStream> = (0..4)
        .map(|_| {
            let mut socket = TcpStream::connect(hub.url.trim_start_matches("http://")).unwrap();
            let headers = format!("authorization: Bearer {}\r\nexpect: 100-continue", greedy.token);
            write!(socket, "POST /v1/heads HTTP/1.1\r\nhost: hub\r\ncontent-length: 9\r\n{headers}\r\n\r\n")
                .unwrap();
            let mut reply = [0; 12];
            socket.read_exact(&mut reply).unwrap();
            assert_eq!(&reply, b"HTTP/1.1 100");
            socket
        })
        .collect();
    assert_eq!(greedy.send(&hub, &repeat).status(503).json()["code"], "overloaded");
    other.advance(&hub);
    drop(unfinished);
    wait_until("the member is served again", || greedy.send(&hub, &repeat).status == 200);
    assert_eq!(size_of(&hub), 5);
}

#[test]
fn only_key_statements_and_heads_enter_the_public_log() {
    let work = new_hub();
    let mut member = Member::of(&work, "a");
    let keeper = work.token("keeper", "write,read");
    let hub = work.serve(&[]);
    member.advance(&hub);

    work.write("a.txt", "secret");
    work.run(&["stamp", "a.txt"]).exit(2).notes("this is a hub");
    work.run(&["run", "open", "--json"]).exit(2).because("is_hub");
    let event = hub.post("/v1/events", &keeper, &json!({"kind": "note"}));
    assert_eq!(event.status(400).json()["code"], "is_hub");
    work.run(&["key", "rotate"]).ok();
    member.advance(&hub);
    assert_eq!(hub.get("/v1/receipts/1", &keeper).status(404).json()["code"], "no_receipt");

    let file = hub.get("/v1/log", "").status(200).body;
    let lines: Vec<serde_json::Value> = file.lines().map(|line| line.parse().unwrap()).collect();
    assert_eq!(lines[0]["format"], "peaklog-log/2");
    let kinds: Vec<&str> = lines.iter().filter_map(|line| line["kind"].as_str()).collect();
    assert_eq!(kinds, ["statement", "head", "statement", "head"]);
    work.write("hub.peaklog.jsonl", file);
    let audit = work.run(&["audit", "hub.peaklog.jsonl", "--json"]).json();
    assert_ne!(audit["verdict"], "invalid", "{audit}");
    assert_eq!(audit["members"], 1, "{audit}");
}
