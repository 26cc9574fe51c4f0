//! Backups: one private file with the store, the signing keys in force and the settings. It is not a
//! log's folder, so nobody writes to it by mistake and forks the log.

use std::{
    fs::{self, File},
    io::{self, Write},
    path::{self, Path},
};

use jiff::Timestamp;
use peaklog_prover::SecretKey;
use serde::Serialize;
use tempfile::{NamedTempFile, TempPath};

use super::{Checked, check::check_store};
use crate::{
    Error, ErrorKind, Log, Result, Settings,
    log::{
        create::{make_room, occupied},
        keyring::{self, Keyring},
        tokens::is_name,
    },
    store::{
        Db, Store, blocking,
        custody::{Luggage, Reach},
    },
};

/// A backup that was written.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Backup {
    /// Its length.
    pub bytes: u64,
    /// The check of the copy. If that found damage, the log has it too.
    #[serde(flatten)]
    pub checked: Checked,
}

#[doc(hidden)]
impl Log {
    /// Writes a backup of the log as it is at one moment, and checks the copy. It holds up no writer.
    /// With `replace`, a sound copy may take the place of an earlier backup, but of no other file.
    pub async fn backup(&self, path: &Path, replace: bool) -> Result<Backup> {
        let path = path::absolute(path).map_err(|error| Error::io(path, &error))?;
        if path.exists() {
            if replace { Store::expect_backup(&path) } else { Err(exists(&path)) }?;
        }
        // Loaded now, the keys outlast a rotation that removes their files during the copy.
        self.keys()
            .await
            .iter()
            .flat_map(|keys| keys.latest().signing)
            .for_each(|key| _ = self.keyring.secret(key));
        let draft = draft_in(path.parent().unwrap_or(&path)).map_err(|error| Error::io(&path, &error))?;
        let draft = draft.into_temp_path();
        let draft_name = draft.to_string_lossy().into_owned();
        let name = path.to_string_lossy().into_owned();
        let made = Timestamp::now();

        // The draft is noted before its snapshot is taken, so no `forget` can come between the two unaware.
        let names = (draft_name.clone(), name.clone());
        let begun = self.store.write(move |db| db.note_draft(&names.0, &names.1, made)).await;
        let log = self.clone();
        let written = blocking(move || log.write_backup(draft, &path, replace, made)).await;
        let reach = written.as_ref().ok().map(|(_, reach)| *reach);
        let end = move |db: &Db| {
            db.drop_draft(&draft_name)?;
            reach.map_or(Ok(()), |reach| note_finished(db, &name, made, reach))
        };
        let ended = self.store.write(end).await;

        let (mut backup, _) = written?;
        if let Err(error) = begun.and(ended) {
            backup.checked.warnings.push(format!("forget may not know of this backup: {error}"));
        }
        Ok(backup)
    }

    fn write_backup(
        &self,
        draft: TempPath,
        path: &Path,
        replace: bool,
        made: Timestamp,
    ) -> Result<(Backup, Reach)> {
        let failed = |error| Error::io(path, &error);
        self.store.copy_to(&draft).map_err(|error| match &*error.code {
            "disk_full" => failed(io::ErrorKind::StorageFull.into()),
            _ => error,
        })?;
        let copy = Store::open(&draft)?;
        let (mut checked, reach) = (check_store(&copy)?, copy.inspect(Db::reach)?);
        let mut luggage = settings_files(self.dir())?;
        for key in copy.inspect(Db::key_history)?.latest().signing {
            match self.keyring.secret(key) {
                Ok(secret) => luggage
                    .push((format!("keys/{}.pem", key.id()), secret.to_pem().as_bytes().to_vec().into())),
                Err(_) if copy.inspect(Db::is_mirror)? => {}
                Err(error) => checked.warnings.push(format!("a signing key is left out, since {error}")),
            }
        }
        copy.overhaul(|db| {
            db.drop_draft(&draft.to_string_lossy())?;
            db.note_backup(&path.to_string_lossy(), made, reach)?;
            db.pack(&luggage).map(|()| true)
        })?;
        drop(copy);

        let bytes =
            File::open(&draft).and_then(|file| file.sync_all().and(file.metadata())).map_err(failed)?.len();
        match place(draft, path, replace && checked.damage.is_empty()) {
            Ok(()) => Ok((Backup { bytes, checked }, reach)),
            Err(error) if error.kind() != io::ErrorKind::AlreadyExists => Err(failed(error)),
            Err(_) if replace => Err(Error::damaged(format_args!("{} was not replaced", path.display()))),
            Err(_) => Err(exists(path)),
        }
    }

    /// Makes the log of a backup in `dir`, which must not have one. [`Log::check_restored`] then tells
    /// whether it is sound, and whether a chain has anchored entries that it lacks.
    pub async fn restore(backup: &Path, dir: &Path) -> Result<Self> {
        let (backup, dir) = (backup.to_owned(), dir.to_owned());
        blocking(move || {
            Store::expect_backup(&backup)?;
            make_room(&dir)?;
            let mut draft = draft_in(&dir).map_err(|error| Error::io(&dir, &error))?;
            let mut source = File::open(&backup).map_err(|error| Error::io(&backup, &error))?;
            io::copy(&mut source, draft.as_file_mut()).map_err(|error| Error::io(&dir, &error))?;
            let draft = draft.into_temp_path();
            let luggage = Store::unpack(&draft).map_err(|error| match error.kind {
                ErrorKind::Invalid => error.within(backup.display()).hint("restore another backup"),
                _ => error,
            })?;
            unpack(&luggage, &dir)?;
            // The commit point: until now the folder has no log, and a second try may reuse the files above.
            let store = &dir.join(Store::FILE);
            match File::open(&draft)
                .and_then(|file| file.sync_all())
                .and_then(|()| place(draft, store, false))
            {
                Err(error) if error.kind() == io::ErrorKind::AlreadyExists => Err(occupied(store)),
                placed => placed.map_err(|error| Error::io(store, &error)).and_then(|()| Self::open(&dir)),
            }
        })
        .await
    }
}

/// Notes a backup, in place of any killed one for the same path whose draft has been deleted since.
fn note_finished(db: &Db, path: &str, made: Timestamp, reach: Reach) -> Result<()> {
    for draft in db.drafts()? {
        if draft.path == path && draft.started < made && !Path::new(&draft.file).exists() {
            db.drop_draft(&draft.file)?;
        }
    }
    db.note_backup(path, made, reach)
}

/// Whether a file of this name in a log's folder holds settings: `peaklog.toml`, or a chain's RPC URLs.
fn is_settings(name: &str) -> bool {
    name == Settings::FILE || name.strip_suffix(".rpc").is_some_and(is_name)
}

fn settings_files(dir: &Path) -> Result<Luggage> {
    let read = || {
        let mut files = Luggage::new();
        for entry in fs::read_dir(dir)? {
            if let Some(name) = entry?.file_name().into_string().ok().filter(|name| is_settings(name)) {
                files.push((name.clone(), fs::read(dir.join(name))?.into()));
            }
        }
        Ok(files)
    };
    read().map_err(|error| Error::io(dir, &error))
}

/// Writes the keys, and the settings that the folder lacks. No other name is written, whatever the backup says.
fn unpack(luggage: &Luggage, dir: &Path) -> Result<()> {
    let keyring = Keyring::new(dir);
    for (name, content) in luggage {
        let path = dir.join(name);
        if name.starts_with("keys/") {
            let key = SecretKey::from_pem(&String::from_utf8_lossy(content)).map_err(Error::damaged)?;
            if keyring.secret(key.public()).is_err() {
                let _absent_or_spoilt = fs::remove_file(keyring.path(key.public()));
                keyring.add(&key)?;
            }
        } else if is_settings(name) && !path.exists() {
            let write = |mut draft: NamedTempFile| {
                draft.write_all(content).and_then(|()| draft.as_file().sync_all())?;
                place(draft.into_temp_path(), &path, false)
            };
            draft_in(dir).and_then(write).map_err(|error| Error::io(&path, &error))?;
        }
    }
    Ok(())
}

/// A new file that only its owner can read, and that goes when dropped.
fn draft_in(dir: &Path) -> io::Result<NamedTempFile> {
    tempfile::Builder::new().prefix(".peaklog-tmp").make_in(dir, keyring::create_private_file)
}

fn place(draft: TempPath, path: &Path, replace: bool) -> io::Result<()> {
    if replace { draft.persist(path) } else { draft.persist_noclobber(path) }?;
    keyring::sync_parent(path)
}

fn exists(path: &Path) -> Error {
    let error = ErrorKind::Conflict.error("file_exists", format!("{} already exists", path.display()));
    error.hint("choose another name, or replace an earlier backup with --force")
}
