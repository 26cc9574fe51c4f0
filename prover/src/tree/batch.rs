//! Hashing many nodes at once, on as many keccak lanes as the processor has.

use keccak::{Backend, BackendClosure, Keccak, ParState1600, State1600};

use super::Merkle;
use crate::Hash;

impl Merkle {
    /// Appends to `parents` the node over each whole pair of `children`.
    pub(super) fn parents(self, children: &[Hash], parents: &mut Vec<Hash>) {
        let (pairs, _) = children.as_chunks();
        if self == Self::KECCAK && pairs.len() > 1 {
            Keccak::new().with_backend(Lanes { pairs, parents });
        } else {
            parents.extend(pairs.iter().map(|[left, right]| self.node(left, right)));
        }
    }
}

struct Lanes<'a> {
    pairs: &'a [[Hash; 2]],
    parents: &'a mut Vec<Hash>,
}

impl BackendClosure for Lanes<'_> {
    #[inline(always)]
    fn call_once<B: Backend>(self) {
        let permute = B::get_par_f1600();
        let mut states = ParState1600::<B>::default();
        self.parents.reserve(self.pairs.len());
        for pairs in self.pairs.chunks(states.len()) {
            states.iter_mut().zip(pairs).for_each(|(state, pair)| absorb(state, pair));
            permute(&mut states);
            self.parents.extend(states[..pairs.len()].iter().map(squeeze));
        }
    }
}

/// A node's 65 bytes fit one block of 136: the message, keccak's padding byte 0x01, and the block's
/// last bit.
#[inline(always)]
fn absorb(state: &mut State1600, [left, right]: &[Hash; 2]) {
    let mut block = [0; 72];
    block[0] = 1;
    block[1..33].copy_from_slice(&left.0);
    block[33..65].copy_from_slice(&right.0);
    block[65] = 1;
    *state = [0; 25];
    state.iter_mut().zip(block.as_chunks().0).for_each(|(lane, bytes)| *lane = u64::from_le_bytes(*bytes));
    state[16] = 1 << 63;
}

#[inline(always)]
fn squeeze(state: &State1600) -> Hash {
    let mut hash = Hash::ZERO;
    hash.0.as_chunks_mut().0.iter_mut().zip(state).for_each(|(bytes, lane)| *bytes = lane.to_le_bytes());
    hash
}
