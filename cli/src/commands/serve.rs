//! `peaklog serve`

use clap::Args;
use peaklog_node::{
    ErrorKind, Log, Node, Result,
    anchoring::{Anchorers, ChainAccess},
};
use serde_json::json;

use crate::{
    args::{chain::WalletArgs, log::FolderArgs, node::NodeArgs, secrets, setup},
    output::{Exit, Output},
};

const HUB_OPEN_FILES: u64 = 4096;

#[derive(Args)]
pub struct Serve {
    /// First set the log up from variables and secret files, as a container does. It is created only if the folder
    /// PEAKLOG_SETUP_DIR holds a file named new-log
    #[arg(long)]
    init: bool,
    #[command(flatten)]
    node: NodeArgs,
    #[command(flatten)]
    wallet: WalletArgs,
    #[command(flatten)]
    folder: FolderArgs,
}

impl Serve {
    pub async fn run(self, out: Output) -> Result<Exit> {
        self.node.start_logging()?;
        for secret in [&secrets::RPC_URL, &secrets::PRIVATE_KEY, &secrets::SIGNER_URL] {
            secret.read()?;
        }
        let mut access = self.wallet.access();
        let log = if self.init { self.set_up(&mut access).await? } else { self.folder.log()? };
        let anchorers = Anchorers::new(log.clone(), access, self.node.interval, self.node.max_waiting)?;
        if log.is_hub().await? {
            prepare_for_tenants();
        }
        let stop = stop_signal()?;
        let node = Node::bind(log.clone(), self.node.listen).await?;
        let url = format!("http://{}", node.address());
        out.say(format_args!("listening on {url}"));
        out.json(&json!({"url": url, "origin": log.origin()}));
        run(node, anchorers, stop).await;
        Ok(Exit::DONE)
    }

    async fn set_up(&self, access: &mut ChainAccess) -> Result<Log> {
        access.signer_account = access.signer_account.or(setup::parsed("PEAKLOG_SIGNER_ACCOUNT")?);
        let setup = setup::from_environment(access)?;
        let log = setup.open(&self.folder.dir()?).await?;
        setup.anchor.start(&log).await?;
        Ok(log)
    }
}

/// Sets this process up for having many logs open at once.
fn prepare_for_tenants() {
    // Each open tenant takes a few files, beside the node's connections.
    if let Err(error) = rlimit::increase_nofile_limit(HUB_OPEN_FILES) {
        tracing::warn!(%error, "cannot raise the limit on open files");
    }
    // Each also has a thread that uses little of its heap, which huge pages would make twice as costly.
    #[cfg(target_os = "linux")]
    if let Err(error) = nix::sys::prctl::set_thp_disable(true) {
        tracing::warn!(%error, "cannot turn off huge pages");
    }
}

/// Serves and anchors until `stop`. Anchoring can be dropped at any moment: what it has signed is stored,
/// and the next start follows it up.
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

/// Ends at SIGINT or SIGTERM. It listens from this call on, not from its first poll.
#[cfg(unix)]
pub fn stop_signal() -> Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};
    let listen =
        |kind| signal(kind).map_err(|error| ErrorKind::Unavailable.error("system", error.to_string()));
    let mut interrupt = listen(SignalKind::interrupt())?;
    let mut terminate = listen(SignalKind::terminate())?;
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
