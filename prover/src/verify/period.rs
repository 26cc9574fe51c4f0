//! Which runs an audit of a period is about.

use std::collections::HashMap;

use super::capsules::{Run, Runs};
use crate::{Fault, Hash, KnownChain, LogLine, RunState};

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
    /// The runs whose files an audit of this period will ask for, in the order in which they were opened.
    ///
    /// This is for whoever hands a log file over. It believes the file's anchors and checks nothing, so the
    /// only error is that of a line that cannot be read.
    pub fn runs_of(
        self,
        lines: impl IntoIterator<Item = Result<LogLine, Fault>>,
    ) -> Result<Vec<String>, Fault> {
        let mut runs = Runs::default();
        let mut clocks = Clocks::default();
        let mut size = 0;
        for line in lines {
            let line = line?;
            match &line {
                // Capsules that conflict are for the audit to report.
                LogLine::Capsule(capsule) => drop(runs.push(capsule, size)),
                // The log id only keeps registrations apart here, so any origin will do.
                LogLine::Anchor(anchor) => {
                    let log_id = anchor.registration().log_id(Hash::ZERO);
                    clocks.add(log_id, anchor.chain_id, anchor.size, anchor.time);
                }
                _ => {}
            }
            size += u64::from(line.entry().is_some());
        }
        let wanted = runs.in_order().into_iter().filter(|(_, run)| self.overlaps(run) || clocks.misdate(run));
        Ok(wanted.map(|(id, _)| id.to_owned()).collect())
    }

    /// Whether it is less than all time.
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
    time: u64,
    /// The time, plus the most by which its chain lets a block be backdated.
    no_later_than: u64,
}

/// The anchors of each log id, smallest first.
#[derive(Default)]
pub(super) struct Clocks(HashMap<Hash, Vec<Mined>>);

impl Clocks {
    /// Adds an anchor that is larger than those that its log id has so far.
    pub fn add(&mut self, log_id: Hash, chain_id: u64, size: u64, time: u64) {
        let slack = KnownChain::find(chain_id).and_then(|chain| chain.slack).unwrap_or(0);
        self.0.entry(log_id).or_default().push(Mined {
            size,
            time,
            no_later_than: time.saturating_add(slack),
        });
    }

    /// Whether the time of the run's first or last capsule is unreadable or cannot be true.
    pub fn misdate(&self, run: &Run) -> bool {
        self.refute(run.first_index, run.claimed.0) || self.refute(run.last_index, run.claimed.1)
    }

    fn refute(&self, index: u64, claimed: Option<i64>) -> bool {
        let Some(time) = claimed else { return true };
        self.0.values().any(|anchors| contradict(anchors, index, time.max(0) as u64))
    }
}

/// Whether one log's `anchors` contradict that entry `index` was logged at `time`.
///
/// It was logged before the first anchor that covers it. An anchor is sent only after the one before it
/// was mined, so an entry that an anchor leaves out was logged after the time of that earlier one.
fn contradict(anchors: &[Mined], index: u64, time: u64) -> bool {
    let covering = anchors.partition_point(|anchor| anchor.size <= index);
    let backdated = covering.checked_sub(2).is_some_and(|earlier| time + CLOCK_SKEW < anchors[earlier].time);
    let latest = anchors.get(covering).map(|anchor| anchor.no_later_than.saturating_add(CLOCK_SKEW));
    backdated || latest.is_some_and(|latest| time > latest)
}
