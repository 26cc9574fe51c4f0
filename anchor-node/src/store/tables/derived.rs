//! The rows that follow from entries and events. One walk derives them, to compare them or to write them.

use std::collections::BTreeMap;

use peaklog_prover::Hash;
use rusqlite::{
    ToSql,
    types::{ToSqlOutput, ValueRef},
};

use super::{Mend, digests, row_sums::RowSums};
use crate::{
    Result,
    store::{
        Db, TreeId,
        connection::as_params,
        runs::{NewRead, Role},
    },
};

/// A table whose rows can be derived.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Table {
    Tiles,
    Digests,
    Capsules,
    RetryKeys,
    EventIndex,
    EventTimes,
    /// Only the reads that a manifest lists, and not their times.
    Reads,
}

impl Table {
    pub(in crate::store) const WHOLLY_DERIVED: [Self; 6] =
        [Self::Tiles, Self::Digests, Self::Capsules, Self::RetryKeys, Self::EventIndex, Self::EventTimes];

    pub fn name(self) -> &'static str {
        match self {
            Self::Tiles => "tiles",
            Self::Digests => "digests",
            Self::Capsules => "capsules",
            Self::RetryKeys => "retry_keys",
            Self::EventIndex => "marks",
            Self::EventTimes => "event_times",
            Self::Reads => "reads",
        }
    }

    /// Whether this store has the table.
    fn is_in(self, db: &Db) -> bool {
        self != Self::Digests || !db.is_shared()
    }

    /// The columns that tell its rows apart. They are its first.
    pub(super) fn key(self) -> &'static [&'static str] {
        match self {
            Self::Tiles => &["tree", "level", "number"],
            Self::Digests => &["key"],
            Self::Capsules => &["run", "count", "position"],
            Self::RetryKeys => &["series", "key"],
            Self::EventIndex => &["run", "role", "seq", "key"],
            Self::EventTimes => &["last_event"],
            Self::Reads => &["run", "fingerprint"],
        }
    }

    pub(super) fn select(self) -> String {
        match self {
            Self::Reads => {
                "SELECT run, fingerprint, read, path, commit_name, digest FROM reads WHERE listed != 0".into()
            }
            _ => format!("SELECT * FROM {}", self.name()),
        }
    }

    pub(super) fn insert(self) -> &'static str {
        match self {
            Self::Tiles => "INSERT INTO tiles VALUES (?, ?, ?, ?)",
            Self::Digests => "INSERT INTO digests VALUES (?)",
            Self::Capsules => "INSERT INTO capsules VALUES (?, ?, ?)",
            Self::RetryKeys => "INSERT INTO retry_keys VALUES (?, ?, ?) ON CONFLICT DO NOTHING",
            Self::EventIndex => "INSERT INTO marks VALUES (?, ?, ?, ?)",
            Self::EventTimes => "INSERT INTO event_times VALUES (?, ?, ?, ?)",
            // A row that is lost gets the widest bounds, so that `influenced` leaves nothing out.
            Self::Reads => {
                "INSERT INTO reads SELECT ?1, ?2, ?3, ?4, ?5, ?6, 0, opened, touched, 1, NULL, NULL, NULL, NULL
                 FROM runs WHERE id = ?1
                 ON CONFLICT (run, fingerprint)
                 DO UPDATE SET read = ?3, path = ?4, commit_name = ?5, digest = ?6, listed = 1"
            }
        }
    }
}

/// Takes derived rows in any order, and compares them with the tables or writes them.
pub(crate) struct Derived<'a> {
    db: &'a Db,
    writes: bool,
    sums: BTreeMap<Table, RowSums>,
}

fn number(count: u64) -> ValueRef<'static> {
    ValueRef::Integer(count as i64)
}

fn id(tree: TreeId) -> ValueRef<'static> {
    ValueRef::Integer(tree.0)
}

impl Db {
    /// Deals with the reads under `condition` that no manifest confirmed. One is unlisted again if its run still
    /// awaits a manifest, and the others are deleted.
    pub(super) fn settle_unconfirmed_reads(&self, condition: &str, params: &[&dyn ToSql]) -> Result<()> {
        let unlist = format!(
            "UPDATE reads SET listed = 0 WHERE {condition} AND listed = 2
             AND (SELECT unlisted FROM runs WHERE id = reads.run) != 0
             AND NOT EXISTS (SELECT 1 FROM reads r WHERE r.run = reads.run AND r.read = reads.read AND listed = 1)"
        );
        self.execute(&unlist, params)?;
        self.execute(&format!("DELETE FROM reads WHERE {condition} AND listed = 2"), params)?;
        Ok(())
    }
}

impl<'a> Derived<'a> {
    /// Starts a walk that only compares.
    pub fn new(db: &'a Db) -> Self {
        Self { db, writes: false, sums: BTreeMap::new() }
    }

    /// Empties the derived tables, and starts a walk that fills them.
    /// [`Derived::finish_writing`] follows the last row.
    pub fn writing(db: &'a Db) -> Result<Self> {
        if db.is_shared() {
            for table in Table::WHOLLY_DERIVED.into_iter().filter(|table| table.is_in(db)) {
                db.execute(&format!("DELETE FROM {}", table.name()), [])?;
            }
        } else {
            db.renew_structure()?;
        }
        // Capsules find their run by name. The walk then checks that name like the other columns.
        db.name_mends()?.iter().try_for_each(|mend| db.mend(mend))?;
        // A read that claims to be listed gets the value 2, until a manifest confirms it.
        db.execute("UPDATE reads SET listed = 2 WHERE listed != 0", [])?;
        Ok(Self { writes: true, ..Self::new(db) })
    }

    pub fn finish_writing(&self) -> Result<()> {
        self.db.settle_unconfirmed_reads("TRUE", &[])
    }

    pub fn writes(&self) -> bool {
        self.writes
    }

    /// Whether `table` holds exactly the rows that were derived.
    pub fn matches(&mut self, table: Table) -> Result<bool> {
        let db = self.db;
        if table.is_in(db) { self.sums_of(table).matches(db) } else { Ok(true) }
    }

    /// Whether [`Derived::matches`] has said no.
    pub fn has_wrong_table(&self) -> bool {
        self.sums.values().any(RowSums::is_wrong)
    }

    /// Starts a walk of the same snapshot that finds the rows in which the tables differ.
    pub fn second_pass(&mut self) -> Self {
        let mut sums = std::mem::take(&mut self.sums);
        sums.values_mut().for_each(RowSums::begin_second_pass);
        Self { sums, ..Self::new(self.db) }
    }

    /// What the second pass found, unless too many rows differ.
    pub fn differences(self) -> Option<Vec<Mend>> {
        let wrong = self.sums.into_values().filter(RowSums::is_wrong);
        wrong.map(|sums| sums.difference().map(Mend::Rows)).collect()
    }

    fn sums_of(&mut self, table: Table) -> &mut RowSums {
        self.sums.entry(table).or_insert_with(|| RowSums::new(table))
    }

    pub fn tile(&mut self, tree: TreeId, level: u64, tile: u64, hashes: &[Hash]) -> Result<()> {
        let bytes: Vec<[u8; 32]> = hashes.iter().map(|hash| hash.0).collect();
        self.row(Table::Tiles, &[id(tree), number(level), number(tile), bytes.as_flattened().into()])
    }

    pub fn digest(&mut self, position: u64, digest: &Hash) -> Result<()> {
        self.row(Table::Digests, &[ValueRef::Integer(digests::key(position, digest))])
    }

    pub fn capsule(&mut self, run: TreeId, count: u64, position: u64) -> Result<()> {
        self.row(Table::Capsules, &[id(run), number(count), number(position)])
    }

    pub fn retry_key(&mut self, series: TreeId, key: &str, event: i64) -> Result<()> {
        self.row(Table::RetryKeys, &[id(series), key.into(), ValueRef::Integer(event)])
    }

    pub fn index_event(&mut self, run: TreeId, seq: u64, role: Role, key: &str) -> Result<()> {
        self.row(Table::EventIndex, &[id(run), number(role as u64), number(seq), key.into()])
    }

    /// Derives all rows of `event_times`. They follow the order of storing, so this reads the events itself.
    pub fn event_times(&mut self) -> Result<()> {
        for last_event in self.db.block_ends()? {
            let (earliest, latest) = self.db.times_of_block(last_event)?;
            let copy = format!("{earliest}{latest}");
            let values = [
                ValueRef::Integer(last_event),
                earliest.as_str().into(),
                latest.as_str().into(),
                copy.as_str().into(),
            ];
            self.row(Table::EventTimes, &values)?;
        }
        Ok(())
    }

    pub fn read(&mut self, run: TreeId, read: &NewRead) -> Result<()> {
        let fingerprint = read.fingerprint.0.as_slice().into();
        let text = read.text.as_str().into();
        let commit = read.commit.as_deref().into();
        let digest = read.digest.as_deref().into();
        self.row(Table::Reads, &[id(run), fingerprint, text, read.path.as_str().into(), commit, digest])
    }

    fn row(&mut self, table: Table, values: &[ValueRef]) -> Result<()> {
        if self.writes && table.is_in(self.db) {
            let values: Vec<_> = values.iter().copied().map(ToSqlOutput::Borrowed).collect();
            match table {
                Table::Reads => self.db.execute(table.insert(), &*as_params(&values)).map(|_| ())?,
                _ => self.db.insert(table.insert(), &*as_params(&values))?,
            }
        }
        if !self.writes {
            self.sums_of(table).add(values);
        }
        Ok(())
    }
}
