//! Whether a node can record right now. It finds out by writing, since reads work on a full disk too.

use std::{sync::Arc, time::Duration};

use tokio::{
    sync::Mutex,
    time::{Instant, timeout},
};

use crate::{Cause, ErrorKind, Log, Result, store::Db, sys::blocking};

/// How long an answer is given again. However often anyone asks, the store gets one write in this time.
const FRESH_FOR: Duration = Duration::from_secs(1);
/// A store that takes longer than this over one small write is not ready.
const PATIENCE: Duration = Duration::from_secs(3);

/// When a probe ended, and how.
type Probed = (Instant, Result<()>);

/// The last probe of one log. The lock is held while a probe is under way.
#[derive(Clone, Default)]
pub(crate) struct Readiness(Arc<Mutex<Option<Probed>>>);

impl Readiness {
    /// Fails with the reason for which a record would be refused or kept waiting.
    pub async fn check(&self, log: Log) -> Result<()> {
        let answer = async {
            let mut last = self.0.clone().lock_owned().await;
            if let Some((at, outcome)) = &*last
                && at.elapsed() < FRESH_FOR
            {
                return Ok(outcome.clone());
            }
            // The task keeps the lock when its caller gives up, so probes do not pile up before a stuck store.
            let task = tokio::spawn(async move {
                let outcome = probe(&log).await;
                let failed_before = last.as_ref().and_then(|(_, before)| before.as_ref().err());
                match (&outcome, failed_before) {
                    (Err(error), None) => tracing::error!(code = %error.code, "not ready: {error}"),
                    (Ok(()), Some(_)) => tracing::info!("ready again"),
                    _ => {}
                }
                *last = Some((Instant::now(), outcome.clone()));
                outcome
            });
            task.await
        };
        match timeout(PATIENCE, answer).await {
            Ok(Ok(outcome)) => outcome,
            _ => {
                Err(ErrorKind::Unavailable.error(Cause::StoreBusy, "the store did not take a write in time"))
            }
        }
    }
}

async fn probe(log: &Log) -> Result<()> {
    // A mirror takes no records. It is ready as long as it can read its copy.
    if log.store.read(Db::is_mirror).await? {
        return Ok(());
    }
    log.store.write(Db::write_probe).await?;
    let store = log.store.clone();
    blocking(move || store.expect_room()).await?;
    // Opening a run and giving a receipt both need the signing keys.
    log.checkpoint().await.map(drop)
}
