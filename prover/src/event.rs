//! The events of a run, and the commitments that stand in for their content.

use std::{
    collections::BTreeMap,
    fmt::{self, Write},
};

use serde::{Serialize, Serializer};

use crate::{
    Algorithm, Code, Fault, Hash, Hex, Json, RunHash, commit,
    json::{self, Shape, deserialize_by_shape},
};

/// One event, kept as it was read: its leaf covers fields that this release does not know, too.
#[derive(Clone, Debug, PartialEq)]
pub struct Event {
    seq: u64,
    prev: Hash,
    json: Json,
}

impl Event {
    /// The most bytes in the canonical form of an event that a recorder stores.
    pub const MAX_BYTES: usize = 256 << 10;

    /// Reads an event from its JSON.
    pub fn parse(text: &str) -> Result<Self, Fault> {
        Self::from_json(Json::parse_text(text)?)
    }

    pub(crate) fn from_json(json: Json) -> Result<Self, Fault> {
        json.version()?;
        json.field::<Hex<16>>("nonce")?;
        let expected = |what, name| Code::Malformed.because(format!("{name}: expected {what}"));
        for name in ["run", "recorded", "source", "kind"] {
            json.text(name).ok_or_else(|| expected("a string", name))?;
        }
        json.get("body").and_then(Json::as_object).ok_or_else(|| expected("an object", "body"))?;
        Ok(Self { seq: json.field("seq")?, prev: json.field("prev")?, json })
    }

    /// Its leaf in a run with these hash functions.
    pub fn leaf(&self, hash: RunHash) -> Hash {
        hash.leaf_of(&self.json.canonical())
    }

    /// Its canonical JSON, which is what its leaf covers.
    #[doc(hidden)]
    pub fn canonical(&self) -> String {
        self.json.canonical()
    }

    /// The id of its run.
    pub fn run(&self) -> &str {
        self.json.text("run").unwrap_or_default()
    }

    /// Its position in the run, from 0.
    pub fn seq(&self) -> u64 {
        self.seq
    }

    /// The leaf of the event before it, or the log's origin.
    pub fn prev(&self) -> Hash {
        self.prev
    }

    /// The recorder's clock: a claim.
    pub fn recorded(&self) -> &str {
        self.json.text("recorded").unwrap_or_default()
    }

    /// The name of the token that sent it, or `local`.
    pub fn source(&self) -> &str {
        self.json.text("source").unwrap_or_default()
    }

    /// What kind of step it is.
    pub fn kind(&self) -> &str {
        self.json.text("kind").unwrap_or_default()
    }

    /// What the caller sent, with content replaced by commitments.
    pub fn body(&self) -> &Json {
        self.json.get("body").unwrap_or(&Json::Null)
    }

    /// The commitment that stands in for `field`.
    pub fn content(&self, field: &Field) -> Option<Content> {
        let json = match field {
            Field::Input => self.body().get("input"),
            Field::Output => self.body().get("output"),
            Field::Private(name) => self.body().get("private")?.get(name),
        }?;
        let form = match json.text("form")? {
            "bytes" => Form::Bytes,
            "json" => Form::Json,
            _ => return None,
        };
        Some(Content { form, commitment: json.field("commitment").ok()? })
    }
}

impl Shape for Event {
    fn read(json: &Json) -> Result<Self, Fault> {
        Self::from_json(json.clone())
    }
}

impl Serialize for Event {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.json.serialize(serializer)
    }
}

/// An event in canonical form but for `prev`, `recorded`, `run` and `seq`, which only the log's writer knows.
/// So the costly part of recording can happen outside the writer.
#[derive(Clone, Debug)]
pub struct EventDraft {
    /// The canonical JSON, with those four members left out.
    text: Box<str>,
    /// Where they belong. In canonical order they stand together, between `nonce` and `source`.
    gap: usize,
}

impl EventDraft {
    /// Canonicalises an event. `nonce` is 16 unpredictable bytes, and `body` an object.
    ///
    /// Every event has the same members, so their names are written here in canonical order. Only their values
    /// go through the canonicaliser, which would otherwise sort those names again for each event.
    pub fn new(nonce: Hex<16>, source: &str, kind: &str, body: &Json) -> Self {
        let body = body.canonical();
        let kind = json::canonical(&kind);
        let source = json::canonical(&source);
        let nonce = nonce.to_string();
        let start = [r#"{"body":"#, &body, r#","kind":"#, &kind, r#","nonce":""#, &nonce, r#"","#];
        let end = [r#""source":"#, &source, r#","v":1}"#];
        Self {
            gap: start.iter().map(|part| part.len()).sum(),
            text: [&start[..], &end].concat().concat().into(),
        }
    }

    /// The canonical JSON of the event at `seq` of a run, after the leaf `prev`.
    pub fn place(&self, run_and_time: &RunAndTime, seq: u64, prev: &Hash) -> String {
        let (start, end) = self.text.split_at(self.gap);
        let mut text = String::with_capacity(self.text.len() + run_and_time.0.len() + PREV_AND_SEQ_BYTES);
        write!(text, r#"{start}"prev":"{prev}",{},"seq":{seq},{end}"#, run_and_time.0)
            .expect("a string takes any text");
        text
    }
}

/// The most bytes that `prev` and `seq` add to a draft.
const PREV_AND_SEQ_BYTES: usize = 104;

/// The members `recorded` and `run` in canonical form. All events of a request have the same.
#[derive(Clone, Debug)]
pub struct RunAndTime(String);

impl RunAndTime {
    /// Canonicalises a run's id and a time.
    pub fn new(run: &str, recorded: &str) -> Self {
        Self([r#""recorded":"#, &json::canonical(&recorded), r#","run":"#, &json::canonical(&run)].concat())
    }
}

/// A place in an event's body that holds content.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Field {
    /// `input`
    Input,
    /// `output`
    Output,
    /// A member of `private`.
    Private(String),
}

impl fmt::Display for Field {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Input => f.write_str("input"),
            Self::Output => f.write_str("output"),
            Self::Private(name) => write!(f, "private {name:?}"),
        }
    }
}

/// How content became a digest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Form {
    /// BLAKE3 of its bytes.
    Bytes,
    /// BLAKE3 of its canonical JSON.
    Json,
}

impl Form {
    /// The form and digest of a value that a caller sent.
    pub fn digest_of(value: &Json) -> (Self, Hash) {
        match value.as_str() {
            Some(text) => (Self::Bytes, Algorithm::Blake3.hash(&[text.as_bytes()])),
            None => (Self::Json, value.digest()),
        }
    }
}

/// What an event holds in place of content.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Content {
    /// How the digest was made.
    pub form: Form,
    /// The salted digest.
    pub commitment: Hash,
}

impl Content {
    /// Whether `file` holds the content, given the salt.
    pub fn is_opened_by(&self, salt: &Hash, file: &[u8]) -> bool {
        let digest = match self.form {
            Form::Bytes => Ok(Algorithm::Blake3.hash(&[file])),
            Form::Json => Json::parse(file).map(|json| json.digest()),
        };
        digest.is_ok_and(|digest| commit(salt, &digest) == self.commitment)
    }
}

impl From<Content> for Json {
    fn from(content: Content) -> Self {
        let mut members = json::Object::default();
        members.insert("commitment", content.commitment);
        members.insert("form", if content.form == Form::Bytes { "bytes" } else { "json" });
        members.into()
    }
}

/// The salts of an event's content. Whoever has them can test guesses at that content.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Salts {
    /// For `input`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub input: Option<Hash>,
    /// For `output`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub output: Option<Hash>,
    /// For the members of `private`.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub private: BTreeMap<String, Hash>,
}

impl Salts {
    /// The salt of `field`.
    pub fn get(&self, field: &Field) -> Option<Hash> {
        match field {
            Field::Input => self.input,
            Field::Output => self.output,
            Field::Private(name) => self.private.get(name).copied(),
        }
    }
}

impl Shape for Salts {
    fn read(json: &Json) -> Result<Self, Fault> {
        let private = json.optional("private")?.unwrap_or_default();
        Ok(Self { input: json.optional("input")?, output: json.optional("output")?, private })
    }
}

deserialize_by_shape!(Event, Salts);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_placed_draft_is_what_the_canonicaliser_makes_of_the_whole_event() {
        let body =
            Json::parse(r#"{"z": 1e21, "\u20ac": [0.10], "source": ",\"prev\":"}"#.as_bytes()).unwrap();
        for text in ["", "plain", "\"\\/\n\u{1}\u{7f}\u{1f600}", r#","seq":0"#] {
            for seq in [0, 7, json::MAX_COUNT] {
                let placed = EventDraft::new(Hex([1; 16]), text, text, &body).place(
                    &RunAndTime::new(text, text),
                    seq,
                    &Hex([2; 32]),
                );
                let event = Event::parse(&placed).unwrap();
                assert_eq!(event.canonical(), placed);
                assert_eq!([event.source(), event.kind(), event.run(), event.recorded()], [text; 4]);
                assert_eq!((event.seq(), event.prev(), event.body()), (seq, Hex([2; 32]), &body));
            }
        }
    }
}
