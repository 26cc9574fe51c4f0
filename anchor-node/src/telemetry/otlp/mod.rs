//! Reads the spans of an OTLP request, one at a time. A span that cannot be read is rejected alone.
//!
//! The generated types of `opentelemetry-proto` cannot do this job, for three reasons:
//!
//! - They refuse a whole request for one byte of bad UTF-8 or one lone surrogate. SDKs send those when they
//!   cut a prompt short, and they drop a batch that is refused.
//! - The memory that they use is not bounded by the size of the request.
//! - Their JSON may change with any release, but a commitment to a span's [`document`] must open years later.
//!
//! So requests are read here, with the primitives of `prost` and `serde_json`. The tests compare the result
//! with the generated types.

mod document;
pub(super) mod json_reader;
pub(super) mod logs;
pub(super) mod schema;
#[cfg(test)]
mod tests;
pub(super) mod transcode;
pub(super) mod wire;

use document::{Document, DocumentError};
use peaklog_prover::json::MAX_BYTES;
use schema::{MAX_VALUE_DEPTH, REQUEST, RESOURCE_GROUP, SCOPE_GROUP, number::*};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use wire::{AnyValue, Message, WireValue};

use super::attributes::Attributes;
use crate::{Error, ErrorKind, Result, error::bad_request};

/// The most spans in a request. The same limit holds for its resources, and for its scopes.
const MAX_SPANS: usize = 50_000;
/// The most bytes in all the documents of a request. Each document repeats its resource, so without this
/// limit a small request could cause a great deal of work.
const MAX_TOTAL_DOCUMENT_BYTES: usize = 512 << 20;

/// How a request is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Encoding {
    Protobuf,
    Json,
}

/// What a request holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Signal {
    Traces,
    Logs,
}

impl Signal {
    /// Tells what a request holds from its bytes, for a file that does not say.
    pub fn of(request: &[u8], encoding: Encoding) -> Self {
        let holds_log_records = match encoding {
            Encoding::Protobuf => logs::holds_log_records(request),
            Encoding::Json => transcode::holds_log_records(request),
        };
        if holds_log_records { Self::Logs } else { Self::Traces }
    }
}

/// Spans or log records that were refused for good: sending them again would not help.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[non_exhaustive]
pub struct Rejected {
    /// How many.
    pub spans: u64,
    /// Why the first of them was rejected.
    pub reason: Option<String>,
}

impl Rejected {
    /// Counts more rejected spans. `reason` is called only if they are the first.
    pub(crate) fn add(&mut self, spans: u64, reason: impl FnOnce() -> String) {
        self.spans = self.spans.saturating_add(spans);
        self.reason.get_or_insert_with(reason);
    }

    /// Adds the spans of `later`. The first reason is kept.
    pub fn merge(&mut self, later: Self) {
        if later.spans > 0 {
            self.add(later.spans, || later.reason.unwrap_or_default());
        }
    }
}

/// A span that is well formed and has valid ids. The ids are in lower-case hex.
pub(super) struct Span<'a> {
    pub trace: String,
    pub id: String,
    pub parent: Option<String>,
    pub message: Message<'a>,
    /// The `service.name` of the span's resource.
    pub service: Option<AnyValue<'a>>,
    /// The name of the instrumentation that made the span.
    scope: &'a [u8],
    /// The span's [`document`].
    pub document: &'a str,
}

impl<'a> Span<'a> {
    /// Reads the ids of a span. The error is the reason to reject it.
    fn new(
        message: Message<'a>,
        service: Option<AnyValue<'a>>,
        scope: &'a [u8],
        document: &'a str,
    ) -> Result<Self, String> {
        let parent = message.bytes(PARENT_SPAN_ID);
        if ![0, 8].contains(&parent.len()) {
            return Err("its parent's id is not 8 bytes (16 hex digits)".into());
        }
        let trace = hex_id(message.bytes(TRACE_ID), 16);
        let trace = trace.ok_or("its trace id is zero, or not 16 bytes (32 hex digits)")?;
        let id = hex_id(message.bytes(SPAN_ID), 8);
        let id = id.ok_or("its span id is zero, or not 8 bytes (16 hex digits)")?;
        Ok(Self { trace, id, parent: hex_id(parent, 8), message, service, scope, document })
    }

    pub fn name(&self) -> &'a [u8] {
        self.message.bytes(SPAN_NAME)
    }

    pub fn status_message(&self) -> &'a [u8] {
        self.message.message(STATUS).bytes(STATUS_MESSAGE)
    }

    /// Whether OpenInference made it from a span of the OpenAI Agents SDK.
    pub fn is_from_openai_agents(&self) -> bool {
        self.scope == b"openinference.instrumentation.openai_agents"
    }

    pub fn events(&self) -> impl Iterator<Item = SpanEvent<'a>> + use<'a> {
        self.message.repeated(SPAN_EVENTS).map(|message| SpanEvent {
            name: message.bytes(EVENT_NAME),
            time: message.number(EVENT_TIME).unwrap_or(0),
            message,
        })
    }
}

/// Something that happened at one moment of a span.
pub(super) struct SpanEvent<'a> {
    pub name: &'a [u8],
    /// In Unix nanoseconds.
    pub time: u64,
    message: Message<'a>,
}

impl<'a> SpanEvent<'a> {
    pub fn attributes(&self) -> Attributes<'a> {
        Attributes::of(self.message, EVENT_ATTRIBUTES)
    }
}

/// The `service.name` of a resource group.
fn service_of(group: Message<'_>) -> Option<AnyValue<'_>> {
    let mut attributes = group.message(RESOURCE).attributes(RESOURCE_ATTRIBUTES);
    attributes.find(|(key, _)| key == b"service.name").map(|(_, value)| value)
}

/// An id in lower-case hex, if it has this many bytes and is not all zeros.
fn hex_id(bytes: &[u8], length: usize) -> Option<String> {
    let is_valid = bytes.len() == length && bytes.iter().any(|&byte| byte != 0);
    is_valid.then(|| alloy::hex::encode(bytes))
}

/// The error for a request that is over one of its limits.
pub(super) fn too_large(message: String) -> Error {
    ErrorKind::TooLarge.error("too_large", message).hint("send smaller batches")
}

fn too_many() -> Error {
    too_large(format!(
        "a request has at most {MAX_SPANS} spans or log records, and as many resources and scopes"
    ))
}

fn too_deep() -> String {
    format!("a value is nested deeper than the limit of {MAX_VALUE_DEPTH} levels")
}

/// The resources, scopes or spans that `message` lists in the field `list`. They are added to `count`,
/// which may not pass the limit. Damage here fails the whole request, since it hides how much is lost.
fn listed_messages<'a>(message: Message<'a>, list: u32, count: &mut usize) -> Result<Vec<Message<'a>>> {
    let mut items = Vec::new();
    for field in message.fields() {
        match field {
            Some((number, _)) if number != list => {}
            _ if *count + items.len() == MAX_SPANS => return Err(too_many()),
            Some((_, WireValue::Bytes(item))) => items.push(Message(item)),
            _ => return Err(bad_request("this is not an OTLP request in protobuf, or it is cut short")),
        }
    }
    *count += items.len();
    Ok(items)
}

/// Calls `visit` with each sound span of a request, in order. Returns the count of the other spans.
pub(super) fn each_span(
    request: &[u8],
    encoding: Encoding,
    visit: impl FnMut(Span) -> Result<()>,
) -> Result<Rejected> {
    match encoding {
        Encoding::Protobuf => each_protobuf_span(request, None, visit),
        Encoding::Json => {
            let transcoded = transcode::to_protobuf(request)?;
            each_protobuf_span(&transcoded.protobuf, transcoded.first_problem.as_deref(), visit)
        }
    }
}

/// `json_problem` says what was wrong with the JSON that this request was converted from, if anything.
fn each_protobuf_span(
    request: &[u8],
    json_problem: Option<&str>,
    mut visit: impl FnMut(Span) -> Result<()>,
) -> Result<Rejected> {
    let describe = |error| match error {
        DocumentError::Unreadable => {
            json_problem.unwrap_or("it, its scope or its resource is damaged").into()
        }
        DocumentError::TooDeep => too_deep(),
        DocumentError::TooLarge => format!("as JSON it is larger than the limit of {} MiB", MAX_BYTES >> 20),
    };
    let mut rejected = Rejected::default();
    let mut document = Document::default();
    let mut scope_count = 0;
    let mut span_count = 0;
    let mut position = 0;
    let mut total_document_bytes = 0;

    for group in listed_messages(Message(request), ITEMS, &mut 0)? {
        let scopes = listed_messages(group, SCOPE_SPANS, &mut scope_count)?;
        let service = service_of(group);

        // If the resource or the scope cannot be written, each of its spans is rejected with that error.
        document.truncate(0);
        let request_opened = document.open(Message::default(), &REQUEST);
        let resource_opened = request_opened.and_then(|()| document.open(group, &RESOURCE_GROUP));
        let after_resource = document.len();
        for scope in scopes {
            let spans = listed_messages(scope, SPANS, &mut span_count)?;
            document.truncate(after_resource);
            let scope_opened = resource_opened.and_then(|()| document.open(scope, &SCOPE_GROUP));
            let scope_name = scope.message(SCOPE_OF_GROUP).bytes(SCOPE_NAME);
            let after_scope = document.len();
            for message in spans {
                position += 1;
                document.truncate(after_scope);
                let text = scope_opened.and_then(|()| document.close(message)).map_err(describe);
                match text.and_then(|text| Span::new(message, service, scope_name, text)) {
                    Ok(span) => visit(span)?,
                    Err(reason) => rejected.add(1, || format!("span {position}: {reason}")),
                }
                total_document_bytes += document.len();
                if total_document_bytes > MAX_TOTAL_DOCUMENT_BYTES {
                    let limit = MAX_TOTAL_DOCUMENT_BYTES >> 20;
                    let message = format!("the spans, each with its resource, take more than {limit} MiB");
                    return Err(too_large(message));
                }
            }
        }
    }
    Ok(rejected)
}
