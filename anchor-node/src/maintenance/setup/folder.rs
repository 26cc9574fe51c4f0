//! The set-up folder: a mount apart from the store, which remembers that a log was created.
//!
//! ```text
//! before the first start   new-log                  the permit, put there by a person
//! while it is under way    recovery.draft-HEX.pem   the recovery key of a log that may not come about
//! afterwards               origin, recovery.pem
//! ```
//!
//! Only the presence of a file permits anything. So whichever mounts fail, no log is created.

use std::{
    fs::{self, File},
    io,
    path::{self, Path, PathBuf},
};

use peaklog_prover::Hash;

use super::expect_origin;
use crate::{
    Error, ErrorKind, Log, Result,
    log::keyring::{RECOVERY_FILE, read_key},
    sys::{
        fs::{WriteOptions, sync_folder},
        random::Random,
    },
};

pub(super) const PERMIT: &str = "new-log";
const ORIGIN: &str = "origin";
const DRAFT_PREFIX: &str = "recovery.draft-";

pub(super) struct SetupFolder {
    path: PathBuf,
    /// Held if there was a permit, so that nodes which start together create one log.
    lock: Option<File>,
}

impl SetupFolder {
    /// The folder need not exist. If another start is using the permit, this waits for it.
    pub fn open(path: &Path) -> Result<Self> {
        let mut lock = None;
        if path.join(PERMIT).is_file() {
            let locked = File::open(path).and_then(|folder| folder.lock().map(|()| folder));
            lock = Some(locked.map_err(|error| Error::io(path, &error))?);
        }
        Ok(Self { path: path.into(), lock })
    }

    pub fn has_permit(&self) -> bool {
        self.lock.is_some() && self.path.join(PERMIT).is_file()
    }

    pub fn has_recovery_key(&self) -> bool {
        self.path.join(RECOVERY_FILE).exists()
    }

    /// The origin of the log that was created earlier, if one was.
    pub fn origin(&self) -> Result<Option<Hash>> {
        let path = self.path.join(ORIGIN);
        let bytes = match fs::read(&path) {
            Ok(bytes) => bytes,
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
            Err(error) => return Err(Error::io(&path, &error)),
        };
        let origin = encoding_rs::UTF_8.decode(&bytes).0.trim().to_lowercase().parse();
        let unreadable =
            |_| ErrorKind::Usage.error("bad_origin", format!("{} holds no origin", path.display()));
        origin.map(Some).map_err(unreadable)
    }

    /// A new path for the recovery key of a log in `dir`. Each try has its own, so a crash blocks no later one.
    pub fn draft_of_recovery_key(&self, dir: &Path) -> Result<PathBuf> {
        let resolve = |path: &Path| fs::canonicalize(path).or_else(|_| path::absolute(path));
        let own = resolve(&self.path).map_err(|error| Error::io(&self.path, &error))?;
        if own.starts_with(resolve(dir).map_err(|error| Error::io(dir, &error))?) {
            let message =
                "the set-up folder lies in the log's folder, so the recovery key would be lost with it";
            return Err(ErrorKind::Usage
                .error("usage", message)
                .hint("give PEAKLOG_SETUP_DIR a mount of its own"));
        }
        Ok(self.path.join(format!("{DRAFT_PREFIX}{}.pem", Random::new()?.bytes::<8>())))
    }

    /// Refuses another log than the noted one. If there is a permit, it notes this log and uses the permit up.
    /// That also completes a start that was cut short after it had created the log.
    pub async fn settle(self, log: &Log) -> Result<()> {
        let noted = self.origin()?;
        expect_origin(log, noted)?;
        if !self.has_permit() {
            return Ok(());
        }
        let failed = |error| Error::io(&self.path, &error);
        if noted.is_none() {
            // This never replaces a file. So even where locks do not work, only one log gets past here.
            let line = format!("{}\n", log.origin());
            WriteOptions::default().write(&self.path.join(ORIGIN), line.as_bytes()).map_err(failed)?;
        }
        self.keep_recovery_key(log).await?;
        fs::remove_file(self.path.join(PERMIT)).and_then(|()| sync_folder(&self.path)).map_err(failed)
    }

    /// Gives this log's draft its name. Any other is of a log that was never served, and is removed.
    async fn keep_recovery_key(&self, log: &Log) -> Result<()> {
        let keys = log.keys().await?;
        let failed = |error| Error::io(&self.path, &error);
        for entry in fs::read_dir(&self.path).map_err(failed)? {
            let entry = entry.map_err(failed)?;
            if !entry.file_name().to_string_lossy().starts_with(DRAFT_PREFIX) {
                continue;
            }
            let draft = entry.path();
            let id = read_key(&draft)?.public().id();
            if !keys.latest().recovery.iter().any(|key| key.id() == id) {
                fs::remove_file(&draft).map_err(failed)?;
            } else if !self.has_recovery_key() {
                let kept = self.path.join(RECOVERY_FILE);
                fs::rename(&draft, &kept).map_err(failed)?;
                tracing::warn!("move the recovery key {} to another machine", kept.display());
            }
        }
        Ok(())
    }
}
