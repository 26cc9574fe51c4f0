//! What a coding agent writes to its hook, in each agent's dialect.

use peaklog_node::agents::{Agent, HookCall, HookStep};

use crate::shared::{on_log, without_paths};

pub fn run(input: &[u8]) {
    let Some(text) = without_paths(input) else { return };
    let agent = Agent::ALL.get(input.len() % (Agent::ALL.len() + 1)).copied();
    on_log(async |log| {
 let call = HookCall::parse(text)?;
 HookStep::prepare(&call, agent, None)?.record(Ok(log.clone()), &|_| {}).await
 });
}
