//! `peaklog upgrade`

use std::path::PathBuf;

use clap::Args;
use peaklog_node::{
    ErrorKind, Result,
    evidence::{self, Status, UpgradeOptions},
};
use secrecy::SecretString;

use crate::{
    args::{log::LogArgs, pins::rpcs, times::WaitArgs},
    output::{self, Exit, Output, bars, stamp_report, with_hint},
};

#[derive(Args)]
pub struct Upgrade {
    /// Receipts, run files, or stamped files
    #[arg(value_name = "RECEIPT", required = true)]
    paths: Vec<PathBuf>,
    /// Take every receipt and run file in folders
    #[arg(short, long)]
    recursive: bool,
    /// An RPC that you trust, to ask before a receipt with an anchor gains or loses one [env: ETH_RPC_URL]
    #[arg(long, value_name = "URL")]
    rpc_url: Vec<SecretString>,
    #[command(flatten)]
    wait: WaitArgs,
    #[command(flatten)]
    log: LogArgs,
}

impl Upgrade {
    pub async fn run(self, out: Output) -> Result<Exit> {
        let log = self.log.handle()?;
        let options = UpgradeOptions {
            recursive: self.recursive,
            rpcs: rpcs(&self.rpc_url, None),
            wait: self.wait.to_wait(),
        };
        let mut outcomes = evidence::upgrade(&log, &self.paths, &options, &bars::show_events(out))
            .await
            .map_err(with_hint)?;

        let pending = outcomes.unanchored().len();
        if pending > 0 && outcomes.stopped.is_none() {
            let message = format!("no final anchor covers {} yet", output::count(pending, "receipt"));
            let error = ErrorKind::Pending.error("not_anchored", message);
            outcomes.stopped =
                Some(error.hint("try again after peaklog anchor --wait, or add --wait").into());
        }
        let statuses = [Status::Upgraded, Status::Unchanged, Status::Pending];
        Ok(stamp_report::show(out, &outcomes, &statuses, |source, done| {
            format!("{source} is entry {}, {}", done.summary.index, stamp_report::anchors(&done.summary))
        }))
    }
}
