//! The rows that follow from entries and events. One walk derives them, to compare them or to write them.

use peaklog_prover::{Hash, Json};
use rusqlite::{
    params,
    types::{ToSqlOutput, ValueRef},
};

use super::digests;
use crate::{
    Result,
    store::{
        Db, TreeId,
        connection::as_params,
        row::hash_of_values,
        runs::{NewRead, Role},
    },
};

/// How many variants [`Table`] has.
const TABLES: usize = 6;

/// A table whose rows can be derived.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Table {
    Tiles,
    Digests,
    Capsules,
    RetryKeys,
    EventIndex,
    /// Only the reads that a manifest lists, and not their times.
    Reads,
}

impl Table {
    pub(in crate::store) const WHOLLY_DERIVED: [Self; 5] =
        [Self::Tiles, Self::Digests, Self::Capsules, Self::RetryKeys, Self::EventIndex];

    pub fn name(self) -> &'static str {
        match self {
            Self::Tiles => "tiles",
            Self::Digests => "digests",
            Self::Capsules => "capsules",
            Self::RetryKeys => "retry_keys",
            Self::EventIndex => "marks",
            Self::Reads => "reads",
        }
    }

    /// Whether this store has the table.
    fn is_in(self, db: &Db) -> bool {
        self != Self::Digests || !db.is_shared()
    }

    fn select(self) -> String {
        match self {
            Self::Reads => {
                "SELECT run, fingerprint, read, path, commit_name, digest FROM reads WHERE listed != 0".into()
            }
            _ => format!("SELECT * FROM {}", self.name()),
        }
    }

    fn insert(self) -> &'static str {
        match self {
            Self::Tiles => "INSERT INTO tiles VALUES (?, ?, ?, ?)",
            Self::Digests => "INSERT INTO digests VALUES (?)",
            Self::Capsules => "INSERT INTO capsules VALUES (?, ?, ?)",
            Self::RetryKeys => "INSERT INTO retry_keys VALUES (?, ?, ?) ON CONFLICT DO NOTHING",
            Self::EventIndex => "INSERT INTO marks VALUES (?, ?, ?, ?)",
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

/// Takes derived rows in any order. It keeps only the sum of their hashes for each table, so it needs
/// constant memory. A stored table has the same rows if it has the same sum.
pub(crate) struct Derived<'a> {
    db: &'a Db,
    writes: bool,
    sums: [u128; TABLES],
}

fn number(count: u64) -> ValueRef<'static> {
    ValueRef::Integer(count as i64)
}

fn id(tree: TreeId) -> ValueRef<'static> {
    ValueRef::Integer(tree.0)
}

/// Gives each run the name that its first event has, unless that is taken. Capsules find their run by name,
/// and the walk then checks that name like the other columns.
fn rename_runs(db: &Db) -> Result<()> {
    let mut misnamed: Vec<(i64, String)> = Vec::new();
    db.each("SELECT runs.id, name, event FROM runs JOIN events ON run = runs.id AND seq = 0", [], |row| {
        let opening = row.text(2).and_then(|text| Json::parse(text.as_bytes()).ok());
        let name = opening.as_ref().and_then(|opening| opening.text("run"));
        if let Some(name) = name.filter(|name| row.text(1) != Some(name)) {
            misnamed.push((row.get(0)?, name.into()));
        }
        Ok(())
    })?;
    for (id, name) in misnamed {
        let sql =
            "UPDATE runs SET name = ?2 WHERE id = ?1 AND NOT EXISTS (SELECT 1 FROM runs WHERE name = ?2)";
        db.execute(sql, params![id, name])?;
    }
    Ok(())
}

impl<'a> Derived<'a> {
    /// Starts a walk that only compares.
    pub fn new(db: &'a Db) -> Self {
        Self { db, writes: false, sums: [0; TABLES] }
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
        rename_runs(db)?;
        // A read that claims to be listed gets the value 2, until a manifest confirms it.
        db.execute("UPDATE reads SET listed = 2 WHERE listed != 0", [])?;
        Ok(Self { writes: true, ..Self::new(db) })
    }

    /// Deals with the reads that no manifest confirmed. One is unlisted again if its run still awaits a
    /// manifest, and the others are deleted.
    pub fn finish_writing(&self) -> Result<()> {
        let unlist = "UPDATE reads SET listed = 0 WHERE listed = 2 AND run IN (SELECT id FROM runs WHERE unlisted != 0)
                    AND NOT EXISTS (SELECT 1 FROM reads r WHERE r.run = reads.run AND r.read = reads.read AND listed = 1)";
        self.db.execute(unlist, [])?;
        self.db.execute("DELETE FROM reads WHERE listed = 2", [])?;
        Ok(())
    }

    pub fn writes(&self) -> bool {
        self.writes
    }

    /// Whether `table` holds exactly the rows that were derived.
    pub fn matches(&self, table: Table) -> Result<bool> {
        if !table.is_in(self.db) {
            return Ok(true);
        }
        let mut sum = 0u128;
        self.db.each(&table.select(), [], |row| {
            sum = sum.wrapping_add(row.digest()?);
            Ok(())
        })?;
        Ok(sum == self.sums[table as usize])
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
        let sum = &mut self.sums[table as usize];
        *sum = sum.wrapping_add(hash_of_values(values));
        Ok(())
    }
}
