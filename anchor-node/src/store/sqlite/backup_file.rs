//! A backup's file: a copy of the store with one more table, for the keys and settings in the log's folder.

use std::{fs::File, io::Read, path::Path};

use peaklog_prover::Algorithm;
use rusqlite::{
    params,
    types::{ToSqlOutput, ValueRef},
};
use secrecy::zeroize::Zeroizing;

use super::schema;
use crate::{
    Error, ErrorKind, Result,
    store::{Db, Store, copy::copy_rows},
};

/// The keys and settings that a backup holds, each by its path in the log's folder.
pub(crate) type BackupFiles = Vec<(String, Zeroizing<Vec<u8>>)>;

/// What a backup has in the header field that SQLite leaves to applications.
const APPLICATION_ID: [u8; 4] = *b"PkBk";

fn checksum(name: &str, content: &[u8]) -> [u8; 32] {
    Algorithm::Blake3.hash(&[name.as_bytes(), &[0], content]).0
}

impl Store {
    /// Copies one snapshot into the empty file at `path`. No deleted row goes along.
    pub fn copy_to(&self, path: &Path) -> Result<()> {
        let Some(file) = self.file() else {
            self.inspect(|from| Self::fill_file(path, |to| copy_rows(from, to)))?;
            // A backup is one file, with no WAL beside it.
            return Ok(Db::connect(path)?.sqlite()?.pragma_update(None, "journal_mode", "DELETE")?);
        };
        let name = ValueRef::Text(path.as_os_str().as_encoded_bytes());
        let db = file.connect()?;
        db.sqlite()?.execute("VACUUM INTO ?", [ToSqlOutput::Borrowed(name)])?;
        db.drain_after_long_read();
        file.expect_unchanged()
    }

    /// Takes the files out of a backup's copy at `path`, which leaves a store.
    pub fn unpack(path: &Path) -> Result<BackupFiles> {
        let db = Db::connect(path)?;
        let files = db.all("SELECT name, content, checksum FROM luggage", [], |row| {
            let name: String = row.get(0)?;
            let content: Zeroizing<Vec<u8>> = Zeroizing::new(row.get(1)?);
            if checksum(&name, &content) != row.get::<_, [u8; 32]>(2)? {
                return Err(Error::damaged("a key or the settings do not match their checksum"));
            }
            Ok((name, content))
        })?;
        db.sqlite()?
            .execute_batch("DROP TABLE luggage; PRAGMA application_id = 0; PRAGMA journal_mode = WAL")?;
        Ok(files)
    }

    /// Refuses a file that is no backup, or a later release's, going by its header.
    pub fn expect_backup(path: &Path) -> Result<()> {
        // SQLite's header has the user version at byte 60, and the application id at byte 68.
        let mut header = [0; 72];
        let read = File::open(path).and_then(|mut file| file.read(&mut header));
        read.map_err(|error| Error::io(path, &error))?;
        if header.starts_with(b"SQLite format 3\0") && header.ends_with(&APPLICATION_ID) {
            let user_version = u32::from_be_bytes([header[60], header[61], header[62], header[63]]);
            return schema::expect_known(user_version as usize).map_err(|error| error.within(path.display()));
        }
        Err(ErrorKind::Usage
            .error("not_a_backup", format!("{} was not made by peaklog backup", path.display())))
    }
}

impl Db {
    /// Turns a copy of the store into a backup, by adding `files` and marking its header.
    pub fn pack(&self, files: &BackupFiles) -> Result<()> {
        self.drop_spare_tables()?;
        self.sqlite()?
            .execute_batch("CREATE TABLE luggage (name TEXT, content BLOB, checksum BLOB) STRICT")?;
        for (name, content) in files {
            self.execute(
                "INSERT INTO luggage VALUES (?, ?, ?)",
                params![name, **content, checksum(name, content)],
            )?;
        }
        Ok(self.sqlite()?.pragma_update(None, "application_id", i32::from_be_bytes(APPLICATION_ID))?)
    }
}
