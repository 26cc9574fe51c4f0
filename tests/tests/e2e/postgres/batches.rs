//! Many records in one request, and many requests in one commit.

use std::thread;

use peaklog_tests::{Postgres, Reply};
use reqwest::Method;
use serde_json::{Value, json};

#[test]
fn the_statements_for_a_request_grow_only_with_its_tiles() {
    const COUNT: usize = 10_000;
    const TILES: usize = COUNT / 256;
    let Some(mut server) = Postgres::start() else { return };
    let work = server.workspace();
    work.run(&["init"]).ok();
    work.run(&["run", "open", "--id", "big"]).ok();
    server.set("log_parameter_max_length", "0");
    server.set("log_statement", "all");
    let mut statements = |args: &[&str], input: String| {
        let before = server.log().matches("LOG:  execute").count();
        work.run_with_input(args, input).ok();
        server.log().matches("LOG:  execute").count() - before
    };

    let event = |id| format!("{}\n", json!({"kind": "intent", "id": id, "input": "ls"}));
    let events: String = (0..COUNT).map(event).collect();
    let stored = statements(&["run", "record", "big"], events.clone());
    assert!((TILES..100 + 10 * TILES).contains(&stored), "{stored}");
    let repeated = statements(&["run", "record", "big"], events);
    assert!(repeated < 100, "{repeated}");

    let token = work.token("t", "write");
    let node = work.serve(&[]);
    let digests: Vec<Value> = (0..COUNT).map(|n| json!({"digest": format!("{n:064x}")})).collect();
    let before = server.log().matches("LOG:  execute").count();
    node.post("/v1/stamps", &token, &json!({"stamps": digests, "receipts": true})).status(200);
    let stamped = server.log().matches("LOG:  execute").count() - before;
    // The node's own rounds are counted too, however long this takes, so the bound is only well below one a stamp.
    assert!((TILES..COUNT / 2).contains(&stamped), "{stamped}");
    assert_eq!(super::checked(&work, ".peaklog")[3], COUNT + 1);
}

#[test]
fn a_refused_request_leaves_nothing_and_spares_those_that_share_its_commit() {
    const CLIENTS: usize = 8;
    const ROUNDS: usize = 12;
    let Some(server) = Postgres::start() else { return };
    let work = server.workspace();
    work.run(&["init"]).ok();
    let token = work.token("t", "write");
    let nodes = [work.serve(&[]), work.serve(&[])];
    nodes[0].post("/v1/runs", &token, &json!({"id": "shared"})).status(200);
    let client = |number: usize| {
        let send = |events: Vec<Value>| {
            let request = nodes[number % 2].request(Method::POST, "/v1/runs/shared/events", &token);
            Reply::to(request.json(&events))
        };
        for round in 0..ROUNDS {
            let event = |name: &str, input: &str| json!({"kind": "note", "id": [number, round, name], "input": input});
            send(vec![event("kept", "a")]).status(200);
            // The longer of these fill a tile, and so have sent rows by the time that they are refused.
            let undone = (0..if round % 4 == 0 { 260 } else { 2 }).map(|n| event(&n.to_string(), "a"));
            send(undone.chain([event("kept", "other")]).collect()).status(409);
            assert_eq!(send(vec![event("0", "b"), event("kept", "a")]).status(200).json()["stored"], 1);
        }
    };
    thread::scope(|scope| {
        for number in 0..CLIENTS {
            scope.spawn(move || client(number));
        }
    });
    assert_eq!(super::checked(&work, ".peaklog")[3], 1 + 2 * CLIENTS * ROUNDS);
}
