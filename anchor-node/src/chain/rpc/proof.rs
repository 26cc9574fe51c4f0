//! Storage proofs, and the header that they lead to.
//!
//! Some nodes prove only their newest block. On a chain that makes a block every 200 ms, any block number
//! that we could name is out of date when the request arrives. So the proof is asked for at `latest`, and
//! its block is found afterwards: it is the one whose state root is the hash of the proof's first node.

use alloy::{
    consensus::Header,
    primitives::{U64, keccak256},
};
use peaklog_prover::{Address, Evidence, Hash, HexBytes};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Block, Rpc, RpcError, unusable};

/// How many blocks a chain may make while a proof is asked for. At five a second, that outlasts the
/// default timeout of a request.
const MAX_NEWER_BLOCKS: u64 = 128;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct AccountProof {
    account_proof: Vec<HexBytes>,
    storage_proof: Vec<SlotProof>,
}

#[derive(Deserialize)]
struct SlotProof {
    proof: Vec<HexBytes>,
}

impl Rpc {
    /// Evidence for each of an account's `slots`, and the one block that all of it is from. That block's
    /// number is at least `earliest`. The proofs are not checked here.
    pub async fn evidence(
        &self,
        account: Address,
        slots: &[Hash],
        earliest: u64,
    ) -> Result<(Block, Vec<Evidence>), RpcError> {
        let newest = self.block(alloy::eips::BlockNumberOrTag::Latest).await?.number;
        let proof: AccountProof = self.request("eth_getProof", json!([account, slots, "latest"])).await?;
        let first_node = proof.account_proof.first().filter(|_| proof.storage_proof.len() == slots.len());
        let state_root = keccak256(&first_node.ok_or_else(|| unusable("eth_getProof"))?.0).into();
        let (block, fields) = self.block_with_state(state_root, newest.max(earliest)).await?;
        let header = self.header(&block, &fields).await?;
        let evidence = proof.storage_proof.into_iter().map(|slot| Evidence {
            header: header.clone(),
            account_proof: proof.account_proof.clone(),
            storage_proof: slot.proof,
        });
        Ok((block, evidence.collect()))
    }

    /// The first block from number `from` on that has this state root, and all of its fields.
    async fn block_with_state(&self, state_root: Hash, from: u64) -> Result<(Block, Value), RpcError> {
        for number in from..=from.saturating_add(MAX_NEWER_BLOCKS) {
            let fields: Value =
                match self.request("eth_getBlockByNumber", json!([U64::from(number), false])).await {
                    // Nodes answer in either way for a block that they do not have yet.
                    Ok(Value::Null) | Err(RpcError::Refused(_)) => break,
                    fields => fields?,
                };
            if Hash::deserialize(&fields["stateRoot"]).is_ok_and(|root| root == state_root) {
                let block = Block::deserialize(&fields).map_err(|_| unusable("eth_getBlockByNumber"))?;
                return Ok((block, fields));
            }
        }
        Err(RpcError::Failed("its proof does not prove the state of any recent block".into()))
    }

    /// A block's header in RLP. Few RPCs give raw headers, so it is encoded here from the block's fields. If a
    /// chain has added a field that is unknown here, the hash does not match, and the raw header is asked for.
    async fn header(&self, block: &Block, fields: &Value) -> Result<HexBytes, RpcError> {
        let gives_hash = |rlp: &Vec<u8>| keccak256(rlp) == block.hash.0;
        if let Some(rlp) = Header::deserialize(fields).ok().map(alloy::rlp::encode).filter(gives_hash) {
            return Ok(HexBytes(rlp));
        }
        let raw = self.request::<HexBytes>("debug_getRawHeader", json!([U64::from(block.number)])).await.ok();
        let unfit =
            || RpcError::Failed(format!("its header of block {} does not give the hash", block.number));
        raw.filter(|raw| gives_hash(&raw.0)).ok_or_else(unfit)
    }
}
