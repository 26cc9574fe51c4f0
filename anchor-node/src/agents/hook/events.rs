//! The events and reads that one call of a hook stands for.

use peaklog_prover::{Json, json::Object};

use super::{HookCall, status::Status, tools};
use crate::{
    Result,
    agents::{
        files::{self, clip},
        payload,
        session::{MAX_LABEL, event, object, split_writes, tool_field},
    },
    recorder::{Read, url::without_secrets},
};

impl HookCall<'_> {
    /// How the tool ended, in a call that comes after one.
    pub(super) fn status(&self) -> Option<Status> {
        match &*self.name {
            "PostToolUseFailure" => Some(Status::Error),
            _ => Status::after_tool(&self.tool(), &self.fields),
        }
    }

    /// What the agent has read, by this call's account.
    pub(super) fn reads(&self) -> Vec<Read> {
        let tool = self.tool();
        let input = self.fields.object("tool_input");
        if self.name == "InstructionsLoaded" {
            return self.fields.text("file_path").iter().map(|path| files::file(&self.cwd(), path)).collect();
        }
        let has_read = if self.is_intent() {
            // Git's hook records a commit before the command ends, and what it read must come before that.
            tools::is_shell(&tool) && tools::guess(&input, &self.cwd()).commits
        } else {
            // A command that fails has printed what it read.
            self.is_after_tool() && (tools::is_shell(&tool) || self.status() != Some(Status::Error))
        };
        if !has_read {
            return Vec::new();
        }
        tools::reads(&tool, &input, &self.fields.object("tool_response"), &self.cwd())
    }

    pub(super) fn events(&self) -> Result<Vec<Object>> {
        let label = |name| self.label(name);
        // Makes the call's member `source` the event's private `field`.
        let with = |mut event: Object, field, source| {
            self.fields.commit_to(source, &mut event, field);
            event
        };
        let only = match &*self.name {
            "PreToolUse" | "BeforeTool" => {
                let members = [
                    ("id", label("tool_use_id")),
                    ("parent_intent", label("parent_tool_use_id")),
                    ("permission_mode", label("permission_mode")),
                ];
                with(self.tool_event("intent", members), "input", "tool_input")
            }
            "PostToolUse" | "AfterTool" => return self.events_after_tool(),
            "PostToolUseFailure" => {
                let source = if self.fields.has("error") { "error" } else { "error_message" };
                with(self.outcome(Some(Status::Error)), "output", source)
            }
            "PermissionRequest" => with(self.tool_event("gate_request", []), "input", "tool_input"),
            "PermissionDenied" => {
                let decision = ("decision", object([("effect", "deny".into())]).into());
                let denial = self.tool_event("policy_denial", [decision, ("intent", label("tool_use_id"))]);
                return Ok(vec![with(denial, "output", "reason"), self.outcome(Some(Status::Denied))]);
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
        let status = self.status();
        let mut outcome = self.outcome(status);
        let source = if self.fields.has("tool_output") { "tool_output" } else { "tool_response" };
        self.fields.commit_to(source, &mut outcome, "output");
        if tools::is_external(&tool, &self.fields.object("tool_input")) {
            outcome.insert("taint", object([("external", Json::Bool(true))]));
        }
        let mut more = Vec::new();
        let writes = tools::writes(&tool, &self.fields.object("tool_input"), &self.cwd());
        if status != Some(Status::Error) && !writes.is_empty() {
            let (first_writes, other_writes) = split_writes(&writes)?;
            outcome.insert("writes", first_writes);
            more = other_writes;
        }
        // Codex turns a shell command that is only a patch into a call of its patch tool, and reports the end
        // of that call alone. It is the end of the command too.
        if tool == tools::PATCH && self.fields.has("parent_tool_use_id") {
            let members = [
                ("intent", self.label("parent_tool_use_id")),
                ("status", status_field(status)),
                ("carried_out_by", self.label("tool_use_id")),
            ];
            more.push(event("outcome", members));
        }
        Ok([vec![outcome], more].concat())
    }

    fn outcome(&self, status: Option<Status>) -> Object {
        let intent = self.label("tool_use_id");
        let id = intent.as_str().map(|id| Json::from(&*format!("{id}:outcome"))).unwrap_or_default();
        self.tool_event("outcome", [("id", id), ("intent", intent), ("status", status_field(status))])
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

fn status_field(status: Option<Status>) -> Json {
    status.map(|status| status.name().into()).unwrap_or_default()
}
