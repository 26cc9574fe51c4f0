//! `peaklog mirror`.

use std::{net::SocketAddr, path::PathBuf};

use clap::Args;
use peaklog_node::{ErrorKind, Result, chain::Period, copies};
use peaklog_prover::{
    Verdict,
    verify::{Facts, Time},
};
use serde_json::json;
use tokio::net::TcpListener;

use super::{
    follow::{Teller, chains, with_code},
    show,
};
use crate::{chain::stop_signal, exit::Exit, output::Output, reach, verify::VerifyArgs};

#[derive(Args)]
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
    #[arg(long, value_name = "ADDRESS", default_value_t = copies::Mirror::DEFAULT_ADDRESS)]
    listen: SocketAddr,
    /// How long to wait between steps
    #[arg(long, value_name = "DURATION", default_value = "30s")]
    interval: Period,
    #[command(flatten)]
    verifier: VerifyArgs,
}

impl Mirror {
    pub async fn run(self, out: Output) -> Result<Exit> {
        if let Time::Block { .. } = self.verifier.time(&Facts::new()) {
            let error = ErrorKind::Usage.error("usage", "one block cannot vouch for a log that grows");
            return Err(error.hint("give --rpc-url, or copy without anchors with --no-time"));
        }
        let (node, trust) = (reach::remote(&self.source)?, self.verifier.trust()?);
        let mut mirror = copies::Mirror::open(&self.folder, node, trust).await?;
        if self.once {
            let audit = mirror.step(chains(&self.verifier).await?.as_ref()).await.map_err(with_code)?;
            let exit = show::report(out, "the copy", &audit);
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
            let mut teller = Teller::default();
            loop {
                teller.tell(out, &mirror.step(chains(&self.verifier).await?.as_ref()).await);
                tokio::time::sleep(self.interval.0).await;
            }
        };
        // A step is stored whole or not at all, so it needs no winding down.
        tokio::select! {
            _ = serving => Ok(Exit::DONE),
            failure = copying => failure,
        }
    }
}
