//! `peaklog check`

use clap::Args;
use peaklog_node::{Cause, ErrorKind, Log, Result, maintenance::Checked};

use crate::{
    args::{chain::CheckChainArgs, log::LogArgs},
    output::{Exit, Output, bars, check_report, count},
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
        let (checked, tenants) = match self.check().await {
            Err(error) if error.is(Cause::StoreDamaged) => return Err(error.hint(check_report::RESTORE)),
            checked => checked?,
        };
        drop(spinner);
        if tenants > 0 {
            out.say(format_args!("checked the hub and its {}", count(tenants, "tenant")));
        }
        Ok(check_report::show(out, &checked, &checked, self.repair))
    }

    /// The findings, and how many of a hub's tenants they cover. A node checks only its own log.
    async fn check(&self) -> Result<(Checked, usize)> {
        let chains = self.chains.access();
        match (self.log.node(), self.repair) {
            (None, repair) => {
                let log = Log::open(self.log.dir())?;
                let chains = chains.as_ref();
                let mut checked = if repair { log.repair(chains).await? } else { log.check(chains).await? };
                let tenants = log.check_tenants(repair, &mut checked).await?;
                Ok((checked, tenants))
            }
            (Some(_), true) => {
                let error =
                    ErrorKind::Usage.error("needs_folder", "a repair needs the log's folder, not a node");
                Err(error.hint("run it where the log is kept, with --dir"))
            }
            (Some(_), false) => Ok((self.log.client()?.check(chains.is_some()).await?, 0)),
        }
    }
}
