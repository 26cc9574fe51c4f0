//! Rust's proofs against the released bytecode of the registry.

use std::fs;

use alloy::{
    hex,
    primitives::{Address, U256, address},
    sol,
    sol_types::SolCall,
};
use peaklog_prover::{
    Entry, Hash, Registration, Release, Stamp, StampKind,
    tree::{Merkle, Mmr},
};
use peaklog_tests::{Anvil, root};
use serde_json::json;

use crate::{
    cases::{self, Consistency, RESIZED, words},
    leaf,
};

sol! {
    struct Inclusion { uint64 index; uint64 size; bytes32[] path; }
    function createLog(bytes32 origin, uint64 generation, address owner, address writer) returns (bytes32);
    function anchor(bytes32 logId, uint64 size, bytes32 root, bytes32[] consistency);
    function stampTime(bytes32 logId, uint8 kind, bytes32 digest, bytes32 salt, Inclusion entry) returns (uint64);
}

pub const CREATE2_DEPLOYER: Address = address!("4e59b44847b379578588920cA78FbF26c0B4956C");
const SIZE: u64 = 64;

struct Log {
    anvil: Anvil,
    registration: Registration,
    registry: Address,
    id: Hash,
    tree: Mmr,
}

fn origin() -> Hash {
    leaf(0)
}

fn stamp(index: u64) -> Stamp {
    Stamp::new(StampKind::ALL[index as usize % 4], leaf(index), leaf(!index))
}

impl Log {
    fn create() -> Self {
        let anvil = Anvil::start();
        let account = Anvil::ACCOUNT.parse::<Address>().unwrap();
        let code =
            hex::decode(fs::read_to_string(root().join("anchor-node/registry/creation.hex")).unwrap().trim());
        anvil.send(Some(CREATE2_DEPLOYER), &[vec![0; 32], code.unwrap()].concat(), 0).unwrap();
        let registration = Registration {
            chain_id: 31337,
            registry: Release::current().address,
            creator: account.into(),
            generation: 7,
        };
        let registry = registration.registry.into();
        let id = registration.log_id(origin());
        let create =
            createLogCall { origin: origin().into(), generation: 7, owner: account, writer: account };
        assert_eq!(anvil.calls(registry, std::slice::from_ref(&create)), [Some(id.into())]);
        anvil.send(Some(registry), &create.abi_encode(), 0).unwrap();

        let entries = [Entry::statement(origin())]
            .into_iter()
            .chain((1..SIZE).map(|index| Entry::stamp(&stamp(index))));
        let mut tree = Mmr::new(Merkle::KECCAK);
        tree.extend(&entries.map(|entry| entry.leaf()).collect::<Vec<_>>());
        Self { anvil, registration, registry, id, tree }
    }

    fn anchor_call(&self, Consistency { new, proof, .. }: &Consistency) -> anchorCall {
        anchorCall { logId: self.id.into(), size: new.size, root: new.root.into(), consistency: words(proof) }
    }

    fn time_call(&self, Stamp { kind, digest, salt, .. }: Stamp, case: &cases::Inclusion) -> stampTimeCall {
        let entry = Inclusion { index: case.index, size: case.head.size, path: words(&case.path) };
        stampTimeCall {
            logId: self.id.into(),
            kind: kind as u8,
            digest: digest.into(),
            salt: salt.into(),
            entry,
        }
    }

    /// Anchors, checks the storage slot that offline evidence proves, and gives the time.
    fn anchor(&self, step: &Consistency) -> u64 {
        let receipt = self.anvil.send(Some(self.registry), &self.anchor_call(step).abi_encode(), 0).unwrap();
        let block = self.anvil.rpc("eth_getBlockByHash", json!([receipt["blockHash"], false]));
        let time: U256 = serde_json::from_value(block["timestamp"].clone()).unwrap();
        let slot = self.registration.slot(origin(), step.new);
        let held = self.anvil.rpc("eth_getStorageAt", json!([self.registry, slot, "latest"]));
        assert_eq!(serde_json::from_value::<U256>(held).unwrap(), time | U256::from(step.old.size) << 64);
        time.to()
    }
}

/// The libraries meet every damage to every proof. Here each proof gets one, in turn.
#[test]
fn the_registry_takes_every_honest_proof_up_to_64_and_no_damaged_one() {
    let mut log = Log::create();
    let mut turn = 0;
    for old in 1..SIZE {
        let honest: Vec<_> = (old + 1..=SIZE).map(|new| Consistency::of(&mut log.tree, old, new)).collect();
        let mut cases = honest.clone();
        for case in &honest {
            // The old head comes from storage, and the writer is trusted for the new size.
            let mut damaged = case.damaged();
            damaged.retain(|(how, damaged)| damaged.old == case.old && *how != RESIZED);
            turn += 1;
            cases.push(damaged.swap_remove(turn % damaged.len()).1);
        }
        let calls: Vec<_> = cases.iter().map(|case| log.anchor_call(case)).collect();
        for (at, outcome) in log.anvil.calls(log.registry, &calls).iter().enumerate() {
            assert_eq!(outcome.is_some(), at < honest.len(), "{:?}", cases[at]);
        }

        let time = log.anchor(&honest[0]);
        let size = old + 1;
        let mut calls = Vec::new();
        let mut expected = Vec::new();
        for index in 1..size {
            let case = cases::Inclusion::of(&mut log.tree, index, size);
            let mut damaged = case.damaged();
            damaged.retain(|(_, damaged)| damaged.leaf == case.leaf);
            turn += 1;
            calls.extend(
                [&case, &damaged[turn % damaged.len()].1].map(|case| log.time_call(stamp(index), case)),
            );
            expected.extend([Some(time), None]);
        }
        assert_eq!(log.anvil.calls(log.registry, &calls), expected, "at size {size}");
    }
}

#[test]
fn nothing_has_a_time_without_its_own_anchor() {
    let mut log = Log::create();
    let case = cases::Inclusion::of(&mut log.tree, 1, 5);
    let step = Consistency::of(&mut log.tree, 1, 5);
    let honest = log.time_call(stamp(1), &case);
    let empty = stampTimeCall { entry: Inclusion { index: 0, size: 0, path: vec![] }, ..honest.clone() };
    assert_eq!(log.anvil.calls(log.registry, &[honest.clone(), empty.clone()]), [None, None]);

    let time = log.anchor(&step);
    let calls = [
        honest.clone(),
        empty,
        stampTimeCall { logId: Default::default(), ..honest.clone() },
        stampTimeCall { kind: honest.kind + 1, ..honest.clone() },
        stampTimeCall { digest: honest.salt, salt: honest.digest, ..honest.clone() },
        // The same path leads to the same root at size 6, which was never anchored.
        stampTimeCall { entry: Inclusion { size: 6, ..honest.entry.clone() }, ..honest },
    ];
    assert_eq!(log.anvil.calls(log.registry, &calls), [Some(time), None, None, None, None, None]);
}
