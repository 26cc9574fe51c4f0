//! Rust and the Solidity libraries give the same hashes, and accept and refuse the same proofs.

use std::sync::LazyLock;

use alloy::{
    primitives::{Address, B256},
    sol,
    sol_types::SolCall,
};
use peaklog_prover::{
    Algorithm, Entry, Hash, Head, Hex, Kind,
    tree::{Merkle, Mmr},
};
use peaklog_tests::{Anvil, compile};
use tiny_keccak::Hasher;

use crate::{
    cases::{Consistency, Inclusion, RESIZED, large_pairs, small_pairs, words},
    leaf,
};

sol! {
    struct InclusionCase { bytes32 leaf; uint64 index; uint64 size; bytes32[] path; }
    struct ConsistencyCase { uint64 oldSize; bytes32 oldRoot; uint64 newSize; bytes32 newRoot; bytes32[] proof; }
    struct EntryCase { uint8 kind; bytes32 commitment; }
    function inclusion(InclusionCase[] cases) returns (bool[] ok, bytes32[] roots);
    function consistency(ConsistencyCase[] cases) returns (bool[] ok);
    function rootsFromPeaks(bytes32[][] peaks) returns (bool[] ok, bytes32[] roots);
    function blake3(bytes[] inputs) returns (bool[] ok, bytes32[] hashes);
    function entryLeaves(EntryCase[] cases) returns (bytes32[] leaves);
}

/// Cases in one call, which stays within a block's gas.
const BATCH: usize = 200;

struct Harness(Anvil, Address);

impl Harness {
    fn start() -> Self {
        static CODE: LazyLock<Vec<u8>> =
            LazyLock::new(|| compile("contracts/test/ProofHarness.sol:ProofHarness"));
        let anvil = Anvil::start();
        let address = anvil.create(&CODE, 0);
        Self(anvil, address)
    }

    fn call<C: SolCall>(&self, call: C) -> C::Return {
        self.0.calls(self.1, &[call]).remove(0).expect("the harness never reverts")
    }

    /// Whether each case is accepted, once both sides have given the same root or none.
    fn included(&self, cases: &[&Inclusion]) -> Vec<bool> {
        let judge = |cases: &[&Inclusion]| {
            let encode = |case: &&Inclusion| InclusionCase {
                leaf: case.leaf.into(),
                index: case.index,
                size: case.head.size,
                path: words(&case.path),
            };
            let answer = self.call(inclusionCall { cases: cases.iter().map(encode).collect() });
            let agreed = |(at, case): (usize, &&Inclusion)| {
                let theirs = answer.ok[at].then(|| Hash::from(answer.roots[at]));
                assert_eq!(case.root(), theirs, "{case:?}");
                theirs == Some(case.head.root)
            };
            cases.iter().enumerate().map(agreed).collect::<Vec<_>>()
        };
        cases.chunks(BATCH).flat_map(judge).collect()
    }

    /// Whether each case is accepted, once both sides have said the same.
    fn consistent(&self, cases: &[&Consistency]) -> Vec<bool> {
        let encode = |Consistency { old, new, proof }: &Consistency| ConsistencyCase {
            oldSize: old.size,
            oldRoot: old.root.into(),
            newSize: new.size,
            newRoot: new.root.into(),
            proof: words(proof),
        };
        let ask = |cases: &[&Consistency]| {
            self.call(consistencyCall { cases: cases.iter().copied().map(encode).collect() })
        };
        let theirs: Vec<bool> = cases.chunks(BATCH).flat_map(ask).collect();
        assert_eq!(theirs.len(), cases.len());
        cases.iter().zip(&theirs).for_each(|(case, theirs)| assert_eq!(case.holds(), *theirs, "{case:?}"));
        theirs
    }
}

fn tree(size: u64) -> Mmr {
    let mut tree = Mmr::new(Merkle::KECCAK);
    tree.extend(&(0..size).map(leaf).collect::<Vec<_>>());
    tree
}

fn only_honest_pass<T: std::fmt::Debug>(
    honest: &[T],
    damage: impl Fn(&T) -> Vec<(&'static str, T)>,
    judge: impl Fn(&[&T]) -> Vec<bool>,
) {
    honest
        .iter()
        .zip(judge(&Vec::from_iter(honest)))
        .for_each(|(case, passed)| assert!(passed, "refused {case:?}"));
    let damaged: Vec<_> = honest.iter().flat_map(damage).collect();
    let passed = judge(&Vec::from_iter(damaged.iter().map(|(_, case)| case)));
    for ((how, case), passed) in damaged.iter().zip(passed) {
        assert!(!passed || *how == RESIZED, "accepted after: {how}: {case:?}");
    }
}

#[test]
fn inclusion_paths_fare_alike_whole_and_damaged() {
    let harness = Harness::start();
    let mut tree = tree(64);
    let small = small_pairs().map(|(index, size)| Inclusion::of(&mut tree, index, size));
    let honest: Vec<_> =
        small.chain(large_pairs().map(|(index, size)| Inclusion::sparse(index, size))).collect();
    only_honest_pass(&honest, Inclusion::damaged, |cases| harness.included(cases));
}

#[test]
fn consistency_proofs_fare_alike_whole_and_damaged() {
    let harness = Harness::start();
    let mut tree = tree(64);
    let small = small_pairs().map(|(lower, new)| Consistency::of(&mut tree, lower + 1, new));
    let honest: Vec<_> =
        small.chain(large_pairs().map(|(lower, new)| Consistency::sparse(lower + 1, new))).collect();
    only_honest_pass(&honest, Consistency::damaged, |cases| harness.consistent(cases));
}

#[test]
fn leaves_and_roots_are_the_same() {
    let harness = Harness::start();
    let kinds = (0..=u8::MAX).filter_map(Kind::from_byte);
    let commitments = [Hash::ZERO, Hex([0xff; 32]), leaf(1), leaf(2)];
    let entries: Vec<_> =
        kinds.flat_map(|kind| commitments.map(|commitment| Entry { kind, commitment })).collect();
    assert_eq!(entries.len(), 7 * 4);
    let cases = entries
        .iter()
        .map(|entry| EntryCase { kind: entry.kind.byte(), commitment: entry.commitment.into() });
    let ours: Vec<_> = entries.iter().map(Entry::leaf).collect();
    assert_eq!(harness.call(entryLeavesCall { cases: cases.collect() }), words(&ours));

    let mut random = fastrand::Rng::with_seed(3);
    let inputs: Vec<Vec<u8>> = (0..=64).map(|length| (0..length).map(|_| random.u8(..)).collect()).collect();
    let ours: Vec<_> = inputs.iter().map(|input| Algorithm::Blake3.hash(&[input])).collect();
    assert_eq!(
        harness.call(blake3Call { inputs: inputs.into_iter().map(Into::into).collect() }).hashes,
        words(&ours)
    );

    let trees: Vec<_> = (1..=64).chain([255, 256, 1023]).map(tree).collect();
    let roots: Vec<B256> = trees.iter().map(|tree| tree.head().unwrap().root.into()).collect();
    assert_eq!(
        harness
            .call(rootsFromPeaksCall { peaks: trees.iter().map(|tree| words(&tree.peaks())).collect() })
            .roots,
        roots
    );
    assert_eq!(
        (harness.call(rootsFromPeaksCall { peaks: vec![vec![]] }).ok[0], Merkle::KECCAK.root_from_peaks(&[])),
        (false, None)
    );
}

#[test]
fn sha3_in_place_of_keccak_is_refused() {
    let mut sha3 = tiny_keccak::Sha3::v256();
    let mut root = Hash::ZERO;
    sha3.update(&[&[1][..], &leaf(0).0, &leaf(1).0].concat());
    sha3.finalize(&mut root.0);
    let harness = Harness::start();
    let honest = Inclusion::of(&mut tree(2), 0, 2);
    let forged = Inclusion { head: Head { size: 2, root }, ..honest.clone() };
    assert_eq!(harness.included(&[&honest, &forged]), [true, false]);
    let grown = |new| Consistency { old: Head { size: 1, root: leaf(0) }, new, proof: vec![leaf(1)] };
    assert_eq!(harness.consistent(&[&grown(honest.head), &grown(forged.head)]), [true, false]);
}

/// Each input once fooled a published verifier. There are no multiproofs here to attack.
#[test]
fn forgeries_that_broke_other_verifiers_are_refused() {
    let harness = Harness::start();
    let mut tree = tree(8);
    let case = |leaf, index, size, root, path: &[Hash]| Inclusion {
        leaf,
        index,
        head: Head { size, root },
        path: path.into(),
    };
    let last = Inclusion::of(&mut tree, 4, 5);
    let first = Inclusion::of(&mut tree, 0, 8);
    let root = first.head.root;
    let inner = Merkle::KECCAK.node(&leaf(0), &leaf(1));
    let zero = Hash::ZERO;
    let inclusions = [
        ("index at the size", case(leaf(9), 1, 1, leaf(0), &[leaf(0)])),
        ("index at the size, no path", case(leaf(0), 1, 1, leaf(0), &[])),
        ("the last of five at index 0", Inclusion { index: 0, ..last.clone() }),
        ("high index bits", Inclusion { index: 4 | 1 << 32, ..last.clone() }),
        ("the top index bit", Inclusion { index: 1 << 63, ..first.clone() }),
        ("the largest size", case(leaf(0), 0, u64::MAX, root, &first.path)),
        ("the largest size and index", case(root, u64::MAX, u64::MAX, root, &[])),
        ("a size with the top bit", case(root, 1 << 63, (1 << 63) + 1, root, &[])),
        ("an inner node as a leaf", case(inner, 0, 8, root, &first.path[1..])),
        ("the root as a leaf", case(root, 0, 8, root, &[])),
        ("a zero node", case(zero, 0, 2, zero, &[zero])),
        ("size 0", case(zero, 0, 0, zero, &[])),
        ("a zero root, which a refused path returns", case(leaf(0), 0, 8, zero, &[])),
    ];
    for (what, case) in &inclusions {
        assert_eq!(harness.included(&[case]), [false], "{what}");
    }
    let honest = Consistency::of(&mut tree, 3, 7);
    let nothing = Head { size: 0, root: zero };
    let consistencies = [
        ("an empty proof", Consistency { proof: vec![], ..honest.clone() }),
        ("an empty proof from a peak", Consistency { proof: vec![], ..Consistency::of(&mut tree, 4, 8) }),
        (
            "a proof that is too long",
            Consistency { proof: [&honest.proof[..], &[zero; 70]].concat(), ..honest.clone() },
        ),
        ("from nothing", Consistency { old: nothing, proof: vec![], ..honest.clone() }),
        ("from nothing to nothing", Consistency { old: nothing, new: nothing, proof: vec![] }),
        (
            "one root at two sizes",
            Consistency { new: Head { size: 4, ..honest.old }, proof: vec![], ..honest.clone() },
        ),
        ("to the largest size", Consistency { new: Head { size: u64::MAX, ..honest.new }, ..honest }),
    ];
    for (what, case) in &consistencies {
        assert_eq!(harness.consistent(&[case]), [false], "{what}");
    }
}
