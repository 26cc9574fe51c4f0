//! One call of a coding agent's hook, as events.

mod payload;
mod settings;
mod splice;
mod tools;

use std::path::Path;

use payload::Fields;
use peaklog_prover::{Json, json::Object};
pub use settings::Agent;

use super::{
    Repository,
    files::{self, clip},
    session::{Session, event, object, split_writes},
};
use crate::{
    Client, ErrorKind, Result,
    recorder::{Reads, url::without_secrets},
};

/// The most bytes kept of a name that stays readable.
const MAX_LABEL: usize = 256;

/// What a coding agent wrote to its hook's stdin.
pub struct HookCall<'a> {
    fields: Fields<'a>,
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
        let cwd = self.fields.text("cwd").unwrap_or_else(|| ".".into());
        let mut reads = Reads { coverage: tools::COVERAGE.map(Into::into).into(), reads: Vec::new() };
        let events = self.events(Path::new(&cwd), &mut reads)?;
        session.record_call(client, reads, events).await?;
        if self.is_intent() && self.fields.text("tool_name").is_some_and(|tool| tool == tools::GEMINI_SHELL) {
            let folder = tools::shell_folder(&self.fields.object("tool_input"), Path::new(&cwd));
            Repository::find(&folder).iter().for_each(|repository| repository.note_shell(&session));
        }
        Ok(())
    }

    fn events(&self, cwd: &Path, reads: &mut Reads) -> Result<Vec<Object>> {
        let label = |name| self.label(name);
        let tool = self.fields.text("tool_name").unwrap_or_default();
        let (input, response) = (self.fields.object("tool_input"), self.fields.object("tool_response"));
        let subject = || tools::subject(&tool, &input, cwd).map(|path| object([("path", (*path).into())]));
        let subject = || subject().map(Json::from).unwrap_or_default();
        let call = |kind, members: &[(&'static str, Json)]| {
            let common = [tool_field(&tool), ("subject", subject()), ("agent_id", label("agent_id"))];
            event(kind, common.into_iter().chain(members.iter().cloned()))
        };
        let outcome = |status: &str| {
            let intent = label("tool_use_id");
            let id = intent.as_str().map(|id| Json::from(&*format!("{id}:outcome"))).unwrap_or_default();
            call("outcome", &[("id", id), ("intent", intent), ("status", status.into())])
        };
        let with = |mut event: Object, field, source| {
            self.fields.commit_to(source, &mut event, field);
            event
        };
        Ok(match &*self.name {
            "PreToolUse" | "BeforeTool" => {
                let members = [("id", label("tool_use_id")), ("permission_mode", label("permission_mode"))];
                vec![with(call("intent", &members), "input", "tool_input")]
            }
            "PostToolUse" | "AfterTool" => {
                let failed = self.name == "AfterTool" && response.has("error");
                let mut outcome =
                    with(outcome(if failed { "error" } else { "ok" }), "output", "tool_response");
                let mut more = Vec::new();
                if !failed || tools::may_read_and_fail(&tool) {
                    reads.reads = tools::reads(&tool, &input, &response, cwd);
                }
                if tools::is_external(&tool) {
                    outcome.insert("taint", object([("external", Json::Bool(true))]));
                }
                let writes = if failed { Vec::new() } else { tools::writes(&tool, &input, cwd) };
                if !writes.is_empty() {
                    let first;
                    (first, more) = split_writes(&writes)?;
                    outcome.insert("writes", first);
                }
                [vec![outcome], more].concat()
            }
            "PostToolUseFailure" => {
                if tools::may_read_and_fail(&tool) {
                    reads.reads = tools::reads(&tool, &input, &response, cwd);
                }
                vec![with(outcome("error"), "output", "error")]
            }
            "PermissionRequest" => vec![with(call("gate_request", &[]), "input", "tool_input")],
            "PermissionDenied" => {
                let decision = ("decision", object([("effect", "deny".into())]).into());
                let denial = call("policy_denial", &[decision, ("intent", label("tool_use_id"))]);
                vec![with(denial, "output", "reason"), outcome("denied")]
            }
            "Notification" if label("notification_type").as_str() == Some("ToolPermission") => {
                vec![with(event("gate_request", []), "input", "details")]
            }
            "UserPromptSubmit" | "BeforeAgent" => vec![with(event("prompt", []), "input", "prompt")],
            "Stop" | "SubagentStop" => {
                vec![with(
                    event("reply", [("agent_id", label("agent_id"))]),
                    "output",
                    "last_assistant_message",
                )]
            }
            "AfterAgent" => vec![with(event("reply", []), "output", "prompt_response")],
            "SubagentStart" => {
                vec![event("subagent_spawn", ["agent_id", "agent_type"].map(|name| (name, label(name))))]
            }
            "SessionStart" => {
                vec![event("session_start", [("trigger", label("source")), ("model", label("model"))])]
            }
            "InstructionsLoaded" => {
                reads.reads.extend(self.fields.text("file_path").map(|path| files::file(cwd, &path)));
                Vec::new()
            }
            _ => {
                let mut unknown = event("hook", [("name", label("hook_event_name"))]);
                payload::commit_to(self.fields.whole, &mut unknown, "input");
                vec![unknown]
            }
        })
    }

    /// A short string that stays readable, or null.
    fn label(&self, name: &str) -> Json {
        let text = self.fields.text(name).filter(|text| !text.is_empty());
        text.map(|text| clip(&without_secrets(&text), MAX_LABEL).into()).unwrap_or_default()
    }
}

/// The field that names a tool. A model can put anything in a tool's name, even a command line, so what does
/// not look like a name is only committed to.
fn tool_field(tool: &str) -> (&'static str, Json) {
    let is_name = tool.chars().all(|c| c.is_alphanumeric() || "_-.:/".contains(c)) && !tool.contains("://");
    match tool {
        "" => ("tool", Json::Null),
        _ if is_name => ("tool", clip(tool, MAX_LABEL).into()),
        _ => ("private", object([("tool", tool.into())]).into()),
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
