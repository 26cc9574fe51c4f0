//! What a mirror and an archive keep.

use peaklog_prover::{Checkpoint, Envelope, Signed};
use rusqlite::params;

use crate::{
    Error, ErrorKind, Result,
    store::{Db, cache::Number, connection::upsert},
};

impl Db {
    /// Whether this store is a copy of another's entries, with no keys, events or stamped digests.
    pub fn is_mirror(&self) -> Result<bool> {
        Ok(self.mirrored_size()?.is_some())
    }

    /// In a mirror's store, the checkpoint that it copied last.
    pub fn mirrored_checkpoint(&self) -> Result<Option<Signed<Checkpoint>>> {
        self.first("SELECT checkpoint FROM mirrored", [], |row| {
            Envelope::parse(&row.get::<_, String>(0)?).and_then(Signed::open).map_err(Error::damaged)
        })
    }

    /// Lets a mirror grow to the size of `checkpoint`. Append the entries in the same transaction.
    pub fn set_mirrored_checkpoint(&self, checkpoint: &Signed<Checkpoint>) -> Result<()> {
        let values = params![0, checkpoint.size, checkpoint.envelope().canonical()];
        self.execute(&upsert("mirrored", &["id"], &["size", "checkpoint"]), values)?;
        Ok(())
    }

    /// Refuses to let a mirror grow to `size` entries, unless the checkpoint that it copied covers them.
    pub(super) fn expect_mirror_covers(&self, size: u64) -> Result<()> {
        if self.mirrored_size()?.is_some_and(|copied| size > copied) {
            let error = ErrorKind::Usage.error("is_mirror", "this is a mirror, which records nothing itself");
            return Err(error.hint("write to the node that it copies"));
        }
        Ok(())
    }

    fn mirrored_size(&self) -> Result<Option<u64>> {
        self.cached_number(Number::MirroredSize, "SELECT size FROM mirrored")
    }

    /// While the archive cannot be written: since when and why, in words.
    pub fn archive_trouble(&self) -> Result<Option<String>> {
        self.first("SELECT since, message FROM archive_trouble", [], |row| {
            let since: String = row.get(0)?;
            let message: String = row.get(1)?;
            Ok(format!("the archive has not been written since {since}: {message}"))
        })
    }

    /// Records how the last try at writing the archive ended.
    pub fn set_archive_trouble(&self, message: Option<&str>) -> Result<()> {
        let Some(message) = message else {
            self.execute("DELETE FROM archive_trouble", [])?;
            return Ok(());
        };
        let sql = "INSERT INTO archive_trouble VALUES (0, ?, ?) ON CONFLICT (id) DO UPDATE SET message = excluded.message";
        self.execute(sql, [&format!("{:.0}", self.now()), message])?;
        Ok(())
    }
}
