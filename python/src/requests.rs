//! The requests that never block a thread: each is one call of the library's client.

use peaklog_node::recorder::{Reads, RunFilter};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::{
    failure::{Result, usage},
    handle::Place,
};

#[derive(Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Request {
    OpenRun { body: Box<RawValue> },
    Record { run: String, event: Box<RawValue> },
    Read { run: String, reads: Reads },
    Seal { run: String, reason: Option<String> },
    Abandon { run: String, reason: Option<String> },
    Runs { filter: RunFilter },
    Run { run: String },
    Events { run: String, seq: u64 },
    Status {},
    Origin {},
}

impl Request {
    pub async fn answer(self, place: &Place) -> Result<String> {
        let client = place.client()?;
        match self {
            Self::OpenRun { body } => reply(&client.open_run(&body).await?),
            Self::Record { run, event } => reply(&client.record(Some(&run), event.get()).await?),
            Self::Read { run, reads } => reply(&client.record_reads(&run, &reads).await?),
            Self::Seal { run, reason } => reply(&client.seal(&run, reason.as_deref()).await?),
            Self::Abandon { run, reason } => reply(&client.abandon(&run, reason.as_deref()).await?),
            Self::Runs { filter } => reply(&client.runs(&filter).await?),
            Self::Run { run } => reply(&client.run(&run).await?),
            Self::Events { run, seq } => reply(&client.events(&run, seq).await?),
            Self::Status {} => reply(&client.status().await?),
            Self::Origin {} => reply(&client.checkpoint().await?.1.origin()),
        }
    }
}

pub fn reply(answer: &impl Serialize) -> Result<String> {
    serde_json::to_string(answer)
        .map_err(|error| usage(format!("the answer cannot be given as JSON: {error}")))
}
