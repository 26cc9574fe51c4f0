//! Secret keys on disk. A file is named by its key's id, and the log says which ids are in force, so
//! writing a key changes nothing until the log names it.

use std::{
    collections::HashMap,
    fs, io,
    path::{Path, PathBuf},
    sync::{Arc, Mutex, PoisonError},
};

use peaklog_prover::{Hash, KeyAlgorithm, KeyHistory, Payload, PublicKey, SecretKey, Signed};
use secrecy::zeroize::Zeroizing;

use crate::{
    Error, ErrorKind, Result,
    sys::{
        fs::{WriteOptions, create_private_dir},
        random::Random,
    },
};

/// The recovery key's file, while it lies in the log's folder.
pub(crate) const RECOVERY_FILE: &str = "recovery.pem";

/// The signing keys in a log's folder. Each is read from its file when it is first needed.
pub(crate) struct Keyring {
    dir: PathBuf,
    loaded: Mutex<HashMap<Hash, Arc<SecretKey>>>,
}

impl Keyring {
    pub fn new(log_dir: &Path) -> Self {
        Self { dir: log_dir.join("keys"), loaded: Mutex::default() }
    }

    /// Signs with every signing key now in force.
    pub fn sign<T: Payload>(&self, keys: &KeyHistory, payload: T) -> Result<Signed<T>> {
        let secrets: Vec<_> =
            keys.latest().signing.iter().map(|key| self.secret(key)).collect::<Result<_>>()?;
        // A retired key is wiped from memory too.
        let in_force = |id: &Hash| secrets.iter().any(|secret| secret.public().id() == *id);
        self.loaded.lock().unwrap_or_else(PoisonError::into_inner).retain(|id, _| in_force(id));
        Ok(Signed::sign(payload, secrets.iter().map(Arc::as_ref)))
    }

    /// Stores a signing key durably.
    pub fn add(&self, key: &SecretKey) -> Result<()> {
        create_private_dir(&self.dir)?;
        write_key(&self.path(key.public()), key)
    }

    /// The file for the secret half of `key`, whether or not it exists.
    pub fn path(&self, key: &PublicKey) -> PathBuf {
        self.dir.join(format!("{}.pem", key.id()))
    }

    /// The secret half of `key`.
    pub fn secret(&self, key: &PublicKey) -> Result<Arc<SecretKey>> {
        let mut loaded = self.loaded.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(secret) = loaded.get(&key.id()) {
            return Ok(secret.clone());
        }
        let path = self.path(key);
        let cannot_sign = |why: String| {
            let error = ErrorKind::Unavailable.error("no_signing_key", format!("the log cannot sign: {why}"));
            error.hint("put the key file back, or replace the key with peaklog key recover")
        };
        let secret = read_key(&path).map_err(|error| cannot_sign(error.message))?;
        if secret.public().id() != key.id() {
            return Err(cannot_sign(format!("{} holds another key", path.display())));
        }
        Ok(loaded.entry(key.id()).or_insert(secret.into()).clone())
    }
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
