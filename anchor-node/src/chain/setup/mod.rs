//! Registering a log and changing who controls it: first a [`Plan`] that shows the cost, then its broadcast.

mod deploy;
mod errand;
mod owner;
mod save;

use alloy::eips::BlockNumberOrTag;
pub use deploy::Deployment;
use errand::Errand;
pub use errand::Transaction;
pub use owner::{OwnerAction, Sender, roles};
use peaklog_prover::{Address, Hash, Registration};
use save::Saving;
use serde::Serialize;

use super::{
    Wei,
    machine::{Policy, Signer, Stop},
    rpc::{Block, Rpc},
    target::Target,
    wallet::Wallet,
};
use crate::{Error, Log, Result};

/// Transactions that are simulated and priced, and settings to save after them. What the chain shows to be
/// done already is left out, so a plan that was cut short is finished by making it again.
#[derive(Serialize)]
#[non_exhaustive]
pub struct Plan {
    /// The chain's name in the settings.
    pub chain: String,
    /// Where the log is registered afterwards.
    #[serde(flatten)]
    pub registration: Registration,
    /// Its id there.
    pub log_id: Hash,
    /// The wallet, unless others are to send everything.
    pub account: Option<Address>,
    /// Its balance.
    pub balance_wei: Option<Wei>,
    /// In order. The wallet sends those that are from it, and leaves the others to their senders.
    pub transactions: Vec<Transaction>,
    #[serde(skip)]
    errands: Vec<Errand>,
    #[serde(skip)]
    link: Link,
    #[serde(skip)]
    saving: Option<Saving>,
}

/// An RPC that was seen to serve a chain.
struct Link {
    log: Log,
    rpc: Rpc,
    block: Block,
    policy: Policy,
    wallet: Option<Wallet>,
}

impl Link {
    /// Through the first of the target's RPCs that serves its chain.
    async fn to(log: &Log, target: &Target) -> Result<Self> {
        let (rpc, _) = first_serving(target.rpcs()?, Some(target.settings.chain_id)).await?;
        let block = rpc.block(BlockNumberOrTag::Latest).await?;
        Ok(Self { log: log.clone(), rpc, block, policy: target.settings.policy(), wallet: None })
    }

    /// Plans each errand, as sent by the account beside it.
    async fn plan(
        self,
        chain: String,
        at: Registration,
        wanted: Vec<(Address, Errand)>,
        saving: Option<Saving>,
    ) -> Result<Plan> {
        let (mut errands, mut transactions) = (Vec::new(), Vec::new());
        for (from, errand) in wanted {
            if !errand.is_done(&self.rpc, &self.log, self.block.number).await? {
                transactions.push(errand.plan(from, &self.rpc, &self.log, &self.policy, &self.block).await?);
                errands.push(errand);
            }
        }
        let account = self.wallet.as_ref().map(Wallet::address);
        let balance_wei = match account {
            Some(account) => Some(Wei(self.rpc.account(account, self.block.number).await?.balance)),
            None => None,
        };
        let log_id = at.log_id(self.log.origin());
        Ok(Plan {
            chain,
            registration: at,
            log_id,
            account,
            balance_wei,
            transactions,
            errands,
            link: self,
            saving,
        })
    }
}

/// The first RPC that answers, with the `expected` chain id if there is one.
async fn first_serving(rpcs: Vec<Rpc>, expected: Option<u64>) -> Result<(Rpc, u64)> {
    let mut failure = None;
    for rpc in rpcs {
        let error = match (rpc.chain_id().await, expected) {
            (Ok(found), Some(expected)) if found != expected => Stop::WrongChain { expected, found }.into(),
            (Ok(found), _) => return Ok((rpc, found)),
            (Err(error), _) => Error::from(error),
        };
        failure.get_or_insert(error);
    }
    Err(failure.unwrap_or_else(|| Stop::Unreachable("no RPC was given".into()).into()))
}

impl Plan {
    /// The transactions that the wallet sends.
    pub fn own(&self) -> impl Iterator<Item = &Transaction> {
        self.transactions.iter().filter(|transaction| Some(transaction.from) == self.account)
    }

    /// Fails if the wallet might run dry on the way.
    pub fn check_funds(&self) -> Result<()> {
        let needed =
            Wei(self.own().fold(0, |sum: u128, transaction| sum.saturating_add(transaction.max_cost_wei.0)));
        match (self.account, self.balance_wei) {
            (Some(account), Some(balance)) if balance < needed => {
                Err(Stop::NoFunds { account, balance, needed }.into())
            }
            _ => Ok(()),
        }
    }

    /// Sends the wallet's transactions, each when the one before is mined, and then saves the settings.
    pub async fn broadcast(&mut self) -> Result<()> {
        self.check_funds()?;
        let Link { log, rpc, policy, wallet, .. } = &self.link;
        for (errand, transaction) in self.errands.iter().zip(&mut self.transactions) {
            if let Some(wallet) = wallet.as_ref().filter(|wallet| wallet.address() == transaction.from) {
                errand.run(transaction, rpc, log, policy, wallet).await?;
            }
        }
        let Some(saving) = &self.saving else { return Ok(()) };
        saving.save(log.dir(), &self.chain)?;
        let (at, origin) = (self.registration, log.origin());
        log.store.write(move |db| db.enter(at, origin)).await
    }
}
