//! Proofs from a stream of leaves, with no tree in memory or on disk.

use std::collections::HashMap;

use peaklog_prover::{
    Hash,
    tree::{Merkle, Nodes},
};

use crate::{ErrorKind, Result};

/// The few nodes of a tree that some proofs read, by height and index.
pub(crate) struct WantedNodes {
    nodes: HashMap<(u32, u64), Option<Hash>>,
    /// In the first pass every node is answered with zeros, and only noted as wanted.
    is_first_pass: bool,
}

impl Nodes for WantedNodes {
    type Error = crate::Error;

    fn node(&mut self, height: u32, index: u64) -> Result<Hash> {
        let node = *self.nodes.entry((height, index)).or_default();
        node.or(self.is_first_pass.then_some(Hash::ZERO))
            .ok_or_else(|| ErrorKind::Unavailable.error("log_incomplete", "the log's entries end early"))
    }
}

/// Runs `proofs` on the tree over `leaves`: once to learn which nodes it reads, and again with them.
pub(crate) fn prove<T>(
    leaves: impl Iterator<Item = Result<Hash>>,
    proofs: impl Fn(&mut WantedNodes) -> Result<T>,
) -> Result<T> {
    let mut wanted_nodes = WantedNodes { nodes: HashMap::new(), is_first_pass: true };
    proofs(&mut wanted_nodes)?;
    let mut peaks = Vec::new();
    for (position, leaf) in (0u64..).zip(leaves) {
        let mut node = leaf?;
        for height in 0.. {
            let index = position >> height;
            wanted_nodes.nodes.entry((height, index)).and_modify(|wanted| *wanted = Some(node));
            match peaks.pop_if(|_| index % 2 == 1) {
                Some(left) => node = Merkle::KECCAK.node(&left, &node),
                None => break,
            }
        }
        peaks.push(node);
    }
    wanted_nodes.is_first_pass = false;
    proofs(&mut wanted_nodes)
}

#[cfg(test)]
mod tests {
    use peaklog_prover::{Hex, tree::Mmr};

    use super::*;

    #[test]
    fn streamed_proofs_equal_those_of_a_whole_tree() {
        let leaves: Vec<Hash> = (1..=33).map(|byte| Hex([byte; 32])).collect();
        let tree = Merkle::KECCAK;
        let mut whole = Mmr::new(tree);
        whole.extend(&leaves);
        let stream = || leaves.iter().copied().map(Ok);
        for (old, new) in (1..=33).flat_map(|new| (1..=new).map(move |old| (old, new))) {
            let streamed =
                prove(stream(), |nodes| Ok((tree.head(nodes, old)?, tree.consistency(nodes, old, new)?)));
            let expected =
                (tree.head(&mut whole, old).unwrap(), tree.consistency(&mut whole, old, new).unwrap());
            assert_eq!(streamed.unwrap(), expected);
        }
        assert!(prove(stream(), |nodes| tree.head(nodes, 34)).is_err());
    }
}
