//! The arguments that name evidence to answer from, in place of a log.

use std::path::PathBuf;

use clap::{ArgGroup, Args};
use peaklog_node::{
    Result,
    audit::Inquiry,
    replay::{Evidence, Replay},
};

use crate::{args::pins::VerifyArgs, output::bars};

const HEADING: &str = "Evidence, in place of a log";

#[derive(Args)]
#[command(group(ArgGroup::new("evidence").conflicts_with_all(["dir", "node"])))]
#[command(group(ArgGroup::new("verifying").multiple(true).requires("evidence").conflicts_with_all(["dir", "node"]).args([
    "origin", "key", "log_id", "registry", "rpc_url", "finality", "block_hash", "chain_id", "no_time",
])))]
pub struct EvidenceArgs {
    /// Answer from this pack, once it is audited
    #[arg(long, value_name = "DIR", group = "evidence", help_heading = HEADING)]
    pack: Option<PathBuf>,
    /// Answer from this run file, or from those under this folder; may be repeated
    #[arg(long, value_name = "PATH", group = "evidence", help_heading = HEADING)]
    runs: Vec<PathBuf>,
    /// Answer from this archive: a folder, or s3://BUCKET/PREFIX
    #[arg(long, value_name = "PLACE", group = "evidence", help_heading = HEADING)]
    archive: Option<String>,
    #[command(flatten)]
    verifier: VerifyArgs,
}

impl EvidenceArgs {
    /// Verifies the evidence, if any is named, for questions about `only` that run or else about all.
    pub async fn replay(&self, only: Option<&str>) -> Result<Option<Replay>> {
        let evidence = match (&self.pack, &self.archive) {
            (Some(dir), _) => Evidence::Pack(dir.clone()),
            (_, Some(place)) => Evidence::Archive(place.clone()),
            _ if self.runs.is_empty() => return Ok(None),
            _ => Evidence::RunFiles(self.runs.clone()),
        };
        let mut inquiry = Inquiry::default();
        inquiry.trust = self.verifier.trust()?;
        let chains = self.verifier.observer().await?;
        inquiry.chains = chains.as_ref();
        inquiry.block = self.verifier.block();
        let _spinner = bars::spinner("verifying");
        match only {
            Some(run) => Replay::of_run(&evidence, &inquiry, run).await.map(Some),
            None => Replay::of_all(&evidence, &inquiry).await.map(Some),
        }
    }
}
