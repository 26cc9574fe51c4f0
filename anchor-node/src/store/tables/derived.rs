//! The rows that follow from entries and events. One walk derives them, to compare them or to write them.

use peaklog_prover::Hash;
use rusqlite::{params_from_iter, types::ValueRef};

use super::digests;
use crate::{
    Result,
    store::{
        Db, TreeId,
        runs::{NewRead, Role},
    },
};

/// How many variants [`Table`] has.
const TABLES: usize = 6;
/// The most columns that a derived row has.
const MAX_COLUMNS: usize = 6;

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

    fn select(self) -> String {
        match self {
            Self::Reads => {
                "SELECT run, fingerprint, read, path, commit_name, digest FROM reads WHERE listed".into()
            }
            _ => format!("SELECT * FROM {}", self.name()),
        }
    }

    fn insert(self) -> &'static str {
        match self {
            Self::Tiles => "INSERT INTO tiles VALUES (?, ?, ?, ?)",
            Self::Digests => "INSERT INTO digests VALUES (?)",
            Self::Capsules => "INSERT INTO capsules VALUES (?, ?, ?)",
            Self::RetryKeys => "INSERT OR IGNORE INTO retry_keys VALUES (?, ?, ?)",
            Self::EventIndex => "INSERT INTO marks VALUES (?, ?, ?, ?)",
            // A row that is lost gets the widest bounds, so that `influenced` leaves nothing out.
            Self::Reads => {
                "INSERT INTO reads SELECT ?1, ?2, ?3, ?4, ?5, ?6, 0, opened, touched, 1, NULL, NULL
                 FROM runs WHERE id = ?1
                 ON CONFLICT DO UPDATE SET read = ?3, path = ?4, commit_name = ?5, digest = ?6, listed = 1"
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

fn row_hash(values: &[ValueRef]) -> u128 {
    let mut hasher = blake3::Hasher::new();
    for value in values {
        let (tag, number, bytes): (u8, i64, &[u8]) = match *value {
            ValueRef::Null => (0, 0, &[]),
            ValueRef::Integer(number) => (1, number, &[]),
            ValueRef::Real(_) => (2, 0, &[]),
            ValueRef::Text(bytes) => (3, bytes.len() as i64, bytes),
            ValueRef::Blob(bytes) => (4, bytes.len() as i64, bytes),
        };
        hasher.update(&[tag]).update(&number.to_le_bytes()).update(bytes);
    }
    u128::from_le_bytes(hasher.finalize().as_bytes().as_chunks().0[0])
}

fn number(count: u64) -> ValueRef<'static> {
    ValueRef::Integer(count as i64)
}

fn id(tree: TreeId) -> ValueRef<'static> {
    ValueRef::Integer(tree.0)
}

impl<'a> Derived<'a> {
    /// Starts a walk that only compares.
    pub fn new(db: &'a Db) -> Self {
        Self { db, writes: false, sums: [0; TABLES] }
    }

    /// Empties the derived tables, and starts a walk that fills them.
    /// [`Derived::finish_writing`] follows the last row.
    pub fn writing(db: &'a Db) -> Result<Self> {
        db.renew_structure()?;
        // Capsules find their run by name, and the walk then checks that name like the other columns.
        db.execute(
            "UPDATE OR IGNORE runs SET name = event ->> 'run' FROM events
             WHERE run = runs.id AND seq = 0 AND CASE WHEN json_valid(event) THEN name != event ->> 'run' END",
            [],
        )?;
        // A read that claims to be listed gets the value 2, until a manifest confirms it.
        db.execute("UPDATE reads SET listed = 2 WHERE listed", [])?;
        Ok(Self { writes: true, ..Self::new(db) })
    }

    /// Deals with the reads that no manifest confirmed. One is unlisted again if its run still awaits a
    /// manifest, and the others are deleted.
    pub fn finish_writing(&self) -> Result<()> {
        let unlist = "UPDATE reads SET listed = 0 WHERE listed = 2 AND run IN (SELECT id FROM runs WHERE unlisted)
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
        let mut sum = 0u128;
        let mut query = self.db.0.prepare(&table.select())?;
        let columns = query.column_count().min(MAX_COLUMNS);
        let mut rows = query.raw_query();
        while let Some(row) = rows.next()? {
            let mut values = [ValueRef::Null; MAX_COLUMNS];
            for (column, value) in values.iter_mut().enumerate().take(columns) {
                *value = row.get_ref(column)?;
            }
            sum = sum.wrapping_add(row_hash(&values[..columns]));
        }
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
        if self.writes {
            let values = values.iter().copied().map(rusqlite::types::ToSqlOutput::Borrowed);
            self.db.execute(table.insert(), params_from_iter(values))?;
        }
        let sum = &mut self.sums[table as usize];
        *sum = sum.wrapping_add(row_hash(values));
        Ok(())
    }
}
