//! The documents that a span says were retrieved, as reads.

use std::{borrow::Cow, collections::BTreeMap};

use super::otlp::{Span, reader::Reader, schema::number::SPAN_ATTRIBUTES, wire::Value};
use crate::{
    ErrorKind, Result,
    recorder::{Read, url::without_secrets},
};

/// The most documents in one request.
pub(super) const MAX_DOCUMENTS: usize = 200_000;
/// A longer id is more likely content than a name.
const MAX_PATH_BYTES: usize = 1024;

/// What is known of one document.
#[derive(Default)]
struct Retrieved {
    id: Option<String>,
    /// Where it came from, which names it if it has no id.
    source: Option<String>,
    digest: Option<String>,
}

fn digest(bytes: &[u8]) -> String {
    format!("blake3:{}", blake3::hash(bytes))
}

fn path(id: &[u8]) -> Option<String> {
    let text = str::from_utf8(id).ok().filter(|text| !text.starts_with("data:"));
    let text = text.map(without_secrets);
    let name = text.filter(|text| text.len() <= MAX_PATH_BYTES && !text.contains(char::is_control));
    (!id.is_empty()).then(|| name.map_or_else(|| digest(id), Cow::into_owned))
}

impl Retrieved {
    fn take_text(&mut self, key: &[u8], text: &[u8]) {
        match key {
            b"id" => self.id = path(text),
            b"source" | b"url" | b"uri" => self.source = self.source.take().or_else(|| path(text)),
            b"content" => self.digest = Some(digest(text)),
            b"metadata" => _ = self.take_metadata(&mut Reader::new(text)),
            _ => {}
        }
    }

    fn take_value(&mut self, key: &[u8], value: Value) {
        match (value.raw_text(), value.int()) {
            (Some(text), _) => self.take_text(key, text),
            (_, Some(number)) => self.take_text(key, number.to_string().as_bytes()),
            _ if key == b"metadata" => {
                let sources = value.members().filter(|(key, _)| is_source(key));
                sources.for_each(|(key, value)| self.take_value(key, value));
            }
            _ => {}
        }
    }

    fn take_json(&mut self, reader: &mut Reader) -> Option<()> {
        reader.object(|reader, key| match reader.peek()? {
            b'"' => reader.string().map(|text| self.take_text(key, &text)),
            b'{' if key == b"metadata" => self.take_metadata(reader),
            b'0'..=b'9' => reader.literal().map(|number| self.take_text(key, number.as_bytes())),
            _ => reader.skip(),
        })
    }

    fn take_metadata(&mut self, reader: &mut Reader) -> Option<()> {
        reader.object(|reader, key| match reader.peek()? {
            b'"' if is_source(key) => reader.string().map(|text| self.take_text(key, &text)),
            _ => reader.skip(),
        })
    }

    fn read(self) -> Option<Read> {
        let path = self.id.or(self.source).or_else(|| self.digest.clone())?;
        Some(Read { digest: self.digest, ..Read::new(path) })
    }
}

fn is_source(key: &[u8]) -> bool {
    matches!(key, b"source" | b"url" | b"uri")
}

/// Collects documents, up to one more than there is room for.
struct Found {
    documents: Vec<Retrieved>,
    room: usize,
}

impl Found {
    fn another(&mut self) -> Option<&mut Retrieved> {
        (self.documents.len() <= self.room).then(|| self.documents.push(Retrieved::default()))?;
        self.documents.last_mut()
    }

    /// A list of documents or one document. SDKs cut long strings, so what comes before any damage counts.
    fn take_json(&mut self, text: &[u8]) -> Option<()> {
        let mut one = |reader: &mut Reader| match reader.peek()? {
            b'{' => self.another()?.take_json(reader),
            _ => reader.skip(),
        };
        let mut reader = Reader::new(text);
        if reader.peek()? == b'[' { reader.array(one) } else { one(&mut reader) }
    }
}

/// OpenInference flattens its list into keys such as `retrieval.documents.0.document.id`.
fn flattened(key: &[u8]) -> Option<(u32, &str)> {
    let (index, field) =
        str::from_utf8(key.strip_prefix(b"retrieval.documents.")?).ok()?.split_once(".document.")?;
    Some((index.parse().ok()?, field))
}

/// The reads of a span, each of which takes one from `room`.
pub(super) fn reads_of(span: &Span, room: &mut usize) -> Result<Vec<Read>> {
    let (mut found, mut by_index) = (Found { documents: Vec::new(), room: *room }, BTreeMap::new());
    for (key, value) in span.message.attributes(SPAN_ATTRIBUTES) {
        if key == b"gen_ai.retrieval.documents" {
            value.raw_text().and_then(|text| found.take_json(text));
            for item in value.items() {
                match item.raw_text() {
                    Some(text) => _ = found.take_json(text),
                    None => found.another().into_iter().for_each(|document| {
                        item.members().for_each(|(key, value)| document.take_value(key, value));
                    }),
                }
            }
        } else if let Some((index, field)) = flattened(key).filter(|_| by_index.len() <= *room) {
            by_index.entry(index).or_insert_with(Retrieved::default).take_value(field.as_bytes(), value);
        }
    }
    *room = room.checked_sub(found.documents.len() + by_index.len()).ok_or_else(|| {
        let message = format!("a request has at most {MAX_DOCUMENTS} retrieved documents");
        ErrorKind::TooLarge.error("too_large", message).hint("send smaller batches")
    })?;
    Ok(found.documents.into_iter().chain(by_index.into_values()).filter_map(Retrieved::read).collect())
}
