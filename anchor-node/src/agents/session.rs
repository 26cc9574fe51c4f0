//! Which run a hook belongs to, and the one way in which hooks write to it.

use peaklog_prover::{Json, json::Object};

use super::files::clip;
use crate::{
    Cause, Client, Result,
    api::problem::not_a_node,
    log::tokens::is_name,
    recorder::{Batch, Read, Reads, Step},
    sys::random::Random,
};

/// The longest conversation id that names its run as it is.
const MAX_ID: usize = 100;
/// The most bytes kept of a name that stays readable.
pub(super) const MAX_LABEL: usize = 256;
/// How many bytes of writes go into one event.
pub(super) const WRITES_BYTES: usize = 200 << 10;

/// A variable of the environment. An empty one counts as unset.
pub(super) fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().map(|value| value.trim().to_owned()).filter(|value| !value.is_empty())
}

/// A name that no other run or event has.
pub(super) fn random_name(prefix: &str) -> Result<String> {
    Ok(Random::new()?.bytes::<12>().to_string().replacen("0x", prefix, 1))
}

/// Where a hook's events go.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Session {
    /// The run that `PEAKLOG_RUN` names. A hook never ends it, nor opens another when it has ended.
    Given(String),
    /// A conversation: the name of its series of runs, and the agent's name.
    Conversation(String, Option<&'static str>),
}

impl Session {
    pub fn given() -> Option<Self> {
        variable("PEAKLOG_RUN").map(Self::Given)
    }

    /// The conversation with this id. An id that cannot name a run is hashed.
    pub fn conversation(id: &str, agent: Option<&'static str>) -> Self {
        let hashed = || format!("session-{}", &blake3::hash(id.as_bytes()).to_hex()[..32]);
        Self::Conversation(if is_name(id) && id.len() <= MAX_ID { id.into() } else { hashed() }, agent)
    }

    pub fn name(&self) -> &str {
        let (Self::Given(name) | Self::Conversation(name, _)) = self;
        name
    }

    /// Records `reads`, then `events`. An event that the run has already, under the same `id`, is not stored
    /// twice.
    pub async fn record(&self, client: &Client, reads: Reads, events: Vec<Object>) -> Result<()> {
        self.record_once(client, &reads, &events).await.map(|_| ())
    }

    /// Records `reads`, then the `events` of one call of a hook, of which at most one has an `id`.
    ///
    /// No agent calls a hook twice for one step, but some use a tool call's id again. So an event that looks
    /// like an earlier one is another action, and gets a record of its own.
    pub async fn record_call(&self, client: &Client, reads: Reads, events: Vec<Object>) -> Result<()> {
        let mut stored = self.record_once(client, &reads, &events).await?;
        if stored < events.len() {
            let repeated = events.iter().filter(|event| event.get("id").is_some());
            let repeated: Vec<Object> = repeated.map(with_reused_id).collect();
            stored += self.send(client, &Reads::default(), &repeated).await?;
        }
        if stored == events.len() { Ok(()) } else { Err(not_a_node("it does not acknowledge the record")) }
    }

    /// Records events that stand for one fact, which the run may have already in other words.
    pub async fn record_unless_known(&self, client: &Client, events: &[Object]) -> Result<()> {
        match self.send(client, &Reads::default(), events).await {
            Err(error) if !error.is(Cause::IdConflict) => Err(error),
            _ => Ok(()),
        }
    }

    /// Returns how many events were stored. An `id` that the run has with other content must not stop the
    /// work, so it becomes a `reused_id`.
    async fn record_once(&self, client: &Client, reads: &Reads, events: &[Object]) -> Result<usize> {
        match self.send(client, reads, events).await {
            Err(error) if error.is(Cause::IdConflict) => {
                let events: Vec<Object> = events.iter().map(with_reused_id).collect();
                self.send(client, reads, &events).await
            }
            outcome => outcome,
        }
    }

    async fn send(&self, client: &Client, reads: &Reads, events: &[Object]) -> Result<usize> {
        let reads = Some(reads).filter(|reads| **reads != Reads::default());
        let events = events.iter().cloned().map(Json::Object);
        let recorded = match self {
            Self::Given(run) => {
                if let Some(reads) = reads {
                    client.record_reads(run, reads).await?;
                }
                if events.len() == 0 {
                    return Ok(0);
                }
                client.record(Some(run), Json::Array(events.collect()).canonical()).await?
            }
            Self::Conversation(name, agent) => {
                let steps = reads.cloned().map(Step::Reads).into_iter().chain(events.map(Step::Event));
                let batch = Batch { open: Some(opening(*agent)), steps: steps.collect(), seal: false };
                client.record_series(name, &batch).await?
            }
        };
        Ok(recorded.stored as usize)
    }

    /// Seals a conversation's run, if one is open.
    pub async fn end(&self, client: &Client) -> Result<()> {
        if let Self::Conversation(name, _) = self {
            client.record_series(name, &Batch { seal: true, ..Batch::default() }).await?;
        }
        Ok(())
    }
}

/// The event with its `id` as `reused_id`, which an outcome can still name, but which marks no retry.
fn with_reused_id(event: &Object) -> Object {
    let mut event = event.clone();
    if let Some(id) = event.remove("id") {
        event.insert("reused_id", id);
    }
    event
}

/// The body of the `run_open` of a conversation.
fn opening(agent: Option<&str>) -> Json {
    let mut body = Object::default();
    if let Some(agent) = agent {
        body.insert("principal", agent);
    }
    for field in ["principal", "on_behalf_of", "lease", "purpose"] {
        if let Some(value) = variable(&format!("PEAKLOG_{}", field.to_uppercase())) {
            body.insert(field, value.as_str());
        }
    }
    body.into()
}

/// An event of this kind with these members.
pub(super) fn event<'a>(kind: &str, members: impl IntoIterator<Item = (&'a str, Json)>) -> Object {
    let mut event = object(members);
    event.insert("kind", kind);
    event
}

/// An object of these members, but for those that are null.
pub(super) fn object<'a>(members: impl IntoIterator<Item = (&'a str, Json)>) -> Object {
    let mut object = Object::default();
    for (name, value) in members.into_iter().filter(|(_, value)| *value != Json::Null) {
        object.insert(name, value);
    }
    object
}

/// Splits `writes` into lists that each fit in an event. Returns the first list, which is for the caller's
/// own event, and a `derivation` event for each of the others.
pub(super) fn split_writes(writes: &[Read]) -> Result<(Json, Vec<Object>)> {
    let mut lists = Vec::new();
    let mut list = Vec::new();
    let mut bytes = 0;
    for write in writes {
        let write = Json::of(write)?;
        let size = write.canonical().len() + 1;
        if bytes + size > WRITES_BYTES {
            lists.push(std::mem::take(&mut list));
            bytes = 0;
        }
        bytes += size;
        list.push(write);
    }
    lists.push(list);
    let mut lists = lists.into_iter().map(Json::Array);
    let first = lists.next().unwrap_or_default();
    Ok((first, lists.map(|list| event("derivation", [("writes", list)])).collect()))
}

/// The field that names a tool. A model can put anything in a tool's name, even a command line, so what does
/// not look like a name is only committed to.
pub(super) fn tool_field(tool: &str) -> (&'static str, Json) {
    let is_name = tool.chars().all(|c| c.is_alphanumeric() || "_-.:/".contains(c)) && !tool.contains("://");
    match tool {
        "" => ("tool", Json::Null),
        _ if is_name => ("tool", clip(tool, MAX_LABEL).into()),
        _ => ("private", object([("tool", tool.into())]).into()),
    }
}
