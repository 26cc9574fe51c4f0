//! `peaklog dev`

use std::{
    io,
    net::{Ipv4Addr, TcpListener},
    path::Path,
    process::Stdio,
    time::Duration,
};

use clap::Args;
use peaklog_node::{
    Cause, Error, ErrorKind, Log, NewLog, Node, Result, Scope,
    anchoring::{Anchorers, ChainAccess, Deployment},
};
use serde_json::json;
use tokio::{
    io::{AsyncBufReadExt, BufReader},
    process::{Child, Command},
    time::timeout,
};

use crate::{
    args::{log::FolderArgs, node::NodeArgs},
    commands::serve::{self, stop_signal},
    output::{Exit, Output},
};

const ANVIL_PORT: u16 = 8545;
const ANVIL_CHAIN: u64 = 31337;

#[derive(Args)]
#[command(
    after_help = "It needs Foundry's anvil on PATH. The chain is kept in the log's folder between runs."
)]
pub struct Dev {
    /// Anvil's port [default: 8545, or any if that is taken]
    #[arg(long, value_name = "PORT")]
    anvil_port: Option<u16>,
    #[command(flatten)]
    node: NodeArgs,
    #[command(flatten)]
    folder: FolderArgs,
}

impl Dev {
    pub async fn run(self, out: Output) -> Result<Exit> {
        let dir = self.folder.dir()?;
        let stop = stop_signal()?;
        let log = match Log::open(&dir) {
            Err(error) if error.is(Cause::NoLog) => {
                let mut new = NewLog::default();
                new.name = "dev".into();
                Log::create(&dir, &new).await?
            }
            log => log?,
        };
        if log.settings()?.chains.values().any(|chain| chain.registration().chain_id != ANVIL_CHAIN) {
            let error = ErrorKind::Usage.error("not_for_dev", "this log is anchored on a real chain");
            return Err(error.hint("peaklog serve, or choose another folder with --dir"));
        }
        let node = Node::bind(log.clone(), self.node.listen).await?;
        let is_free = || TcpListener::bind((Ipv4Addr::LOCALHOST, ANVIL_PORT)).is_ok();
        let port = self.anvil_port.unwrap_or_else(|| if is_free() { ANVIL_PORT } else { 0 });
        let (mut anvil, rpc_url) = start_anvil(port, &dir.join("anvil.json")).await?;

        let mut access = ChainAccess::default();
        access.rpc_urls = vec![rpc_url.as_str().into()];
        let mut plan = Deployment::default().plan(&log, &access).await?;
        plan.broadcast().await?;
        let name = format!("dev-{}", log.tokens().await?.len() + 1);
        let token = log.create_token(&name, &[Scope::Write, Scope::Read, Scope::Audit]).await?;
        let anchorers = Anchorers::new(log.clone(), access, self.node.interval, self.node.max_waiting)?;
        self.node.start_logging()?;

        let url = format!("http://{}", node.address());
        let token = token.as_str();
        out.say(format_args!("export ETH_RPC_URL={rpc_url}"));
        out.say(format_args!("export PEAKLOG_NODE={url}"));
        out.say(format_args!("export PEAKLOG_TOKEN={token}"));
        out.json(&json!({"url": url, "rpc_url": rpc_url, "token": token, "origin": log.origin(), "log_id": plan.log_id}));
        out.note(format_args!("listening on {url}"));
        out.hint(
            "paste those lines into another shell, then: peaklog stamp --wait FILE && peaklog verify FILE",
        );
        serve::run(node, anchorers, stop).await;

        // Anvil saves its chain when asked to stop, but not when killed.
        if let Some(id) = anvil.id() {
            let _ =
                Command::new("sh").args(["-c", &format!("kill {id}")]).stderr(Stdio::null()).status().await;
            let _ = timeout(Duration::from_secs(10), anvil.wait()).await;
        }
        Ok(Exit::DONE)
    }
}

/// Starts Anvil, and returns its process and its URL. Dropping the process kills it.
async fn start_anvil(port: u16, state: &Path) -> Result<(Child, String)> {
    let mut command = Command::new("anvil");
    command
        .args(["--host", "127.0.0.1", "--port", &port.to_string(), "--state-interval", "5", "--state"])
        .arg(state);
    // Without this, thousands of blocks fill gigabytes.
    command.args(["--prune-history", "256"]);
    command.stdin(Stdio::null()).stdout(Stdio::piped()).kill_on_drop(true);
    let mut anvil = command.spawn().map_err(|error| match error.kind() {
        io::ErrorKind::NotFound => ErrorKind::Usage
            .error("no_anvil", "anvil is not on PATH")
            .hint("install Foundry, or in a checkout of Peaklog run `. script/env`"),
        _ => Error::io(Path::new("anvil"), &error),
    })?;
    let mut lines = BufReader::new(anvil.stdout.take().expect("it is piped above")).lines();
    while let Ok(Some(line)) = lines.next_line().await {
        if let Some(address) = line.strip_prefix("Listening on ") {
            // It goes on printing, and would block on a full pipe.
            tokio::spawn(async move { while let Ok(Some(_)) = lines.next_line().await {} });
            return Ok((anvil, format!("http://{}", address.trim())));
        }
    }
    let error = ErrorKind::Unavailable.error("no_anvil", "anvil stopped before it was ready");
    Err(error.hint("if its port is taken, choose another with --anvil-port"))
}
