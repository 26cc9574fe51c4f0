//! The three hash functions of the format.

use std::io;

use serde::Serialize;
use sha2::Digest as _;
use tiny_keccak::Hasher as _;

use crate::{Code, Fault, Hash, Hex, Json, json::Shape};

/// A 256-bit hash function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Algorithm {
    /// BLAKE3.
    Blake3,
    /// SHA-256.
    Sha256,
    /// Ethereum's keccak, which pads differently from SHA3-256.
    Keccak256,
}

impl Algorithm {
    /// The hash of `parts`, joined.
    #[inline]
    pub fn hash(self, parts: &[&[u8]]) -> Hash {
        match self {
            Self::Blake3 => absorb(blake3::Hasher::new(), parts),
            Self::Sha256 => absorb(sha2::Sha256::new(), parts),
            Self::Keccak256 => absorb(tiny_keccak::Keccak::v256(), parts),
        }
    }

    /// A hasher for input of any length.
    pub fn hasher(self) -> Hasher {
        Hasher(match self {
            Self::Blake3 => Box::new(blake3::Hasher::new()),
            Self::Sha256 => Box::new(sha2::Sha256::new()),
            Self::Keccak256 => Box::new(tiny_keccak::Keccak::v256()),
        })
    }
}

impl Shape for Algorithm {
    fn read(json: &Json) -> Result<Self, Fault> {
        match String::read(json)?.as_str() {
            "blake3" => Ok(Self::Blake3),
            "sha256" => Ok(Self::Sha256),
            "keccak256" => Ok(Self::Keccak256),
            other => {
                Err(Code::UnknownAlgorithm.because(format!("this verifier has no hash named {other:?}")))
            }
        }
    }
}

/// A hash in progress. Write to it, then call [`Hasher::finish`].
pub struct Hasher(Box<dyn State + Send>);

impl Hasher {
    /// The hash of all that was written.
    pub fn finish(mut self) -> Hash {
        self.0.finish()
    }
}

impl io::Write for Hasher {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.absorb(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

trait State {
    fn absorb(&mut self, bytes: &[u8]);
    fn finish(&mut self) -> Hash;
}

#[inline]
fn absorb(mut state: impl State, parts: &[&[u8]]) -> Hash {
    parts.iter().for_each(|part| state.absorb(part));
    state.finish()
}

impl State for blake3::Hasher {
    fn absorb(&mut self, bytes: &[u8]) {
        self.update(bytes);
    }

    fn finish(&mut self) -> Hash {
        Hex(self.finalize().into())
    }
}

impl State for sha2::Sha256 {
    fn absorb(&mut self, bytes: &[u8]) {
        self.update(bytes);
    }

    fn finish(&mut self) -> Hash {
        Hex(self.finalize_reset().into())
    }
}

impl State for tiny_keccak::Keccak {
    fn absorb(&mut self, bytes: &[u8]) {
        self.update(bytes);
    }

    fn finish(&mut self) -> Hash {
        let mut hash = Hash::ZERO;
        self.clone().finalize(&mut hash.0);
        hash
    }
}
