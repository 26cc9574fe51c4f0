//! The machine's [`Chain`], over a real RPC.

use alloy::{eips::BlockNumberOrTag, sol_types::SolCall};
use peaklog_prover::{Address, Evidence, Hash, Head, HexBytes, Registration};

use super::machine::{Chain, Quote, StepError};
use crate::{
    chain::{
        registry::{Abi, AnchorRecord, Registry, Roles, log_at},
        rpc::{Account, Block, Mined, Rpc, RpcError},
    },
    store::anchoring::{BlockRef, Job, Stop, Tracked},
};

/// One registration of a log, through one RPC.
#[derive(Clone, Copy)]
pub(super) struct Connection<'a> {
    pub rpc: &'a Rpc,
    pub registration: Registration,
    pub origin: Hash,
}

impl Job {
    /// The address to call and the calldata.
    pub(super) fn call(&self, registry: Address) -> (Address, Vec<u8>) {
        match self {
            Self::Call { to, data } => (*to, data.0.clone()),
            Self::Anchor { log_id, to, proof, .. } => {
                let consistency = proof.iter().map(|hash| (*hash).into()).collect();
                let call = Abi::anchorCall {
                    logId: (*log_id).into(),
                    size: to.size,
                    root: to.root.into(),
                    consistency,
                };
                (registry, call.abi_encode())
            }
        }
    }
}

impl<'a> Connection<'a> {
    /// Stops unless the RPC serves this chain. It is asked before each step, since the node behind a URL can change.
    pub async fn check_chain(&self) -> Result<(), StepError> {
        let expected = self.registration.chain_id;
        let found = self.rpc.chain_id().await?;
        if found == expected { Ok(()) } else { Err(Stop::WrongChain { expected, found }.into()) }
    }

    fn at(&self, block: u64) -> Registry<'a> {
        Registry { rpc: self.rpc, log: log_at(self.registration, self.origin), block }
    }
}

impl Chain for Connection<'_> {
    fn log_id(&self) -> Hash {
        self.registration.log_id(self.origin)
    }

    async fn block(&self, which: BlockNumberOrTag) -> Result<Block, RpcError> {
        self.rpc.block(which).await
    }

    async fn head(&self, block: u64) -> Result<Option<Head>, RpcError> {
        self.at(block).head().await
    }

    async fn roles(&self, block: u64) -> Result<Option<Roles>, RpcError> {
        self.at(block).roles().await
    }

    async fn anchored_at(&self, head: Head, block: u64) -> Result<Option<AnchorRecord>, RpcError> {
        self.at(block).anchored_at(head).await
    }

    async fn evidence(
        &self,
        anchors: &[Tracked],
        earliest: u64,
    ) -> Result<(BlockRef, Vec<Evidence>), RpcError> {
        let slots: Vec<_> =
            anchors.iter().map(|anchor| self.registration.slot(self.origin, anchor.head)).collect();
        let (block, all) = self.rpc.evidence(self.registration.registry, &slots, earliest).await?;
        for (anchor, evidence) in anchors.iter().zip(&all) {
            let checked = evidence.check(&anchor.claim(self.registration), self.origin);
            checked.map_err(|fault| RpcError::Failed(fault.message))?;
        }
        Ok((block.into(), all))
    }

    async fn account(&self, address: Address, block: u64) -> Result<Account, RpcError> {
        self.rpc.account(address, block).await
    }

    async fn receipt(&self, transaction: Hash) -> Result<Option<Mined>, RpcError> {
        self.rpc.receipt(transaction).await
    }

    async fn quote(&self, sender: Address, job: &Job, block: &Block) -> Result<Quote, RpcError> {
        self.simulate(sender, job, block).await
    }

    async fn usual_quote(&self, block: &Block) -> Result<Quote, RpcError> {
        self.price_usual_anchor(block).await
    }

    async fn has_transaction(&self, transaction: Hash) -> Result<bool, RpcError> {
        self.rpc.has_transaction(transaction).await
    }

    async fn send(&self, transaction: &HexBytes) -> Result<(), RpcError> {
        self.rpc.send(transaction).await
    }
}
