//! Where in PostgreSQL a log lies. A folder says so in `store.toml`, which holds no secret.

use std::{
    env, fs, io,
    path::{Path, PathBuf},
};

use peaklog_prover::Hash;
use serde::{Deserialize, Serialize};

use super::seen;
use crate::{
    Error, ErrorKind, Result,
    sys::fs::{WriteOptions, sync_folder},
};

const FILE: &str = "store.toml";
const SCHEMA_VARIABLE: &str = "PEAKLOG_DATABASE_SCHEMA";
const DEFAULT_SCHEMA: &str = "peaklog";
/// PostgreSQL cuts names at 63 bytes, and a tenant's has 17 more than its hub's.
const MAX_HOME_BYTES: usize = 40;
const HEADING: &str = "# This log lies in the PostgreSQL database that PEAKLOG_DATABASE_URL names.\n";

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(in crate::store) struct Place {
    pub origin: Hash,
    /// The log's own schema, or for a tenant its hub's.
    pub(super) home: String,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_tenant: bool,
    /// While this folder moves the log to SQLite: a random name for that move, which the database has too.
    pub leaving: Option<String>,
}

fn check_home(name: String) -> Result<String> {
    let is_allowed = |byte: u8| byte.is_ascii_lowercase() || byte.is_ascii_digit() || byte == b'_';
    if (1..=MAX_HOME_BYTES).contains(&name.len()) && name.bytes().all(is_allowed) {
        return Ok(name);
    }
    let message = format!("the name of a log's schema has 1 to {MAX_HOME_BYTES} of a-z 0-9 _");
    Err(ErrorKind::Usage.error("bad_settings", message))
}

impl Place {
    /// The place that the environment names for a log that is no tenant.
    pub fn of_log(origin: Hash) -> Result<Self> {
        let name = env::var_os(SCHEMA_VARIABLE).filter(|name| !name.is_empty());
        let home = name.map_or(DEFAULT_SCHEMA.into(), |name| name.to_string_lossy().into_owned());
        let home = check_home(home).map_err(|error| error.within(SCHEMA_VARIABLE))?;
        Ok(Self { origin, home, is_tenant: false, leaving: None })
    }

    /// The place for a new log, or with `hub_dir` for a tenant of the hub in that folder.
    pub fn of_new(origin: Hash, hub_dir: Option<&Path>) -> Result<Self> {
        let Some(hub_dir) = hub_dir else { return Self::of_log(origin) };
        let hub = Self::load(hub_dir)?.map_or_else(|| Self::of_log(origin), Ok)?;
        Ok(Self { origin, home: hub.home, is_tenant: true, leaving: None })
    }

    pub fn file_in(dir: &Path) -> PathBuf {
        dir.join(FILE)
    }

    pub fn load(dir: &Path) -> Result<Option<Self>> {
        let path = Self::file_in(dir);
        let bytes = match fs::read(&path) {
            Err(error) if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) => {
                return Ok(None);
            }
            bytes => bytes.map_err(|error| Error::io(&path, &error))?,
        };
        let place: Self = toml::from_str(&encoding_rs::UTF_8.decode(&bytes).0).map_err(|error| {
            ErrorKind::Usage.error("bad_settings", error.message()).within(path.display())
        })?;
        let home = check_home(place.home).map_err(|error| error.within(path.display()))?;
        Ok(Some(Self { home, ..place }))
    }

    pub fn save(&self, dir: &Path) -> Result<()> {
        let path = Self::file_in(dir);
        let text = HEADING.to_owned() + &toml::to_string(self).map_err(Error::damaged)?;
        WriteOptions::default()
            .replace(true)
            .write(&path, text.as_bytes())
            .map_err(|error| Error::io(&path, &error))
    }

    /// Makes the folder forget the database.
    pub fn remove_from(dir: &Path) -> Result<()> {
        for name in [seen::FILE, FILE] {
            match fs::remove_file(dir.join(name)) {
                Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(Error::io(dir, &error)),
                _ => {}
            }
        }
        sync_folder(dir).map_err(|error| Error::io(dir, &error))
    }

    /// The name of the log's schema.
    pub(super) fn schema(&self) -> String {
        if self.is_tenant { self.tenant_schema(self.origin) } else { self.home.clone() }
    }

    pub(super) fn tenant_schema(&self, origin: Hash) -> String {
        format!("{}_{}", self.home, &origin.to_string()[2..18])
    }

    /// The home's table of logs, as SQL names it.
    pub(super) fn stores(&self) -> String {
        format!("\"{}\".stores", self.home)
    }
}
