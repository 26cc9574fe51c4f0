//! Giving a table new pages, in short transactions. All its old pages are freed, and so zeroed.
//!
//! ```text
//! copy the rows into a spare table ─► swap the two tables' B-trees ─► empty the spare ─► drop it
//! ```
//!
//! Others may add rows at the table's end meanwhile. Nothing may change or delete a row, which the lock `upkeep`
//! sees to. The table has the same rows at every commit, so its indexes stay valid, and a crash loses nothing.

use std::{
    thread,
    time::{Duration, Instant},
};

use super::Source;
use crate::{Result, store::Db};

/// A transaction takes no further step after this long.
const TRANSACTION_TIME: Duration = Duration::from_millis(10);
/// How many rows one step copies or deletes.
const ROWS_PER_STEP: usize = 512;

/// A table that can be rewritten.
#[derive(Clone, Copy)]
struct Rewrite {
    table: &'static str,
    /// Reads the key below which no row can be added any more.
    settled: fn(&Db) -> Result<i64>,
}

const DIGESTS: Rewrite = Rewrite { table: "digests", settled: Db::first_key_of_last_span };
const ENTRIES: Rewrite = Rewrite { table: "entries", settled: |db| Ok(db.size()? as i64) };

impl Source {
    pub(super) fn rewrite_digests(&self) -> Result<()> {
        DIGESTS.run(&self.connect_to_write()?)
    }

    pub(super) fn rewrite_entries(&self) -> Result<()> {
        ENTRIES.run(&self.connect_to_write()?)
    }
}

impl Db {
    /// In a copy of the store, drops what a rewrite that was under way had made.
    pub(super) fn drop_spare_tables(&self) -> Result<()> {
        for rewrite in [DIGESTS, ENTRIES] {
            self.sqlite()?.execute_batch(&format!("DROP TABLE IF EXISTS {}", rewrite.spare()))?;
        }
        Ok(())
    }

    /// Repeats `step` until it returns true. After each transaction, other writers get as long as that took.
    fn in_short_transactions(&self, mut step: impl FnMut() -> Result<bool>) -> Result<()> {
        let mut is_done = false;
        while !is_done {
            self.execute("BEGIN IMMEDIATE", [])?;
            self.expect_same_schema()?;
            let started = Instant::now();
            while !is_done && started.elapsed() < TRANSACTION_TIME {
                is_done = step()?;
            }
            self.execute("COMMIT", [])?;
            thread::sleep(started.elapsed());
        }
        Ok(())
    }
}

impl Rewrite {
    fn spare(self) -> String {
        format!("spare_{}", self.table)
    }

    fn run(self, db: &Db) -> Result<()> {
        // A spare table that a crash has left may hold rows that were destroyed since.
        db.in_short_transactions(|| self.shrink_spare(db))?;
        let sql = "SELECT replace(sql, 'CREATE TABLE ' || ?1, 'CREATE TABLE ' || ?2) FROM sqlite_schema WHERE name = ?1";
        let definition: String = db.sqlite()?.query_row(sql, (self.table, self.spare()), |row| row.get(0))?;
        db.sqlite()?.execute_batch(&definition)?;
        db.in_short_transactions(|| self.copy_or_swap(db))?;
        db.in_short_transactions(|| self.shrink_spare(db))
    }

    /// Copies the next rows. After the last ones it swaps the B-trees, and returns true.
    fn copy_or_swap(self, db: &Db) -> Result<bool> {
        let table = self.table;
        let spare = self.spare();
        let last = format!("SELECT rowid + 1 FROM {spare} ORDER BY rowid DESC LIMIT 1");
        let next: i64 = db.first(&last, [], |row| Ok(row.get(0)?))?.unwrap_or(i64::MIN);
        let copy = format!("INSERT INTO {spare} SELECT * FROM {table} WHERE rowid >= ?1");
        let copy_settled = format!("{copy} AND rowid < ?2 ORDER BY rowid LIMIT {ROWS_PER_STEP}");
        if db.execute(&copy_settled, [next, (self.settled)(db)?])? > 0 {
            return Ok(false);
        }
        db.execute(&format!("{copy} ORDER BY rowid"), [next])?;

        // Renaming the tables would change their definitions, and leave the indexes with the old one.
        let both = format!("name IN ('{table}', '{spare}')");
        let sum = db.number(&format!("SELECT sum(rootpage) FROM sqlite_schema WHERE {both}"), [])?;
        // A new version makes every other connection read the schema again.
        let version = db.number("PRAGMA schema_version", [])? + 1;
        db.sqlite()?.execute_batch(&format!(
            "PRAGMA writable_schema = ON;
             UPDATE sqlite_schema SET rootpage = {sum} - rootpage WHERE {both};
             PRAGMA schema_version = {version};
             PRAGMA writable_schema = RESET"
        ))?;
        db.sqlite()?.flush_prepared_statement_cache();
        Ok(true)
    }

    /// Deletes some rows of the spare table, or drops it once it is empty. Returns whether it is gone.
    fn shrink_spare(self, db: &Db) -> Result<bool> {
        let spare = self.spare();
        if db.number("SELECT count(*) FROM sqlite_schema WHERE name = ?", [&spare])? == 0 {
            return Ok(true);
        }
        let delete = format!(
            "DELETE FROM {spare} WHERE rowid <=
             (SELECT max(id) FROM (SELECT rowid AS id FROM {spare} ORDER BY rowid LIMIT {ROWS_PER_STEP}))"
        );
        if db.execute(&delete, [])? > 0 {
            return Ok(false);
        }
        db.sqlite()?.execute_batch(&format!("DROP TABLE {spare}"))?;
        Ok(true)
    }
}
