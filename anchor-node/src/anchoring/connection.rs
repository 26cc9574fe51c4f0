//! The machine's [`Chain`], over a real RPC.

use alloy::{eips::BlockNumberOrTag, primitives::U256, sol, sol_types::SolCall};
use peaklog_prover::{Address, Evidence, Hash, Head, Hex, HexBytes, Registration};

use super::machine::{Chain, Quote, StepError};
use crate::{
    chain::{
        registry::{Abi, AnchorRecord, Registry, Roles, log_at, request},
        rpc::{Account, Block, Mined, Rpc, RpcError},
    },
    store::anchoring::{BlockRef, Job, Stop, Tracked},
};

/// The predeploy that prices L1 data and the operator's fee on OP-stack chains. Elsewhere it has no code.
const GAS_PRICE_ORACLE: Address = Hex(alloy::hex!("420000000000000000000000000000000000000f"));
/// Stands in for the fields of an unsigned transaction besides its data. Like them, it does not compress.
const ENVELOPE: [u8; 64] = alloy::hex!(
    "8d2f5ae1c7b4903e6f18d2a9c35b7e04f1a6398cd5e27b40a9f36c81de5b7209"
    "4c91e7a3b06d58f2c1e94a7d30b6f8251d9c4e7ab3f06821c5d94e1a7b38f062"
);

sol! {
    function getL1Fee(bytes transaction) returns (uint256);
    function getOperatorFee(uint256 gas) returns (uint256);
}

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

    /// Prices a transaction of this much gas and this data.
    pub async fn price(&self, gas: u64, data: &[u8], block: &Block) -> Result<Quote, RpcError> {
        let base_fee = block.base_fee.ok_or_else(|| RpcError::Failed("its chain lacks EIP-1559".into()))?;
        let (price, tip) = self.rpc.prices().await?;
        let base_fee = price.saturating_sub(tip).max(base_fee.to());
        let surcharge = self.surcharge(gas, data, block.number).await?;
        Ok(Quote { gas, base_fee, tip, surcharge })
    }

    async fn surcharge(&self, gas: u64, data: &[u8], block: u64) -> Result<u128, RpcError> {
        let ask = async |call: Vec<u8>| self.rpc.call(&request(GAS_PRICE_ORACLE, call.into()), block).await;
        let wei =
            |answer: &[u8]| U256::try_from_be_slice(answer).unwrap_or(U256::MAX).saturating_to::<u128>();
        let l1_fee =
            ask(getL1FeeCall { transaction: [&ENVELOPE, data].concat().into() }.abi_encode()).await?;
        if l1_fee.is_empty() {
            return Ok(0);
        }
        match ask(getOperatorFeeCall { gas: U256::from(gas) }.abi_encode()).await {
            // Before the Isthmus fork there is no such function, and no such fee.
            Err(RpcError::Reverted(_)) => Ok(wei(&l1_fee)),
            operator_fee => Ok(wei(&l1_fee).saturating_add(wei(&operator_fee?))),
        }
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

    async fn evidence(&self, anchor: &Tracked, block: BlockRef) -> Result<Evidence, RpcError> {
        let slot = self.registration.slot(self.origin, anchor.head);
        let evidence = self.rpc.evidence(self.registration.registry, slot, block.number, block.hash).await?;
        let checked = evidence.check(&anchor.claim(self.registration), self.origin);
        checked.map(|()| evidence).map_err(|fault| RpcError::Failed(fault.message))
    }

    async fn account(&self, address: Address, block: u64) -> Result<Account, RpcError> {
        self.rpc.account(address, block).await
    }

    async fn receipt(&self, transaction: Hash) -> Result<Option<Mined>, RpcError> {
        self.rpc.receipt(transaction).await
    }

    async fn quote(&self, sender: Address, job: &Job, block: &Block) -> Result<Quote, RpcError> {
        let (to, data) = job.call(self.registration.registry);
        let call = request(to, data.clone().into()).from(sender.into());
        self.price(self.rpc.estimate_gas(&call, block.number).await?, &data, block).await
    }

    async fn send(&self, transaction: &HexBytes) -> Result<(), RpcError> {
        self.rpc.send(transaction).await
    }
}
