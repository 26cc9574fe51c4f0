//! Which runs an audit of a period is about.

use std::collections::HashMap;

use super::capsules::Run;
use crate::{AnchorReport, Hash, RunState};

/// How far a recorder's clock may differ from a chain's, in seconds, before a claim counts as misdated.
const CLOCK_SKEW: u64 = 900;

/// The time that an audit asks about, in Unix seconds: from `from` up to, but not including, `to`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Period {
    /// `None` for the log's start.
    pub from: Option<i64>,
    /// `None` for the chain's head.
    pub to: Option<i64>,
}

impl Period {
    /// Whether the times that the run's capsules claim overlap it.
    pub(super) fn overlaps(self, run: &Run) -> bool {
        let (opened, last) = run.claimed;
        let ended = last.filter(|_| run.state != RunState::Open).map(|end| opened.unwrap_or(end).max(end));
        let starts_after = self.to.zip(opened).is_some_and(|(to, opened)| opened >= to);
        let ends_before = self.from.zip(ended).is_some_and(|(from, ended)| ended < from);
        !starts_after && !ends_before
    }
}

/// The proven anchors of each log id, smallest first.
pub(super) struct Clocks<'a>(HashMap<Hash, Vec<&'a AnchorReport>>);

impl<'a> Clocks<'a> {
    pub fn new(proven: &'a [AnchorReport]) -> Self {
        let mut by_log: HashMap<_, Vec<_>> = HashMap::new();
        proven.iter().for_each(|anchor| by_log.entry(anchor.log_id).or_default().push(anchor));
        Self(by_log)
    }

    /// Whether the time of the run's first or last capsule is unreadable or cannot be true.
    pub fn misdate(&self, run: &Run) -> bool {
        [(run.first_index, run.claimed.0), (run.last_index, run.claimed.1)].into_iter().any(
            |(index, time)| {
                time.is_none_or(|time| {
                    self.0.values().any(|anchors| contradict(anchors, index, time.max(0) as u64))
                })
            },
        )
    }
}

/// Whether one log's `anchors` contradict that entry `index` was logged at `time`.
///
/// It was logged before the first anchor that covers it. An anchor is sent only after the one before it
/// was mined, so an entry that an anchor leaves out was logged after the time of that earlier one.
fn contradict(anchors: &[&AnchorReport], index: u64, time: u64) -> bool {
    let covering = anchors.partition_point(|anchor| anchor.size <= index);
    let backdated = covering.checked_sub(2).is_some_and(|earlier| time + CLOCK_SKEW < anchors[earlier].time);
    let latest = anchors.get(covering).map(|anchor| anchor.no_later_than.unwrap_or(anchor.time));
    backdated || latest.is_some_and(|latest| time > latest + CLOCK_SKEW)
}
