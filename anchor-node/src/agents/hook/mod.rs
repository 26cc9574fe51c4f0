//! Turns one call of a coding agent's hook into events.

mod settings;
mod tools;

use std::path::PathBuf;

use peaklog_prover::{Json, json::Object};
pub use settings::Agent;

use super::{
    Repository,
    files::{self, clip},
    mcp::handover::Note,
    payload::{self, Fields},
    session::{MAX_LABEL, Session, event, object, random_name, split_writes, tool_field},
};
use crate::{
    Client, ErrorKind, Result,
    recorder::{Read, Reads, url::without_secrets},
};

/// What a coding agent wrote to its hook's stdin.
pub struct HookCall<'a> {
    fields: Fields<'a>,
    /// The agent's name for the step, such as `PreToolUse`.
    name: String,
}

impl<'a> HookCall<'a> {
    /// Reads a call from Claude Code, Codex or Gemini CLI.
    pub fn parse(text: &'a str) -> Result<Self> {
        let fields = Fields::parse(text).map_err(|error| bad_call(format!("is no JSON object: {error}")))?;
        let name = fields.text("hook_event_name").ok_or_else(|| bad_call("has no hook_event_name"))?;
        Ok(Self { fields, name })
    }

    /// Whether a tool is about to run. It must not, unless this call is recorded.
    pub fn is_intent(&self) -> bool {
        matches!(&*self.name, "PreToolUse" | "BeforeTool")
    }

    /// Records the call in the run that `PEAKLOG_RUN` names, or else in that of its conversation.
    pub async fn record(&self, client: &Client, agent: Option<Agent>) -> Result<()> {
        let id = self.fields.text("session_id").filter(|id| !id.is_empty());
        let conversation = || Some(Session::conversation(&id?, agent.map(Agent::name)));
        let session = Session::given().or_else(conversation).ok_or_else(|| bad_call("has no session_id"))?;
        if self.name == "SessionEnd" {
            return session.end(client).await;
        }
        let reads = Reads { coverage: tools::COVERAGE.map(Into::into).into(), reads: self.reads() };
        let mut events = self.events()?;
        // Every agent names an MCP tool `mcp_`, the server's name and the tool's.
        let is_mcp_intent = self.is_intent() && self.tool().starts_with("mcp_");
        if is_mcp_intent && events[0].get("id").is_none() {
            events[0].insert("id", random_name("call-")?.as_str());
        }
        let mcp_intent = is_mcp_intent.then(|| events[0].clone());
        session.record_call(client, reads, events).await?;
        if let Some(intent) = mcp_intent {
            Note::leave(&session, &self.tool(), self.fields.raw("tool_input").unwrap_or("{}"), &intent);
        }
        if self.is_intent() && self.tool() == tools::GEMINI_SHELL {
            let folder = tools::shell_folder(&self.fields.object("tool_input"), &self.cwd());
            if let Ok(repository) = Repository::find(&folder) {
                repository.note_shell(&session);
            }
        }
        Ok(())
    }

    fn tool(&self) -> String {
        self.fields.text("tool_name").unwrap_or_default()
    }

    fn cwd(&self) -> PathBuf {
        self.fields.text("cwd").unwrap_or_else(|| ".".into()).into()
    }

    /// Whether the call reports a tool that failed.
    fn has_failed(&self) -> bool {
        self.name == "PostToolUseFailure"
            || self.name == "AfterTool" && self.fields.object("tool_response").has("error")
    }

    /// What the agent has read, by this call's account.
    fn reads(&self) -> Vec<Read> {
        let tool = self.tool();
        match &*self.name {
            "PostToolUse" | "AfterTool" | "PostToolUseFailure"
                if !self.has_failed() || tools::may_read_and_fail(&tool) =>
            {
                let input = self.fields.object("tool_input");
                tools::reads(&tool, &input, &self.fields.object("tool_response"), &self.cwd())
            }
            "InstructionsLoaded" => {
                self.fields.text("file_path").iter().map(|path| files::file(&self.cwd(), path)).collect()
            }
            _ => Vec::new(),
        }
    }

    fn events(&self) -> Result<Vec<Object>> {
        let label = |name| self.label(name);
        // Makes the call's member `source` the event's private `field`.
        let with = |mut event: Object, field, source| {
            self.fields.commit_to(source, &mut event, field);
            event
        };
        let only = match &*self.name {
            "PreToolUse" | "BeforeTool" => {
                let members = [("id", label("tool_use_id")), ("permission_mode", label("permission_mode"))];
                with(self.tool_event("intent", members), "input", "tool_input")
            }
            "PostToolUse" | "AfterTool" => return self.events_after_tool(),
            "PostToolUseFailure" => with(self.outcome("error"), "output", "error"),
            "PermissionRequest" => with(self.tool_event("gate_request", []), "input", "tool_input"),
            "PermissionDenied" => {
                let decision = ("decision", object([("effect", "deny".into())]).into());
                let denial = self.tool_event("policy_denial", [decision, ("intent", label("tool_use_id"))]);
                return Ok(vec![with(denial, "output", "reason"), self.outcome("denied")]);
            }
            "Notification" if label("notification_type").as_str() == Some("ToolPermission") => {
                with(event("gate_request", []), "input", "details")
            }
            "UserPromptSubmit" | "BeforeAgent" => with(event("prompt", []), "input", "prompt"),
            "Stop" | "SubagentStop" => {
                with(event("reply", [("agent_id", label("agent_id"))]), "output", "last_assistant_message")
            }
            "AfterAgent" => with(event("reply", []), "output", "prompt_response"),
            "SubagentStart" => {
                event("subagent_spawn", ["agent_id", "agent_type"].map(|name| (name, label(name))))
            }
            "SessionStart" => {
                event("session_start", [("trigger", label("source")), ("model", label("model"))])
            }
            "InstructionsLoaded" => return Ok(Vec::new()),
            _ => {
                let mut unknown = event("hook", [("name", label("hook_event_name"))]);
                payload::commit_to(self.fields.whole, &mut unknown, "input");
                unknown
            }
        };
        Ok(vec![only])
    }

    /// The outcome of a tool that has run, and more events if its writes do not fit in that one.
    fn events_after_tool(&self) -> Result<Vec<Object>> {
        let tool = self.tool();
        let mut outcome = self.outcome(if self.has_failed() { "error" } else { "ok" });
        self.fields.commit_to("tool_response", &mut outcome, "output");
        if tools::is_external(&tool) {
            outcome.insert("taint", object([("external", Json::Bool(true))]));
        }
        let writes = tools::writes(&tool, &self.fields.object("tool_input"), &self.cwd());
        if self.has_failed() || writes.is_empty() {
            return Ok(vec![outcome]);
        }
        let (first_writes, more) = split_writes(&writes)?;
        outcome.insert("writes", first_writes);
        Ok([vec![outcome], more].concat())
    }

    fn outcome(&self, status: &str) -> Object {
        let intent = self.label("tool_use_id");
        let id = intent.as_str().map(|id| Json::from(&*format!("{id}:outcome"))).unwrap_or_default();
        self.tool_event("outcome", [("id", id), ("intent", intent), ("status", status.into())])
    }

    /// An event about a call of a tool: its name, what it is about and who called it, and then `members`.
    fn tool_event(&self, kind: &str, members: impl IntoIterator<Item = (&'static str, Json)>) -> Object {
        let tool = self.tool();
        let path = tools::subject(&tool, &self.fields.object("tool_input"), &self.cwd());
        let subject = path.map(|path| object([("path", path.as_str().into())]).into()).unwrap_or_default();
        let common = [tool_field(&tool), ("subject", subject), ("agent_id", self.label("agent_id"))];
        event(kind, common.into_iter().chain(members))
    }

    /// A short string that stays readable, or null.
    fn label(&self, name: &str) -> Json {
        let text = self.fields.text(name).filter(|text| !text.is_empty());
        text.map(|text| clip(&without_secrets(&text), MAX_LABEL).into()).unwrap_or_default()
    }
}

impl std::fmt::Debug for HookCall<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("HookCall").field("name", &self.name).finish_non_exhaustive()
    }
}

fn bad_call(why: impl std::fmt::Display) -> crate::Error {
    let error = ErrorKind::Usage.error("bad_hook", format!("the hook's input {why}"));
    error.hint("a coding agent runs this command; set that up with peaklog hook install")
}
