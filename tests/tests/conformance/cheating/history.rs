//! What really happened: a keeper records and anchors honestly, with random delays, clocks and rotations.

use fastrand::Rng;
use peaklog_prover::{Anchor, RunState, verify::Period};

use super::{
    log::{LogFile, Step},
    registry::Registry,
};

pub const START: u64 = 1_800_000_000;
pub const HOUR: u64 = 3_600;
/// The format allows a recorder's clock to differ from the chain's by this much.
const CLOCK_SKEW: u64 = 900;
/// The most by which Ethereum lets a block be backdated.
const SLACK: u64 = 384;

pub struct History {
    pub log: LogFile,
    pub registry: Registry,
    /// When each step was really taken.
    times: Vec<u64>,
    /// What the chain shows of those times, smallest size first.
    pub dates: Vec<Date>,
    pub now: u64,
    open_runs: Vec<u8>,
}

/// An anchored size of the log.
pub struct Date {
    pub size: u64,
    /// When it was first anchored.
    pub time: u64,
    /// A time that the chain shows to be before every later entry.
    pub before_later_entries: Option<u64>,
}

impl History {
    /// A log that has only its genesis.
    pub fn new() -> Self {
        Self {
            log: LogFile::signed(&[]),
            registry: Registry::default(),
            times: Vec::new(),
            dates: Vec::new(),
            now: START,
            open_runs: Vec::new(),
        }
    }

    /// The history of a log that anchors for itself.
    pub fn random(random: &mut Rng) -> Self {
        let mut history = Self::new();
        // The size of the anchor that waits in the pool, and when it will be mined.
        let mut waiting: Option<(u64, u64)> = None;
        for _ in 0..random.u8(4..14) {
            history.now += random.u64(1..2 * HOUR);
            if let Some((size, time)) = waiting.take_if(|(_, time)| *time <= history.now) {
                history.registry.anchor(&mut history.log, 0, size, time);
            }
            history.take_step(random);
            if waiting.is_none() && random.u8(..4) > 0 {
                let longest_wait = if random.bool() { 60 } else { 3 * HOUR };
                waiting = Some((history.log.size(), history.now + random.u64(1..longest_wait)));
            }
        }
        if let Some((size, time)) = waiting.filter(|_| random.bool()) {
            history.registry.anchor(&mut history.log, 0, size, time);
            history.now = time;
        }
        history.end(random);
        let mut before = None;
        for anchor in history.anchors().to_vec() {
            history.dates.push(Date { size: anchor.size, time: anchor.time, before_later_entries: before });
            before = Some(anchor.time);
        }
        history
    }

    /// Records something now.
    pub fn take_step(&mut self, random: &mut Rng) {
        let number = self.log.steps.len() as u8;
        self.log.record(random_step(random, number, self.now, &mut self.open_runs));
        self.times.push(self.now);
    }

    /// Lets a second pass. Sometimes the last hour is not final.
    pub fn end(&mut self, random: &mut Rng) {
        self.now += 1;
        self.registry.finalized = self.now - if random.u8(..5) == 0 { HOUR } else { 0 };
    }

    /// All that the chain holds.
    pub fn anchors(&self) -> &[Anchor] {
        self.registry.anchors(self.log.log_id(0))
    }

    /// The anchors in an honest export.
    pub fn final_anchors(&self) -> Vec<Anchor> {
        self.anchors().iter().filter(|anchor| anchor.time < self.registry.finalized).cloned().collect()
    }

    pub fn anchored_steps(&self) -> &[Step] {
        &self.log.steps[..self.dates.last().map_or(0, |date| date.size as usize - 1)]
    }

    /// A period whose ends are often just beside an anchor's time.
    pub fn random_period(&self, random: &mut Rng) -> Period {
        let mut moment = || match random.choice(&self.dates).filter(|_| random.bool()) {
            Some(date) => (date.time + random.u64(..3) - 1) as i64,
            None => random.u64(START..self.now + HOUR) as i64,
        };
        let first = moment();
        let second = moment();
        let from = Some(first.min(second)).filter(|_| random.bool());
        let to = Some(first.max(second) + 1).filter(|_| random.u8(..3) > 0);
        Period { from, to }
    }

    /// The anchored steps that were really taken before the period's end. A proven file must start with them.
    pub fn owed_steps(&self, period: Period) -> &[Step] {
        let taken = self.times.partition_point(|time| period.to.is_none_or(|to| (*time as i64) < to));
        let anchored = self.anchored_steps();
        &anchored[..taken.min(anchored.len())]
    }

    /// The runs that a proven audit must ask about: those that the first `steps` opened, and that were really
    /// open in the period. One is excused if a wrong clock put it outside, and nothing on the chain
    /// contradicts that clock.
    pub fn owed_runs(&self, steps: &[Step], period: Period) -> Vec<String> {
        let mut owed = Vec::new();
        // A run's number is the position of the step that opened it.
        for (opening, step) in steps.iter().enumerate() {
            let Step::Capsule { run, claimed: start, .. } = *step else { continue };
            let seems_later =
                period.to.is_some_and(|to| start as i64 >= to) && !self.contradicts(opening, start);
            if usize::from(run) == opening && !seems_later && !self.ended_before(run, period) {
                owed.push(run.to_string());
            }
        }
        owed
    }

    /// Whether the run has an anchored end that was before the period, or that believably claims to be.
    fn ended_before(&self, wanted: u8, period: Period) -> bool {
        let is_before = |time: u64| period.from.is_some_and(|from| (time as i64) < from);
        self.anchored_steps().iter().enumerate().any(|(at, step)| match *step {
            Step::Capsule { run, state: RunState::Sealed, claimed } if run == wanted => {
                is_before(self.times[at]) || (is_before(claimed) && !self.contradicts(at, claimed))
            }
            _ => false,
        })
    }

    /// Whether the chain shows that the step at this position was not taken at the `claimed` time.
    fn contradicts(&self, step: usize, claimed: u64) -> bool {
        self.dates.iter().any(|date| {
            if date.size > step as u64 + 1 {
                claimed > date.time + SLACK + CLOCK_SKEW
            } else {
                date.before_later_entries.is_some_and(|time| claimed + CLOCK_SKEW < time)
            }
        })
    }
}

fn random_step(random: &mut Rng, number: u8, now: u64, open_runs: &mut Vec<u8>) -> Step {
    let error = if random.u8(..4) == 0 { 12 * HOUR } else { CLOCK_SKEW };
    let claimed = now + random.u64(..=2 * error) - error;
    match random.u8(..10) {
        0 => Step::Rotation,
        1 | 2 => Step::Stamp(number),
        3 if !open_runs.is_empty() => Step::Capsule { run: open_runs[0], state: RunState::Open, claimed },
        4..=7 if !open_runs.is_empty() => {
            let run = open_runs.swap_remove(random.usize(..open_runs.len()));
            Step::Capsule { run, state: RunState::Sealed, claimed }
        }
        _ => {
            open_runs.push(number);
            Step::Capsule { run: number, state: RunState::Open, claimed }
        }
    }
}
