//! Anchors apart from their entries. One becomes final long after the entries that it covers were
//! copied, so a continuation of the log file does not bring it.

use std::collections::BTreeMap;

use peaklog_prover::{Hash, verify::Dating};

use crate::{
    Client, Result,
    api::anchors::{FinalAnchorsRequest, PAGE},
};

/// For each log id, the size above which its anchors are wanted.
pub(super) type Floors = BTreeMap<Hash, u64>;

/// The anchors that `node` has above `after` and up to a size, of the log ids that `wanted` accepts.
pub(super) async fn claimed_by(
    node: &Client,
    origin: Hash,
    after: Floors,
    up_to: u64,
    wanted: impl Fn(&Dating) -> bool,
) -> Result<Vec<Dating>> {
    let mut request = FinalAnchorsRequest { after, up_to };
    let mut all = Vec::new();
    loop {
        let anchors = node.final_anchors(&request).await?;
        let before = all.len();
        for anchor in anchors {
            let size = anchor.tree().size;
            let floor = request.after.entry(anchor.log_id(origin)).or_default();
            if !wanted(&anchor) {
                *floor = up_to;
            } else if *floor < size && size <= up_to {
                *floor = size;
                all.push(anchor);
            }
        }
        if all.len() - before < PAGE as usize {
            return Ok(all);
        }
    }
}
