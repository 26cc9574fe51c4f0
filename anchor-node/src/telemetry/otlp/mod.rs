//! The spans of an OTLP request, one at a time. A span that cannot be read costs only itself.
//!
//! The generated types of `opentelemetry-proto` cannot do this job. They refuse a whole request for one
//! byte of bad UTF-8 or one lone surrogate, which SDKs send when they cut a prompt short, and a client
//! then drops the batch. Their memory is not bounded by the request's size. And their JSON may change with
//! any release, while a commitment to a span's [`document`] must open for good. So requests are read
//! here, on `prost`'s and `serde_json`'s primitives, and the tests compare the result with those types.

mod document;
pub(super) mod reader;
pub(super) mod schema;
#[cfg(test)]
mod tests;
pub(super) mod transcode;
pub(super) mod wire;

use std::borrow::Cow;

use document::{Document, Flaw};
use peaklog_prover::json::MAX_BYTES;
use schema::{MAX_VALUE_DEPTH, REQUEST, RESOURCE_GROUP, SCOPE_GROUP, number::*};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use wire::{Entry, Message};

use crate::{Error, ErrorKind, Result, api::extract::bad_request};

/// The most spans in a request, and the most resources or scopes.
const MAX_SPANS: usize = 50_000;
/// The most bytes in all the documents of a request, each of which repeats its resource.
const MAX_WORK: usize = 512 << 20;

/// How a request is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Encoding {
    Protobuf,
    Json,
}

/// Spans that were refused for good: sending them again would not help.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[non_exhaustive]
pub struct Rejected {
    /// How many.
    pub spans: u64,
    /// Why the first of them was.
    pub reason: Option<String>,
}

impl Rejected {
    pub(crate) fn note(&mut self, spans: u64, reason: impl FnOnce() -> String) {
        self.spans = self.spans.saturating_add(spans);
        self.reason.get_or_insert_with(reason);
    }

    /// Counts `later` too.
    pub fn merge(&mut self, later: Self) {
        if later.spans > 0 {
            self.note(later.spans, || later.reason.unwrap_or_default());
        }
    }
}

/// A span that is well formed and has its ids.
pub(super) struct Span<'a> {
    /// The ids, in lower-case hex.
    pub trace: String,
    pub id: String,
    pub parent: Option<String>,
    pub message: Message<'a>,
    /// The `service.name` of its resource.
    pub service: Option<wire::Value<'a>>,
    /// See [`document`].
    pub document: &'a str,
}

fn too_many() -> Error {
    let message = format!("a request has at most {MAX_SPANS} spans, and as many resources and scopes");
    ErrorKind::TooLarge.error("too_large", message).hint("send smaller batches")
}

fn too_deep() -> String {
    format!("a value is nested deeper than the limit of {MAX_VALUE_DEPTH} levels")
}

fn id(bytes: &[u8], length: usize) -> Option<String> {
    (bytes.len() == length && bytes.iter().any(|&byte| byte != 0)).then(|| alloy::hex::encode(bytes))
}

/// The items of a list that frames the request, counted against the limit.
fn listed<'a>(message: Message<'a>, list: u32, count: &mut usize) -> Result<Vec<Message<'a>>> {
    let mut items = Vec::new();
    for entry in message.entries() {
        match entry {
            Some((number, _)) if number != list => {}
            _ if *count + items.len() == MAX_SPANS => return Err(too_many()),
            Some((_, Entry::Bytes(item))) => items.push(Message(item)),
            _ => return Err(bad_request("this is not an OTLP request in protobuf, or it is cut short")),
        }
    }
    *count += items.len();
    Ok(items)
}

/// Gives `visit` each sound span of a request, in order, and counts the others.
pub(super) fn each_span(
    request: &[u8],
    encoding: Encoding,
    mut visit: impl FnMut(Span) -> Result<()>,
) -> Result<Rejected> {
    let (protobuf, json_flaw) = match encoding {
        Encoding::Protobuf => (Cow::from(request), None),
        Encoding::Json => {
            let transcoded =
                transcode::to_protobuf(request.strip_prefix(b"\xef\xbb\xbf").unwrap_or(request))?;
            (transcoded.protobuf.into(), transcoded.flaw)
        }
    };
    let why = |flaw| match flaw {
        Flaw::Unreadable => json_flaw.clone().unwrap_or("it, its scope or its resource is damaged".into()),
        Flaw::TooDeep => too_deep(),
        Flaw::TooLarge => format!("as JSON it is larger than the limit of {} MiB", MAX_BYTES >> 20),
    };
    let (mut rejected, mut document) = (Rejected::default(), Document::default());
    let (mut scope_count, mut span_count, mut position, mut work) = (0, 0, 0, 0);
    for group in listed(Message(&protobuf), ITEMS, &mut 0)? {
        let scopes = listed(group, SCOPE_SPANS, &mut scope_count)?;
        let mut attributes = group.one(RESOURCE).attributes(RESOURCE_ATTRIBUTES);
        let service = attributes.find(|(key, _)| key == b"service.name").map(|(_, value)| value);
        document.0.clear();
        let opened =
            document.open(Message::default(), &REQUEST).and_then(|()| document.open(group, &RESOURCE_GROUP));
        let after_resource = document.0.len();
        for scope in scopes {
            let spans = listed(scope, SPANS, &mut span_count)?;
            document.0.truncate(after_resource);
            let opened = opened.and_then(|()| document.open(scope, &SCOPE_GROUP));
            let after_scope = document.0.len();
            for message in spans {
                document.0.truncate(after_scope);
                position += 1;
                let written = opened.and_then(|()| document.close(message)).map_err(why);
                match written.and_then(|document| span(message, service, document)) {
                    Ok(span) => visit(span)?,
                    Err(why) => rejected.note(1, || format!("span {position}: {why}")),
                }
                work += document.0.len();
                if work > MAX_WORK {
                    let limit = MAX_WORK >> 20;
                    let message = format!("the spans, each with its resource, take more than {limit} MiB");
                    return Err(ErrorKind::TooLarge.error("too_large", message).hint("send smaller batches"));
                }
            }
        }
    }
    Ok(rejected)
}

fn span<'a>(
    message: Message<'a>,
    service: Option<wire::Value<'a>>,
    document: &'a str,
) -> Result<Span<'a>, String> {
    let parent = message.one(PARENT_SPAN_ID).0;
    if ![0, 8].contains(&parent.len()) {
        return Err("its parent's id is not 8 bytes (16 hex digits)".into());
    }
    Ok(Span {
        trace: id(message.one(TRACE_ID).0, 16)
            .ok_or("its trace id is zero, or not 16 bytes (32 hex digits)")?,
        id: id(message.one(SPAN_ID).0, 8).ok_or("its span id is zero, or not 8 bytes (16 hex digits)")?,
        parent: id(parent, 8),
        message,
        service,
        document,
    })
}
