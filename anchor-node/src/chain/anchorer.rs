//! Runs the machine for one chain: holds its lock, picks an RPC, and stores how each step ended.

use std::{
    fs::{File, TryLockError},
    time::Duration,
};

use peaklog_prover::Registration;

use super::{
    books::Books,
    connection::Connection,
    machine::{Halt, Ledger, Machine, Policy, Progress, Select, State, Stop},
    rpc::Rpc,
    target::Target,
    units::now,
    wallet::Wallet,
};
use crate::{Error, Log, Result};

/// An anchorer with nothing under way looks at the chain once in this many polls.
const IDLE_POLLS: u32 = 20;
/// How long a fallback RPC is kept before the first is tried again, in milliseconds.
const FALLBACK_FOR: u64 = 10 * 60_000;

/// The one process that may act for a log on a chain. The system frees its lock however it ends.
pub(super) struct Anchorer {
    pub state: State,
    pub policy: Policy,
    books: Books,
    registration: Registration,
    /// Earlier registrations on this chain.
    former: Vec<Registration>,
    rpcs: Vec<Rpc>,
    /// The RPC to ask first, and when it was chosen.
    chosen: (usize, u64),
    /// Polls to let pass before the next step.
    rest: u32,
    _lock: File,
}

impl Anchorer {
    /// `None` while another holds the lock.
    pub async fn claim(log: &Log, target: &Target) -> Result<Option<Self>> {
        let (registration, origin) = (target.settings.registration(), log.origin());
        let path = log.dir().join(format!("anchorer-{}.lock", registration.chain_id));
        let lock = File::options()
            .create(true)
            .append(true)
            .open(&path)
            .map_err(|error| Error::io(&path, &error))?;
        match lock.try_lock() {
            Ok(()) => {}
            Err(TryLockError::WouldBlock) => return Ok(None),
            Err(TryLockError::Error(error)) => return Err(Error::io(&path, &error)),
        }
        let (books, rpcs, policy) = (Books::new(log, registration), target.rpcs()?, target.settings.policy());
        let enter = move |db: &crate::store::Db| {
            db.enter(registration, origin)?;
            Ok((db.anchorer_state(registration.log_id(origin))?, db.registrations()?))
        };
        let (state, mut former) = log.store.write(enter).await?;
        former.retain(|other| other.chain_id == registration.chain_id && *other != registration);
        Ok(Some(Self {
            state,
            policy,
            books,
            registration,
            former,
            rpcs,
            chosen: (0, 0),
            rest: 0,
            _lock: lock,
        }))
    }

    /// One step, through the first RPC that serves. Without a wallet it only looks. A [`Stop`] is no error
    /// here: it is in `state`.
    pub async fn turn(&mut self, wallet: Option<&Wallet>) -> Result<()> {
        let (started, count) = (now(), self.rpcs.len());
        let first = if started.abs_diff(self.chosen.1) < FALLBACK_FOR { self.chosen.0 } else { 0 };
        let (mut progress, mut stop) = (Progress::default(), None);
        // An old copy must not be anchored on its other chains either: a later backup would then be behind.
        let behind = self.books.log.behind().await?;
        let has_wallet = wallet.is_some();
        let wallet = wallet.filter(|_| behind.is_none());
        self.state.has_compared = false;
        for at in (0..count).map(|offset| (first + offset) % count) {
            match self.step(at, wallet).await {
                Err(Halt::Local(error)) => return Err(error),
                // That one RPC serves another chain says least about why none works.
                Err(Halt::Stop(Stop::WrongChain { .. })) if stop.is_some() => continue,
                Err(Halt::Stop(why)) => stop = Some(why),
                Ok(made) => (progress, stop) = (made, None),
            }
            if !stop.as_ref().is_some_and(Stop::is_of_rpc) {
                let next = (at + usize::from(progress.doubtful)) % count;
                if next != first || next == 0 {
                    self.chosen = (next, started);
                }
                if at != first {
                    tracing::info!("using RPC {} of {count}", at + 1);
                }
                break;
            }
        }
        if behind.is_some() {
            stop.get_or_insert(Stop::Behind);
        }
        if !has_wallet && stop.is_none() {
            stop = self
                .state
                .stop
                .clone()
                .filter(|old| old.outlasts_a_look(self.state.writer, self.state.balance));
        }
        self.rest = match &stop {
            Some(_) if self.state.stop.is_some() => (2 * self.rest).clamp(1, IDLE_POLLS),
            None if !progress.busy => IDLE_POLLS,
            _ => 1,
        };
        announce(self.state.stop.as_ref(), stop.as_ref());
        self.state.conclude(stop, started);
        self.state.only_looked = !has_wallet;
        self.books.commit(Vec::new(), &self.state).await
    }

    async fn step(&mut self, rpc: usize, wallet: Option<&Wallet>) -> Result<Progress, Halt> {
        let (log, policy) = (&self.books.log, &self.policy);
        let chain =
            Connection { rpc: &self.rpcs[rpc], registration: self.registration, origin: log.origin() };
        chain.check_chain().await?;
        for &registration in &self.former {
            let (chain, books) = (Connection { registration, ..chain }, Books::new(log, registration));
            let mut state = books.read(|db, log_id| db.anchorer_state(log_id)).await?;
            if !state.left || !state.gaps.is_empty() || !books.anchors(Select::Unsettled).await?.is_empty() {
                Machine { chain: &chain, ledger: &books, policy, now: now() }.follow(&mut state).await?;
                books.commit(Vec::new(), &State { left: true, ..state }).await?;
            }
        }
        self.state.left = false;
        Machine { chain: &chain, ledger: &self.books, policy, now: now() }.step(&mut self.state, wallet).await
    }

    /// Returns when the next step should be taken. It watches only the store meanwhile.
    pub async fn wait(&self) -> Result<()> {
        let poll = Duration::from_millis(self.policy.poll);
        let until = tokio::time::Instant::now() + poll.saturating_mul(self.rest);
        let is_idle = self.rest == IDLE_POLLS && self.state.stop.is_none();
        while tokio::time::Instant::now() < until {
            tokio::time::sleep(poll.min(Duration::from_millis(500))).await;
            let (_, requested_at) = self.books.read(|db, log_id| db.anchor_request(log_id)).await?;
            if (self.state.tried_at..=now()).contains(&requested_at) || is_idle && self.is_due().await? {
                break;
            }
        }
        Ok(())
    }

    async fn is_due(&self) -> Result<bool> {
        Ok(self.state.is_due(&self.books.backlog(self.state.anchored).await?, &self.policy, now()))
    }
}

/// Logs a stop when it begins and ends, not at each step.
fn announce(before: Option<&Stop>, after: Option<&Stop>) {
    if before.map(std::mem::discriminant) == after.map(std::mem::discriminant) {
        return;
    }
    match after.cloned().map(Error::from) {
        Some(Error { code, message, hint, .. }) => tracing::warn!(%code, hint, "{message}"),
        None => tracing::info!("anchoring goes on"),
    }
}
