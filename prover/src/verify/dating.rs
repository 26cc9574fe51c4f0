//! The two ways in which a file can claim a time for a log's entries.

use super::{LogAt, Lookup};
use crate::{Anchor, Hash, Head, LogLine, Via, ViaReport};

/// A claim that a chain holds a head of the log, directly or through a hub.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Dating {
    /// An anchor of the log itself.
    Direct(Anchor),
    /// An anchor of one of its hubs.
    Via(Via),
}

impl From<Dating> for LogLine {
    fn from(dating: Dating) -> Self {
        match dating {
            Dating::Direct(anchor) => Self::Anchor(anchor),
            Dating::Via(via) => Self::Via(Box::new(via)),
        }
    }
}

impl Dating {
    /// The claim on a line of a log file, if it has one.
    pub fn on_line(line: &LogLine) -> Option<Self> {
        match line {
            LogLine::Anchor(anchor) => Some(Self::Direct(anchor.clone())),
            LogLine::Via(via) => Some(Self::Via(Via::clone(via))),
            _ => None,
        }
    }

    /// Those of both lists, the log's own first.
    pub fn all(anchors: Vec<Anchor>, vias: Vec<Via>) -> impl Iterator<Item = Self> {
        anchors.into_iter().map(Self::Direct).chain(vias.into_iter().map(Self::Via))
    }

    /// The same claim, without its evidence.
    pub fn without_evidence(mut self) -> Self {
        match &mut self {
            Self::Direct(anchor) => anchor.evidence = None,
            Self::Via(via) => via.anchor.anchor.evidence = None,
        }
        self
    }

    /// Where the log is anchored: the chain, and the hub if there is one. A log file has one generation of each.
    pub fn place(&self) -> (u64, Option<Hash>) {
        match self {
            Self::Direct(anchor) => (anchor.chain_id, None),
            Self::Via(via) => (via.anchor.anchor.chain_id, Some(via.hub)),
        }
    }

    /// The registration's generation, and then the member's. It only rises in one [`Dating::place`].
    pub fn generation(&self) -> (u64, u64) {
        match self {
            Self::Direct(anchor) => (anchor.generation, 0),
            Self::Via(via) => (via.anchor.anchor.generation, via.generation),
        }
    }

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
    pub(super) fn hub_report(&self) -> Option<ViaReport> {
        let Self::Via(via) = self else { return None };
        let Head { size, root } = self.anchor().tree();
        Some(ViaReport { hub: via.hub, log_id: via.hub_log_id(), size, root, index: via.index })
    }
}
