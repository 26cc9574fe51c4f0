//! The coding agents, and the entries in their settings files that call `peaklog hook`.
//!
//! All three agents use one shape: `hooks.EVENT` is a list of *groups*, and each group has a list of
//! *handlers* under its own `hooks`. Peaklog adds one group with one handler to each event.

use std::{
    fs, io,
    path::{Path, PathBuf},
    time::Duration,
};

use serde::Serialize;
use serde_json::json;

use crate::{
    Error, ErrorKind, Result,
    agents::{files, session::variable},
    sys::json::{Item, JsonText},
};

/// How long an agent waits for a hook. After that it may run the tool, so `peaklog hook` gives up sooner.
const AGENT_TIMEOUT: Duration = Duration::from_secs(60);
/// The longest that Codex waits for a hook as it shuts down.
const CODEX_END_TIMEOUT: Duration = Duration::from_secs(3);
/// The part of a command that tells Peaklog's handlers from the user's.
const OUR_ARGUMENTS: &str = " hook --agent ";
/// How the command before a tool ends. Codex and Gemini CLI stop the tool only if stderr gives a reason, and a
/// program that is killed gives none.
pub(in crate::agents) const BLOCKING_END: &str =
    " || { echo 'peaklog has not recorded this step, so it must not run' >&2; exit 2; }";

/// A coding agent that has hooks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Agent {
    /// Anthropic's Claude Code.
    ClaudeCode,
    /// OpenAI's Codex.
    Codex,
    /// Google's Gemini CLI.
    GeminiCli,
}

#[derive(Serialize)]
struct Group {
    hooks: [Handler; 1],
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Handler {
    r#type: &'static str,
    command: String,
    /// In seconds, but for Gemini CLI in milliseconds.
    timeout: u128,
    /// `block` stops the tool even if the shell cannot start, or the hook is frozen past its timeout.
    /// Releases of the agents that do not know this setting pass over it.
    #[serde(skip_serializing_if = "Option::is_none")]
    on_failure: Option<&'static str>,
}

/// Why a settings file cannot be edited.
#[derive(Debug, thiserror::Error)]
enum BadSettings {
    #[error("it is not saved as UTF-8")]
    NotUtf8,
    #[error("bad JSON: {0}")]
    NotJson(#[from] jsonc_parser::errors::ParseError),
    #[error("the settings are no JSON object")]
    NotAnObject,
    #[error("\"{key}\" is not {expected}")]
    WrongType { key: &'static str, expected: &'static str },
}

impl Agent {
    /// Every agent.
    pub const ALL: &[Self] = &[Self::ClaudeCode, Self::Codex, Self::GeminiCli];

    /// Its name on the command line, and the principal of its runs unless another is set.
    pub fn name(self) -> &'static str {
        match self {
            Self::ClaudeCode => "claude-code",
            Self::Codex => "codex",
            Self::GeminiCli => "gemini-cli",
        }
    }

    /// The file that holds its hooks for a project.
    pub fn settings(self, project: &Path) -> PathBuf {
        project.join(match self {
            Self::ClaudeCode => ".claude/settings.json",
            Self::Codex => ".codex/hooks.json",
            Self::GeminiCli => ".gemini/settings.json",
        })
    }

    /// The folder of its settings for this user.
    pub(in crate::agents) fn user_folder(self) -> Result<PathBuf> {
        let (own_place, name) = match self {
            Self::ClaudeCode => (variable("CLAUDE_CONFIG_DIR").map(PathBuf::from), ".claude"),
            Self::Codex => (variable("CODEX_HOME").map(PathBuf::from), ".codex"),
            Self::GeminiCli => {
                (variable("GEMINI_CLI_HOME").map(|home| Path::new(&home).join(".gemini")), ".gemini")
            }
        };
        let folder = own_place.or_else(|| Some(std::env::home_dir()?.join(name)));
        folder.ok_or_else(|| ErrorKind::Usage.error("no_home", "HOME is not set"))
    }

    /// The file that holds its hooks for this user, in whatever folder it is started.
    pub fn user_settings(self) -> Result<PathBuf> {
        Ok(self.user_folder()?.join(if self == Self::Codex { "hooks.json" } else { "settings.json" }))
    }

    pub(super) fn is_installed_for_user(self) -> bool {
        let text = self.user_settings().ok().and_then(|path| fs::read_to_string(path).ok());
        text.is_some_and(|text| text.contains(OUR_ARGUMENTS))
    }

    /// The events to record. The first is the one that comes before a tool runs.
    pub(in crate::agents) fn events(self) -> impl Iterator<Item = &'static str> {
        let events = match self {
            Self::ClaudeCode => {
                "PreToolUse PostToolUse PostToolUseFailure PermissionRequest PermissionDenied \
                 InstructionsLoaded UserPromptSubmit SubagentStart SubagentStop Stop"
            }
            Self::Codex => {
                "PreToolUse PostToolUse PermissionRequest UserPromptSubmit SubagentStart SubagentStop Stop"
            }
            Self::GeminiCli => "BeforeTool AfterTool Notification BeforeAgent AfterAgent",
        };
        events.split(' ').chain(["SessionStart", "SessionEnd"])
    }

    /// Adds the hooks to a settings file, in place of any that were added before. `program` starts
    /// `peaklog`, and `options` follow `hook`. Both are quoted for a shell. Returns whether the file changed.
    pub fn install(self, settings: &Path, program: &str, options: &str) -> Result<bool> {
        edit(settings, |mut settings| {
            remove_our_handlers(&mut settings);
            for event in self.events() {
                let groups = groups_of(&mut settings, event)?;
                settings.append(&groups, None, &Group { hooks: [self.handler(event, program, options)] });
            }
            Ok(Some(settings))
        })
    }

    /// Takes those hooks out again, and deletes the file if nothing else is in it. Returns whether there
    /// were any.
    pub fn uninstall(self, path: &Path) -> Result<bool> {
        edit(path, |mut settings| {
            let had_only_ours = remove_our_handlers(&mut settings) && settings.text().trim() == "{}";
            Ok(if had_only_ours && !path.is_symlink() { None } else { Some(settings) })
        })
    }

    fn handler(self, event: &str, program: &str, options: &str) -> Handler {
        // The shell sets the exit code, also if the program is missing or killed. Code 2 stops a tool.
        // After a reply it would send the agent back to work, for ever.
        let guards_tool = self.events().next() == Some(event);
        let end = if guards_tool { BLOCKING_END } else { " || exit 1" };
        Handler {
            r#type: "command",
            command: format!("{program}{OUR_ARGUMENTS}{}{options}{end}", self.name()),
            timeout: match (self, event) {
                (Self::GeminiCli, _) => AGENT_TIMEOUT.as_millis(),
                (Self::Codex, "SessionEnd") => CODEX_END_TIMEOUT.as_secs().into(),
                _ => AGENT_TIMEOUT.as_secs().into(),
            },
            on_failure: (guards_tool && self != Self::GeminiCli).then_some("block"),
        }
    }
}

/// Changes a settings file, which may be missing or blank. If `change` returns `None`, the file is deleted.
/// Returns whether anything changed.
fn edit(path: &Path, change: impl FnOnce(JsonText) -> Result<Option<JsonText>, BadSettings>) -> Result<bool> {
    let refuse = |why: BadSettings| {
        ErrorKind::Usage
            .error("bad_settings", format!("{}: {why}", path.display()))
            .hint("it was left as it is; mend it and try again")
    };
    let mut before = match fs::read(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => String::new(),
        Err(error) => return Err(Error::io(path, &error)),
        Ok(bytes) => String::from_utf8(bytes).map_err(|_| refuse(BadSettings::NotUtf8))?,
    };
    if before.trim_start_matches('\u{feff}').trim().is_empty() {
        before = "{}\n".into();
    }
    match JsonText::parse(before.clone()).map_err(BadSettings::from).and_then(change).map_err(refuse)? {
        Some(after) if after.text() == before => return Ok(false),
        Some(after) => files::replace(path, after.text())?,
        None => {
            fs::remove_file(path).map_err(|error| Error::io(path, &error))?;
            // This fails, as it should, if the folder holds anything else.
            let _ = path.parent().map(fs::remove_dir);
        }
    }
    Ok(true)
}

/// The list under `hooks.EVENT`, which is made if it is missing.
fn groups_of(settings: &mut JsonText, event: &'static str) -> Result<Item, BadSettings> {
    let mut item = settings.root();
    if !settings.value(&item).starts_with('{') {
        return Err(BadSettings::NotAnObject);
    }
    for (key, empty, bracket, expected) in
        [("hooks", json!({}), '{', "an object"), (event, json!([]), '[', "a list")]
    {
        let Some(member) = item.member(key) else {
            settings.append(&item, Some(key), &empty);
            return groups_of(settings, event);
        };
        if !settings.value(member).starts_with(bracket) {
            return Err(BadSettings::WrongType { key, expected });
        }
        item = member.clone();
    }
    Ok(item)
}

/// Removes Peaklog's handlers, and each group or list that held nothing else. Returns whether there were any.
fn remove_our_handlers(settings: &mut JsonText) -> bool {
    let mut removed = false;
    while let Some(item) = next_to_remove(settings) {
        settings.remove(&item);
        removed = true;
    }
    removed
}

pub(in crate::agents) fn is_our_command(command: &str) -> bool {
    let names = |agent: &Agent| command.contains(&format!("{OUR_ARGUMENTS}{} ", agent.name()));
    command.contains("peaklog") && Agent::ALL.iter().any(names)
}

/// The largest item that holds one of Peaklog's handlers and nothing of the user's.
fn next_to_remove(settings: &JsonText) -> Option<Item> {
    let is_ours = |handler: &&Item| {
        handler.member("command").is_some_and(|command| is_our_command(settings.value(command)))
    };
    let root = settings.root();
    let events = root.member("hooks")?;
    for groups in &events.items {
        for group in &groups.items {
            let Some(handlers) = group.member("hooks") else { continue };
            let Some(handler) = handlers.items.iter().find(is_ours) else { continue };
            let outward = [(handlers, handler), (groups, group), (events, groups)];
            let shared = outward.into_iter().find(|(parent, _)| parent.items.len() > 1);
            return Some(shared.map_or(events, |(_, item)| item).clone());
        }
    }
    None
}
