//! Where the registry contract stands, and how it names what it stores.

use std::sync::LazyLock;

use serde::{Deserialize, Serialize};

use crate::{Address, Algorithm, Hash, Head};

/// A released contract: the address that the standard CREATE2 deployer gives its creation code.
///
/// Only the address earns trust. The same runtime code elsewhere may have had its storage filled
/// with false times by a hostile constructor.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[non_exhaustive]
pub struct Release {
    /// Its address, on every chain.
    pub address: Address,
    /// keccak256 of its runtime code.
    pub code_hash: Hash,
}

impl Release {
    /// The registry that this release deploys.
    pub fn current() -> Self {
        static CURRENT: LazyLock<Release> = LazyLock::new(|| {
            serde_json::from_str(include_str!("../registry.json")).expect("script/artifacts writes this file")
        });
        *CURRENT
    }

    /// The contract `Proofs`, which dates bound stamps and the records of a hub's members. It stores
    /// nothing, and reads [`Release::current`].
    pub fn proofs() -> Self {
        static PROOFS: LazyLock<Release> = LazyLock::new(|| {
            serde_json::from_str(include_str!("../proofs.json")).expect("script/artifacts writes this file")
        });
        *PROOFS
    }
}

/// One registration of a log, in one registry on one chain.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Registration {
    /// The chain.
    pub chain_id: u64,
    /// The contract.
    pub registry: Address,
    /// The account that called `createLog`.
    pub creator: Address,
    /// It rises each time that the log starts over there.
    pub generation: u64,
}

impl Registration {
    /// The registry's name for the log with this origin. Always derive it; never take it from a file.
    pub fn log_id(&self, origin: Hash) -> Hash {
        let chain_id = self.chain_id.to_be_bytes();
        let generation = self.generation.to_be_bytes();
        hash_words(&[&chain_id, &self.registry.0, &self.creator.0, &origin.0, &generation])
    }

    /// The storage slot of the anchor of `head`. It holds `time | previousSize << 64`.
    pub fn slot(&self, origin: Hash, head: Head) -> Hash {
        let key = hash_words(&[&self.log_id(origin).0, &head.size.to_be_bytes(), &head.root.0]);
        hash_words(&[&key.0, &[0]])
    }
}

/// `keccak256(abi.encode(...))` of unsigned values.
pub(crate) fn hash_words(values: &[&[u8]]) -> Hash {
    let padded: Vec<&[u8]> = values.iter().flat_map(|value| [&Hash::ZERO.0[value.len()..], value]).collect();
    Algorithm::Keccak256.hash(&padded)
}
