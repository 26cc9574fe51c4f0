//! Anchoring or looking once, with or without a node running beside.

use std::time::{Duration, Instant};

use futures_util::future::join_all;
use peaklog_prover::Hash;
use serde::Serialize;

use super::{
    Access, Period,
    anchorer::Anchorer,
    books::Books,
    machine::{Select, Stage, State, Stop, Tracked},
    target::Target,
    units::now,
    wallet::Wallets,
};
use crate::{Error, ErrorKind, Log, Result, store::Db};

/// How long a look may take. It is a courtesy, and must not hang the command that offers it.
const LOOK: Duration = Duration::from_secs(10);

/// How long [`anchor`] goes on.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Until {
    /// Until the anchor is final, and not just mined.
    pub is_final: bool,
    /// When to give up. By default never for a final anchor, and after the chain's `bump_after` otherwise.
    pub timeout: Option<Period>,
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
    pub(super) fn with<T>(&self, outcome: Result<T>) -> PerChain<T> {
        PerChain { chain: self.name.clone(), chain_id: self.settings.chain_id, outcome }
    }
}

/// Anchors the log as it is now, on all its chains at once. An outcome is `None` if there is nothing but
/// the genesis. Where another process is the anchorer, that one is asked, and no wallet is needed.
pub async fn anchor(log: &Log, access: &Access, until: Until) -> Result<Vec<PerChain<Option<Anchored>>>> {
    let (targets, wallets) = (access.some_targets(log)?, &Wallets::default());
    log.before_anchor().await?;
    let on = async |target: &Target| target.with(anchor_on(log, target, access, wallets, until).await);
    Ok(join_all(targets.iter().map(on)).await)
}

async fn anchor_on(
    log: &Log,
    target: &Target,
    access: &Access,
    wallets: &Wallets,
    until: Until,
) -> Result<Option<Anchored>> {
    let (registration, origin, policy) =
        (target.settings.registration(), log.origin(), target.settings.policy());
    let (books, patience) = (Books::new(log, registration), Duration::from_millis(policy.bump_after));
    let timeout = until.timeout.map(|period| period.0).or((!until.is_final).then_some(patience));
    let before = books.read(|db, log_id| db.last_anchor(log_id, Stage::Seen)).await?;
    let asked_at = now();
    let size = log.store.write(move |db| db.request_anchor(registration, origin, asked_at)).await?;

    let (mut own, mut started) = (None, Instant::now());
    loop {
        if own.is_none()
            && let Some(anchorer) = Anchorer::claim(log, target).await?
        {
            own = Some((anchorer, wallets.open(access, &target.settings, log.dir())?));
            started = Instant::now();
        }
        if let Some((anchorer, wallet)) = &mut own {
            anchorer.turn(Some(wallet)).await?;
        }
        let (state, found) = books.read(move |db, log_id| covering(db, log_id, size)).await?;
        if state.tried_at >= asked_at && !state.only_looked {
            let is_done = |anchor: &&Tracked| {
                state.gaps.is_empty() && (anchor.stage >= Stage::Final || !until.is_final)
            };
            let done = found.as_ref().filter(is_done);
            // An RPC that has served this call may fail for a while. One that never did is reported at once.
            let is_lasting =
                state.seen_at < Some(asked_at) || now().abs_diff(state.stopped_at) > policy.bump_after;
            match (state.stop.clone(), done) {
                (Some(stop), _) if stop.is_of_rpc() && is_lasting => return Err(stop.into()),
                (Some(stop), _) if stop.is_of_rpc() => {}
                (Some(stop), _) if found.is_none() || matches!(stop, Stop::Forked { .. }) => {
                    return Err(stop.into());
                }
                (_, Some(anchor)) => return Ok(Some(anchored(anchor, before, state))),
                _ if size == 1 => return Ok(None),
                _ if state.lacks_finality(&policy) && found.is_some() && state.gaps.is_empty() => {
                    return Err(no_finality());
                }
                _ => {}
            }
        }
        if timeout.is_some_and(|timeout| started.elapsed() > timeout) {
            return Err(state
                .stop
                .filter(Stop::is_of_rpc)
                .map_or_else(|| not_yet(found.is_some()), Error::from));
        }
        let pause = if own.is_some() { policy.poll } else { policy.poll.min(250) };
        tokio::time::sleep(Duration::from_millis(pause)).await;
    }
}

/// The earliest anchor of at least `size`.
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

fn not_yet(is_mined: bool) -> Error {
    let (code, what) = if is_mined { ("not_final", "final") } else { ("not_anchored", "mined") };
    ErrorKind::Pending
        .error(code, format!("the anchor is not {what} yet"))
        .hint("peaklog anchor --wait follows it up")
}

/// Brings the stored anchors and balances up to date on each chain that has no anchorer running. It sends
/// nothing and needs no wallet. What it could not read shows in the log's status, and is no error.
pub async fn refresh(log: &Log, access: &Access) -> Result<()> {
    if !log.store.is_writable() {
        return Ok(());
    }
    let look = async |mut target: Target| {
        target.settings.rpc_timeout.get_or_insert(Period(LOOK / 3));
        let Some(mut anchorer) = Anchorer::claim(log, &target).await? else { return Ok(()) };
        anchorer.turn(None).await?;
        while anchorer.state.stop.is_none() && !anchorer.state.gaps.is_empty() {
            anchorer.turn(None).await?;
        }
        Ok(())
    };
    let targets = access.targets(log)?.into_iter().filter(|target| !target.urls.is_empty());
    let looks = join_all(targets.map(|target| tokio::time::timeout(LOOK, look(target)))).await;
    looks.into_iter().flatten().collect()
}
