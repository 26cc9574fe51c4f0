//! The rule that each head in a hub's log extends the one before it.

use std::collections::{HashMap, HashSet};

use crate::{Code, Fault, Hash, Head, MemberHead, fault::require};

/// One head of a member, and its position in the hub's log.
#[derive(Clone, Copy, Debug)]
pub(super) struct LoggedHead {
    pub index: u64,
    pub generation: u64,
    pub tree: Head,
}

/// What an audit remembers of the heads in a log.
#[derive(Clone, Debug)]
pub(super) enum MemberHeads {
    /// In an audit of the hub itself: the last head of each origin and generation.
    Last(HashMap<(Hash, u64), Head>),
    /// In an audit of one member: all of its heads, in order. They are judged against the member's own file,
    /// so a conflict among another member's heads does not matter.
    Of { origin: Hash, heads: Vec<LoggedHead> },
}

impl MemberHeads {
    /// Takes the head at entry `index`.
    pub fn push(&mut self, head: &MemberHead, consistency: &[Hash], index: u64) -> Result<(), Fault> {
        match self {
            Self::Last(last_heads) => {
                let last = last_heads.insert((head.origin, head.generation), head.tree());
                require(head.extends(last, consistency), Code::HeadConflict, || {
                    let MemberHead { origin, generation, size, .. } = head;
                    let last_size = last.map_or(1, |last| last.size);
                    format!(
                        "the head of size {size} does not extend that of size {last_size}, \
                         in generation {generation} of the member {origin}"
                    )
                })
            }
            Self::Of { origin, heads } => {
                if head.origin == *origin {
                    heads.push(LoggedHead { index, generation: head.generation, tree: head.tree() });
                }
                Ok(())
            }
        }
    }

    /// The number of origins whose heads were remembered.
    pub fn count_members(&self) -> usize {
        match self {
            Self::Last(last_heads) => {
                last_heads.keys().map(|(origin, _)| origin).collect::<HashSet<_>>().len()
            }
            Self::Of { heads, .. } => usize::from(!heads.is_empty()),
        }
    }

    /// All the heads of this member, if they were remembered.
    pub fn of(&self, member: Hash) -> Option<&[LoggedHead]> {
        match self {
            Self::Of { origin, heads } if *origin == member => Some(heads),
            _ => None,
        }
    }
}
