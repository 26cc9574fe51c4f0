//! One call of a coding agent's hook: which run it belongs to, and what is done for it.

mod call_ids;
mod events;
pub(super) mod settings;
pub(super) mod shell;
mod status;
mod step;
mod tools;
mod turn;
pub(super) mod watch;

use std::path::PathBuf;

pub use settings::Agent;
pub use step::HookStep;
pub use turn::Turn;
use watch::{Watch, Watches};

use super::{cache::ConversationFolder, payload::Fields, session::Session};
use crate::{Error, ErrorKind, Result};

/// The principal of Cursor's runs. Cursor runs the hooks in Claude Code's settings, so `--agent` cannot tell.
const CURSOR: &str = "cursor";

/// What a coding agent wrote to its hook's stdin.
pub struct HookCall<'a> {
    fields: Fields<'a>,
    /// The agent's name for the step, such as `PreToolUse`. Cursor's are changed to Claude Code's.
    name: String,
}

impl<'a> HookCall<'a> {
    /// Reads a call from Claude Code, Codex, Gemini CLI or Cursor.
    pub fn parse(text: &'a str) -> Result<Self> {
        let fields = Fields::parse(text).map_err(|error| bad_call(format!("is no JSON object: {error}")))?;
        let mut name = fields.text("hook_event_name").ok_or_else(|| bad_call("has no hook_event_name"))?;
        if name == "beforeSubmitPrompt" {
            name = "UserPromptSubmit".into();
        } else if let Some(initial) = name.get_mut(..1) {
            initial.make_ascii_uppercase();
        }
        Ok(Self { fields, name })
    }

    /// Whether a tool is about to run. It must not, unless this call is recorded.
    pub fn is_intent(&self) -> bool {
        matches!(&*self.name, "PreToolUse" | "BeforeTool")
    }

    fn is_after_tool(&self) -> bool {
        matches!(&*self.name, "PostToolUse" | "AfterTool" | "PostToolUseFailure")
    }

    fn is_end(&self) -> bool {
        self.name == "SessionEnd"
    }

    /// Looks for the commits that tools make, without reaching the log. Call it before [`HookStep::record`], which
    /// sends them. They are kept until that has worked.
    pub fn note_commits(&self, agent: Option<Agent>) -> Result<()> {
        let session = self.session(agent)?;
        let tool = self.tool();
        let watches = || self.watches(&session, agent);
        match &*self.name {
            _ if self.is_intent() && tools::may_commit(&tool) => self.begin_watch(&watches()?),
            _ if self.is_after_tool() && tools::may_commit(&tool) => {
                let is_in_background = tools::is_in_background(
                    &self.fields.object("tool_input"),
                    &self.fields.object("tool_response"),
                );
                watches()?.after_tool(&self.call_id(), is_in_background)
            }
            "Stop" | "AfterAgent" | "SessionEnd" => watches()?.after_turn(),
            "UserPromptSubmit" | "BeforeAgent" => watches().map(|watches| watches.before_turn()),
            _ => Ok(()),
        }
    }

    fn begin_watch(&self, watches: &Watches) -> Result<()> {
        let tool = self.tool();
        let input = self.fields.object("tool_input");
        let guess = tools::guess(&input, &self.cwd());
        let watch = Watch {
            folders: [tools::folders(&input, &self.cwd()), guess.folders].concat(),
            names_its_run: tools::names_its_run(&tool),
            may_commit_late: guess.commits,
            ..Watch::default()
        };
        for repository in watches.begin(&self.call_id(), watch, &guess.to_squash)? {
            if tool == tools::GEMINI_SHELL {
                repository.note_shell(watches.session);
            }
            // If this fails, the watch still finds the commits.
            let _ = repository.restore_hooks();
        }
        Ok(())
    }

    fn is_cursor(&self) -> bool {
        self.fields.has("cursor_version")
    }

    fn conversation(&self, agent: Option<Agent>) -> Option<Session> {
        let id = self.text("session_id").or_else(|| self.text("conversation_id"))?;
        Some(Session::conversation(&id, if self.is_cursor() { Some(CURSOR) } else { agent.map(Agent::name) }))
    }

    fn session(&self, agent: Option<Agent>) -> Result<Session> {
        Session::given().or_else(|| self.conversation(agent)).ok_or_else(|| bad_call("has no session_id"))
    }

    /// Several conversations can share a given run, and each has its own folder.
    fn folder(&self, session: &Session, agent: Option<Agent>) -> Result<ConversationFolder> {
        let conversation = self.conversation(agent).unwrap_or_else(|| session.clone());
        ConversationFolder::of(conversation.name())
    }

    fn watches<'s>(&self, session: &'s Session, agent: Option<Agent>) -> Result<Watches<'s>> {
        Ok(Watches { folder: self.folder(session, agent)?, session })
    }

    /// What the calls before and after one tool have in common. Gemini CLI gives no id.
    fn call_id(&self) -> String {
        let input = || self.fields.object("tool_input").text("command");
        self.text("tool_use_id").or_else(input).unwrap_or_else(|| self.tool())
    }

    fn tool(&self) -> String {
        self.fields.text("tool_name").unwrap_or_default()
    }

    /// The tool's input, as JSON text.
    fn input(&self) -> &'a str {
        self.fields.raw("tool_input").unwrap_or("{}")
    }

    fn cwd(&self) -> PathBuf {
        let workspace = || self.fields.texts("workspace_roots").into_iter().next();
        let folder = PathBuf::from(self.text("cwd").or_else(workspace).unwrap_or_else(|| ".".into()));
        std::path::absolute(&folder).unwrap_or(folder)
    }

    /// A string member. An empty one counts as absent.
    fn text(&self, name: &str) -> Option<String> {
        self.fields.text(name).filter(|text| !text.is_empty())
    }
}

impl std::fmt::Debug for HookCall<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("HookCall").field("name", &self.name).finish_non_exhaustive()
    }
}

fn bad_call(why: impl std::fmt::Display) -> Error {
    let error = ErrorKind::Usage.error("bad_hook", format!("the hook's input {why}"));
    error.hint("a coding agent runs this command; set that up with peaklog hook install")
}
