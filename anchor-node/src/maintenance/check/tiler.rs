//! A tree's tiles, from a stream of its leaves.

use peaklog_prover::{
    Hash, Head,
    tree::{Merkle, Mmr},
};

use crate::Result;

/// How many hashes a full tile has.
pub(super) const WIDTH: u64 = 256;

/// Holds the last tile of each level, and hands on those that fill up.
#[derive(Default)]
pub(super) struct Tiler {
    pub size: u64,
    levels: Vec<Vec<Hash>>,
}

pub(super) struct Tile<'a> {
    pub level: u64,
    pub number: u64,
    pub hashes: &'a [Hash],
}

fn peaks(hashes: &[Hash]) -> Vec<Hash> {
    let mut tree = Mmr::new(Merkle::KECCAK);
    tree.extend(hashes);
    tree.peaks()
}

impl Tiler {
    /// Adds a leaf, and calls `full` with each tile that this completes.
    pub fn push(&mut self, leaf: Hash, mut full: impl FnMut(Tile) -> Result<()>) -> Result<()> {
        let mut hash = leaf;
        let mut number = self.size;
        self.size += 1;
        for level in 0.. {
            if level == self.levels.len() {
                self.levels.push(Vec::new());
            }
            let hashes = &mut self.levels[level];
            hashes.push(hash);
            if hashes.len() < WIDTH as usize {
                break;
            }
            number /= WIDTH;
            full(Tile { level: level as u64, number, hashes })?;
            hash = peaks(hashes)[0];
            hashes.clear();
        }
        Ok(())
    }

    /// The tile that each level would fill next, which may be empty.
    pub fn unfinished_tiles(&self) -> impl Iterator<Item = Tile<'_>> {
        let tile = |(level, hashes): (u32, _)| {
            let number = self.size / WIDTH.pow(level) / WIDTH;
            Tile { level: level.into(), number, hashes }
        };
        (0..).zip(self.levels.iter().map(Vec::as_slice)).map(tile)
    }

    /// The head of the leaves so far, if there are any.
    pub fn head(&self) -> Option<Head> {
        let peaks: Vec<Hash> = self.levels.iter().rev().flat_map(|hashes| peaks(hashes)).collect();
        Some(Head { size: self.size, root: Merkle::KECCAK.root_from_peaks(&peaks)? })
    }
}
