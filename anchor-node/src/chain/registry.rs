//! The registry contract, as seen at one block through one RPC.

use alloy::{
    primitives::{B256, Bytes, U256, keccak256},
    rpc::types::{TransactionInput, TransactionRequest},
    sol,
    sol_types::{SolCall, SolInterface, SolValue},
};
use peaklog_prover::{Address, Hash, Head, Registration, verify::LogAt};
use serde::Serialize;

use super::rpc::{Rpc, RpcError};

sol!(
    #[sol(all_derives)]
    Abi,
    "registry/abi.json"
);

/// The storage slots of the registry's two mappings.
const ANCHORS_SLOT: u64 = 0;
const LOGS_SLOT: u64 = 1;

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
        let roles = self.view(Abi::rolesCall { logId: self.log.log_id.into() }, self.log_slot()).await?;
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
        let head = self.view(Abi::headCall { logId: self.log.log_id.into() }, self.log_slot()).await?;
        Ok(head.map(|head| Head { size: head.size, root: head.root.into() }))
    }

    pub async fn anchored_at(self, Head { size, root }: Head) -> Result<Option<AnchorRecord>, RpcError> {
        let call = Abi::anchoredAtCall { logId: self.log.log_id.into(), size, root: root.into() };
        let key = keccak256((call.logId, size, call.root).abi_encode());
        let record = self.view(call, mapping_slot(key, ANCHORS_SLOT));
        Ok(record.await?.map(|record| AnchorRecord { time: record.time, previous_size: record.previousSize }))
    }

    /// The first storage slot of the log's record, which is never zero once the log is registered.
    fn log_slot(self) -> Hash {
        mapping_slot(self.log.log_id.into(), LOGS_SLOT)
    }

    /// Calls a view that reverts if the record in `slot` is missing, and returns `None` if it is.
    ///
    /// A missing record can make a verdict `invalid`, and nodes report reverts in many ways. So an error is
    /// never taken to mean that the record is missing. Only an empty slot is.
    async fn view<C: SolCall>(self, call: C, slot: Hash) -> Result<Option<C::Return>, RpcError> {
        let request = request(self.log.registry, call.abi_encode().into());
        let failure = match self.rpc.call(&request, self.block).await {
            Ok(output) => match C::abi_decode_returns_validate(&output) {
                Ok(record) => return Ok(Some(record)),
                // An address without code returns nothing.
                Err(_) => RpcError::Failed(format!("its answer to {} is unusable", C::SIGNATURE)),
            },
            Err(error @ (RpcError::Failed(_) | RpcError::Busy(_))) => return Err(error),
            Err(error) => error,
        };
        if self.rpc.is_slot_empty(self.log.registry, slot, self.block).await? {
            Ok(None)
        } else {
            Err(failure)
        }
    }
}

/// Where Solidity keeps the value for `key`, in the mapping at slot `mapping`.
fn mapping_slot(key: B256, mapping: u64) -> Hash {
    keccak256((key, U256::from(mapping)).abi_encode()).into()
}

/// A call. Its bytes go in `data`, which every node reads. Some ignore `input`, and some refuse both at once.
pub(crate) fn request(to: Address, data: Bytes) -> TransactionRequest {
    TransactionRequest::default().to(to.into()).input(TransactionInput { input: None, data: Some(data) })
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
