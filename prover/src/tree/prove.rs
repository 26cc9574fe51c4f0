//! Making roots, paths and consistency proofs from stored nodes.

use std::ops::Range;

use super::{Head, Merkle};
use crate::Hash;

/// Somewhere that holds the roots of a tree's perfect subtrees.
pub trait Nodes {
    /// Why a node could not be had.
    type Error;

    /// The root over the `2^height` leaves from `index * 2^height`.
    fn node(&mut self, height: u32, index: u64) -> Result<Hash, Self::Error>;
}

impl Merkle {
    /// The head of the first `size` leaves. Reads O(log size) nodes.
    ///
    /// # Panics
    /// If `size` is 0.
    pub fn head<N: Nodes>(self, nodes: &mut N, size: u64) -> Result<Head, N::Error> {
        Ok(Head { size, root: self.subtree(nodes, 0..size)? })
    }

    /// The path from leaf `index` to the root at `size` (RFC 9162, 2.1.3.1). Reads O(log size) nodes.
    ///
    /// # Panics
    /// Unless `index < size`.
    pub fn path<N: Nodes>(self, nodes: &mut N, index: u64, size: u64) -> Result<Vec<Hash>, N::Error> {
        assert!(index < size, "leaf {index} is not in a tree of {size}");
        self.siblings(nodes, 0, index, size)
    }

    /// The proof that the tree at `new` extends the one at `old` (RFC 9162, 2.1.4.1). Reads
    /// O(log new) nodes.
    ///
    /// # Panics
    /// Unless `0 < old <= new`.
    pub fn consistency<N: Nodes>(self, nodes: &mut N, old: u64, new: u64) -> Result<Vec<Hash>, N::Error> {
        assert!(0 < old && old <= new, "a tree of {new} cannot extend one of {old}");
        if old == new {
            return Ok(Vec::new());
        }
        let height = old.trailing_zeros();
        let last_peak = (old - 1) >> height;
        let mut proof = self.siblings(nodes, height, last_peak, new)?;
        if !old.is_power_of_two() {
            proof.insert(0, nodes.node(height, last_peak)?);
        }
        Ok(proof)
    }

    /// The path from the node at (`height`, `index`) upward.
    fn siblings<N: Nodes>(
        self,
        nodes: &mut N,
        height: u32,
        index: u64,
        size: u64,
    ) -> Result<Vec<Hash>, N::Error> {
        let top = u64::BITS - (size - 1).leading_zeros();
        (height..top)
            .map(|level| (level, ((index >> (level - height)) ^ 1) << level))
            .filter(|&(_, start)| start < size)
            .map(|(level, start)| self.subtree(nodes, start..size.min(start.saturating_add(1 << level))))
            .collect()
    }

    /// The root over `leaves`, which start at a multiple of their largest peak.
    fn subtree<N: Nodes>(self, nodes: &mut N, mut leaves: Range<u64>) -> Result<Hash, N::Error> {
        let mut peaks = Vec::new();
        while !leaves.is_empty() {
            let height = (leaves.end - leaves.start).ilog2();
            peaks.push(nodes.node(height, leaves.start >> height)?);
            leaves.start += 1 << height;
        }
        Ok(self.root_from_peaks(&peaks).expect("a tree has at least one leaf"))
    }
}
