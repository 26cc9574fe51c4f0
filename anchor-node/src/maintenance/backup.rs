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

use super::{Checked, check::check_store};
use crate::{
    Cause, Error, ErrorKind, Log, Result, Settings,
    log::{
        create::{prepare_folder, store_file_exists},
        keyring::{self, Keyring},
        tokens::is_name,
    },
    store::{BackupFiles, Db, Extent, Store},
    sys::{
        blocking,
        fs::{AtomicFile, WriteOptions},
    },
};

/// A backup that was written.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Backup {
    /// The length of the file.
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
            if !replace {
                return Err(file_exists(&path));
            }
            Store::expect_backup(&path)?;
        }
        self.load_signing_keys().await;
        let draft =
            WriteOptions::default().private().create(&path).map_err(|error| Error::io(&path, &error))?;
        let draft_name = draft.temporary_path().to_string_lossy().into_owned();
        let name = path.to_string_lossy().into_owned();
        let made = self.store.read(|db| Ok(db.now())).await.unwrap_or_else(|_| Timestamp::now());

        // The draft is noted before its snapshot is taken, so that any later `forget` knows of it.
        let note_start = {
            let draft_name = draft_name.clone();
            let name = name.clone();
            move |db: &Db| db.note_draft(&draft_name, &name, made)
        };
        let start_noted = self.store.write(note_start).await;

        let log = self.clone();
        let written = blocking(move || log.write_backup(draft, &path, replace, made)).await;

        let extent = written.as_ref().ok().map(|(_, extent)| *extent);
        let note_end = move |db: &Db| {
            db.drop_draft(&draft_name)?;
            match extent {
                Some(extent) => note_finished(db, &name, made, extent),
                None => Ok(()),
            }
        };
        let end_noted = self.store.write(note_end).await;

        let (mut backup, _) = written?;
        if let Err(error) = start_noted.and(end_noted) {
            backup.checked.warnings.push(format!("forget may not know of this backup: {error}"));
        }
        Ok(backup)
    }

    /// Reads the signing keys into memory, where they outlast a rotation that removes their files during
    /// the copy. A key that cannot be read is reported later, when it is needed.
    async fn load_signing_keys(&self) {
        let keyring = self.keyring.clone();
        let load = move |db: &Db| {
            for key in db.key_history()?.latest().signing {
                let _ = keyring.secret(db, key);
            }
            Ok(())
        };
        let _ = self.store.read(load).await;
    }

    fn write_backup(
        &self,
        draft: AtomicFile,
        path: &Path,
        replace: bool,
        made: Timestamp,
    ) -> Result<(Backup, Extent)> {
        let failed = |error| Error::io(path, &error);
        let draft_path = draft.temporary_path();
        self.store.copy_to(draft_path).map_err(|error| match error.cause() {
            Some(Cause::DiskFull) => failed(io::ErrorKind::StorageFull.into()),
            _ => error,
        })?;
        let copy = Store::open(draft_path)?;
        let mut checked = check_store(&copy)?;
        let extent = copy.inspect(Db::extent)?;
        let mut files = settings_files(self.dir()).map_err(|error| Error::io(self.dir(), &error))?;
        self.update_files(&mut files)?;
        for key in copy.inspect(Db::key_history)?.latest().signing {
            match self.store.inspect(|db| self.keyring.secret(db, key)) {
                Ok(secret) => {
                    let pem = secret.to_pem().as_bytes().to_vec();
                    files.push((keyring::name_of(key), pem.into()));
                }
                Err(_) if copy.inspect(Db::is_mirror)? => {}
                Err(error) => checked.warnings.push(format!("a signing key is left out, since {error}")),
            }
        }
        copy.write_alone(|db| {
            db.drop_draft(&draft_path.to_string_lossy())?;
            db.note_backup(&path.to_string_lossy(), made, extent)?;
            db.pause_retention()?;
            db.pack(&files)?;
            Ok(true)
        })?;
        drop(copy);

        let bytes = fs::metadata(draft_path).map_err(failed)?.len();
        // A damaged copy never takes the place of an earlier backup.
        let committed =
            if replace && checked.damage.is_empty() { draft.commit_replacing() } else { draft.commit() };
        match committed {
            Ok(()) => Ok((Backup { bytes, checked }, extent)),
            Err(error) if error.kind() != io::ErrorKind::AlreadyExists => Err(failed(error)),
            Err(_) if replace => Err(Error::damaged(format_args!("{} was not replaced", path.display()))),
            Err(_) => Err(file_exists(path)),
        }
    }

    /// Makes the log of a backup in `dir`, which must not have one. [`Log::check_restored`] then tells
    /// whether it is sound, and whether a chain has anchored entries that it lacks.
    pub async fn restore(backup: &Path, dir: &Path) -> Result<Self> {
        let backup = backup.to_owned();
        let dir = dir.to_owned();
        blocking(move || {
            restore_folder(&backup, &dir)?;
            Self::open(&dir)
        })
        .await
    }
}

fn restore_folder(backup: &Path, dir: &Path) -> Result<()> {
    Store::expect_backup(backup)?;
    prepare_folder(dir)?;
    let store = Store::path_in(dir);
    let failed = |error| Error::io(dir, &error);
    let mut draft = WriteOptions::default().private().create(&store).map_err(failed)?;
    let mut source = File::open(backup).map_err(|error| Error::io(backup, &error))?;
    io::copy(&mut source, &mut draft).map_err(failed)?;
    draft.flush().map_err(failed)?;
    let files = Store::unpack(draft.temporary_path()).map_err(|error| match error.kind {
        ErrorKind::Invalid => error.within(backup.display()).hint("restore another backup"),
        _ => error,
    })?;
    restore_files(&files, dir)?;
    // The commit point: until now the folder has no log, and a second try may reuse the files above.
    draft.commit().map_err(|error| match error.kind() {
        io::ErrorKind::AlreadyExists => store_file_exists(&store),
        _ => Error::io(&store, &error),
    })
}

/// Notes a backup, in place of any killed one for the same path whose draft has been deleted since.
fn note_finished(db: &Db, path: &str, made: Timestamp, extent: Extent) -> Result<()> {
    for draft in db.drafts()? {
        if draft.path == path && draft.started < made && !Path::new(&draft.file).exists() {
            db.drop_draft(&draft.file)?;
        }
    }
    db.note_backup(path, made, extent)
}

/// Whether a file of this name in a log's folder holds settings: `peaklog.toml`, a chain's URLs or a hub's token.
fn is_settings(name: &str) -> bool {
    let is_secret = |suffix| name.strip_suffix(suffix).is_some_and(is_name);
    name == Settings::FILE || [".rpc", ".signer", ".token"].into_iter().any(is_secret)
}

fn settings_files(dir: &Path) -> io::Result<BackupFiles> {
    let mut files = BackupFiles::new();
    for entry in fs::read_dir(dir)? {
        if let Ok(name) = entry?.file_name().into_string()
            && is_settings(&name)
        {
            let content = fs::read(dir.join(&name))?;
            files.push((name, content.into()));
        }
    }
    Ok(files)
}

/// Writes the keys, and the settings that the folder lacks. No other name is written, whatever the backup says.
fn restore_files(files: &BackupFiles, dir: &Path) -> Result<()> {
    let keyring = Keyring::new(dir);
    for (name, content) in files {
        let path = dir.join(name);
        if name.starts_with("keys/") {
            let key = SecretKey::from_pem(&String::from_utf8_lossy(content)).map_err(Error::damaged)?;
            keyring.restore_file(&key)?;
        } else if is_settings(name) && !path.exists() {
            WriteOptions::default()
                .private()
                .write(&path, content)
                .map_err(|error| Error::io(&path, &error))?;
        }
    }
    Ok(())
}

fn file_exists(path: &Path) -> Error {
    let error = ErrorKind::Conflict.error("file_exists", format!("{} already exists", path.display()));
    error.hint("choose another name, or replace an earlier backup with --force")
}
