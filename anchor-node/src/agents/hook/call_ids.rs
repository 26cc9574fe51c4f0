//! Ids for the calls of an agent that gives them none, as Gemini CLI does.
//!
//! An outcome that names no intent answers the latest open one, which is wrong for calls that run in parallel.
//! So the hook before a tool makes up an id and leaves it in a note, which the hook after the tool takes.

use std::{fs, path::PathBuf};

use peaklog_prover::Json;

use crate::agents::{
    Destination,
    cache::{self, ConversationFolder},
};

/// The notes of one tool's open calls, as one of those calls sees them. A note is a hash of the input, a
/// space and the id.
pub(super) struct CallIds {
    folder: ConversationFolder,
    /// The kind of file. It stands for the tool and the log, since hooks for two logs each make their own id.
    kind: String,
    /// The hash of this call's input.
    input: String,
}

impl CallIds {
    pub fn new(folder: ConversationFolder, log: &Destination, tool: &str, input: &str) -> Self {
        let input = Json::parse(input.as_bytes()).map_or_else(|_| input.to_owned(), |json| json.canonical());
        let kind = format!("call-{}", cache::key(&format!("{} {tool}", log.key())));
        Self { folder, kind, input: cache::key(&input) }
    }

    /// Notes the id of this call's intent. If that fails, its outcome names no intent.
    pub fn leave(&self, id: &str) {
        if self.folder.create().is_ok() {
            let _ = fs::write(self.folder.file(&self.kind, id), format!("{} {id}", self.input));
        }
    }

    /// Takes the id of the latest call with this input: an earlier one may have been refused, and never end.
    /// Another hook may have changed the input, so the tool's only open call fits whatever its input.
    pub fn take(&self) -> Option<String> {
        let mut notes = self.folder.files(&self.kind);
        notes.sort_by_cached_key(|path| fs::metadata(path).and_then(|file| file.modified()).ok());
        let is_only_call = notes.len() == 1;
        let take = |path: &PathBuf| {
            let note = fs::read_to_string(path).ok()?;
            let (input, id) = note.split_once(' ')?;
            let fits = is_only_call || input == self.input;
            (fits && fs::remove_file(path).is_ok()).then(|| id.to_owned())
        };
        notes.iter().rev().find_map(take)
    }
}
