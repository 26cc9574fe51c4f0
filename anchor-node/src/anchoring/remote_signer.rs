//! A wallet whose key is not on this machine. Another service signs, such as Web3Signer or Clef in front
//! of a KMS or an HSM.

use std::{sync::Arc, time::Duration};

use alloy::{
    consensus::{SignableTransaction, Signed, TxEip1559, TxEnvelope},
    eips::Decodable2718,
    primitives::{U64, U128},
};
use peaklog_prover::Address;
use secrecy::SecretString;
use serde_json::json;

use crate::{
    ErrorKind, Result,
    chain::rpc::{Rpc, RpcError},
    store::anchoring::Stop,
};

/// One account at a signer.
#[derive(Clone)]
pub(super) struct RemoteSigner {
    pub account: Address,
    rpc: Arc<Rpc>,
}

impl RemoteSigner {
    pub fn new(url: &SecretString, account: Address, timeout: Duration) -> Result<Self> {
        let rpc = Rpc::new(url, timeout).map_err(|_| {
            let message = "the signer's URL is not an http:// or https:// URL";
            ErrorKind::Usage
                .error("bad_signer_url", message)
                .hint("check --signer-url and PEAKLOG_SIGNER_URL")
        })?;
        Ok(Self { account, rpc: Arc::new(rpc) })
    }

    /// Has the transaction signed. What comes back is used only if it is that transaction, by this account.
    pub async fn sign(&self, transaction: TxEip1559) -> Result<Signed<TxEip1559>, Stop> {
        let from = alloy::primitives::Address::from(self.account);
        // Clef refuses an address that lacks the checksum of mixed case.
        let request = json!({
            "from": from.to_checksum(None),
            "to": transaction.to.to().map(|to| to.to_checksum(None)),
            "chainId": U64::from(transaction.chain_id),
            "nonce": U64::from(transaction.nonce),
            "gas": U64::from(transaction.gas_limit),
            "maxFeePerGas": U128::from(transaction.max_fee_per_gas),
            "maxPriorityFeePerGas": U128::from(transaction.max_priority_fee_per_gas),
            "value": transaction.value,
            "data": transaction.input,
        });
        let raw = self.rpc.sign_transaction(&request).await.map_err(|error| match error {
            RpcError::Failed(why) | RpcError::Busy(why) | RpcError::Refused(why) => Stop::SignerFailed(why),
            RpcError::NoSuchMethod(method) => Stop::SignerFailed(format!("it does not offer {method}")),
            RpcError::Reverted(_) => Stop::SignerFailed(error.to_string()),
        })?;

        let mismatch = |how: &str| Stop::SignerMismatch(how.into());
        let Ok(TxEnvelope::Eip1559(signed)) = TxEnvelope::decode_2718_exact(&raw) else {
            return Err(mismatch("is not a signed EIP-1559 transaction"));
        };
        if signed.tx().chain_id != transaction.chain_id {
            return Err(mismatch(&format!("is for chain {}", signed.tx().chain_id)));
        }
        if *signed.tx() != transaction {
            return Err(mismatch("is not the transaction that was asked for"));
        }
        // A signature has two forms, and chains take only the one with the lower `s`.
        let signature = signed.signature().normalized_s();
        if signature.recover_address_from_prehash(&transaction.signature_hash()).ok() != Some(from) {
            return Err(mismatch(&format!("is not signed by {}", self.account)));
        }
        Ok(transaction.into_signed(signature))
    }
}
