//! Tells a log that was behind its chain when a node started from a fork that appeared later.

use std::{collections::HashSet, sync::Mutex, sync::PoisonError, time::Duration};

use peaklog_prover::Hash;
use tokio::sync::watch;

use super::target::Target;
use crate::{
    Error, Log, Result,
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

    /// Stores what the anchorer's last step, which left `state`, has shown of a fork.
    pub async fn note_step(&self, log: &Log, target: &Target, state: &State) -> Result<()> {
        if !state.has_compared {
            return Ok(());
        }
        let registration = target.settings.registration();
        let log_id = registration.log_id(log.origin());
        let is_first = self.uncompared.lock().unwrap_or_else(PoisonError::into_inner).contains(&log_id);
        let is_known = log.store.read(move |db| db.knows_fork(log_id)).await?;
        match state.fork {
            Some(Stop::Forked { chain_size, .. }) if !is_known => {
                let fork = Fork { chain: target.name.clone(), registration, log_id, chain_size };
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
        self.uncompared.lock().unwrap_or_else(PoisonError::into_inner).remove(&log_id);
        Ok(())
    }
}
