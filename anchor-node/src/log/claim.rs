//! The two ways in which a receipt claims a time, as one type, so that an upgrade treats both alike.

use peaklog_prover::{Anchor, AnchorProof, Hash, Receipt, ViaProof};

use crate::store::anchoring::via_claim;

/// An item of a receipt's `anchors`, or of its `via`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Claim {
    Direct(AnchorProof),
    Via(ViaProof),
}

/// Whether a receipt claims a time, directly or through a hub.
pub(crate) fn is_anchored(receipt: &Receipt) -> bool {
    !receipt.anchors.is_empty() || !receipt.via.is_empty()
}

/// Whether two anchors say the same of a chain, whatever evidence they carry.
pub(crate) fn is_same_anchor(one: &Anchor, other: &Anchor) -> bool {
    one.registration() == other.registration() && one.tree() == other.tree() && one.time == other.time
}

impl Claim {
    /// Those of a receipt, in the order in which a report lists them.
    pub fn all_of(receipt: &Receipt) -> Vec<Self> {
        Self::list(receipt.anchors.clone(), receipt.via.clone())
    }

    pub fn list(anchors: Vec<AnchorProof>, via: Vec<ViaProof>) -> Vec<Self> {
        anchors.into_iter().map(Self::Direct).chain(via.into_iter().map(Self::Via)).collect()
    }

    /// `receipt` with `claims` in place of its own.
    pub fn replace_in(receipt: &Receipt, claims: impl IntoIterator<Item = Self>) -> Receipt {
        let mut receipt = receipt.clone();
        receipt.anchors.clear();
        receipt.via.clear();
        for claim in claims {
            match claim {
                Self::Direct(proof) => receipt.anchors.push(proof),
                Self::Via(proof) => receipt.via.push(proof),
            }
        }
        receipt
    }

    /// The anchor that a chain is said to hold: the log's own, or its hub's.
    pub fn anchor(&self) -> &Anchor {
        match self {
            Self::Direct(proof) => &proof.anchor,
            Self::Via(proof) => &proof.via.anchor.anchor,
        }
    }

    pub fn anchor_mut(&mut self) -> &mut Anchor {
        match self {
            Self::Direct(proof) => &mut proof.anchor,
            Self::Via(proof) => &mut proof.via.anchor.anchor,
        }
    }

    /// The origin of the hub, if there is one.
    pub fn hub(&self) -> Option<Hash> {
        match self {
            Self::Direct(_) => None,
            Self::Via(proof) => Some(proof.via.hub),
        }
    }

    /// Whether both say the same, whatever evidence they carry.
    pub fn is_same(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Direct(one), Self::Direct(other)) => is_same_anchor(&one.anchor, &other.anchor),
            (Self::Via(one), Self::Via(other)) => via_claim(&one.via) == via_claim(&other.via),
            _ => false,
        }
    }

    /// Whether one of `claims` says the same.
    pub fn is_among(&self, claims: &[Self]) -> bool {
        claims.iter().any(|claim| claim.is_same(self))
    }

    /// Whether the two cannot both be true.
    pub fn contradicts(&self, other: &Self) -> bool {
        self.shares_registration_with(other)
            && self.anchor().size == other.anchor().size
            && !is_same_anchor(self.anchor(), other.anchor())
    }

    /// Whether both are under one log id, and `other` is no earlier than this one.
    pub fn makes_needless(&self, other: &Self) -> bool {
        let is_no_later = match (self, other) {
            (Self::Via(one), Self::Via(other)) => {
                one.via.generation == other.via.generation && one.via.size <= other.via.size
            }
            _ => self.anchor().size <= other.anchor().size,
        };
        self.shares_registration_with(other) && is_no_later
    }

    fn shares_registration_with(&self, other: &Self) -> bool {
        self.hub() == other.hub() && self.anchor().registration() == other.anchor().registration()
    }
}
