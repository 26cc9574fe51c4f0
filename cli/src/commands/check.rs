//! `peaklog check`

use clap::Args;
use peaklog_node::{Cause, ErrorKind, Log, Result, maintenance::Checked};

use crate::{
    args::{chain::CheckChainArgs, log::LogArgs},
    output::{Exit, Output, bars, check_report},
};

#[derive(Args)]
#[command(mut_arg("node", |node| node.conflicts_with_all(["chain", "rpc_url"])))]
pub struct Check {
    /// Rebuild the trees and indexes, if they are damaged and the records are sound
    #[arg(long)]
    repair: bool,
    #[command(flatten)]
    chains: CheckChainArgs,
    #[command(flatten)]
    log: LogArgs,
}

impl Check {
    pub async fn run(self, out: Output) -> Result<Exit> {
        let spinner = bars::spinner("checking");
        let checked = match self.check().await {
            Err(error) if error.is(Cause::StoreDamaged) => return Err(error.hint(check_report::RESTORE)),
            checked => checked?,
        };
        drop(spinner);
        Ok(check_report::show(out, &checked, &checked, self.repair))
    }

    async fn check(&self) -> Result<Checked> {
        let chains = self.chains.access();
        match (self.log.node(), self.repair) {
            (None, true) => Log::open(self.log.dir())?.repair(chains.as_ref()).await,
            (None, false) => Log::open(self.log.dir())?.check(chains.as_ref()).await,
            (Some(_), true) => {
                let error =
                    ErrorKind::Usage.error("needs_folder", "a repair needs the log's folder, not a node");
                Err(error.hint("run it where the log is kept, with --dir"))
            }
            (Some(_), false) => self.log.client()?.check(chains.is_some()).await,
        }
    }
}
