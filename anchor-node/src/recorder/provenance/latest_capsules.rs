//! Searching the log itself for a run's latest capsule. Rows that were rolled back agree with an early
//! capsule, and only the log shows a later one.

use std::collections::HashMap;

use peaklog_prover::{Capsule, Code, Entry, Kind, Signed, tree::Nodes};

use super::edited;
use crate::{
    Error, Result,
    store::{Db, Record, TreeId},
};

/// How many of the log's entries are held at once.
const ENTRY_PAGE: u64 = 4096;

/// The capsules at the end of one snapshot of the log. No entry is read twice.
pub(super) struct LatestCapsules {
    /// The position of each run's latest capsule among the entries from `scanned_from` on.
    positions: HashMap<String, u64>,
    scanned_from: u64,
}

impl LatestCapsules {
    /// For a log of `size` entries.
    pub fn new(size: u64) -> Self {
        Self { positions: HashMap::new(), scanned_from: size }
    }

    /// Fails unless the entry at `position` is the last capsule of `run`.
    pub fn expect_latest(&mut self, db: &Db, run: &str, position: u64) -> Result<()> {
        self.scan_from(db, position)?;
        if self.positions.get(run) == Some(&position) {
            return Ok(());
        }
        Err(edited(Code::EventCountMismatch, run, "the log has a later capsule than the run's rows admit"))
    }

    fn scan_from(&mut self, db: &Db, start: u64) -> Result<()> {
        let mut tree = db.tree(TreeId::LOG);
        while self.scanned_from > start {
            let page = self.scanned_from.saturating_sub(ENTRY_PAGE).max(start)..self.scanned_from;
            self.scanned_from = page.start;
            for (offset, (mut entry, record)) in db.entries(page.clone())?.into_iter().enumerate().rev() {
                let position = page.start + offset as u64;
                if let (Kind::Capsule, Record::Envelope(envelope)) = (entry.kind, record) {
                    let capsule: Signed<Capsule> = Signed::open(envelope).map_err(Error::damaged)?;
                    entry = Entry::capsule(&capsule);
                    self.positions.entry(capsule.run.clone()).or_insert(position);
                }
                if tree.node(0, position)? != entry.leaf() {
                    return Err(Error::damaged(format_args!("entry {position} does not hash to its leaf")));
                }
            }
        }
        Ok(())
    }
}
