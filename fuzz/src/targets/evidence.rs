//! Block headers and trie nodes. The header is made to name the first node, so that the proof is followed.

use libfuzzer_sys::arbitrary::{Arbitrary, Unstructured};
use peaklog_prover::{Address, Algorithm, Evidence, Hash, HexBytes};

pub fn run(input: &[u8]) {
    let Ok(nodes) = Vec::<Vec<u8>>::arbitrary_take_rest(Unstructured::new(input)) else { return };
    let Some(first) = nodes.first() else { return };
    let proof: Vec<HexBytes> = nodes.iter().cloned().map(HexBytes).collect();
    let state_root = Algorithm::Keccak256.hash(&[first]);
    // The RLP of twelve fields, all empty but the fourth.
    let header = [&[0xc0 + 44, 0x80, 0x80, 0x80, 0xa0][..], &state_root.0, &[0x80; 8]].concat();
    let evidence = |header| Evidence {
        header: HexBytes(header),
        account_proof: proof.clone(),
        storage_proof: proof.clone(),
    };
    assert!(evidence(header.clone()).block().is_ok());
    for header in [header, first.clone()] {
        assert!(evidence(header).slot(Address::ZERO, Hash::ZERO).is_err());
    }
}
