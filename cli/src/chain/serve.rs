//! `peaklog serve`.

use std::{env, net::SocketAddr};

use clap::{Args, ValueEnum};
use peaklog_node::{
    ErrorKind, Node, Result,
    chain::{Anchorers, Period},
};
use serde_json::json;
use tracing::level_filters::LevelFilter;
use tracing_subscriber::{filter::Targets, fmt, layer::SubscriberExt, util::SubscriberInitExt};

use super::args::WalletArgs;
use crate::{escape::SafeLog, exit::Exit, output::Output, reach::FolderArgs};

#[derive(Args)]
pub struct Serve {
    #[command(flatten)]
    node: NodeArgs,
    #[command(flatten)]
    wallet: WalletArgs,
    #[command(flatten)]
    folder: FolderArgs,
}

// What `serve` and `dev` share.
#[derive(Args)]
pub struct NodeArgs {
    /// Where to listen; port 0 picks a free one [default: 127.0.0.1:7325]
    #[arg(long, value_name = "ADDRESS")]
    pub listen: Option<SocketAddr>,
    /// How long a record may wait for its anchor, on every chain, such as 10m
    #[arg(long, value_name = "DURATION")]
    pub interval: Option<Period>,
    /// Anchor sooner, once this many records wait
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    pub max_waiting: Option<u64>,
    /// The form of the log on stderr; PEAKLOG_LOG sets its level
    #[arg(long, value_name = "FORMAT", default_value = "text")]
    log_format: LogFormat,
}

#[derive(Clone, Copy, ValueEnum)]
enum LogFormat {
    Text,
    Json,
}

impl Serve {
    pub async fn run(self, out: Output) -> Result<Exit> {
        let log = self.folder.log()?;
        let anchorers =
            Anchorers::new(log.clone(), self.wallet.access(), self.node.interval, self.node.max_waiting)?;
        self.node.start_logging()?;
        let (stop, node) = (stop_signal()?, Node::bind(log.clone(), self.node.listen).await?);
        let url = format!("http://{}", node.address());
        out.say(format_args!("listening on {url}"));
        out.json(&json!({"url": url, "origin": log.origin()}));
        run(node, anchorers, stop).await;
        Ok(Exit::DONE)
    }
}

/// Anchoring needs no winding down: what it has signed is stored, and the next start follows it up.
pub async fn run(node: Node, anchorers: Anchorers, stop: impl Future<Output = ()>) {
    let first_look = anchorers.first_look();
    let serve = async {
        first_look.await;
        node.run(stop).await;
    };
    tokio::select! {
        () = serve => {}
        never = anchorers.run() => match never {},
    }
}

impl NodeArgs {
    /// Only Peaklog's own messages are let through: those of HTTP libraries name the RPC.
    pub fn start_logging(&self) -> Result<()> {
        let level = env::var("PEAKLOG_LOG").ok().filter(|level| !level.is_empty());
        let level = level.map_or(Ok(LevelFilter::INFO), |level| level.parse());
        let bad =
            |_| ErrorKind::Usage.error("usage", "PEAKLOG_LOG is off, error, warn, info, debug or trace");
        let ours =
            tracing_subscriber::registry().with(Targets::new().with_target("peaklog", level.map_err(bad)?));
        let lines = fmt::layer().with_writer(|| SafeLog).with_target(false).log_internal_errors(false);
        match self.log_format {
            LogFormat::Text => ours.with(lines.with_ansi(false)).init(),
            LogFormat::Json => {
                let lines = fmt::layer().json().flatten_event(true).with_span_list(false);
                ours.with(lines.with_writer(|| SafeLog).with_target(false).log_internal_errors(false)).init();
            }
        }
        Ok(())
    }
}

/// Ends at SIGINT or SIGTERM. It listens from this call on, not from its first poll.
#[cfg(unix)]
pub fn stop_signal() -> Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};
    let listen =
        |kind| signal(kind).map_err(|error| ErrorKind::Unavailable.error("system", error.to_string()));
    let (mut interrupt, mut terminate) = (listen(SignalKind::interrupt())?, listen(SignalKind::terminate())?);
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    })
}

#[cfg(not(unix))]
pub fn stop_signal() -> Result<impl Future<Output = ()>> {
    Ok(async { drop(tokio::signal::ctrl_c().await) })
}
