//! The Merkle Mountain Range.
//!
//! ```text
//!       root        size 3, peaks [ab, c]
//!      /    \       path for b: [a, c]
//!    ab      c      path for c: [ab]
//!   /  \            consistency from size 2: [c]
//!  a    b
//! ```
//!
//! The *peaks* are the perfect subtrees, largest first, and the root folds them from the right. That
//! is the tree head of RFC 9162, so paths and consistency proofs are those of its section 2.1.

mod batch;
mod check;
mod memory;
mod prove;

pub(crate) use batch::commitments;
pub use memory::{Mmr, Peaks};
pub use prove::Nodes;
use serde::{Deserialize, Serialize};

use crate::{Algorithm, Hash};

/// A tree's size and root. A root does not commit to a size, so the two always travel together.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Head {
    /// The number of leaves.
    pub size: u64,
    /// The root over them.
    pub root: Hash,
}

/// The rules of a tree whose nodes are hashed with this algorithm.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Merkle(pub Algorithm);

impl Merkle {
    /// The tree of every log, and of the runs that the recorder writes.
    pub const KECCAK: Self = Self(Algorithm::Keccak256);

    /// `H(0x01 || left || right)`.
    #[inline]
    pub fn node(self, left: &Hash, right: &Hash) -> Hash {
        let mut input = [1; 65];
        input[1..33].copy_from_slice(&left.0);
        input[33..].copy_from_slice(&right.0);
        self.0.hash(&[&input])
    }

    /// The root over `peaks`, largest first. A tree has at least one.
    pub fn root_from_peaks(self, peaks: &[Hash]) -> Option<Hash> {
        peaks.iter().copied().rev().reduce(|right, left| self.node(&left, &right))
    }
}
