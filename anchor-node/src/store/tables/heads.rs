//! What a hub keeps: the heads of its members.

use std::{collections::HashMap, ops::Range};

use peaklog_prover::{Hash, Hex, MemberHead};
use rusqlite::params;

use crate::{
    Error, ErrorKind, Result,
    store::{Db, Params, Row, cache::Number, hash},
};

/// A member's head, and its place in the hub's log.
#[derive(Clone, Copy, Debug)]
pub(crate) struct LoggedHead {
    pub head: MemberHead,
    pub position: u64,
}

/// The columns that [`logged_head`] reads.
const COLUMNS: &str = "position, origin, generation, size, root";

fn logged_head(row: &Row) -> Result<LoggedHead> {
    let head =
        MemberHead { origin: hash(row, 1)?, generation: row.get(2)?, size: row.get(3)?, root: hash(row, 4)? };
    Ok(LoggedHead { head, position: row.get(0)? })
}

/// A number from a request, as a stored integer. No stored head has a number that is too large for one.
fn storable(number: u64) -> u64 {
    number.min(i64::MAX as u64)
}

pub(super) fn unreadable(position: u64) -> Error {
    Error::damaged(format_args!("the head of entry {position} is missing or unreadable"))
}

impl Db {
    /// Whether the log is a hub, or a mirror of one.
    pub fn is_hub(&self) -> Result<bool> {
        Ok(self.is_marked_as_hub()? || self.has_heads()?)
    }

    /// Whether the log was made as a hub.
    pub fn is_marked_as_hub(&self) -> Result<bool> {
        Ok(self.cached_number(Number::HubMark, "SELECT 1 FROM hub")?.is_some())
    }

    pub fn mark_as_hub(&self) -> Result<()> {
        self.execute("INSERT INTO hub VALUES (0)", [])?;
        Ok(())
    }

    /// Refuses a stamp or a capsule in a hub, whose log anyone may read.
    pub(super) fn expect_no_hub(&self) -> Result<()> {
        if !self.is_marked_as_hub()? {
            return Ok(());
        }
        let message = "this is a hub, whose log is public and takes only the heads of other logs";
        let hint = "record in one of its members, or in a tenant: peaklog tenant create NAME";
        Err(ErrorKind::Usage.error("is_hub", message).hint(hint))
    }

    /// Whether any entry is a head.
    pub fn has_heads(&self) -> Result<bool> {
        Ok(self.first("SELECT 1 FROM heads LIMIT 1", [], |_| Ok(()))?.is_some())
    }

    /// The number of rows in the table of heads.
    pub fn head_rows(&self) -> Result<u64> {
        self.number("SELECT count(*) FROM heads", [])
    }

    pub(super) fn add_head(&self, position: u64, head: &MemberHead, consistency: &[Hash]) -> Result<()> {
        let consistency: Vec<u8> = consistency.iter().flat_map(|hash| hash.0).collect();
        let values = params![position, head.origin.0, head.generation, head.size, head.root.0, consistency];
        self.insert("INSERT INTO heads VALUES (?, ?, ?, ?, ?, ?)", values)
    }

    /// The head that is entry `position`, with its consistency proof.
    pub fn head_entry(&self, position: u64) -> Result<(MemberHead, Vec<Hash>)> {
        self.head_entries(position..position + 1)?.remove(&position).ok_or_else(|| unreadable(position))
    }

    /// The same for each head among these positions.
    pub(super) fn head_entries(
        &self,
        positions: Range<u64>,
    ) -> Result<HashMap<u64, (MemberHead, Vec<Hash>)>> {
        let sql = format!("SELECT {COLUMNS}, consistency FROM heads WHERE position >= ? AND position < ?");
        let heads = self.all(&sql, [positions.start, positions.end], |row| {
            let LoggedHead { head, position } = logged_head(row)?;
            let Ok((hashes, [])) = row.get_ref(5)?.as_blob().map(<[u8]>::as_chunks) else {
                return Err(unreadable(position));
            };
            Ok((position, (head, hashes.iter().copied().map(Hex).collect())))
        })?;
        Ok(heads.into_iter().collect())
    }

    /// The largest head of one generation of a member.
    pub fn last_head(&self, origin: Hash, generation: u64) -> Result<Option<LoggedHead>> {
        let clauses = "origin = ? AND generation = ? ORDER BY size DESC";
        self.first_head(clauses, params![origin.0, storable(generation)])
    }

    /// The smallest head of one generation of a member that is larger than `size`.
    pub fn head_above(&self, origin: Hash, generation: u64, size: u64) -> Result<Option<LoggedHead>> {
        let clauses = "origin = ? AND generation = ? AND size > ? ORDER BY size";
        self.first_head(clauses, params![origin.0, storable(generation), storable(size)])
    }

    /// The last head of one generation of a member among the hub's first `count` entries.
    pub fn head_among(&self, origin: Hash, generation: u64, count: u64) -> Result<Option<LoggedHead>> {
        let clauses = "origin = ? AND generation = ? AND position < ? ORDER BY position DESC";
        self.first_head(clauses, params![origin.0, storable(generation), count])
    }

    /// The last head of a member's highest generation.
    pub fn latest_head(&self, origin: Hash) -> Result<Option<LoggedHead>> {
        self.first_head("origin = ? ORDER BY generation DESC, position DESC", [origin.0])
    }

    fn first_head(&self, clauses: &str, params: impl Params) -> Result<Option<LoggedHead>> {
        self.first(&format!("SELECT {COLUMNS} FROM heads WHERE {clauses} LIMIT 1"), params, logged_head)
    }
}
