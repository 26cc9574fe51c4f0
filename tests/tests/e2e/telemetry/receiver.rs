//! `/v1/traces`, against the OTLP/HTTP specification.

use peaklog_tests::{Reply, only_on_sqlite};
use reqwest::Method;
use serde_json::{Value, json};

use super::{Served, TRACE, events, field, gzip, kinds, protobuf, request, span, span_id};

const PROTOBUF: (&str, &str) = ("content-type", "application/x-protobuf");
const JSON: (&str, &str) = ("content-type", "application/json; charset=utf-8");

fn retrieval(number: u64) -> Value {
    span(number, &[("gen_ai.operation.name", "retrieval"), ("gen_ai.retrieval.documents", r#"[{"id":"a"}]"#)])
}

#[test]
fn a_span_is_stored_once_however_it_comes_again() {
    let served = Served::start();
    let chat = span(2, &[("gen_ai.operation.name", "chat")]);
    assert_eq!(served.send(&[chat.clone(), chat.clone()]), json!({}));
    let mut shouted = chat.clone();
    shouted["traceId"] = TRACE.to_uppercase().into();
    std::thread::scope(|threads| {
        for _ in 0..4 {
            threads.spawn(|| assert_eq!(served.send(&[span(3, &[]), shouted.clone()]), json!({})));
        }
    });
    let packed = gzip(&protobuf(2, "gen_ai.operation.name", b"chat"));
    let reply = served.post("/v1/traces", &[PROTOBUF, ("content-encoding", "gzip")], packed).status(200);
    assert_eq!((reply.body.as_str(), reply.headers["content-type"].to_str().unwrap()), ("", PROTOBUF.1));
    assert_eq!(kinds(&events(&served.work, TRACE)), ["run_open", "llm_call", "span"]);
}

#[test]
fn the_root_starts_the_clock_and_late_spans_carry_the_run_on() {
    let served = Served::start();
    served.seal_after("0s");
    served.send(&[retrieval(2)]);
    // Another trace is sealed in the meantime, so the first has had its chance.
    let other = "1".repeat(32);
    let mut root = span(1, &[]);
    root["traceId"] = other.as_str().into();
    served.send(&[root]);
    served.wait_until_sealed(&other);
    assert_eq!(served.run(TRACE)["state"], "open");

    served.send(&[span(1, &[])]);
    served.wait_until_sealed(TRACE);
    let next = format!("{TRACE}.2");
    assert_eq!(served.send(&[retrieval(2), span(1, &[])]), json!({}));
    assert_eq!(served.run(&next)["code"], "no_run");

    served.send(&[retrieval(2), span(3, &[])]);
    served.wait_until_sealed(&next);
    assert_eq!(served.run(&next)["continues"], TRACE);
    assert_eq!(kinds(&events(&served.work, &next)), ["run_open", "span", "read_manifest"]);
}

#[test]
fn a_bad_span_costs_only_itself() {
    let mut served = Served::start();
    served.send(&[span(2, &[("k", "first")])]);
    let with = |name: &str, value: Value| {
        let mut span = span(9, &[]);
        span[name] = value;
        span
    };
    let bad = [
        with("traceId", json!("SECRET")),
        with("traceId", json!("0".repeat(32))),
        with("spanId", json!("abcd")),
        with("parentSpanId", json!("ab")),
        with("startTimeUnixNano", json!("SECRET")),
        with("attributes", json!({"SECRET": 1})),
        json!("SECRET"),
        span(2, &[("k", "SECRET")]),
    ];
    for (number, bad) in (10..).zip(&bad) {
        let reply = served.send(&[bad.clone(), span(number, &[])]);
        assert_eq!(reply["partialSuccess"]["rejectedSpans"], "1", "{bad}");
        assert!(!reply["partialSuccess"]["errorMessage"].as_str().unwrap().contains("SECRET"));
    }
    let twins = served.send(&[span(3, &[("k", "a")]), span(3, &[("k", "b")])]);
    assert_eq!(twins["partialSuccess"]["rejectedSpans"], "1");
    assert_eq!(served.run(TRACE)["count"], 3 + bad.len());

    let damaged = field(1, &field(2, &field(2, &[0x0a, 0x7f])));
    let request = [damaged, protobuf(4, "k", b"v")].concat();
    let reply = served.node.request(Method::POST, "/v1/traces", &served.write).header(PROTOBUF.0, PROTOBUF.1);
    let reply = reply.body(request).send().unwrap().bytes().unwrap();
    assert_eq!([reply[0], reply[2], reply[3]], [0x0a, 0x08, 1], "partial_success.rejected_spans");
    assert_eq!(served.run(TRACE)["count"], 4 + bad.len());
    served.keeps_no("SECRET");
}

#[test]
fn a_trace_that_cannot_be_written_leaves_no_part_and_spares_the_others() {
    let served = Served::start();
    let full = json!({"steps": [{"reads": {"coverage": ["x".repeat(4090)]}}]});
    served.node.post(&format!("/v1/series/{TRACE}"), &served.write, &full).status(200);
    let other = "1".repeat(32);
    let mut elsewhere = span(2, &[]);
    elsewhere["traceId"] = other.as_str().into();
    let reply = served.send(&[span(2, &[]), retrieval(3), elsewhere]);
    assert_eq!(reply["partialSuccess"]["rejectedSpans"], "2");
    assert_eq!(kinds(&events(&served.work, TRACE)), ["run_open"]);
    assert_eq!(kinds(&events(&served.work, &other)), ["run_open", "span"]);
}

#[test]
fn failures_are_a_status_in_the_encoding_of_the_request() {
    let served = Served::start();
    let cases = [
        (Method::POST, "/v1/traces", "", "identity", 401, "write token"),
        (Method::POST, "/v1/traces", &served.read, "identity", 403, "scope write"),
        (Method::POST, "/v1/traces", &served.write, "identity", 400, "OTLP"),
        (Method::POST, "/v1/traces", &served.write, "gzip", 400, "cannot be read"),
        (Method::POST, "/v1/traces", &served.write, "zstd", 415, "gzip"),
        (Method::POST, "/v1/logs", &served.write, "identity", 400, "OTLP"),
        (Method::PUT, "/v1/traces", &served.write, "identity", 405, "method"),
        (Method::POST, "/v1/metrics", &served.write, "identity", 404, "no metrics"),
    ];
    for (method, path, token, compression, status, words) in cases {
        let send = |(name, media_type)| {
            let request = served.node.request(method.clone(), path, token).header(name, media_type);
            Reply::to(request.header("content-encoding", compression).body("not a request at all"))
                .status(status)
        };
        assert!(send(JSON).json()["message"].as_str().unwrap().contains(words), "{status}");
        let reply = send(PROTOBUF);
        assert_eq!(reply.headers["content-type"], PROTOBUF.1);
        assert!(reply.body.as_bytes() == field(2, &reply.body.as_bytes()[2..]) && reply.body.contains(words));
    }
    served.post("/v1/traces", &[("content-type", "text/plain")], "{}").status(415);
    served.post("/v1/traces", &[JSON], "{}").status(200);
    served.post("/v1/traces", &[PROTOBUF], "").status(200);
}

#[test]
fn a_failing_store_asks_for_a_retry_and_keeps_nothing() {
    only_on_sqlite!();
    let served = Served::start();
    served.send(&[span(2, &[])]);
    let store = rusqlite::Connection::open(served.work.path(".peaklog/log.sqlite")).unwrap();
    let mut elsewhere = span(2, &[]);
    elsewhere["traceId"] = "1".repeat(32).into();
    let spans = [elsewhere, span(3, &[])];
    let faults = [
        (
            "CREATE TRIGGER t BEFORE INSERT ON events WHEN new.seq = 2 BEGIN SELECT raise(ABORT, 'x'); END",
            "DROP TRIGGER t",
        ),
        ("UPDATE runs SET coverage = 'damaged'", "UPDATE runs SET coverage = '[]'"),
    ];
    for (damage, repair) in faults {
        store.execute_batch(damage).unwrap();
        let reply = served.node.post("/v1/traces", &served.write, &request(&spans)).status(503);
        assert_eq!(reply.headers["retry-after"], "1");
        store.execute_batch(repair).unwrap();
        assert_eq!(served.run(&"1".repeat(32))["code"], "no_run");
    }
    assert_eq!(served.send(&spans), json!({}));
}

#[test]
fn what_canonical_json_refuses_is_committed_to_and_can_be_shown() {
    let mut served = Served::start();
    let mut odd =
        span(2, &[("twice", "SECRET 1"), ("twice", "SECRET 2"), ("gen_ai.request.model", "SECRET\nprompt")]);
    let mut attributes = odd["attributes"].as_array().unwrap().clone();
    attributes.extend((0..5000).map(|n| json!({"key": format!("SECRET.{n}.{}", "k".repeat(60))})));
    attributes.extend([
        json!({"key": "gen_ai.usage.input_tokens", "value": {"intValue": i64::MAX}}),
        json!({"key": "gen_ai.tool.name", "value": {"stringValue": "SECRET ".repeat(40)}}),
        json!({"key": "nan", "value": {"doubleValue": "NaN"}}),
        json!({"key": "deep", "value": "DEEP"}),
    ]);
    odd["attributes"] = attributes.into();
    let deep = format!(
        r#"{}{{"stringValue":"SECRET"}}{}"#,
        r#"{"arrayValue":{"values":["#.repeat(150),
        "]}}".repeat(150)
    );
    let odd = request(&[odd]).to_string().replace("\"DEEP\"", &deep).into_bytes();
    let not_utf8 = |byte| protobuf(3, "gen_ai.input.messages", &[&b"SECRET "[..], &[byte]].concat());
    let changed = String::from_utf8(odd.clone()).unwrap().replace("SECRET 1", "SECRET 3").into_bytes();

    for (seq, media_type, sent, other) in
        [(1, JSON, odd, changed), (2, PROTOBUF, not_utf8(0xff), not_utf8(0xfe))]
    {
        let reply = served.post("/v1/traces", &[media_type], sent.clone()).status(200);
        let work = &served.work;
        assert!(reply.body.len() <= 2, "{reply:?}");
        work.run(&[
            "prove",
            "--run",
            TRACE,
            "--seq",
            &seq.to_string(),
            "--disclose",
            "-o",
            "r.json",
            "--force",
        ])
        .ok();
        for (capture, code) in [(sent, "not_anchored"), (other, "content_mismatch")] {
            work.write(
                "span",
                work.run_with_input(&["import", "--extract", &span_id(seq + 1)], capture).ok().stdout,
            );
            work.run(&["verify", "r.json", "--private", "span=span", "--json"]).because(code);
        }
    }
    served.keeps_no("SECRET");
}
