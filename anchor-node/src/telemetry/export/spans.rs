//! Events as OTLP spans, by the GenAI conventions. A run is a trace, whose root is its `run_open`.
//!
//! The ids follow from the log, the run and the `seq`, so exporting again gives the same spans. They are
//! never those of an imported span, which a backend may hold already: that one is linked to.

use peaklog_prover::{Hash, Json};
use serde_json::{Value, json};

use super::Outgoing;
use crate::telemetry::conventions::{Holds, READABLE};

const INTERNAL: u8 = 1;
const CLIENT: u8 = 3;

/// The request for these events, if there are any.
pub(super) fn request(origin: Hash, events: &[Outgoing]) -> Option<Value> {
    let resource = [text("service.name", "peaklog"), text("service.instance.id", &origin.to_string())];
    let scope = json!({"name": "peaklog", "version": env!("CARGO_PKG_VERSION")});
    let spans: Vec<Value> = events.iter().map(span).collect();
    let group =
        json!({"resource": {"attributes": resource}, "scopeSpans": [{"scope": scope, "spans": spans}]});
    (!events.is_empty()).then(|| json!({"resourceSpans": [group]}))
}

fn text(key: &str, text: &str) -> Value {
    json!({"key": key, "value": {"stringValue": text}})
}

fn count(key: &str, count: u64) -> Value {
    json!({"key": key, "value": {"intValue": count.to_string()}})
}

fn attribute(key: &str, holds: Holds, value: &Json) -> Option<Value> {
    match holds {
        Holds::Name => Some(text(key, value.as_str()?)),
        Holds::Count => Some(count(key, value.as_count()?)),
        Holds::Names => {
            let names =
                value.as_array()?.iter().filter_map(Json::as_str).map(|name| json!({"stringValue": name}));
            Some(json!({"key": key, "value": {"arrayValue": {"values": names.collect::<Value>()}}}))
        }
    }
}

fn is_id(text: &str, digits: usize) -> bool {
    text.len() == digits && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

fn span(outgoing: &Outgoing) -> Value {
    let Outgoing { origin, leaf, event, recorded, .. } = outgoing;
    let (run, seq, kind, body) = (event.run(), event.seq(), event.kind(), event.body());
    let id = |of: &str, digits| {
        blake3::hash(format!("{origin} {run} {of}").as_bytes()).to_hex()[..digits].to_owned()
    };
    let (usual, target, span_kind) = match kind {
        "llm_call" => (Some("chat"), "model", CLIENT),
        "tool_call" => (Some("execute_tool"), "tool", INTERNAL),
        "retrieval" => (Some("retrieval"), "data_source", CLIENT),
        "subagent_spawn" => (Some("invoke_agent"), "agent", INTERNAL),
        _ => (None, "tool", INTERNAL),
    };
    let operation = body.text("operation").or(usual);
    let name: Vec<&str> = [operation.unwrap_or(kind)].into_iter().chain(body.text(target)).collect();

    let mut attributes = vec![
        text("peaklog.origin", &origin.to_string()),
        text("peaklog.run", run),
        count("peaklog.seq", seq),
        text("peaklog.leaf", &leaf.to_string()),
        text("peaklog.receipt", &outgoing.receipt()),
        text("peaklog.kind", kind),
        text("peaklog.source", event.source()),
        text("peaklog.body", &body.canonical()),
    ];
    attributes.extend(operation.map(|operation| text("gen_ai.operation.name", operation)));
    let listed = READABLE.iter().filter(|(field, ..)| *field != "operation");
    attributes.extend(listed.filter_map(|(field, holds, keys)| attribute(keys[0], *holds, body.get(field)?)));

    let [started, ended] =
        outgoing.times().unwrap_or([*recorded; 2]).map(|time| time.as_nanosecond().to_string());
    let mut span = json!({
        "traceId": id("trace", 32), "spanId": id(&seq.to_string(), 16), "name": name.join(" "), "kind": span_kind,
        "startTimeUnixNano": started, "endTimeUnixNano": ended, "attributes": attributes,
    });
    if seq > 0 {
        span["parentSpanId"] = id("0", 16).into();
    }
    if outgoing.succeeded() == Some(false) {
        span["status"] = json!({"code": 2});
    }
    let trace = run.split('.').next().filter(|trace| is_id(trace, 32));
    if let Some((trace, original)) = trace.zip(body.text("id").filter(|id| is_id(id, 16))) {
        span["links"] = json!([{"traceId": trace, "spanId": original}]);
    }
    span
}
