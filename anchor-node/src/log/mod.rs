//! A log: a list of *entries* that only grows, and the Merkle Mountain Range over them.
//!
//! An entry is a *stamp* (a salted digest), a *statement* (the genesis, or a change of keys) or a *capsule*
//! (the signed state of a run). The log's size and root are its *head*, and a signed head is a *checkpoint*.
//! A *receipt* proves one entry under a checkpoint, and under each *anchor*: a head that a chain holds.
//!
//! ```text
//! digest ─► stamp ─► entry ─► tree ─► checkpoint ─► receipt
//! ```
//!
//! A log lives in one folder:
//!
//! ```text
//! the store       entries, trees, runs, anchors and tokens, in files that `store` names
//! keys/ID.pem     signing keys
//! recovery.pem    the recovery key, until its owner moves it away
//! peaklog.toml    settings
//! ```
//!
//! In PostgreSQL's case the store and the signing keys lie in the database, and each node has a copy of the folder.

pub(crate) mod claim;
pub(crate) mod create;
pub(crate) mod export;
pub(crate) mod gitignore;
pub(crate) mod heads;
pub(crate) mod keyring;
pub(crate) mod locks;
mod receipts;
pub(crate) mod relocate;
pub(crate) mod search;
pub(crate) mod settings;
mod stamp;
pub(crate) mod tokens;
pub(crate) mod upgrade;

use std::{
    path::{Path, PathBuf},
    sync::{Arc, OnceLock},
};

pub use create::NewLog;
use jiff::Timestamp;
use keyring::Keyring;
use peaklog_prover::{Checkpoint, Hash, Head, KeyHistory, Signed};
pub(crate) use receipts::Receipts;
pub use stamp::Digest;

use crate::{
    Cause, ErrorKind, Result,
    store::{Db, Store, TreeId},
};

/// A handle to a log's folder. Clones share one writer, and any number of processes may hold one.
#[derive(Clone)]
pub struct Log {
    dir: Arc<PathBuf>,
    origin: Hash,
    pub(crate) store: Arc<Store>,
    pub(crate) keyring: Arc<Keyring>,
    /// When this process began to serve the log, if it does.
    pub(crate) serving_since: Arc<OnceLock<Timestamp>>,
}

/// Formats a time as statements and events state it: RFC 3339, with milliseconds.
pub(crate) fn claimed(time: Timestamp) -> String {
    format!("{time:.3}")
}

impl Log {
    /// Opens the log in `dir`. Only [`Log::create`] makes one.
    pub fn open(dir: impl AsRef<Path>) -> Result<Self> {
        let dir = dir.as_ref();
        let Some(store) = Store::open_in(dir)? else {
            let error = ErrorKind::Usage.error(Cause::NoLog, format!("there is no log in {}", dir.display()));
            return Err(error.hint("peaklog init, or name a log with --dir or --node"));
        };
        let origin = store.read_now(Db::origin)?;
        Ok(Self {
            dir: Arc::new(dir.into()),
            origin,
            store,
            keyring: Arc::new(Keyring::new(dir)),
            serving_since: Arc::default(),
        })
    }

    /// The folder.
    pub fn dir(&self) -> &Path {
        &self.dir
    }

    /// The log's identity.
    pub fn origin(&self) -> Hash {
        self.origin
    }

    /// For a program whose threads each wait for their own record: lets such a thread do the writing itself.
    #[doc(hidden)]
    pub fn write_on_calling_thread(&self) {
        self.store.write_on_calling_thread();
    }

    /// The time by the store's clock, on which all nodes of a log agree. Inside a job, use [`Db::now`].
    pub(crate) async fn now(&self) -> Result<Timestamp> {
        self.store.read_briefly(None, |db| Ok(db.now())).await
    }

    /// Its genesis and changes of keys.
    #[doc(hidden)]
    pub async fn keys(&self) -> Result<KeyHistory> {
        self.store.read(Db::key_history).await
    }

    /// Whether it is a hub, or a mirror of one.
    #[doc(hidden)]
    pub async fn is_hub(&self) -> Result<bool> {
        self.store.read(Db::is_hub).await
    }

    /// Its size and root.
    #[doc(hidden)]
    pub async fn head(&self) -> Result<Head> {
        self.store.read(|db| db.tree(TreeId::LOG).head(db.size()?)).await
    }

    /// Its size and root, signed.
    #[doc(hidden)]
    pub async fn checkpoint(&self) -> Result<Signed<Checkpoint>> {
        self.with_receipts(|receipts| Ok(receipts.checkpoint().clone())).await
    }

    /// The proof that the log at size `new` extends itself at size `old`.
    #[doc(hidden)]
    pub async fn consistency(&self, old: u64, new: u64) -> Result<Vec<Hash>> {
        let prove = move |db: &Db| {
            let size = db.size()?;
            if old == 0 || old > new || new > size {
                return Err(
                    ErrorKind::Usage.error("bad_size", format!("sizes must be 1 <= old <= new <= {size}"))
                );
            }
            db.tree(TreeId::LOG).consistency(old, new)
        };
        self.store.read(prove).await
    }

    /// Runs `job` on a snapshot, under one fresh checkpoint.
    pub(crate) async fn with_receipts<T: Send + 'static>(
        &self,
        job: impl FnOnce(&mut Receipts) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let keyring = self.keyring.clone();
        self.store.read_dated(move |db, time| job(&mut Receipts::new(db, &keyring, time)?)).await
    }
}

impl std::fmt::Debug for Log {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Log").field("dir", &self.dir).field("origin", &self.origin).finish_non_exhaustive()
    }
}
