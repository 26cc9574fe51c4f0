//! Secret keys. Each is named by its id, and the log says which ids are in force, so storing a key changes
//! nothing until the log names it. A key is a file in the log's folder or, on PostgreSQL, one of the store's secrets.

use std::{
    collections::HashMap,
    fs, io,
    path::{Path, PathBuf},
    sync::{Arc, Mutex, PoisonError},
};

use peaklog_prover::{Hash, KeyAlgorithm, Payload, PublicKey, SecretKey, Signed};
use secrecy::zeroize::Zeroizing;

use crate::{
    Error, ErrorKind, Result,
    store::Db,
    sys::{
        fs::{WriteOptions, create_private_dir, folder_of},
        random::Random,
    },
};

/// The recovery key's file, while it lies in the log's folder.
pub(crate) const RECOVERY_FILE: &str = "recovery.pem";

/// A log's signing keys. Each is read when it is first needed.
pub(crate) struct Keyring {
    dir: PathBuf,
    loaded: Mutex<HashMap<Hash, Arc<SecretKey>>>,
}

impl Keyring {
    pub fn new(log_dir: &Path) -> Self {
        Self { dir: log_dir.into(), loaded: Mutex::default() }
    }

    /// Signs with each of `keys`, which are the signing keys now in force.
    pub fn sign<T: Payload>(&self, db: &Db, keys: &[PublicKey], payload: T) -> Result<Signed<T>> {
        let secrets: Vec<_> = keys.iter().map(|key| self.secret(db, key)).collect::<Result<_>>()?;
        // A retired key is wiped from memory too.
        let in_force = |id: &Hash| secrets.iter().any(|secret| secret.public().id() == *id);
        self.loaded.lock().unwrap_or_else(PoisonError::into_inner).retain(|id, _| in_force(id));
        Ok(Signed::sign(payload, secrets.iter().map(Arc::as_ref)))
    }

    /// Stores a signing key: durably in its file, or on PostgreSQL with the commit of `db`.
    pub fn add(&self, db: &Db, key: &SecretKey) -> Result<()> {
        if db.is_shared() {
            return db.put_secret(&name_of(key.public()), key.to_pem().as_bytes());
        }
        self.restore_file(key)
    }

    /// Writes a key's file, unless that is there and sound.
    pub fn restore_file(&self, key: &SecretKey) -> Result<()> {
        let path = self.path(key.public());
        if read_key(&path).is_ok_and(|found| found.public() == key.public()) {
            return Ok(());
        }
        let _ = fs::remove_file(&path);
        create_private_dir(folder_of(&path))?;
        write_key(&path, key)
    }

    /// The file for the secret half of `key`, whether or not it exists.
    pub fn path(&self, key: &PublicKey) -> PathBuf {
        self.dir.join(name_of(key))
    }

    /// The secret half of `key`.
    pub fn secret(&self, db: &Db, key: &PublicKey) -> Result<Arc<SecretKey>> {
        let loaded = || self.loaded.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(secret) = loaded().get(&key.id()) {
            return Ok(secret.clone());
        }
        let path = self.path(key);
        let cannot_sign = |why: String| {
            let error = ErrorKind::Unavailable.error("no_signing_key", format!("the log cannot sign: {why}"));
            error.hint("put the key file back, or replace the key with peaklog key recover")
        };
        let secret = if db.is_shared() {
            let missing = || {
                cannot_sign(format!("the database lacks the key {}", key.id())).hint("peaklog key recover")
            };
            let pem = db.secret(&name_of(key))?.ok_or_else(missing)?;
            SecretKey::from_pem(&String::from_utf8_lossy(&pem)).map_err(Error::damaged)?
        } else {
            read_key(&path).map_err(|error| cannot_sign(error.message))?
        };
        if secret.public().id() != key.id() {
            return Err(cannot_sign(format!("{} holds another key", path.display())));
        }
        Ok(loaded().entry(key.id()).or_insert(secret.into()).clone())
    }
}

/// The path of a signing key's file within the log's folder, which is also its name in a backup and in PostgreSQL.
pub(crate) fn name_of(key: &PublicKey) -> String {
    format!("keys/{}.pem", key.id())
}

/// Makes a new random key.
pub(crate) fn generate(algorithm: KeyAlgorithm) -> Result<SecretKey> {
    Ok(SecretKey::from_seed(algorithm, &Zeroizing::new(Random::new()?.bytes().0)))
}

/// Reads a secret key from a PEM file.
pub(crate) fn read_key(path: &Path) -> Result<SecretKey> {
    let bytes = Zeroizing::new(fs::read(path).map_err(|error| Error::io(path, &error))?);
    SecretKey::from_pem(&encoding_rs::UTF_8.decode(&bytes).0)
        .map_err(|fault| Error::from(fault).within(path.display()))
}

/// Writes a key durably to a new file that only its owner can read.
pub(crate) fn write_key(path: &Path, key: &SecretKey) -> Result<()> {
    let written = WriteOptions::default().private().write(path, key.to_pem().as_bytes());
    written.map_err(|error| match error.kind() {
        io::ErrorKind::AlreadyExists => ErrorKind::Conflict
            .error("file_exists", format!("{} exists, and a key is never overwritten", path.display())),
        _ => Error::io(path, &error),
    })
}
