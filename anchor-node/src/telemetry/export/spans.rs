//! Exports events as OTLP spans, by the GenAI conventions. A run is a trace, whose root is its `run_open`.
//!
//! The ids are derived from the log, the run and the `seq`, so exporting again gives the same spans. An event
//! that was imported from a span does not get that span's ids, because a backend may hold the original
//! already. It gets a link to the original instead.

use peaklog_prover::{Event, Hash, Json};
use serde_json::{Value, json};

use super::{ExportedEvent, StepTimes};
use crate::telemetry::conventions::{READABLE_FIELDS, ValueType};

const SPAN_KIND_INTERNAL: u8 = 1;
const SPAN_KIND_CLIENT: u8 = 3;
const STATUS_CODE_ERROR: u8 = 2;
const TRACE_ID_DIGITS: usize = 32;
const SPAN_ID_DIGITS: usize = 16;

/// An OTLP/JSON request for these events, or `None` if there are no events.
pub(super) fn request(origin: Hash, events: &[ExportedEvent]) -> Option<Value> {
    if events.is_empty() {
        return None;
    }
    let resource = [text("service.name", "peaklog"), text("service.instance.id", &origin.to_string())];
    let scope = json!({"name": "peaklog", "version": env!("CARGO_PKG_VERSION")});
    let spans: Vec<Value> = events.iter().map(span).collect();
    let group =
        json!({"resource": {"attributes": resource}, "scopeSpans": [{"scope": scope, "spans": spans}]});
    Some(json!({"resourceSpans": [group]}))
}

fn span(exported: &ExportedEvent) -> Value {
    let event = &exported.event;
    let body = event.body();
    let derive_id = |label: &str, digits: usize| {
        let seed = format!("{} {} {label}", exported.origin, event.run());
        blake3::hash(seed.as_bytes()).to_hex()[..digits].to_owned()
    };

    // The conventions name a span by its operation and its target, as in `chat gpt-4.1`.
    let (default_operation, target_field, span_kind) = match event.kind() {
        "llm_call" => (Some("chat"), "model", SPAN_KIND_CLIENT),
        "tool_call" => (Some("execute_tool"), "tool", SPAN_KIND_INTERNAL),
        "retrieval" => (Some("retrieval"), "data_source", SPAN_KIND_CLIENT),
        "agent_call" | "subagent_spawn" => (Some("invoke_agent"), "agent", SPAN_KIND_INTERNAL),
        _ => (None, "tool", SPAN_KIND_INTERNAL),
    };
    let operation = body.text("operation").or(default_operation);
    let mut name = operation.unwrap_or(event.kind()).to_owned();
    if let Some(target) = body.text(target_field) {
        name = format!("{name} {target}");
    }

    let instant = StepTimes { started: exported.recorded, ended: exported.recorded };
    let times = exported.times().unwrap_or(instant);
    let mut span = json!({
        "traceId": derive_id("trace", TRACE_ID_DIGITS),
        "spanId": derive_id(&event.seq().to_string(), SPAN_ID_DIGITS),
        "name": name,
        "kind": span_kind,
        "startTimeUnixNano": times.started.as_nanosecond().to_string(),
        "endTimeUnixNano": times.ended.as_nanosecond().to_string(),
        "attributes": attributes(exported, operation),
    });
    if event.seq() > 0 {
        span["parentSpanId"] = derive_id("0", SPAN_ID_DIGITS).into();
    }
    if exported.succeeded() == Some(false) {
        span["status"] = json!({"code": STATUS_CODE_ERROR});
    }
    if let Some(link) = link_to_original(event) {
        span["links"] = json!([link]);
    }
    span
}

fn attributes(exported: &ExportedEvent, operation: Option<&str>) -> Vec<Value> {
    let event = &exported.event;
    let mut attributes = vec![
        text("peaklog.origin", &exported.origin.to_string()),
        text("peaklog.run", event.run()),
        count("peaklog.seq", event.seq()),
        text("peaklog.leaf", &exported.leaf.to_string()),
        text("peaklog.receipt", &exported.receipt_route()),
        text("peaklog.kind", event.kind()),
        text("peaklog.source", event.source()),
        text("peaklog.body", &event.body().canonical()),
    ];
    attributes.extend(operation.map(|operation| text("gen_ai.operation.name", operation)));
    for field in READABLE_FIELDS.iter().filter(|field| field.name != "operation") {
        if let Some(value) = event.body().get(field.name) {
            attributes.extend(attribute(field.keys[0], field.value_type, value));
        }
    }
    attributes
}

/// An attribute for a field of an event's body, or `None` if the field has another type.
fn attribute(key: &str, value_type: ValueType, value: &Json) -> Option<Value> {
    match value_type {
        ValueType::Name => Some(text(key, value.as_str()?)),
        ValueType::Count => Some(count(key, value.as_count()?)),
        ValueType::Names => {
            let names = value.as_array()?.iter().filter_map(Json::as_str);
            let values: Value = names.map(|name| json!({"stringValue": name})).collect();
            Some(json!({"key": key, "value": {"arrayValue": {"values": values}}}))
        }
    }
}

fn text(key: &str, text: &str) -> Value {
    json!({"key": key, "value": {"stringValue": text}})
}

fn count(key: &str, count: u64) -> Value {
    json!({"key": key, "value": {"intValue": count.to_string()}})
}

/// A link to the span that this event was imported from, if its run and its `id` look like a span's ids.
fn link_to_original(event: &Event) -> Option<Value> {
    let is_hex =
        |text: &str, digits| text.len() == digits && text.bytes().all(|byte| byte.is_ascii_hexdigit());
    let trace = event.run().split('.').next().filter(|trace| is_hex(trace, TRACE_ID_DIGITS))?;
    let span = event.body().text("id").filter(|id| is_hex(id, SPAN_ID_DIGITS))?;
    Some(json!({"traceId": trace, "spanId": span}))
}
