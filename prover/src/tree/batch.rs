//! Hashing many nodes or commitments at once, on as many keccak lanes as the processor has.

use keccak::{Backend, BackendClosure, Keccak, ParState1600, State1600};

use super::Merkle;
use crate::Hash;

impl Merkle {
    /// Appends to `parents` the node over each whole pair of `children`.
    pub(super) fn parents(self, children: &[Hash], parents: &mut Vec<Hash>) {
        let (pairs, _) = children.as_chunks();
        if self == Self::KECCAK && pairs.len() > 1 {
            Keccak::new().with_backend(Lanes::<true> { pairs, hashes: parents });
        } else {
            parents.extend(pairs.iter().map(|[left, right]| self.node(left, right)));
        }
    }
}

/// [`commit`](crate::commit) of each salt and digest.
pub(crate) fn commitments(pairs: &[[Hash; 2]]) -> Vec<Hash> {
    let mut hashes = Vec::new();
    Keccak::new().with_backend(Lanes::<false> { pairs, hashes: &mut hashes });
    hashes
}

/// Appends the hash of each pair. That of a `NODE` has the byte 0x01 in front.
struct Lanes<'a, const NODE: bool> {
    pairs: &'a [[Hash; 2]],
    hashes: &'a mut Vec<Hash>,
}

impl<const NODE: bool> BackendClosure for Lanes<'_, NODE> {
    #[inline(always)]
    fn call_once<B: Backend>(self) {
        let permute = B::get_par_f1600();
        let mut states = ParState1600::<B>::default();
        self.hashes.reserve(self.pairs.len());
        for pairs in self.pairs.chunks(states.len()) {
            states.iter_mut().zip(pairs).for_each(|(state, pair)| absorb::<NODE>(state, pair));
            permute(&mut states);
            self.hashes.extend(states[..pairs.len()].iter().map(squeeze));
        }
    }
}

/// At most 65 bytes fit one block of 136: the message, keccak's padding byte 0x01, and the block's
/// last bit.
#[inline(always)]
fn absorb<const NODE: bool>(state: &mut State1600, [left, right]: &[Hash; 2]) {
    let mut block = [0; 72];
    let at = usize::from(NODE);
    block[0] = 1;
    block[at..at + 32].copy_from_slice(&left.0);
    block[at + 32..at + 64].copy_from_slice(&right.0);
    block[at + 64] = 1;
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
