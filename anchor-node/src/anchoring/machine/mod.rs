//! The anchorer's state machine. It has no socket, file or clock of its own. A [`Chain`], a [`Ledger`] and
//! the time are handed in, so the tests can run it against a simulated world.
//!
//! - A **step** reads the chain, corrects what is stored, and sends a transaction if one is due.
//! - A **job** is what a transaction is to do, and an **attempt** is one signed transaction for it.
//! - A **stop** is the reason why a step ended early. It is stored, and shown as an alarm.
//! - **Evidence** is a block header with a storage proof, which lets a receipt be checked offline.
//!
//! ```text
//! entries wait ─► signed and stored ─► sent ─► seen ─► final ─► evidence final
//!                        ▲               │       │       │
//!                        └── bump fees ──┘       └───────┴─► withdrawn by a reorg, and sent again
//! ```
//!
//! Every step starts from what the chain and the ledger hold. So recovery is the normal path, and a step
//! may be cut short anywhere. [`track`] learns of anchors from the contract's storage alone. [`send`] only
//! makes them happen, and accounts for the money.

mod fees;
mod send;
#[cfg(test)]
mod simulation;
mod stop;
mod timing;
mod track;

use alloy::eips::BlockNumberOrTag;
pub(crate) use fees::Quote;
use peaklog_prover::{Address, Evidence, Hash, Head, HexBytes};
pub(super) use send::{BUDGET_SPAN, TxSender, quote_failure};
pub(crate) use stop::StepError;
pub(crate) use timing::Backlog;

use crate::{
    Result,
    chain::{
        registry::{AnchorRecord, Roles},
        rpc::{Account, Block, Mined, RpcError},
    },
    config::{
        chain::{Finality, Policy},
        units::UnixMillis,
    },
    store::anchoring::{BlockRef, Change, Fees, Job, PendingTx, Select, State, Stop, Tracked},
};

/// One log's registry on one chain, through one RPC. A read at a block number fails if the RPC lacks that
/// block, and never answers from another.
pub(super) trait Chain {
    fn log_id(&self) -> Hash;
    async fn block(&self, which: BlockNumberOrTag) -> Result<Block, RpcError>;
    /// `None` if the log is not registered.
    async fn head(&self, block: u64) -> Result<Option<Head>, RpcError>;
    /// `None` if the log is not registered.
    async fn roles(&self, block: u64) -> Result<Option<Roles>, RpcError>;
    /// `None` if `head` is not anchored.
    async fn anchored_at(&self, head: Head, block: u64) -> Result<Option<AnchorRecord>, RpcError>;
    /// Checked evidence for each of the anchors, and the one block that it is from. That is the newest block
    /// when the RPC is asked, and its number is at least `earliest`.
    async fn evidence(
        &self,
        anchors: &[Tracked],
        earliest: u64,
    ) -> Result<(BlockRef, Vec<Evidence>), RpcError>;
    async fn account(&self, address: Address, block: u64) -> Result<Account, RpcError>;
    async fn receipt(&self, transaction: Hash) -> Result<Option<Mined>, RpcError>;
    /// Simulates the job, and prices it.
    async fn quote(&self, sender: Address, job: &Job, block: &Block) -> Result<Quote, RpcError>;
    /// Prices an anchor of the usual size, when there is no job to simulate.
    async fn usual_quote(&self, block: &Block) -> Result<Quote, RpcError>;
    /// Whether the node has this transaction, in its pool or in a block.
    async fn has_transaction(&self, transaction: Hash) -> Result<bool, RpcError>;
    /// After an error, the transaction may have been sent all the same.
    async fn send(&self, transaction: &HexBytes) -> Result<(), RpcError>;
}

/// The local log, and all that is stored about one of its registrations. A write is durable when it
/// returns. After an error, it is stored either whole or not at all.
pub(super) trait Ledger {
    /// The log's head at `size`, if the log is that large.
    async fn head_at(&self, size: u64) -> Result<Option<Head>>;
    /// What waits for an anchor, if the first `anchored` entries have one.
    async fn backlog(&self, anchored: u64) -> Result<Backlog>;
    /// The log's head, and the proof that it extends size `from`. With `add_capsules`, each run that has
    /// grown gets a capsule first.
    async fn next_head(&self, from: u64, add_capsules: bool) -> Result<(Head, Vec<Hash>)>;
    async fn anchors(&self, which: Select) -> Result<Vec<Tracked>>;
    /// Stores the changes and the state in one transaction.
    async fn commit(&self, changes: Vec<Change>, state: &State) -> Result<()>;
    async fn pending_tx(&self, sender: Address, nonce: u64) -> Result<Option<PendingTx>>;
    /// The transactions whose cost is not known yet.
    async fn open_txs(&self) -> Result<Vec<PendingTx>>;
    /// The sum of [`PendingTx::charge`] over all transactions.
    async fn charged(&self, since: UnixMillis) -> Result<u128>;
    async fn save_tx(&self, tx: &PendingTx) -> Result<()>;
    /// Where another process can take over, stores `tx` again, which fails if one has.
    async fn before_sending(&self, tx: &PendingTx) -> Result<()>;
}

/// Signs transactions for one account.
pub(super) trait Signer {
    fn address(&self) -> Address;
    /// Returns the signed transaction's hash and bytes. They are exactly the transaction that was asked for.
    async fn sign(&self, job: &Job, nonce: u64, gas: u64, fees: Fees) -> Result<(Hash, HexBytes), StepError>;
}

/// All that one step works with.
pub(super) struct Machine<'a, C, L> {
    pub chain: &'a C,
    pub ledger: &'a L,
    pub policy: &'a Policy,
    pub now: UnixMillis,
}

/// The blocks at which one step reads the chain.
struct View {
    latest: Block,
    finalized: Option<Block>,
}

/// What is left to do after a step that went well.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct StepOutcome {
    /// A transaction is under way, or anchors are still to be read, so the next step should come soon.
    pub is_busy: bool,
    /// This RPC answers, but another might do better.
    pub try_another_rpc: bool,
}

impl From<Block> for BlockRef {
    fn from(block: Block) -> Self {
        Self { number: block.number, hash: block.hash }
    }
}

impl<C: Chain, L: Ledger> Machine<'_, C, L> {
    /// Brings the ledger in line with the chain. Given a `signer`, it also sends what is due.
    pub async fn step(
        &self,
        state: &mut State,
        signer: Option<&impl Signer>,
    ) -> Result<StepOutcome, StepError> {
        let view = self.view(state).await?;
        let block = view.latest.number;
        let head = self.track(&view, state).await?;
        let roles = self.chain.roles(block).await?;
        let (head, roles) = head.zip(roles).ok_or(Stop::NotRegistered)?;
        let account = self.chain.account(roles.writer, block).await?;
        state.writer = Some(roles.writer);
        state.balance = account.balance;
        state.seen_at = Some(self.now);
        if state.price.is_none() {
            // The price only serves the alarm for a low balance, so failing to get it stops nothing.
            let quote = self.chain.usual_quote(&view.latest).await;
            state.price = quote.ok().map(|quote| quote.likely_cost(self.policy));
        }
        let sender = TxSender { machine: self, latest: &view.latest, account };
        let awaits_receipts = sender.settle(state).await?;

        self.compare(head, state).await?;
        if roles.retired {
            return Err(Stop::Retired.into());
        }
        let mut progress = StepOutcome {
            is_busy: awaits_receipts || !state.gaps.is_empty(),
            try_another_rpc: state.no_finality.is_some(),
        };
        let Some(signer) = signer else { return Ok(progress) };
        if signer.address() != roles.writer {
            return Err(Stop::NotWriter { wallet: signer.address(), writer: roles.writer }.into());
        }

        // The head and the nonce were read at one block. So after a reorg, this finds the very transaction
        // that was undone. Behind a lagging RPC it finds one whose nonce is used, which is free to resend.
        let pending = self.ledger.pending_tx(account.address, account.nonce).await?;
        let log_id = self.chain.log_id();
        let job = match &pending {
            Some(tx) if tx.job.extends(log_id, head) => tx.job.clone(),
            _ => match self.due(state, head).await? {
                // The block with that number may have changed between the two reads. A nonce from after an
                // anchor with the head from before it would send that anchor twice.
                Some(_) if self.chain.head(block).await? != Some(head) => {
                    return Ok(StepOutcome { is_busy: true, ..progress });
                }
                Some((to, proof)) => Job::Anchor { log_id, from: head, to, proof },
                None => return Ok(progress),
            },
        };
        progress.try_another_rpc |= sender.submit(job, pending, signer, state).await?;
        Ok(StepOutcome { is_busy: true, ..progress })
    }

    /// A step for a registration that the log has left. It only tracks the anchors that are there.
    pub async fn track_only(&self, state: &mut State) -> Result<(), StepError> {
        let view = self.view(state).await?;
        self.track(&view, state).await?;
        Ok(())
    }

    async fn view(&self, state: &mut State) -> Result<View, StepError> {
        let finalized = match self.policy.finality {
            Finality::Latest => None,
            Finality::Finalized => match self.chain.block(BlockNumberOrTag::Finalized).await {
                Err(RpcError::Refused(_)) => None,
                block => Some(block?),
            },
        };
        let is_missing = self.policy.finality == Finality::Finalized && finalized.is_none();
        state.no_finality = is_missing.then(|| state.no_finality.unwrap_or(self.now));
        state.finalized_time = finalized.map(|block| block.time);
        let latest = self.chain.block(BlockNumberOrTag::Latest).await?;
        // Behind a load balancer, the two answers can come from nodes at different heights.
        let latest = finalized.filter(|block| block.number > latest.number).unwrap_or(latest);
        Ok(View { latest, finalized })
    }

    /// Stops unless the chain's head is a prefix of the log.
    async fn compare(&self, head: Head, state: &mut State) -> Result<(), StepError> {
        state.has_compared = true;
        if self.ledger.head_at(head.size).await? != Some(head) {
            let local_size = 1 + self.ledger.backlog(1).await?.entries;
            let fork = Stop::Forked { chain_size: head.size, local_size };
            state.fork = Some(fork.clone());
            return Err(fork.into());
        }
        state.anchored = head.size;
        state.fork = None;
        Ok(())
    }

    /// The head to anchor next and its consistency proof, if an anchor is due.
    async fn due(&self, state: &State, head: Head) -> Result<Option<(Head, Vec<Hash>)>> {
        let backlog = self.ledger.backlog(head.size).await?;
        if !state.is_due(&backlog, self.policy, self.now) {
            return Ok(None);
        }
        // While sending is stopped, each try would add another capsule for every busy run.
        let add_capsules = backlog.entries == 0 || state.stop.as_ref().is_none_or(Stop::is_of_rpc);
        let (to, proof) = self.ledger.next_head(head.size, add_capsules).await?;
        Ok((to.size > head.size).then_some((to, proof)))
    }
}
