//! Sending the head once, or collecting vias once. Both work whether or not a node runs on the same log.

use std::{
    collections::BTreeSet,
    time::{Duration, Instant},
};

use futures_util::future::join_all;
use peaklog_prover::{Hash, Via};
use serde::Serialize;

use super::{
    Membership, Sending,
    confirm::{Chains, confirm},
    membership::TIMEOUT,
    step::{Progress, Step},
};
use crate::{
    Error, ErrorKind, Log, Result,
    anchoring::{ChainAccess, Until, Waiting},
    config::units::UnixMillis,
    store::{
        Db, Fence,
        anchoring::{Disagreement, HubTrouble, Incident},
    },
};

/// How long [`refresh`] may take. Commands refresh on the side, so a slow hub must not hold them up.
const REFRESH_TIMEOUT: Duration = Duration::from_secs(10);
/// How long [`anchor`] tries to get a head logged, unless it is told otherwise.
const SEND_TIMEOUT: Duration = Duration::from_secs(60);
/// In how many steps in a row the chain may fail to answer before [`anchor`] gives up.
const CHAIN_TRIES: u32 = 5;

/// What became of one hub.
#[derive(Debug)]
#[non_exhaustive]
pub struct PerHub {
    /// Its name in the settings.
    pub name: String,
    /// Its origin.
    pub origin: Hash,
    /// What came of it. It is `None` if the log has nothing but its genesis.
    pub outcome: Result<Option<Sent>>,
}

/// The head at a hub that covers the log as it was when [`anchor`] began.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Sent {
    /// Its size.
    pub size: u64,
    /// The time of the hub's final anchor over it, in Unix seconds, once there is one.
    pub time: Option<u64>,
    /// That anchor's chain.
    pub chain_id: Option<u64>,
    /// Whether there is such an anchor.
    #[serde(rename = "final")]
    pub is_final: bool,
    /// False if the member had that anchor before.
    #[serde(rename = "new")]
    pub is_new: bool,
}

/// Sends the log's head to all its hubs at once. For each it returns when the hub has the head or, if
/// `until` says so, when a final anchor of the hub covers it. `report` hears of each hub that is waited for.
pub async fn anchor(
    log: &Log,
    access: &ChainAccess,
    until: Until,
    report: &(dyn Fn(&str, &Waiting) + Sync),
) -> Result<Vec<PerHub>> {
    let memberships = Membership::chosen(log, access)?;
    if memberships.is_empty() {
        return Ok(Vec::new());
    }
    log.before_anchor().await?;
    let size = log.head().await?.size;
    let at = async |membership: &Membership| PerHub {
        name: membership.name.clone(),
        origin: membership.hub(),
        outcome: anchor_at(log, membership, access, size, until, report).await,
    };
    Ok(join_all(memberships.iter().map(at)).await)
}

async fn anchor_at(
    log: &Log,
    membership: &Membership,
    access: &ChainAccess,
    size: u64,
    until: Until,
    report: &(dyn Fn(&str, &Waiting) + Sync),
) -> Result<Option<Sent>> {
    if let Some(behind) = log.behind().await? {
        return Err(behind.into());
    }
    let timeout = until.timeout.map(|period| period.0).or((!until.is_final).then_some(SEND_TIMEOUT));
    let link = membership.link(log, timeout.map_or(TIMEOUT, |timeout| timeout.min(TIMEOUT)));
    if membership.settings.url.is_none() {
        return link.map(|_| None);
    }
    let before = covering(log, membership, size).await?;
    let asked_at = UnixMillis::of(log.now().await?);
    let started = Instant::now();
    let mut step = Step {
        log,
        membership,
        access,
        sending: Sending::ToCover(size),
        look_again: true,
        fence: Fence::default(),
    };
    let mut chain_failures = 0;
    loop {
        let progress = step.take(link.as_ref().map_err(Clone::clone)).await?;
        step.look_again = false;
        let state = &progress.state;
        let now = UnixMillis::of(log.now().await?);
        if let Some(error) = obstacle(membership, &progress, asked_at, now) {
            return Err(error);
        }
        if size == 1 {
            return Ok(None);
        }
        let via = covering(log, membership, size).await?;
        let is_sent = state.trouble.is_none() && state.sent >= size;
        if !progress.has_more && (via.is_some() || (is_sent && !until.is_final)) {
            return Ok(Some(sent(via.as_ref(), before.as_ref(), state.sent)));
        }
        if is_sent {
            report(&membership.name, &Waiting::Hub);
        }
        chain_failures = if state.chain_trouble.is_some() { chain_failures + 1 } else { 0 };
        if let Some((_, why)) = state.chain_trouble.as_ref().filter(|_| chain_failures >= CHAIN_TRIES) {
            return Err(membership.chain_trouble(why));
        }
        let left = timeout.map_or(Duration::MAX, |timeout| timeout.saturating_sub(started.elapsed()));
        if left.is_zero() {
            return Err(state
                .trouble
                .as_ref()
                .map_or_else(not_final, |(_, trouble)| membership.trouble(trouble)));
        }
        if !progress.has_more {
            tokio::time::sleep(membership.pace(state).poll.min(left)).await;
        }
    }
}

/// Why waiting longer would not help, if it would not.
fn obstacle(
    membership: &Membership,
    progress: &Progress,
    asked_at: UnixMillis,
    now: UnixMillis,
) -> Option<Error> {
    let state = &progress.state;
    if let Some((since, trouble)) = &state.trouble {
        // A hub that has answered since the request may fail for a while. One that never did is reported at once.
        let may_pass = matches!(trouble, HubTrouble::Unreachable(_))
            && state.seen_at >= Some(asked_at)
            && !now.has_waited(*since, membership.pace(state).patience);
        if !may_pass {
            return Some(membership.trouble(trouble));
        }
    }
    if let Some(disagreement @ Disagreement::Head(_)) = state.disagreement {
        return Some(membership.disagreement(disagreement));
    }
    match &progress.incident {
        Some(lie @ Incident::Lied(_)) => Some(membership.incident(lie)),
        _ => None,
    }
}

/// The earliest via at this hub that covers the first `size` entries.
async fn covering(log: &Log, membership: &Membership, size: u64) -> Result<Option<Via>> {
    let membership = membership.clone();
    let read = move |db: &Db| {
        let mut vias = Vec::new();
        for log in membership.logs(db)? {
            vias.extend(db.shown_vias(log.log_id, size..=u64::MAX, 1)?);
        }
        Ok(vias.into_iter().min_by_key(|via| via.anchor.anchor.time))
    };
    log.store.read(read).await
}

fn sent(via: Option<&Via>, before: Option<&Via>, sent_size: u64) -> Sent {
    let time = |via: &Via| via.anchor.anchor.time;
    Sent {
        size: via.map_or(sent_size, |via| via.size),
        time: via.map(time),
        chain_id: via.map(|via| via.anchor.anchor.chain_id),
        is_final: via.is_some(),
        is_new: before.is_none() || before.map(time) != via.map(time),
    }
}

fn not_final() -> Error {
    ErrorKind::Pending
        .error("not_final", "the hub has the head, and no final anchor over it yet")
        .hint("peaklog anchor --wait follows it up")
}

/// Takes a step at each hub that has an address. What it could not do shows in the log's status, and is no
/// error. With an RPC it also asks about the vias of hubs that the log has left.
pub(crate) async fn refresh(log: &Log, access: &ChainAccess, sending: Sending) -> Result<()> {
    if !log.store.is_writable() {
        return Ok(());
    }
    let refresh_one = async |membership: &Membership| {
        let link = membership.link(log, REFRESH_TIMEOUT / 3);
        let look_again = sending == Sending::Never;
        let step = Step { log, membership, access, sending, look_again, fence: Fence::default() };
        while step.take(link.as_ref().map_err(Clone::clone)).await?.has_more {}
        Ok(())
    };
    let memberships = Membership::chosen(log, access)?;
    let reachable = memberships.iter().filter(|membership| membership.settings.url.is_some());
    let steps = reachable.map(|membership| tokio::time::timeout(REFRESH_TIMEOUT, refresh_one(membership)));
    let others = tokio::time::timeout(REFRESH_TIMEOUT, confirm_others(log, access));
    let (outcomes, others) = tokio::join!(join_all(steps), others);
    outcomes.into_iter().chain([others]).flatten().collect()
}

/// Asks the given RPCs about the vias of hubs at which the log takes no steps.
async fn confirm_others(log: &Log, access: &ChainAccess) -> Result<()> {
    if access.rpc_urls.is_empty() || log.store.read(Db::is_mirror).await? {
        return Ok(());
    }
    let mut hubs: BTreeSet<Hash> = log.store.read(Db::via_logs).await?.iter().map(|log| log.hub).collect();
    for membership in Membership::all(log)?.iter().filter(|membership| membership.settings.url.is_some()) {
        hubs.remove(&membership.hub());
    }
    for hub in hubs {
        confirm(log, hub, &Chains::new(log, access, None)?, &[], true).await?;
    }
    Ok(())
}
