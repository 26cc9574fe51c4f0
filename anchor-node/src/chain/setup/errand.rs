//! One-off transactions. They go the same way as anchors, and the chain's state says when one is done.

use std::time::{Duration, Instant};

use alloy::{eips::BlockNumberOrTag, sol_types::SolCall};
use peaklog_prover::{Address, Hash, Hex, HexBytes, Registration, Release};
use serde::Serialize;

use crate::{
    Error, ErrorKind, Log, Result,
    chain::{
        Wei,
        books::Books,
        connection::Connection,
        machine::{Chain, Courier, Halt, Job, Ledger, Machine, Policy, Signer, State, Stop, refusal},
        registry::Abi,
        rpc::{Block, Rpc, RpcError},
        units::now,
        wallet::Wallet,
    },
};

/// The standard CREATE2 deployer. Its calldata is the salt, then the creation code.
pub const DEPLOYER: Address = Hex(alloy::hex!("4e59b44847b379578588920ca78fbf26c0b4956c"));
const CREATION_CODE: &str = include_str!("../../../registry/creation.hex");
/// What `createLog` takes, for a quote from before there is a registry to simulate it on.
const CREATE_LOG_GAS: u64 = 110_000;
/// How many nonces one errand may use up, since a revert is paid for too.
const NONCES: usize = 3;
const TIMEOUT: Duration = Duration::from_secs(15 * 60);

/// A change to the chain, for the log under one registration.
#[derive(Clone, Copy, Debug)]
pub struct Errand {
    pub at: Registration,
    pub what: What,
}

#[derive(Clone, Copy, Debug)]
pub enum What {
    DeployRegistry,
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

impl Errand {
    fn call(&self, origin: Hash) -> (Address, HexBytes) {
        let log_id = self.at.log_id(origin).into();
        let data = match self.what {
            What::DeployRegistry => {
                let code: HexBytes = CREATION_CODE.parse().expect("script/artifacts writes this file");
                return (DEPLOYER, HexBytes([&Hash::ZERO.0[..], &code.0].concat()));
            }
            What::CreateLog { owner, writer } => {
                let (origin, generation) = (origin.into(), self.at.generation);
                Abi::createLogCall { origin, generation, owner: owner.into(), writer: writer.into() }
                    .abi_encode()
            }
            What::SetWriter(writer) => {
                Abi::setWriterCall { logId: log_id, writer: writer.into() }.abi_encode()
            }
            What::Offer(to) => Abi::transferOwnershipCall { logId: log_id, newOwner: to.into() }.abi_encode(),
            What::Accept(_) => Abi::acceptOwnershipCall { logId: log_id }.abi_encode(),
            What::Retire(next) => {
                Abi::retireCall { logId: log_id, successor: next.unwrap_or(Hash::ZERO).into() }.abi_encode()
            }
        };
        (self.at.registry, HexBytes(data))
    }

    fn purpose(&self) -> String {
        let generation = self.at.generation;
        match self.what {
            What::DeployRegistry => "deploy the registry".into(),
            What::CreateLog { .. } if generation == 0 => "register the log".into(),
            What::CreateLog { .. } => format!("register generation {generation}"),
            What::SetWriter(writer) => format!("make {writer} the writer"),
            What::Offer(Address::ZERO) => "withdraw the offer".into(),
            What::Offer(to) => format!("offer the log to {to}"),
            What::Accept(_) => "accept the log".into(),
            What::Retire(_) => format!("retire generation {generation}"),
        }
    }

    fn on<'a>(&self, rpc: &'a Rpc, log: &Log) -> Connection<'a> {
        Connection { rpc, registration: self.at, origin: log.origin() }
    }

    pub async fn is_done(&self, rpc: &Rpc, log: &Log, block: u64) -> Result<bool, RpcError> {
        if let What::DeployRegistry = self.what {
            return rpc.has_code(Release::current().address, block).await;
        }
        Ok(self.on(rpc, log).roles(block).await?.is_some_and(|roles| match self.what {
            What::DeployRegistry | What::CreateLog { .. } => true,
            What::SetWriter(writer) => roles.writer == writer,
            What::Offer(to) => roles.pending_owner.unwrap_or(Address::ZERO) == to || roles.owner == to,
            What::Accept(owner) => roles.owner == owner,
            What::Retire(_) => roles.retired,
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
        let (chain, (to, data)) = (self.on(rpc, log), self.call(log.origin()));
        let quote = match rpc.has_code(to, block.number).await? {
            true => chain.quote(from, &Job::Call { to, data: data.clone() }, block).await.map_err(refusal)?,
            false => chain.price(CREATE_LOG_GAS, &data.0, block).await?,
        };
        let cost = quote.likely_cost(policy);
        let (cost_wei, max_cost_wei) =
            (Wei(cost), Wei(quote.fees(policy).map_or(cost, |fees| quote.worst_cost(fees))));
        Ok(Transaction {
            purpose: self.purpose(),
            from,
            to,
            data,
            gas: quote.gas,
            cost_wei,
            max_cost_wei,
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
    ) -> Result<()> {
        let policy = &Policy { daily_budget: u128::MAX, ..policy.clone() };
        let (chain, mut books) = (self.on(rpc, log), Books::new(log, self.at));
        books.lane.is_errand = true;
        let job = Job::Call { to: planned.to, data: planned.data.clone() };
        let (started, mut answered, mut nonces, mut receipt_polls) =
            (Instant::now(), Instant::now(), Vec::new(), 0);
        loop {
            let step = async {
                let latest = &rpc.block(BlockNumberOrTag::Latest).await?;
                let account = rpc.account(wallet.address(), latest.number).await?;
                let machine = &Machine { chain: &chain, ledger: &books, policy, now: now() };
                let (courier, state) = (Courier { machine, latest, account }, &mut State::default());
                let unknown = courier.settle(state).await?;
                if self.is_done(rpc, log, latest.number).await? {
                    receipt_polls += 1;
                    return Ok(!unknown || receipt_polls > 5);
                }
                if !nonces.contains(&account.nonce) {
                    nonces.push(account.nonce);
                }
                if nonces.len() > NONCES || started.elapsed() > TIMEOUT {
                    let error =
                        ErrorKind::Pending.error("not_mined", format!("could not {} yet", self.purpose()));
                    return Err(Halt::Local(error.hint("run the same command again, which follows it up")));
                }
                let flight = books.flight(account.address, account.nonce).await?;
                courier.pursue(job.clone(), flight, wallet, state).await.map(|_| false)
            };
            match step.await {
                Ok(true) => break,
                Ok(false) => answered = Instant::now(),
                Err(Halt::Stop(Stop::Unreachable(_)))
                    if answered.elapsed().as_millis() < policy.bump_after.into() => {}
                Err(halt) => return Err(Error::from(halt)),
            }
            tokio::time::sleep(Duration::from_millis(policy.poll.min(1_000))).await;
        }
        if let Some(nonce) = nonces.pop()
            && let Some(flight) = books.flight(wallet.address(), nonce).await?
        {
            planned.hash = flight.ending.and_then(|ending| ending.mined);
            planned.cost_wei = flight.ending.map_or(planned.cost_wei, |ending| Wei(ending.cost));
        }
        Ok(())
    }
}
