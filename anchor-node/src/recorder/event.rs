//! An event between its intake and its storing.

use peaklog_prover::{Event, EventDraft, Hash, Hex, Json, RunAndTime, json::Object};

use super::{
    RecordError,
    content::{ContentDigest, put_commitments},
};
use crate::{
    Error, Result,
    error::Position,
    store::runs::{Role, StoredEvent},
};

/// The fields that the recorder adds to a `commit`, if the caller gave none.
const ADDED_TO_COMMITS: [&str; 5] = ["principal", "on_behalf_of", "lease", "purpose", "read_manifest"];
const CONTENT_FIELDS: [&str; 3] = ["input", "output", "private"];

/// An event that lacks only its time and its place in a run.
pub(crate) struct NewEvent {
    pub kind: Box<str>,
    pub draft: EventDraft,
    pub(super) nonce: Hex<16>,
    /// The canonical JSON of its `id`, by which it is recognised if it is sent again.
    pub retry_key: Option<Box<str>>,
    /// The JSON of its salts.
    pub salts: Option<String>,
    /// The digests of its content. They are kept only if it may have to be compared with a stored event.
    pub(super) digests: Box<[ContentDigest]>,
    pub index_keys: Vec<(Role, String)>,
    /// What it counts towards [`MAX_PARTS`](super::limits::MAX_PARTS).
    pub(super) parts: usize,
    /// The line on which it starts, if it came in a request of JSON Lines.
    pub(super) line: Option<u64>,
}

/// The members of `json`, which must be an object.
pub(super) fn object(json: Json) -> Result<Object> {
    match json {
        Json::Object(members) => Ok(members),
        _ => Err(RecordError::NotAnObject.into()),
    }
}

impl NewEvent {
    /// The event with an empty place in an unnamed run, so that its fields can be read.
    pub fn unplaced(&self) -> Result<Event> {
        Ok(Event::parse(&self.draft.place(&RunAndTime::new("", ""), 0, &Hash::ZERO))?)
    }

    /// Gives the body each of these fields that it lacks.
    pub fn fill_in<'a>(&mut self, fields: impl IntoIterator<Item = (&'a str, Json)>) -> Result<()> {
        self.edit_body(|body| {
            for (name, value) in fields {
                if body.get(name).is_none() {
                    body.insert(name, value);
                }
            }
        })
    }

    /// Gives the body this field, in place of any that it has.
    pub fn set(&mut self, name: &str, value: Json) -> Result<()> {
        self.edit_body(|body| body.insert(name, value))
    }

    fn edit_body(&mut self, edit: impl FnOnce(&mut Object)) -> Result<()> {
        let event = self.unplaced()?;
        let mut body = object(event.body().clone())?;
        edit(&mut body);
        self.draft = EventDraft::new(self.nonce, event.source(), &self.kind, &body.into());
        Ok(())
    }

    /// Whether this is `stored` sent again by the same caller.
    ///
    /// The new body is first made into what it would have been when `stored` was recorded: it gets the
    /// fields that the recorder added then, and commitments under the stored salts. Once those salts are
    /// forgotten, content cannot be compared, and the other fields decide.
    pub fn repeats(&self, stored: &StoredEvent) -> Result<bool> {
        let new = self.unplaced()?;
        let old = stored.event()?;
        let mut body = object(new.body().clone())?;
        if new.kind() == "commit" {
            for name in ADDED_TO_COMMITS {
                if let (None, Some(added)) = (new.body().get(name), old.body().get(name)) {
                    body.insert(name, added.clone());
                }
            }
        }
        if let Some(salts) = stored.salts()? {
            if self.digests.iter().any(|content| salts.get(&content.field).is_none()) {
                return Ok(false);
            }
            put_commitments(&mut body, &self.digests, &salts);
        } else {
            for name in CONTENT_FIELDS {
                if let (Some(_), Some(commitment)) = (new.body().get(name), old.body().get(name)) {
                    body.insert(name, commitment.clone());
                }
            }
        }
        Ok(new.kind() == old.kind() && new.source() == old.source() && Json::Object(body) == *old.body())
    }

    /// Its canonical JSON at a place in a run, if that is within the limit.
    pub fn place(&self, run_and_time: &RunAndTime, seq: u64, prev: &Hash) -> Result<String> {
        let text = self.draft.place(run_and_time, seq, prev);
        if text.len() > Event::MAX_BYTES {
            return Err(self.refusal(RecordError::EventTooLarge { bytes: text.len() }));
        }
        Ok(text)
    }

    /// The error that refuses this event. It names the event's line, if there is one.
    pub(super) fn refusal(&self, error: RecordError) -> Error {
        let error = Error::from(error);
        match self.line {
            Some(line) => error.at(Position { line, item: None }),
            None => error,
        }
    }
}
