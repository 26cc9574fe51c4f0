//! Reaching a log, and waiting until it has anchored an entry.

use std::{
    slice,
    time::{Duration, Instant},
};

use peaklog_prover::Receipt;

use super::{FileEvent, FileRemedy, OnFileEvent, Stage, failure::Result};
use crate::{
    Client, Error, ErrorKind, Log, anchoring,
    anchoring::{ChainAccess, member},
    log::claim::is_anchored,
};

/// How long a wait lasts before [`FileEvent::StillWaiting`].
const QUIET: Duration = Duration::from_secs(5);
const SHORTEST_PAUSE: Duration = Duration::from_millis(250);
const LONGEST_PAUSE: Duration = Duration::from_secs(10);

/// The log that stamps files and upgrades their evidence.
#[derive(Clone, Debug)]
pub struct LogHandle {
    client: Client,
    folder: Option<Log>,
}

impl LogHandle {
    /// The log in a folder.
    pub fn local(log: Log) -> Self {
        Self { client: Client::local(log.clone()), folder: Some(log) }
    }

    /// The log behind a node.
    pub fn remote(client: Client) -> Self {
        Self { client, folder: None }
    }

    /// Its client.
    pub fn client(&self) -> &Client {
        &self.client
    }

    /// The log, if it is in a folder.
    pub(crate) fn folder(&self) -> Option<&Log> {
        self.folder.as_ref()
    }

    /// Has a log in a folder look at its chains. With no node running, nothing else would notice that an
    /// anchor has become final.
    pub async fn refresh(&self) -> Result<(), Error> {
        match &self.folder {
            Some(log) => anchoring::refresh(log, &ChainAccess::default()).await,
            None => Ok(()),
        }
    }

    /// Whether the log is known to be on no chain and in no hub. A node is not asked.
    fn has_no_chain(&self) -> Result<bool, Error> {
        let Some(log) = &self.folder else { return Ok(false) };
        let settings = log.settings()?;
        Ok(settings.chains.is_empty() && settings.hubs.is_empty())
    }

    /// As [`LogHandle::refresh`], and first has the log send its head to each hub that lacks entry `index`.
    /// Unlike an anchor, that needs no wallet.
    async fn refresh_for(&self, index: u64) -> Result<(), Error> {
        let Some(log) = &self.folder else { return Ok(()) };
        anchoring::refresh_chains(log, &ChainAccess::default()).await?;
        member::refresh(log, &ChainAccess::default(), member::Sending::ToCover(index + 1)).await
    }
}

/// A wait for final anchors. Its time runs from its first use, and is shared by all that it waits for.
#[derive(Clone, Debug)]
pub struct Wait {
    timeout: Option<Duration>,
    began: Option<Instant>,
    has_reported_delay: bool,
}

impl Wait {
    /// A wait that ends after `timeout`, or never.
    pub fn new(timeout: Option<Duration>) -> Self {
        Self { timeout, began: None, has_reported_delay: false }
    }

    /// Starts the clock, unless it runs already, and returns when it started.
    pub(super) fn start(&mut self) -> Instant {
        *self.began.get_or_insert_with(Instant::now)
    }

    /// `receipt` once it has an anchor. A node that is down for a while is waited for, too.
    pub async fn until_anchored(
        &mut self,
        log: &LogHandle,
        receipt: &Receipt,
        progress: OnFileEvent<'_>,
    ) -> Result<Receipt> {
        let began = self.start();
        let _stage = Stage::Waiting.begin(progress);
        let mut has_reported_outage = false;
        loop {
            log.refresh_for(receipt.index).await?;
            let upgraded = log.client.upgrade(slice::from_ref(receipt)).await;
            let outage = match upgraded.and_then(|mut only| only.remove(0)) {
                Ok(upgraded) if is_anchored(&upgraded) => return Ok(upgraded),
                Ok(_) if log.has_no_chain()? => {
                    let message = "the log is on no chain, so no anchor will come";
                    return Err(ErrorKind::Pending.error("not_anchored", message).remedy(FileRemedy::Deploy));
                }
                Ok(_) => None,
                Err(error) if error.kind == ErrorKind::Unavailable => Some(error),
                Err(error) => return Err(error.into()),
            };

            let waited = began.elapsed();
            let left = self.timeout.map_or(Duration::MAX, |timeout| timeout.saturating_sub(waited));
            if left.is_zero() {
                let late =
                    ErrorKind::Pending.error("not_anchored", "no final anchor came before the timeout");
                return Err(outage.map_or(late.remedy(FileRemedy::UpgradeLater), Into::into));
            }
            if let Some(error) = outage.filter(|_| !has_reported_outage) {
                has_reported_outage = true;
                progress(FileEvent::LogUnavailable(&error));
            }
            if waited > QUIET && !self.has_reported_delay {
                self.has_reported_delay = true;
                progress(FileEvent::StillWaiting);
            }
            tokio::time::sleep((waited / 10).clamp(SHORTEST_PAUSE, LONGEST_PAUSE).min(left)).await;
        }
    }
}
