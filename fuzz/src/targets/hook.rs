//! What a coding agent writes to its hook, in each agent's dialect.

use peaklog_node::agents::{Agent, HookCall};

use crate::shared::{on_log, without_paths};

pub fn run(input: &[u8]) {
    let Some(text) = without_paths(input) else { return };
    let agent = Agent::ALL.get(input.len() % (Agent::ALL.len() + 1)).copied();
    on_log(async |log| HookCall::parse(text)?.record(Ok(log.clone()), agent).await);
}
