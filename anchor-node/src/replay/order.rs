//! The order of events in different runs.
//!
//! A store knows the order in which it took them, and no file does. But capsules are in the log's order, and
//! each event came after the last capsule of its run that lacks it, and before the first that covers it:
//!
//! ```text
//! log:     A(1)      B(1)            A(3)   B(2)
//! run A:   0     └──── 1, 2 ────────┘
//! run B:             0   └──────── 1 ──────┘
//! ```
//!
//! Wherever that leaves a choice, the event that claims the earlier time goes first.

use std::{cmp::Reverse, collections::BinaryHeap};

use peaklog_prover::RunState;

use super::runs::{Run, SpooledEvent};
use crate::Result;

/// What comes next in a run.
pub(super) enum Step<'a> {
    Event(&'a SpooledEvent),
    /// A capsule over the run's events so far.
    Capsule,
    /// The capsule of the run's file.
    LastCapsule,
}

/// How far a run has got.
#[derive(Clone, Default)]
struct Progress {
    /// How many of its events have been visited.
    done: usize,
    /// How many may be, before the next of its capsules.
    allowed: usize,
}

/// The events that may come next.
struct Queue<'a> {
    runs: &'a [Run],
    progress: Vec<Progress>,
    /// The time that each run's next event claims, with that run's number.
    waiting: BinaryHeap<Reverse<(i64, usize)>>,
}

impl<'a> Queue<'a> {
    /// Lets a run whose allowed events have all been visited go on, up to `count` events.
    fn allow(&mut self, run: usize, count: u64) {
        self.progress[run].allowed = count as usize;
        self.enqueue(run);
    }

    fn enqueue(&mut self, run: usize) {
        let Progress { done, allowed } = self.progress[run];
        if let Some(event) = self.runs[run].events.get(done).filter(|_| done < allowed) {
            self.waiting.push(Reverse((event.recorded, run)));
        }
    }

    fn pop(&mut self) -> Option<(&'a Run, &'a SpooledEvent)> {
        let Reverse((_, number)) = self.waiting.pop()?;
        let run = &self.runs[number];
        let event = &run.events[self.progress[number].done];
        self.progress[number].done += 1;
        self.enqueue(number);
        Some((run, event))
    }
}

/// Whether the run's first known capsule is the one that was logged in one step with its opening.
fn starts_with_opening(run: &Run) -> bool {
    let capsules = &run.dates.capsules;
    capsules[0].count == 1 && (capsules.len() > 1 || run.capsule.state == RunState::Open)
}

/// Visits all events and capsules of `runs`.
pub(super) fn walk<'a>(
    runs: &'a [Run],
    mut visit: impl FnMut(&'a Run, Step<'a>) -> Result<()>,
) -> Result<()> {
    let mut queue =
        Queue { runs, progress: vec![Progress::default(); runs.len()], waiting: BinaryHeap::new() };
    // Each capsule's position in the log, its run, and its place among that run's capsules.
    let mut capsules = Vec::new();
    for (number, run) in runs.iter().enumerate() {
        let own = run.dates.capsules.iter().enumerate();
        capsules.extend(own.map(|(place, capsule)| (capsule.position, number, place)));
        if !starts_with_opening(run) {
            queue.allow(number, run.dates.capsules[0].count);
        }
    }
    capsules.sort_unstable();

    for (_, number, place) in capsules {
        let run = &runs[number];
        let count = run.dates.capsules[place].count;
        if place == 0 && starts_with_opening(run) {
            queue.allow(number, count);
        }
        while (queue.progress[number].done as u64) < count
            && let Some((run, event)) = queue.pop()
        {
            visit(run, Step::Event(event))?;
        }
        match run.dates.capsules.get(place + 1) {
            Some(next) => {
                visit(run, Step::Capsule)?;
                queue.allow(number, next.count);
            }
            None => visit(run, Step::LastCapsule)?,
        }
    }
    Ok(())
}
