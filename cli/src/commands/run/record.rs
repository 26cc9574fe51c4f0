//! `peaklog run record`

use std::path::PathBuf;

use clap::Args;
use peaklog_node::{Client, Result, evidence, recorder::Fed};

use crate::output::{self, Exit, Output, count};

#[derive(Args)]
pub struct Record {
    /// The run [default: the run of this day, sealed when the day ends]
    #[arg(value_name = "ID")]
    run: Option<String>,
    /// The events
    #[arg(default_value = "-")]
    file: PathBuf,
    /// Store events as they arrive, in place of all or none
    #[arg(long)]
    follow: bool,
}

impl Record {
    pub async fn run(self, log: &Client, out: Output) -> Result<Exit> {
        let mut fed = Fed::default();
        let outcome =
            log.record_from(self.run.as_deref(), evidence::open(&self.file)?, self.follow, &mut fed).await;
        if let Err(error) = outcome {
            let mut failure = output::error_json(&error);
            failure["stored"] = fed.stored.into();
            failure["repeated"] = fed.repeated.into();
            out.error(&error);
            out.json(&failure);
            return Ok(Exit::from(&error));
        }
        let repeats =
            if fed.repeated > 0 { format!(", {} already there", fed.repeated) } else { String::new() };
        out.say(format_args!("recorded {} in {}{repeats}", count(fed.stored, "event"), fed.run));
        out.json(&fed);
        Ok(Exit::DONE)
    }
}
