//! `NAME.peaklog.jsonl`: every entry of a log, its anchors, and a checkpoint.

use serde::{Serialize, Serializer, ser::SerializeMap};

use crate::{
    Anchor, Capsule, Checkpoint, Code, Entry, Envelope, Fault, Hash, Json, Kind, Signed, StampKind,
    json::{Document, Shape},
};

const FORMAT: &str = "peaklog-log/1";

/// One line of a log file.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum LogLine {
    /// The first line.
    Header,
    /// A stamp, which shows nothing of its digest.
    Stamp(StampKind, Hash),
    /// The genesis, or a change of keys.
    Statement(Envelope),
    /// A capsule.
    Capsule(Box<Signed<Capsule>>),
    /// An anchor, after the last entry that it covers.
    Anchor(Anchor),
    /// The last line.
    Checkpoint(Signed<Checkpoint>),
}

impl LogLine {
    /// Reads one document of a log file.
    pub fn parse(document: &Document) -> Result<Self, Fault> {
        document.read()
    }

    /// The entry, if the line is one.
    pub fn entry(&self) -> Option<Entry> {
        match self {
            Self::Stamp(kind, commitment) => {
                Some(Entry { kind: Kind::Stamp(*kind), commitment: *commitment })
            }
            Self::Statement(envelope) => Some(Entry::statement(envelope.hash_of())),
            Self::Capsule(capsule) => Some(Entry::capsule(capsule)),
            Self::Header | Self::Anchor(_) | Self::Checkpoint(_) => None,
        }
    }
}

impl Shape for LogLine {
    fn read(json: &Json) -> Result<Self, Fault> {
        if let Some(kind) = json.optional::<String>("kind")? {
            return match kind.as_str() {
                "statement" => json.field("envelope").map(Self::Statement),
                "capsule" => Ok(Self::Capsule(Box::new(json.field("envelope")?))),
                stamp => Ok(Self::Stamp(stamp.parse()?, json.field("commitment")?)),
            };
        }
        if let Some(anchor) = json.optional("anchor")? {
            return Ok(Self::Anchor(anchor));
        }
        if let Some(checkpoint) = json.optional("checkpoint")? {
            return Ok(Self::Checkpoint(checkpoint));
        }
        if json.get("format").is_none() {
            return Err(Code::Malformed.because(format!(
                "expected \"format\": {FORMAT:?}, or else a \"kind\", \"anchor\" or \"checkpoint\""
            )));
        }
        json.format(FORMAT).map(|()| Self::Header)
    }
}

impl Serialize for LogLine {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        match self {
            Self::Header => map.serialize_entry("format", FORMAT)?,
            Self::Stamp(kind, commitment) => {
                map.serialize_entry("kind", kind)?;
                map.serialize_entry("commitment", commitment)?;
            }
            Self::Statement(envelope) => {
                map.serialize_entry("kind", "statement")?;
                map.serialize_entry("envelope", envelope)?;
            }
            Self::Capsule(capsule) => {
                map.serialize_entry("kind", "capsule")?;
                map.serialize_entry("envelope", capsule)?;
            }
            Self::Anchor(anchor) => map.serialize_entry("anchor", anchor)?,
            Self::Checkpoint(checkpoint) => map.serialize_entry("checkpoint", checkpoint)?,
        }
        map.end()
    }
}
