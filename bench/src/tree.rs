//! The tree in memory.

use std::{cell::RefCell, hint::black_box, path::Path};

use anyhow::{Context, Result, anyhow, ensure};
use ckb_merkle_mountain_range::{self as ckb, MMRStoreReadOps, MMRStoreWriteOps};
use keccak_asm::Keccak256;
use peaklog_prover::{
    Algorithm, Hash, Hex,
    tree::{Merkle, Mmr},
};

use crate::measure::{Figure, Row, Target, micros_each, rate, side_by_side};

const LEAVES: usize = 1_000_000;
/// Both trees take this many leaves, and then give their root.
const BATCH: usize = 1000;

pub fn leaf(index: usize) -> Hash {
    Algorithm::Blake3.hash(&[&index.to_be_bytes()])
}

/// Peaklog's node on keccak in assembly, or on tiny-keccak.
struct Node<const ASSEMBLY: bool>;

impl<const ASSEMBLY: bool> ckb::Merge for Node<ASSEMBLY> {
    type Item = Hash;

    fn merge(left: &Hash, right: &Hash) -> ckb::Result<Hash> {
        if !ASSEMBLY {
            return Ok(Merkle::KECCAK.node(left, right));
        }
        let mut input = [1; 65];
        input[1..33].copy_from_slice(&left.0);
        input[33..].copy_from_slice(&right.0);
        Ok(Hex(Keccak256::digest(input).into()))
    }

    fn merge_peaks(right: &Hash, left: &Hash) -> ckb::Result<Hash> {
        Self::merge(left, right)
    }
}

/// A plain vector, which is faster than the peer's own store.
#[derive(Default)]
struct Nodes(RefCell<Vec<Hash>>);

impl MMRStoreReadOps<Hash> for &Nodes {
    fn get_elem(&self, position: u64) -> ckb::Result<Option<Hash>> {
        Ok(self.0.borrow().get(position as usize).copied())
    }
}

impl MMRStoreWriteOps<Hash> for &Nodes {
    fn append(&mut self, _: u64, nodes: Vec<Hash>) -> ckb::Result<()> {
        self.0.borrow_mut().extend(nodes);
        Ok(())
    }
}

fn peer_root<const ASSEMBLY: bool>(leaves: &[Hash]) -> Result<Hash> {
    let nodes = Nodes::default();
    let mut tree = ckb::MMR::<_, Node<ASSEMBLY>, _>::new(0, &nodes);
    for batch in leaves.chunks(BATCH) {
        for leaf in batch {
            tree.push(*leaf)?;
            tree.commit()?;
        }
        black_box(tree.get_root()?);
    }
    Ok(tree.get_root()?)
}

fn grow(leaves: &[Hash], batch: usize) -> Mmr {
    let mut tree = Mmr::new(Merkle::KECCAK);
    for batch in leaves.chunks(batch) {
        tree.extend(batch);
        black_box((tree.leaves().len().is_multiple_of(BATCH)).then(|| tree.head()));
    }
    tree
}

pub fn run(_: &Path) -> Result<Vec<Row>> {
    let leaves: Vec<Hash> = (0..LEAVES).map(leaf).collect();
    let root = grow(&leaves, BATCH).head().context("no leaves")?.root;
    ensure!(peer_root::<true>(&leaves)? == root, "the peer builds another tree");
    let [ours, one_by_one, assembly, tiny] = side_by_side(
        "/s",
        [
            &mut || rate(LEAVES, || Ok(grow(&leaves, BATCH))),
            &mut || rate(LEAVES, || Ok(grow(&leaves, 1))),
            &mut || rate(LEAVES, || peer_root::<true>(&leaves)),
            &mut || rate(LEAVES, || peer_root::<false>(&leaves)),
        ],
    )?;
    let (peer, theirs) = [("ckb's MMR on keccak-asm", assembly), ("ckb's MMR on tiny-keccak", tiny)]
        .into_iter()
        .max_by(|a, b| a.1.median().total_cmp(&b.1.median()))
        .context("no peer")?;

    let mut tree = grow(&leaves, BATCH);
    let missing = |node| anyhow!("no node {node:?}");
    let path = Merkle::KECCAK.path(&mut tree, 314_159, LEAVES as u64).map_err(missing)?;
    let check = |_| {
        Merkle::KECCAK
            .root_from_path(black_box(leaves[314_159]), 314_159, LEAVES as u64, &path)
            .context("refused")
    };
    ensure!(check(0)? == root, "the path is wrong");
    let hash = |_| Ok(path.iter().fold(black_box(root), |node, sibling| Merkle::KECCAK.node(&node, sibling)));
    let [checked, bare] =
        side_by_side("µs", [&mut || micros_each(20_000, check), &mut || micros_each(20_000, hash)])?;
    let lengths =
        (1..100_000).map(|old| Merkle::KECCAK.consistency(&mut tree, old, 100_000).map(|proof| proof.len()));
    let longest = lengths.collect::<Result<Vec<_>, _>>().map_err(missing)?.into_iter().max().unwrap_or(0);

    Ok(vec![
        Row::new(
            "MMR appends in memory, 1M in batches of 1,000",
            ours,
            peer,
            theirs.clone(),
            Target::AtLeast(if has_avx512() { 4.0 } else { 2.0 }),
        ),
        Row::new("The same, one by one", one_by_one, peer, theirs, Target::None),
        Row::new("Checking an inclusion proof at 1M", checked, "its bare hashes", bare, Target::AtMost(1.15)),
        Row::alone(
            "The longest consistency proof at 100,000",
            Figure::exact("hashes", longest as f64),
            Target::AtMost(18.0),
        ),
    ])
}

fn has_avx512() -> bool {
    std::fs::read_to_string("/proc/cpuinfo").is_ok_and(|cpu| cpu.contains("avx512vl"))
}
