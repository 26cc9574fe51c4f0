//! A receipt, as a call to the registry.

use alloy::sol_types::SolCall;
use peaklog_prover::{AnchorProof, Hash, HexBytes, Receipt, Subject};

use super::registry::Abi;
use crate::{ErrorKind, Result};

/// A call of `stampTime` or `eventTime`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct RegistryCall {
    /// The whole calldata.
    pub data: HexBytes,
    /// Each argument by its name in the interface, written as `cast` takes it.
    pub arguments: Vec<(&'static str, String)>,
}

/// The call for `anchor`, which is one of the receipt's. Nothing is checked here: that is the contract's part.
pub fn calldata(receipt: &Receipt, anchor: &AnchorProof) -> Result<RegistryCall> {
    let log_id = anchor.anchor.registration().log_id(receipt.keys.origin()).into();
    let entry = inclusion(receipt.index, anchor.anchor.size, &anchor.path);
    match &receipt.subject {
        Subject::Stamp(stamp) => {
            let call = Abi::stampTimeCall {
                logId: log_id,
                kind: stamp.kind as u8,
                digest: stamp.digest.into(),
                salt: stamp.salt.into(),
                entry,
            };
            let arguments = vec![
                ("logId", call.logId.to_string()),
                ("kind", call.kind.to_string()),
                ("digest", call.digest.to_string()),
                ("salt", call.salt.to_string()),
                ("entry", tuple(&call.entry)),
            ];
            Ok(RegistryCall { data: HexBytes(call.abi_encode()), arguments })
        }
        Subject::Event(proof) => {
            let call = Abi::eventTimeCall {
                logId: log_id,
                eventLeaf: proof.event.leaf(proof.capsule.hash).into(),
                inRun: inclusion(proof.event.seq(), proof.capsule.count, &proof.path),
                capsuleHash: proof.capsule.hash_of().into(),
                entry,
            };
            let arguments = vec![
                ("logId", call.logId.to_string()),
                ("eventLeaf", call.eventLeaf.to_string()),
                ("inRun", tuple(&call.inRun)),
                ("capsuleHash", call.capsuleHash.to_string()),
                ("entry", tuple(&call.entry)),
            ];
            Ok(RegistryCall { data: HexBytes(call.abi_encode()), arguments })
        }
        _ => Err(ErrorKind::Usage
            .error("no_calldata", "the registry dates stamps and events, and this receipt is for neither")
            .hint("peaklog prove --run ID --seq N -o PATH")),
    }
}

fn inclusion(index: u64, size: u64, path: &[Hash]) -> Abi::Inclusion {
    Abi::Inclusion { index, size, path: path.iter().map(|hash| (*hash).into()).collect() }
}

fn tuple(Abi::Inclusion { index, size, path }: &Abi::Inclusion) -> String {
    format!("({index},{size},[{}])", path.iter().map(ToString::to_string).collect::<Vec<_>>().join(","))
}
