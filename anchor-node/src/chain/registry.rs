//! The registry contract, as seen at one block through one RPC.

use alloy::{
    primitives::Bytes,
    rpc::types::TransactionRequest,
    sol,
    sol_types::{SolCall, SolInterface},
};
use peaklog_prover::{Address, Hash, Head, Registration, verify::LogAt};
use serde::Serialize;

use super::rpc::{Rpc, RpcError};

sol!(
    #[sol(all_derives)]
    Abi,
    "registry/abi.json"
);

/// One log in the registry. Every read names the block, so that a node which has not reached it gives an
/// error, and does not answer that an anchor is missing.
#[derive(Clone, Copy)]
pub(crate) struct Registry<'a> {
    pub rpc: &'a Rpc,
    pub log: LogAt,
    pub block: u64,
}

/// What the registry stores for an anchor.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct AnchorRecord {
    /// The time of the block that took it, in Unix seconds.
    pub time: u64,
    /// The size of the anchor before it.
    pub previous_size: u64,
}

/// Who controls a log in the registry.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Roles {
    /// Appoints the writer, and can hand over or retire the log.
    pub owner: Address,
    /// Who has been offered the log.
    pub pending_owner: Option<Address>,
    /// Posts the anchors.
    pub writer: Address,
    /// Whether the log is closed for good.
    pub retired: bool,
    /// The log id that its owner named to go on.
    pub successor: Option<Hash>,
}

impl Registry<'_> {
    /// `None` if the log is not registered.
    pub async fn roles(self) -> Result<Option<Roles>, RpcError> {
        let roles = self.view(Abi::rolesCall { logId: self.log.log_id.into() }).await?;
        Ok(roles.map(|roles| Roles {
            owner: roles.owner.into(),
            pending_owner: Some(roles.pendingOwner.into()).filter(|address| *address != Address::ZERO),
            writer: roles.writer.into(),
            retired: roles.retired,
            successor: Some(roles.successor.into()).filter(|hash| *hash != Hash::ZERO),
        }))
    }

    /// `None` if the log is not registered.
    pub async fn head(self) -> Result<Option<Head>, RpcError> {
        let head = self.view(Abi::headCall { logId: self.log.log_id.into() }).await?;
        Ok(head.map(|head| Head { size: head.size, root: head.root.into() }))
    }

    pub async fn anchored_at(self, Head { size, root }: Head) -> Result<Option<AnchorRecord>, RpcError> {
        let record =
            self.view(Abi::anchoredAtCall { logId: self.log.log_id.into(), size, root: root.into() });
        Ok(record.await?.map(|record| AnchorRecord { time: record.time, previous_size: record.previousSize }))
    }

    /// `None` if the call reverts, or there is no code to call.
    async fn view<C: SolCall>(self, call: C) -> Result<Option<C::Return>, RpcError> {
        let request = request(self.log.registry, call.abi_encode().into());
        match self.rpc.call(&request, self.block).await {
            Err(RpcError::Reverted(_)) => Ok(None),
            Ok(output) if output.is_empty() => Ok(None),
            output => (C::abi_decode_returns_validate(&output?).map(Some))
                .map_err(|_| RpcError::Failed(format!("its answer to {} is unusable", C::SIGNATURE))),
        }
    }
}

/// A call. Clients differ on the name of the field for its data, so it has both.
pub(crate) fn request(to: Address, data: Bytes) -> TransactionRequest {
    TransactionRequest::default().to(to.into()).input(alloy::rpc::types::TransactionInput::both(data))
}

/// Where the log with this origin is found, under this registration.
pub(crate) fn log_at(registration: Registration, origin: Hash) -> LogAt {
    LogAt {
        chain_id: registration.chain_id,
        registry: registration.registry,
        log_id: registration.log_id(origin),
    }
}

/// Explains the registry's revert data in words.
pub(crate) fn revert_reason(data: &[u8]) -> String {
    use Abi::AbiErrors::*;
    match Abi::AbiErrors::abi_decode(data) {
        Ok(NotOwner(error)) => format!("the owner is {:#x}, not {:#x}", error.owner, error.sender),
        Ok(NotWriter(error)) => format!("the writer is {:#x}, not {:#x}", error.writer, error.sender),
        Ok(NotPendingOwner(error)) => format!("the log has not been offered to {:#x}", error.sender),
        Ok(LogRetired(_)) => "the log is retired".into(),
        Ok(UnknownLog(_)) => "the log is not registered".into(),
        Ok(ZeroOwner(_)) => "the owner cannot be the zero address".into(),
        Ok(error) => format!("{error:?}"),
        Err(_) => "it gave no reason".into(),
    }
}
