//! Moving one log between the stores, with its signing keys and saved settings: files in SQLite's case, and wrapped in PostgreSQL's.

use std::{fs, io, path::Path};

use peaklog_prover::SecretKey;

use super::{
    gitignore,
    keyring::{self, Keyring},
    settings::Journal,
};
use crate::{
    Error, ErrorKind, Result,
    store::{BackupFiles, Db, Store, StoreKind},
    sys::fs::sync_folder,
};

/// Moves the log in `dir`, or completes a move that was cut short. `hub_dir` is given for a tenant.
pub(crate) fn relocate(dir: &Path, hub_dir: Option<&Path>, to: StoreKind) -> Result<()> {
    let keyring = Keyring::new(dir);
    gitignore::hide_secrets(dir)?;
    match to {
        StoreKind::Postgres => {
            Store::move_to_postgres(dir, hub_dir, |db| {
                let mut secrets = signing_keys(db, &keyring)?;
                secrets.push(Journal::of_folder(dir, db.now())?.to_secret()?);
                Ok(secrets)
            })?;
            let Some(store) = Store::open_in(dir)? else { return Ok(()) };
            store.read_now(Journal::read)?.update_folder(dir)?;
            store.read_now(|db| remove_key_files(db, &keyring, dir))?;
            // Those reads have shown that the database holds this log, and that its copy is the live one.
            Store::remove_old_copy_in(dir)
        }
        StoreKind::Sqlite => Store::move_to_sqlite(dir, |db| {
            Journal::read(db)?.update_folder(dir)?;
            write_key_files(db, &keyring)
        }),
    }
}

fn signing_keys(db: &Db, keyring: &Keyring) -> Result<BackupFiles> {
    if db.is_mirror()? {
        return Err(ErrorKind::Usage.error("is_mirror", "this is a mirror, which is only kept in SQLite"));
    }
    let mut secrets = BackupFiles::new();
    for key in db.key_history()?.latest().signing {
        let pem = keyring.secret(db, key)?.to_pem().as_bytes().to_vec();
        secrets.push((keyring::name_of(key), pem.into()));
    }
    Ok(secrets)
}

/// Removes the file of each signing key that the database is seen to give back.
fn remove_key_files(db: &Db, keyring: &Keyring, dir: &Path) -> Result<()> {
    for key in db.key_history()?.latest().signing {
        if db.secret(&keyring::name_of(key))?.is_some() {
            let path = keyring.path(key);
            match fs::remove_file(&path).and_then(|()| sync_folder(&dir.join("keys"))) {
                Err(error) if error.kind() != io::ErrorKind::NotFound => {
                    return Err(Error::io(&path, &error));
                }
                _ => {}
            }
        }
    }
    Ok(())
}

fn write_key_files(db: &Db, keyring: &Keyring) -> Result<()> {
    for key in db.key_history()?.latest().signing {
        if let Some(pem) = db.secret(&keyring::name_of(key))? {
            keyring.restore_file(
                &SecretKey::from_pem(&String::from_utf8_lossy(&pem)).map_err(Error::damaged)?,
            )?;
        }
    }
    Ok(())
}
