//! `peaklog run seal` and `peaklog run abandon`

use clap::Args;
use peaklog_node::{Client, Result, recorder::Ended};

use crate::output::{Output, count};

#[derive(Args)]
pub struct End {
    /// The run
    #[arg(value_name = "ID")]
    run: String,
    /// Why it ends. Every auditor can read this
    #[arg(long, value_name = "TEXT")]
    reason: Option<String>,
}

impl End {
    pub async fn seal(self, log: &Client, out: Output) -> Result<()> {
        let ended = log.seal(&self.run, self.reason.as_deref()).await?;
        show(&ended, out);
        Ok(())
    }

    pub async fn abandon(self, log: &Client, out: Output) -> Result<()> {
        let ended = log.abandon(&self.run, self.reason.as_deref()).await?;
        show(&ended, out);
        Ok(())
    }
}

fn show(ended: &Ended, out: Output) {
    let Ended { run, state, index, .. } = ended;
    out.say(format_args!("{state} {run}: {}, logged as entry {index}", count(ended.count, "event")));
    out.json(ended);
}
