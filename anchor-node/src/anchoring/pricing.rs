//! What a transaction would cost now: its gas by the node's estimate, and the fees that the chain adds.

use alloy::{
    primitives::{B256, U256, keccak256},
    rpc::types::TransactionRequest,
    sol,
    sol_types::SolCall,
};
use peaklog_prover::{Address, Hash, Head, Hex, KnownChain, L1Fee};

use super::{connection::Connection, machine::Quote};
use crate::{
    chain::{
        registry::request,
        rpc::{Block, RpcError},
    },
    store::anchoring::Job,
};

/// The contract that prices L1 data and the operator's fee on OP-stack chains.
const OP_ORACLE: Address = Hex(alloy::hex!("420000000000000000000000000000000000000f"));
/// The contract that prices L1 data on Scroll.
const SCROLL_ORACLE: Address = Hex(alloy::hex!("5300000000000000000000000000000000000002"));
/// An address that has no code, and is no precompile.
const NO_CODE: Address = Hex(alloy::hex!("000000000000000000000000000000000000dead"));

/// The bytes that a transaction has besides its data. The OP stack's oracle adds the signature itself.
const UNSIGNED_OVERHEAD: usize = 64;
const SIGNED_OVERHEAD: usize = UNSIGNED_OVERHEAD + 68;
/// The hashes in the consistency proof of a usual anchor, in a log of a million entries.
const USUAL_PROOF: usize = 20;

const PUSH1: u8 = 0x60;
const SSTORE: u8 = 0x55;
const STOP: u8 = 0x00;

sol! {
    function getL1Fee(bytes transaction) returns (uint256);
    function getOperatorFee(uint256 gas) returns (uint256);
}

/// What a call to the registry does, for pricing it before it can be simulated.
#[derive(Clone, Copy)]
pub(super) struct Work {
    /// How many empty storage slots it fills.
    new_slots: u8,
    /// The gas of the rest: hashing, events, and changing slots that are filled. It is the smaller part.
    other_gas: u64,
}

impl Work {
    pub const CREATE_LOG: Self = Self { new_slots: 3, other_gas: 17_500 };
    const ANCHOR: Self = Self { new_slots: 1, other_gas: 13_500 };
}

/// Hashes that stand in for others. Like real ones, they do not compress.
fn filler() -> impl Iterator<Item = Hash> {
    std::iter::successors(Some(keccak256([])), |hash: &B256| Some(keccak256(hash))).map(Hash::from)
}

/// An anchor of the usual size, which no registry would take.
pub(super) fn usual_anchor() -> Job {
    let mut hashes = filler();
    let mut head = |size| Head { size, root: hashes.next().unwrap_or(Hash::ZERO) };
    let from = head(1_000_000);
    let to = head(1_001_000);
    Job::Anchor { log_id: from.root, from, to, proof: hashes.take(USUAL_PROOF).collect() }
}

impl Connection<'_> {
    /// Runs a call as `sender` without sending it, and prices it.
    pub async fn simulate(&self, sender: Address, job: &Job, block: &Block) -> Result<Quote, RpcError> {
        let (to, data) = job.call(self.registration.registry);
        let call = request(to, data.clone().into()).from(sender.into());
        // Some nodes give an estimate even for a call that reverts.
        self.rpc.call(&call, block.number).await?;
        let gas = self.rpc.estimate_gas(&call, block.number).await?;
        self.price(gas, &data, block).await
    }

    /// Prices an anchor of the usual size. The log need not be registered, nor the registry deployed.
    pub async fn price_usual_anchor(&self, block: &Block) -> Result<Quote, RpcError> {
        let (_, data) = usual_anchor().call(self.registration.registry);
        self.price_work(Work::ANCHOR, &data, block).await
    }

    /// Prices a call that cannot be simulated yet. What a transaction, its data and a new slot cost differs
    /// between chains and forks, so the node is asked: it estimates a plain call, and a program that has the
    /// same data and fills as many slots. The program runs as creation code, whose own cost is taken off.
    pub async fn price_work(&self, work: Work, data: &[u8], block: &Block) -> Result<Quote, RpcError> {
        let estimate = async |call: TransactionRequest| self.rpc.estimate_gas(&call, block.number).await;
        let creation = |code: Vec<u8>| TransactionRequest { to: None, ..request(NO_CODE, code.into()) };
        let fill_slots = (0..work.new_slots).flat_map(|slot| [PUSH1, 1, PUSH1, slot, SSTORE]);
        let program = fill_slots.chain([STOP]).chain(data.iter().copied()).collect();

        let plain_call = estimate(request(NO_CODE, [].into())).await?;
        let with_work = estimate(creation(program)).await?;
        let without_work = estimate(creation(vec![STOP])).await?;
        let gas =
            plain_call.saturating_add(with_work.saturating_sub(without_work)).saturating_add(work.other_gas);
        self.price(gas, data, block).await
    }

    /// Prices a transaction of this much gas and this data.
    async fn price(&self, gas: u64, data: &[u8], block: &Block) -> Result<Quote, RpcError> {
        let no_base_fee = || RpcError::Failed("its chain lacks EIP-1559".into());
        let last_base_fee: u128 = block.base_fee.ok_or_else(no_base_fee)?.to();
        let price = self.rpc.gas_price().await?;
        let tip = self.rpc.suggested_tip().await?.unwrap_or(price.saturating_sub(last_base_fee));
        let base_fee = price.saturating_sub(tip).max(last_base_fee);
        let surcharge = self.surcharge(gas, data, block.number).await?;
        Ok(Quote { gas, base_fee, tip, surcharge })
    }

    /// What the chain charges on top of gas. On an unknown chain, each oracle is tried.
    async fn surcharge(&self, gas: u64, data: &[u8], block: u64) -> Result<u128, RpcError> {
        let model = KnownChain::find(self.registration.chain_id).map_or(L1Fee::Unknown, |chain| chain.l1_fee);
        let l1_fee = |overhead: usize| {
            let others = filler().flat_map(|hash| hash.0).take(overhead);
            getL1FeeCall { transaction: others.chain(data.iter().copied()).collect() }.abi_encode()
        };
        if let L1Fee::OpStack | L1Fee::Unknown = model
            && let Some(l1_fee) = self.ask_oracle(OP_ORACLE, l1_fee(UNSIGNED_OVERHEAD), block).await?
        {
            let call = getOperatorFeeCall { gas: U256::from(gas) }.abi_encode();
            let operator_fee = match self.ask_oracle(OP_ORACLE, call, block).await {
                // Before the Isthmus fork there is no such function, and no such fee.
                Err(RpcError::Reverted(_) | RpcError::Refused(_)) => None,
                fee => fee?,
            };
            return Ok(l1_fee.saturating_add(operator_fee.unwrap_or(0)));
        }
        if let L1Fee::Scroll | L1Fee::Unknown = model {
            return Ok(self.ask_oracle(SCROLL_ORACLE, l1_fee(SIGNED_OVERHEAD), block).await?.unwrap_or(0));
        }
        Ok(0)
    }

    /// An oracle's answer in wei, or `None` if the chain has no such contract.
    async fn ask_oracle(&self, oracle: Address, call: Vec<u8>, block: u64) -> Result<Option<u128>, RpcError> {
        let answer = self.rpc.call(&request(oracle, call.into()), block).await?;
        let wei = U256::try_from_be_slice(&answer).unwrap_or(U256::MAX).saturating_to();
        Ok((!answer.is_empty()).then_some(wei))
    }
}
