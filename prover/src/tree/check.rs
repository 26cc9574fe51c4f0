//! Checking inclusion paths and consistency proofs.

use super::{Head, Merkle};
use crate::Hash;

/// For the node at `index` on a level whose last node is `last`: how many hashes of its path may
/// stand on either side, and how many then stand on the left, along the tree's right edge.
fn path_shape(index: u64, last: u64) -> (usize, usize) {
    let inner = u64::BITS - (index ^ last).leading_zeros();
    (inner as usize, index.checked_shr(inner).unwrap_or(0).count_ones() as usize)
}

fn sibling_is_left(index: u64, inner: usize, step: usize) -> bool {
    step >= inner || (index >> step) & 1 == 1
}

impl Merkle {
    /// The root that `path` leads to from `leaf` (RFC 9162, 2.1.3.2); undoes [`Merkle::path`].
    /// `None` unless `index < size` and the path has exactly the length that those two fix.
    pub fn root_from_path(self, leaf: Hash, index: u64, size: u64, path: &[Hash]) -> Option<Hash> {
        if index >= size {
            return None;
        }
        let (inner, edge) = path_shape(index, size - 1);
        (path.len() == inner + edge).then(|| {
            path.iter().enumerate().fold(leaf, |node, (step, sibling)| {
                if sibling_is_left(index, inner, step) {
                    self.node(sibling, &node)
                } else {
                    self.node(&node, sibling)
                }
            })
        })
    }

    /// Whether `proof` shows that `new` extends `old` (RFC 9162, 2.1.4.2); undoes
    /// [`Merkle::consistency`]. Equal heads need an empty proof, and nothing extends size 0.
    pub fn is_consistent(self, old: Head, new: Head, proof: &[Hash]) -> bool {
        if old.size == 0 || old.size >= new.size {
            return old.size > 0 && old == new && proof.is_empty();
        }
        // The proof is the path of the old tree's last peak, and starts with it unless that is the old root.
        let (peak, path) = match proof {
            path if old.size.is_power_of_two() => (old.root, path),
            [peak, path @ ..] => (*peak, path),
            [] => return false,
        };
        let height = old.size.trailing_zeros();
        let index = (old.size - 1) >> height;
        let last = (new.size - 1) >> height;
        let (inner, _) = path_shape(index, last);
        let left_siblings = path.iter().enumerate().filter(|(step, _)| sibling_is_left(index, inner, *step));
        self.root_from_path(peak, index, last + 1, path) == Some(new.root)
            && left_siblings.fold(peak, |node, (_, sibling)| self.node(sibling, &node)) == old.root
    }
}
