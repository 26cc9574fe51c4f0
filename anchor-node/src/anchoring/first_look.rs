//! Tells a log that was behind its chain when a node started from a fork that appeared later.

use std::{
    collections::HashSet,
    sync::{Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use peaklog_prover::Hash;
use tokio::sync::watch;

use super::target::Target;
use crate::{
    Error, Log, Result,
    config::units::UnixMillis,
    store::{
        Db, Fork,
        anchoring::{State, Stop},
    },
};

/// How long requests wait for the first look at a chain whose RPC is slow.
const PATIENCE: Duration = Duration::from_secs(3);

/// How far a node has come in looking at the registrations that it started with, each by its log id.
#[derive(Default)]
pub(super) struct FirstLooks {
    /// Those whose head has not been compared with the log yet.
    uncompared: Mutex<HashSet<Hash>>,
    /// Those that have not even been tried.
    untried: watch::Sender<HashSet<Hash>>,
}

impl FirstLooks {
    pub fn at(log_ids: HashSet<Hash>) -> Self {
        Self { uncompared: Mutex::new(log_ids.clone()), untried: watch::Sender::new(log_ids) }
    }

    /// Ends when each chain has been tried once, or after [`PATIENCE`].
    pub fn all_tried(&self) -> impl Future<Output = ()> + use<> {
        let mut untried = self.untried.subscribe();
        async move {
            let _ = tokio::time::timeout(PATIENCE, untried.wait_for(HashSet::is_empty)).await;
        }
    }

    pub fn note_tried(&self, log_id: Hash) {
        self.untried.send_if_modified(|untried| untried.remove(&log_id));
    }

    /// For a node that waits for the lock: once the holder has found the chain in agreement, a fork that this
    /// node finds on taking over is one that appeared later.
    pub async fn note_others_steps(&self, log: &Log, log_id: Hash) -> Result<()> {
        let Some(since) = log.serving_since.get().copied().map(UnixMillis::of) else { return Ok(()) };
        if !self.uncompared().contains(&log_id) {
            return Ok(());
        }
        let state = log.store.read(move |db| db.anchorer_state(log_id)).await?;
        let has_agreed = state.fork.is_none() && !state.stop.is_some_and(|stop| stop.is_of_rpc());
        if has_agreed && state.seen_at >= Some(since) {
            self.uncompared().remove(&log_id);
        }
        Ok(())
    }

    fn uncompared(&self) -> MutexGuard<'_, HashSet<Hash>> {
        self.uncompared.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Stores what the anchorer's last step, which left `state`, has shown of a fork.
    pub async fn note_step(&self, log: &Log, target: &Target, state: &State) -> Result<()> {
        if !state.has_compared {
            return Ok(());
        }
        let registration = target.settings.registration();
        let log_id = registration.log_id(log.origin());
        let is_first = self.uncompared().contains(&log_id);
        let is_known = log.store.read(move |db| db.knows_fork(log_id)).await?;
        match state.fork {
            Some(Stop::Forked { chain_size, .. }) if !is_known => {
                let fork = Fork::on_chain(&target.name, registration, log.origin(), chain_size);
                let save = move |db: &Db| {
                    db.save_fork(&fork, is_first)?;
                    db.behind()
                };
                if let Some(error) = log.store.write(save).await?.map(Error::from) {
                    tracing::error!(code = %error.code, hint = error.hint, "{error}");
                }
            }
            None if is_known => {
                let agreed = state.anchored;
                log.store.write(move |db| db.drop_undone_fork(log_id, agreed)).await?;
            }
            _ => {}
        }
        self.uncompared().remove(&log_id);
        Ok(())
    }
}
