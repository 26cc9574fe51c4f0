//! Recording a step once, though the agent calls both the user's hook and the project's for it.
//!
//! Neither hook can simply stand back for the other, because the agent may not trust the other and skip it.
//! So they take turns under a lock, and the first to record the step leaves a note of that for the second.

use std::{
    fs::{self, File},
    io::{Read as _, Write as _},
    path::PathBuf,
};

use super::{Agent, HookCall};
use crate::agents::{Destination, cache::ConversationFolder};

/// One hook's hold on a step.
#[derive(Debug)]
pub struct Turn {
    note: File,
    path: PathBuf,
    own_name: &'static str,
}

impl HookCall<'_> {
    /// Waits until no other hook is recording this call in this log. Without a turn, the hook simply records.
    pub fn take_turn(&self, agent: Option<Agent>, is_user_wide: bool, log: &Destination) -> Option<Turn> {
        if self.is_end() || !is_user_wide && !agent?.is_installed_for_user() {
            return None;
        }
        let folder = ConversationFolder::of(self.conversation(agent)?.name()).ok()?;
        folder.create().ok()?;
        let path =
            folder.file("turn", &format!("{} {}", log.key(), blake3::hash(self.fields.whole.as_bytes())));
        let note = File::options().read(true).append(true).create(true).open(&path).ok()?;
        note.lock().ok()?;
        Some(Turn { note, path, own_name: if is_user_wide { "user" } else { "project" } })
    }
}

impl Turn {
    /// Whether the other hook has recorded the step. This uses its note up, so an equal step later is recorded.
    pub fn is_done(&mut self) -> bool {
        let mut recorded_by = String::new();
        let _ = self.note.read_to_string(&mut recorded_by);
        !recorded_by.is_empty()
            && !recorded_by.starts_with(self.own_name)
            && fs::remove_file(&self.path).is_ok()
    }

    /// Says that this hook has recorded the step.
    pub fn finish(mut self) {
        let _ = self.note.write_all(self.own_name.as_bytes());
    }
}
