//! The changes that commands have made to the settings of a log on a shared store. They hold tokens and the
//! URLs of RPCs, so the store keeps them as one of its wrapped secrets.

use std::path::Path;

use jiff::Timestamp;
use secrecy::{ExposeSecret, zeroize::Zeroizing};
use serde::{Deserialize, Serialize};
use toml_edit::{DocumentMut, Item};

use super::{
    RPC_FILE, SIGNER_FILE, Setting, SettingsChange, TOKEN_FILE,
    change::{self, Files, unreadable},
    read_if_present,
};
use crate::{Error, Result, Settings, store::Db};

const SECRET: &str = "settings";

/// Each change with its revision, the oldest first.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Journal(Vec<(i64, SettingsChange)>);

impl Journal {
    /// That of a log in SQLite is empty.
    pub fn read(db: &Db) -> Result<Self> {
        let Some(bytes) = db.secret(SECRET)? else { return Ok(Self::default()) };
        // The parser's message may quote a token.
        serde_json::from_slice(&bytes).map_err(|_| Error::damaged("the stored settings cannot be read"))
    }

    /// The changes that would give an empty folder the chains and hubs of `dir`, for a log that moves to a
    /// shared store.
    pub fn of_folder(dir: &Path, now: Timestamp) -> Result<Self> {
        let folder_revision = Settings::load(dir)?.revision;
        let document: DocumentMut = Settings::text(dir)?.parse().map_err(|_| unreadable())?;
        let mut journal = Self::default();
        for section in ["chains", "hubs"] {
            let Some(tables) = document.get(section).and_then(Item::as_table_like) else { continue };
            for (name, table) in tables.iter() {
                let mut change = SettingsChange::of(section, name);
                for (key, value) in table.as_table_like().ok_or_else(unreadable)?.iter() {
                    let text = || value.as_str().map(|text| Setting::Text(text.into()));
                    change.set(
                        key,
                        value.as_integer().map(Setting::Number).or_else(text).ok_or_else(unreadable)?,
                    );
                }
                for file in [RPC_FILE, SIGNER_FILE, TOKEN_FILE].map(|ending| format!("{name}.{ending}")) {
                    if let Some(content) = read_if_present(&dir.join(&file))? {
                        change.files.insert(file, Some(content.expose_secret().into()));
                    }
                }
                journal.push(change, folder_revision, now);
            }
        }
        Ok(journal)
    }

    /// Its name among the store's secrets, and its bytes.
    pub fn to_secret(&self) -> Result<(String, Zeroizing<Vec<u8>>)> {
        Ok((SECRET.into(), serde_json::to_vec(self).map_err(Error::damaged)?.into()))
    }

    /// Adds a change that was made in a folder of this revision.
    pub(super) fn push(&mut self, change: SettingsChange, folder_revision: i64, now: Timestamp) {
        // A revision is a time, so that it is also above those of folders from before a restore or a move.
        let latest = self.revision().unwrap_or(0).max(folder_revision);
        let revision = now.as_millisecond().max(latest.saturating_add(1));
        for (_, earlier) in &mut self.0 {
            earlier.files.retain(|name, _| !change.files.contains_key(name));
        }
        self.0.push((revision, change));
    }

    /// That of the latest change.
    pub(super) fn revision(&self) -> Option<i64> {
        self.0.last().map(|(revision, _)| *revision)
    }

    /// The text of the `peaklog.toml` in `dir`, with the changes that it lacks.
    pub(super) fn settings_text(&self, dir: &Path) -> Result<String> {
        let text = Settings::text(dir)?;
        if self.0.is_empty() {
            return Ok(text);
        }
        let changes = self.after(Settings::parse(dir, &text)?.revision);
        if changes.is_empty() { Ok(text) } else { change::edited(&text, &changes, self.revision()) }
    }

    /// The files of secrets that count instead of those in `dir`: the ones that are newer, and the ones that it
    /// lacks, as when only `peaklog.toml` was copied there.
    pub(super) fn files_for(&self, dir: &Path) -> Result<Files> {
        let mut files = Files::new();
        if self.0.is_empty() {
            return Ok(files);
        }
        let folder_revision = Settings::load(dir)?.revision;
        for (revision, change) in &self.0 {
            files.extend(change.files.clone().into_iter().filter(|(name, content)| {
                *revision > folder_revision || (content.is_some() && !dir.join(name).exists())
            }));
        }
        Ok(files)
    }

    /// Writes into `dir` what it lacks.
    pub fn update_folder(&self, dir: &Path) -> Result<()> {
        let _lock = change::lock_folder(dir)?;
        let folder_revision = Settings::load(dir)?.revision;
        let changes = self.after(folder_revision);
        let files = self.files_for(dir)?;
        if changes.is_empty() && files.is_empty() {
            return Ok(());
        }
        change::write_to(dir, &changes, &files, self.revision().max(Some(folder_revision)))
    }

    fn after(&self, folder_revision: i64) -> Vec<SettingsChange> {
        let later = self.0.iter().filter(|(revision, _)| *revision > folder_revision);
        later.map(|(_, change)| change.clone()).collect()
    }
}
