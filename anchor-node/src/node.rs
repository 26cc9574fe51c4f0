//! A log served over HTTP.

use std::net::{Ipv4Addr, SocketAddr, SocketAddrV4};

use tokio::net::TcpListener;

use crate::{ErrorKind, Log, Result, api};

/// A log with a socket. Anchorers run beside it: see [`chain`](crate::chain).
#[derive(Debug)]
pub struct Node {
    log: Log,
    listener: TcpListener,
    address: SocketAddr,
}

impl Node {
    /// Loopback, so that nothing is exposed unless it is asked for.
    pub const DEFAULT_ADDRESS: SocketAddr = SocketAddr::V4(SocketAddrV4::new(Ipv4Addr::LOCALHOST, 7325));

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
        Ok(Self { log, address: listener.local_addr().map_err(failed)?, listener })
    }

    /// Where it listens.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// Serves until `stop`, then lets the requests under way finish.
    pub async fn run(self, stop: impl Future<Output = ()>) {
        tracing::info!(origin = %self.log.origin(), address = %self.address, "serving");
        api::server::serve(self.listener, api::router(self.log), stop).await;
        tracing::info!("stopped");
    }
}
