//! Admitting a member's head. The check and the append are one job of the store's writer, so heads that
//! arrive together share a commit, and of two that conflict only one is logged.

use peaklog_prover::{Hash, Head, MemberHead};

use super::{Admission, LastHead, NewHead};
use crate::{
    Log, Result,
    log::tokens::not_a_hub,
    store::{Db, LoggedHead, NewEntry},
};

/// The last head of one generation of a member. Before its first, that is its genesis.
pub(super) fn last_head(db: &Db, origin: Hash, generation: u64) -> Result<LastHead> {
    Ok(match db.last_head(origin, generation)? {
        Some(LoggedHead { head, position }) => {
            LastHead { size: head.size, root: head.root, index: Some(position) }
        }
        None => {
            let Head { size, root } = MemberHead::start(origin);
            LastHead { size, root, index: None }
        }
    })
}

impl Log {
    /// Logs a head if it extends the member's last. The caller has made sure that the member sent it.
    ///
    /// `allow` is asked just before a head is stored, and can refuse it. A repeat or a conflict never gets there.
    pub(crate) async fn admit_head(
        &self,
        new: NewHead,
        allow: impl FnOnce() -> Result<()> + Send + 'static,
    ) -> Result<Admission> {
        let admit = move |db: &Db| {
            if !db.is_hub()? {
                return Err(not_a_hub());
            }
            let head = new.head();
            let last = last_head(db, head.origin, head.generation)?;
            let last_tree = Head { size: last.size, root: last.root };
            if head.tree() == last_tree {
                return Ok(Admission::Logged(last));
            }
            if !head.extends(Some(last_tree), &new.consistency) {
                return Ok(Admission::Refused(last));
            }
            allow()?;
            let index = db.append(&[NewEntry::head(head, new.consistency)])?;
            Ok(Admission::Logged(LastHead { size: head.size, root: head.root, index: Some(index) }))
        };
        self.store.write(admit).await
    }
}
