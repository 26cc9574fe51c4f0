//! Runs the machine for one chain: holds its lock, picks an RPC, and stores how each step ended.

use std::time::Duration;

use peaklog_prover::Registration;

use super::{
    connection::Connection,
    ledger::{StoreLedger, backlog},
    machine::{Ledger, Machine, StepError, StepOutcome},
    target::Target,
    wallet::Wallet,
};
use crate::{
    Error, Log, Result,
    chain::rpc::Rpc,
    config::{chain::Policy, units::UnixMillis},
    store::{
        Db, Lock,
        anchoring::{Select, State, Stop},
    },
};

/// An anchorer with nothing under way reads the chain once in this many polls.
const IDLE_POLLS: u32 = 20;
/// How long a fallback RPC is kept before the first one is tried again.
const KEEP_FALLBACK: Duration = Duration::from_secs(10 * 60);
/// How often, at least, a waiting anchorer checks the store for work.
const STORE_POLL: Duration = Duration::from_millis(500);

/// The one process that may act for a log on a chain. If another takes over its lock, its next
/// write fails with [`LockLost`](crate::Cause::LockLost).
pub(super) struct Anchorer {
    pub state: State,
    pub policy: Policy,
    ledger: StoreLedger,
    registration: Registration,
    /// The log's earlier registrations on this chain.
    former: Vec<Registration>,
    rpcs: Vec<Rpc>,
    /// The index of the RPC to ask first.
    preferred_rpc: usize,
    /// When that RPC was chosen.
    preferred_since: UnixMillis,
    /// How many polls to let pass before the next step.
    polls_to_wait: u32,
    _lock: Lock,
}

impl Anchorer {
    /// Becomes the chain's anchorer. Returns `None` while another holds the lock.
    pub async fn claim(log: &Log, target: &Target) -> Result<Option<Self>> {
        let registration = target.settings.registration();
        let Some(lock) = log.try_lock(&format!("anchorer-{}", registration.chain_id)).await? else {
            return Ok(None);
        };
        let rpcs = target.rpcs()?;
        let origin = log.origin();
        let ledger = StoreLedger::new(log, registration).under(lock.fence());
        let load = move |db: &Db| {
            db.follow_settings(registration, origin)?;
            Ok((db.anchorer_state(registration.log_id(origin))?, db.registrations()?))
        };
        let (state, mut former) = ledger.write(load).await?;
        former.retain(|other| other.chain_id == registration.chain_id && *other != registration);
        Ok(Some(Self {
            state,
            policy: target.settings.policy(),
            ledger,
            registration,
            former,
            rpcs,
            preferred_rpc: 0,
            preferred_since: UnixMillis::EPOCH,
            polls_to_wait: 0,
            _lock: lock,
        }))
    }

    /// Takes one step and stores how it ended. Without a wallet it only reads the chain. A [`Stop`] is not
    /// returned as an error, but left in `state`.
    pub async fn advance(&mut self, wallet: Option<&Wallet>) -> Result<()> {
        let started = self.ledger.now().await?;
        // An old copy must not be anchored on its other chains either: a later backup would then be behind.
        let is_behind = self.ledger.log.behind().await?.is_some();
        self.state.has_compared = false;
        let (progress, mut stop) = self.step_with_fallback(wallet.filter(|_| !is_behind), started).await?;
        if is_behind {
            stop.get_or_insert(Stop::Behind);
        }
        if wallet.is_none() && stop.is_none() {
            let still_applies =
                |old: &Stop| old.survives_read_only_step(self.state.writer, self.state.balance);
            stop = self.state.stop.clone().filter(still_applies);
        }
        self.polls_to_wait = match &stop {
            Some(stop) if self.state.stop.is_some() => back_off(self.polls_to_wait, stop, &self.policy),
            None if !progress.is_busy => IDLE_POLLS,
            _ => 1,
        };
        log_change(self.state.stop.as_ref(), stop.as_ref());
        self.state.conclude(stop, started);
        self.state.was_read_only = wallet.is_none();
        self.ledger.commit(Vec::new(), &self.state).await
    }

    /// Tries a step through each RPC in order, until one ends for a reason that is not the RPC's fault.
    async fn step_with_fallback(
        &mut self,
        wallet: Option<&Wallet>,
        started: UnixMillis,
    ) -> Result<(StepOutcome, Option<Stop>)> {
        let count = self.rpcs.len();
        let first =
            if started.has_waited(self.preferred_since, KEEP_FALLBACK) { 0 } else { self.preferred_rpc };
        let mut rpc_failure = None;
        for index in (0..count).map(|offset| (first + offset) % count) {
            let (progress, stop) = match self.step(index, wallet).await {
                Ok(progress) => (progress, None),
                Err(StepError::Local(error)) => return Err(error),
                // If no RPC works, any other failure says more than that one of them serves another chain.
                Err(StepError::Stop(Stop::WrongChain { .. })) if rpc_failure.is_some() => continue,
                Err(StepError::Stop(stop)) if stop.is_of_rpc() => {
                    rpc_failure = Some(stop);
                    continue;
                }
                Err(StepError::Stop(stop)) => (StepOutcome::default(), Some(stop)),
            };
            let next = (index + usize::from(progress.try_another_rpc)) % count;
            if next != first || next == 0 {
                self.preferred_rpc = next;
                self.preferred_since = started;
            }
            if index != first {
                tracing::info!("using RPC {} of {count}", index + 1);
            }
            return Ok((progress, stop));
        }
        Ok((StepOutcome::default(), rpc_failure))
    }

    async fn step(&mut self, rpc_index: usize, wallet: Option<&Wallet>) -> Result<StepOutcome, StepError> {
        let origin = self.ledger.log.origin();
        let chain = Connection { rpc: &self.rpcs[rpc_index], registration: self.registration, origin };
        chain.check_chain().await?;
        for &registration in &self.former {
            self.track_former(Connection { registration, ..chain }).await?;
        }
        self.state.read_after_leaving = false;
        let now = self.ledger.now().await?;
        let machine = Machine { chain: &chain, ledger: &self.ledger, policy: &self.policy, now };
        machine.step(&mut self.state, wallet).await
    }

    /// Tracks the anchors of an earlier registration, until all of them are final.
    async fn track_former(&self, chain: Connection<'_>) -> Result<(), StepError> {
        let ledger = self.ledger.of_other(chain.registration);
        let mut state = ledger.read(|db, log_id| db.anchorer_state(log_id)).await?;
        if state.read_after_leaving
            && state.gaps.is_empty()
            && ledger.anchors(Select::Unsettled).await?.is_empty()
        {
            return Ok(());
        }
        let now = self.ledger.now().await?;
        let machine = Machine { chain: &chain, ledger: &ledger, policy: &self.policy, now };
        machine.track_only(&mut state).await?;
        state.read_after_leaving = true;
        Ok(ledger.commit(Vec::new(), &state).await?)
    }

    /// Returns when the next step should be taken, or after `longest`. Meanwhile it reads only the store.
    pub async fn wait(&self, longest: Duration) -> Result<()> {
        let until =
            tokio::time::Instant::now() + self.policy.poll.saturating_mul(self.polls_to_wait).min(longest);
        let is_idle = self.polls_to_wait == IDLE_POLLS && self.state.stop.is_none();
        let mut next_scan = tokio::time::Instant::now();
        while tokio::time::Instant::now() < until {
            tokio::time::sleep(self.policy.poll.min(STORE_POLL)).await;
            let anchored = self.state.anchored;
            // A request is looked for at every poll, but the backlog takes a scan of the open runs.
            let scans = is_idle && next_scan <= tokio::time::Instant::now();
            let read = move |db: &Db, log_id| {
                let backlog = scans.then(|| backlog(db, log_id, anchored)).transpose()?;
                let pause = scans.then(|| db.pause_between_scans()).transpose()?;
                Ok((db.anchor_request(log_id)?, backlog, pause, UnixMillis::of(db.now())))
            };
            let (request, backlog, pause, now) = self.ledger.read(read).await?;
            if let Some(pause) = pause {
                next_scan = tokio::time::Instant::now() + pause;
            }
            let is_requested = (self.state.tried_at..=now).contains(&request.at);
            if is_requested || backlog.is_some_and(|backlog| self.state.is_due(&backlog, &self.policy, now)) {
                break;
            }
        }
        Ok(())
    }
}

/// How many polls to wait after yet another step has stopped: twice as many as last time, up to a limit. The
/// limit is lower for an RPC that fails, so that a pending transaction is followed up soon after it is back.
fn back_off(last_wait: u32, stop: &Stop, policy: &Policy) -> u32 {
    let polls_per_resend = policy.resend_after.div_duration_f64(policy.poll) as u32;
    let limit = if stop.is_of_rpc() { polls_per_resend.clamp(1, IDLE_POLLS) } else { IDLE_POLLS };
    (2 * last_wait).clamp(1, limit)
}

/// Logs a stop when it begins and when it ends, and not at each step.
fn log_change(before: Option<&Stop>, after: Option<&Stop>) {
    if before.map(std::mem::discriminant) == after.map(std::mem::discriminant) {
        return;
    }
    match after.cloned().map(Error::from) {
        Some(Error { code, message, hint, .. }) => tracing::warn!(%code, hint, "{message}"),
        None => tracing::info!("anchoring goes on"),
    }
}

#[cfg(test)]
mod tests {
    use peaklog_prover::Address;

    use super::*;
    use crate::config::ChainSettings;

    #[test]
    fn an_rpc_that_was_down_for_long_is_still_tried_every_few_seconds() {
        let policy = ChainSettings::new(1, Address::ZERO).policy();
        let longest_wait =
            |stop: Stop| policy.poll * (0..100).fold(1, |last, _| back_off(last, &stop, &policy));
        assert_eq!(longest_wait(Stop::Unreachable(String::new())), Duration::from_secs(12));
        assert_eq!(longest_wait(Stop::Retired), Duration::from_secs(80));
    }
}
