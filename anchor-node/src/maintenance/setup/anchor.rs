//! Registering on a chain and joining a hub. A chain or a hub that is down must not keep a node from recording,
//! so this goes on beside the node until it has worked.

use std::{io, path::PathBuf, time::Duration};

use secrecy::{ExposeSecret, SecretString};
use tokio::{sync::oneshot, time::timeout};

use crate::{
    Error, ErrorKind, Log, Result,
    anchoring::{
        ChainAccess, Deployment,
        member::{self, Join},
    },
    sys::secret,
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
    pub chain: Option<(Deployment, ChainAccess)>,
    /// The hub to join, unless the log has joined it at this address and with this token.
    pub hub: Option<Join>,
    /// The file with the hub's token, if `hub` has none. A token is made for one origin, so at a first start
    /// the file is still missing or empty. The node then joins as soon as it is filled.
    pub hub_token_file: Option<PathBuf>,
}

impl AnchorSetup {
    /// The hub's token, as it is given now.
    pub(super) fn hub_token(&self) -> Result<Option<SecretString>> {
        let given = self.hub.as_ref().and_then(|hub| hub.token.clone());
        let Some(path) = self.hub_token_file.as_ref().filter(|_| given.is_none()) else { return Ok(given) };
        match secret::read(path) {
            Ok(token) => Ok(Some(token).filter(|token| !token.expose_secret().is_empty())),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            // The path is not quoted, since it may be the token itself, put into the wrong variable.
            Err(error) => Err(Error::io("PEAKLOG_HUB_TOKEN_FILE".as_ref(), &error)),
        }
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
            let Err(error) = outcome else {
                if self.wait_for_hub_token(&log).await {
                    continue;
                }
                return;
            };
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

    /// The hub with its present token, unless there is none or the log has joined it so.
    fn hub_to_join(&self, log: &Log) -> Result<Option<Join>> {
        let Some(mut hub) = self.hub.clone() else { return Ok(None) };
        hub.token = self.hub_token()?;
        // Joining again would clear the alarm for whatever the hub has done.
        let has_joined = member::has_joined(log, &hub)?;
        Ok(Some(hub).filter(|_| !has_joined))
    }

    async fn join(&self, log: &Log) -> Result<()> {
        let Some(hub) = self.hub_to_join(log)? else { return Ok(()) };
        if hub.token.is_none() {
            let lacking = match self.hub_token_file {
                Some(_) => "the file that PEAKLOG_HUB_TOKEN_FILE names has a token",
                None => "PEAKLOG_HUB_TOKEN is set",
            };
            let command = format!("peaklog token create NAME --scope member --origin {}", log.origin());
            tracing::warn!("nothing is anchored until {lacking}; the hub's keeper makes it with: {command}");
            return Ok(());
        }
        let joined = member::join(log, &hub).await?;
        tracing::info!(hub = %joined.hub, "joined");
        Ok(())
    }

    /// If joining lacks only the token in its file, waits for that. Says whether to try again.
    async fn wait_for_hub_token(&self, log: &Log) -> bool {
        if self.hub_token_file.is_none() || matches!(self.hub_to_join(log), Ok(None)) {
            return false;
        }
        loop {
            tokio::time::sleep(FIRST_PAUSE).await;
            if !matches!(self.hub_token(), Ok(None)) {
                return true;
            }
        }
    }
}
