//! OpenTelemetry in, events out, and the HTTP API's guards.

mod captures;
mod content;
mod export;
mod grpc;
mod handover;
mod import;
mod limits;
mod meaning;
mod receiver;
mod scopes;
mod sdk;

use std::io::Write;

use flate2::{Compression, write::GzEncoder};
use peaklog_tests::{Node, Outcome, Reply, Workspace};
use reqwest::Method;
use serde_json::{Value, json};

const TRACE: &str = "0af7651916cd43dd8448eb211c80319c";

/// A log with a node that says all it can.
struct Served {
    node: Node,
    work: Workspace,
    write: String,
    read: String,
}

impl Served {
    fn start() -> Self {
        let work = Workspace::with_log().env("PEAKLOG_LOG", "trace");
        let write = work.token("agent", "write");
        let read = work.token("reader", "read");
        let served = Self { node: work.serve(&[]), work, write, read };
        served.seal_after("1h");
        served
    }

    fn seal_after(&self, time: &str) {
        self.work.write("settings", format!("[runs]\nseal_trace_after = \"{time}\"\n"));
        std::fs::rename(self.work.path("settings"), self.work.path(".peaklog/peaklog.toml")).unwrap();
    }

    fn post(&self, path: &str, headers: &[(&str, &str)], body: impl Into<Vec<u8>>) -> Reply {
        let request = self.node.request(Method::POST, path, &self.write).body(body.into());
        Reply::to(headers.iter().fold(request, |request, (name, value)| request.header(*name, *value)))
    }

    #[track_caller]
    fn send(&self, spans: &[Value]) -> Value {
        self.node.post("/v1/traces", &self.write, &request(spans)).status(200).json()
    }

    fn run(&self, run: &str) -> Value {
        self.node.get(&format!("/v1/runs/{run}"), &self.read).json()
    }

    fn wait_until_sealed(&self, run: &str) {
        peaklog_tests::wait_until("the seal", || self.run(run)["state"] == "sealed");
    }

    /// Neither the log's folder nor the node's output holds `marker`.
    #[track_caller]
    fn keeps_no(&mut self, marker: &str) {
        self.node.process.so_far().notes("request").hides(marker).hides(&self.write);
        assert!(!self.work.stores(marker));
        assert!(self.work.stores("run_open"), "the search cannot see what is stored");
    }
}

fn lines(text: &str) -> Vec<Value> {
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// The events of a run.
#[track_caller]
fn events(work: &Workspace, run: &str) -> Vec<Value> {
    let exported = work.run(&["export", "--format", "jsonl", "--run", run]).ok();
    lines(&exported.stdout).into_iter().map(|mut line| line["event"].take()).collect()
}

#[track_caller]
fn import_spans(work: &Workspace, spans: &[Value]) -> Outcome {
    work.run_with_input(&["import"], request(spans).to_string()).ok()
}

/// Proves a text from the file `text` into `r.json`, and returns the one field that `verify` matches it with.
#[track_caller]
fn proven_field(work: &Workspace, run: &str, text: &str) -> String {
    work.write("text", text);
    let prove = ["prove", "--run", run, "--content", "text", "-o", "r.json", "--force", "--json"];
    let field = work.run(&prove).ok().json()["content"]["field"].take();
    let report =
        work.run(&["verify", "r.json", "--content", "text", "--json"]).because("not_anchored").json();
    assert_eq!(report["matched_content"], json!([field]));
    field.as_str().unwrap().into()
}

fn kinds(events: &[Value]) -> Vec<&str> {
    events.iter().map(|event| event["kind"].as_str().unwrap()).collect()
}

fn span_id(number: u64) -> String {
    format!("{number:016x}")
}

/// A span of [`TRACE`] with string attributes. Number 1 is the root.
fn span(number: u64, attributes: &[(&str, &str)]) -> Value {
    let attributes = attributes.iter().map(|(key, text)| json!({"key": key, "value": {"stringValue": text}}));
    json!({
        "traceId": TRACE, "spanId": span_id(number), "parentSpanId": if number == 1 { String::new() } else { span_id(1) },
        "attributes": attributes.collect::<Value>(),
    })
}

fn request(spans: &[Value]) -> Value {
    json!({"resourceSpans": [{"scopeSpans": [{"spans": spans}]}]})
}

/// A protobuf field that is a string or a message.
fn field(number: u8, content: &[u8]) -> Vec<u8> {
    let mut bytes = vec![number << 3 | 2];
    let mut length = content.len();
    while length >= 0x80 {
        bytes.push(length as u8 | 0x80);
        length >>= 7;
    }
    [&bytes, &[length as u8][..], content].concat()
}

/// `request(&[span(number, &[(key, text)])])` in protobuf, for a span that is not the root.
fn protobuf(number: u64, key: &str, text: &[u8]) -> Vec<u8> {
    let attribute = [field(1, key.as_bytes()), field(2, &field(1, text))].concat();
    let trace = u128::from_str_radix(TRACE, 16).unwrap().to_be_bytes();
    let span = [
        field(1, &trace),
        field(2, &number.to_be_bytes()),
        field(4, &1u64.to_be_bytes()),
        field(9, &attribute),
    ];
    field(1, &field(2, &field(2, &span.concat())))
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes).and_then(|()| encoder.finish()).unwrap()
}
