//! The settings that are in force: `peaklog.toml`, and the files of secrets beside it, such as `NAME.rpc`.
//!
//! People edit these files, and so do `deploy`, `owner next-generation`, `join` and `leave`. On a shared store
//! each node has its own folder, which a command elsewhere cannot reach. So there a command adds its change to
//! a *journal* in the store, under a new *revision*. `peaklog.toml` names the last revision that its folder
//! has taken in, and the later ones are laid over it whenever it is read.
//!
//! ```text
//! command ─► journal ─┬─► its own folder, which then has the latest revision
//!                     └─► any other node: its folder + the changes after that folder's revision
//! ```

mod change;
mod journal;

use std::{io, path::Path, slice};

pub(crate) use change::{Setting, SettingsChange};
pub(super) use journal::Journal;
use secrecy::SecretString;

use super::Log;
use crate::{
    Error, Result, Settings,
    store::{BackupFiles, Db},
    sys::{blocking, fs::read_secret},
};

/// The ending of the file that holds a chain's or a hub's RPC URLs, one a line.
pub(crate) const RPC_FILE: &str = "rpc";
/// The ending of the file that holds the URL of a chain's remote signer, which may have a password in it.
pub(crate) const SIGNER_FILE: &str = "signer";
/// The ending of the file that holds the token for a hub.
pub(crate) const TOKEN_FILE: &str = "token";

impl Log {
    /// Its settings, as they are now.
    #[doc(hidden)]
    pub fn settings(&self) -> Result<Settings> {
        let mut settings = Settings::parse(self.dir(), &self.journal()?.settings_text(self.dir())?)?;
        for chain in settings.chains.values_mut() {
            let successor = self.store.read_now(|db| db.successor_of(chain.registration(), self.origin()))?;
            if let Some(successor) = successor {
                chain.registry = Some(successor.registry);
                chain.creator = successor.creator;
                chain.generation = successor.generation;
            }
        }
        Ok(settings)
    }

    /// The text of the file of secrets with this name, if there is one.
    pub(crate) fn secret_file(&self, name: &str) -> Result<Option<SecretString>> {
        match self.journal()?.files_for(self.dir())?.remove(name) {
            Some(stored) => Ok(stored.map(SecretString::from)),
            None => read_if_present(&self.dir().join(name)),
        }
    }

    /// Brings up to date the files of settings that were read from the folder.
    pub(crate) fn update_files(&self, files: &mut BackupFiles) -> Result<()> {
        let journal = self.journal()?;
        if journal.revision().is_none() {
            return Ok(());
        }
        let mut newer = journal.files_for(self.dir())?;
        newer.insert(Settings::FILE.into(), Some(journal.settings_text(self.dir())?));
        files.retain(|(name, _)| !newer.contains_key(name));
        files.extend(
            newer.into_iter().filter_map(|(name, content)| Some((name, content?.into_bytes().into()))),
        );
        Ok(())
    }

    /// Changes the settings, and does `job` in the store. On a shared store the two are one commit.
    pub(crate) async fn change_settings(
        &self,
        change: SettingsChange,
        job: impl FnOnce(&Db) -> Result<()> + Send + 'static,
    ) -> Result<()> {
        let log = self.clone();
        if !self.store.is_shared() {
            blocking(move || {
                let _lock = change::lock_folder(log.dir())?;
                change::write_to(log.dir(), slice::from_ref(&change), &change.files, None)
            })
            .await?;
            return self.store.write(job).await;
        }
        let revision = Settings::load(self.dir())?.revision;
        let append = move |db: &Db| {
            let mut journal = Journal::read(db)?;
            journal.push(change, revision, db.now());
            let (name, secret) = journal.to_secret()?;
            db.put_secret(&name, &secret)?;
            job(db)
        };
        self.store.write(append).await?;
        // The change is in force, also for a folder that is read-only, as in a container.
        if let Err(error) = blocking(move || log.update_folder()).await {
            tracing::warn!(%error, "the change is saved in the store, but not in this folder");
        }
        Ok(())
    }

    /// Writes into the folder the changes that only the store has.
    pub(crate) fn update_folder(&self) -> Result<()> {
        self.journal()?.update_folder(self.dir())
    }

    fn journal(&self) -> Result<Journal> {
        if self.store.is_shared() { self.store.read_now(Journal::read) } else { Ok(Journal::default()) }
    }
}

fn read_if_present(path: &Path) -> Result<Option<SecretString>> {
    match read_secret(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        text => text.map(Some).map_err(|error| Error::io(path, &error)),
    }
}
