//! Admin transactions, which deploy the registry, register a log or change its roles. They are sent in the
//! same way as anchors. One counts as done when the chain's state shows its effect.

use std::time::{Duration, Instant};

use alloy::{eips::BlockNumberOrTag, sol_types::SolCall};
use peaklog_prover::{Address, Hash, Hex, HexBytes, Registration, Release};
use serde::Serialize;

use crate::{
    Error, ErrorKind, Log, Result,
    anchoring::{
        connection::Connection,
        ledger::StoreLedger,
        machine::{Chain, Ledger, Machine, Signer, StepError, TxSender, quote_failure},
        pricing::Work,
        wallet::Wallet,
    },
    chain::{
        registry::Abi,
        rpc::{Block, Rpc, RpcError},
    },
    config::{chain::Policy, units::Wei},
    store::{
        Fence,
        anchoring::{Job, State, Stop},
    },
};

/// The standard CREATE2 deployer. Its calldata is the salt, then the creation code.
pub const DEPLOYER: Address = Hex(alloy::hex!("4e59b44847b379578588920ca78fbf26c0b4956c"));
const REGISTRY_CODE: &str = include_str!("../../../registry/creation.hex");
const PROOFS_CODE: &str = include_str!("../../../registry/proofs-creation.hex");
/// How many nonces one admin transaction may use up. There is a limit because a revert is paid for too.
const NONCES: usize = 3;
/// How many more times to ask for a missing receipt, once the chain shows the transaction's effect.
const RECEIPT_POLLS: u32 = 5;
/// The longest pause between two looks at the chain, since someone is waiting.
const LONGEST_POLL: Duration = Duration::from_secs(1);
const TIMEOUT: Duration = Duration::from_secs(15 * 60);

/// A change to the chain, for the log under one registration.
#[derive(Clone, Copy, Debug)]
pub struct AdminTx {
    pub at: Registration,
    pub action: AdminAction,
}

#[derive(Clone, Copy, Debug)]
pub enum AdminAction {
    DeployRegistry,
    DeployProofs,
    CreateLog { owner: Address, writer: Address },
    SetWriter(Address),
    Offer(Address),
    Accept(Address),
    Retire(Option<Hash>),
}

/// One transaction of a plan.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Transaction {
    /// What it does, in words.
    pub purpose: String,
    /// Who must send it.
    pub from: Address,
    /// The contract to call, with no value.
    pub to: Address,
    /// The calldata.
    pub data: HexBytes,
    /// About how much gas it takes.
    pub gas: u64,
    /// About what it costs now or, once it is mined, what it did.
    pub cost_wei: Wei,
    /// The most that its first attempt can cost, which the sender must hold.
    pub max_cost_wei: Wei,
    /// Its hash, once it has a receipt.
    pub hash: Option<Hash>,
}

/// The call that deploys this creation code, with a salt of zero.
fn deployment(creation_code: &str) -> (Address, HexBytes) {
    let code: HexBytes = creation_code.parse().expect("script/artifacts writes this file");
    (DEPLOYER, HexBytes([&Hash::ZERO.0[..], &code.0].concat()))
}

impl AdminTx {
    /// The address of the contract that it deploys, if it deploys one.
    pub fn deploys(&self) -> Option<Address> {
        match self.action {
            AdminAction::DeployRegistry => Some(Release::current().address),
            AdminAction::DeployProofs => Some(Release::proofs().address),
            _ => None,
        }
    }

    fn call(&self, origin: Hash) -> (Address, HexBytes) {
        let log_id = self.at.log_id(origin).into();
        let data = match self.action {
            AdminAction::DeployRegistry => return deployment(REGISTRY_CODE),
            AdminAction::DeployProofs => return deployment(PROOFS_CODE),
            AdminAction::CreateLog { owner, writer } => Abi::createLogCall {
                origin: origin.into(),
                generation: self.at.generation,
                owner: owner.into(),
                writer: writer.into(),
            }
            .abi_encode(),
            AdminAction::SetWriter(writer) => {
                Abi::setWriterCall { logId: log_id, writer: writer.into() }.abi_encode()
            }
            AdminAction::Offer(to) => {
                Abi::transferOwnershipCall { logId: log_id, newOwner: to.into() }.abi_encode()
            }
            AdminAction::Accept(_) => Abi::acceptOwnershipCall { logId: log_id }.abi_encode(),
            AdminAction::Retire(next) => {
                Abi::retireCall { logId: log_id, successor: next.unwrap_or(Hash::ZERO).into() }.abi_encode()
            }
        };
        (self.at.registry, HexBytes(data))
    }

    fn purpose(&self) -> String {
        let generation = self.at.generation;
        match self.action {
            AdminAction::DeployRegistry => "deploy the registry".into(),
            AdminAction::DeployProofs => "deploy Proofs".into(),
            AdminAction::CreateLog { .. } if generation == 0 => "register the log".into(),
            AdminAction::CreateLog { .. } => format!("register generation {generation}"),
            AdminAction::SetWriter(writer) => format!("make {writer} the writer"),
            AdminAction::Offer(Address::ZERO) => "withdraw the offer".into(),
            AdminAction::Offer(to) => format!("offer the log to {to}"),
            AdminAction::Accept(_) => "accept the log".into(),
            AdminAction::Retire(_) => format!("retire generation {generation}"),
        }
    }

    fn connection<'a>(&self, rpc: &'a Rpc, log: &Log) -> Connection<'a> {
        Connection { rpc, registration: self.at, origin: log.origin() }
    }

    pub async fn is_done(&self, rpc: &Rpc, log: &Log, block: u64) -> Result<bool, RpcError> {
        if let Some(contract) = self.deploys() {
            return rpc.has_code(contract, block).await;
        }
        Ok(self.connection(rpc, log).roles(block).await?.is_some_and(|roles| match self.action {
            AdminAction::DeployRegistry | AdminAction::DeployProofs | AdminAction::CreateLog { .. } => true,
            AdminAction::SetWriter(writer) => roles.writer == writer,
            AdminAction::Offer(to) => roles.pending_owner.unwrap_or(Address::ZERO) == to || roles.owner == to,
            AdminAction::Accept(owner) => roles.owner == owner,
            AdminAction::Retire(_) => roles.retired,
        }))
    }

    /// Simulates it as sent by `from`.
    pub async fn plan(
        &self,
        from: Address,
        rpc: &Rpc,
        log: &Log,
        policy: &Policy,
        block: &Block,
    ) -> Result<Transaction> {
        let chain = self.connection(rpc, log);
        let (to, data) = self.call(log.origin());
        let quote = match rpc.has_code(to, block.number).await? {
            true => chain
                .quote(from, &Job::Call { to, data: data.clone() }, block)
                .await
                .map_err(quote_failure)?,
            // The registry is yet to be deployed, and the only call that is planned then is `createLog`.
            false => chain.price_work(Work::CREATE_LOG, &data.0, block).await?,
        };
        let cost = quote.likely_cost(policy);
        let max_cost = quote.fees(policy).map_or(cost, |fees| quote.worst_cost(fees));
        Ok(Transaction {
            purpose: self.purpose(),
            from,
            to,
            data,
            gas: quote.gas,
            cost_wei: Wei(cost),
            max_cost_wei: Wei(max_cost),
            hash: None,
        })
    }

    /// Sends `planned` until the chain shows its effect, and notes in it what that took. The fee ceiling
    /// holds, but not the budget: someone has seen the cost and asked for it.
    pub async fn run(
        &self,
        planned: &mut Transaction,
        rpc: &Rpc,
        log: &Log,
        policy: &Policy,
        wallet: &Wallet,
        fence: Fence,
    ) -> Result<()> {
        let policy = &Policy { daily_budget: u128::MAX, ..policy.clone() };
        let chain = self.connection(rpc, log);
        let ledger = StoreLedger::for_admin(log, self.at).under(fence);
        let job = Job::Call { to: planned.to, data: planned.data.clone() };
        let started = Instant::now();
        let mut answered = started;
        let mut nonces = Vec::new();
        let mut receipt_polls = 0;
        loop {
            let step = async {
                let latest = &rpc.block(BlockNumberOrTag::Latest).await?;
                let account = rpc.account(wallet.address(), latest.number).await?;
                let now = ledger.now().await?;
                let machine = &Machine { chain: &chain, ledger: &ledger, policy, now };
                let sender = TxSender { machine, latest, account };
                let state = &mut State::default();
                let awaits_receipt = sender.settle(state).await?;
                if self.is_done(rpc, log, latest.number).await? {
                    receipt_polls += 1;
                    return Ok(!awaits_receipt || receipt_polls > RECEIPT_POLLS);
                }
                if !nonces.contains(&account.nonce) {
                    nonces.push(account.nonce);
                }
                if nonces.len() > NONCES || started.elapsed() > TIMEOUT {
                    let error =
                        ErrorKind::Pending.error("not_mined", format!("could not {} yet", self.purpose()));
                    return Err(StepError::Local(
                        error.hint("run the same command again, which follows it up"),
                    ));
                }
                let tx = ledger.pending_tx(account.address, account.nonce).await?;
                sender.submit(job.clone(), tx, wallet, state).await.map(|_| false)
            };
            match step.await {
                Ok(true) => break,
                Ok(false) => answered = Instant::now(),
                Err(StepError::Stop(Stop::Unreachable(_))) if answered.elapsed() < policy.bump_after => {}
                Err(error) => return Err(Error::from(error)),
            }
            tokio::time::sleep(policy.poll.min(LONGEST_POLL)).await;
        }
        if let Some(nonce) = nonces.pop()
            && let Some(tx) = ledger.pending_tx(wallet.address(), nonce).await?
        {
            planned.hash = tx.outcome.and_then(|outcome| outcome.mined);
            planned.cost_wei = tx.outcome.map_or(planned.cost_wei, |outcome| Wei(outcome.cost));
        }
        Ok(())
    }
}
