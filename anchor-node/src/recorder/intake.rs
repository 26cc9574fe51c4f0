//! Turns what a caller sent into events that hold no content. This is most of the work of recording, and
//! it is done before the transaction begins, so that it holds up no other request.

use peaklog_prover::{
    EventDraft, Fault, Json,
    json::{Document, Documents, MAX_DEPTH, Object},
};
use rayon::prelude::*;

use super::{
    NewEvent, RecordError,
    content::{new_salts, put_commitments, take_content},
    event::object,
    event_index::index_keys,
    limits::{MAX_PARTS, check_values, fits_a_request},
    url::without_secrets,
};
use crate::{Error, Result, error::Position, log::export::json_line, sys::random::Random};

/// A request is worked on in batches of at most this many documents and about this many bytes, so that one
/// that passes a limit is refused before it takes much memory.
const BATCH_DOCUMENTS: usize = 4096;
const BATCH_BYTES: usize = 2 << 20;
/// How many documents a thread takes at a time.
const DOCUMENTS_PER_TASK: usize = 128;

/// The kinds of event that record a legal hold, its release, and a change of the retention period. `check`
/// believes them, so no caller may send one.
pub(crate) const HOLD_KIND: &str = "peaklog_hold";
pub(crate) const RELEASE_KIND: &str = "peaklog_release";
pub(crate) const RETENTION_KIND: &str = "peaklog_retention";

/// Takes in the events of one request.
pub(crate) struct Intake {
    /// The name of the token that sent them, or `local`.
    source: String,
    random: Random,
}

impl Intake {
    pub fn new(source: &str) -> Result<Self> {
        Ok(Self { source: source.into(), random: Random::new()? })
    }

    /// Reads events as JSON Lines, an array or one object, in any layout.
    pub fn events(&mut self, text: &[u8]) -> Result<Vec<NewEvent>> {
        if !fits_a_request(text) {
            return Err(RecordError::TooManyEvents.into());
        }
        let mut documents = Documents::of_events(text);
        let mut events = Vec::new();
        let mut parts = 0;
        let mut batch = next_batch(&mut documents);
        while !batch.is_empty() {
            // A small request is not worth starting threads for.
            let (next, chunks) = if batch.len() < 2 * DOCUMENTS_PER_TASK {
                (next_batch(&mut documents), vec![self.events_of(&batch)])
            } else {
                // Each thread needs its own stream of random bytes.
                let chunks = batch
                    .par_chunks(DOCUMENTS_PER_TASK)
                    .map(|chunk| Self::new(&self.source)?.events_of(chunk));
                rayon::join(|| next_batch(&mut documents), || chunks.collect::<Vec<_>>())
            };
            batch = next;
            // The results are read in order, so that the first bad line is the one that is reported.
            for chunk in chunks {
                let chunk = chunk?;
                parts += chunk.iter().map(|event| event.parts).sum::<usize>();
                events.extend(chunk);
            }
            if parts > MAX_PARTS {
                return Err(RecordError::TooManyParts.into());
            }
        }
        Ok(events)
    }

    fn events_of(&mut self, documents: &[Result<Document, Fault>]) -> Result<Vec<NewEvent>> {
        let mut events = Vec::with_capacity(documents.len());
        for document in documents {
            let document = document.as_ref().map_err(Fault::clone)?;
            let position = Position { line: document.line(), item: document.item() };
            let with_position = |error: Error| error.at(position);
            check_values(document.text()).map_err(with_position)?;
            let event = self.event(document.parse()?).map_err(with_position)?;
            events.push(NewEvent { line: Some(position.line), ..event });
        }
        Ok(events)
    }

    /// Takes in a caller's event, which is an object with a `kind`.
    pub fn event(&mut self, json: Json) -> Result<NewEvent> {
        let mut body = object(json)?;
        match body.remove("kind").as_ref().and_then(Json::as_str) {
            None | Some("") => Err(RecordError::NoKind.into()),
            Some(kind @ ("run_open" | "read_manifest" | HOLD_KIND | RELEASE_KIND | RETENTION_KIND)) => {
                Err(RecordError::ReservedKind { kind: kind.into() }.into())
            }
            Some(kind) => self.of_kind(kind, body),
        }
    }

    /// Takes in an event of any kind, including those that only the recorder writes.
    pub fn of_kind(&mut self, kind: &str, mut body: Object) -> Result<NewEvent> {
        let digests = take_content(&mut body)?;
        // The reads in a manifest were cleaned when they came, and must stay equal to their rows.
        if kind != "read_manifest" {
            remove_secrets_from_urls(&mut body);
        }
        let salts = new_salts(&digests, &mut self.random);
        put_commitments(&mut body, &digests, &salts);
        let body = Json::Object(body);
        if body.depth() > MAX_DEPTH {
            return Err(RecordError::TooDeep.into());
        }
        let nonce = self.random.bytes();
        let retry_key = body.get("id").map(|id| id.canonical().into());
        let may_be_repeated = retry_key.is_some() || kind == "run_open";
        let index_keys = index_keys(kind, &body);
        let rewritten_commits = if kind == "rewrite" { index_keys.len() } else { 0 };
        Ok(NewEvent {
            kind: kind.into(),
            parts: digests.len() + rewritten_commits,
            draft: EventDraft::new(nonce, &self.source, kind, &body),
            nonce,
            salts: (!digests.is_empty()).then(|| json_line(&salts).trim_end().into()),
            digests: if may_be_repeated { digests.into() } else { Box::default() },
            retry_key,
            index_keys,
            line: None,
        })
    }
}

fn next_batch(documents: &mut Documents<&[u8]>) -> Vec<Result<Document, Fault>> {
    let mut batch = Vec::new();
    let mut bytes = 0;
    while batch.len() < BATCH_DOCUMENTS
        && bytes < BATCH_BYTES
        && let Some(document) = documents.next()
    {
        bytes += document.as_ref().map_or(0, |document| document.text().len());
        batch.push(document);
    }
    batch
}

/// Cleans the URLs in the fields that name what an event is about, read or wrote.
fn remove_secrets_from_urls(body: &mut Object) {
    for field in ["subject", "reads", "writes"] {
        if let Some(value) = body.remove(field) {
            body.insert(field, with_clean_urls(&value));
        }
    }
}

fn with_clean_urls(value: &Json) -> Json {
    match value {
        Json::Array(items) => Json::Array(items.iter().map(with_clean_urls).collect()),
        Json::Object(members) => {
            let mut cleaned = Object::default();
            for (name, value) in members.iter() {
                cleaned.insert(name, with_clean_urls(value));
            }
            cleaned.into()
        }
        _ => value.as_str().map_or_else(|| value.clone(), |text| Json::from(&*without_secrets(text))),
    }
}
