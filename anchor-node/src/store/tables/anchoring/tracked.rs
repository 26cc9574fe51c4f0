//! An anchor as the anchorer tracks it, from its first sighting until its evidence is final.

use peaklog_prover::{Anchor, Evidence, Hash, Head, Registration};

use crate::config::units::UnixMillis;

/// Names one block, on whichever fork it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct BlockRef {
    pub number: u64,
    pub hash: Hash,
}

/// How far an anchor has come, which decides what receipts may show of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Stage {
    /// It is mined, but a reorg can still undo it. Receipts do not show it.
    Seen,
    /// It is final. Receipts show it without evidence.
    Final,
    /// The block of its evidence is final too. Receipts show both.
    Evidenced,
}

/// An anchor that the chain was seen to hold.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Tracked {
    pub head: Head,
    /// The time that the registry stores for it, in Unix seconds, exactly as receipts state it.
    pub time: u64,
    pub stage: Stage,
    /// A block whose state holds the anchor, and from which its evidence was taken. While this block is
    /// canonical, the anchor stands. The blocks of all tracked anchors are on one fork.
    pub block: BlockRef,
    pub evidence: Option<Evidence>,
    /// When the anchorer first saw it.
    pub noticed_at: UnixMillis,
}

impl Tracked {
    /// The anchor as a receipt states it, without evidence.
    pub fn claim(&self, registration: Registration) -> Anchor {
        Anchor::new(registration, self.head, self.time)
    }
}

/// Which tracked anchors to read.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Select {
    /// The one of this size.
    Size(u64),
    /// The one just before this place, when anchors are ordered by block number and then by size.
    Below { block: u64, size: u64 },
    /// Those that finality can still move to a later stage.
    Unsettled,
    /// The largest ones that lack evidence, up to this many.
    WithoutEvidence(u64),
}

/// A write to the tracked anchors.
#[derive(Clone, Debug)]
pub(crate) enum Change {
    /// Adds an anchor, or replaces the one of its size.
    Put(Tracked),
    /// Removes an anchor that a reorg undid. It is remembered, so that it can be taken out of receipts.
    Withdraw(Tracked),
}
