//! Registering a log and changing who controls it: first a [`Plan`] that shows the cost, then its broadcast.

mod deploy;
mod owner;
mod readiness;
mod save;
mod transaction;

use alloy::eips::BlockNumberOrTag;
pub use deploy::Deployment;
pub use owner::{OwnerAction, Sender, roles};
use peaklog_prover::{Address, Hash, Registration};
pub use readiness::{Check, CheckOutcome, Readiness};
use serde::Serialize;
use transaction::AdminTx;
pub use transaction::Transaction;

use super::{machine::Signer, target::Target, wallet::Wallet};
use crate::{
    Error, Log, Result,
    chain::rpc::{Block, Rpc},
    config::{chain::Policy, units::Wei},
    log::settings::SettingsChange,
    store::{Db, anchoring::Stop},
};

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
    /// For a deployment, whether anchoring would work and what it would cost.
    #[serde(rename = "anchoring", skip_serializing_if = "Option::is_none")]
    pub readiness: Option<Readiness>,
    #[serde(skip)]
    admin_txs: Vec<AdminTx>,
    #[serde(skip)]
    planner: Planner,
    #[serde(skip)]
    update: Option<SettingsChange>,
}

/// What a plan is made and sent with: an RPC that serves the chain, and the block that it is planned at.
struct Planner {
    log: Log,
    rpc: Rpc,
    block: Block,
    /// The registration that the settings named.
    from: Registration,
    policy: Policy,
    wallet: Option<Wallet>,
}

impl Planner {
    /// Connects through the first of the target's RPCs that serves its chain.
    async fn connect(log: &Log, target: &Target) -> Result<Self> {
        let (rpc, _) = first_serving(target.rpcs()?, Some(target.settings.chain_id)).await?;
        let block = rpc.block(BlockNumberOrTag::Latest).await?;
        let from = target.settings.registration();
        Ok(Self { log: log.clone(), rpc, block, from, policy: target.settings.policy(), wallet: None })
    }

    /// Plans each transaction that is still needed, as sent by the account that it is paired with.
    async fn plan(
        self,
        chain: String,
        at: Registration,
        wanted: Vec<(Address, AdminTx)>,
        update: Option<SettingsChange>,
    ) -> Result<Plan> {
        let mut admin_txs = Vec::new();
        let mut transactions = Vec::new();
        for (from, admin_tx) in wanted {
            if !admin_tx.is_done(&self.rpc, &self.log, self.block.number).await? {
                transactions
                    .push(admin_tx.plan(from, &self.rpc, &self.log, &self.policy, &self.block).await?);
                admin_txs.push(admin_tx);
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
            readiness: None,
            admin_txs,
            planner: self,
            update,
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

    /// Fails if the wallet might not be able to pay for all its transactions.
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
        self.check_ready()?;
        self.check_funds()?;
        let Planner { log, rpc, policy, wallet, .. } = &self.planner;
        let at = self.registration;
        // Two commands at once would replace each other's transactions.
        let lock = log.lock(&format!("admin-{}", at.chain_id)).await?;
        let from = self.planner.from;
        let origin = log.origin();
        log.store.read(move |db| db.expect_not_left(from, origin)).await?;
        for (admin_tx, transaction) in self.admin_txs.iter().zip(&mut self.transactions) {
            if let Some(wallet) = wallet.as_ref().filter(|wallet| wallet.address() == transaction.from) {
                admin_tx.run(transaction, rpc, log, policy, wallet, lock.fence()).await?;
            }
        }
        let Some(update) = &self.update else { return Ok(()) };
        let fence = lock.fence();
        let make_current = move |db: &Db| fence.check(db).and_then(|()| db.make_current(at, origin));
        log.change_settings(update.clone(), make_current).await
    }
}
