//! What a member and its hub say to each other. The hub's side is in `hub`, and the member's in `anchoring`.
//!
//! The doc comments on these types are part of `/openapi.json`.

use std::collections::BTreeMap;

use peaklog_prover::{Anchor, Hash, MemberHead, Via};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

/// A member's present head.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewHead {
    /// The member. It must be the origin that the token was made for.
    #[schema(value_type = String)]
    pub origin: Hash,
    /// It starts at 0, and rises each time that the member starts over at this hub.
    pub generation: u64,
    /// The number of the member's entries.
    pub size: u64,
    /// The root over them.
    #[schema(value_type = String)]
    pub root: Hash,
    /// The proof that it extends the last head of this generation, or else the member's genesis.
    #[schema(value_type = Vec<String>)]
    pub consistency: Vec<Hash>,
}

impl NewHead {
    /// The head, without its proof.
    pub fn head(&self) -> MemberHead {
        MemberHead { origin: self.origin, generation: self.generation, size: self.size, root: self.root }
    }
}

/// The last head that a hub has of one generation of a member.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct LastHead {
    /// The number of the member's entries. It is 1, for the genesis, until the hub has logged a head.
    pub size: u64,
    /// The root over them.
    #[schema(value_type = String)]
    pub root: Hash,
    /// The head's position in the hub's log. The genesis has none.
    pub index: Option<u64>,
}

/// What became of a head.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Admission {
    /// It is on the hub's disk, since now or since before, and is the last head.
    Logged(LastHead),
    /// It does not extend this head, which is the last.
    Refused(LastHead),
}

/// Which of its vias a member wants.
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ViasRequest {
    /// The member's generation.
    pub generation: u64,
    /// For each of the hub's log ids, the member's size above which vias are wanted. Any other starts at 0.
    #[schema(value_type = BTreeMap<String, u64>)]
    pub after: BTreeMap<Hash, u64>,
}

/// How one generation of a member stands at its hub.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct ViasReply {
    /// The hub's origin.
    #[schema(value_type = String)]
    pub hub: Hash,
    /// The origin that the token was made for.
    #[schema(value_type = String)]
    pub origin: Hash,
    /// The member's last head.
    pub last: LastHead,
    /// The member's highest generation of which the hub has a head.
    pub latest_generation: Option<u64>,
    /// The chains on which the hub anchors now.
    pub chains: Vec<HubChain>,
    /// For each final anchor that is the first over some of the member's heads, the largest of those heads.
    /// There are at most 32 for each of the hub's log ids, smallest first.
    #[schema(value_type = Vec<Object>)]
    pub vias: Vec<Via>,
    /// The hub's anchors over any of the member's heads that their chain held once, and no longer does.
    #[schema(value_type = Vec<Object>)]
    pub withdrawn: Vec<Anchor>,
}

impl ViasReply {
    /// The most vias that a reply has for one of the hub's log ids.
    pub const PAGE: usize = 32;
}

/// One of a hub's chains, as it concerns a member.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct HubChain {
    /// Its name in the hub's settings.
    pub name: String,
    /// Its id.
    pub chain_id: u64,
    /// The hub's log id there.
    #[schema(value_type = String)]
    pub log_id: Hash,
    /// How long the hub lets a head wait for its anchor.
    pub interval_seconds: u64,
    /// The size of the member's largest head under an anchor that is mined, or 0.
    pub anchored_size: u64,
    /// The size of its largest head under a final anchor, or 0.
    pub final_size: u64,
}
