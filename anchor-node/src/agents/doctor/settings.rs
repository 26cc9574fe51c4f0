//! Reading an agent's settings files.

use std::{
    fs,
    path::{Path, PathBuf},
};

use serde::de::DeserializeOwned;

use super::Invocation;
use crate::{
    agents::{Agent, hook::settings::is_our_command},
    sys::json::{Item, JsonText},
};

/// A settings file that exists.
pub(super) struct SettingsFile {
    pub path: PathBuf,
    pub is_user_wide: bool,
    /// `None` if it is no JSON.
    json: Option<JsonText>,
}

/// One of Peaklog's handlers in a settings file.
pub(super) struct InstalledHandler {
    pub event: &'static str,
    /// The positions of its group in the event's list, and of itself in that group.
    pub position: [usize; 2],
    pub command: String,
    pub timeout: Option<u64>,
    pub on_failure: Option<String>,
    /// The pattern that limits it to some tools.
    pub matcher: Option<String>,
    /// Whether the agent goes on without waiting for it.
    pub is_async: bool,
}

impl SettingsFile {
    pub fn read(path: &Path, is_user_wide: bool) -> Option<Self> {
        let text = String::from_utf8(fs::read(path).ok()?).ok();
        Some(Self { path: path.into(), is_user_wide, json: text.and_then(|text| JsonText::parse(text).ok()) })
    }

    pub fn is_json(&self) -> bool {
        self.json.is_some()
    }

    /// The value under these keys, if there is one of this type.
    pub fn get<T: DeserializeOwned>(&self, keys: &[&str]) -> Option<T> {
        self.under(&self.json.as_ref()?.root(), keys)
    }

    fn under<T: DeserializeOwned>(&self, item: &Item, keys: &[&str]) -> Option<T> {
        let item = keys.iter().try_fold(item, |item, key| item.member(key))?;
        serde_json::from_str(self.json.as_ref()?.value(item)).ok()
    }

    pub fn handlers(&self, agent: Agent) -> Vec<InstalledHandler> {
        let root = self.json.as_ref().map(JsonText::root).unwrap_or_default();
        let mut found = Vec::new();
        for event in agent.events() {
            let groups = root.member("hooks").and_then(|events| events.member(event));
            for (group_position, group) in groups.iter().flat_map(|groups| &groups.items).enumerate() {
                let handlers = group.member("hooks");
                for (position, handler) in handlers.iter().flat_map(|handlers| &handlers.items).enumerate() {
                    let command = self.under::<String>(handler, &["command"]);
                    let Some(command) = command.filter(|command| is_our_command(command)) else { continue };
                    found.push(InstalledHandler {
                        event,
                        position: [group_position, position],
                        command,
                        timeout: self.under(handler, &["timeout"]),
                        on_failure: self.under(handler, &["onFailure"]),
                        matcher: self.under(group, &["matcher"]),
                        is_async: self.under(handler, &["async"]) == Some(true),
                    });
                }
            }
        }
        found
    }

    pub fn invocation(&self, agent: Agent) -> Option<Invocation> {
        Invocation::find(&self.handlers(agent).first()?.command, "hook")
    }
}

/// The value that counts among files that are listed from the weakest to the strongest.
pub(super) fn effective<T: DeserializeOwned>(files: &[SettingsFile], keys: &[&str]) -> Option<T> {
    files.iter().rev().find_map(|file| file.get(keys))
}
