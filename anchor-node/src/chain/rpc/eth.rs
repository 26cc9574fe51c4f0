//! The `eth_` methods in use. Replies are read for the fields needed and no more, since chains add their own.

use alloy::{
    consensus::Header,
    eips::BlockNumberOrTag,
    primitives::{Bytes, U64, U128, U256, keccak256},
    rpc::types::TransactionRequest,
};
use peaklog_prover::{Address, Evidence, Hash, HexBytes};
use serde::{Deserialize, Deserializer, de::IgnoredAny};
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
    #[serde(rename = "baseFeePerGas")]
    pub base_fee: Option<U128>,
}

/// An account, at one block.
#[derive(Clone, Copy, Debug)]
pub struct Account {
    pub address: Address,
    pub nonce: u64,
    /// In wei.
    pub balance: u128,
}

/// What a transaction's receipt says.
#[derive(Clone, Copy, Debug)]
pub struct Mined {
    pub block_number: u64,
    pub block_hash: Hash,
    pub succeeded: bool,
    /// All that the sender paid, in wei.
    pub cost: u128,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Receipt {
    block_number: U64,
    block_hash: Hash,
    status: U64,
    gas_used: U128,
    effective_gas_price: U128,
    // The rest are on OP-stack chains.
    l1_fee: Option<U128>,
    operator_fee_scalar: Option<U128>,
    operator_fee_constant: Option<U128>,
    /// It came with the Jovian fork, which also changed the scale of the operator's fee.
    da_footprint_gas_scalar: Option<IgnoredAny>,
}

impl Receipt {
    fn cost(&self) -> u128 {
        let scaled = self.gas_used.saturating_mul(self.operator_fee_scalar.unwrap_or_default());
        let operator_fee = match self.da_footprint_gas_scalar {
            Some(_) => scaled.saturating_mul(U128::from(100)),
            None => scaled / U128::from(1_000_000),
        };
        let surcharges = [self.l1_fee, Some(operator_fee), self.operator_fee_constant].into_iter().flatten();
        surcharges.fold(self.gas_used.saturating_mul(self.effective_gas_price), U128::saturating_add).to()
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Proof {
    account_proof: Vec<HexBytes>,
    storage_proof: [SlotProof; 1],
}

#[derive(Deserialize)]
struct SlotProof {
    proof: Vec<HexBytes>,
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

    pub async fn estimate_gas(&self, call: &TransactionRequest, block: u64) -> Result<u64> {
        Ok(self.request::<U64>("eth_estimateGas", json!([call, U64::from(block)])).await?.to())
    }

    /// The price per gas that the node expects of the next block, and the tip within it.
    pub async fn prices(&self) -> Result<(u128, u128)> {
        let tip = match self.request::<U128>("eth_maxPriorityFeePerGas", json!([])).await {
            Err(RpcError::Refused(_)) => U128::ZERO,
            tip => tip?,
        };
        Ok((self.request::<U128>("eth_gasPrice", json!([])).await?.to(), tip.to()))
    }

    pub async fn has_code(&self, address: Address, block: u64) -> Result<bool> {
        Ok(!self.request::<Bytes>("eth_getCode", json!([address, U64::from(block)])).await?.is_empty())
    }

    pub async fn account(&self, address: Address, block: u64) -> Result<Account> {
        let at = json!([address, U64::from(block)]);
        let nonce: U64 = self.request("eth_getTransactionCount", at.clone()).await?;
        let balance: U256 = self.request("eth_getBalance", at).await?;
        Ok(Account { address, nonce: nonce.to(), balance: balance.saturating_to() })
    }

    pub async fn send(&self, transaction: &HexBytes) -> Result<()> {
        self.request::<IgnoredAny>("eth_sendRawTransaction", json!([transaction])).await.map(|_| ())
    }

    pub async fn receipt(&self, transaction: Hash) -> Result<Option<Mined>> {
        let receipt: Option<Receipt> =
            self.request("eth_getTransactionReceipt", json!([transaction])).await?;
        Ok(receipt.map(|receipt| Mined {
            block_number: receipt.block_number.to(),
            block_hash: receipt.block_hash,
            succeeded: receipt.status == 1,
            cost: receipt.cost(),
        }))
    }

    /// The header of a block, and the unchecked proof of one storage slot in it.
    pub async fn evidence(&self, account: Address, slot: Hash, number: u64, hash: Hash) -> Result<Evidence> {
        let proof = self.request("eth_getProof", json!([account, [slot], U64::from(number)])).await?;
        let Proof { account_proof, storage_proof: [SlotProof { proof: storage_proof }] } = proof;
        Ok(Evidence { header: self.header(number, hash).await?, account_proof, storage_proof })
    }

    /// A block's header in RLP. Few RPCs give raw headers, so it is encoded here from the block's fields. If a
    /// fork has added a field that is unknown here, the hash does not match, and the raw header is asked for.
    async fn header(&self, number: u64, hash: Hash) -> Result<HexBytes> {
        let fits = |rlp: &Vec<u8>| keccak256(rlp) == hash.0;
        let header = self.request::<Header>("eth_getBlockByNumber", json!([U64::from(number), false])).await;
        if let Some(rlp) = header.ok().map(alloy::rlp::encode).filter(fits) {
            return Ok(HexBytes(rlp));
        }
        let raw = self.request::<HexBytes>("debug_getRawHeader", json!([U64::from(number)])).await.ok();
        let unfit = || RpcError::Failed(format!("its header of block {number} does not give the hash"));
        raw.filter(|raw| fits(&raw.0)).ok_or_else(unfit)
    }
}
