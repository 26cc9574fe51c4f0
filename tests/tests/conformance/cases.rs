//! Honest proofs, and every way to damage them.

use std::convert::Infallible;

use alloy::primitives::B256;
use peaklog_prover::{
    Algorithm, Hash, Head, Hex,
    tree::{Merkle, Nodes},
};

const TREE: Merkle = Merkle::KECCAK;

/// A tree of any size. Only the nodes above one leaf are hashed from their children; the rest are
/// arbitrary, which no proof about that leaf can tell.
struct Sparse(u64);

impl Nodes for Sparse {
    type Error = Infallible;

    fn node(&mut self, height: u32, index: u64) -> Result<Hash, Infallible> {
        if height > 0 && self.0 >> height == index {
            return Ok(TREE.node(&self.node(height - 1, 2 * index)?, &self.node(height - 1, 2 * index + 1)?));
        }
        Ok(Algorithm::Blake3.hash(&[&height.to_be_bytes(), &index.to_be_bytes()]))
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Inclusion {
    pub leaf: Hash,
    pub index: u64,
    pub head: Head,
    pub path: Vec<Hash>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Consistency {
    pub old: Head,
    pub new: Head,
    pub proof: Vec<Hash>,
}

/// A root does not commit to a size, so a proof with this damage may pass until the size is looked up.
pub const RESIZED: &str = "size changed";

pub fn words(hashes: &[Hash]) -> Vec<B256> {
    hashes.iter().map(|hash| (*hash).into()).collect()
}

pub fn flipped(Hex(mut bytes): Hash, bit: usize) -> Hash {
    bytes[bit / 8 % 32] ^= 1 << (bit % 8);
    Hex(bytes)
}

fn damaged_lists(list: &[Hash], extra: Hash) -> Vec<(&'static str, Vec<Hash>)> {
    let mut all = vec![
        ("hash added", [list, &[extra]].concat()),
        ("zero added", [list, &[Hash::ZERO]].concat()),
        ("hash put first", [&[extra], list].concat()),
        ("emptied", Vec::new()),
        ("reversed", list.iter().rev().copied().collect()),
    ];
    for (at, hash) in list.iter().enumerate() {
        let before = &list[..at];
        let after = &list[at + 1..];
        all.push(("bit flipped", [before, &[flipped(*hash, hash.0[0].into())], after].concat()));
        all.push(("hash dropped", [before, after].concat()));
        if let [next, rest @ ..] = after {
            all.push(("hashes swapped", [before, &[*next, *hash], rest].concat()));
        }
    }
    all
}

fn nearby(n: u64) -> [u64; 6] {
    [n.wrapping_sub(1), n.wrapping_add(1), n.wrapping_mul(2), n ^ (1 << 63), 0, u64::MAX]
}

impl Inclusion {
    pub fn of(nodes: &mut impl Nodes<Error: std::fmt::Debug>, index: u64, size: u64) -> Self {
        let head = TREE.head(nodes, size).unwrap();
        let path = TREE.path(nodes, index, size).unwrap();
        Self { leaf: nodes.node(0, index).unwrap(), index, head, path }
    }

    pub fn sparse(index: u64, size: u64) -> Self {
        Self::of(&mut Sparse(index), index, size)
    }

    pub fn root(&self) -> Option<Hash> {
        TREE.root_from_path(self.leaf, self.index, self.head.size, &self.path)
    }

    pub fn damaged(&self) -> Vec<(&'static str, Self)> {
        let (same, Head { size, root }) = (|| self.clone(), self.head);
        let mut all = vec![
            ("another leaf", Self { leaf: flipped(self.leaf, 0), ..same() }),
            ("root as leaf", Self { leaf: root, ..same() }),
            ("index at size", Self { index: size, ..same() }),
        ];
        all.extend(
            damaged_lists(&self.path, root).into_iter().map(|(how, path)| (how, Self { path, ..same() })),
        );
        all.extend(nearby(self.index).map(|index| ("index moved", Self { index, ..same() })));
        all.extend(nearby(size).map(|size| (RESIZED, Self { head: Head { size, root }, ..same() })));
        all.retain(|(_, case)| case != self);
        all
    }
}

impl Consistency {
    pub fn of(nodes: &mut impl Nodes<Error: std::fmt::Debug>, old: u64, new: u64) -> Self {
        let proof = TREE.consistency(nodes, old, new).unwrap();
        Self { old: TREE.head(nodes, old).unwrap(), new: TREE.head(nodes, new).unwrap(), proof }
    }

    pub fn sparse(old: u64, new: u64) -> Self {
        Self::of(&mut Sparse(old - 1), old, new)
    }

    pub fn holds(&self) -> bool {
        TREE.is_consistent(self.old, self.new, &self.proof)
    }

    pub fn damaged(&self) -> Vec<(&'static str, Self)> {
        let same = || self.clone();
        let old = self.old;
        let new = self.new;
        let mut all = vec![
            ("another old root", Self { old: Head { root: flipped(old.root, 7), ..old }, ..same() }),
            ("another new root", Self { new: Head { root: flipped(new.root, 255), ..new }, ..same() }),
            ("backwards", Self { old: new, new: old, ..same() }),
        ];
        all.extend(
            damaged_lists(&self.proof, old.root)
                .into_iter()
                .map(|(how, proof)| (how, Self { proof, ..same() })),
        );
        all.extend(nearby(old.size).map(|size| (RESIZED, Self { old: Head { size, ..old }, ..same() })));
        all.extend(nearby(new.size).map(|size| (RESIZED, Self { new: Head { size, ..new }, ..same() })));
        all.retain(|(_, case)| case != self);
        all
    }
}

/// Every (lower, size) with lower < size <= 64.
pub fn small_pairs() -> impl Iterator<Item = (u64, u64)> {
    (1..=64).flat_map(|size| (0..size).map(move |lower| (lower, size)))
}

/// Seeded (lower, size), with sizes from beyond a million to the top of the range.
pub fn large_pairs() -> impl Iterator<Item = (u64, u64)> {
    let mut random = fastrand::Rng::with_seed(9162);
    let seeded = (0..40).map(move |round| {
        let size = random.u64(1 << 20..=if round < 32 { 1 << 26 } else { u64::MAX });
        (random.u64(..size), size)
    });
    seeded.chain([(0, u64::MAX), (u64::MAX - 1, u64::MAX), ((1 << 20) - 1, (1 << 20) + 1)])
}
