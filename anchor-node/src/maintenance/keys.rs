//! Changing a log's keys. A *rotation* is signed by the signing keys that it replaces, and a *recovery* by the
//! recovery key. Either is an entry of the log, and afterwards the files of the retired keys are removed.

use std::{
    fs, io,
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use peaklog_prover::{KeyAlgorithm, KeyHistory, Keys, PublicKey, Receipt, SecretKey, Signed};

use crate::{
    Error, ErrorKind, Log, Result,
    log::{
        claimed, gitignore,
        keyring::{self, Keyring, RECOVERY_FILE},
    },
    store::{Db, NewEntry},
    sys::{blocking, fs::sync_parent},
};

/// A reason is kept short, since it is in every later receipt.
const MAX_REASON_BYTES: usize = 1024;
/// Every receipt, and so the first line of every run file, holds the whole history of keys. A recovery may
/// take it to this length, which leaves room for the largest event, its capsule, and a dozen anchors.
const MAX_HISTORY_BYTES: usize = Receipt::MAX_BYTES - (512 << 10);
/// A rotation stops sooner, so that a log which can rotate no more can still replace a stolen key.
const MAX_ROTATED_HISTORY_BYTES: usize = MAX_HISTORY_BYTES - (512 << 10);
/// How long a retired key's file is kept for a reader whose snapshot is from before the change.
const GRACE: Duration = Duration::from_secs(5);

/// Choices for new signing keys.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct KeyChange {
    /// Why, for anyone with a later receipt to read.
    pub reason: String,
    /// Whether an ML-DSA key signs beside the Ed25519 one.
    pub post_quantum: PostQuantum,
}

/// The second signing key after a change.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum PostQuantum {
    /// A new one of the same algorithm, if there was one.
    #[default]
    AsBefore,
    /// A new one of this algorithm.
    Use(KeyAlgorithm),
    /// None.
    Drop,
}

/// Who consents to a change.
enum Authority {
    SigningKeys,
    /// A recovery key, and a new file for its successor if it is to have one.
    Recovery(Arc<SecretKey>, Option<PathBuf>),
}

#[doc(hidden)]
impl Log {
    /// Replaces the signing keys, with their own consent, and returns the history with that change.
    /// A running node follows from its next signature on.
    pub async fn rotate_keys(&self, change: &KeyChange) -> Result<KeyHistory> {
        self.change_keys(change, Authority::SigningKeys).await
    }

    /// Replaces signing keys that are lost or stolen, by the recovery key in the file `recovery_key`. With
    /// `successor`, a new recovery key is written to that file and takes its place.
    pub async fn recover_keys(
        &self,
        change: &KeyChange,
        recovery_key: &Path,
        successor: Option<&Path>,
    ) -> Result<KeyHistory> {
        let key = keyring::read_key(recovery_key)?;
        self.change_keys(change, Authority::Recovery(key.into(), successor.map(Into::into))).await
    }

    /// The file in the log's folder that holds this key's secret half, if there is one.
    pub fn key_file(&self, key: &PublicKey) -> Option<PathBuf> {
        let holds =
            |path: &PathBuf| keyring::read_key(path).is_ok_and(|secret| secret.public().id() == key.id());
        [self.keyring.path(key), self.dir().join(RECOVERY_FILE)].into_iter().find(holds)
    }

    async fn change_keys(&self, change: &KeyChange, authority: Authority) -> Result<KeyHistory> {
        if change.reason.len() > MAX_REASON_BYTES {
            let message = format!("a reason has at most {MAX_REASON_BYTES} bytes");
            return Err(ErrorKind::TooLarge.error("too_large", message));
        }
        if self.store.is_writable() {
            gitignore::hide_secrets(self.dir())?;
        }
        let keyring = self.keyring.clone();
        let change = change.clone();
        let keys = self.store.write(move |db| log_change(db, &keyring, change, authority)).await?;
        self.remove_retired_keys().await.map_err(|error| {
            error
                .within("the keys were changed, but a retired one is still on disk")
                .hint("peaklog check --repair")
        })?;
        Ok(keys)
    }

    /// The files in the folder whose keys the log has retired. One that the log never named is left alone:
    /// beside a restored store it may be the key of entries that are yet to come back.
    fn retired_files(&self, keys: &KeyHistory) -> Vec<PathBuf> {
        let now = keys.latest();
        let named = keys.sets().flat_map(|set| set.signing.iter().chain(set.recovery));
        let retired = named.filter(|key| !now.signing.contains(key) && !now.recovery.contains(key));
        let mut files: Vec<PathBuf> = retired.filter_map(|key| self.key_file(key)).collect();
        files.sort();
        files.dedup();
        files
    }

    pub(super) async fn remove_retired_keys(&self) -> Result<()> {
        let keys = self.keys().await?;
        keys.check().map_err(Error::damaged)?;
        let files = self.retired_files(&keys);
        if files.is_empty() {
            return Ok(());
        }
        let store = self.store.clone();
        blocking(move || {
            store.wait_for_older_readers(GRACE)?;
            for path in &files {
                remove_durably(path).map_err(|error| Error::io(path, &error))?;
            }
            Ok(())
        })
        .await
    }

    /// A warning for each signing key whose file is missing, and for each retired key whose file is left.
    pub(super) async fn key_warnings(&self) -> Result<Vec<String>> {
        if self.store.read(Db::is_mirror).await? {
            return Ok(Vec::new());
        }
        let keys = self.keys().await?;
        let mut warnings = Vec::new();
        for key in keys.latest().signing {
            if self.store.is_shared() {
                let name = keyring::name_of(key);
                match self.store.read(move |db| db.secret(&name)).await {
                    Ok(Some(_)) => {}
                    Ok(None) => warnings.push(format!(
                        "the log cannot sign: the database lacks its key {} (peaklog key recover)",
                        key.id()
                    )),
                    Err(error) => warnings.push(format!("the log cannot sign here: {error}")),
                }
            } else if self.key_file(key).is_none() {
                warnings.push(format!(
                    "the log cannot sign: the file of its key {} is missing or damaged (peaklog key recover)",
                    key.id()
                ));
            }
        }
        for path in self.retired_files(&keys) {
            let name = path.strip_prefix(self.dir()).unwrap_or(&path).display();
            warnings.push(format!("{name} holds a retired key (peaklog check --repair removes it)"));
        }
        Ok(warnings)
    }
}

fn remove_durably(path: &Path) -> io::Result<()> {
    match fs::remove_file(path) {
        Ok(()) => sync_parent(path),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        Err(error) => Err(error),
    }
}

/// Makes the new keys, appends the statement that names them, and writes their files.
fn log_change(db: &Db, keyring: &Keyring, change: KeyChange, authority: Authority) -> Result<KeyHistory> {
    if db.is_mirror()? {
        return Err(ErrorKind::Usage.error("is_mirror", "this is a mirror, which has no keys of its own"));
    }
    let mut keys = db.key_history()?;
    keys.check().map_err(Error::damaged)?;
    let before = keys.latest();
    let retired: Vec<String> = before.signing.iter().map(keyring::name_of).collect();
    let limit = match authority {
        Authority::SigningKeys => MAX_ROTATED_HISTORY_BYTES,
        Authority::Recovery(..) => MAX_HISTORY_BYTES,
    };
    let (signers, successor) = match authority {
        Authority::SigningKeys => {
            let secrets = before.signing.iter().map(|key| keyring.secret(db, key));
            (secrets.collect::<Result<Vec<_>>>()?, None)
        }
        Authority::Recovery(key, successor) if before.recovery.contains(key.public()) => {
            (vec![key], successor)
        }
        Authority::Recovery(key, _) => {
            let message = format!("the key {} is not this log's recovery key", key.public().id());
            return Err(ErrorKind::Usage.error("wrong_recovery_key", message).hint("peaklog key list"));
        }
    };
    let is_post_quantum = |algorithm: &KeyAlgorithm| *algorithm != KeyAlgorithm::Ed25519;
    let post_quantum = match change.post_quantum {
        PostQuantum::AsBefore => before.signing.iter().map(PublicKey::algorithm).find(is_post_quantum),
        PostQuantum::Use(algorithm) => Some(algorithm).filter(is_post_quantum),
        PostQuantum::Drop => None,
    };

    let successor = match successor {
        Some(path) => Some((path, keyring::generate(post_quantum.unwrap_or(KeyAlgorithm::Ed25519))?)),
        None => None,
    };
    let algorithms = [KeyAlgorithm::Ed25519].into_iter().chain(post_quantum);
    let new_keys: Vec<SecretKey> = algorithms.map(keyring::generate).collect::<Result<_>>()?;
    let statement = Keys {
        origin: keys.origin(),
        index: db.size()?,
        previous: before.envelope.hash_of(),
        time: claimed(db.now()),
        reason: change.reason,
        signing: new_keys.iter().map(|key| key.public().clone()).collect(),
        recovery: match &successor {
            Some((_, key)) => vec![key.public().clone()],
            None => before.recovery.to_vec(),
        },
    };
    let signed = Signed::sign(statement, signers.iter().map(Arc::as_ref).chain(&new_keys));
    let entry = NewEntry::statement(signed.envelope());
    keys.change(signed)?;
    expect_room(&keys, limit)?;
    db.append(&[entry])?;

    // The files are written once nothing can refuse the change, and before the commit. A crash between the
    // two leaves keys that the log does not name, so it signs as before.
    if let Some((path, key)) = &successor {
        keyring::write_key(path, key)?;
    }
    for key in &new_keys {
        keyring.add(db, key)?;
    }
    // On PostgreSQL a reader's older snapshot still has these.
    for name in retired {
        db.remove_secret(&name)?;
    }
    Ok(keys)
}

/// Refuses a history of keys that is longer than `limit`.
fn expect_room(keys: &KeyHistory, limit: usize) -> Result<()> {
    let bytes = serde_json::to_vec(keys).map_err(Error::damaged)?.len();
    if bytes <= limit {
        return Ok(());
    }
    let message = format!(
        "the keys were not changed: their history would take {bytes} bytes of every receipt, and the limit \
         is {limit}"
    );
    let hint = if limit < MAX_HISTORY_BYTES {
        "start a new log for new records; peaklog key recover can still replace a lost or stolen key"
    } else {
        "start a new log for new records; this one's receipts stay valid"
    };
    Err(ErrorKind::TooLarge.error("key_history_full", message).hint(hint))
}
