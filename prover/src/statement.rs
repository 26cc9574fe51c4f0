//! What a log signs. Every `time` here is the signer's claim, in RFC 3339.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{Algorithm, Code, Fault, Hash, Head, Json, Payload, PublicKey, json::Shape, tree::Merkle};

/// Entry 0 of a log. The hash of its envelope is the log's origin.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Genesis {
    /// A label that the keeper chose.
    pub name: String,
    /// When it claims to have been made.
    pub time: String,
    /// The keys that must all sign each capsule and checkpoint.
    pub signing: Vec<PublicKey>,
    /// The keys of which any one can replace the others.
    pub recovery: Vec<PublicKey>,
}

/// A change of keys.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Keys {
    /// The log.
    pub origin: Hash,
    /// Its own position in the log.
    pub index: u64,
    /// The hash of the statement that it replaces.
    pub previous: Hash,
    /// When it claims to have been made.
    pub time: String,
    /// Why the keys changed.
    pub reason: String,
    /// The signing keys from the next entry on.
    pub signing: Vec<PublicKey>,
    /// The recovery keys from the next entry on.
    pub recovery: Vec<PublicKey>,
}

/// The log's size and root.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Checkpoint {
    /// The log.
    pub origin: Hash,
    /// The number of entries.
    pub size: u64,
    /// The root over them.
    pub root: Hash,
    /// When it claims to have been made.
    pub time: String,
}

/// The summary of a run's first `count` events.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Capsule {
    /// The log.
    pub origin: Hash,
    /// The run's id.
    pub run: String,
    /// Whether more may follow.
    pub state: RunState,
    /// How the run's leaves and nodes are hashed.
    pub hash: RunHash,
    /// The number of events.
    pub count: u64,
    /// The last event's leaf.
    pub head: Hash,
    /// The root over the events' leaves.
    pub root: Hash,
    /// When it claims to have been made.
    pub time: String,
    /// The hash of the run's capsule before this one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub previous: Option<Hash>,
    /// The consistency proof from that capsule.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub consistency: Option<Vec<Hash>>,
    /// Why the run ended.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// The token that ended the run, or `local`. No verdict depends on it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ended_by: Option<String>,
}

/// Where a run stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum RunState {
    /// It may still grow.
    Open,
    /// It ended as it should.
    Sealed,
    /// It was given up.
    Abandoned,
}

/// The hash functions of a run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct RunHash {
    /// For events.
    pub leaf: Algorithm,
    /// For the tree over them.
    pub node: Algorithm,
}

impl RunHash {
    /// What the recorder writes, and the registry can follow.
    pub const STANDARD: Self = Self { leaf: Algorithm::Blake3, node: Algorithm::Keccak256 };

    /// The leaf of the event whose canonical JSON this is.
    pub fn leaf_of(self, canonical_event: &str) -> Hash {
        self.leaf.hash(&[&[0], canonical_event.as_bytes()])
    }

    /// The rules of the run's tree.
    pub fn merkle(self) -> Merkle {
        Merkle(self.node)
    }
}

impl Checkpoint {
    /// Its size and root.
    pub fn tree(&self) -> Head {
        Head { size: self.size, root: self.root }
    }
}

impl Capsule {
    /// Its count and root.
    pub fn tree(&self) -> Head {
        Head { size: self.count, root: self.root }
    }
}

impl Payload for Genesis {
    const TYPE: &str = "genesis";
}

impl Payload for Keys {
    const TYPE: &str = "keys";
}

impl Payload for Checkpoint {
    const TYPE: &str = "checkpoint";
}

impl Payload for Capsule {
    const TYPE: &str = "capsule";
}

impl Shape for Genesis {
    fn read(json: &Json) -> Result<Self, Fault> {
        let signing = json.field("signing")?;
        let recovery = json.field("recovery")?;
        Ok(Self { name: json.field("name")?, time: json.field("time")?, signing, recovery })
    }
}

impl Shape for Keys {
    fn read(json: &Json) -> Result<Self, Fault> {
        Ok(Self {
            origin: json.field("origin")?,
            index: json.field("index")?,
            previous: json.field("previous")?,
            time: json.field("time")?,
            reason: json.field("reason")?,
            signing: json.field("signing")?,
            recovery: json.field("recovery")?,
        })
    }
}

impl Shape for Checkpoint {
    fn read(json: &Json) -> Result<Self, Fault> {
        let size = json.field("size")?;
        let root = json.field("root")?;
        Ok(Self { origin: json.field("origin")?, size, root, time: json.field("time")? })
    }
}

impl Shape for Capsule {
    fn read(json: &Json) -> Result<Self, Fault> {
        Ok(Self {
            origin: json.field("origin")?,
            run: json.field("run")?,
            state: json.field::<String>("state")?.parse()?,
            hash: json.field("hash")?,
            count: json.field("count")?,
            head: json.field("head")?,
            root: json.field("root")?,
            time: json.field("time")?,
            previous: json.optional("previous")?,
            consistency: json.optional("consistency")?,
            reason: json.optional("reason")?,
            ended_by: json.text("ended_by").map(Into::into),
        })
    }
}

impl Shape for RunHash {
    fn read(json: &Json) -> Result<Self, Fault> {
        Ok(Self { leaf: json.field("leaf")?, node: json.field("node")? })
    }
}

impl std::str::FromStr for RunState {
    type Err = Fault;

    fn from_str(name: &str) -> Result<Self, Fault> {
        match name {
            "open" => Ok(Self::Open),
            "sealed" => Ok(Self::Sealed),
            "abandoned" => Ok(Self::Abandoned),
            _ => Err(Code::Malformed.because(format!("the state {name:?} is not open, sealed or abandoned"))),
        }
    }
}

impl fmt::Display for RunState {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}
