//! What one command changes in a log's settings. All else stays as its owner wrote it, comments included.

use std::{collections::BTreeMap, fs, io, path::Path};

use secrecy::{ExposeSecret, SecretString};
use serde::{Deserialize, Serialize};
use toml_edit::{DocumentMut, InlineTable, Item, Table, Value};

use crate::{Error, ErrorKind, Result, Settings, log::gitignore, sys::fs::WriteOptions};

/// A change to one `[chains.NAME]` or `[hubs.NAME]`, and to the files of secrets that belong to it. A shared
/// store keeps it as JSON, so the names never change.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct SettingsChange {
    section: String,
    name: String,
    /// Whether the whole table is taken out.
    is_removal: bool,
    /// Keys to set or, without a value, to take out.
    keys: Vec<(String, Option<Setting>)>,
    pub(super) files: Files,
}

/// Files of secrets by their names, each with its content unless it is deleted.
pub(super) type Files = BTreeMap<String, Option<String>>;

/// The value of a key.
#[derive(Clone, Serialize, Deserialize)]
#[serde(untagged)]
pub(crate) enum Setting {
    Number(i64),
    Text(String),
}

impl From<String> for Setting {
    fn from(text: String) -> Self {
        Self::Text(text)
    }
}

impl SettingsChange {
    pub fn of_chain(name: &str) -> Self {
        Self::of("chains", name)
    }

    pub fn of_hub(name: &str) -> Self {
        Self::of("hubs", name)
    }

    pub(super) fn of(section: &str, name: &str) -> Self {
        Self {
            section: section.into(),
            name: name.into(),
            is_removal: false,
            keys: Vec::new(),
            files: Files::new(),
        }
    }

    pub fn set(&mut self, key: &str, value: impl Into<Setting>) {
        self.keys.push((key.into(), Some(value.into())));
    }

    pub fn unset(&mut self, key: &str) {
        self.keys.push((key.into(), None));
    }

    /// Saves secrets, one a line, in the file `NAME.ending`.
    pub fn set_secrets(&mut self, ending: &str, secrets: &[SecretString]) {
        let lines = secrets.iter().flat_map(|secret| [secret.expose_secret().trim(), "\n"]).collect();
        self.files.insert(format!("{}.{ending}", self.name), Some(lines));
    }

    /// Takes the table out, and deletes its files with these endings.
    pub fn remove(&mut self, endings: &[&str]) {
        self.is_removal = true;
        self.files.extend(endings.iter().map(|ending| (format!("{}.{ending}", self.name), None)));
    }

    /// Returns `None` if the document has something other than a table in its place.
    fn edit(&self, document: &mut DocumentMut) -> Option<()> {
        let mut heading = Table::new();
        heading.set_implicit(true);
        let section = document.entry(&self.section).or_insert(Item::Table(heading));
        let empty =
            if section.is_table() { toml_edit::table() } else { toml_edit::value(InlineTable::new()) };
        let section = section.as_table_like_mut()?;
        if self.is_removal {
            section.remove(&self.name);
            return Some(());
        }
        let table = section.entry(&self.name).or_insert(empty);
        for (key, setting) in &self.keys {
            let mut value = match setting {
                Some(Setting::Number(number)) => Value::from(*number),
                Some(Setting::Text(text)) => Value::from(text),
                None => {
                    table.as_table_like_mut()?.remove(key);
                    continue;
                }
            };
            let old = table.as_table_like()?.get(key).and_then(Item::as_value);
            *value.decor_mut() = old.map(|old| old.decor().clone()).unwrap_or_default();
            table[key] = Item::Value(value);
        }
        Some(())
    }
}

pub(super) fn unreadable() -> Error {
    ErrorKind::Usage.error("bad_settings", format!("{} is not valid", Settings::FILE))
}

/// The text of a `peaklog.toml` after these changes, and with this `revision` if one is given.
pub(super) fn edited(text: &str, changes: &[SettingsChange], revision: Option<i64>) -> Result<String> {
    let mut document: DocumentMut = text.parse().map_err(|_| unreadable())?;
    for change in changes {
        change.edit(&mut document).ok_or_else(unreadable)?;
    }
    if let Some(revision) = revision {
        document["revision"] = toml_edit::value(revision);
    }
    Ok(document.to_string())
}

/// Keeps other commands from changing the settings in `dir` until it is dropped.
pub(super) fn lock_folder(dir: &Path) -> Result<fs::File> {
    let folder = fs::File::open(dir).and_then(|folder| folder.lock().map(|()| folder));
    folder.map_err(|error| Error::io(dir, &error))
}

/// Makes these changes to `peaklog.toml`, and writes or deletes `files`, in a folder that the caller has locked.
pub(super) fn write_to(
    dir: &Path,
    changes: &[SettingsChange],
    files: &Files,
    revision: Option<i64>,
) -> Result<()> {
    let text = edited(&Settings::text(dir)?, changes, revision)?;
    let replacing = WriteOptions::default().replace(true);
    for (name, content) in files {
        let Some(content) = content else { continue };
        let path = dir.join(name);
        gitignore::hide_secrets(dir)?;
        replacing.private().write(&path, content.as_bytes()).map_err(|error| Error::io(&path, &error))?;
    }
    // The commit point. Until now, a new chain or hub only has files that nothing reads.
    let path = dir.join(Settings::FILE);
    replacing.write(&path, text.as_bytes()).map_err(|error| Error::io(&path, &error))?;
    for (name, _) in files.iter().filter(|(_, content)| content.is_none()) {
        let path = dir.join(name);
        match fs::remove_file(&path) {
            Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(Error::io(&path, &error)),
            _ => {}
        }
    }
    Ok(())
}
