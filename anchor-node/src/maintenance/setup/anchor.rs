//! Registering on a chain and joining a hub. A chain or a hub that is down must not keep a node from recording,
//! so this goes on beside the node until it has worked.

use std::time::Duration;

use tokio::{sync::oneshot, time::timeout};

use crate::{
    ErrorKind, Log, Result,
    anchoring::{
        Access, Deployment,
        member::{self, Join},
    },
};

/// How long a start waits for the first try, so that a wrong setting can stop it.
const PATIENCE: Duration = Duration::from_secs(5);
const FIRST_PAUSE: Duration = Duration::from_secs(1);
const LONGEST_PAUSE: Duration = Duration::from_mins(1);

/// How a log that is set up gets its anchors.
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct AnchorSetup {
    /// The registration to make with this wallet and RPC, if the log has no chain.
    pub chain: Option<(Deployment, Access)>,
    /// The hub to join, unless the log has joined it at this address and with this token.
    pub hub: Option<Join>,
}

impl AnchorSetup {
    pub(super) fn has_hub_token(&self) -> bool {
        self.hub.as_ref().is_some_and(|hub| hub.token.is_some())
    }

    /// Starts a task that tries until it has worked. It fails only if the first try shows at once that a setting
    /// is wrong, and the log has no other chain or hub.
    pub async fn start(self, log: &Log) -> Result<()> {
        let (tell, first_try) = oneshot::channel();
        tokio::spawn(self.keep_trying(log.clone(), tell));
        let Ok(Ok(Err(error))) = timeout(PATIENCE, first_try).await else { return Ok(()) };
        let settings = log.settings()?;
        let is_unanchored = settings.chains.is_empty() && settings.hubs.is_empty();
        if is_unanchored && error.kind == ErrorKind::Usage { Err(error) } else { Ok(()) }
    }

    async fn keep_trying(self, log: Log, tell: oneshot::Sender<Result<()>>) {
        let mut tell = Some(tell);
        let mut pause = FIRST_PAUSE;
        loop {
            let registered =
                self.register(&log).await.map_err(|error| error.within("cannot register the log"));
            let joined = self.join(&log).await.map_err(|error| error.within("cannot join the hub"));
            let outcome = registered.and(joined);
            if let Some(tell) = tell.take() {
                // The start may have stopped waiting.
                let _ = tell.send(outcome.clone());
            }
            let Err(error) = outcome else { return };
            tracing::error!(code = %error.code, hint = error.hint, "{error}");
            tokio::time::sleep(pause).await;
            pause = LONGEST_PAUSE.min(pause * 2);
        }
    }

    async fn register(&self, log: &Log) -> Result<()> {
        let Some((deployment, access)) = &self.chain else { return Ok(()) };
        if !log.settings()?.chains.is_empty() {
            return Ok(());
        }
        let mut plan = deployment.plan(log, access).await?;
        plan.broadcast().await?;
        tracing::info!(chain = plan.chain, log_id = %plan.log_id, "registered");
        Ok(())
    }

    async fn join(&self, log: &Log) -> Result<()> {
        let Some(hub) = &self.hub else { return Ok(()) };
        // Joining again would clear the alarm for whatever the hub has done.
        if member::has_joined(log, hub)? {
            return Ok(());
        }
        if hub.token.is_none() {
            let command = format!("peaklog token create NAME --scope member --origin {}", log.origin());
            tracing::warn!(
                "nothing is anchored until PEAKLOG_HUB_TOKEN is set; the hub's keeper makes it with: {command}"
            );
            return Ok(());
        }
        let joined = member::join(log, hub).await?;
        tracing::info!(hub = %joined.hub, "joined");
        Ok(())
    }
}
