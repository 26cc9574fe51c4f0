//! The `eth_` methods in use. Replies are read for the fields needed and no more, since chains add their own.

use alloy::{
    eips::BlockNumberOrTag,
    primitives::{Bytes, U64, U128, U256},
    rpc::types::TransactionRequest,
};
use peaklog_prover::{Address, Hash, HexBytes};
use serde::{Deserialize, Deserializer, de::IgnoredAny};
use serde_json::{Value, json};

use super::{Rpc, RpcError, unusable};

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
    // OP-stack chains add the rest, and Scroll adds the first of them.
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

/// What a signer returns. Web3Signer gives the bytes alone, and geth and Clef give them in an object.
#[derive(Deserialize)]
#[serde(untagged)]
enum Signed {
    Bytes(Bytes),
    Object { raw: Bytes },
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

    /// The price per gas that the node expects of the next block.
    pub async fn gas_price(&self) -> Result<u128> {
        Ok(self.request::<U128>("eth_gasPrice", json!([])).await?.to())
    }

    /// The tip per gas that the node suggests, if it makes such suggestions.
    pub async fn suggested_tip(&self) -> Result<Option<u128>> {
        match self.request::<U128>("eth_maxPriorityFeePerGas", json!([])).await {
            Err(RpcError::NoSuchMethod(_) | RpcError::Refused(_)) => Ok(None),
            tip => Ok(Some(tip?.to())),
        }
    }

    /// Whether a storage slot holds zero, as it also does in an account that does not exist.
    pub async fn is_slot_empty(&self, address: Address, slot: Hash, block: u64) -> Result<bool> {
        let value: String =
            self.request("eth_getStorageAt", json!([address, slot, U64::from(block)])).await?;
        let digits = value.strip_prefix("0x").filter(|digits| !digits.is_empty());
        let value = digits.and_then(|digits| U256::from_str_radix(digits, 16).ok());
        Ok(value.ok_or_else(|| unusable("eth_getStorageAt"))?.is_zero())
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

    /// Whether the node has this transaction, in its pool or in a block.
    pub async fn has_transaction(&self, transaction: Hash) -> Result<bool> {
        let found: Option<IgnoredAny> =
            self.request("eth_getTransactionByHash", json!([transaction])).await?;
        Ok(found.is_some())
    }

    /// Has a signer sign a transaction, and returns the bytes unchecked. Clef has its own name for the method.
    pub async fn sign_transaction(&self, transaction: &Value) -> Result<Bytes> {
        let signed = match self.request("eth_signTransaction", json!([transaction])).await {
            Err(missing @ RpcError::NoSuchMethod(_)) => {
                match self.request("account_signTransaction", json!([transaction])).await {
                    Err(RpcError::NoSuchMethod(_)) => return Err(missing),
                    signed => signed?,
                }
            }
            signed => signed?,
        };
        let (Signed::Bytes(raw) | Signed::Object { raw }) = signed;
        Ok(raw)
    }
}
