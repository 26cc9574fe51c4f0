//! Comparing a table with rows that come in any order, in constant memory.
//!
//! Each row falls into a *bucket* by its hash. The table has the same rows if each bucket has the same sum of
//! hashes. If some differ, a second pass over the same rows keeps only those of these buckets, and so finds the
//! very rows that differ.

use std::collections::HashMap;

use rusqlite::types::ValueRef;

use super::{Table, mends::Difference};
use crate::{
    Result,
    store::{
        Db,
        row::{OwnedValue, hash_of_values},
    },
};

const BUCKETS: usize = 1 << 14;
/// A second pass gives up once it holds this much.
const MAX_KEPT_BYTES: usize = 32 << 20;

pub(super) struct RowSums {
    table: Table,
    /// For each bucket: the sum over the derived rows, less that over the stored ones once they are compared.
    sums: Vec<u128>,
    is_wrong: bool,
    second_pass: Option<Kept>,
}

/// The rows of the buckets that differ.
#[derive(Default)]
struct Kept {
    /// By their hashes. Those that the table has too are taken out.
    derived: HashMap<u128, Vec<OwnedValue>>,
    extra: Vec<Vec<OwnedValue>>,
    bytes: usize,
}

fn bucket(hash: u128) -> usize {
    hash as usize % BUCKETS
}

impl Kept {
    /// A copy of the row, unless too much is kept already.
    fn copy(&mut self, values: &[ValueRef]) -> Option<Vec<OwnedValue>> {
        if self.bytes > MAX_KEPT_BYTES {
            return None;
        }
        let row: Vec<OwnedValue> = values.iter().copied().map(OwnedValue::from).collect();
        self.bytes += row.iter().map(|value| 2 * size_of::<OwnedValue>() + value.length()).sum::<usize>();
        Some(row)
    }
}

impl RowSums {
    pub fn new(table: Table) -> Self {
        Self { table, sums: vec![0; BUCKETS], is_wrong: false, second_pass: None }
    }

    /// Takes a derived row.
    pub fn add(&mut self, values: &[ValueRef]) {
        let hash = hash_of_values(values);
        let sum = &mut self.sums[bucket(hash)];
        match &mut self.second_pass {
            None => *sum = sum.wrapping_add(hash),
            Some(kept) if self.is_wrong && *sum != 0 => {
                let row = kept.copy(values);
                kept.derived.extend(row.map(|row| (hash, row)));
            }
            Some(_) => {}
        }
    }

    /// Whether the table holds exactly the rows that were added. Call it once in each pass.
    pub fn matches(&mut self, db: &Db) -> Result<bool> {
        let select = self.table.select();
        match &mut self.second_pass {
            None => {
                db.each(&select, [], |row| {
                    let hash = row.digest()?;
                    let sum = &mut self.sums[bucket(hash)];
                    *sum = sum.wrapping_sub(hash);
                    Ok(())
                })?;
                self.is_wrong = self.sums.iter().any(|sum| *sum != 0);
            }
            Some(kept) if self.is_wrong => db.each(&select, [], |row| {
                let hash = row.digest()?;
                if self.sums[bucket(hash)] != 0 && kept.derived.remove(&hash).is_none() {
                    let row = kept.copy(&row.values()?);
                    kept.extra.extend(row);
                }
                Ok(())
            })?,
            Some(_) => {}
        }
        Ok(!self.is_wrong)
    }

    pub fn is_wrong(&self) -> bool {
        self.is_wrong
    }

    pub fn begin_second_pass(&mut self) {
        self.second_pass = Some(Kept::default());
    }

    /// What the second pass found, unless that was too much to keep.
    pub fn difference(self) -> Option<Difference> {
        let kept = self.second_pass.filter(|kept| kept.bytes <= MAX_KEPT_BYTES)?;
        Some(Difference {
            table: self.table,
            extra: kept.extra,
            missing: kept.derived.into_values().collect(),
        })
    }
}
