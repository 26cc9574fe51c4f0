//! The tree against a slow, obvious twin: the recursive definitions of RFC 9162, section 2.1.

use peaklog_prover::{
    Algorithm, Entry, Hash, Stamp, StampKind,
    tree::{Merkle, Mmr, Peaks},
};

use crate::leaf;

const TREE: Merkle = Merkle::KECCAK;

fn split(leaves: &[Hash]) -> (&[Hash], &[Hash]) {
    leaves.split_at(1 << (leaves.len() - 1).ilog2())
}

fn root(leaves: &[Hash]) -> Hash {
    let [only] = leaves else {
        let (left, right) = split(leaves);
        return Algorithm::Keccak256.hash(&[&[1], &root(left).0, &root(right).0]);
    };
    *only
}

fn path(index: usize, leaves: &[Hash]) -> Vec<Hash> {
    if leaves.len() == 1 {
        return Vec::new();
    }
    match split(leaves) {
        (left, right) if index < left.len() => [path(index, left), vec![root(right)]].concat(),
        (left, right) => [path(index - left.len(), right), vec![root(left)]].concat(),
    }
}

fn proof(old: usize, leaves: &[Hash], is_old_root: bool) -> Vec<Hash> {
    if old == leaves.len() {
        return if is_old_root { Vec::new() } else { vec![root(leaves)] };
    }
    match split(leaves) {
        (left, right) if old <= left.len() => [proof(old, left, is_old_root), vec![root(right)]].concat(),
        (left, right) => [proof(old - left.len(), right, false), vec![root(left)]].concat(),
    }
}

fn leaves(count: u64) -> Vec<Hash> {
    (0..count).map(leaf).collect()
}

#[test]
fn every_small_root_path_and_proof_is_the_twins() {
    let leaves = leaves(64);
    let mut tree = Mmr::new(TREE);
    tree.extend(&leaves);
    for (lower, size) in crate::cases::small_pairs() {
        let at = lower as usize;
        let leaves = &leaves[..size as usize];
        assert_eq!(TREE.head(&mut tree, size).unwrap().root, root(leaves));
        assert_eq!(TREE.path(&mut tree, lower, size).unwrap(), path(at, leaves), "{lower} in {size}");
        assert_eq!(TREE.consistency(&mut tree, lower + 1, size).unwrap(), proof(at + 1, leaves, true));
    }
}

/// The batched path hashes up to eight pairs at once, so every remainder and both parities come up here.
#[test]
fn batches_of_any_length_at_any_place_give_the_scalar_root() {
    let leaves = leaves(80);
    let roots: Vec<_> = (1..=leaves.len()).map(|size| root(&leaves[..size])).collect();
    for (before, batch) in (0..=9).flat_map(|before| (1..=70).map(move |batch| (before, batch))) {
        let mut tree = Mmr::new(TREE);
        tree.extend(&leaves[..before]);
        tree.extend(&leaves[before..before + batch]);
        assert_eq!(tree.head().unwrap().root, roots[before + batch - 1], "{batch} after {before}");
    }
}

#[test]
fn batches_of_stamps_give_the_scalar_entries() {
    let stamp = |(n, pair): (usize, &[Hash])| Stamp::new(StampKind::ALL[n % 4], pair[0], pair[1]);
    let stamps: Vec<_> = leaves(40).chunks(2).enumerate().map(stamp).collect();
    for batch in (0..=stamps.len()).map(|length| &stamps[..length]) {
        assert_eq!(Entry::stamps(batch), Vec::from_iter(batch.iter().map(Entry::stamp)));
    }
}

#[test]
fn streamed_peaks_give_the_scalar_root_around_each_of_their_batches() {
    let leaves = leaves(3100);
    let mut asked_often = Peaks::new(TREE);
    assert_eq!(asked_often.head(), None);
    for size in [1, 2, 3, 1023, 1024, 1025, 2047, 2048, 2049, 3072, 3100] {
        let mut asked_once = Peaks::new(TREE);
        leaves[..size].iter().for_each(|leaf| asked_once.push(*leaf));
        leaves[asked_often.size() as usize..size].iter().for_each(|leaf| asked_often.push(*leaf));
        let expected = root(&leaves[..size]);
        assert_eq!(
            [asked_once.head().unwrap().root, asked_often.head().unwrap().root],
            [expected; 2],
            "{size}"
        );
    }
}
