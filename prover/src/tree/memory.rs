//! Trees in memory: all of one, or only its peaks.

use super::{Head, Merkle, Nodes};
use crate::Hash;

/// A whole tree, level by level.
#[derive(Clone, Debug)]
pub struct Mmr {
    merkle: Merkle,
    levels: Vec<Vec<Hash>>,
}

impl Mmr {
    /// A tree with no leaves yet.
    pub fn new(merkle: Merkle) -> Self {
        Self { merkle, levels: vec![Vec::new()] }
    }

    /// Appends leaves. Many at a time is several times faster than one by one.
    pub fn extend(&mut self, leaves: &[Hash]) {
        self.levels[0].extend_from_slice(leaves);
        let mut height = 0;
        while self.levels[height].len() > 1 {
            if height + 1 == self.levels.len() {
                self.levels.push(Vec::new());
            }
            let (below, above) = self.levels.split_at_mut(height + 1);
            self.merkle.parents(&below[height][2 * above[0].len()..], &mut above[0]);
            height += 1;
        }
    }

    /// The leaves.
    pub fn leaves(&self) -> &[Hash] {
        &self.levels[0]
    }

    /// The peaks, largest first.
    pub fn peaks(&self) -> Vec<Hash> {
        self.levels
            .iter()
            .rev()
            .filter(|level| level.len() % 2 == 1)
            .filter_map(|l| l.last().copied())
            .collect()
    }

    /// The size and root, unless there is no leaf.
    pub fn head(&self) -> Option<Head> {
        Some(Head { size: self.leaves().len() as u64, root: self.merkle.root_from_peaks(&self.peaks())? })
    }
}

impl Nodes for Mmr {
    /// The height and index of a node that the tree does not reach.
    type Error = (u32, u64);

    fn node(&mut self, height: u32, index: u64) -> Result<Hash, Self::Error> {
        let level = self.levels.get(height as usize);
        level.and_then(|level| level.get(usize::try_from(index).ok()?)).copied().ok_or((height, index))
    }
}

/// The root of a stream of leaves, in O(log size) memory.
#[derive(Clone, Debug)]
pub struct Peaks {
    merkle: Merkle,
    size: u64,
    /// At each height, the nodes that have no parent yet.
    waiting: Vec<Vec<Hash>>,
}

impl Peaks {
    const BATCH: usize = 1024;

    /// A tree with no leaves yet.
    pub fn new(merkle: Merkle) -> Self {
        Self { merkle, size: 0, waiting: vec![Vec::new(); 65] }
    }

    /// Appends a leaf.
    pub fn push(&mut self, leaf: Hash) {
        self.size += 1;
        self.waiting[0].push(leaf);
        if self.waiting[0].len() == Self::BATCH {
            self.merge();
        }
    }

    /// The number of leaves.
    pub fn size(&self) -> u64 {
        self.size
    }

    /// The size and root, unless there is no leaf.
    pub fn head(&mut self) -> Option<Head> {
        self.merge();
        let peaks: Vec<Hash> = self.waiting.iter().rev().flatten().copied().collect();
        Some(Head { size: self.size, root: self.merkle.root_from_peaks(&peaks)? })
    }

    fn merge(&mut self) {
        let mut height = 0;
        while self.waiting[height].len() > 1 {
            let (below, above) = self.waiting.split_at_mut(height + 1);
            let children = &mut below[height];
            self.merkle.parents(children, &mut above[0]);
            children.drain(..children.len() & !1);
            height += 1;
        }
    }
}
