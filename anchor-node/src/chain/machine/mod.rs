//! The anchorer's state machine. It has no socket, file or clock of its own: a [`Chain`], a [`Ledger`] and
//! the time are handed in, so the tests run it against a simulated world.
//!
//! ```text
//! entries wait ─► signed and stored ─► sent ─► seen ─► final ─► evidence final
//!                        ▲               │       │       │
//!                        └── bump fees ──┘       └───────┴─► withdrawn by a reorg, and sent again
//! ```
//!
//! Every step starts from what the chain and the ledger hold, so recovery is the normal path and a step
//! may be cut short anywhere. Anchors ([`track`]) are learned from contract storage alone. Transactions
//! ([`send`]) only make them happen, and account for money.

mod fees;
mod records;
mod send;
#[cfg(test)]
mod simulation;
mod stop;
mod track;

use alloy::eips::BlockNumberOrTag;
pub(crate) use fees::{Fees, Quote};
use peaklog_prover::{Address, Evidence, Hash, Head, HexBytes};
pub(crate) use records::{
    Account, Backlog, BlockRef, Change, Ending, Flight, Job, Mined, Policy, Select, Stage, State, Tracked,
};
pub(super) use send::{Courier, DAY, refusal};
pub(crate) use stop::{Halt, Stop};

use super::{
    Finality,
    registry::{Held, Roles},
    rpc::{Block, RpcError},
};
use crate::Result;

/// About what an anchor takes, to price one before the first is quoted.
const USUAL_GAS: u128 = 68_000;

/// One log's registry on one chain, through one RPC.
pub(super) trait Chain {
    fn log_id(&self) -> Hash;
    async fn block(&self, which: BlockNumberOrTag) -> Result<Block, RpcError>;
    async fn head(&self, block: u64) -> Result<Option<Head>, RpcError>;
    async fn roles(&self, block: u64) -> Result<Option<Roles>, RpcError>;
    async fn anchored_at(&self, head: Head, block: u64) -> Result<Option<Held>, RpcError>;
    /// Checked evidence that `block` holds the anchor.
    async fn evidence(&self, anchor: &Tracked, block: BlockRef) -> Result<Evidence, RpcError>;
    async fn account(&self, address: Address, block: u64) -> Result<Account, RpcError>;
    async fn receipt(&self, transaction: Hash) -> Result<Option<Mined>, RpcError>;
    /// Simulates the job, and prices it.
    async fn quote(&self, sender: Address, job: &Job, block: &Block) -> Result<Quote, RpcError>;
    async fn send(&self, transaction: &HexBytes) -> Result<(), RpcError>;
}

/// The local log, and all that is stored about one of its registrations.
pub(super) trait Ledger {
    /// The log at `size`, if it is that large.
    async fn head_at(&self, size: u64) -> Result<Option<Head>>;
    async fn backlog(&self, anchored: u64) -> Result<Backlog>;
    /// The whole log, and the proof that it extends size `from`. With `capsules`, runs that grew get theirs first.
    async fn cut(&self, from: u64, capsules: bool) -> Result<(Head, Vec<Hash>)>;
    async fn anchors(&self, which: Select) -> Result<Vec<Tracked>>;
    /// Stores both or neither.
    async fn commit(&self, changes: Vec<Change>, state: &State) -> Result<()>;
    async fn flight(&self, sender: Address, nonce: u64) -> Result<Option<Flight>>;
    /// The flights whose cost is not known yet.
    async fn open_flights(&self) -> Result<Vec<Flight>>;
    /// The sum of [`Flight::charge`].
    async fn charged(&self, since: u64) -> Result<u128>;
    async fn save_flight(&self, flight: &Flight) -> Result<()>;
}

/// An account's key.
pub(super) trait Signer {
    fn address(&self) -> Address;
    /// The transaction's hash and bytes.
    fn sign(&self, job: &Job, nonce: u64, gas: u64, fees: Fees) -> Result<(Hash, HexBytes)>;
}

/// All that one step works with.
pub(super) struct Machine<'a, C, L> {
    pub chain: &'a C,
    pub ledger: &'a L,
    pub policy: &'a Policy,
    /// Unix milliseconds.
    pub now: u64,
}

/// The blocks that a step's reads are pinned to.
struct View {
    latest: Block,
    finalized: Option<Block>,
}

/// What a step that went well leaves to do.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Progress {
    /// A transaction is under way, or anchors are still to be read: look again soon.
    pub busy: bool,
    /// This RPC answers, but another might do better.
    pub doubtful: bool,
}

impl<C: Chain, L: Ledger> Machine<'_, C, L> {
    /// Brings the ledger in line with the chain and, given a `signer`, does what is due.
    pub async fn step(&self, state: &mut State, signer: Option<&impl Signer>) -> Result<Progress, Halt> {
        let view = self.view(state).await?;
        let block = view.latest.number;
        let head = self.track(&view, state).await?;
        let (Some(head), Some(roles)) = (head, self.chain.roles(block).await?) else {
            return Err(Stop::NotRegistered.into());
        };
        let account = self.chain.account(roles.writer, block).await?;
        (state.writer, state.balance, state.seen_at) = (Some(roles.writer), account.balance, Some(self.now));
        let base_fee = view.latest.base_fee.unwrap_or_default().to::<u128>();
        state.price.get_or_insert(base_fee.saturating_add(self.policy.min_tip).saturating_mul(USUAL_GAS));
        let courier = Courier { machine: self, latest: &view.latest, account };
        let unsettled = courier.settle(state).await?;

        state.has_compared = true;
        if self.ledger.head_at(head.size).await? != Some(head) {
            let local_size = 1 + self.ledger.backlog(1).await?.entries;
            return Err(state.fork.insert(Stop::Forked { chain_size: head.size, local_size }).clone().into());
        }
        (state.anchored, state.fork) = (head.size, None);
        if roles.retired {
            return Err(Stop::Retired.into());
        }
        let mut progress =
            Progress { busy: unsettled || !state.gaps.is_empty(), doubtful: state.no_finality.is_some() };
        let Some(signer) = signer else { return Ok(progress) };
        if signer.address() != roles.writer {
            return Err(Stop::NotWriter { wallet: signer.address(), writer: roles.writer }.into());
        }

        // Head and nonce come from one block. So after a reorg this finds the very transaction that was
        // undone, and behind a lagging RPC one whose nonce is spent, which costs nothing.
        let flight = self.ledger.flight(account.address, account.nonce).await?;
        let log_id = self.chain.log_id();
        let job = match &flight {
            Some(flight) if flight.job.extends(log_id, head) => flight.job.clone(),
            _ => match self.due(state, head).await? {
                Some((to, proof)) => Job::Anchor { log_id, from: head, to, proof },
                None => return Ok(progress),
            },
        };
        progress.doubtful |= courier.pursue(job, flight, signer, state).await?;
        Ok(Progress { busy: true, ..progress })
    }

    /// Only keeps the anchors of a registration that the log has left, until they are final.
    pub async fn follow(&self, state: &mut State) -> Result<(), Halt> {
        let view = self.view(state).await?;
        self.track(&view, state).await.map(|_| ())
    }

    async fn view(&self, state: &mut State) -> Result<View, Halt> {
        let finalized = match self.policy.finality {
            Finality::Latest => None,
            Finality::Finalized => match self.chain.block(BlockNumberOrTag::Finalized).await {
                Err(RpcError::Refused(_)) => None,
                block => Some(block?),
            },
        };
        let is_missing = self.policy.finality == Finality::Finalized && finalized.is_none();
        state.no_finality = is_missing.then(|| state.no_finality.unwrap_or(self.now));
        let latest = self.chain.block(BlockNumberOrTag::Latest).await?;
        Ok(View {
            latest: finalized.filter(|block| block.number > latest.number).unwrap_or(latest),
            finalized,
        })
    }

    /// The tree to anchor next and its proof, if it is time.
    async fn due(&self, state: &State, head: Head) -> Result<Option<(Head, Vec<Hash>)>> {
        let backlog = self.ledger.backlog(head.size).await?;
        if !state.is_due(&backlog, self.policy, self.now) {
            return Ok(None);
        }
        // While nothing can be sent, each try would add a capsule for every busy run.
        let capsules = backlog.entries == 0 || state.stop.as_ref().is_none_or(Stop::is_of_rpc);
        let (to, proof) = self.ledger.cut(head.size, capsules).await?;
        Ok((to.size > head.size).then_some((to, proof)))
    }
}
