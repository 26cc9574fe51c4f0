//! How the proxy finds the run of the agent that calls it.
//!
//! An agent's hook sees an MCP call first, and stores its intent. MCP carries no conversation id, so the hook
//! leaves a note in the user's cache folder: the run, and the intent without its input. The proxy takes the
//! note that fits its call and sends that same intent again. The log stores an `id` only once, so the call is
//! not recorded twice. And if the hook wrote to another log, or the note is false, the intent is stored now.

use std::{
    fs,
    path::{Path, PathBuf},
    time::{Duration, SystemTime},
};

use peaklog_prover::{Json, json::Object};
use serde::{Deserialize, Serialize};

use crate::{agents::session::Session, sys};

/// A note this old is of a call that never came. A person may take a while to allow one.
const LIFETIME: Duration = Duration::from_mins(30);

/// An intent that a hook has stored.
#[derive(Serialize, Deserialize)]
pub(in crate::agents) struct Note {
    run: String,
    /// Whether `run` names a conversation, and not a run that was given to the agent.
    is_conversation: bool,
    /// The agent's own name for the tool, which ends with the server's name for it.
    tool: String,
    /// The event, without its input.
    pub intent: Json,
}

fn folder() -> Option<PathBuf> {
    // Not a variable such as XDG_RUNTIME_DIR: some agents hand their MCP servers little more than HOME.
    Some(std::env::home_dir()?.join(".cache/peaklog/mcp"))
}

/// The start of the name of every note for these arguments.
fn prefix(arguments: &str) -> String {
    let canonical =
        Json::parse(arguments.as_bytes()).map_or_else(|_| arguments.into(), |json| json.canonical());
    blake3::hash(canonical.as_bytes()).to_hex()[..32].into()
}

/// Agents replace some characters in a tool's name, so names are compared by their letters and digits.
fn letters(name: &str) -> String {
    name.chars().filter(char::is_ascii_alphanumeric).collect()
}

/// The notes in the folder, the newest first. Those that are too old are deleted.
fn notes(folder: &Path) -> Vec<PathBuf> {
    let mut notes: Vec<(SystemTime, PathBuf)> = Vec::new();
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let Ok(written) = entry.metadata().and_then(|file| file.modified()) else { continue };
        if written.elapsed().is_ok_and(|age| age > LIFETIME) {
            let _ = fs::remove_file(entry.path());
        } else {
            notes.push((written, entry.path()));
        }
    }
    notes.sort();
    notes.into_iter().rev().map(|(_, path)| path).collect()
}

impl Note {
    pub fn session(&self) -> Session {
        if self.is_conversation {
            Session::conversation(&self.run, None)
        } else {
            Session::Given(self.run.clone())
        }
    }

    /// Leaves a note of `intent`, which has an `id`. If that fails, the proxy records the call for itself.
    pub fn leave(session: &Session, tool: &str, arguments: &str, intent: &Object) -> Option<()> {
        let mut intent = intent.clone();
        intent.remove("input");
        intent.remove("input_digest");
        let note = Self {
            run: session.name().into(),
            is_conversation: matches!(session, Session::Conversation(..)),
            tool: tool.into(),
            intent: intent.into(),
        };
        let text = serde_json::to_string(&note).ok()?;
        let folder = folder()?;
        sys::fs::create_private_dir(&folder).ok()?;
        notes(&folder);
        let name = format!("{}-{}", prefix(arguments), &blake3::hash(text.as_bytes()).to_hex()[..16]);
        fs::write(folder.join(name), text).ok()
    }

    /// Takes the newest note for a call of this tool with these arguments. Only one proxy gets each note.
    pub fn take(tool: &str, arguments: &str) -> Option<Self> {
        let prefix = prefix(arguments);
        let is_for_arguments =
            |path: &PathBuf| path.file_name().is_some_and(|name| name.to_string_lossy().starts_with(&prefix));
        notes(&folder()?).into_iter().filter(is_for_arguments).find_map(|path| {
            let note: Self = serde_json::from_slice(&fs::read(&path).ok()?).ok()?;
            let is_for_tool = letters(&note.tool).ends_with(&letters(tool));
            (is_for_tool && fs::remove_file(&path).is_ok()).then_some(note)
        })
    }
}
