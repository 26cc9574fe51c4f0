//! A model's messages, as the text of a span's attributes. Whatever they hold, the span is stored.

use std::{
    io::Cursor,
    sync::atomic::{AtomicU64, Ordering},
};

use peaklog_node::telemetry::Capture;
use serde_json::json;

use crate::shared::on_log;

/// The attributes of one span each: the GenAI conventions', and OpenInference's for any value.
const KEYS: [[&str; 2]; 2] =
    [["gen_ai.input.messages", "gen_ai.output.messages"], ["input.value", "output.value"]];

pub fn run(input: &[u8]) {
    static TRACES: AtomicU64 = AtomicU64::new(1);
    let text = String::from_utf8_lossy(input);
    let attribute = |key: &str, value: &str| json!({"key": key, "value": {"stringValue": value}});
    let spans = KEYS.map(|[input, output]| {
        let number = TRACES.fetch_add(1, Ordering::Relaxed);
        json!({
            "traceId": format!("{number:032x}"),
            "spanId": format!("{number:016x}"),
            "name": "chat",
            "attributes": [attribute("gen_ai.operation.name", "chat"), attribute(input, &text), attribute(output, &text)],
        })
    });
    let request = json!({"resourceSpans": [{"scopeSpans": [{"spans": spans}]}]}).to_string();
    let imported = on_log(async |log| log.import_next(&mut Capture::open(Cursor::new(request))?).await);
    assert_eq!(imported.unwrap().unwrap().rejected.reason, None);
}
