//! A receipt, as a call to the registry.

use alloy::sol_types::SolCall;
use peaklog_prover::{AnchorProof, Hash, HexBytes, Receipt, Subject};

use super::registry::Abi;
use crate::{ErrorKind, Result};

/// The whole calldata of `stampTime` or `eventTime` for `anchor`, which is one of the receipt's. Nothing is
/// checked here: that is the contract's part.
pub fn calldata(receipt: &Receipt, anchor: &AnchorProof) -> Result<HexBytes> {
    let log_id = anchor.anchor.registration().log_id(receipt.keys.origin()).into();
    let entry = inclusion(receipt.index, anchor.anchor.size, &anchor.path);
    match &receipt.subject {
        Subject::Stamp(stamp) => {
            let (kind, digest, salt) = (stamp.kind as u8, stamp.digest.into(), stamp.salt.into());
            Ok(HexBytes(Abi::stampTimeCall { logId: log_id, kind, digest, salt, entry }.abi_encode()))
        }
        Subject::Event(proof) => {
            let call = Abi::eventTimeCall {
                logId: log_id,
                eventLeaf: proof.event.leaf(proof.capsule.hash).into(),
                inRun: inclusion(proof.event.seq(), proof.capsule.count, &proof.path),
                capsuleHash: proof.capsule.hash_of().into(),
                entry,
            };
            Ok(HexBytes(call.abi_encode()))
        }
        _ => Err(ErrorKind::Usage
            .error("no_calldata", "the registry dates stamps and events, and this receipt is for neither")
            .hint("peaklog prove --run ID --seq N -o PATH")),
    }
}

fn inclusion(index: u64, size: u64, path: &[Hash]) -> Abi::Inclusion {
    Abi::Inclusion { index, size, path: path.iter().map(|hash| (*hash).into()).collect() }
}
