//! Being a member for as long as a node runs.

use std::{collections::BTreeMap, convert::Infallible, mem, time::Duration};

use tokio::{
    task::{AbortHandle, JoinSet},
    time::{Instant, sleep},
};
use tracing::Instrument;

use super::{
    Membership, Sending,
    membership::TIMEOUT,
    step::{Progress, Step, is_due},
};
use crate::{
    Error, Log, Result,
    anchoring::ChainAccess,
    config::units::TimeSpan,
    store::{Db, Fence, anchoring::MemberState},
    sys::blocking,
};

/// How often the settings are read again.
const RECHECK: Duration = Duration::from_secs(1);
/// A member with nothing under way asks its hub once in this many polls.
const IDLE_POLLS: u32 = 20;
/// How often, at least, a waiting member checks the store for work.
const STORE_POLL: Duration = Duration::from_millis(500);

/// Takes steps at each of the log's hubs until dropped, which is safe at any moment. Each hub has its own
/// task, so none delays another. It follows changes to the settings, which the last two arguments override.
pub(in crate::anchoring) async fn serve(
    log: Log,
    access: ChainAccess,
    interval: Option<TimeSpan>,
    max_waiting: Option<u64>,
) {
    let mut tasks = JoinSet::new();
    let mut running = BTreeMap::<String, (Membership, AbortHandle)>::new();
    loop {
        // While the settings cannot be read the last good ones hold, and the log's health says why.
        let reader = (log.clone(), access.clone());
        if let Ok(mut memberships) = blocking(move || Membership::chosen(&reader.0, &reader.1)).await {
            memberships.retain(|membership| membership.settings.url.is_some());
            for Membership { settings, .. } in &mut memberships {
                settings.max_waiting = max_waiting.or(settings.max_waiting);
            }
            let is_stale = |_: &String, (old, task): &mut (Membership, AbortHandle)| {
                !memberships.contains(old) || task.is_finished()
            };
            running.extract_if(.., is_stale).for_each(|(_, (_, task))| task.abort());
            for membership in memberships {
                running.entry(membership.name.clone()).or_insert_with(|| {
                    let span = tracing::error_span!("member", hub = membership.name);
                    let work = work_with_retries(log.clone(), access.clone(), membership.clone(), interval);
                    (membership, tasks.spawn(work.instrument(span)))
                });
            }
        }
        while tasks.try_join_next().is_some() {}
        sleep(RECHECK).await;
    }
}

async fn work_with_retries(
    log: Log,
    access: ChainAccess,
    membership: Membership,
    interval: Option<TimeSpan>,
) {
    let mut last_error = None;
    loop {
        // One node asks the hub for all, so that more nodes take no more of the member's allowance.
        let Err(error) = async {
            let lock = log.lock(&format!("member-{}", membership.name)).await?;
            let fence = lock.fence();
            lock.during(work(&log, &access, &membership, interval, fence)).await
        }
        .await;
        log.pause_after(error, &mut last_error).await;
    }
}

async fn work(
    log: &Log,
    access: &ChainAccess,
    membership: &Membership,
    interval: Option<TimeSpan>,
    fence: Fence,
) -> Result<Infallible> {
    let hub = membership.hub();
    let generation = membership.settings.generation;
    let note_flag = move |state: &mut MemberState| state.interval = interval.map(|period| period.0);
    let state = log.store.write(move |db| db.update_member_state(hub, generation, note_flag)).await?;
    tracing::info!(generation, interval = %TimeSpan(membership.pace(&state).interval), "sending heads");

    let step = Step { log, membership, access, sending: Sending::IfDue, look_again: false, fence };
    let mut link = membership.link(log, TIMEOUT);
    let mut last = MemberState::default();
    let mut polls: u32 = 1;
    loop {
        let progress = step.take(link.as_ref().map_err(Clone::clone)).await?;
        let state = &progress.state;
        log_changes(membership, &last, state);
        if state.trouble.is_some() {
            // The keeper may have saved a new token.
            link = membership.link(log, TIMEOUT);
        }
        let is_failing =
            state.trouble.is_some() || state.chain_trouble.is_some() || progress.incident.is_some();
        polls = match (is_failing, progress.is_busy) {
            // While steps keep failing, each wait is twice the last.
            (true, _) => (2 * polls).min(IDLE_POLLS),
            (false, true) => 1,
            (false, false) => IDLE_POLLS,
        };
        wait(log, membership, &progress, polls).await?;
        last = progress.state;
    }
}

/// Returns after this many polls, or sooner if a head is due that the hub would take.
async fn wait(log: &Log, membership: &Membership, progress: &Progress, polls: u32) -> Result<()> {
    let state = &progress.state;
    let poll = membership.pace(state).poll;
    let until = Instant::now() + poll.saturating_mul(if progress.has_more { 1 } else { polls });
    let can_send = state.trouble.is_none() && state.disagreement.is_none();
    let between_scans = log.store.read(Db::pause_between_scans).await?;
    while Instant::now() < until {
        sleep(poll.min(STORE_POLL).max(between_scans)).await;
        let membership = membership.clone();
        let sent = state.sent;
        let has_work = move |db: &Db| {
            // Another process may have sent a head, whose anchor is then worth looking for.
            let was_sent_meanwhile = membership.state(db)?.sent != sent;
            Ok(was_sent_meanwhile || (db.behind()?.is_none() && is_due(db, &membership, sent)?))
        };
        if can_send && log.store.read(has_work).await? {
            break;
        }
    }
    Ok(())
}

/// Logs a problem when it begins, and not at each step.
fn log_changes(membership: &Membership, before: &MemberState, after: &MemberState) {
    let warn = |error: Error| tracing::warn!(code = %error.code, hint = error.hint, "{error}");
    let kind = |state: &MemberState| state.trouble.as_ref().map(|(_, trouble)| mem::discriminant(trouble));
    if kind(before) != kind(after) {
        match &after.trouble {
            Some((_, trouble)) => warn(membership.trouble(trouble)),
            None => tracing::info!("the hub works again"),
        }
    }
    if let Some((_, why)) = after.chain_trouble.as_ref().filter(|_| before.chain_trouble.is_none()) {
        warn(membership.chain_trouble(why));
    }
    if let Some(disagreement) = after.disagreement.filter(|_| before.disagreement.is_none()) {
        warn(membership.disagreement(disagreement));
    }
    if let Some(incident) = after.incident.as_ref().filter(|_| before.incident.is_none()) {
        warn(membership.incident(incident));
    }
}
