//! One pass over the store, and what it has found so far.

use std::fmt::Display;

use peaklog_prover::Hash;

use super::{Checked, Damage, Remedy};
use crate::{
    Error, ErrorKind, Result, chain,
    store::{
        Db,
        custody::{Derived, Table},
    },
};

/// How many findings of one remedy are kept for a table.
const FINDINGS: usize = 10;
/// How a finding of SQLite's own check starts.
pub(super) const SQLITE_REPORTS: &str = "SQLite reports";

pub(super) const UNSCRUBBED: &str =
    "a forget has not finished, so what it destroyed may still lie in the files (peaklog check --repair)";

pub(super) struct Walk<'a> {
    pub db: &'a Db,
    pub derived: Derived<'a>,
    pub found: Checked,
}

/// Whether `stored` is `computed` with some bytes spoilt. No other input gives a hash so like it, so it is
/// the stored hash that is damaged, and not what it was computed from.
pub(super) fn is_spoilt_copy(stored: &Hash, computed: &Hash) -> bool {
    stored.0.iter().zip(&computed.0).filter(|(a, b)| a == b).count() >= 16
}

impl<'a> Walk<'a> {
    pub fn comparing(db: &'a Db) -> Self {
        Self { db, derived: Derived::new(db), found: Checked::default() }
    }

    /// Checks everything.
    pub fn all(mut self) -> Result<Checked> {
        self.attempt("schema", Remedy::Restore, Self::schema)?;
        self.attempt("file", Remedy::Restore, Self::structure)?;
        self.records()?;
        // This part reads the tiles, so it would take their damage for its own.
        if self.found.damage.iter().all(|damage| damage.remedy == Remedy::Forget) {
            self.attempt("anchors", Remedy::Restore, Self::anchors)?;
        }
        if self.found.damage.is_empty() && self.db.scrubbing_owed()?.is_some() {
            self.found.warnings.push(UNSCRUBBED.into());
        }
        Ok(self.found)
    }

    /// Writes anew all that can be derived. Returns the damage that forbids committing it.
    ///
    /// `reader` is a second connection to the same moment. Once SQLite has met a broken page in a transaction
    /// it refuses every write there, so `db` reads nothing before the B-trees are renewed.
    pub fn rebuild(db: &'a Db, reader: &'a Db) -> Result<Vec<Damage>> {
        // The old tiles are the one local witness of what the entries were, so they are heard first.
        let mut walk = Self::comparing(reader);
        walk.attempt("entries", Remedy::Restore, |walk| walk.entries(false))?;
        if !walk.is_in_doubt() {
            walk.db = db;
            walk.attempt("file", Remedy::Restore, |walk| {
                walk.derived = Derived::writing(db)?;
                walk.records()?;
                walk.derived.finish_writing()?;
                for (table, complaint) in db.complaints_by_table()? {
                    walk.note(&table, Remedy::Restore, complaint);
                }
                Ok(())
            })?;
        }
        Ok(walk.found.damage.into_iter().filter(|damage| damage.remedy == Remedy::Restore).collect())
    }

    pub fn note(&mut self, table: &str, remedy: Remedy, message: impl Display) {
        let alike = self.found.damage.iter().filter(|known| known.table == table && known.remedy == remedy);
        let message = match alike.count() {
            ..FINDINGS => message.to_string(),
            FINDINGS => "and more".into(),
            _ => return,
        };
        self.found.damage.push(Damage { table: table.into(), message, remedy });
    }

    /// Runs `step`, and returns whether it came to its end. Being stopped by damage is a finding.
    pub fn attempt(
        &mut self,
        table: &str,
        remedy: Remedy,
        step: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<bool> {
        let Err(error) = step(self) else { return Ok(true) };
        // Under a damaged schema a query fails as a mistyped one would.
        let misdefined = self.found.damage.iter().any(|damage| damage.table == "schema");
        if error.kind != ErrorKind::Invalid && !(misdefined && error.code == "store") {
            return Err(error);
        }
        self.note(table, remedy, error.message.trim_start_matches("the log's store is damaged: "));
        Ok(false)
    }

    /// Whether an entry or an event is damaged, so that nothing can be derived with certainty.
    pub fn is_in_doubt(&self) -> bool {
        self.found.damage.iter().any(|damage| damage.remedy == Remedy::Restore)
    }

    fn schema(&mut self) -> Result<()> {
        for name in self.db.misdefined()? {
            self.note("schema", Remedy::Repair, format_args!("{name} is missing or wrongly defined"));
        }
        Ok(())
    }

    fn structure(&mut self) -> Result<()> {
        let Some(complaint) = self.db.complaint()? else { return Ok(()) };
        let mut complaints = self.db.complaints_by_table()?;
        if complaints.is_empty() {
            complaints.push(("file".into(), complaint));
        }
        for (table, complaint) in complaints {
            self.note(&table, Remedy::Repair, format_args!("{SQLITE_REPORTS}: {complaint}"));
        }
        Ok(())
    }

    fn anchors(&mut self) -> Result<()> {
        for fault in chain::check_store(self.db, self.db.entry(0)?.0.commitment)? {
            self.note("anchors", Remedy::Restore, fault);
        }
        Ok(())
    }

    fn records(&mut self) -> Result<()> {
        // A run's events are checked against the capsules that this index finds.
        if self.attempt("entries", Remedy::Restore, |walk| walk.entries(!walk.db.is_mirror()?))?
            && self.compare(Table::Capsules)?
            && self.attempt("events", Remedy::Restore, Self::runs)?
        {
            for table in [Table::Tiles, Table::Digests, Table::RetryKeys, Table::Marks, Table::Reads] {
                self.compare(table)?;
            }
        }
        Ok(())
    }

    /// Returns whether `table` can be relied on.
    fn compare(&mut self, table: Table) -> Result<bool> {
        if self.is_in_doubt() || self.derived.writes() {
            return Ok(!self.is_in_doubt());
        }
        self.attempt(table.name(), Remedy::Repair, |walk| {
            if walk.derived.matches(table)? {
                return Ok(());
            }
            Err(Error::damaged("its rows are not those that the entries and events give"))
        })
    }
}
