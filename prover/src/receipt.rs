//! The receipt: one file that leads from a record to its anchors. All in it is a claim until verified.

use serde::{Serialize, Serializer, ser::SerializeMap};
use serde_json::value::RawValue;

use crate::{
    Address, Capsule, Checkpoint, Entry, Envelope, Event, Evidence, Fault, Hash, Head, Json, KeyHistory,
    Registration, Salts, Signed, Stamp, ViaProof,
    json::{self, Shape, deserialize_by_shape, later_than_us},
};

/// `NAME.peak.json`.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Receipt {
    /// The log's genesis, and its changes of keys.
    pub keys: KeyHistory,
    /// The record.
    pub subject: Subject,
    /// The position of its entry in the log.
    pub index: u64,
    /// The log's own word that it holds the entry.
    pub checkpoint: CheckpointProof,
    /// Per log id, the earliest final anchor that covers the entry. Empty while pending, and
    /// for a log that anchors only through hubs.
    pub anchors: Vec<AnchorProof>,
    /// Per log id at a hub, the earliest head that covers the entry and has a final anchor.
    pub via: Vec<ViaProof>,
}

/// A receipt as it is written, with its keys in any form.
#[derive(Serialize)]
#[serde(tag = "format", rename = "peaklog-receipt/1")]
struct Written<'a, K> {
    #[serde(skip_serializing_if = "Option::is_none")]
    keys: Option<K>,
    subject: &'a Subject,
    index: u64,
    checkpoint: &'a CheckpointProof,
    anchors: &'a [AnchorProof],
    #[serde(skip_serializing_if = "<[ViaProof]>::is_empty")]
    via: &'a [ViaProof],
}

/// What a receipt is for.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Subject {
    /// A file, a JSON document or a bare digest.
    Stamp(Stamp),
    /// One of the receipt's `keys`.
    Statement(Envelope),
    /// The summary of a run.
    Capsule(Box<Signed<Capsule>>),
    /// One event of a run.
    Event(Box<EventProof>),
}

/// An event, and the way from it to a capsule.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct EventProof {
    /// The earliest capsule that covers it.
    pub capsule: Signed<Capsule>,
    /// The event.
    pub event: Event,
    /// From its leaf to the capsule's root.
    pub path: Vec<Hash>,
    /// The salts of its content, if they are disclosed.
    pub salts: Option<Salts>,
}

/// A checkpoint, and the way from an entry to it.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct CheckpointProof {
    /// The checkpoint.
    pub envelope: Signed<Checkpoint>,
    /// From the entry's leaf to the checkpoint's root.
    pub path: Vec<Hash>,
}

/// An anchor, and the way from an entry to it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct AnchorProof {
    /// The anchor.
    #[serde(flatten)]
    pub anchor: Anchor,
    /// From the entry's leaf to the anchor's root.
    pub path: Vec<Hash>,
}

/// A size and root that a registry is said to have accepted.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Anchor {
    /// The chain.
    pub chain_id: u64,
    /// The contract.
    pub registry: Address,
    /// Who registered the log there.
    pub creator: Address,
    /// Which of that creator's registrations of this origin it is.
    pub generation: u64,
    /// The number of entries.
    pub size: u64,
    /// The root over them.
    pub root: Hash,
    /// The block's time, in Unix seconds.
    pub time: u64,
    /// What proves it without a network.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub evidence: Option<Evidence>,
}

impl Receipt {
    /// The most bytes in a receipt.
    pub const MAX_BYTES: usize = 4 << 20;

    /// A receipt that has no anchor yet.
    pub fn new(keys: KeyHistory, subject: Subject, index: u64, checkpoint: CheckpointProof) -> Self {
        Self { keys, subject, index, checkpoint, anchors: Vec::new(), via: Vec::new() }
    }

    /// Reads a receipt as an editor or a mail program may have saved it.
    pub fn parse(file: &[u8]) -> Result<Self, Fault> {
        Self::read(&json::parse_file(file, Self::MAX_BYTES, json::MAX_FILE_DEPTH)?)
    }

    /// The text of its file: indented, unless that would pass [`Receipt::MAX_BYTES`].
    pub fn to_file(&self) -> String {
        let indented = serde_json::to_string_pretty(self).ok().filter(|text| text.len() < Self::MAX_BYTES);
        indented.unwrap_or_else(|| json::canonical(self)) + "\n"
    }

    /// Its JSON with this text for `keys`, or without that field. Receipts that share their keys can so be
    /// written without encoding them for each.
    #[doc(hidden)]
    pub fn with_keys_as<'a>(&'a self, keys: Option<&'a RawValue>) -> impl Serialize + use<'a> {
        self.written(keys)
    }

    /// Reads a receipt whose `keys` were sent apart from it.
    #[doc(hidden)]
    pub fn read_with_keys(json: &Json, keys: &KeyHistory) -> Result<Self, Fault> {
        Self::read_with(json, || Ok(keys.clone()))
    }

    fn written<K>(&self, keys: Option<K>) -> Written<'_, K> {
        let Self { keys: _, subject, index, checkpoint, anchors, via } = self;
        Written { keys, subject, index: *index, checkpoint, anchors, via }
    }

    fn read_with(json: &Json, keys: impl FnOnce() -> Result<KeyHistory, Fault>) -> Result<Self, Fault> {
        json.format("peaklog-receipt/1")?;
        Ok(Self {
            keys: keys()?,
            subject: json.field("subject")?,
            index: json.field("index")?,
            checkpoint: json.field("checkpoint")?,
            anchors: json.field("anchors")?,
            via: json.optional("via")?.unwrap_or_default(),
        })
    }
}

impl Serialize for Receipt {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.written(Some(&self.keys)).serialize(serializer)
    }
}

impl Subject {
    /// The entry that stands for it in the log.
    pub fn entry(&self) -> Entry {
        match self {
            Self::Stamp(stamp) => Entry::stamp(stamp),
            Self::Statement(envelope) => Entry::statement(envelope.hash_of()),
            Self::Capsule(capsule) => Entry::capsule(capsule),
            Self::Event(proof) => Entry::capsule(&proof.capsule),
        }
    }

    /// Its capsule, if it is a run or an event.
    pub fn capsule(&self) -> Option<&Signed<Capsule>> {
        match self {
            Self::Capsule(capsule) => Some(capsule),
            Self::Event(proof) => Some(&proof.capsule),
            Self::Stamp(_) | Self::Statement(_) => None,
        }
    }
}

impl EventProof {
    /// Joins the parts.
    pub fn new(capsule: Signed<Capsule>, event: Event, path: Vec<Hash>, salts: Option<Salts>) -> Self {
        Self { capsule, event, path, salts }
    }
}

impl CheckpointProof {
    /// Joins the two.
    pub fn new(envelope: Signed<Checkpoint>, path: Vec<Hash>) -> Self {
        Self { envelope, path }
    }
}

impl AnchorProof {
    /// Joins the two.
    pub fn new(anchor: Anchor, path: Vec<Hash>) -> Self {
        Self { anchor, path }
    }
}

impl Anchor {
    /// The claim that `head` was anchored at `time`, in Unix seconds. It has no evidence yet.
    pub fn new(registration: Registration, head: Head, time: u64) -> Self {
        let Registration { chain_id, registry, creator, generation } = registration;
        let Head { size, root } = head;
        Self { chain_id, registry, creator, generation, size, root, time, evidence: None }
    }

    /// The same claim, without its evidence.
    #[doc(hidden)]
    pub fn without_evidence(&self) -> Self {
        Self::new(self.registration(), self.tree(), self.time)
    }

    /// Its size and root.
    pub fn tree(&self) -> Head {
        Head { size: self.size, root: self.root }
    }

    /// Where it says that the log is registered.
    pub fn registration(&self) -> Registration {
        let Self { chain_id, registry, creator, generation, .. } = *self;
        Registration { chain_id, registry, creator, generation }
    }
}

impl Shape for Receipt {
    fn read(json: &Json) -> Result<Self, Fault> {
        Self::read_with(json, || json.field("keys"))
    }
}

impl Shape for Subject {
    fn read(json: &Json) -> Result<Self, Fault> {
        match json.field::<String>("type")?.as_str() {
            "stamp" => Stamp::read(json).map(Self::Stamp),
            "statement" => json.field("envelope").map(Self::Statement),
            "capsule" => Ok(Self::Capsule(Box::new(json.field("envelope")?))),
            "event" => Ok(Self::Event(Box::new(EventProof {
                capsule: json.field("envelope")?,
                event: json.field("event")?,
                path: json.field("path")?,
                salts: json.optional("salts")?,
            }))),
            other => Err(later_than_us(format_args!("the type {other:?}"))),
        }
    }
}

impl Serialize for Subject {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        match self {
            Self::Stamp(stamp) => {
                map.serialize_entry("type", "stamp")?;
                map.serialize_entry("kind", &stamp.kind)?;
                map.serialize_entry("digest", &stamp.digest)?;
                map.serialize_entry("salt", &stamp.salt)?;
                if let Some(nonce) = &stamp.nonce {
                    map.serialize_entry("nonce", nonce)?;
                }
            }
            Self::Statement(envelope) => {
                map.serialize_entry("type", "statement")?;
                map.serialize_entry("envelope", envelope)?;
            }
            Self::Capsule(capsule) => {
                map.serialize_entry("type", "capsule")?;
                map.serialize_entry("envelope", capsule)?;
            }
            Self::Event(proof) => {
                map.serialize_entry("type", "event")?;
                map.serialize_entry("envelope", &proof.capsule)?;
                map.serialize_entry("event", &proof.event)?;
                map.serialize_entry("path", &proof.path)?;
                if let Some(salts) = &proof.salts {
                    map.serialize_entry("salts", salts)?;
                }
            }
        }
        map.end()
    }
}

impl Shape for CheckpointProof {
    fn read(json: &Json) -> Result<Self, Fault> {
        Ok(Self { envelope: json.field("envelope")?, path: json.field("path")? })
    }
}

impl Shape for AnchorProof {
    fn read(json: &Json) -> Result<Self, Fault> {
        Ok(Self { anchor: Anchor::read(json)?, path: json.field("path")? })
    }
}

impl Shape for Anchor {
    fn read(json: &Json) -> Result<Self, Fault> {
        Ok(Self {
            chain_id: json.field("chain_id")?,
            registry: json.field("registry")?,
            creator: json.field("creator")?,
            generation: json.field("generation")?,
            size: json.field("size")?,
            root: json.field("root")?,
            time: json.field("time")?,
            evidence: json.optional("evidence")?,
        })
    }
}

deserialize_by_shape!(Receipt, CheckpointProof, AnchorProof, Anchor);
