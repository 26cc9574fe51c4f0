//! The store's tables, as a list of *steps*. Opening a store takes the steps that it has not taken yet.

use rusqlite::Connection;

use crate::{
    Error, ErrorKind, Result,
    store::{Db, moving::moved_to},
};

/// The schema of release 0.1.0.
const STEP_1: &str = concat!(
    include_str!("step1/log.sql"),
    include_str!("step1/runs.sql"),
    include_str!("step1/anchoring.sql"),
    include_str!("step1/copies.sql"),
    include_str!("step1/maintenance.sql")
);

/// What has been added since, with one file for each subject.
const STEP_2: &str = concat!(
    include_str!("step2/stamps.sql"),
    include_str!("step2/access.sql"),
    include_str!("step2/hub.sql"),
    include_str!("step2/member.sql"),
    include_str!("step2/provenance.sql"),
    include_str!("step2/export.sql"),
    include_str!("step2/copies.sql"),
    include_str!("step2/retention.sql"),
    include_str!("step2/probe.sql"),
    include_str!("step2/maintenance.sql"),
    include_str!("step2/checksums.sql")
);

/// A released step never changes: add another. A new store takes every step too, so its definitions are
/// the same, letter for letter, as those of a migrated one. `check` relies on that.
const STEPS: &[&str] = &[STEP_1, STEP_2];

/// The version of a store that has taken every step.
pub(super) const LATEST: usize = STEPS.len();

/// A commit appends each page that it changes to the WAL, and one event changes about five. With SQLite's own size,
/// which is twice this, that would be 18 KB.
const PAGE_BYTES: usize = 2048;

/// The first version whose rows have checksums.
const CHECKSUMS_SINCE: usize = 2;

/// The version of a store whose log has moved to PostgreSQL. Every release refuses it, in each transaction.
pub(super) const MOVED: usize = 1_000_000;

/// How many steps a store has taken.
pub(super) fn version(connection: &Connection) -> rusqlite::Result<usize> {
    connection.pragma_query_value(None, "user_version", |row| row.get(0))
}

/// Refuses a store that a later release has taken further.
pub(super) fn expect_known(version: usize) -> Result<()> {
    if version <= STEPS.len() {
        return Ok(());
    }
    if version == MOVED {
        return Err(moved_to("PostgreSQL"));
    }
    let message =
        format!("this log's store has version {version}, and this peaklog knows only up to {}", STEPS.len());
    Err(ErrorKind::Usage.error("store_too_new", message).hint("install a later release of peaklog"))
}

impl Db {
    /// Fails if a later release has migrated the store since this process opened it. That is not the
    /// caller's fault, so the error's kind is `Unavailable`.
    pub(in crate::store) fn expect_same_schema(&self) -> Result<()> {
        let version = self.first("PRAGMA user_version", [], |row| Ok(row.get(0)?))?;
        expect_known(version.unwrap_or_default())
            .map_err(|error| Error { kind: ErrorKind::Unavailable, ..error })
    }

    /// Makes this copy refuse all use, from the commit on.
    pub(in crate::store) fn mark_as_moved(&self) -> Result<()> {
        Ok(self.sqlite()?.pragma_update(None, "user_version", MOVED)?)
    }
}

/// Takes the missing steps, all in one transaction. After an error the caller must drop the connection.
pub(super) fn migrate(db: &Db) -> Result<()> {
    let connection = db.sqlite()?;
    let found = version(connection)?;
    expect_known(found)?;
    if found == LATEST {
        return Ok(());
    }
    // This has no effect on a store that has tables already.
    connection.pragma_update(None, "page_size", PAGE_BYTES)?;
    connection.pragma_update(None, "journal_mode", "WAL")?;
    db.execute("BEGIN IMMEDIATE", [])?;
    // Another process may have got there first.
    let found = version(connection)?;
    expect_known(found)?;
    // Checksums take the place of two twin indexes. A table that differs from its twin gets none, so that `check`
    // still finds the damage.
    let mut sound_tables = Vec::new();
    for table in ["runs", "reads"].into_iter().filter(|_| (1..CHECKSUMS_SINCE).contains(&found)) {
        if db.problem_in_table(table)?.is_none() {
            sound_tables.push(table);
        }
    }
    for step in &STEPS[found..] {
        connection.execute_batch(step)?;
    }
    for table in sound_tables {
        db.renew_checksums_where(table, "TRUE", &[])?;
    }
    connection.pragma_update(None, "user_version", LATEST)?;
    // The commit point. A crash before it leaves the store as the earlier release had it.
    db.commit()
}
