//! What a keeper who holds every key can do to a history before an auditor sees it.

use fastrand::Rng;
use peaklog_prover::{Anchor, RunState};

use super::{
    history::{History, START},
    log::{LogFile, Step},
    registry::Registry,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Cheat {
    /// Ends the file early, mostly at an anchor.
    Cut,
    /// Signs the log again without one run.
    Drop,
    /// Signs the log again with an early time in each capsule of one run.
    Backdate,
    /// Cuts the file, and ends each open run with a capsule that claims an early time.
    EndEarly,
    /// Leaves out some of the anchors.
    OmitAnchors,
    /// Anchors what the file has become as the next generation.
    RegisterAnew,
}

/// The auditor's copy of the log, and the chain as it is by then.
pub struct Handover {
    pub file: LogFile,
    pub anchors: Vec<Anchor>,
    pub registry: Registry,
}

impl Cheat {
    /// One or two cheats, in the order in which they are played.
    pub fn some(random: &mut Rng) -> Vec<Self> {
        let all =
            [Self::Cut, Self::Drop, Self::Backdate, Self::EndEarly, Self::OmitAnchors, Self::RegisterAnew];
        let count = random.usize(1..=2);
        let mut cheats = random.choose_multiple(all, count);
        cheats.sort();
        cheats
    }

    /// Changes the entries of `file`, which was anchored at the sizes in `anchored`, if this cheat does.
    pub fn rewrite(self, file: &mut LogFile, anchored: &[u64], now: u64, random: &mut Rng) {
        let mut steps = file.steps.clone();
        let victim = random.choice(Vec::from_iter(steps.iter().filter_map(run_of)));
        let shorter = match random.choice(anchored).filter(|_| random.u8(..4) > 0) {
            Some(size) => *size as usize - 1,
            None => random.usize(..=steps.len()),
        };
        match self {
            Self::Cut => steps.truncate(shorter),
            Self::Drop => steps.retain(|step| victim.is_none() || run_of(step) != victim),
            Self::Backdate => {
                for step in steps.iter_mut().filter(|step| run_of(step) == victim) {
                    if let Step::Capsule { claimed, .. } = step {
                        *claimed = START - 1;
                    }
                }
            }
            Self::EndEarly => {
                steps.truncate(shorter);
                let claimed = random.u64(START..now);
                let ends = open_runs(&steps).into_iter();
                steps.extend(ends.map(|run| Step::Capsule { run, state: RunState::Sealed, claimed }));
            }
            Self::OmitAnchors | Self::RegisterAnew => {}
        }
        if steps != file.steps {
            *file = LogFile::signed(&steps);
        }
    }
}

impl Handover {
    pub fn honest(history: &History) -> Self {
        Self {
            file: history.log.clone(),
            anchors: history.final_anchors(),
            registry: history.registry.clone(),
        }
    }

    pub fn play(&mut self, cheat: Cheat, now: u64, random: &mut Rng) {
        match cheat {
            Cheat::OmitAnchors => self.anchors.retain(|_| random.bool()),
            Cheat::RegisterAnew => self.register_anew(now, random),
            _ => {
                let anchored = Vec::from_iter(self.anchors.iter().map(|anchor| anchor.size));
                cheat.rewrite(&mut self.file, &anchored, now, random);
            }
        }
        // The keeper knows better than to show an anchor that the file does not give.
        self.anchors.retain(|anchor| self.file.starts_with(anchor.tree()));
    }

    /// Shows the new generation's anchor, with or without those of the old one.
    fn register_anew(&mut self, now: u64, random: &mut Rng) {
        let size = self.file.size();
        if size == 1 {
            return;
        }
        self.registry.anchor(&mut self.file, 1, size, now);
        self.registry.finalized = now + 1;
        if random.bool() {
            self.anchors.clear();
        }
        self.anchors.extend_from_slice(self.registry.anchors(self.file.log_id(1)));
    }
}

fn run_of(step: &Step) -> Option<u8> {
    if let Step::Capsule { run, .. } = step { Some(*run) } else { None }
}

fn open_runs(steps: &[Step]) -> Vec<u8> {
    let mut open = Vec::new();
    for step in steps {
        if let Step::Capsule { run, state, .. } = step {
            open.retain(|other| other != run);
            open.extend((*state == RunState::Open).then_some(*run));
        }
    }
    open
}
