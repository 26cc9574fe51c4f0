//! `NAME.peaklog.jsonl`: every entry of a log, its anchors, and a checkpoint.

use serde::{Serialize, Serializer, ser::SerializeMap};

use crate::{
    Anchor, Capsule, Checkpoint, Code, Entry, Envelope, Fault, Hash, Json, Kind, MemberHead, Signed,
    StampKind, Via,
    json::{Document, Shape},
};

const FORMAT: &str = "peaklog-log/1";
const FORMAT_V2: &str = "peaklog-log/2";

/// One line of a log file.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum LogLine {
    /// The first line of a file that has no [`LogLine::Head`] and no [`LogLine::Via`].
    Header,
    /// The first line of a file that may have them.
    HeaderV2,
    /// A stamp, which shows nothing of its digest.
    Stamp(StampKind, Hash),
    /// The genesis, or a change of keys.
    Statement(Envelope),
    /// A capsule.
    Capsule(Box<Signed<Capsule>>),
    /// In a hub: a member's head, with the consistency proof from its head before.
    Head(MemberHead, Vec<Hash>),
    /// An anchor, after the last entry that it covers.
    Anchor(Anchor),
    /// In a member: an anchor of its hub, after the last entry that the head covers.
    Via(Box<Via>),
    /// The last line.
    Checkpoint(Signed<Checkpoint>),
}

impl LogLine {
    /// Reads one document of a log file.
    pub fn parse(document: &Document) -> Result<Self, Fault> {
        document.read()
    }

    /// Whether it is the first line of a file, of either version.
    #[doc(hidden)]
    pub fn is_header(&self) -> bool {
        matches!(self, Self::Header | Self::HeaderV2)
    }

    /// Whether only a file of version 2 may have it.
    #[doc(hidden)]
    pub fn needs_v2(&self) -> bool {
        matches!(self, Self::Head(..) | Self::Via(_))
    }

    /// The entry, if the line is one.
    pub fn entry(&self) -> Option<Entry> {
        match self {
            Self::Stamp(kind, commitment) => {
                Some(Entry { kind: Kind::Stamp(*kind), commitment: *commitment })
            }
            Self::Statement(envelope) => Some(Entry::statement(envelope.hash_of())),
            Self::Capsule(capsule) => Some(Entry::capsule(capsule)),
            Self::Head(head, _) => Some(Entry::head(head)),
            Self::Header | Self::HeaderV2 | Self::Anchor(_) | Self::Via(_) | Self::Checkpoint(_) => None,
        }
    }
}

impl Shape for LogLine {
    fn read(json: &Json) -> Result<Self, Fault> {
        if let Some(kind) = json.optional::<String>("kind")? {
            return match kind.as_str() {
                "statement" => json.field("envelope").map(Self::Statement),
                "capsule" => Ok(Self::Capsule(Box::new(json.field("envelope")?))),
                "head" => Ok(Self::Head(MemberHead::read(json)?, json.field("consistency")?)),
                stamp => Ok(Self::Stamp(stamp.parse()?, json.field("commitment")?)),
            };
        }
        if let Some(anchor) = json.optional("anchor")? {
            return Ok(Self::Anchor(anchor));
        }
        if let Some(via) = json.optional("via")? {
            return Ok(Self::Via(Box::new(via)));
        }
        if let Some(checkpoint) = json.optional("checkpoint")? {
            return Ok(Self::Checkpoint(checkpoint));
        }
        if json.get("format").is_none() {
            return Err(Code::Malformed.because(format!(
                "expected \"format\": {FORMAT:?}, or else a \"kind\", \"anchor\", \"via\" or \"checkpoint\""
            )));
        }
        if json.text("format") == Some(FORMAT_V2) {
            return Ok(Self::HeaderV2);
        }
        json.format(FORMAT).map(|()| Self::Header)
    }
}

impl Serialize for LogLine {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        match self {
            Self::Header => map.serialize_entry("format", FORMAT)?,
            Self::HeaderV2 => map.serialize_entry("format", FORMAT_V2)?,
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
            Self::Head(head, consistency) => {
                map.serialize_entry("kind", "head")?;
                map.serialize_entry("origin", &head.origin)?;
                map.serialize_entry("generation", &head.generation)?;
                map.serialize_entry("size", &head.size)?;
                map.serialize_entry("root", &head.root)?;
                map.serialize_entry("consistency", consistency)?;
            }
            Self::Via(via) => map.serialize_entry("via", via)?,
            Self::Anchor(anchor) => map.serialize_entry("anchor", anchor)?,
            Self::Checkpoint(checkpoint) => map.serialize_entry("checkpoint", checkpoint)?,
        }
        map.end()
    }
}
