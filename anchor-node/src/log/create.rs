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
    store::{Db, NewEntry, Store, StoreKind},
    sys::{blocking, fs::create_private_dir},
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
    /// Where it keeps its records. PostgreSQL takes `PEAKLOG_DATABASE_URL`, and gets a new secret in
    /// `store.key` unless `PEAKLOG_STORE_KEY` gives one.
    pub store: StoreKind,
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
        Self::create_under(None, dir.as_ref(), new).await
    }

    /// As [`Log::create`]. With `hub_dir`, the log is to be a tenant of the hub in that folder.
    pub(crate) async fn create_under(hub_dir: Option<&Path>, dir: &Path, new: &NewLog) -> Result<Self> {
        let hub_dir = hub_dir.map(Path::to_owned);
        let dir = dir.to_owned();
        let new = new.clone();
        blocking(move || {
            create_log(hub_dir.as_deref(), &dir, &new)?;
            Self::open(&dir)
        })
        .await
    }

    /// Creates the store of the log that starts with `genesis`, in SQLite. It appears whole or not at all, and
    /// never replaces another.
    pub(crate) async fn create_store(dir: &Path, genesis: &Envelope) -> Result<Self> {
        let dir = dir.to_owned();
        let first = [NewEntry::statement(genesis)];
        blocking(move || {
            if !Store::build_in(&dir, |db| db.append(&first).map(|_| ()))? {
                return Err(log_exists(&dir));
            }
            Self::open(&dir)
        })
        .await
    }

    /// Makes `dir`, which must have no log, a folder of the log that PostgreSQL holds. It gives nothing if the
    /// database holds none.
    #[doc(hidden)]
    pub fn attach(dir: &Path) -> Result<Option<Self>> {
        if Store::exists_in(dir) {
            return Err(log_exists(dir));
        }
        let Some(origin) = Store::origin_in_database(dir)? else { return Ok(None) };
        prepare_folder(dir)?;
        Store::attach(dir, origin, None)?;
        Self::open(dir).map(Some)
    }
}

fn create_log(hub_dir: Option<&Path>, dir: &Path, new: &NewLog) -> Result<()> {
    if new.name.len() > MAX_NAME_BYTES {
        return Err(ErrorKind::TooLarge
            .error("too_large", format!("a log's name has at most {MAX_NAME_BYTES} bytes")));
    }
    if Store::exists_in(dir) {
        return Err(log_exists(dir));
    }
    // The database is asked before anything is written, so that a wrong URL leaves nothing behind.
    let time = match new.store {
        StoreKind::Sqlite => Timestamp::now(),
        StoreKind::Postgres => Store::time_for_new_log(dir, hub_dir)?,
    };
    prepare_folder(dir)?;
    let algorithms = [KeyAlgorithm::Ed25519].into_iter().chain(new.post_quantum);
    let signing: Vec<SecretKey> = algorithms.map(keyring::generate).collect::<Result<_>>()?;
    let recovery = keyring::generate(new.post_quantum.unwrap_or(KeyAlgorithm::Ed25519))?;
    keyring::write_key(&new.recovery_path(dir), &recovery)?;

    let genesis = Genesis {
        name: new.name.clone(),
        time: claimed(time),
        signing: signing.iter().map(|key| key.public().clone()).collect(),
        recovery: vec![recovery.public().clone()],
    };
    let genesis = Signed::sign(genesis, &signing);
    let fill = |db: &Db| {
        let keyring = Keyring::new(dir);
        for key in &signing {
            keyring.add(db, key)?;
        }
        if new.hub {
            db.mark_as_hub()?;
        }
        db.append(&[NewEntry::statement(genesis.envelope())]).map(|_| ())
    };
    match new.store {
        StoreKind::Postgres => Store::create_shared(dir, genesis.envelope().hash_of(), hub_dir, fill),
        StoreKind::Sqlite if Store::build_in(dir, fill)? => Ok(()),
        StoreKind::Sqlite => Err(log_exists(dir)),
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
