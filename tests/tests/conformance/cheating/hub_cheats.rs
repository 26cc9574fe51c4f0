//! What a member, its hub, or both together can do before an auditor sees their logs.

use fastrand::Rng;
use peaklog_prover::{
    Anchor, Fault, LogLine, RunState, Via,
    verify::{Audit, Auditor, Facts, Trust},
};

use super::{
    cheats::Cheat,
    hub::{HubHistory, heads_of, log_head, via},
    log::{LogFile, Step},
    registry::Registry,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum HubCheat {
    /// Logs the member's present file as a head of the same generation, whatever it logged before.
    SecondHistory,
    /// Starts over as its own next generation, with the member's present file as that member's only head.
    RegisterAnew,
    /// Signs its log again without the member's last heads.
    DropHeads,
    /// Ends its log file early.
    Cut,
    /// Leaves out some of its anchors.
    OmitAnchors,
    /// Hands over no log file.
    Withhold,
}

impl HubCheat {
    /// One or two cheats, in the order in which they are played.
    pub fn some(random: &mut Rng) -> Vec<Self> {
        let all = [
            Self::SecondHistory,
            Self::RegisterAnew,
            Self::DropHeads,
            Self::Cut,
            Self::OmitAnchors,
            Self::Withhold,
        ];
        let count = random.usize(1..=2);
        let mut cheats = random.choose_multiple(all, count);
        cheats.sort();
        cheats
    }
}

/// The auditor's copies of both logs, and the chain as it is by then.
pub struct HubHandover {
    pub file: LogFile,
    pub vias: Vec<Via>,
    pub hub: LogFile,
    pub hub_anchors: Vec<Anchor>,
    is_withheld: bool,
    pub registry: Registry,
    now: u64,
}

impl HubHandover {
    pub fn honest(history: &HubHistory) -> Self {
        Self {
            file: history.member.log.clone(),
            vias: history.vias(),
            hub: history.hub.clone(),
            hub_anchors: history.final_anchors(),
            is_withheld: false,
            registry: history.member.registry.clone(),
            now: history.member.now,
        }
    }

    pub fn play_member(&mut self, cheat: Cheat, random: &mut Rng) {
        match cheat {
            Cheat::OmitAnchors => omit_some(&mut self.vias, random),
            // An honest hub takes any history as the start of a new generation.
            Cheat::RegisterAnew => {
                if random.bool() {
                    self.vias.clear();
                }
                self.anchor_file(0, 1);
            }
            _ => {
                let anchored = Vec::from_iter(self.vias.iter().map(|via| via.size));
                cheat.rewrite(&mut self.file, &anchored, self.now, random);
            }
        }
        self.vias.retain(|via| self.file.starts_with(via.tree()));
    }

    /// Shows each head under the hub's last anchor. Anyone can work that path out from the hub's log.
    pub fn show_late_anchors(&mut self) {
        let Some(last) = self.hub_anchors.last() else { return };
        for old in &mut self.vias {
            *old = via(&mut self.hub, old.index, &old.head(self.file.origin), last);
        }
    }

    pub fn play_hub(&mut self, cheat: HubCheat, random: &mut Rng) {
        let own_heads = heads_of(&self.hub, self.file.origin);
        let is_neighbours =
            |line: &LogLine| !matches!(line, LogLine::Head(head, _) if head.origin == self.file.origin);
        match cheat {
            HubCheat::SecondHistory => self.anchor_file(0, 0),
            HubCheat::RegisterAnew => {
                self.hub =
                    LogFile::hub(self.hub.entries[1..].iter().filter(|line| is_neighbours(line)).cloned());
                self.hub_anchors.clear();
                self.vias.clear();
                self.anchor_file(1, 0);
            }
            HubCheat::DropHeads => {
                let first_dropped = random.choice(own_heads).map_or(self.hub.size(), |(index, _)| index);
                let (kept, rest) = self.hub.entries.split_at(first_dropped as usize);
                let rest = rest.iter().filter(|line| is_neighbours(line));
                self.hub = LogFile::hub(kept[1..].iter().chain(rest).cloned());
            }
            HubCheat::Cut => {
                let size = random.choice(&self.hub_anchors).map_or(1, |anchor| anchor.size);
                self.hub = LogFile::hub(self.hub.entries[1..size as usize].to_vec());
            }
            HubCheat::OmitAnchors => omit_some(&mut self.hub_anchors, random),
            HubCheat::Withhold => self.is_withheld = true,
        }
        self.hub_anchors.retain(|anchor| self.hub.starts_with(anchor.tree()));
    }

    /// Has the hub log the member's whole file as a head, and anchor that at once.
    fn anchor_file(&mut self, hub_generation: u64, generation: u64) {
        let size = self.file.size();
        if size == 1 {
            return;
        }
        log_head(&mut self.hub, &mut self.file, generation, size);
        let hub_size = self.hub.size();
        self.registry.anchor(&mut self.hub, hub_generation, hub_size, self.now);
        self.now += 1;
        self.registry.finalized = self.now;
        self.hub_anchors = self.registry.anchors(self.hub.log_id(hub_generation)).to_vec();
        let (index, head) = heads_of(&self.hub, self.file.origin).pop().unwrap();
        self.vias.push(via(&mut self.hub, index, &head, self.hub_anchors.last().unwrap()));
    }

    /// Whether the file ends this run after the entries that were anchored in `history`, and the hub has anchored
    /// since. No audit shows what was rewritten before its first anchor, so such an end counts.
    pub fn has_late_end(&self, history: &HubHistory, wanted: &str) -> bool {
        let has_anchored_since = self.registry.anchors(self.hub.log_id(0)) != history.anchors();
        let mut later = self.file.steps.iter().skip(history.member.anchored_steps().len());
        has_anchored_since
            && later.any(|step| matches!(step, Step::Capsule { run, state: RunState::Sealed, .. } if run.to_string() == wanted))
    }

    /// Whether the hub's file has a head of the member that does not extend the one before it.
    pub fn hub_shows_two_histories(&self, history: &HubHistory) -> bool {
        let heads = heads_of(&self.hub, self.file.origin);
        let heads = Vec::from_iter(heads.iter().map(|(_, head)| head).filter(|head| head.generation == 0));
        let [.., before, last] = heads[..] else { return false };
        let is_true = history.member.log.clone().starts_with(last.tree());
        last.size <= before.size || !(is_true || self.file.clone().starts_with(before.tree()))
    }

    pub fn audit_member(&mut self, trust: &Trust) -> Result<(Audit, Facts), Fault> {
        let lines = self.file.lines(&[], &self.vias);
        let hub_lines = self.hub.lines(&self.hub_anchors, &[]);
        self.registry.audit(&mut self.file, &lines, (!self.is_withheld).then_some(&hub_lines[..]), trust)
    }

    pub fn audit_hub(&self) -> Result<Audit, Fault> {
        self.registry.read(Auditor::new(&Trust::default()), &self.hub.lines(&self.hub_anchors, &[]))
    }
}

/// Leaves out the last items, or any but the last.
fn omit_some<T>(items: &mut Vec<T>, random: &mut Rng) {
    if random.bool() {
        items.truncate(random.usize(1..=items.len().max(1)));
    } else if let Some(last) = items.pop() {
        items.retain(|_| random.bool());
        items.push(last);
    }
}
