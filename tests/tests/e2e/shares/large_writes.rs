//! Small writes go in between the commits of a large import.

use std::thread;

use peaklog_tests::{Workspace, only_on_sqlite, wait_until};
use rusqlite::Connection;
use serde_json::{Value, json};

use super::note;

fn span(trace: usize, number: usize) -> Value {
    let parent = if number == 1 { String::new() } else { format!("{:016x}", 1) };
    json!({"traceId": format!("{trace:032x}"), "spanId": format!("{number:016x}"), "parentSpanId": parent})
}

#[test]
fn a_large_import_lets_events_through_and_is_stored_once() {
    const TRACES: usize = 150;
    const LONG: usize = 1100;
    let work = Workspace::with_log();
    work.write(".peaklog/peaklog.toml", "[runs]\nseal_trace_after = \"0\"\n");
    let token = work.token("agent", "write,read");
    let node = work.serve(&[]);
    node.post("/v1/runs", &token, &json!({"id": "agent"})).status(200);

    // The long trace's root comes first and its other spans last, so its run must not be sealed in between.
    let roots = (1..=TRACES).map(|trace| span(trace, 1));
    let spans: Vec<Value> = roots.chain((2..=LONG).map(|number| span(1, number))).collect();
    let request = |spans: &[Value]| json!({"resourceSpans": [{"scopeSpans": [{"spans": spans}]}]});
    let import = |request: &Value| node.post("/v1/import?encoding=json", &token, request);
    let whole = request(&spans);

    // A request that cannot be read to its end stores nothing.
    let mut broken = whole.clone();
    broken["resourceSpans"].as_array_mut().unwrap().push("no object".into());
    import(&broken).status(400);
    node.get(&format!("/v1/runs/{:032x}", 1), &token).status(404);

    let imported = thread::scope(|scope| {
        let importing = scope.spawn(|| import(&whole).status(200).json());
        while !importing.is_finished() {
            node.post("/v1/runs/agent/events", &token, &note()).status(200);
        }
        importing.join().unwrap()
    });
    assert_eq!(imported["stored"], spans.len());
    assert_eq!(imported["traces"].as_array().unwrap().len(), TRACES);

    // An export is in the order of storing.
    let exported = work.run(&["export", "--format", "jsonl"]).ok().stdout;
    let kinds: Vec<Value> =
        exported.lines().map(|line| line.parse::<Value>().unwrap()["event"]["kind"].take()).collect();
    let first = kinds.iter().position(|kind| kind == "span").unwrap();
    let last = kinds.iter().rposition(|kind| kind == "span").unwrap();
    assert!(kinds[first..last].contains(&"note".into()), "every event waited for the whole import");

    let state = |trace: usize| node.get(&format!("/v1/runs/{trace:032x}"), &token).status(200).json();
    wait_until("the seals", || [1, TRACES].iter().all(|trace| state(*trace)["state"] == "sealed"));
    // Its opening and its manifest are events too.
    assert_eq!(state(1)["count"], LONG + 2);
    let again = import(&whole).status(200).json();
    assert_eq!([&again["stored"], &again["repeated"]], [0, spans.len()]);
}

#[test]
fn a_trace_whose_import_failed_half_way_is_sealed_after_the_retry() {
    only_on_sqlite!();
    let work = Workspace::with_log();
    work.write(".peaklog/peaklog.toml", "[runs]\nseal_trace_after = \"0\"\n");
    let token = work.token("agent", "write,read");
    let node = work.serve(&[]);
    let spans: Vec<Value> = (1..=700).map(|number| span(1, number)).collect();
    let request = json!({"resourceSpans": [{"scopeSpans": [{"spans": spans}]}]});
    let import = || node.post("/v1/import?encoding=json", &token, &request);

    let store = Connection::open(work.path(".peaklog/log.sqlite")).unwrap();
    let fail =
        "CREATE TRIGGER fail BEFORE INSERT ON events WHEN new.seq = 600 BEGIN SELECT raise(ABORT, 'no'); END";
    store.execute_batch(fail).unwrap();
    assert_ne!(import().status, 200);
    store.execute_batch("DROP TRIGGER fail").unwrap();
    assert_eq!(import().status(200).json()["repeated"], 512);
    wait_until("the seal", || node.get(&format!("/v1/runs/{:032x}", 1), &token).json()["state"] == "sealed");
}
