//! Unpredictable bytes for salts, nonces, keys and tokens.

use peaklog_prover::Hex;

use crate::{ErrorKind, Result};

/// A stream of random bytes. All come from one seed, so that a whole batch costs one system call.
pub(crate) struct Random(blake3::OutputReader);

impl Random {
    pub fn new() -> Result<Self> {
        let mut seed = [0; 32];
        getrandom::fill(&mut seed).map_err(|error| {
            ErrorKind::Unavailable.error("no_randomness", format!("the system gave no random bytes: {error}"))
        })?;
        Ok(Self(blake3::Hasher::new_keyed(&seed).finalize_xof()))
    }

    pub fn bytes<const N: usize>(&mut self) -> Hex<N> {
        let mut bytes = Hex::ZERO;
        self.0.fill(&mut bytes.0);
        bytes
    }

    /// The same as `count` calls of [`Random::bytes`], but faster, since BLAKE3 fills a large buffer with SIMD.
    pub fn many<const N: usize>(&mut self, count: usize) -> impl Iterator<Item = Hex<N>> + use<N> {
        let mut bytes = vec![[0; N]; count];
        self.0.fill(bytes.as_flattened_mut());
        bytes.into_iter().map(Hex)
    }
}
