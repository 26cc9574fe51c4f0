//! Rust's bound stamps, heads and log ids against the committed bytecode of `Proofs`.

use std::fs;

use alloy::{
    hex,
    primitives::{Address, B256, U256},
    sol,
    sol_types::SolCall,
};
use peaklog_prover::{
    Entry, Hash, MemberHead, Registration, Release, Stamp, StampKind, member_log_id,
    tree::{Merkle, Mmr},
};
use peaklog_tests::{Anvil, root};
use serde_json::json;

use crate::{
    cases::{self, Consistency, words},
    leaf,
    registry::{CREATE2_DEPLOYER, anchorCall, createLogCall},
};

sol! {
    struct Inclusion { uint64 index; uint64 size; bytes32[] path; }
    struct Direct { address creator; bytes32 origin; uint64 generation; }
    struct Via { bytes32 hubLogId; bytes32 origin; uint64 generation; Inclusion head; }
    function boundStampTime(bytes32 logId, uint8 kind, bytes32 digest, bytes32 nonce, Inclusion entry, Direct direct) returns (uint64);
    function boundStampTimeVia(bytes32 logId, uint8 kind, bytes32 digest, bytes32 nonce, Inclusion entry, Via via) returns (uint64);
    function stampTimeVia(bytes32 logId, uint8 kind, bytes32 digest, bytes32 salt, Inclusion entry, Via via) returns (uint64);
}

const SIZE: u64 = 17;
const GENERATION: u64 = 3;
/// This entry of the log is a stamp that was made for another log.
const GRAFTED: u64 = 5;

fn origin() -> Hash {
    leaf(0)
}

fn stamp(index: u64) -> Stamp {
    let made_for = if index == GRAFTED { leaf(999) } else { origin() };
    Stamp::bound(StampKind::ALL[index as usize % 4], leaf(index), made_for, leaf(!index))
}

fn tree(origin: Hash, entries: impl Iterator<Item = Entry>) -> Mmr {
    let leaves: Vec<Hash> =
        [Entry::statement(origin)].into_iter().chain(entries).map(|entry| entry.leaf()).collect();
    let mut tree = Mmr::new(Merkle::KECCAK);
    tree.extend(&leaves);
    tree
}

fn log() -> Mmr {
    tree(origin(), (1..SIZE).map(|index| Entry::stamp(&stamp(index))))
}

fn inclusion(case: &cases::Inclusion) -> Inclusion {
    Inclusion { index: case.index, size: case.head.size, path: words(&case.path) }
}

fn with_both_contracts() -> Anvil {
    let anvil = Anvil::start();
    for file in ["creation.hex", "proofs-creation.hex"] {
        let code = fs::read_to_string(root().join("anchor-node/registry").join(file)).unwrap();
        anvil
            .send(Some(CREATE2_DEPLOYER), &[vec![0; 32], hex::decode(code.trim()).unwrap()].concat(), 0)
            .unwrap();
    }
    anvil
}

/// Registers a log and anchors its first `size` entries. Returns its log id and the anchor's time.
fn anchor(anvil: &Anvil, origin: Hash, tree: &mut Mmr, size: u64) -> (Hash, u64) {
    let account: Address = Anvil::ACCOUNT.parse().unwrap();
    let registry = Release::current().address;
    let log_id = Registration { chain_id: 31337, registry, creator: account.into(), generation: GENERATION }
        .log_id(origin);
    let create =
        createLogCall { origin: origin.into(), generation: GENERATION, owner: account, writer: account };
    anvil.send(Some(registry.into()), &create.abi_encode(), 0).unwrap();
    let step = Consistency::of(tree, 1, size);
    let call = anchorCall {
        logId: log_id.into(),
        size,
        root: step.new.root.into(),
        consistency: words(&step.proof),
    };
    let receipt = anvil.send(Some(registry.into()), &call.abi_encode(), 0).unwrap();
    let block = anvil.rpc("eth_getBlockByHash", json!([receipt["blockHash"], false]));
    (log_id, serde_json::from_value::<U256>(block["timestamp"].clone()).unwrap().to())
}

#[test]
fn a_bound_stamp_has_a_time_and_a_grafted_one_has_none() {
    let anvil = with_both_contracts();
    let mut log = log();
    let (log_id, time) = anchor(&anvil, origin(), &mut log, SIZE);
    for index in 1..SIZE {
        let stamp = stamp(index);
        let honest = boundStampTimeCall {
            logId: log_id.into(),
            kind: stamp.kind as u8,
            digest: stamp.digest.into(),
            nonce: stamp.nonce.unwrap().into(),
            entry: inclusion(&cases::Inclusion::of(&mut log, index, SIZE)),
            direct: Direct {
                creator: Anvil::ACCOUNT.parse().unwrap(),
                origin: origin().into(),
                generation: GENERATION,
            },
        };
        // The grafted stamp does open under the origin that it was made for, but that gives another log id.
        let direct = Direct { origin: leaf(999).into(), ..honest.direct.clone() };
        let calls = [
            honest.clone(),
            boundStampTimeCall { direct, ..honest.clone() },
            boundStampTimeCall { nonce: stamp.salt.into(), ..honest },
        ];
        let expected = [(index != GRAFTED).then_some(time), None, None];
        assert_eq!(anvil.calls(Release::proofs().address.into(), &calls), expected, "entry {index}");
    }
}

#[test]
fn every_entry_of_every_head_has_the_hubs_time_and_no_damaged_proof_does() {
    let anvil = with_both_contracts();
    let proofs = Release::proofs().address.into();
    let mut member = log();
    let heads = (2..=SIZE).map(|size| {
        let root = Merkle::KECCAK.head(&mut member, size).unwrap().root;
        Entry::head(&MemberHead { origin: origin(), generation: 2, size, root })
    });
    // The member's head of `size` entries is the hub's entry `size - 1`.
    let mut hub = tree(leaf(500), heads);
    let (hub_log_id, time) = anchor(&anvil, leaf(500), &mut hub, SIZE);
    let log_id: B256 = member_log_id(hub_log_id, origin(), 2).into();

    for size in 2..=SIZE {
        let head = cases::Inclusion::of(&mut hub, size - 1, SIZE);
        let via = Via {
            hubLogId: hub_log_id.into(),
            origin: origin().into(),
            generation: 2,
            head: inclusion(&head),
        };
        let mut bound = Vec::new();
        let mut plain = Vec::new();
        let mut damaged = Vec::new();
        for index in 1..size {
            let stamp = stamp(index);
            let case = cases::Inclusion::of(&mut member, index, size);
            let kind = stamp.kind as u8;
            let digest = stamp.digest.into();
            let entry = inclusion(&case);
            let nonce = stamp.nonce.unwrap().into();
            let honest = stampTimeViaCall {
                logId: log_id,
                kind,
                digest,
                salt: stamp.salt.into(),
                entry,
                via: via.clone(),
            };
            bound.push(boundStampTimeViaCall {
                logId: log_id,
                kind,
                digest,
                nonce,
                entry: inclusion(&case),
                via: via.clone(),
            });
            plain.push(honest.clone());
            if index + 1 < size {
                continue;
            }
            for (_, bad) in case.damaged().into_iter().filter(|(_, bad)| inclusion_differs(bad, &case)) {
                damaged.push(stampTimeViaCall { entry: inclusion(&bad), ..honest.clone() });
            }
            for (_, bad) in head.damaged().into_iter().filter(|(_, bad)| inclusion_differs(bad, &head)) {
                damaged.push(stampTimeViaCall {
                    via: Via { head: inclusion(&bad), ..via.clone() },
                    ..honest.clone()
                });
            }
            damaged.push(stampTimeViaCall { via: Via { generation: 1, ..via.clone() }, ..honest.clone() });
            damaged.push(stampTimeViaCall { logId: hub_log_id.into(), ..honest });
        }
        let unless_grafted: Vec<_> = (1..size).map(|index| (index != GRAFTED).then_some(time)).collect();
        assert_eq!(anvil.calls(proofs, &bound), unless_grafted, "at size {size}");
        assert_eq!(anvil.calls(proofs, &plain), vec![Some(time); plain.len()], "at size {size}");
        assert_eq!(anvil.calls(proofs, &damaged), vec![None; damaged.len()], "at size {size}");
    }
}

/// Whether the damage is in what a call carries. The contract computes the leaf and the root by itself.
fn inclusion_differs(a: &cases::Inclusion, b: &cases::Inclusion) -> bool {
    (a.index, a.head.size, &a.path) != (b.index, b.head.size, &b.path)
}
