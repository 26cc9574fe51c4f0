//! A log served over HTTP.

use std::net::SocketAddr;

use futures_util::{FutureExt, future::join};
use tokio::net::TcpListener;

use crate::{ErrorKind, Log, Result, Settings, api, copies, sys::blocking};

/// A log and the socket on which it is served. [`Anchorers`](crate::Anchorers) run beside it.
#[derive(Debug)]
pub struct Node {
    log: Log,
    settings: Settings,
    listener: TcpListener,
    address: SocketAddr,
}

impl Node {
    /// Where a node listens by default. It is the loopback address, so nothing is exposed unless asked for.
    pub const DEFAULT_ADDRESS: SocketAddr = Settings::DEFAULT_ADDRESS;

    /// Listens on `address`, or else where the log's settings say.
    pub async fn bind(log: Log, address: Option<SocketAddr>) -> Result<Self> {
        let settings = log.settings()?;
        let address = address.or(settings.listen).unwrap_or(Self::DEFAULT_ADDRESS);
        let failed = |error| {
            let error =
                ErrorKind::Usage.error("cannot_listen", format!("cannot listen on {address}: {error}"));
            error.hint("choose another address with --listen")
        };
        let listener = TcpListener::bind(address).await.map_err(failed)?;
        let store = log.store.clone();
        // A full disk must not keep the node from serving what it has.
        if let Err(error) = blocking(move || store.sync_wal()).await {
            tracing::warn!(%error, "cannot sync what the last process left in the store");
        }
        Ok(Self { log, settings, address: listener.local_addr().map_err(failed)?, listener })
    }

    /// Where it listens.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// Serves until `stop`, then lets the requests under way finish.
    pub async fn run(self, stop: impl Future<Output = ()>) {
        tracing::info!(origin = %self.log.origin(), address = %self.address, "serving");
        self.log.serving_since.get_or_init(jiff::Timestamp::now);
        let stop = stop.shared();
        let serving = api::server::serve(self.listener, api::router(self.log.clone()), stop.clone());
        tokio::select! {
            _ = join(serving, copies::keep_archiving(&self.log, &self.settings, stop)) => {}
            never = self.log.keep_ending_runs(&self.settings.runs) => match never {},
        }
        tracing::info!("stopped");
    }
}
