//! `peaklog export --format`.

use std::{
    collections::VecDeque,
    sync::{Arc, Mutex},
};

use axum::{
    Router,
    body::Bytes,
    http::{HeaderMap, StatusCode},
    routing::post,
};
use peaklog_tests::{Workspace, only_on_sqlite};
use serde_json::{Value, json};

use super::{Served, TRACE, events, field, kinds, lines, span, span_id};

impl Served {
    fn record(&self, run: &str, events: impl IntoIterator<Item = Value>) {
        let steps: Value = events.into_iter().map(|event| json!({"event": event})).collect();
        let batch = json!({"open": {"principal": "bot", "on_behalf_of": "ann"}, "steps": steps});
        self.node.post(&format!("/v1/series/{run}"), &self.write, &batch).status(200);
    }

    fn record_notes(&self, run: &str, count: usize) {
        self.record(run, vec![json!({"kind": "note"}); count]);
    }

    fn export(&self, args: &[&str]) -> Vec<Value> {
        lines(&self.work.run(&[&["export", "--format"], args].concat()).ok().stdout)
    }
}

fn attribute<'a>(span: &'a Value, key: &str) -> &'a Value {
    let found = span["attributes"].as_array().unwrap().iter().find(|attribute| attribute["key"] == key);
    found.map_or(&Value::Null, |found| found["value"].as_object().unwrap().values().next().unwrap())
}

#[test]
fn every_format_leads_to_the_receipt_and_holds_no_salt() {
    let served = Served::start();
    served.record("r", [json!({"kind": "llm_call", "model": "m\u{202e}", "input_tokens": 3, "input": "x"})]);
    let line = served.export(&["jsonl"]);
    let activity = served.export(&["ocsf"]);
    let request = served.export(&["otlp"]);
    let spans = &request[0]["resourceSpans"][0]["scopeSpans"][0]["spans"];
    for route in
        [&line[1]["receipt"], &activity[1]["unmapped"]["receipt"], attribute(&spans[1], "peaklog.receipt")]
    {
        let receipt = served.node.get(route.as_str().unwrap(), &served.read).status(200);
        assert_eq!(receipt.json()["subject"]["event"], line[1]["event"]);
    }
    assert_eq!(
        [&activity[1]["metadata"]["uid"], attribute(&spans[1], "peaklog.leaf")],
        [&line[1]["leaf"]; 2]
    );
    assert_eq!(
        [&spans[1]["name"], attribute(&spans[1], "gen_ai.usage.input_tokens")],
        ["chat m\u{202e}", "3"]
    );
    assert_eq!(
        [&spans[1]["traceId"], &spans[1]["parentSpanId"]],
        [&spans[0]["traceId"], &spans[0]["spanId"]]
    );

    let disclosed = served.node.get("/v1/runs/r/events/1/receipt?disclose=true", &served.read).json();
    let salt = disclosed["subject"]["salts"]["input"].as_str().unwrap();
    let remote = served.node.client(&served.read);
    for format in ["jsonl", "otlp", "ocsf"] {
        let local = served.work.run(&["export", "--format", format]).ok().hides(&salt[2..]).hides("\u{202e}");
        assert_eq!(remote.run(&["export", "--format", format]).ok().stdout, local.stdout);
    }
}

#[test]
fn ocsf_has_what_its_class_requires_and_no_nulls() {
    let served = Served::start();
    let denial =
        json!({"kind": "gate_decision", "tool": "rm", "decision": {"effect": "deny", "rule": "no-rm"}});
    let commit = json!({"kind": "commit", "subject": {"commit": "abc"}, "writes": [{"path": "a.rs"}]});
    let misshapen = json!({"kind": "x", "decision": 1, "subject": [], "principal": {}, "started": "0"});
    served.record("r", [denial, commit, misshapen, json!({"kind": "outcome", "exit_code": 0})]);
    let activities = served.export(&["ocsf"]);
    for activity in &activities {
        assert_eq!([&activity["category_uid"], &activity["class_uid"]], [6, 6003]);
        assert_eq!(activity["type_uid"], 600_300 + activity["activity_id"].as_u64().unwrap());
        assert!(activity["time"].as_u64().unwrap() > 1 << 40 && activity["severity_id"].is_u64());
        assert_eq!([&activity["actor"]["app_name"], &activity["actor"]["user"]["name"]], ["bot", "ann"]);
        for text in
            ["/api/operation", "/src_endpoint/name", "/metadata/version", "/metadata/product/vendor_name"]
        {
            assert!(activity.pointer(text).is_some_and(Value::is_string), "{text}");
        }
        assert!(!activity.to_string().contains("null"));
    }
    let column = |name| activities.iter().map(|activity| activity[name].clone()).collect::<Value>();
    assert_eq!(
        [column("activity_id"), column("status_id")],
        [json!([1, 99, 2, 1, 99, 99]), json!([0, 2, 0, 0, 0, 1])]
    );
    assert_eq!(
        activities[1]["actor"]["authorizations"],
        json!([{"decision": "deny", "policy": {"name": "no-rm"}}])
    );
    assert_eq!(
        activities[3]["resources"],
        json!([{"type": "subject", "uid": "abc"}, {"type": "write", "name": "a.rs"}])
    );
}

#[test]
fn a_cursor_gives_each_event_once_and_moves_only_after_delivery() {
    let served = Served::start();
    let next = || served.export(&["jsonl", "--cursor", "cursor"]);
    assert!(next().is_empty());
    served.record_notes("a", 1100);
    served.record_notes("b", 1);
    let mut seen = next();
    assert!(seen.len() == 1103 && next().is_empty());

    served.record_notes("a", 1);
    let with_cursor = |args: &[&str]| {
        served.work.run(&[&["export", "--format", "jsonl", "--cursor", "cursor"], args].concat())
    };
    if cfg!(target_os = "linux") {
        with_cursor(&["-o", "/dev/full"]).exit(4);
    }
    with_cursor(&["--run", "a"]).exit(2).notes("another run or period");
    with_cursor(&["--to", "2999-01-01"]).exit(2).notes("another run or period");
    seen.extend(next());
    assert_eq!(seen, served.export(&["jsonl"]));
    assert_eq!(served.export(&["jsonl", "--run", "a"]).len(), 1102);

    let other = Served::start();
    other.record_notes("a", 1200);
    other.work.write("cursor", served.work.read("cursor"));
    other.work.run(&["export", "--format", "jsonl", "--cursor", "cursor"]).exit(2).notes("does not have");
    other.work.write("notes", "my notes");
    other.work.run(&["export", "--format", "jsonl", "--cursor", "notes"]).exit(2).notes("not a cursor file");
}

#[test]
fn a_period_is_half_open_and_an_edited_event_stops_the_export() {
    only_on_sqlite!();
    let served = Served::start();
    // A field of this name in a body is not the event's time.
    served.record("a", [json!({"kind": "note", "a": 1, "recorded": "2999-01-01T00:00:00Z"})]);
    let recorded = |line: &Value| line["event"]["recorded"].as_str().unwrap().to_owned();
    let first: jiff::Timestamp = recorded(&served.export(&["jsonl"])[1]).parse().unwrap();
    peaklog_tests::wait_until("the next millisecond", || {
        jiff::Timestamp::now().as_millisecond() > first.as_millisecond()
    });
    served.record_notes("a", 1);
    let all = served.export(&["jsonl"]);
    assert_eq!(served.export(&["jsonl", "--to", &recorded(&all[2])]), all[..2]);
    assert_eq!(served.export(&["jsonl", "--from", &recorded(&all[2])]), all[2..]);
    served
        .work
        .run(&["export", "--format", "jsonl", "--run", "b", "-o", "out", "--json"])
        .exit(2)
        .because("no_run");

    let store = rusqlite::Connection::open(served.work.path(".peaklog/log.sqlite")).unwrap();
    store.execute_batch("UPDATE events SET event = replace(event, 'note', 'nota')").unwrap();
    served.work.run(&["export", "--format", "ocsf", "-o", "out", "--json"]).exit(1).because("store_damaged");
    assert!(!served.work.path("out").exists());
}

#[test]
fn spans_reach_another_receiver_with_their_meaning() {
    let served = Served::start();
    let receiver = Served::start();
    let mut tool = span(2, &[("gen_ai.operation.name", "execute_tool"), ("gen_ai.tool.name", "grep")]);
    tool["startTimeUnixNano"] = json!("1700000000000000001");
    tool["endTimeUnixNano"] = json!("1700000001000000000");
    tool["status"] = json!({"code": 2});
    served.send(&[tool]);
    let headers = format!("Authorization=Bearer%20{}", receiver.write);
    for _ in 0..2 {
        let args = ["export", "--format", "otlp", "--collector", &receiver.node.url];
        served
            .work
            .run_with_env(&args, &[("PEAKLOG_COLLECTOR_HEADERS", &headers)])
            .ok()
            .says("sent 2 events");
    }
    let exported = served.export(&["otlp"])[0]["resourceSpans"][0]["scopeSpans"][0]["spans"][1].take();
    assert_eq!(exported["links"], json!([{"traceId": TRACE, "spanId": span_id(2)}]));
    let sent = events(&served.work, TRACE);
    let received = events(&receiver.work, exported["traceId"].as_str().unwrap());
    assert_eq!(kinds(&received), ["run_open", "span", "tool_call"]);
    for name in ["tool", "status", "started", "ended"] {
        assert!(
            sent[1]["body"][name].is_string() && sent[1]["body"][name] == received[2]["body"][name],
            "{name}"
        );
    }
}

/// A collector that gives the replies it is told to, and keeps what it was sent.
#[derive(Default)]
struct Script {
    replies: VecDeque<(u16, Vec<u8>)>,
    requests: Vec<(HeaderMap, Bytes)>,
}

#[test]
fn a_collector_is_retried_only_where_otlp_says() {
    let script = Arc::new(Mutex::new(Script::default()));
    let runtime = tokio::runtime::Runtime::new().unwrap();
    let listener = runtime.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
    let url = format!("http://{}/SECRET/", listener.local_addr().unwrap());
    let shared = script.clone();
    let answer = async move |headers: HeaderMap, body: Bytes| {
        let mut script = shared.lock().unwrap();
        script.requests.push((headers, body));
        let (status, body) = script.replies.pop_front().unwrap();
        (StatusCode::from_u16(status).unwrap(), body)
    };
    runtime
        .spawn(axum::serve(listener, Router::new().route("/SECRET/v1/traces", post(answer))).into_future());

    let served = Served::start();
    served.record_notes("a", 1000);
    let export = |url: &str, replies: &[(u16, &[u8])]| {
        script.lock().unwrap().replies =
            replies.iter().map(|(status, body)| (*status, body.to_vec())).collect();
        let args = ["export", "--format", "otlp", "--cursor", "cursor", "--collector", url];
        let outcome =
            served.work.run_with_env(&args, &[("PEAKLOG_COLLECTOR_HEADERS", "x-key=SECRET+a%2Cb==, y=2")]);
        assert!(script.lock().unwrap().replies.is_empty(), "{outcome}");
        outcome.hides("SECRET")
    };
    export(&format!("{}/SECRET", Workspace::dead_url()), &[]).exit(4);
    export(&url, &[(200, b"<html>Sign in</html>")]).exit(4).notes("not OTLP");
    assert!(!served.work.path("cursor").exists());
    export(&url, &[(503, b""), (429, b""), (200, b""), (400, b"SECRET")]).exit(4).notes("HTTP 400");
    let partial = field(1, &[&[0x08, 1][..], &field(2, b"too old")].concat());
    export(&url, &[(200, &partial)]).exit(4).says("sent 1 event").notes("rejected 1 span: too old");
    export(&url, &[]).ok().says("sent 0 events");
    served.record_notes("b", 1);
    let partial = br#"{"partialSuccess": {"rejectedSpans": "2", "errorMessage": "too new"}}"#;
    export(&url, &[(200, partial)]).exit(4).notes("rejected 2 spans: too new");

    let requests = &script.lock().unwrap().requests;
    assert_eq!(
        [&requests[0].0["x-key"], &requests[0].0["content-type"]],
        ["SECRET+a,b==", "application/x-protobuf"]
    );
    assert!(
        requests[0].1 == requests[3].1 && requests[4].1 == requests[5].1 && requests[3].1 != requests[4].1
    );
}
