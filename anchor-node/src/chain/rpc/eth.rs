//! The `eth_` methods in use. Replies are read for the fields needed and no more, since chains add their own.

use alloy::{
    eips::BlockNumberOrTag,
    primitives::{Bytes, U64},
    rpc::types::TransactionRequest,
};
use peaklog_prover::Hash;
use serde::{Deserialize, Deserializer};
use serde_json::json;

use super::{Rpc, RpcError};

type Result<T> = std::result::Result<T, RpcError>;

/// What matters of a block's header.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
pub struct Block {
    #[serde(deserialize_with = "quantity")]
    pub number: u64,
    pub hash: Hash,
    #[serde(rename = "timestamp", deserialize_with = "quantity")]
    pub time: u64,
}

fn quantity<'de, D: Deserializer<'de>>(from: D) -> std::result::Result<u64, D::Error> {
    U64::deserialize(from).map(|value| value.to())
}

impl Rpc {
    pub async fn chain_id(&self) -> Result<u64> {
        Ok(self.request::<U64>("eth_chainId", json!([])).await?.to())
    }

    pub async fn block(&self, which: impl Into<BlockNumberOrTag>) -> Result<Block> {
        let which = which.into();
        let block: Option<Block> = self.request("eth_getBlockByNumber", json!([which, false])).await?;
        block.ok_or_else(|| RpcError::Refused(format!("it has no block {which}")))
    }

    pub async fn call(&self, call: &TransactionRequest, block: u64) -> Result<Bytes> {
        self.request("eth_call", json!([call, U64::from(block)])).await
    }
}
