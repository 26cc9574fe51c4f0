//! What the machine knows. Times of ours are Unix milliseconds; those of blocks are seconds.

use peaklog_prover::{Address, Anchor, Evidence, Hash, Head, HexBytes, Registration};
use serde::{Deserialize, Serialize};

use super::{Fees, Stop};
use crate::chain::Finality;

/// A chain's settings, with the defaults filled in.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Policy {
    pub finality: Finality,
    /// Whether a head that went back is believed, as on Anvil, and not taken for a lagging RPC.
    pub rewinds: bool,
    pub interval: u64,
    pub max_waiting: u64,
    pub poll: u64,
    pub resend_after: u64,
    pub bump_after: u64,
    pub max_fee: u128,
    pub min_tip: u128,
    pub daily_budget: u128,
}

/// One block, on whatever fork.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct BlockRef {
    pub number: u64,
    pub hash: Hash,
}

/// An account, at one block.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Account {
    pub address: Address,
    pub nonce: u64,
    pub balance: u128,
}

/// What a transaction's receipt says.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Mined {
    pub block: BlockRef,
    pub succeeded: bool,
    pub cost: u128,
}

/// What waits for an anchor.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Backlog {
    pub entries: u64,
    /// Events that no capsule covers yet.
    pub events: u64,
    /// When the oldest of either was logged.
    pub since: Option<u64>,
    /// The size that `peaklog anchor` last asked for.
    pub requested: u64,
}

/// How much of an anchor receipts may show.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Stage {
    Seen,
    Final,
    /// Its evidence's block is final too.
    Evidenced,
}

/// An anchor that the chain was seen to hold.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Tracked {
    pub head: Head,
    pub time: u64,
    pub stage: Stage,
    /// A block whose state holds it, and that of its evidence. While this block stands, so does the anchor.
    /// The blocks of all tracked anchors are on one fork.
    pub block: BlockRef,
    pub evidence: Option<Evidence>,
    pub noticed_at: u64,
}

impl Tracked {
    /// The anchor as a receipt states it, without evidence.
    pub fn claim(&self, Registration { chain_id, registry, creator, generation }: Registration) -> Anchor {
        let (Head { size, root }, time) = (self.head, self.time);
        Anchor { chain_id, registry, creator, generation, size, root, time, evidence: None }
    }
}

/// Which tracked anchors to read.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Select {
    Size(u64),
    /// The one next below this block number and size, in that order.
    Below(u64, u64),
    /// Those that finality can still move to a later stage.
    Unsettled,
    /// The largest few that lack evidence.
    WithoutEvidence(u64),
}

/// A write to the tracked anchors.
#[derive(Clone, Debug)]
pub(crate) enum Change {
    Put(Tracked),
    /// It is remembered, so that it can be taken out of receipts.
    Withdraw(Tracked),
}

/// What a transaction is to do.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Job {
    Anchor { log_id: Hash, from: Head, to: Head, proof: Vec<Hash> },
    Call { to: Address, data: HexBytes },
}

impl Job {
    pub fn extends(&self, log: Hash, head: Head) -> bool {
        matches!(self, Self::Anchor { log_id, from, .. } if (*log_id, *from) == (log, head))
    }

    /// The size that it anchors.
    pub fn size(&self) -> Option<u64> {
        if let Self::Anchor { to, .. } = self { Some(to.size) } else { None }
    }
}

/// Every attempt at one nonce. At most one of them can be mined.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Flight {
    pub sender: Address,
    pub nonce: u64,
    /// The hash of every attempt. The four fields that follow are of the last.
    pub attempts: Vec<Hash>,
    pub job: Job,
    pub raw: HexBytes,
    pub gas: u64,
    pub fees: Fees,
    /// The most that any attempt can cost.
    pub reserved: u128,
    pub started_at: u64,
    /// When an RPC last answered the last attempt.
    pub sent_at: Option<u64>,
    /// Since when it has waited in a pool, and whether a pool has since found it too cheap.
    pub pooled_at: Option<u64>,
    pub underpriced: bool,
    /// When its nonce was first seen to be spent.
    pub passed_at: Option<u64>,
    pub ending: Option<Ending>,
}

/// What a flight came to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Ending {
    pub at: u64,
    /// From its receipt, or else the most that it can have been.
    pub cost: u128,
    /// False if there is no sign that any attempt was mined.
    pub paid: bool,
    /// The attempt that has a receipt.
    pub mined: Option<Hash>,
}

impl Flight {
    /// What it takes from a budget that starts at `since`.
    pub fn charge(&self, since: u64) -> u128 {
        self.ending.map_or(self.reserved, |ending| if ending.at >= since { ending.cost } else { 0 })
    }
}

/// The rest of what is stored for a registration.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct State {
    /// When the last step began, and when one last read the chain.
    pub tried_at: u64,
    pub seen_at: Option<u64>,
    /// Whether the last step only looked, having no wallet.
    pub only_looked: bool,
    /// Why the last step ended early, and since when steps have.
    pub stop: Option<Stop>,
    pub stopped_at: u64,
    /// The disagreement that was last seen. Unlike `stop` it stays while the chain cannot be read.
    pub fork: Option<Stop>,
    /// Whether the last turn came as far as comparing the chain's head with the log.
    #[serde(skip)]
    pub has_compared: bool,
    /// The size of the chain's head, when it last agreed with the log.
    pub anchored: u64,
    /// Sizes at which the chain may hold an anchor that is not tracked yet.
    pub gaps: Vec<u64>,
    pub writer: Option<Address>,
    pub balance: u128,
    /// What an anchor costs, by the last receipt or quote.
    pub price: Option<u128>,
    /// The interval of the last `serve`, which a flag may have set.
    pub interval: Option<u64>,
    pub reverted_at: Option<u64>,
    /// Since when the RPC has given no finalized block.
    pub no_finality: Option<u64>,
    /// Whether it was read once more after the log moved on to another registration.
    pub left: bool,
    /// When evidence last could not be had, and why.
    pub no_evidence: Option<(u64, String)>,
}

/// Whether `length` has passed. A clock that was set back ends a wait early instead of drawing it out.
pub(super) fn elapsed(since: u64, length: u64, now: u64) -> bool {
    now.abs_diff(since) >= length
}

impl State {
    /// Whether to anchor now.
    pub fn is_due(&self, backlog: &Backlog, policy: &Policy, now: u64) -> bool {
        let waiting = backlog.entries + backlog.events;
        let resting = self.reverted_at.is_some_and(|at| !elapsed(at, policy.bump_after, now));
        let ripe = backlog.since.is_none_or(|at| elapsed(at, policy.interval, now));
        waiting > 0
            && !resting
            && (ripe || waiting >= policy.max_waiting || backlog.requested > self.anchored)
    }

    /// Whether finality has been missing for longer than a hiccup would explain.
    pub fn lacks_finality(&self, policy: &Policy) -> bool {
        self.no_finality.is_some_and(|since| elapsed(since, policy.bump_after, self.tried_at.max(since)))
    }

    /// Records how a step that began at `now` ended.
    pub fn conclude(&mut self, stop: Option<Stop>, now: u64) {
        if stop.as_ref().map(Stop::is_of_rpc) != self.stop.as_ref().map(Stop::is_of_rpc) {
            self.stopped_at = now;
        }
        (self.stop, self.tried_at) = (stop, now);
    }
}
