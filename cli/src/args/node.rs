//! The arguments of `serve` and `dev`, which both run a node.

use std::{env, net::SocketAddr};

use clap::{Args, ValueEnum};
use peaklog_node::{ErrorKind, Result, config::TimeSpan};
use tracing::level_filters::LevelFilter;
use tracing_subscriber::{filter::Targets, fmt, layer::SubscriberExt, util::SubscriberInitExt};

use crate::output::escape::SafeLog;

#[derive(Args)]
pub struct NodeArgs {
    /// Where to listen; port 0 picks a free one [default: 127.0.0.1:7325]
    #[arg(long, value_name = "ADDRESS")]
    pub listen: Option<SocketAddr>,
    /// How long a record may wait for its anchor, on every chain, such as 10m
    #[arg(long, value_name = "DURATION")]
    pub interval: Option<TimeSpan>,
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

impl NodeArgs {
    /// Sends the node's messages to stderr. Those of libraries are left out, since they can hold the RPC's URL.
    pub fn start_logging(&self) -> Result<()> {
        let level = match env::var("PEAKLOG_LOG") {
            Ok(name) if !name.is_empty() => name.parse().map_err(|_| {
                ErrorKind::Usage.error("usage", "PEAKLOG_LOG is off, error, warn, info, debug or trace")
            })?,
            _ => LevelFilter::INFO,
        };
        let subscriber = tracing_subscriber::registry().with(Targets::new().with_target("peaklog", level));
        match self.log_format {
            LogFormat::Text => {
                let lines = fmt::layer().with_ansi(false);
                subscriber
                    .with(lines.with_writer(|| SafeLog).with_target(false).log_internal_errors(false))
                    .init();
            }
            LogFormat::Json => {
                let lines = fmt::layer().json().flatten_event(true).with_span_list(false);
                subscriber
                    .with(lines.with_writer(|| SafeLog).with_target(false).log_internal_errors(false))
                    .init();
            }
        }
        Ok(())
    }
}
