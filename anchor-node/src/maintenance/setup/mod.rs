//! Setting a log up as a container's start does: with nobody watching, and again at every start.
//!
//! A volume that failed to mount looks exactly like a new one, and so does the wrong database. So an empty
//! store is never a reason to create a log. That takes a *permit*, which creating uses up: see `folder.rs`.
//!
//! ```text
//! a log in the store? ─ yes ─► the expected one? ─ yes ─────────────────────► configure ─► serve
//!         │ no                        └ no ─► refuse                              ▲
//!         ▼                                                                       │
//! a permit, and no sign of an earlier log? ─ yes ─► create, and use the permit up ┘
//!         └ no ─► refuse
//! ```

mod anchor;
mod configure;
mod folder;

use std::path::{Path, PathBuf};

pub use anchor::AnchorSetup;
pub use configure::{FirstToken, SettingsText};
use folder::SetupFolder;
use peaklog_prover::Hash;

use super::RetentionPeriod;
use crate::{Error, ErrorKind, Log, NewLog, Result, StoreKind, store::Store};

/// What a start is to find or make.
#[derive(Default)]
#[non_exhaustive]
pub struct Setup {
    /// The folder that holds the permit, and gets the recovery key and a note of the origin.
    pub folder: Option<PathBuf>,
    /// The origin that the log must have.
    pub origin: Option<Hash>,
    /// Choices for the log, if one is created. Its `store` also says where to look for one.
    pub new: NewLog,
    /// Tables and keys for `peaklog.toml`.
    pub settings: Option<SettingsText>,
    /// A token to add, unless the log has had it.
    pub first_token: Option<FirstToken>,
    /// The retention period to set, where `Some(None)` turns retention off.
    pub retention: Option<Option<RetentionPeriod>>,
    /// How the log gets its anchors.
    pub anchor: AnchorSetup,
}

impl Setup {
    /// Opens the log in `dir` or in the database, or creates it if that is permitted, and configures it.
    pub async fn open(&self, dir: &Path) -> Result<Log> {
        let folder = self.folder.as_deref().map(SetupFolder::open).transpose()?;
        let log = match self.find(dir)? {
            Some(log) => log,
            None => self.create(dir, folder.as_ref()).await?,
        };
        expect_origin(&log, self.origin)?;
        if let Some(folder) = folder {
            // The commit point. Until the origin is noted and the permit is gone, nobody has served this log.
            folder.settle(&log).await?;
        }
        self.configure(&log).await?;
        Ok(log)
    }

    fn find(&self, dir: &Path) -> Result<Option<Log>> {
        let wants_database = self.new.store == StoreKind::Postgres;
        if !Store::exists_in(dir) {
            return if wants_database { Log::attach(dir) } else { Ok(None) };
        }
        let log = Log::open(dir)?;
        if wants_database && !log.store.is_shared() {
            let message = format!("a database is named, but {} holds a log in SQLite", dir.display());
            return Err(ErrorKind::Usage
                .error("other_log", message)
                .hint("peaklog store move, or use an empty folder"));
        }
        Ok(Some(log))
    }

    async fn create(&self, dir: &Path, folder: Option<&SetupFolder>) -> Result<Log> {
        let place = match self.new.store {
            StoreKind::Postgres => "the database".into(),
            StoreKind::Sqlite => dir.display().to_string(),
        };
        let noted = folder.map(SetupFolder::origin).transpose()?.flatten();
        if let Some(origin) = self.origin.or(noted) {
            return Err(log_missing(&place, &format!("the log {origin} should be there")));
        }
        if self.anchor.hub_token()?.is_some() {
            return Err(log_missing(&place, "the hub's token was made for a log that exists"));
        }
        if folder.is_some_and(SetupFolder::has_recovery_key) {
            return Err(log_missing(&place, "the set-up folder holds the recovery key of an earlier one"));
        }
        let Some(folder) = folder.filter(|folder| folder.has_permit()) else {
            let message = format!("there is no log in {place}, and no permit to create one");
            let hint = format!(
                "check the mounts and the database's URL; for a first start, put an empty file named {} into the \
                 folder that PEAKLOG_SETUP_DIR names",
                folder::PERMIT
            );
            return Err(ErrorKind::Usage.error("log_missing", message).hint(hint));
        };
        let new = NewLog { recovery_key: Some(folder.draft_of_recovery_key(dir)?), ..self.new.clone() };
        let log = Log::create(dir, &new).await?;
        tracing::info!(origin = %log.origin(), "created a log");
        Ok(log)
    }
}

fn log_missing(place: &str, evidence: &str) -> Error {
    let error = ErrorKind::Usage.error("log_missing", format!("there is no log in {place}, but {evidence}"));
    error.hint(
        "check the mounts and the database's URL, or restore a backup; a new log would be a second history",
    )
}

fn expect_origin(log: &Log, expected: Option<Hash>) -> Result<()> {
    match expected.filter(|expected| *expected != log.origin()) {
        Some(expected) => {
            let message = format!("the store holds the log {}, and not {expected}", log.origin());
            Err(ErrorKind::Usage.error("other_log", message).hint("check the mounts and the database's URL"))
        }
        None => Ok(()),
    }
}
