//! Which runs an audit of a period is about.

use std::collections::HashMap;

use super::capsules::Run;
use crate::{Hash, KnownChain, RunState};

/// How far a recorder's clock may differ from the true time, in seconds, before a claim counts as misdated.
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
    /// Whether it is less than all time.
    #[doc(hidden)]
    pub fn is_bounded(self) -> bool {
        self.from.is_some() || self.to.is_some()
    }

    /// Whether the times that the run's capsules claim overlap it.
    pub(super) fn overlaps(self, run: &Run) -> bool {
        !self.ends_before_start_of(run) && !self.starts_after_end_of(run)
    }

    pub(super) fn ends_before_start_of(self, run: &Run) -> bool {
        self.to.zip(run.earliest).is_some_and(|(to, start)| start >= to)
    }

    fn starts_after_end_of(self, run: &Run) -> bool {
        run.state != RunState::Open && self.from.zip(run.latest).is_some_and(|(from, end)| end < from)
    }
}

/// When an anchor was mined.
struct Mined {
    size: u64,
    /// Its time, less the most by which its chain lets a block's time run ahead.
    no_earlier_than: u64,
    /// Its time, plus the most by which its chain lets a block be backdated.
    no_later_than: u64,
}

impl Mined {
    fn new(chain_id: u64, size: u64, time: u64) -> Self {
        // A chain whose rules are unknown is taken at its word. That can only add runs to a period.
        let chain = KnownChain::find(chain_id);
        let slack = chain.and_then(|chain| chain.slack).unwrap_or(0);
        let lead = chain.and_then(|chain| chain.lead).unwrap_or(0);
        Self { size, no_earlier_than: time.saturating_sub(lead), no_later_than: time.saturating_add(slack) }
    }
}

/// One log id of a member, as a clock.
#[derive(Default)]
struct ThroughHub {
    /// The size of each head and its position in the hub, smallest first.
    heads: Vec<(u64, u64)>,
    /// The hub's anchors, smallest first.
    anchors: Vec<Mined>,
}

/// What bounds the times of a log's entries, by log id.
#[derive(Default)]
pub(super) struct Clocks {
    /// The log's own anchors, smallest first.
    anchors: HashMap<Hash, Vec<Mined>>,
    /// The same for `via` lines. They show only that an entry existed by their time.
    vias: HashMap<Hash, Vec<Mined>>,
    hubs: HashMap<Hash, ThroughHub>,
}

impl Clocks {
    /// Adds an anchor that is larger than those that its log id has so far.
    pub fn add(&mut self, log_id: Hash, chain_id: u64, size: u64, time: u64) {
        self.anchors.entry(log_id).or_default().push(Mined::new(chain_id, size, time));
    }

    /// As [`Clocks::add`], for a `via` with the member's size.
    pub fn add_via(&mut self, log_id: Hash, chain_id: u64, size: u64, time: u64) {
        self.vias.entry(log_id).or_default().push(Mined::new(chain_id, size, time));
    }

    /// Adds a head that is larger than those that the member's log id has so far, and is the hub's entry `index`.
    pub fn add_head(&mut self, log_id: Hash, size: u64, index: u64) {
        self.hubs.entry(log_id).or_default().heads.push((size, index));
    }

    /// Adds an anchor of the hub to the member's log id, unless it has one that is as large.
    pub fn add_hub_anchor(&mut self, log_id: Hash, chain_id: u64, size: u64, time: u64) {
        let anchors = &mut self.hubs.entry(log_id).or_default().anchors;
        if anchors.last().is_none_or(|last| last.size < size) {
            anchors.push(Mined::new(chain_id, size, time));
        }
    }

    /// Whether the time of the run's first or last capsule is unreadable or cannot be true.
    pub fn misdate(&self, run: &Run) -> bool {
        self.refute(run.first_index, run.claimed.0) || self.refute(run.last_index, run.claimed.1)
    }

    fn refute(&self, index: u64, claimed: Option<i64>) -> bool {
        let Some(time) = claimed else { return true };
        let time = time.max(0) as u64;
        let contradict =
            |anchors: &Vec<Mined>| is_backdated(anchors, index, time) || is_postdated(anchors, index, time);
        self.anchors.values().any(contradict)
            || self.vias.values().any(|vias| is_postdated(vias, index, time))
            || self.hubs.values().any(|hub| hub.contradicts(index, time))
    }
}

impl ThroughHub {
    /// Whether the hub's anchors contradict that the member's entry `index` was logged at `time`.
    ///
    /// It was logged before the hub logged the first head that covers it. A member sends its present head, so
    /// the entry was logged after the hub logged the head before that one.
    fn contradicts(&self, index: u64, time: u64) -> bool {
        let covering = self.heads.partition_point(|(size, _)| *size <= index);
        let preceding = self.heads[..covering].last();
        preceding.is_some_and(|(_, in_hub)| is_backdated(&self.anchors, *in_hub, time))
            || self.heads.get(covering).is_some_and(|(_, in_hub)| is_postdated(&self.anchors, *in_hub, time))
    }
}

/// Whether one log's `anchors` show that entry `index` was logged after `time`.
///
/// An anchor is sent only after the one before it was mined, so an entry that an anchor leaves out was logged
/// after the time of that earlier one.
fn is_backdated(anchors: &[Mined], index: u64, time: u64) -> bool {
    let covering = anchors.partition_point(|anchor| anchor.size <= index);
    covering.checked_sub(2).is_some_and(|earlier| time + CLOCK_SKEW < anchors[earlier].no_earlier_than)
}

/// Whether the first of one log's `anchors` that covers entry `index` was mined before `time`.
fn is_postdated(anchors: &[Mined], index: u64, time: u64) -> bool {
    let covering = anchors.partition_point(|anchor| anchor.size <= index);
    anchors.get(covering).is_some_and(|anchor| time > anchor.no_later_than.saturating_add(CLOCK_SKEW))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_claim_is_misdated_only_beyond_what_the_chain_and_the_clock_allow() {
        const MINED: u64 = 1_800_000_000;
        // Each chain, with how far its blocks' times can run ahead and behind.
        for (chain_id, ahead, behind) in
            [(1, 0, 384), (8453, 1_800, 48_384), (42161, 3_600, 86_784), (777, 0, 0)]
        {
            let mut clocks = Clocks::default();
            for size in [2, 3, 4] {
                clocks.add(Hash::ZERO, chain_id, size, MINED);
            }
            let refutes = |time: u64| clocks.refute(3, Some(time as i64));
            let earliest = MINED - ahead - 900;
            let latest = MINED + behind + 900;
            let verdicts = [earliest - 1, earliest, latest, latest + 1].map(refutes);
            assert_eq!(verdicts, [true, false, false, true], "chain {chain_id}");
        }
    }
}
