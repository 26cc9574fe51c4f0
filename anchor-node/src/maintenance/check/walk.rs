//! One pass over the store, and what it has found so far.

use std::fmt::Display;

use peaklog_prover::Hash;

use super::{Checked, Damage, Remedy, repair::MAX_MENDS, retention::Recorded};
use crate::{
    Cause, Error, ErrorKind, Result, anchoring,
    store::{Db, Derived, Flaw, Mend, Store, Table},
};

/// How many findings of one remedy are kept for a table.
const FINDINGS: usize = 10;

pub(super) const UNSCRUBBED: &str = "a forget or a repair has not finished, so secrets that were to go may still lie \
                                     in the store's files (run it again)";

pub(super) struct Walk<'a> {
    pub db: &'a Db,
    /// Takes the rows that follow from the records, to compare them or to write them.
    pub derived: Derived<'a>,
    pub found: Checked,
    /// What the events say of holds and of the retention period.
    pub retention: Recorded,
    /// The part of the damage that the store's own integrity check or a checksum showed.
    pub broken_tables: Vec<Damage>,
    /// Whether SQLite's schema is damaged.
    pub is_misdefined: bool,
    /// The tables that fail SQLite's integrity check.
    pub unsound_tables: Vec<String>,
    /// What is wrong with PostgreSQL's tables and indexes.
    pub flaws: Vec<Flaw>,
    /// Whether a capsule names a run that has no row.
    pub lacks_run: bool,
    /// What would undo the damage to single rows.
    pub mends: Vec<Mend>,
}

/// Whether `stored` is `computed`, or shares at least half of its bytes with it. No other input gives so
/// similar a hash. So if the two differ, the stored hash is damaged, and not what it was computed from.
pub(super) fn is_near_copy(stored: &Hash, computed: &Hash) -> bool {
    stored.0.iter().zip(&computed.0).filter(|(a, b)| a == b).count() >= 16
}

impl<'a> Walk<'a> {
    /// A walk that changes nothing.
    pub fn comparing(db: &'a Db) -> Self {
        Self {
            db,
            derived: Derived::new(db),
            found: Checked::default(),
            retention: Recorded::default(),
            broken_tables: Vec::new(),
            is_misdefined: false,
            unsound_tables: Vec::new(),
            flaws: Vec::new(),
            lacks_run: false,
            mends: Vec::new(),
        }
    }

    /// Checks everything.
    pub fn all(&mut self) -> Result<()> {
        if self.db.is_shared() {
            self.attempt("schema", Remedy::Restore, Self::catalog)?;
            // A query that fails ends the snapshot, and one that lacks its index might take days.
            if !self.found.damage.is_empty() {
                return Ok(());
            }
        } else {
            self.attempt("schema", Remedy::Restore, Self::schema)?;
            self.is_misdefined = !self.found.damage.is_empty();
            self.attempt("file", Remedy::Restore, Self::structure)?;
        }
        self.records()?;
        // Checking the anchors reads the tiles, and checking the heads reads their indexes. So damage there would
        // be reported as damaged anchors or heads.
        if self.found.damage.iter().all(|damage| damage.remedy == Remedy::Forget) {
            self.attempt("anchors", Remedy::Restore, Self::anchors)?;
            self.attempt("heads", Remedy::Restore, Self::heads)?;
        }
        self.attempt("file", Remedy::Repair, Self::checksums)?;
        if self.found.damage.is_empty() && self.db.last_unscrubbed()?.is_some() {
            self.found.warnings.push(UNSCRUBBED.into());
        }
        Ok(())
    }

    /// Writes anew all that can be derived. Returns the damage that forbids committing it.
    ///
    /// `reader` is a second connection to the same moment. Once the store has met a broken page in a transaction
    /// it refuses every write there, so `db` reads nothing before the B-trees are renewed.
    pub fn rebuild(db: &'a Db, reader: &'a Db) -> Result<Vec<Damage>> {
        // The old tiles are the only local evidence of what the entries were, so the entries are compared
        // with them before they are replaced.
        let mut walk = Self::comparing(reader);
        walk.attempt("entries", Remedy::Restore, |walk| walk.entries(false))?;
        if !walk.has_damaged_records() {
            walk.db = db;
            walk.attempt("file", Remedy::Restore, |walk| {
                walk.derived = Derived::writing(db)?;
                walk.records()?;
                walk.derived.finish_writing()?;
                db.renew_checksums()?;
                for (table, problem) in db.integrity_problems_by_table()? {
                    walk.note(&table, Remedy::Restore, problem);
                }
                Ok(())
            })?;
        }
        Ok(walk.found.damage.into_iter().filter(|damage| damage.remedy == Remedy::Restore).collect())
    }

    /// Adds a finding, unless the table has enough of its kind already.
    pub fn note(&mut self, table: &str, remedy: Remedy, message: impl Display) {
        let alike = self.found.damage.iter().filter(|known| known.table == table && known.remedy == remedy);
        let message = match alike.count() {
            ..FINDINGS => message.to_string(),
            FINDINGS => "and more".into(),
            _ => return,
        };
        self.found.damage.push(Damage { table: table.into(), message, remedy });
    }

    /// Makes a mend if this walk writes, and otherwise keeps it for a repair.
    pub fn mend(&mut self, mend: Mend) -> Result<()> {
        if self.derived.writes() {
            return self.db.mend(&mend);
        }
        if self.mends.len() < MAX_MENDS {
            self.mends.push(mend);
        }
        Ok(())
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
        if error.kind != ErrorKind::Invalid && !(self.is_misdefined && error.is(Cause::StoreFailed)) {
            return Err(error);
        }
        self.note(table, remedy, error.reason());
        Ok(false)
    }

    /// Whether an entry or an event is damaged, so that nothing can be derived with certainty.
    pub fn has_damaged_records(&self) -> bool {
        self.found.damage.iter().any(|damage| damage.remedy == Remedy::Restore)
    }

    fn schema(&mut self) -> Result<()> {
        for name in self.db.misdefined()? {
            self.note("schema", Remedy::Repair, format_args!("{name} is missing or wrongly defined"));
        }
        Ok(())
    }

    fn catalog(&mut self) -> Result<()> {
        for flaw in self.db.flaws()? {
            self.note(
                "schema",
                if flaw.can_be_mended() { Remedy::Repair } else { Remedy::Restore },
                &flaw.message,
            );
            self.flaws.push(flaw);
        }
        Ok(())
    }

    fn structure(&mut self) -> Result<()> {
        let Some(first) = self.db.integrity_problem()? else { return Ok(()) };
        let mut problems = self.db.integrity_problems_by_table()?;
        if problems.is_empty() {
            problems.push(("file".into(), first));
        }
        let known = self.found.damage.len();
        for (table, problem) in problems {
            self.note(&table, Remedy::Repair, format_args!("{} reports: {problem}", Store::ENGINE));
            self.unsound_tables.push(table);
        }
        self.broken_tables = self.found.damage[known..].to_vec();
        Ok(())
    }

    fn checksums(&mut self) -> Result<()> {
        let db = self.db;
        db.each_wrong_checksum(|row| {
            let message = "a row does not match its checksum".into();
            let damage = Damage { table: row.table().into(), message, remedy: Remedy::Repair };
            if !self.broken_tables.contains(&damage) {
                self.found.damage.push(damage.clone());
                self.broken_tables.push(damage);
            }
            self.mend(Mend::Checksum(row))
        })
    }

    fn anchors(&mut self) -> Result<()> {
        for fault in anchoring::check_store(self.db, self.db.origin()?)? {
            self.note("anchors", Remedy::Restore, fault);
        }
        for fault in anchoring::member::check_store(self.db, self.db.origin()?)? {
            self.note("vias", Remedy::Restore, fault);
        }
        Ok(())
    }

    pub fn records(&mut self) -> Result<()> {
        let entries = |walk: &mut Self| walk.entries(!walk.db.is_mirror()?);
        if !self.attempt("entries", Remedy::Restore, entries)? {
            return Ok(());
        }
        // A run's events are checked against the capsules that this table names, so it must be sound first.
        if !self.compare(Table::Capsules)? {
            return Ok(());
        }
        if !self.attempt("events", Remedy::Restore, Self::runs)? {
            return Ok(());
        }
        if !self.has_damaged_records() {
            self.attempt("event_times", Remedy::Repair, |walk| walk.derived.event_times())?;
        }
        for table in [
            Table::Tiles,
            Table::Digests,
            Table::RetryKeys,
            Table::EventIndex,
            Table::EventTimes,
            Table::Reads,
        ] {
            self.compare(table)?;
        }
        // These read the runs' rows and indexes, so damage there would be reported as damaged holds.
        let is_sound = self.found.damage.iter().all(|damage| damage.remedy == Remedy::Forget);
        if is_sound || (self.derived.writes() && !self.has_damaged_records()) {
            self.attempt("holds", Remedy::Restore, Self::holds)?;
            self.attempt("retention", Remedy::Restore, Self::retention)?;
        }
        Ok(())
    }

    /// Compares `table` with the rows that were derived for it, and returns whether it can be relied on.
    fn compare(&mut self, table: Table) -> Result<bool> {
        if self.has_damaged_records() || self.derived.writes() {
            return Ok(!self.has_damaged_records());
        }
        self.attempt(table.name(), Remedy::Repair, |walk| {
            if walk.derived.matches(table)? {
                return Ok(());
            }
            Err(Error::damaged("its rows are not those that the entries and events give"))
        })
    }
}
