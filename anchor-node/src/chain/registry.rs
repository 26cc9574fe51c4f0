//! The registry contract, as seen at one block through one RPC.

use alloy::{
    primitives::{Address, Bytes},
    rpc::types::TransactionRequest,
    sol,
    sol_types::SolCall,
};
use peaklog_prover::{Head, verify::LogAt};

use super::rpc::{Rpc, RpcError};

sol!(
    #[sol(all_derives)]
    Abi,
    "registry/abi.json"
);

/// Every read names the block, so that a node which lags behind it fails instead of saying "missing".
#[derive(Clone, Copy)]
pub(super) struct Registry<'a> {
    pub rpc: &'a Rpc,
    pub log: LogAt,
    pub block: u64,
}

/// What the registry stores for an anchor.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Held {
    pub time: u64,
    pub previous_size: u64,
}

impl Registry<'_> {
    /// `None` if the log is not registered.
    pub async fn head(self) -> Result<Option<Head>, RpcError> {
        let head = self.view(Abi::headCall { logId: self.log.log_id.into() }).await?;
        Ok(head.map(|head| Head { size: head.size, root: head.root.into() }))
    }

    pub async fn anchored_at(self, Head { size, root }: Head) -> Result<Option<Held>, RpcError> {
        let held = self.view(Abi::anchoredAtCall { logId: self.log.log_id.into(), size, root: root.into() });
        Ok(held.await?.map(|held| Held { time: held.time, previous_size: held.previousSize }))
    }

    /// `None` if the call reverts, or there is no code to call.
    async fn view<C: SolCall>(self, call: C) -> Result<Option<C::Return>, RpcError> {
        let request = request(self.log.registry.into(), call.abi_encode().into());
        match self.rpc.call(&request, self.block).await {
            Err(RpcError::Reverted(_)) => Ok(None),
            Ok(output) if output.is_empty() => Ok(None),
            output => (C::abi_decode_returns_validate(&output?).map(Some))
                .map_err(|_| RpcError::Failed(format!("its answer to {} is unusable", C::SIGNATURE))),
        }
    }
}

/// A call. Clients differ on the name of the field for its data, so it has both.
pub(super) fn request(to: Address, data: Bytes) -> TransactionRequest {
    TransactionRequest::default().to(to).input(alloy::rpc::types::TransactionInput::both(data))
}
