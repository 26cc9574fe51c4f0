//! Hubs: logs whose entries are the heads of other logs, their *members*.
//!
//! ```text
//! record ─► member's root ─► head entry ─► hub's root ─► registry slot, under the hub's log id
//!        └─ ViaProof::path ─┘            └─ Via::anchor ─┘
//! ```
//!
//! One anchor of the hub dates every member. A [`Via`] leads from a member's head to such an anchor.

use serde::{Deserialize, Serialize};

use crate::{
    AnchorProof, Entry, Fault, Hash, Head, Json,
    json::{MAX_COUNT, Shape, deserialize_by_shape},
    registry::hash_words,
    tree::Merkle,
    verify::{LogAt, Lookup, check_path},
};

/// A member's name under one of its hub's log ids. Always derive it; never take it from a file.
pub fn member_log_id(hub_log_id: Hash, origin: Hash, generation: u64) -> Hash {
    hash_words(&[&hub_log_id.0, &origin.0, &generation.to_be_bytes()])
}

/// The size and root of a member's log, as a hub logs them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct MemberHead {
    /// The member.
    pub origin: Hash,
    /// It rises each time that the member starts over at this hub.
    pub generation: u64,
    /// The number of the member's entries.
    pub size: u64,
    /// The root over them.
    pub root: Hash,
}

impl MemberHead {
    /// The head that each generation of a member starts from: its genesis alone.
    #[doc(hidden)]
    pub fn start(origin: Hash) -> Head {
        Head { size: 1, root: Entry::statement(origin).leaf() }
    }

    /// Its size and root.
    pub fn tree(&self) -> Head {
        Head { size: self.size, root: self.root }
    }

    /// Whether a hub may log this head after `last`, the latest head of the same origin and generation. It
    /// must be larger, and `consistency` must prove that it extends `last`.
    ///
    /// A number above 2^53 - 1 is refused too, because no verifier could read the hub's log file after it.
    #[doc(hidden)]
    pub fn extends(&self, last: Option<Head>, consistency: &[Hash]) -> bool {
        let last = last.unwrap_or_else(|| Self::start(self.origin));
        let is_readable = self.size <= MAX_COUNT && self.generation <= MAX_COUNT;
        is_readable && self.size > last.size && Merkle::KECCAK.is_consistent(last, self.tree(), consistency)
    }
}

/// A member's head, and the way from it to an anchor of a hub. All in it is a claim until verified.
///
/// It does not name the member. The origin always comes from the file that carries it, so that no log can
/// borrow another's.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Via {
    /// The hub's origin.
    pub hub: Hash,
    /// The member's generation at that hub.
    pub generation: u64,
    /// The number of the member's entries.
    pub size: u64,
    /// The root over them.
    pub root: Hash,
    /// The position of the head in the hub's log.
    pub index: u64,
    /// The hub's anchor, with the path from the head's leaf.
    pub anchor: AnchorProof,
}

impl Via {
    /// The way from `head`, which is entry `index` of the hub with the origin `hub`, to `anchor`.
    pub fn new(hub: Hash, head: &MemberHead, index: u64, anchor: AnchorProof) -> Self {
        Self { hub, generation: head.generation, size: head.size, root: head.root, index, anchor }
    }

    /// The member's size and root.
    pub fn tree(&self) -> Head {
        Head { size: self.size, root: self.root }
    }

    /// The head, if the member has this origin.
    pub fn head(&self, origin: Hash) -> MemberHead {
        MemberHead { origin, generation: self.generation, size: self.size, root: self.root }
    }

    /// The log id under which the registry holds the anchor.
    pub fn hub_log_id(&self) -> Hash {
        self.anchor.anchor.registration().log_id(self.hub)
    }

    /// The log id of the member with this origin. This is the one to pin.
    pub fn log_id(&self, origin: Hash) -> Hash {
        member_log_id(self.hub_log_id(), origin, self.generation)
    }

    /// The question that confirms the hub's anchor on its chain.
    #[doc(hidden)]
    pub fn lookup(&self) -> Lookup {
        let anchor = &self.anchor.anchor;
        Lookup { log: LogAt::of(anchor, self.hub), head: anchor.tree() }
    }

    /// Checks that the hub's anchor covers this head of the member with this origin.
    #[doc(hidden)]
    pub fn check_path(&self, origin: Hash) -> Result<(), Fault> {
        let leaf = Entry::head(&self.head(origin)).leaf();
        check_path(leaf, self.index, &self.anchor.path, self.anchor.anchor.tree(), "hub anchor")
    }
}

/// A [`Via`], and the way from an entry to its head.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct ViaProof {
    /// The member's head and the hub's anchor.
    #[serde(flatten)]
    pub via: Via,
    /// From the entry's leaf to the member's root.
    pub path: Vec<Hash>,
}

impl ViaProof {
    /// Joins the two.
    pub fn new(via: Via, path: Vec<Hash>) -> Self {
        Self { via, path }
    }
}

impl Shape for MemberHead {
    fn read(json: &Json) -> Result<Self, Fault> {
        Ok(Self {
            origin: json.field("origin")?,
            generation: json.field("generation")?,
            size: json.field("size")?,
            root: json.field("root")?,
        })
    }
}

impl Shape for Via {
    fn read(json: &Json) -> Result<Self, Fault> {
        Ok(Self {
            hub: json.field("hub")?,
            generation: json.field("generation")?,
            size: json.field("size")?,
            root: json.field("root")?,
            index: json.field("index")?,
            anchor: json.field("anchor")?,
        })
    }
}

impl Shape for ViaProof {
    fn read(json: &Json) -> Result<Self, Fault> {
        Ok(Self { via: Via::read(json)?, path: json.field("path")? })
    }
}

deserialize_by_shape!(Via, ViaProof);
