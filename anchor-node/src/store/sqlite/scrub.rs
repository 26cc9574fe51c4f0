//! Scrubbing: removing the stale copies of destroyed secrets from the store's files, while others write.
//!
//! With `secure_delete`, SQLite zeroes a row where it last lay, and each page that a B-tree gives up. So a stale
//! copy can be in only three places: the WAL, a page from which the row was moved when its B-tree was
//! *rebalanced*, and, if the row's key is the secret, a page above the leaves.
//!
//! | Table | Its secrets | Why no copy stays in its pages |
//! |---|---|---|
//! | `salts`, `entries` | Salts, digests, nonces | No row is ever moved |
//! | `digests` | The first bytes of digests, in its keys | It is [rewritten](super::rewrite) |
//! | `holds` | Names | It is small, and is emptied and filled again |
//!
//! The first line is a rule for all code that writes to those two tables: **append rows in the order of their
//! keys, never delete one, and never make one longer.** A row that does not fit at the end of a table gets a new
//! page of its own (`balance_quick` in SQLite's `btree.c`), and an update rebalances only a page that overflows
//! (`sqlite3BtreeInsert`). A delete would merge pages, so a destroyed secret leaves its row behind, set to NULL.

use crate::{
    Result,
    store::{Stale, Store},
};

impl Store {
    /// Removes all stale copies that have been noted, and then the notes. The caller holds the lock `upkeep`.
    pub fn scrub(&self) -> Result<()> {
        let stale = self.read_now(|db| db.stale_places())?;
        if stale.is_empty() {
            return Ok(());
        }
        if let Some(file) = self.file() {
            for place in &stale {
                match place {
                    Stale::Anywhere => self.vacuum()?,
                    Stale::Wal => {}
                    Stale::Digests => file.rewrite_digests()?,
                    Stale::Entries => file.rewrite_entries()?,
                }
            }
            self.empty_wal_after_readers()?;
        }
        // SQLite does not sync a WAL that it has truncated, but this commit does.
        self.write_alone(|db| db.note_scrubbed().map(|()| true))
    }

    /// Removes the stale copies of what retention destroys: salts, and the names in released holds. The caller
    /// must commit something afterwards, which syncs the emptied WAL.
    pub fn wipe_salts(&self) -> Result<()> {
        let Some(file) = self.file() else { return Ok(()) };
        file.connect_to_write()?.sqlite()?.execute_batch(
            "BEGIN IMMEDIATE;
             CREATE TEMP TABLE kept AS SELECT * FROM holds;
             DELETE FROM holds;
             INSERT INTO holds SELECT * FROM kept;
             COMMIT",
        )?;
        self.empty_wal_after_readers()
    }
}
