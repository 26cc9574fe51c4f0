//! `peaklog run export`

use std::path::PathBuf;

use clap::Args;
use peaklog_node::{Client, Result, evidence::is_dash};
use serde_json::json;

use crate::output::{Output, bars, file::Sink};

#[derive(Args)]
pub struct Export {
    /// The run
    #[arg(value_name = "ID")]
    run: String,
    /// Where to write, or - for stdout [default: ID.peak.jsonl]
    #[arg(short, long, value_name = "PATH")]
    output: Option<PathBuf>,
    /// Include the salts, with which the run's content can be checked, or guessed
    #[arg(long)]
    disclose: bool,
    /// Replace the file if it exists
    #[arg(long)]
    force: bool,
}

impl Export {
    pub async fn run(self, log: &Client, out: Output) -> Result<()> {
        let path = self.output.unwrap_or_else(|| format!("{}.peak.jsonl", self.run).into());
        let mut sink = Sink::create(out, &path, self.force)?;
        let working = bars::spinner("exporting");
        log.export_run(&self.run, self.disclose, &mut sink).await?;
        sink.finish()?;
        drop(working);
        if !is_dash(&path) {
            out.say(format_args!("wrote {}", path.display()));
        }
        out.json(&json!({"run": self.run, "path": path.to_string_lossy()}));
        Ok(())
    }
}
