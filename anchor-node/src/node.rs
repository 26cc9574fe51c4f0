//! A log served over HTTP.

mod round;
mod tenant;
mod tenants;

use std::{net::SocketAddr, sync::Arc};

use futures_util::{FutureExt, future::join};
use tenants::Tenants;
use tokio::net::TcpListener;

#[cfg(feature = "archive")]
use crate::archive::keep_archiving;
use crate::{ErrorKind, Log, Result, Settings, api, store::Db, sys::blocking};

/// A log and the socket on which it is served. A hub's node serves its tenants too.
/// [`Anchorers`](crate::Anchorers) run beside it.
#[derive(Debug)]
pub struct Node {
    log: Log,
    settings: Settings,
    listener: TcpListener,
    address: SocketAddr,
    hosts_tenants: bool,
}

impl Node {
    /// Where a node listens by default. It is the loopback address, so nothing is exposed unless asked for.
    pub const DEFAULT_ADDRESS: SocketAddr = Settings::DEFAULT_ADDRESS;

    /// Listens on `address`, or else where the log's settings say.
    pub async fn bind(log: Log, address: Option<SocketAddr>) -> Result<Self> {
        let settings = log.settings()?;
        if cfg!(not(feature = "archive")) && settings.archive.is_some() {
            let message =
                "the settings name an archive, and this program was built without the feature `archive`";
            return Err(ErrorKind::Usage.error("bad_settings", message));
        }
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
        log.store.fill_reserve(log.dir());
        log.store.read(Db::expect_store_secret).await?;
        let hosts_tenants = log.store.read(Db::is_marked_as_hub).await?;
        let now = log.now().await?;
        log.serving_since.get_or_init(|| now);
        Ok(Self { log, settings, address: listener.local_addr().map_err(failed)?, listener, hosts_tenants })
    }

    /// Where it listens.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// Serves until `stop`, then lets the requests under way finish.
    pub async fn run(self, stop: impl Future<Output = ()>) {
        tracing::info!(origin = %self.log.origin(), address = %self.address, "serving");
        let stop = stop.shared();
        let Self { log, settings, listener, hosts_tenants, .. } = self;
        let tenants = Arc::new(Tenants::of(log.clone()));
        let mut router = api::router(log.clone());
        if hosts_tenants {
            router = api::tenants::with_tenants(router, tenants.clone());
        }
        let serving = api::server::serve(listener, router, stop.clone());
        tokio::select! {
            _ = join(serving, keep_archiving(&log, &settings, stop)) => {}
            never = log.keep_ending_runs(&settings.runs) => match never {},
            never = log.keep_retaining() => match never {},
            never = tenants.keep_up(), if hosts_tenants => match never {},
        }
        tracing::info!("stopped");
    }
}

/// Without the feature, [`Node::bind`] has refused any settings that name an archive.
#[cfg(not(feature = "archive"))]
async fn keep_archiving(_: &Log, _: &Settings, stop: impl Future<Output = ()>) {
    stop.await;
}
