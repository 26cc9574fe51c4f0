//! The entries of a log, and their leaves.

use std::{fmt, str::FromStr};

use serde::{Deserialize, Serialize};

use crate::{
    Algorithm, Capsule, Fault, Hash, Hex, Json, MemberHead, Signed,
    json::{Shape, later_than_us},
};

/// `keccak256(salt || digest)`, which hides the digest from anyone without the salt.
pub fn commit(salt: &Hash, digest: &Hash) -> Hash {
    Algorithm::Keccak256.hash(&[&salt.0, &digest.0])
}

/// How a stamp's digest was made.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum StampKind {
    /// BLAKE3 of the bytes.
    #[default]
    Blake3 = 1,
    /// SHA-256 of the bytes.
    Sha256 = 2,
    /// keccak256 of the bytes.
    Keccak256 = 3,
    /// BLAKE3 of a JSON document's canonical form, so that its layout does not matter.
    Json = 4,
}

impl StampKind {
    /// Every kind.
    pub const ALL: &[Self] = &[Self::Blake3, Self::Sha256, Self::Keccak256, Self::Json];

    /// The name in files and on the command line.
    pub fn name(self) -> &'static str {
        ["blake3", "sha256", "keccak256", "json"][self as usize - 1]
    }

    /// The hash of the raw bytes, for the kinds that can be streamed. For `json` use [`Json::digest`].
    pub fn algorithm(self) -> Option<Algorithm> {
        match self {
            Self::Blake3 => Some(Algorithm::Blake3),
            Self::Sha256 => Some(Algorithm::Sha256),
            Self::Keccak256 => Some(Algorithm::Keccak256),
            Self::Json => None,
        }
    }
}

impl FromStr for StampKind {
    type Err = Fault;

    fn from_str(name: &str) -> Result<Self, Fault> {
        let known = Self::ALL.iter().find(|kind| kind.name() == name);
        known.copied().ok_or_else(|| later_than_us(format_args!("the kind {name:?}")))
    }
}

impl fmt::Display for StampKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl Shape for StampKind {
    fn read(json: &Json) -> Result<Self, Fault> {
        String::read(json)?.parse()
    }
}

/// A digest, and the salt that hides it in the log.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Stamp {
    /// How the digest was made.
    pub kind: StampKind,
    /// The digest of the record.
    pub digest: Hash,
    /// 32 bytes that nobody else can predict.
    pub salt: Hash,
    /// The random bytes that give `salt` together with the log's origin. They bind the stamp to its log.
    /// Stamps that release 0.1.0 made have none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub nonce: Option<Hash>,
}

impl Stamp {
    /// A stamp that is bound to no log, so that another keeper can pass it off as their own.
    pub fn new(kind: StampKind, digest: Hash, salt: Hash) -> Self {
        Self { kind, digest, salt, nonce: None }
    }

    /// A stamp for the log with this origin alone. `nonce` is 32 random bytes.
    pub fn bound(kind: StampKind, digest: Hash, origin: Hash, nonce: Hash) -> Self {
        Self { kind, digest, salt: bound_salt(origin, nonce), nonce: Some(nonce) }
    }

    /// [`Stamp::bound`] of each kind, digest and nonce, several at a time.
    #[doc(hidden)]
    pub fn bound_all(origin: Hash, parts: &[(StampKind, Hash, Hash)]) -> Vec<Self> {
        let pairs: Vec<_> = parts.iter().map(|&(_, _, nonce)| [origin, nonce]).collect();
        let salted = parts.iter().zip(crate::tree::commitments(&pairs));
        salted.map(|(&(kind, digest, nonce), salt)| Self { kind, digest, salt, nonce: Some(nonce) }).collect()
    }

    /// Whether it has a nonce that gives its salt under this origin.
    pub fn is_bound_to(&self, origin: Hash) -> bool {
        self.nonce.is_some_and(|nonce| bound_salt(origin, nonce) == self.salt)
    }
}

/// `keccak256(origin || nonce)`.
fn bound_salt(origin: Hash, nonce: Hash) -> Hash {
    Algorithm::Keccak256.hash(&[&origin.0, &nonce.0])
}

impl Shape for Stamp {
    fn read(json: &Json) -> Result<Self, Fault> {
        Ok(Self {
            kind: json.field("kind")?,
            digest: json.field("digest")?,
            salt: json.field("salt")?,
            nonce: json.optional("nonce")?,
        })
    }
}

/// What an entry is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Kind {
    /// A file, a JSON document or a bare digest.
    Stamp(StampKind),
    /// The genesis, or a change of keys.
    Statement,
    /// The signed summary of a run.
    Capsule,
    /// In a hub: the size and root of a member's log.
    Head,
}

impl Kind {
    /// The byte that stands for it in a leaf.
    pub fn byte(self) -> u8 {
        match self {
            Self::Stamp(kind) => kind as u8,
            Self::Statement => 16,
            Self::Capsule => 17,
            Self::Head => 18,
        }
    }

    /// Undoes [`Kind::byte`].
    pub fn from_byte(byte: u8) -> Option<Self> {
        let stamps = StampKind::ALL.iter().copied().map(Self::Stamp);
        stamps.chain([Self::Statement, Self::Capsule, Self::Head]).find(|kind| kind.byte() == byte)
    }
}

/// All that the log's tree knows of a record.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Entry {
    /// What it is.
    pub kind: Kind,
    /// The hash that binds it.
    pub commitment: Hash,
}

impl Entry {
    /// The entry of a stamp.
    pub fn stamp(stamp: &Stamp) -> Self {
        Self { kind: Kind::Stamp(stamp.kind), commitment: commit(&stamp.salt, &stamp.digest) }
    }

    /// [`Entry::stamp`] of each, several at a time.
    #[doc(hidden)]
    pub fn stamps(stamps: &[Stamp]) -> Vec<Self> {
        let pairs: Vec<_> = stamps.iter().map(|stamp| [stamp.salt, stamp.digest]).collect();
        let entry = |(stamp, commitment): (&Stamp, _)| Self { kind: Kind::Stamp(stamp.kind), commitment };
        stamps.iter().zip(crate::tree::commitments(&pairs)).map(entry).collect()
    }

    /// The entry of the statement whose envelope has this hash.
    pub fn statement(envelope_hash: Hash) -> Self {
        Self { kind: Kind::Statement, commitment: envelope_hash }
    }

    /// The entry of a capsule. Count and root stand beside the envelope's hash so that a contract can
    /// follow an event's path without reading JSON.
    pub fn capsule(capsule: &Signed<Capsule>) -> Self {
        let parts: [&[u8]; 3] = [&capsule.count.to_be_bytes(), &capsule.root.0, &capsule.hash_of().0];
        Self { kind: Kind::Capsule, commitment: Algorithm::Keccak256.hash(&parts) }
    }

    /// The entry of a member's head in a hub.
    pub fn head(head: &MemberHead) -> Self {
        let parts: [&[u8]; 4] =
            [&head.origin.0, &head.generation.to_be_bytes(), &head.size.to_be_bytes(), &head.root.0];
        Self { kind: Kind::Head, commitment: Algorithm::Keccak256.hash(&parts) }
    }

    /// `BLAKE3(0x00 || kind || commitment)`.
    pub fn leaf(&self) -> Hash {
        let mut input = [0; 34];
        input[1] = self.kind.byte();
        input[2..].copy_from_slice(&self.commitment.0);
        Hex(blake3::hash(&input).into())
    }
}
