//! Offline evidence: a block header, and an EIP-1186 proof of one storage slot under it.

use alloy_primitives::{B256, Bytes, U256, keccak256};
use alloy_rlp::{Decodable, Header, PayloadView};
use alloy_trie::{Nibbles, TrieAccount, nodes::TrieNode, proof::verify_proof};
use serde::Serialize;

use crate::{
    Address, Anchor, Code, Fault, Hash, Hex, HexBytes, Json, Release,
    fault::require,
    json::{Shape, deserialize_by_shape},
};

/// What ties an anchor to one block hash.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Evidence {
    /// The RLP of a final block's header.
    pub header: HexBytes,
    /// The trie nodes from the header's state root to the registry's account.
    pub account_proof: Vec<HexBytes>,
    /// The trie nodes from the account's storage root to the anchor's slot.
    pub storage_proof: Vec<HexBytes>,
}

/// What a header says of its block.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Block {
    /// Its hash.
    pub hash: Hash,
    /// Its height.
    pub number: u64,
    /// Its time, in Unix seconds.
    pub time: u64,
    #[serde(skip)]
    state_root: B256,
}

/// What evidence shows to be stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Slot {
    /// keccak256 of the account's code.
    pub code_hash: Hash,
    /// The slot's value, which is not zero.
    pub value: Hash,
}

fn mismatch(what: &str) -> Fault {
    Code::AnchorMismatch.because(format!("the evidence {what}"))
}

impl Evidence {
    /// The hash of the header: the one thing that a verifier must look up elsewhere.
    pub fn block_hash(&self) -> Hash {
        keccak256(&self.header.0).into()
    }

    /// Reads the header. Fields that later forks add at its end are passed over.
    pub fn block(&self) -> Result<Block, Fault> {
        let read = || {
            let mut rest = &self.header.0[..];
            let PayloadView::List(fields) = Header::decode_raw(&mut rest).ok()? else { return None };
            let state_root = fields.get(3)?;
            let number = fields.get(8)?;
            let time = fields.get(11)?;
            let state_root = decode(state_root)?;
            let number = decode(number)?;
            let time = decode(time)?;
            rest.is_empty().then(|| Block { hash: self.block_hash(), number, time, state_root })
        };
        read().ok_or_else(|| mismatch("has no block header"))
    }

    /// Whether `account_proof` leads from the header to this account.
    #[doc(hidden)]
    pub fn proves_account(&self, account: Address) -> bool {
        let follow = |state_root| proven::<TrieAccount>(state_root, &account.0, &self.account_proof);
        self.block().is_ok_and(|block| follow(block.state_root).is_some())
    }

    /// Follows both proofs from the header to `slot` of `account`.
    #[doc(hidden)]
    pub fn slot(&self, account: Address, slot: Hash) -> Result<Slot, Fault> {
        let account: TrieAccount = proven(self.block()?.state_root, &account.0, &self.account_proof)
            .ok_or_else(|| mismatch("does not prove the registry's account"))?;
        let value: U256 = proven(account.storage_root, &slot.0, &self.storage_proof)
            .ok_or_else(|| mismatch("does not prove the anchor's storage slot"))?;
        Ok(Slot { code_hash: account.code_hash.into(), value: Hex(value.to_be_bytes()) })
    }

    /// Checks that in this block the registry held `anchor`, for the log with this origin. Whether the
    /// block and the registry's address deserve trust is the caller's question.
    pub fn check(&self, anchor: &Anchor, origin: Hash) -> Result<(), Fault> {
        self.previous_size(anchor, origin).map(drop)
    }

    /// As [`Evidence::check`], and returns the size of the head that `anchor` extended.
    pub(crate) fn previous_size(&self, anchor: &Anchor, origin: Hash) -> Result<u64, Fault> {
        let slot = self.slot(anchor.registry, anchor.registration().slot(origin, anchor.tree()))?;
        if slot.code_hash != Release::current().code_hash {
            return Err(mismatch("is of an account whose code is not the registry's"));
        }
        let value = U256::from_be_bytes(slot.value.0);
        let held: u64 = value.wrapping_to();
        require(held == anchor.time, Code::AnchorMismatch, || {
            format!("the anchor claims time {}, but the evidence proves {held}", anchor.time)
        })?;
        Ok(value.wrapping_shr(64).wrapping_to())
    }
}

fn decode<T: Decodable>(rlp: &[u8]) -> Option<T> {
    alloy_rlp::decode_exact(rlp).ok()
}

/// The value under `key` in the trie with this root, if `proof` shows one.
fn proven<T: Decodable>(root: B256, key: &[u8], proof: &[HexBytes]) -> Option<T> {
    let TrieNode::Leaf(leaf) = decode(&proof.last()?.0)? else { return None };
    let nodes: Vec<Bytes> = proof.iter().map(|node| node.0.clone().into()).collect();
    verify_proof(root, Nibbles::unpack(keccak256(key)), Some(leaf.value.clone()), &nodes).ok()?;
    decode(&leaf.value)
}

impl Shape for Evidence {
    fn read(json: &Json) -> Result<Self, Fault> {
        Ok(Self {
            header: json.field("header")?,
            account_proof: json.field("account_proof")?,
            storage_proof: json.field("storage_proof")?,
        })
    }
}

deserialize_by_shape!(Evidence);
