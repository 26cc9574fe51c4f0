//! Reads the log records of an OTLP request.

use super::{
    hex_id, listed_messages,
    schema::number::*,
    service_of,
    wire::{AnyValue, Message, WireValue},
};
use crate::Result;

/// One log record. Damage inside it hides the fields that follow, and no others.
#[derive(Clone, Copy)]
pub struct LogRecord<'a> {
    pub message: Message<'a>,
    /// The `service.name` of the record's resource.
    pub service: Option<AnyValue<'a>>,
}

impl<'a> LogRecord<'a> {
    /// The trace id and the span id in lower-case hex, if the record was made inside a span.
    pub fn ids(self) -> Option<(String, String)> {
        let trace = hex_id(self.message.bytes(LOG_TRACE_ID), 16)?;
        let span = hex_id(self.message.bytes(LOG_SPAN_ID), 8)?;
        Some((trace, span))
    }

    /// The name of the event. Older SDKs send it as an attribute.
    pub fn event_name(self) -> &'a [u8] {
        let name = self.message.bytes(LOG_EVENT_NAME);
        if !name.is_empty() {
            return name;
        }
        let attribute = self.message.attributes(LOG_ATTRIBUTES).find(|(key, _)| key == b"event.name");
        attribute.and_then(|(_, value)| value.raw_text()).unwrap_or_default()
    }

    /// When it happened or, failing that, when the SDK saw it, in Unix nanoseconds.
    pub fn time(self) -> u64 {
        let time = self.message.number(LOG_TIME).filter(|time| *time > 0);
        time.or(self.message.number(LOG_OBSERVED_TIME)).unwrap_or(0)
    }

    pub fn body(self) -> AnyValue<'a> {
        AnyValue(self.message.message(LOG_BODY))
    }

    pub fn is_damaged(self) -> bool {
        self.message.fields().any(|field| field.is_none())
    }
}

/// The log records of a request in protobuf, in order. Logs are framed just as spans are.
pub fn log_records(request: &[u8]) -> Result<Vec<LogRecord<'_>>> {
    let mut records = Vec::new();
    let mut scope_count = 0;
    let mut record_count = 0;
    for group in listed_messages(Message(request), ITEMS, &mut 0)? {
        let service = service_of(group);
        for scope in listed_messages(group, SCOPE_SPANS, &mut scope_count)? {
            let messages = listed_messages(scope, SPANS, &mut record_count)?;
            records.extend(messages.into_iter().map(|message| LogRecord { message, service }));
        }
    }
    Ok(records)
}

/// Whether a request in protobuf holds log records and not spans.
///
/// The two differ only in their innermost messages, where the same field numbers have other types.
pub fn holds_log_records(request: &[u8]) -> bool {
    let scopes = Message(request).repeated(ITEMS).flat_map(|group| group.repeated(SCOPE_SPANS));
    let Some(first) = scopes.flat_map(|scope| scope.repeated(SPANS)).next() else { return false };
    first.fields().flatten().any(|field| {
        matches!(
            field,
            (LOG_TIME | LOG_OBSERVED_TIME, WireValue::Number(_))
                | (LOG_SPAN_ID | LOG_EVENT_NAME, WireValue::Bytes(_))
        )
    })
}
