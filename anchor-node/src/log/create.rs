//! Making a new log.

use std::path::{Path, PathBuf};

use jiff::Timestamp;
use peaklog_prover::{Envelope, Genesis, KeyAlgorithm, SecretKey, Signed};

use super::{
    Log, claimed, gitignore,
    keyring::{self, Keyring, RECOVERY_FILE},
};
use crate::{
    Error, ErrorKind, Result,
    store::{NewEntry, Store},
    sys::fs::create_private_dir,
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
    /// A new file for the recovery key. By default it is written to the log's folder.
    pub recovery_key: Option<PathBuf>,
    /// Whether it is a hub: a public log of other logs' heads, which takes no stamps or runs.
    pub hub: bool,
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
        if Store::exists_in(dir) {
            return Err(log_exists(dir));
        }
        prepare_folder(dir)?;
        let algorithms = [KeyAlgorithm::Ed25519].into_iter().chain(new.post_quantum);
        let signing: Vec<SecretKey> = algorithms.map(keyring::generate).collect::<Result<_>>()?;
        let recovery = keyring::generate(new.post_quantum.unwrap_or(KeyAlgorithm::Ed25519))?;
        keyring::write_key(&new.recovery_path(dir), &recovery)?;
        let keyring = Keyring::new(dir);
        for key in &signing {
            keyring.add(key)?;
        }

        let genesis = Genesis {
            name: new.name.clone(),
            time: claimed(Timestamp::now()),
            signing: signing.iter().map(|key| key.public().clone()).collect(),
            recovery: vec![recovery.public().clone()],
        };
        Self::create_store_as(dir, Signed::sign(genesis, &signing).envelope(), new.hub).await
    }

    /// Creates the store of the log that starts with `genesis`. It appears whole or not at all, and
    /// never replaces another.
    pub(crate) async fn create_store(dir: &Path, genesis: &Envelope) -> Result<Self> {
        Self::create_store_as(dir, genesis, false).await
    }

    async fn create_store_as(dir: &Path, genesis: &Envelope, is_hub: bool) -> Result<Self> {
        if !Store::create_in(dir, NewEntry::statement(genesis), is_hub).await? {
            return Err(log_exists(dir));
        }
        Self::open(dir)
    }
}

/// Makes `dir` ready for a new store. It must have no store, and no file that one left behind.
pub(crate) fn prepare_folder(dir: &Path) -> Result<()> {
    if let Some(file) = Store::any_file_in(dir) {
        return Err(store_file_exists(&file));
    }
    create_private_dir(dir)?;
    gitignore::hide_secrets(dir)
}

pub(crate) fn store_file_exists(file: &Path) -> Error {
    let message = format!("{} exists, and a log is never replaced", file.display());
    ErrorKind::Conflict
        .error("log_exists", message)
        .hint("move that folder aside, or choose another with --dir")
}

fn log_exists(dir: &Path) -> Error {
    let error =
        ErrorKind::Conflict.error("log_exists", format!("there is a log in {} already", dir.display()));
    error.hint("peaklog status, or choose another folder with --dir")
}
