//! Finds the documents that a span says were retrieved, and turns them into reads.

use super::{
    attributes::Attributes,
    conventions::Operation,
    otlp::{Span, too_large},
    value::Value,
};
use crate::{
    Result,
    recorder::{Read, url::without_secrets},
};

/// The most reads that the documents of one request may give.
pub(super) const MAX_READS: usize = 200_000;
/// An id that is longer than this is more likely to be content than a name.
const MAX_PATH_BYTES: usize = 1024;
/// No known shape puts a document deeper than this.
const MAX_DEPTH: usize = 6;

/// The members of a document, or of its metadata, that say where it came from.
const SOURCE_KEYS: [&str; 7] = ["source", "url", "uri", "file_path", "path", "file_name", "filename"];
/// The members under which a retriever's result holds its documents, or a wrapper holds one document.
const CONTAINERS: [&str; 9] =
    ["documents", "nodes", "matches", "results", "output", "outputs", "node", "document", "kwargs"];
/// The attributes that hold whatever a step returned. For a retriever, that is its documents.
const OUTPUT_KEYS: [&str; 3] = ["traceloop.entity.output", "langfuse.observation.output", "output.value"];

/// What is known of one retrieved document.
#[derive(Default)]
struct Retrieved {
    id: Option<String>,
    /// Its value for each of [`SOURCE_KEYS`].
    sources: [Option<String>; SOURCE_KEYS.len()],
    digest: Option<String>,
}

fn digest(bytes: &[u8]) -> String {
    format!("blake3:{}", blake3::hash(bytes))
}

/// The path that is stored for a document's id or source. One that may be content is replaced by its digest.
fn stored_path(value: Value) -> Option<String> {
    let id = value.id().filter(|id| !id.is_empty())?;
    let text = str::from_utf8(&id).ok().filter(|text| !text.starts_with("data:"));
    match text.map(without_secrets) {
        Some(path) if path.len() <= MAX_PATH_BYTES && !path.contains(char::is_control) => Some(path.into()),
        _ => Some(digest(&id)),
    }
}

impl Retrieved {
    fn take_member(&mut self, name: &[u8], value: Value) {
        match name {
            b"id" | b"id_" => self.id = stored_path(value),
            b"content" | b"page_content" | b"pageContent" | b"text" => {
                self.digest = value.text().map(|text| digest(&text)).or(self.digest.take());
            }
            b"metadata" | b"meta" => {
                let text = value.text();
                let metadata = text.as_deref().and_then(Value::structure_in).unwrap_or(value);
                for (name, value) in metadata.members() {
                    self.take_source(&name, value);
                }
            }
            _ => self.take_source(name, value),
        }
    }

    fn take_source(&mut self, name: &[u8], value: Value) {
        if let Some(index) = SOURCE_KEYS.iter().position(|key| key.as_bytes() == name) {
            self.sources[index] = self.sources[index].take().or_else(|| stored_path(value));
        }
    }

    /// A read for each name by which the document may be asked for: its sources, and then its id.
    fn into_reads(self) -> Vec<Read> {
        let mut paths: Vec<String> = Vec::new();
        for path in self.sources.into_iter().flatten().chain(self.id) {
            // A file's bare name adds nothing to its path.
            let is_known = |known: &String| *known == path || known.ends_with(&format!("/{path}"));
            if !paths.iter().any(is_known) {
                paths.push(path);
            }
        }
        if paths.is_empty() {
            paths.extend(self.digest.clone());
        }
        paths.into_iter().map(|path| Read { digest: self.digest.clone(), ..Read::new(path) }).collect()
    }
}

/// The reads of one span, which count against the limit of their request.
struct ReadList<'a> {
    reads: Vec<Read>,
    reads_left: &'a mut usize,
}

impl ReadList<'_> {
    fn add(&mut self, document: Retrieved) -> Result<()> {
        let reads = document.into_reads();
        *self.reads_left = self.reads_left.checked_sub(reads.len()).ok_or_else(|| {
            too_large(format!("a request has at most {MAX_READS} names of retrieved documents"))
        })?;
        self.reads.extend(reads);
        Ok(())
    }

    /// Takes a document, a list of them, or a result that holds such a list.
    fn take(&mut self, value: Value, depth: usize) -> Result<()> {
        if depth > MAX_DEPTH {
            return Ok(());
        }
        if let Some(text) = value.text() {
            return Value::structure_in(&text).map_or(Ok(()), |inner| self.take(inner, depth + 1));
        }
        if !value.is_map() {
            return value.items().try_for_each(|item| self.take(item, depth + 1));
        }
        let mut contained = value.pick(CONTAINERS).into_iter().flatten();
        if let Some(inner) = contained.find(|inner| inner.is_list() || inner.is_map()) {
            return self.take(inner, depth + 1);
        }
        let mut document = Retrieved::default();
        for (name, member) in value.members() {
            document.take_member(&name, member);
        }
        self.add(document)
    }
}

/// The reads of a span. Each counts against `reads_left`.
pub(super) fn reads_of(
    span: &Span,
    attributes: &Attributes,
    operation: Operation,
    reads_left: &mut usize,
) -> Result<Vec<Read>> {
    let mut list = ReadList { reads: Vec::new(), reads_left };
    if let Some(documents) = attributes.value("gen_ai.retrieval.documents") {
        list.take(documents, 0)?;
    }
    // OpenInference writes keys such as `retrieval.documents.0.document.id`.
    for members in attributes.flattened_list("retrieval.documents") {
        let mut document = Retrieved::default();
        for (name, value) in members {
            document.take_member(name.trim_start_matches("document.").as_bytes(), Value::Protobuf(value));
        }
        list.add(document)?;
    }
    // OpenLLMetry gives the span of a vector database's query one event for each result.
    for event in span.events().filter(|event| event.name == b"db.query.result") {
        let attributes = event.attributes();
        let mut document = Retrieved::default();
        for (key, name) in [("id", "id"), ("metadata", "metadata"), ("document", "content")] {
            if let Some(value) = attributes.get(&format!("db.query.result.{key}")) {
                document.take_member(name.as_bytes(), Value::Protobuf(value));
            }
        }
        list.add(document)?;
    }
    if list.reads.is_empty()
        && operation == Operation::Retrieval
        && let Some(output) = OUTPUT_KEYS.iter().find_map(|key| attributes.value(key))
    {
        list.take(output, 0)?;
    }
    Ok(list.reads)
}
