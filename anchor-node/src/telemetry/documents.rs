//! Finds the documents that a span says were retrieved, and turns them into reads.

use std::collections::BTreeMap;

use super::otlp::{
    Span, json_reader::JsonReader, schema::number::SPAN_ATTRIBUTES, too_large, wire::AnyValue,
};
use crate::{
    Result,
    recorder::{Read, url::without_secrets},
};

/// The most documents in one request.
pub(super) const MAX_DOCUMENTS: usize = 200_000;
/// An id that is longer than this is more likely to be content than a name.
const MAX_PATH_BYTES: usize = 1024;

/// What is known of one retrieved document.
#[derive(Default)]
struct Retrieved {
    id: Option<String>,
    /// Where it came from. This names the document if it has no id.
    source: Option<String>,
    digest: Option<String>,
}

fn digest(bytes: &[u8]) -> String {
    format!("blake3:{}", blake3::hash(bytes))
}

/// The path that is stored for a document's id or source. One that may be content is replaced by its digest.
fn stored_path(id: &[u8]) -> Option<String> {
    if id.is_empty() {
        return None;
    }
    let text = str::from_utf8(id).ok().filter(|text| !text.starts_with("data:"));
    match text.map(without_secrets) {
        Some(path) if path.len() <= MAX_PATH_BYTES && !path.contains(char::is_control) => Some(path.into()),
        _ => Some(digest(id)),
    }
}

fn is_source(key: &[u8]) -> bool {
    matches!(key, b"source" | b"url" | b"uri")
}

impl Retrieved {
    /// Takes one member of the document, whose value is text.
    fn take_text(&mut self, key: &[u8], text: &[u8]) {
        match key {
            b"id" => self.id = stored_path(text),
            b"content" => self.digest = Some(digest(text)),
            b"metadata" => _ = self.take_json_metadata(&mut JsonReader::new(text)),
            _ if is_source(key) && self.source.is_none() => self.source = stored_path(text),
            _ => {}
        }
    }

    /// Takes one member of the document, whose value is an attribute's.
    fn take_value(&mut self, key: &[u8], value: AnyValue) {
        if let Some(text) = value.raw_text() {
            self.take_text(key, text);
        } else if let Some(number) = value.int() {
            self.take_text(key, number.to_string().as_bytes());
        } else if key == b"metadata" {
            for (key, value) in value.members().filter(|(key, _)| is_source(key)) {
                self.take_value(key, value);
            }
        }
    }

    /// Takes all the members of a document that is a JSON object.
    fn take_json(&mut self, reader: &mut JsonReader) -> Option<()> {
        reader.object(|reader, key| match reader.peek()? {
            b'"' => reader.string().map(|text| self.take_text(key, &text)),
            b'{' if key == b"metadata" => self.take_json_metadata(reader),
            b'0'..=b'9' => reader.literal().map(|number| self.take_text(key, number.as_bytes())),
            _ => reader.skip(),
        })
    }

    fn take_json_metadata(&mut self, reader: &mut JsonReader) -> Option<()> {
        reader.object(|reader, key| match reader.peek()? {
            b'"' if is_source(key) => reader.string().map(|text| self.take_text(key, &text)),
            _ => reader.skip(),
        })
    }

    fn into_read(self) -> Option<Read> {
        let path = self.id.or(self.source).or_else(|| self.digest.clone())?;
        Some(Read { digest: self.digest, ..Read::new(path) })
    }
}

/// The documents in `gen_ai.retrieval.documents`. It holds at most one more than the limit, which is enough
/// to tell that the limit was passed.
struct DocumentList {
    documents: Vec<Retrieved>,
    limit: usize,
}

impl DocumentList {
    /// Adds an empty document, unless the limit has been passed.
    fn add(&mut self) -> Option<&mut Retrieved> {
        if self.documents.len() > self.limit {
            return None;
        }
        self.documents.push(Retrieved::default());
        self.documents.last_mut()
    }

    /// Takes a string of JSON, or an array whose items are maps or strings of JSON.
    fn take_attribute(&mut self, value: AnyValue) {
        if let Some(text) = value.raw_text() {
            self.take_json(text);
        }
        for item in value.items() {
            if let Some(text) = item.raw_text() {
                self.take_json(text);
            } else if let Some(document) = self.add() {
                item.members().for_each(|(key, value)| document.take_value(key, value));
            }
        }
    }

    /// Takes a list of documents, or one. SDKs cut long strings short, so what comes before damage counts.
    fn take_json(&mut self, text: &[u8]) -> Option<()> {
        let mut take_one = |reader: &mut JsonReader| match reader.peek()? {
            b'{' => self.add()?.take_json(reader),
            _ => reader.skip(),
        };
        let mut reader = JsonReader::new(text);
        if reader.peek()? == b'[' { reader.array(take_one) } else { take_one(&mut reader) }
    }
}

/// Splits a key of OpenInference, such as `retrieval.documents.0.document.id`, into its index and member.
fn split_flattened_key(key: &[u8]) -> Option<(u32, &str)> {
    let rest = str::from_utf8(key.strip_prefix(b"retrieval.documents.")?).ok()?;
    let (index, member) = rest.split_once(".document.")?;
    Some((index.parse().ok()?, member))
}

/// The reads of a span. Each of its documents counts against `documents_left`.
pub(super) fn reads_of(span: &Span, documents_left: &mut usize) -> Result<Vec<Read>> {
    let mut listed = DocumentList { documents: Vec::new(), limit: *documents_left };
    let mut flattened = BTreeMap::<u32, Retrieved>::new();
    for (key, value) in span.message.attributes(SPAN_ATTRIBUTES) {
        if key == b"gen_ai.retrieval.documents" {
            listed.take_attribute(value);
        } else if let Some((index, member)) = split_flattened_key(key)
            && flattened.len() <= *documents_left
        {
            flattened.entry(index).or_default().take_value(member.as_bytes(), value);
        }
    }
    *documents_left = documents_left
        .checked_sub(listed.documents.len() + flattened.len())
        .ok_or_else(|| too_large(format!("a request has at most {MAX_DOCUMENTS} retrieved documents")))?;
    let documents = listed.documents.into_iter().chain(flattened.into_values());
    Ok(documents.filter_map(Retrieved::into_read).collect())
}
