//! Making a new log.

use std::{
    fs,
    path::{Path, PathBuf},
};

use jiff::Timestamp;
use peaklog_prover::{Envelope, Genesis, KeyAlgorithm, SecretKey, Signed};

use super::{
    Log, claimed, gitignore,
    keyring::{self, Keyring, RECOVERY_FILE},
};
use crate::{
    Error, ErrorKind, Result,
    random::Random,
    store::{NewEntry, Store},
};

/// The name is in every receipt.
const MAX_NAME_BYTES: usize = 256;

/// Choices for a new log.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct NewLog {
    /// A label, which anyone with a receipt can read.
    pub name: String,
    /// An ML-DSA key to sign beside the Ed25519 one. The recovery key is then of this algorithm too,
    /// since it alone can replace both.
    pub post_quantum: Option<KeyAlgorithm>,
    /// A new file for the recovery key, if not [`NewLog::recovery_path`]'s default in the log's folder.
    pub recovery_key: Option<PathBuf>,
}

impl NewLog {
    /// Where the recovery key of a log in `dir` will be written.
    pub fn recovery_path(&self, dir: &Path) -> PathBuf {
        self.recovery_key.clone().unwrap_or_else(|| dir.join(RECOVERY_FILE))
    }
}

impl Log {
    /// Creates a log in `dir`, with a signing key and a recovery key.
    pub async fn create(dir: impl AsRef<Path>, new: &NewLog) -> Result<Self> {
        let dir = dir.as_ref();
        if new.name.len() > MAX_NAME_BYTES {
            return Err(ErrorKind::TooLarge
                .error("too_large", format!("a log's name has at most {MAX_NAME_BYTES} bytes")));
        }
        if dir.join(Store::FILE).exists() {
            return Err(exists(dir));
        }
        make_room(dir)?;
        let algorithms = [KeyAlgorithm::Ed25519].into_iter().chain(new.post_quantum);
        let signing: Vec<SecretKey> = algorithms.map(keyring::generate).collect::<Result<_>>()?;
        let recovery = keyring::generate(new.post_quantum.unwrap_or(KeyAlgorithm::Ed25519))?;
        keyring::write_key(&new.recovery_path(dir), &recovery)?;
        signing.iter().try_for_each(|key| Keyring::new(dir).add(key))?;

        let genesis = Genesis {
            name: new.name.clone(),
            time: claimed(Timestamp::now()),
            signing: signing.iter().map(|key| key.public().clone()).collect(),
            recovery: vec![recovery.public().clone()],
        };
        Self::create_store(dir, Signed::sign(genesis, &signing).envelope()).await
    }

    /// Creates the store of the log that starts with `genesis`. It is built under another name and then
    /// linked, so a log appears whole or not at all, and never replaces one.
    pub(crate) async fn create_store(dir: &Path, genesis: &Envelope) -> Result<Self> {
        let (draft, path) =
            (dir.join(format!("new-{}.sqlite", Random::new()?.bytes::<8>())), dir.join(Store::FILE));
        keyring::create_private_file(&draft).map_err(|error| Error::io(dir, &error))?;
        let (store, entry) = (Store::open(&draft)?, NewEntry::statement(genesis));
        store.write(move |db| db.append(&[entry])).await?;
        store.close()?;

        let linked = fs::hard_link(&draft, &path).and_then(|()| keyring::sync_parent(&path));
        let _ = fs::remove_file(&draft);
        match linked {
            Err(error) if error.kind() == std::io::ErrorKind::AlreadyExists => Err(exists(dir)),
            Err(error) => Err(Error::io(&path, &error)),
            Ok(()) => Self::open(dir),
        }
    }
}

/// Makes `dir` ready for a store, which it must not have, nor the remains of one.
pub(crate) fn make_room(dir: &Path) -> Result<()> {
    // SQLite would play another store's WAL into this one.
    let remains = ["", "-wal", "-journal"].map(|ending| dir.join(format!("{}{ending}", Store::FILE)));
    if let Some(file) = remains.iter().find(|file| file.exists()) {
        return Err(occupied(file));
    }
    keyring::create_private_dir(dir)?;
    gitignore::hide_secrets(dir)
}

pub(crate) fn occupied(file: &Path) -> Error {
    let message = format!("{} exists, and a log is never replaced", file.display());
    ErrorKind::Conflict
        .error("log_exists", message)
        .hint("move that folder aside, or choose another with --dir")
}

fn exists(dir: &Path) -> Error {
    let error =
        ErrorKind::Conflict.error("log_exists", format!("there is a log in {} already", dir.display()));
    error.hint("peaklog status, or choose another folder with --dir")
}
