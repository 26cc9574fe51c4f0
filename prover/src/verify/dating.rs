//! The two ways in which a file can claim a time for a log's entries.

use super::{LogAt, Lookup};
use crate::{Anchor, Hash, Head, Via, ViaReport};

/// A claim that a chain holds a head of the log, directly or through a hub.
#[derive(Clone, Debug)]
pub(super) enum Dating {
    Direct(Anchor),
    Via(Via),
}

impl Dating {
    /// The anchor that the registry is said to hold: the log's own, or its hub's.
    pub fn anchor(&self) -> &Anchor {
        match self {
            Self::Direct(anchor) => anchor,
            Self::Via(via) => &via.anchor.anchor,
        }
    }

    /// The origin of the log that made [`Dating::anchor`], if the dated log has the origin `own`.
    pub fn anchored_origin(&self, own: Hash) -> Hash {
        match self {
            Self::Direct(_) => own,
            Self::Via(via) => via.hub,
        }
    }

    /// The question for the chain.
    pub fn lookup(&self, origin: Hash) -> Lookup {
        let anchor = self.anchor();
        Lookup { log: LogAt::of(anchor, self.anchored_origin(origin)), head: anchor.tree() }
    }

    /// The dated log's own size and root.
    pub fn tree(&self) -> Head {
        match self {
            Self::Direct(anchor) => anchor.tree(),
            Self::Via(via) => via.tree(),
        }
    }

    /// The dated log's own log id, which is what pins and reports use.
    pub fn log_id(&self, origin: Hash) -> Hash {
        match self {
            Self::Direct(anchor) => anchor.registration().log_id(origin),
            Self::Via(via) => via.log_id(origin),
        }
    }

    /// What a report says of the hub, if there is one.
    pub fn hub_report(&self) -> Option<ViaReport> {
        let Self::Via(via) = self else { return None };
        let Head { size, root } = self.anchor().tree();
        Some(ViaReport { hub: via.hub, log_id: via.hub_log_id(), size, root, index: via.index })
    }
}
