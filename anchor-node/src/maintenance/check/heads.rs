//! Checking the heads in a hub's log.

use peaklog_prover::{Entry, Kind};

use super::{Remedy, walk::Walk};
use crate::{ErrorKind, Result};

impl Walk<'_> {
    /// The entry that the stored head at `position` gives, or nothing if that cannot be read.
    pub fn head_entry(&self, position: u64) -> Result<Option<Entry>> {
        match self.db.head_entry(position) {
            Ok((head, _)) => Ok(Some(Entry::head(&head))),
            Err(error) if error.kind == ErrorKind::Invalid => Ok(None),
            Err(error) => Err(error),
        }
    }

    /// Checks that each head extends the member's head before it, and that the table has no other rows.
    /// No commitment binds a consistency proof, so this is what finds damage to one.
    pub fn heads(&mut self) -> Result<()> {
        let db = self.db;
        if !db.is_hub()? {
            return Ok(());
        }
        let mut count = 0;
        let mut has_other_entries = false;
        db.each_entry(|row| {
            match row.kind.and_then(Kind::from_byte) {
                Some(Kind::Head) => count += 1,
                kind => {
                    has_other_entries |= kind != Some(Kind::Statement);
                    return Ok(());
                }
            }
            let position = row.position as u64;
            let (head, consistency) = db.head_entry(position)?;
            let before = db.head_among(head.origin, head.generation, position)?;
            if !head.extends(before.map(|before| before.head.tree()), &consistency) {
                let message = format!("entry {position} does not extend that member's head before it");
                self.note("heads", Remedy::Restore, message);
            }
            Ok(())
        })?;
        if db.head_rows()? != count {
            self.note("heads", Remedy::Restore, "it has a head that is no entry of the log");
        }
        if has_other_entries && !db.is_mirror()? {
            self.note(
                "hub",
                Remedy::Restore,
                "the log is public as a hub's is, but it has stamps or capsules",
            );
        }
        Ok(())
    }
}
