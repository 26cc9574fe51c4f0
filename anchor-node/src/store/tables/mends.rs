//! Mends: small changes that undo damage to single rows. They are worked out on a snapshot and made in a later
//! write, so each leaves alone what others have written in between.

use peaklog_prover::{Hash, Hex};
use rusqlite::params;

use super::{Stale, Table, checksums::WrongChecksum};
use crate::{
    Error, Result,
    store::{Db, TreeId, connection::as_params, row::OwnedValue},
};

/// One change that a repair makes.
pub(crate) enum Mend {
    /// Gives the entry at this position its commitment.
    Commitment(u64, Hash),
    /// Gives the event with this id its leaf.
    Leaf(i64, Hash),
    RunColumn(RunColumn),
    Rows(Difference),
    /// Accepts a row as it is.
    Checksum(WrongChecksum),
    /// Has retention fill its queue anew.
    Queue,
}

/// A wrong value in a run's row.
pub(crate) struct RunColumn {
    pub(super) run: TreeId,
    pub(super) column: &'static str,
    pub(super) wrong: OwnedValue,
    pub(super) right: OwnedValue,
}

/// How a derived table differs from what the records give. A changed row is in both lists.
pub(crate) struct Difference {
    pub(super) table: Table,
    pub(super) extra: Vec<Vec<OwnedValue>>,
    pub(super) missing: Vec<Vec<OwnedValue>>,
}

impl Db {
    pub fn mend(&self, mend: &Mend) -> Result<()> {
        match mend {
            Mend::Commitment(position, commitment) => {
                self.mend_commitment(*position, commitment)?;
                // A row of release 0.1.0 has no nonce, and gets one byte longer. That may move its neighbours.
                let may_grow = "SELECT nonce IS NULL FROM entries WHERE position = ?";
                if self.number(may_grow, [position])? == 1 { self.note_stale(Stale::Entries) } else { Ok(()) }
            }
            Mend::Leaf(event, leaf) => self.mend_leaf(*event, leaf),
            Mend::RunColumn(RunColumn { run, column, wrong, right }) => {
                let sql =
                    format!("UPDATE runs SET {column} = ? WHERE id = ? AND {column} IS NOT DISTINCT FROM ?");
                self.execute(&sql, params![right, run.0, wrong]).map(|_| ())
            }
            Mend::Rows(difference) => match difference.table {
                Table::Tiles => self.mend_tiles(difference),
                Table::Reads => self.mend_reads(difference),
                _ => self.mend_rows(difference),
            },
            Mend::Checksum(row) => row.renew(self),
            Mend::Queue => self.reset_queue(),
        }
    }

    /// For a table whose rows never change once they are written.
    fn mend_rows(&self, Difference { table, extra, missing }: &Difference) -> Result<()> {
        let key = table.key();
        let conditions: Vec<String> = key.iter().map(|column| format!("{column} = ?")).collect();
        let delete = format!("DELETE FROM {} WHERE {}", table.name(), conditions.join(" AND "));
        for row in extra {
            self.execute(&delete, &*as_params(&row[..key.len()]))?;
        }
        missing.iter().try_for_each(|row| self.insert(table.insert(), &*as_params(row)))
    }

    fn mend_tiles(&self, Difference { extra, missing, .. }: &Difference) -> Result<()> {
        let is_same_tile = |a: &[OwnedValue], b: &[OwnedValue]| a[..3] == b[..3];
        for row in extra.iter().filter(|row| !missing.iter().any(|right| is_same_tile(row, right))) {
            let sql = "DELETE FROM tiles WHERE tree = ? AND level = ? AND number = ? AND hashes = ?";
            self.execute(sql, &*as_params(row))?;
        }
        for row in missing {
            use OwnedValue::{Blob, Integer};
            let [Integer(tree), Integer(level), Integer(number), Blob(bytes)] = &row[..] else {
                return Err(Error::damaged("a tile cannot be derived"));
            };
            let right: Vec<Hash> = bytes.as_chunks().0.iter().copied().map(Hex).collect();
            let wrong = extra.iter().find(|wrong| is_same_tile(wrong, row));
            let had = wrong.map_or(0, |wrong| wrong[3].length() / size_of::<Hash>());
            self.mend_tile(TreeId(*tree), *level as u32, *number as u64, right, had)?;
        }
        Ok(())
    }

    fn mend_reads(&self, Difference { table, extra, missing }: &Difference) -> Result<()> {
        const THIS_READ: &str = "run = ?1 AND fingerprint = ?2";
        for row in extra {
            self.execute(&format!("UPDATE reads SET listed = 2 WHERE {THIS_READ}"), &*as_params(&row[..2]))?;
        }
        for row in missing {
            self.execute(table.insert(), &*as_params(row))?;
            self.renew_checksums_where("reads", THIS_READ, &as_params(&row[..2]))?;
        }
        extra.iter().try_for_each(|row| self.settle_unconfirmed_reads(THIS_READ, &as_params(&row[..2])))
    }
}
