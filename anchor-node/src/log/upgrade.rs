//! Bringing a receipt up to date. Its holder sends the entry's position and leaf, and gets back only
//! the entry's anchors.

use peaklog_prover::{Anchor, AnchorProof, Hash, Receipt, tree::Nodes, verify};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{Log, stamp::within_receipt_limit};
use crate::{Error, ErrorKind, Result};

/// An entry, as the holder of its receipt knows it.
#[derive(Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct HeldEntry {
    /// Its position.
    index: u64,
    /// Its leaf.
    #[schema(value_type = String)]
    leaf: Hash,
}

/// What the log has for a held entry.
#[derive(Default, Serialize, Deserialize, ToSchema)]
pub(crate) struct EntryAnchors {
    /// Whether the log has that leaf at that position.
    logged: bool,
    /// A receipt's `anchors`, as of now.
    #[schema(value_type = Vec<Object>)]
    anchors: Vec<AnchorProof>,
    /// Anchors once given out that their chain no longer holds.
    #[schema(value_type = Vec<Object>)]
    withdrawn: Vec<Anchor>,
}

impl HeldEntry {
    pub fn of(receipt: &Receipt) -> Self {
        Self { index: receipt.index, leaf: receipt.subject.entry().leaf() }
    }
}

impl Log {
    pub(crate) async fn anchors_of(&self, entries: Vec<HeldEntry>) -> Result<Vec<EntryAnchors>> {
        within_receipt_limit(entries.len())?;
        self.with_receipts(move |receipts| {
            let anchors_of = |HeldEntry { index, leaf }| {
                if index >= receipts.checkpoint().size || receipts.tree.node(0, index)? != leaf {
                    return Ok(EntryAnchors::default());
                }
                let withdrawn = receipts.db.anchors_withdrawn(index)?;
                Ok(EntryAnchors { logged: true, anchors: receipts.anchors(leaf, index)?, withdrawn })
            };
            entries.into_iter().map(anchors_of).collect()
        })
        .await
    }
}

/// What a log says of one receipt's anchors. The paths have been checked, but nothing else has.
pub(crate) struct Offer {
    anchors: Vec<AnchorProof>,
    withdrawn: Vec<Anchor>,
}

impl EntryAnchors {
    /// Checks this answer, from the log with this origin, against the receipt that it is about.
    pub fn offer_for(mut self, receipt: &Receipt, origin: Hash) -> Result<Offer> {
        if receipt.keys.origin() != origin {
            let message =
                format!("the receipt is of the log {}, and this is {origin}", receipt.keys.origin());
            return Err(ErrorKind::Usage
                .error("other_log", message)
                .hint("name its log with --dir or --node"));
        }
        let check = |receipt| verify::receipt(receipt, &Default::default(), &Default::default()).map(|_| ());
        if !self.logged {
            check(receipt)?;
            return Err(entry_lost(receipt));
        }
        for AnchorProof { anchor, .. } in &mut self.anchors {
            // Evidence that fails would make the receipt invalid for a verifier without a network.
            if anchor.evidence.as_ref().is_some_and(|evidence| evidence.check(anchor, origin).is_err()) {
                anchor.evidence = None;
            }
        }
        let offer = Offer { anchors: self.anchors, withdrawn: self.withdrawn };
        let mut all = receipt.clone();
        all.anchors.extend(offer.anchors.iter().cloned());
        check(&all)?;
        Ok(offer)
    }
}

impl Offer {
    /// Whether the log offers this anchor.
    pub fn includes(&self, anchor: &Anchor) -> bool {
        self.anchors.iter().any(|offered| is_same_claim(&offered.anchor, anchor))
    }

    /// Whether the log calls this anchor withdrawn, or offers one that cannot be true beside it. Knowing
    /// nothing of an anchor is no dispute, since a restored log may know less than a receipt does.
    pub fn disputes(&self, anchor: &Anchor) -> bool {
        let contradicts = |other: &Anchor| {
            other.registration() == anchor.registration()
                && other.size == anchor.size
                && !is_same_claim(other, anchor)
        };
        self.withdrawn.iter().any(|gone| is_same_claim(gone, anchor))
            || self.anchors.iter().any(|offered| contradicts(&offered.anchor))
    }

    /// The offered anchors that `receipt` does not have.
    pub fn new_to(&self, receipt: &Receipt) -> Vec<AnchorProof> {
        let is_new = |offered: &&AnchorProof| {
            !receipt.anchors.iter().any(|present| is_same_claim(&present.anchor, &offered.anchor))
        };
        self.anchors.iter().filter(is_new).cloned().collect()
    }

    /// `receipt` with the evidence that its anchors lack, and with each offered anchor that is the earliest
    /// of its log id. Nothing is taken out or replaced.
    pub fn add_to(&self, receipt: &Receipt) -> Receipt {
        let mut upgraded = receipt.clone();
        for offered in &self.anchors {
            let mut is_earliest = true;
            for AnchorProof { anchor: present, .. } in &mut upgraded.anchors {
                if is_same_claim(present, &offered.anchor) && present.evidence.is_none() {
                    present.evidence.clone_from(&offered.anchor.evidence);
                }
                if present.registration() == offered.anchor.registration()
                    && present.size <= offered.anchor.size
                {
                    is_earliest = false;
                }
            }
            if is_earliest {
                upgraded.anchors.push(offered.clone());
            }
        }
        upgraded
    }
}

/// Whether two anchors say the same of a chain, whatever evidence they carry.
pub(crate) fn is_same_claim(one: &Anchor, other: &Anchor) -> bool {
    one.registration() == other.registration() && one.tree() == other.tree() && one.time == other.time
}

fn entry_lost(receipt: &Receipt) -> Error {
    let message =
        format!("the log signed for entry {} but no longer has it: it was lost or rewritten", receipt.index);
    let hint =
        "keep this receipt, which is the log's signed word; ask its keeper to restore it, or record again";
    ErrorKind::Invalid.error("entry_lost", message).hint(hint)
}
