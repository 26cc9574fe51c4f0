//! Bringing a receipt up to date. Its holder shows the entry's leaf, and learns only its anchors.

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

impl EntryAnchors {
    /// `receipt` with these anchors, from the log with this origin. It keeps every anchor that was not
    /// withdrawn unless a better one of the same log id replaces it: a restored log may know less than
    /// the receipt does.
    pub fn merge_into(self, receipt: &Receipt, origin: Hash) -> Result<Receipt> {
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
            return Err(lost(receipt));
        }
        let same = |a: &Anchor, b: &Anchor| {
            (a.registration(), a.tree(), a.time) == (b.registration(), b.tree(), b.time)
        };
        let mut upgraded = receipt.clone();
        upgraded.anchors.retain(|held| !self.withdrawn.iter().any(|gone| same(gone, &held.anchor)));
        for offered in self.anchors {
            let registration = offered.anchor.registration();
            match upgraded.anchors.iter_mut().find(|held| held.anchor.registration() == registration) {
                Some(held) if held.anchor.size < offered.anchor.size => {}
                Some(held) if same(&held.anchor, &offered.anchor) && offered.anchor.evidence.is_none() => {}
                Some(held) => *held = offered,
                None => upgraded.anchors.push(offered),
            }
        }
        check(&upgraded)?;
        Ok(upgraded)
    }
}

fn lost(receipt: &Receipt) -> Error {
    let message =
        format!("the log signed for entry {} but no longer has it: it was lost or rewritten", receipt.index);
    let hint =
        "keep this receipt, which is the log's signed word; ask its keeper to restore it, or record again";
    ErrorKind::Invalid.error("entry_lost", message).hint(hint)
}
