//! Bringing a receipt up to date. Its holder sends the entry's position and leaf, and gets back only
//! the entry's anchors.

use peaklog_prover::{Anchor, AnchorProof, Hash, Receipt, Via, ViaProof, tree::Nodes, verify};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{Log, claim::Claim, stamp::within_receipt_limit};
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
    /// A receipt's `via`, as of now.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schema(value_type = Vec<Object>)]
    via: Vec<ViaProof>,
    /// Vias once given out whose hub or chain has since disowned their anchor.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schema(value_type = Vec<Object>)]
    withdrawn_via: Vec<Via>,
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
            let lowest =
                entries.iter().map(|entry| entry.index).min().unwrap_or(0).min(receipts.checkpoint().size);
            let withdrawn = receipts.db.anchors_withdrawn(lowest)?;
            let withdrawn_vias = receipts.db.vias_withdrawn(lowest)?;
            let mut anchors_of = |HeldEntry { index, leaf }| -> Result<EntryAnchors> {
                if index >= receipts.checkpoint().size || receipts.tree.node(0, index)? != leaf {
                    return Ok(EntryAnchors::default());
                }
                Ok(EntryAnchors {
                    logged: true,
                    anchors: receipts.anchors(leaf, index)?,
                    withdrawn: withdrawn.iter().filter(|anchor| anchor.size > index).cloned().collect(),
                    via: receipts.vias(leaf, index)?,
                    withdrawn_via: withdrawn_vias.iter().filter(|via| via.size > index).cloned().collect(),
                })
            };
            // In the log's order, neighbours share their anchors and tiles.
            let mut answers: Vec<_> = entries.iter().map(|_| EntryAnchors::default()).collect();
            let mut in_order: Vec<_> = entries.into_iter().zip(&mut answers).collect();
            in_order.sort_by_key(|(entry, _)| entry.index);
            for (entry, answer) in in_order {
                *answer = anchors_of(entry)?;
            }
            Ok(answers)
        })
        .await
    }
}

/// What a log says of one receipt's anchors. The paths have been checked, but nothing else has.
pub(crate) struct Offer {
    offered: Vec<Claim>,
    /// These have no paths.
    withdrawn: Vec<Claim>,
}

impl EntryAnchors {
    /// Checks this answer, from the log with this origin, against the receipt that it is about.
    pub fn offer_for(self, receipt: &Receipt, origin: Hash) -> Result<Offer> {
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
        let mut offered = Claim::list(self.anchors, self.via);
        for claim in &mut offered {
            let anchored_log = claim.hub().unwrap_or(origin);
            let anchor = claim.anchor_mut();
            // Evidence that fails would make the receipt invalid for a verifier without a network.
            if anchor.evidence.as_ref().is_some_and(|evidence| evidence.check(anchor, anchored_log).is_err())
            {
                anchor.evidence = None;
            }
        }
        let all = Claim::replace_in(receipt, Claim::all_of(receipt).into_iter().chain(offered.clone()));
        check(&all)?;
        let withdrawn = Claim::list(
            self.withdrawn.into_iter().map(|anchor| AnchorProof::new(anchor, Vec::new())).collect(),
            self.withdrawn_via.into_iter().map(|via| ViaProof::new(via, Vec::new())).collect(),
        );
        Ok(Offer { offered, withdrawn })
    }
}

impl Offer {
    /// Whether the log offers this claim.
    pub fn includes(&self, claim: &Claim) -> bool {
        claim.is_among(&self.offered)
    }

    /// Whether the log calls this claim withdrawn, or offers one that cannot be true beside it. Knowing
    /// nothing of a claim is no dispute, since a restored log may know less than a receipt does.
    pub fn disputes(&self, claim: &Claim) -> bool {
        claim.is_among(&self.withdrawn) || self.offered.iter().any(|offered| offered.contradicts(claim))
    }

    /// The offered claims that are not among `held`.
    pub fn new_to(&self, held: &[Claim]) -> Vec<Claim> {
        self.offered.iter().filter(|offered| !offered.is_among(held)).cloned().collect()
    }

    /// `receipt` with the evidence that its claims lack, and with each offered claim that is the earliest
    /// of its log id. Nothing is taken out or replaced.
    pub fn add_to(&self, receipt: &Receipt) -> Receipt {
        let mut claims = Claim::all_of(receipt);
        for offered in &self.offered {
            for present in &mut claims {
                if present.is_same(offered) && present.anchor().evidence.is_none() {
                    present.anchor_mut().evidence.clone_from(&offered.anchor().evidence);
                }
            }
            if !claims.iter().any(|present| present.makes_needless(offered)) {
                claims.push(offered.clone());
            }
        }
        Claim::replace_in(receipt, claims)
    }
}

fn entry_lost(receipt: &Receipt) -> Error {
    let message =
        format!("the log signed for entry {} but no longer has it: it was lost or rewritten", receipt.index);
    let hint =
        "keep this receipt, which is the log's signed word; ask its keeper to restore it, or record again";
    ErrorKind::Invalid.error("entry_lost", message).hint(hint)
}
