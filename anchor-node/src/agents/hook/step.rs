//! Getting one call of a hook into the log.
//!
//! An intent that cannot be recorded stops its tool. Any other step has happened already, so it goes into the
//! backlog before the log is tried, and outlasts a hook that fails, times out or is killed.

use peaklog_prover::json::Object;

use super::{Agent, HookCall, call_ids::CallIds, tools};
use crate::{
    Client, Error, Result,
    agents::{
        Destination,
        backlog::{Backlog, IfBusy, StepFile, UnsentStep, give_ids},
        mcp::handover::Note,
        session::{Session, random_name},
    },
    recorder::Reads,
};

/// What one call of a hook has to record, in the run that `PEAKLOG_RUN` names or else in that of its conversation.
pub struct HookStep<'a> {
    call: &'a HookCall<'a>,
    agent: Option<Agent>,
    session: Session,
    reads: Reads,
    events: Vec<Object>,
    /// Only for a tool's call to which the agent gave no id.
    call_ids: Option<CallIds>,
    backlog: Option<Backlog>,
    /// This step's own place in the backlog.
    kept: Option<StepFile>,
}

impl<'a> HookStep<'a> {
    /// Works out the step, without reaching the log. Notes for later hooks are left only if `log` is given.
    pub fn prepare(call: &'a HookCall<'a>, agent: Option<Agent>, log: Option<&Destination>) -> Result<Self> {
        let mut step = Self {
            call,
            agent,
            session: call.session(agent)?,
            reads: Reads { coverage: tools::coverage(agent, call.is_cursor()), reads: call.reads() },
            events: if call.is_end() { Vec::new() } else { call.events()? },
            call_ids: None,
            backlog: log.and_then(Backlog::of),
            kept: None,
        };
        if call.text("tool_use_id").is_none() {
            step.name_call(log)?;
        }
        if !call.is_intent()
            && !call.is_end()
            && let Some(backlog) = &step.backlog
        {
            give_ids(&mut step.events)?;
            step.kept = backlog.keep(&UnsentStep::new(&step.session, &step.reads, &step.events));
        }
        Ok(step)
    }

    /// Gives an intent an id, and an outcome that of its intent.
    fn name_call(&mut self, log: Option<&Destination>) -> Result<()> {
        let call = self.call;
        let folder = call.folder(&self.session, self.agent).ok();
        let call_ids =
            folder.zip(log).map(|(folder, log)| CallIds::new(folder, log, &call.tool(), call.input()));
        if call.is_intent() {
            self.events[0].insert("id", random_name("call-")?.as_str());
            self.call_ids = call_ids;
        } else if call.is_after_tool()
            && let Some(id) = call_ids.and_then(|call_ids| call_ids.take())
        {
            self.events[0].insert("id", format!("{id}:outcome").as_str());
            self.events[0].insert("intent", id.as_str());
        }
        Ok(())
    }

    /// Whether a later hook will send the step, should this one fail.
    pub fn is_kept(&self) -> bool {
        self.kept.is_some()
    }

    /// Records the run's backlog, then the step, then the commits that were noted. `log` is the client, or why
    /// there is none. `warn` is told of an earlier step that is given up.
    pub async fn record(mut self, log: Result<Client>, warn: &dyn Fn(&Error)) -> Result<()> {
        let call = self.call;
        let session = self.session.clone();
        let watches = call.watches(&session, self.agent).ok().filter(|_| !call.is_intent());
        let record = async {
            let client = log?;
            self.send(&client, warn).await?;
            let sent = match &watches {
                Some(watches) => watches.send(&client).await,
                None => Ok(()),
            };
            if call.is_end() {
                session.end(&client).await?;
            }
            sent
        };
        let mut outcome: Result<()> = record.await;
        if let Err(error) = &mut outcome
            && self.is_kept()
        {
            error.message += "; the step is kept for the next hook";
        }
        match (outcome, watches) {
            (Err(error), Some(watches)) if watches.has_pending() => Err(with_unsent_commit(error)),
            (Ok(()), Some(watches)) if call.is_end() => {
                watches.folder.remove();
                Ok(())
            }
            (outcome, _) => outcome,
        }
    }

    async fn send(&mut self, client: &Client, warn: &dyn Fn(&Error)) -> Result<()> {
        if let Some(backlog) = &self.backlog {
            // An intent and a seal must follow every earlier step. A kept step need not wait for those that run
            // beside it, and must not wait for its own lock.
            let if_busy = if self.is_kept() { IfBusy::Skip } else { IfBusy::Wait };
            backlog.send(client, &self.session, if_busy, warn).await?;
        }
        if self.call.is_end() {
            return Ok(());
        }
        self.session.record_call(client, self.reads.clone(), self.events.clone()).await?;
        if let Some(file) = self.kept.take() {
            file.remove();
        }
        if self.call.is_intent() {
            self.leave_notes(&self.events[0]);
        }
        Ok(())
    }

    /// Tells the hook after the tool, and the MCP proxy, of an intent that is stored.
    fn leave_notes(&self, intent: &Object) {
        if let Some(call_ids) = &self.call_ids
            && let Some(id) = intent.get("id").and_then(|id| id.as_str())
        {
            call_ids.leave(id);
        }
        // Every agent names an MCP tool `mcp_`, the server's name and the tool's.
        let tool = self.call.tool();
        if tool.starts_with("mcp_") {
            Note::leave(&self.session, &tool, self.call.input(), intent);
        }
    }
}

impl std::fmt::Debug for HookStep<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("HookStep").field("call", self.call).finish_non_exhaustive()
    }
}

fn with_unsent_commit(mut error: Error) -> Error {
    error.message += "; a commit is not recorded yet";
    error.hint("the next step tries again; after the last one, run: peaklog git record --unsent")
}
