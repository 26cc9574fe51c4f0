//! The backups that were made or begun, so that forgetting can name those that hold what it destroys.

use jiff::Timestamp;
use rusqlite::params;

use crate::{
    Result,
    store::{Db, connection::upsert, time},
};

/// How much of the log a backup holds.
#[derive(Clone, Copy)]
pub(crate) struct Extent {
    pub entries: u64,
    /// The id of its last event.
    pub event: u64,
}

/// A backup that has begun and not ended.
pub(crate) struct Draft {
    /// The file that is being written.
    pub file: String,
    /// The name that it gets in the end.
    pub path: String,
    pub started: Timestamp,
}

impl Db {
    pub fn extent(&self) -> Result<Extent> {
        Ok(Extent {
            entries: self.size()?,
            event: self.number("SELECT coalesce(max(id), 0) FROM events", [])?,
        })
    }

    /// Notes a finished backup, in place of any earlier one at the same path.
    pub fn note_backup(&self, path: &str, made: Timestamp, extent: Extent) -> Result<()> {
        let sql = upsert("backups", &["path"], &["made", "entries", "event"]);
        self.execute(&sql, params![path, made.as_microsecond(), extent.entries, extent.event])?;
        Ok(())
    }

    /// Notes that a backup for `path` is about to be written to the file `draft`.
    pub fn note_draft(&self, draft: &str, path: &str, started: Timestamp) -> Result<()> {
        let sql = upsert("backup_drafts", &["draft"], &["path", "started"]);
        self.execute(&sql, params![draft, path, started.as_microsecond()])?;
        Ok(())
    }

    pub fn drop_draft(&self, draft: &str) -> Result<()> {
        self.execute("DELETE FROM backup_drafts WHERE draft = ?", [draft])?;
        Ok(())
    }

    /// The backups that are under way or were killed. The oldest comes first.
    pub fn drafts(&self) -> Result<Vec<Draft>> {
        self.all("SELECT draft, path, started FROM backup_drafts ORDER BY started", [], |row| {
            let started = time(row, 2)?;
            Ok(Draft { file: row.get(0)?, path: row.get(1)?, started })
        })
    }

    /// The path and time of each backup that has entry `position` or the event with the id `event`, or was
    /// made no later than `before`. The oldest comes first.
    pub fn backups_holding(
        &self,
        position: Option<u64>,
        event: Option<i64>,
        before: Option<Timestamp>,
    ) -> Result<Vec<(String, Timestamp)>> {
        let sql = "SELECT path, made FROM backups WHERE entries > ? OR event >= ? OR made <= ? ORDER BY made";
        self.all(sql, params![position, event, before.map(Timestamp::as_microsecond)], |row| {
            Ok((row.get(0)?, time(row, 1)?))
        })
    }
}
