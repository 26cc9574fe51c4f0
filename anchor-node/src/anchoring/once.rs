//! Anchoring once, or refreshing what is stored once. Both work whether or not a node runs on the same log.

use std::{
    fmt,
    time::{Duration, Instant},
};

use futures_util::future::join_all;
use peaklog_prover::Hash;
use serde::Serialize;

use super::{
    ChainAccess, anchorer::Anchorer, ledger::StoreLedger, machine::Ledger, target::Target, wallet::Wallets,
};
use crate::{
    Cause, Error, ErrorKind, Log, Result,
    config::{
        chain::Policy,
        units::{TimeSpan, UnixMillis},
    },
    store::{
        Db,
        anchoring::{Select, Stage, State, Stop, Tracked},
    },
};

/// How long [`refresh`] may take. Commands refresh on the side, so a slow RPC must not hold them up.
const REFRESH_TIMEOUT: Duration = Duration::from_secs(10);
/// How often, at least, the store is read while another process does the anchoring.
const STORE_POLL: Duration = Duration::from_millis(250);

/// How long [`anchor`] goes on.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Until {
    /// Until the anchor is final, and not just mined.
    pub is_final: bool,
    /// When to give up. By default never for a final anchor, and after the chain's `bump_after` otherwise.
    pub timeout: Option<TimeSpan>,
}

/// What [`anchor`] is waiting for on one chain.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Waiting {
    /// For the anchorer, which may be another process, to send a transaction.
    Sending,
    /// For an RPC that failed in this way to answer again.
    Rpc(String),
    /// For a transaction to be mined.
    Mining {
        /// The hash of the latest attempt.
        hash: Hash,
        /// How often its fees have been raised.
        raises: usize,
    },
    /// For a hub that has the head to put it under a final anchor.
    Hub,
    /// For the chain to finalize a block that is later than the anchor.
    Finality {
        /// How much older than the anchor the finalized block is, if the RPC names one.
        behind: Option<TimeSpan>,
    },
}

impl fmt::Display for Waiting {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const FINALITY: &str = "mined; waiting for the chain to finalize a later block";
        match self {
            Self::Sending => write!(f, "waiting for the anchorer to send a transaction"),
            Self::Hub => write!(f, "has the head; waiting for its next anchor to be final"),
            Self::Rpc(why) => write!(f, "waiting for the RPC to work again: {why}"),
            Self::Mining { hash, raises: 0 } => write!(f, "waiting for {hash} to be mined"),
            Self::Mining { hash, .. } => write!(f, "raised the fees; waiting for {hash} to be mined"),
            Self::Finality { behind: Some(behind) } if !behind.0.is_zero() => {
                write!(f, "{FINALITY} (the finalized block is {behind} older than the anchor)")
            }
            Self::Finality { .. } => f.write_str(FINALITY),
        }
    }
}

impl Waiting {
    async fn of(ledger: &StoreLedger, state: &State, found: Option<&Tracked>) -> Result<Self> {
        if let Some(stop) = state.stop.clone().filter(Stop::is_of_rpc) {
            return Ok(Self::Rpc(Error::from(stop).message));
        }
        if let Some(anchor) = found.filter(|anchor| anchor.stage == Stage::Seen) {
            let seconds = state.finalized_time.map(|finalized| anchor.time.saturating_sub(finalized));
            return Ok(Self::Finality { behind: seconds.map(Duration::from_secs).map(TimeSpan) });
        }
        let pending = ledger.open_txs().await?.into_iter().find(|tx| tx.nonce_used_at.is_none());
        Ok(match pending.as_ref().and_then(|tx| tx.attempts.split_last()) {
            Some((hash, earlier)) => Self::Mining { hash: *hash, raises: earlier.len() },
            None => Self::Sending,
        })
    }
}

/// The anchor that covers the log as it was when [`anchor`] began.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Anchored {
    /// Its size.
    pub size: u64,
    /// Its root.
    pub root: Hash,
    /// The block's time, in Unix seconds.
    pub time: u64,
    /// Whether it is final.
    #[serde(rename = "final")]
    pub is_final: bool,
    /// False if it was there before.
    #[serde(rename = "new")]
    pub is_new: bool,
    /// Why receipts will need an RPC to be verified, if they will.
    pub no_evidence: Option<String>,
}

/// What became of one chain.
#[derive(Debug)]
#[non_exhaustive]
pub struct PerChain<T> {
    /// Its name in the settings.
    pub chain: String,
    /// Its id.
    pub chain_id: u64,
    /// What came of it.
    pub outcome: Result<T>,
}

impl Target {
    pub(super) fn outcome<T>(&self, outcome: Result<T>) -> PerChain<T> {
        PerChain { chain: self.name.clone(), chain_id: self.settings.chain_id, outcome }
    }
}

/// Anchors the log as it is now, on all its chains at once. An outcome is `None` if there is nothing but
/// the genesis. Where another process is the anchorer, that one is asked, and no wallet is needed.
///
/// `report` is called with a chain's name after each look that finds the wait there not over.
pub async fn anchor(
    log: &Log,
    access: &ChainAccess,
    until: Until,
    report: &(dyn Fn(&str, &Waiting) + Sync),
) -> Result<Vec<PerChain<Option<Anchored>>>> {
    let is_member = !log.settings()?.hubs.is_empty();
    let targets = if is_member { access.targets(log)? } else { access.some_targets(log)? };
    let wallets = &Wallets::default();
    log.before_anchor().await?;
    let on =
        async |target: &Target| target.outcome(anchor_on(log, target, access, wallets, until, report).await);
    Ok(join_all(targets.iter().map(on)).await)
}

async fn anchor_on(
    log: &Log,
    target: &Target,
    access: &ChainAccess,
    wallets: &Wallets,
    until: Until,
    report: &(dyn Fn(&str, &Waiting) + Sync),
) -> Result<Option<Anchored>> {
    let registration = target.settings.registration();
    let origin = log.origin();
    let policy = target.settings.policy();
    let ledger = StoreLedger::new(log, registration);
    let default_timeout = (!until.is_final).then_some(policy.bump_after);
    let timeout = until.timeout.map(|period| period.0).or(default_timeout);
    let before = ledger.read(|db, log_id| db.last_anchor(log_id, Stage::Seen)).await?;
    let asked_at = ledger.now().await?;
    let ask = move |db: &Db| {
        db.follow_settings(registration, origin)?;
        db.request_anchor(registration, origin, asked_at)
    };
    let size = log.store.write(ask).await?;
    let request = Request { size, asked_at, must_be_final: until.is_final };

    // This process becomes the anchorer as soon as no other is. Until then it only watches the store.
    let mut own = None;
    let mut started = Instant::now();
    loop {
        if own.is_none()
            && let Some(anchorer) = Anchorer::claim(log, target).await?
        {
            own = Some((anchorer, wallets.open(access, target, log.dir())?));
            started = Instant::now();
        }
        if let Some((anchorer, wallet)) = &mut own {
            match anchorer.advance(Some(wallet)).await {
                Err(error) if error.is(Cause::LockLost) => own = None,
                outcome => outcome?,
            }
        }
        let (state, found) = ledger.read(move |db, log_id| covering(db, log_id, size)).await?;
        if request.is_met(&state, found.as_ref(), &policy, ledger.now().await?)? {
            return Ok(found.map(|anchor| anchored(&anchor, before, state)));
        }
        let waiting = Waiting::of(&ledger, &state, found.as_ref()).await?;
        report(&target.name, &waiting);
        if timeout.is_some_and(|timeout| started.elapsed() > timeout) {
            let rpc_failure = state.stop.filter(Stop::is_of_rpc);
            return Err(rpc_failure.map_or_else(|| not_yet(found.is_some(), &waiting), Error::from));
        }
        let pause = if own.is_some() { policy.poll } else { policy.poll.min(STORE_POLL) };
        tokio::time::sleep(pause).await;
    }
}

/// What one call of [`anchor`] waits for on one chain.
struct Request {
    size: u64,
    asked_at: UnixMillis,
    must_be_final: bool,
}

impl Request {
    /// Whether the wait is over, given the anchor that was `found` to cover the size. It is an error if
    /// waiting longer would not help.
    fn is_met(
        &self,
        state: &State,
        found: Option<&Tracked>,
        policy: &Policy,
        now: UnixMillis,
    ) -> Result<bool> {
        // Only a step that began after the request, and had a wallet, says anything about it.
        if state.tried_at < self.asked_at || state.was_read_only {
            return Ok(false);
        }
        match &state.stop {
            // An RPC that has answered since the request may fail for a while. One that never did is
            // reported at once.
            Some(stop) if stop.is_of_rpc() => {
                let never_answered = state.seen_at < Some(self.asked_at);
                let has_lasted = now.has_waited(state.stopped_at, policy.bump_after);
                return if never_answered || has_lasted { Err(stop.clone().into()) } else { Ok(false) };
            }
            Some(stop) if found.is_none() || matches!(stop, Stop::Forked { .. }) => {
                return Err(stop.clone().into());
            }
            _ => {}
        }
        // While there are gaps, an earlier anchor may still turn up that covers the size.
        let is_only_genesis = self.size == 1;
        let Some(anchor) = found.filter(|_| state.gaps.is_empty()) else { return Ok(is_only_genesis) };
        if anchor.stage >= Stage::Final || !self.must_be_final || is_only_genesis {
            return Ok(true);
        }
        if state.lacks_finality(policy) { Err(no_finality()) } else { Ok(false) }
    }
}

/// The anchorer's state, and the earliest anchor of at least `size`.
fn covering(db: &Db, log_id: Hash, size: u64) -> Result<(State, Option<Tracked>)> {
    let exact = db.tracked_anchors(log_id, Select::Size(size))?.pop();
    let found = if exact.is_some() { exact } else { db.anchors_above(log_id, size)?.into_iter().next() };
    Ok((db.anchorer_state(log_id)?, found))
}

fn anchored(anchor: &Tracked, before: Option<Tracked>, state: State) -> Anchored {
    Anchored {
        size: anchor.head.size,
        root: anchor.head.root,
        time: anchor.time,
        is_final: anchor.stage >= Stage::Final,
        is_new: before.is_none_or(|before| (before.head, before.time) != (anchor.head, anchor.time)),
        no_evidence: state.no_evidence.filter(|_| anchor.evidence.is_none()).map(|(_, why)| why),
    }
}

pub(super) fn no_finality() -> Error {
    let message = "the RPC gives no finalized block, so no anchor can become final";
    let hint = "use an RPC that does, or set finality = \"latest\" if this chain has no reorgs";
    ErrorKind::Unavailable.error("finality_missing", message).hint(hint)
}

fn not_yet(is_mined: bool, waiting: &Waiting) -> Error {
    let (code, what) = if is_mined { ("not_final", "final") } else { ("not_anchored", "mined") };
    ErrorKind::Pending
        .error(code, format!("the anchor is not {what} yet: {waiting}"))
        .hint("peaklog anchor --wait follows it up")
}

/// Brings the stored anchors and balances up to date on each chain that has no anchorer running. It sends
/// nothing and needs no wallet. What it could not read shows in the log's status, and is no error.
///
/// It does the same for the vias of each hub.
pub async fn refresh(log: &Log, access: &ChainAccess) -> Result<()> {
    let hubs = super::member::refresh(log, access, super::member::Sending::Never);
    let (chains, hubs) = tokio::join!(refresh_chains(log, access), hubs);
    chains.and(hubs)
}

/// The part of [`refresh`] that concerns the log's own chains.
pub(crate) async fn refresh_chains(log: &Log, access: &ChainAccess) -> Result<()> {
    if !log.store.is_writable() {
        return Ok(());
    }
    let refresh_one = async |mut target: Target| {
        target.settings.rpc_timeout.get_or_insert(TimeSpan(REFRESH_TIMEOUT / 3));
        let Some(mut anchorer) = Anchorer::claim(log, &target).await? else { return Ok(()) };
        anchorer.advance(None).await?;
        while anchorer.state.stop.is_none() && !anchorer.state.gaps.is_empty() {
            anchorer.advance(None).await?;
        }
        Ok(())
    };
    let targets = access.targets(log)?.into_iter().filter(|target| !target.urls.is_empty());
    let outcomes =
        join_all(targets.map(|target| tokio::time::timeout(REFRESH_TIMEOUT, refresh_one(target)))).await;
    // A process that has taken over does the same work.
    let is_taken_over = |outcome: &Result<()>| outcome.as_ref().is_err_and(|error| error.is(Cause::LockLost));
    outcomes.into_iter().flatten().filter(|outcome| !is_taken_over(outcome)).collect()
}
