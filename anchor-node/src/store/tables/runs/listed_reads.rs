//! Reads of which nothing is known but that a manifest lists them.

use rusqlite::params;

use super::NewRead;
use crate::{
    Result,
    store::{Db, TreeId},
};

impl Db {
    /// Notes such a read. It gets no moments, so it counts over the widest span that its run's events allow.
    pub fn add_listed_read(&self, run: TreeId, read: &NewRead) -> Result<()> {
        let NewRead { fingerprint, text, path, commit, digest } = read;
        let sql = "INSERT INTO reads (run, fingerprint, read, path, commit_name, digest, after, first, last, listed)
                   VALUES (?1, ?2, ?3, ?4, ?5, ?6, 0, 0, 0, 1) ON CONFLICT (run, fingerprint) DO NOTHING";
        self.execute(sql, params![run.0, fingerprint.0, text, path, commit, digest])?;
        Ok(())
    }
}
