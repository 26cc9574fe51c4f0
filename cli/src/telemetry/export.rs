//! `peaklog export`.

use std::path::PathBuf;

use clap::Args;
use jiff::Timestamp;
use peaklog_node::{Result, recorder::RunFilter};

use super::handover;
use crate::{output::Output, reach::LogArgs};

#[derive(Args)]
pub struct Export {
    /// Where to write; - is stdout
    #[arg(short, long, value_name = "PATH")]
    output: PathBuf,
    /// Also write each run's file into this folder
    #[arg(long, value_name = "DIR")]
    runs: Option<PathBuf>,
    /// Only runs that had not ended before this time
    #[arg(long, value_name = "TIME", requires = "runs")]
    from: Option<Timestamp>,
    /// Only runs opened before this time
    #[arg(long, value_name = "TIME", requires = "runs")]
    to: Option<Timestamp>,
    /// Replace files that exist
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    log: LogArgs,
}

impl Export {
    pub async fn run(self, out: Output) -> Result<()> {
        let mut filter = RunFilter::default();
        (filter.from, filter.to) = (self.from, self.to);
        let runs = self.runs.as_deref().map(|folder| (folder, filter));
        handover::write(out, &self.log.client()?, &self.output, runs, self.force).await
    }
}
