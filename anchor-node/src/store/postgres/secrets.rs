//! Signing keys and other secrets that every node needs. They lie in the database, wrapped under the *store's
//! secret*, which does not: it is in the folder's `store.key`, or in `PEAKLOG_STORE_KEY`.
//!
//! Either may hold several secrets, apart by white space. The log's row in `stores` says which is in force.

use std::{
    fs, io,
    path::{Path, PathBuf},
};

use alloy::hex;
use peaklog_prover::{Hash, Hex};
use rusqlite::params;
use secrecy::{ExposeSecret, zeroize::Zeroizing};

use super::{Place, driver::cipher};
use crate::{
    Cause, Error, ErrorKind, Result,
    store::{BackupFiles, Db, connection::upsert},
    sys::{fs::WriteOptions, random::Random, secret},
};

const FILE: &str = "store.key";
const VARIABLE: &str = "PEAKLOG_STORE_KEY";

/// The secret under which a log's secrets are wrapped in PostgreSQL.
#[derive(Clone)]
pub(crate) struct StoreSecret(Zeroizing<[u8; 32]>);

fn lacking(message: &str) -> Error {
    let hint = format!("copy {FILE} from another node's folder, or set {VARIABLE}");
    ErrorKind::Unavailable.error("no_store_key", message).hint(hint)
}

impl StoreSecret {
    pub fn generate() -> Result<Self> {
        Ok(Self(Zeroizing::new(Random::new()?.bytes().0)))
    }

    /// The folder that has the secret of the log in `dir`. A tenant's folder is `logs/NAME` in its hub's.
    pub(super) fn folder_for(dir: &Path, place: &Place) -> PathBuf {
        if place.is_tenant { dir.join("../..") } else { dir.into() }
    }

    fn parse(text: &str, source: &str) -> Result<Vec<Self>> {
        let bad = |_| {
            let message = format!("{source} is not the store's secret, which is 64 hex digits");
            ErrorKind::Usage.error("bad_store_key", message)
        };
        text.split_whitespace()
            .map(|word| Ok(Self(hex::decode_to_array(word).map_err(bad)?.into())))
            .collect()
    }

    /// The secrets in a file.
    pub fn read(path: &Path) -> Result<Vec<Self>> {
        let text = secret::read(path).map_err(|error| Error::io(path, &error))?;
        Self::parse(text.expose_secret(), &path.display().to_string())
    }

    fn in_folder(dir: &Path) -> Result<Vec<Self>> {
        let path = dir.join(FILE);
        if path.exists() { Self::read(&path) } else { Ok(Vec::new()) }
    }

    fn in_environment() -> Result<Vec<Self>> {
        secret::variable(VARIABLE)?.map_or(Ok(Vec::new()), |text| Self::parse(text.expose_secret(), VARIABLE))
    }

    /// All that this process has. They are read each time, so a new one needs no restart.
    fn all_in(dir: &Path) -> Result<Vec<Self>> {
        Ok([Self::in_environment()?, Self::in_folder(dir)?].concat())
    }

    pub(super) fn first_in(dir: &Path) -> Result<Self> {
        Self::all_in(dir)?.into_iter().next().ok_or_else(|| lacking("the store's secret is missing"))
    }

    /// Makes a secret in `dir`, unless this process has one.
    pub(in crate::store) fn provide_in(dir: &Path) -> Result<()> {
        if Self::all_in(dir)?.is_empty() { Self::generate()?.add_to(dir) } else { Ok(()) }
    }

    /// Puts this secret first in the folder's file, before those that it has. One that the environment
    /// gives is not written.
    pub fn add_to(&self, dir: &Path) -> Result<()> {
        if self.is_in_environment()? {
            return Ok(());
        }
        Self::write(dir, &[vec![self.clone()], Self::in_folder(dir)?].concat())
    }

    /// Takes every other secret out of the folder's file.
    pub fn keep_alone_in(&self, dir: &Path) -> Result<()> {
        if !self.is_in_environment()? {
            return Self::write(dir, std::slice::from_ref(self));
        }
        match fs::remove_file(dir.join(FILE)) {
            Err(error) if error.kind() != io::ErrorKind::NotFound => Err(Error::io(dir, &error)),
            _ => Ok(()),
        }
    }

    pub fn is_in_environment(&self) -> Result<bool> {
        Ok(Self::in_environment()?.iter().any(|other| other.id() == self.id()))
    }

    fn write(dir: &Path, secrets: &[Self]) -> Result<()> {
        let path = dir.join(FILE);
        let text: String = secrets.iter().map(|secret| hex::encode(*secret.0) + "\n").collect();
        let options = WriteOptions::default().private().replace(true);
        options.write(&path, Zeroizing::new(text).as_bytes()).map_err(|error| Error::io(&path, &error))
    }

    /// A name for it that gives nothing away.
    pub(super) fn id(&self) -> Hash {
        Hex(blake3::derive_key("peaklog store secret id", &*self.0))
    }
}

/// What a wrapped secret is tied to, so that it cannot stand in for another: its log and its name.
fn context(place: &Place, name: &str) -> Vec<u8> {
    [&place.origin.0, name.as_bytes()].concat()
}

/// A secret's name is that of the file which would hold it in the folder of a log in SQLite.
impl Db {
    fn place(&self) -> Result<&Place> {
        let session = self
            .session()
            .ok_or(ErrorKind::Usage.error(Cause::StoreFailed, "this needs a log in PostgreSQL"))?;
        Ok(&session.database.place)
    }

    fn secret_in_force(&self) -> Result<StoreSecret> {
        let place = self.place()?;
        let sql = format!("SELECT secret FROM {} WHERE name = ?", place.stores());
        let id = self.first(&sql, [place.schema()], |row| Ok(Hex(row.get(0)?)))?;
        let known = self
            .session()
            .map_or(Ok(Vec::new()), |session| StoreSecret::all_in(&session.database.secret_dir))?;
        let message = if known.is_empty() {
            "the store's secret is missing"
        } else {
            "the store's secret here is not the one under which the log's keys are wrapped"
        };
        known.into_iter().find(|secret| Some(secret.id()) == id).ok_or_else(|| lacking(message))
    }

    /// Fails if the store is PostgreSQL, and this process cannot unwrap its secrets.
    pub fn expect_store_secret(&self) -> Result<()> {
        if self.is_shared() { self.secret_in_force().map(|_| ()) } else { Ok(()) }
    }

    /// The secret with this name. SQLite has none.
    pub fn secret(&self, name: &str) -> Result<Option<Zeroizing<Vec<u8>>>> {
        if !self.is_shared() {
            return Ok(None);
        }
        let wrapped: Option<Vec<u8>> =
            self.first("SELECT wrapped FROM secrets WHERE name = ?", [name], |row| Ok(row.get(0)?))?;
        let Some(wrapped) = wrapped else { return Ok(None) };
        let plain = cipher::unwrap(&self.secret_in_force()?.0, &context(self.place()?, name), &wrapped);
        plain.map(Some).ok_or_else(|| Error::damaged(format_args!("the secret {name} cannot be unwrapped")))
    }

    /// The names of all secrets. SQLite has none.
    pub fn secret_names(&self) -> Result<Vec<String>> {
        if !self.is_shared() {
            return Ok(Vec::new());
        }
        self.all("SELECT name FROM secrets ORDER BY name", [], |row| Ok(row.get(0)?))
    }

    /// Every secret, by its name.
    pub fn secrets(&self) -> Result<BackupFiles> {
        let mut secrets = BackupFiles::new();
        for name in self.secret_names()? {
            secrets.extend(self.secret(&name)?.map(|secret| (name, secret)));
        }
        Ok(secrets)
    }

    /// Stores a secret in PostgreSQL, in place of any with the same name.
    pub fn put_secret(&self, name: &str, plain: &[u8]) -> Result<()> {
        let nonce = Random::new()?.bytes().0;
        let wrapped = cipher::wrap(&self.secret_in_force()?.0, nonce, &context(self.place()?, name), plain);
        self.execute(&upsert("secrets", &["name"], &["wrapped"]), params![name, wrapped]).map(|_| ())
    }

    pub fn remove_secret(&self, name: &str) -> Result<()> {
        if self.is_shared() {
            self.execute("DELETE FROM secrets WHERE name = ?", [name])?;
        }
        Ok(())
    }

    /// Wraps every secret under `new`, which this process must be able to find. If the secret in force is
    /// lost and `may_drop` is set, they are deleted instead, and the result is true.
    pub fn rewrap_secrets(&self, new: &StoreSecret, may_drop: bool) -> Result<bool> {
        let place = self.place()?;
        let drops = may_drop && self.secret_in_force().is_err();
        let secrets = if drops { BackupFiles::new() } else { self.secrets()? };
        self.execute("DELETE FROM secrets", [])?;
        let sql = format!("UPDATE {} SET secret = ? WHERE name = ?", place.stores());
        self.execute(&sql, params![new.id().0, place.schema()])?;
        for (name, plain) in &secrets {
            self.put_secret(name, plain)?;
        }
        Ok(drops)
    }
}
