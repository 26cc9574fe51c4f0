//! `peaklog mirror`

use std::{net::SocketAddr, path::PathBuf};

use clap::Args;
use peaklog_node::{ErrorKind, Result, config::TimeSpan, mirror};
use peaklog_prover::Verdict;
use serde_json::json;
use tokio::net::TcpListener;

use crate::{
    args::{hubs::HubArgs, log::remote, pins::VerifyArgs},
    commands::serve::stop_signal,
    output::{
        Exit, Output, audit_report,
        progress::{Progress, with_code},
    },
};

#[derive(Args)]
#[command(mut_arg("hubs", |hubs| hubs.conflicts_with("no_time")))]
pub struct Mirror {
    /// The node to copy; an audit token for it comes from PEAKLOG_TOKEN
    #[arg(value_name = "URL")]
    source: String,
    /// The mirror's folder, made if it is not there
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// Copy what is new and end, for cron
    #[arg(long, conflicts_with_all = ["listen", "interval"])]
    once: bool,
    /// Where to serve the copy; port 0 picks a free one
    #[arg(long, value_name = "ADDRESS", default_value_t = mirror::Mirror::DEFAULT_ADDRESS)]
    listen: SocketAddr,
    /// How long to wait between steps
    #[arg(long, value_name = "DURATION", default_value = "30s")]
    interval: TimeSpan,
    #[command(flatten)]
    verifier: VerifyArgs,
    #[command(flatten)]
    hubs: HubArgs,
}

impl Mirror {
    pub async fn run(self, out: Output) -> Result<Exit> {
        if self.verifier.block().is_some() {
            let error = ErrorKind::Usage.error("usage", "one block cannot vouch for a log that grows");
            return Err(error.hint("give --rpc-url, or copy without anchors with --no-time"));
        }
        let node = remote(&self.source)?;
        let trust = self.verifier.trust()?;
        let hubs = self.hubs.nodes()?;
        let mut mirror = mirror::Mirror::open(&self.folder, node, trust).await?;
        for hub in hubs {
            mirror.add_hub(hub);
        }
        if self.once {
            let audit = mirror.step(self.verifier.observer().await?.as_ref()).await.map_err(with_code)?;
            let exit = audit_report::show(out, "the copy", &audit);
            // The copy is made, whether or not the log's keeper has anchored yet.
            return Ok(if audit.report.verdict == Some(Verdict::Pending) { Exit::DONE } else { exit });
        }

        let failed = |error| {
            let message = format!("cannot listen on {}: {error}", self.listen);
            ErrorKind::Usage.error("cannot_listen", message).hint("choose another address with --listen")
        };
        let listener = TcpListener::bind(self.listen).await.map_err(failed)?;
        let url = format!("http://{}", listener.local_addr().map_err(failed)?);
        let serving = tokio::spawn(mirror.serve(listener, stop_signal()?));
        out.say(format_args!("listening on {url}"));
        out.json(&json!({"url": url}));
        let copying = async {
            let mut progress = Progress::default();
            loop {
                progress.show(out, &mirror.step(self.verifier.observer().await?.as_ref()).await);
                tokio::time::sleep(self.interval.0).await;
            }
        };
        // A step is stored whole or not at all, so it can be dropped at any moment.
        tokio::select! {
            _ = serving => Ok(Exit::DONE),
            failure = copying => failure,
        }
    }
}
