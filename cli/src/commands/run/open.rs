//! `peaklog run open`

use std::path::PathBuf;

use clap::Args;
use peaklog_node::{Client, ErrorKind, Result, evidence};
use peaklog_prover::{Json, json::Object};
use serde_json::json;

use crate::output::Output;

#[derive(Args)]
pub struct Open {
    /// The run's id [default: a random one]
    #[arg(long)]
    id: Option<String>,
    /// Who acts
    #[arg(long, value_name = "NAME")]
    principal: Option<String>,
    /// For whom
    #[arg(long, value_name = "NAME")]
    on_behalf_of: Option<String>,
    /// Under what authority
    #[arg(long, value_name = "ID")]
    lease: Option<String>,
    /// To what end
    #[arg(long, value_name = "TEXT")]
    purpose: Option<String>,
    /// The run that spawned this one
    #[arg(long, value_name = "RUN")]
    parent_run: Option<String>,
    /// The ended run that this one carries on
    #[arg(long, value_name = "RUN")]
    continues: Option<String>,
    /// Another token that may record in the run, or * for every write token; may be repeated
    #[arg(long = "writer", value_name = "NAME", value_delimiter = ',')]
    writers: Vec<String>,
    /// A JSON object with more fields for the run's first event, or - for stdin
    #[arg(long, value_name = "FILE")]
    body: Option<PathBuf>,
}

impl Open {
    pub async fn run(self, log: &Client, out: Output) -> Result<()> {
        let mut body = Object::default();
        if let Some(path) = &self.body {
            let Json::Object(given) = evidence::read_json(path, evidence::open(path)?)? else {
                return Err(ErrorKind::Usage.error("bad_event", "--body must hold a JSON object"));
            };
            body = given;
        }
        if !self.writers.is_empty() {
            body.insert("writers", Json::of(&self.writers)?);
        }
        let fields = [
            ("id", self.id),
            ("principal", self.principal),
            ("on_behalf_of", self.on_behalf_of),
            ("lease", self.lease),
            ("purpose", self.purpose),
            ("parent_run", self.parent_run),
            ("continues", self.continues),
        ];
        for (name, value) in fields {
            if let Some(value) = value {
                body.insert(name, value.as_str());
            }
        }
        let run = log.open_run(&Json::Object(body)).await?;
        out.json(&json!({"run": run}));
        out.say(run);
        Ok(())
    }
}
