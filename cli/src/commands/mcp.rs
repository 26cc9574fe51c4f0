//! `peaklog mcp`. Stdout carries the protocol, so all of its own words go to stderr.

use std::{env, ffi::OsString, time::Duration};

use clap::Args;
use peaklog_node::{
    Error, Result,
    agents::mcp::{Proxy, Server},
    config::TimeSpan,
};
use tokio::io::{self, BufReader};

use crate::{
    args::{hook, log::LogArgs},
    commands::serve::stop_signal,
    output::{Exit, Output},
};

/// How long a call waits for a node that is restarting.
const RESTART_WAIT: Duration = Duration::from_secs(10);

#[derive(Args)]
#[command(
    after_help = "Give this command to an agent in place of the server's own. It speaks MCP on stdin and \
stdout. A tool call is passed on only once its intent is on disk. The exit code is the server's."
)]
pub struct Mcp {
    /// A streamable HTTP endpoint, in place of a command. A bearer token for it comes from PEAKLOG_MCP_TOKEN
    #[arg(long, value_name = "URL", conflicts_with = "command")]
    url: Option<String>,
    /// A header for every request to that endpoint
    #[arg(long, value_name = "NAME: VALUE", requires = "url")]
    header: Vec<String>,
    /// The server's name in the record [default: the name that it gives]
    #[arg(long, value_name = "NAME")]
    name: Option<String>,
    /// Refuse a call if the log has not stored its intent after this long
    #[arg(long, value_name = "DURATION", default_value = "45s")]
    timeout: TimeSpan,
    #[command(flatten)]
    log: LogArgs,
    /// The server's command and its arguments
    #[arg(last = true, required_unless_present = "url")]
    command: Vec<OsString>,
}

impl Mcp {
    pub async fn run(self, out: Output) -> Result<Exit> {
        let server = match self.url {
            None => Server::Command(self.command),
            Some(url) => {
                let token = env::var("PEAKLOG_MCP_TOKEN").ok().filter(|token| !token.trim().is_empty());
                let bearer = token.map(|token| format!("Authorization: Bearer {}", token.trim()));
                let headers = self.header.into_iter().chain(bearer).map(Into::into).collect();
                Server::Url { url: url.into(), headers }
            }
        };
        let destination = hook::destination(&self.log, None);
        let log = destination.client()?.waiting_for_restart(RESTART_WAIT);
        let proxy = Proxy { log, server, name: self.name, timeout: self.timeout.0 };
        let warn = |error: &Error| out.error(error);
        let input = BufReader::new(io::stdin());
        proxy.run(Some(&destination), input, io::stdout(), stop_signal()?, &warn).await.map(Exit)
    }
}
