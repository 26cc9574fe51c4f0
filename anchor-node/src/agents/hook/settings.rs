//! The agents, and the entries in their settings that call `peaklog hook`.

use std::{
    fs, io,
    path::{Path, PathBuf},
};

use super::splice::{Document, Item};
use crate::{Error, ErrorKind, Result, agents::files};

/// How long the host waits for a hook. Past it the tool may run, so `peaklog hook` gives up sooner.
const HOST_SECONDS: u32 = 60;
/// Codex allows no more as it shuts down.
const CODEX_END_SECONDS: u32 = 3;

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

impl Agent {
    /// Each of them.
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

    /// The events to record. The first comes before a tool runs.
    fn events(self) -> impl Iterator<Item = &'static str> {
        let tools = match self {
            Self::ClaudeCode => {
                "PreToolUse PostToolUse PostToolUseFailure PermissionRequest PermissionDenied \
                 InstructionsLoaded UserPromptSubmit SubagentStart SubagentStop Stop"
            }
            Self::Codex => {
                "PreToolUse PostToolUse PermissionRequest UserPromptSubmit SubagentStart SubagentStop Stop"
            }
            Self::GeminiCli => "BeforeTool AfterTool Notification BeforeAgent AfterAgent",
        };
        tools.split(' ').chain(["SessionStart", "SessionEnd"])
    }

    /// Adds the hooks to a project's settings, in place of any that were added before. `program` starts
    /// `peaklog` and `options` follow `hook`, both in the words of a shell. Returns whether the file changed.
    pub fn install(self, project: &Path, program: &str, options: &str) -> Result<bool> {
        edit(&self.settings(project), |document| {
            remove_ours(document);
            self.events().enumerate().try_for_each(|(position, event)| {
                // The shell settles the exit code, also if the program is missing or killed. Only a tool
                // may be stopped: 2 after a reply would send the agent back to work, for ever.
                let failure = if position == 0 { 2 } else { 1 };
                let command = format!("{program}{MARK}{}{options} || exit {failure}", self.name());
                let timeout = match (self, event) {
                    (Self::GeminiCli, _) => HOST_SECONDS * 1000,
                    (Self::Codex, "SessionEnd") => CODEX_END_SECONDS,
                    _ => HOST_SECONDS,
                };
                // This stops the tool even if the shell cannot start or the hook is frozen past its timeout.
                // Releases of the agents that do not know it pass over it.
                let guard = if event == "PreToolUse" { r#", "onFailure": "block""# } else { "" };
                let command = serde_json::Value::from(command);
                let handler =
                    format!(r#"{{ "type": "command", "command": {command}, "timeout": {timeout}{guard} }}"#);
                let groups = groups_of(document, event)?;
                document.append(&groups, &format!("{{\n  \"hooks\": [\n    {handler}\n  ]\n}}"));
                Ok(())
            })
        })
    }

    /// Takes those hooks out again, and the file if nothing else is in it. Returns whether there were any.
    pub fn uninstall(self, project: &Path) -> Result<bool> {
        let path = self.settings(project);
        edit(&path, |document| {
            if remove_ours(document) && document.text.trim() == "{}" && !path.is_symlink() {
                document.text.clear();
            }
            Ok(())
        })
    }
}

/// What tells our commands from the user's.
const MARK: &str = " hook --agent ";

/// Changes a file, which may be missing or blank. A text that is left empty removes it.
fn edit(path: &Path, change: impl FnOnce(&mut Document) -> Result<(), String>) -> Result<bool> {
    let refuse = |why: String| {
        let error = ErrorKind::Usage.error("bad_settings", format!("{}: {why}", path.display()));
        error.hint("it was left as it is; mend it and try again")
    };
    let before = match fs::read(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => String::new(),
        Err(error) => return Err(Error::io(path, &error)),
        Ok(bytes) => String::from_utf8(bytes).map_err(|_| refuse("it is not saved as UTF-8".into()))?,
    };
    let before = if before.trim_start_matches('\u{feff}').trim().is_empty() { "{}\n".into() } else { before };
    let mut document =
        Document::parse(before.clone()).map_err(|error| refuse(format!("bad JSON: {error}")))?;
    change(&mut document).map_err(refuse)?;
    if document.text.is_empty() {
        fs::remove_file(path).map_err(|error| Error::io(path, &error))?;
        // This fails, as it should, if the folder holds anything else.
        let _ = path.parent().map(fs::remove_dir);
    } else if document.text != before {
        files::replace(path, &document.text)?;
    }
    Ok(document.text != before)
}

/// The list under `hooks.EVENT`, which is made if it is missing.
fn groups_of(document: &mut Document, event: &str) -> Result<Item, String> {
    let mut item = document.root();
    if !document.value(&item).starts_with('{') {
        return Err("the settings are no JSON object".into());
    }
    for (key, empty, kind) in [("hooks", "{}", "an object"), (event, "[]", "a list")] {
        let Some(member) = document.member(&item, key) else {
            document.append(&item, &format!("\"{key}\": {empty}"));
            return groups_of(document, event);
        };
        if !document.value(&member).starts_with(&empty[..1]) {
            return Err(format!("\"{key}\" is not {kind}"));
        }
        item = member;
    }
    Ok(item)
}

/// Removes our handlers, each with whatever held nothing else. Returns whether there were any.
fn remove_ours(document: &mut Document) -> bool {
    let mut removed = false;
    while let Some(item) = next_of_ours(document) {
        document.remove(&item);
        removed = true;
    }
    removed
}

fn next_of_ours(document: &Document) -> Option<Item> {
    let is_ours = |handler: &Item| {
        let command = document.member(handler, "command");
        let command = command.as_ref().map_or("", |command| document.value(command));
        Agent::ALL.iter().any(|agent| command.contains(&format!("{MARK}{} ", agent.name())))
            && command.contains("peaklog")
    };
    let hooks = document.member(&document.root(), "hooks")?;
    for groups in document.items(&hooks) {
        for group in document.items(&groups) {
            let Some(handlers) = document.member(&group, "hooks") else { continue };
            let Some(handler) = document.items(&handlers).into_iter().find(is_ours) else { continue };
            let outward = [(&handlers, &handler), (&groups, &group), (&hooks, &groups)];
            let shared = outward.into_iter().find(|(parent, _)| document.items(parent).len() > 1);
            return Some(shared.map_or(&hooks, |(_, item)| item).clone());
        }
    }
    None
}
