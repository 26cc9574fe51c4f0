//! What really happened at a hub: it takes the heads of two members, and anchors them with random delays.

use std::{collections::VecDeque, sync::LazyLock};

use fastrand::Rng;
use peaklog_prover::{
    Anchor, AnchorProof, Hash, LogLine, MemberHead, Via, member_log_id, tree::Merkle, verify::Period,
};

use super::{
    history::{Date, HOUR, History},
    log::{LogFile, Step},
};

/// The other member, whose heads keep the hub anchoring while the audited one is silent.
static NEIGHBOUR: LazyLock<LogFile> = LazyLock::new(|| LogFile::named("neighbour"));

pub struct HubHistory {
    /// The audited member. Its registry holds the hub's anchors.
    pub member: History,
    pub hub: LogFile,
    neighbour: LogFile,
    /// The size of the hub's anchor that waits in the pool, and when it will be mined.
    waiting: Option<(u64, u64)>,
}

/// The heads of one member in a hub's log, with their positions.
pub fn heads_of(hub: &LogFile, origin: Hash) -> Vec<(u64, MemberHead)> {
    let mut heads = Vec::new();
    for (index, line) in (0..).zip(&hub.entries) {
        if let LogLine::Head(head, _) = line
            && head.origin == origin
        {
            heads.push((index, *head));
        }
    }
    heads
}

/// Logs the head of the first `size` entries of `member`, with the best proof that there is.
pub fn log_head(hub: &mut LogFile, member: &mut LogFile, generation: u64, size: u64) {
    let earlier = heads_of(hub, member.origin).into_iter().rfind(|(_, head)| head.generation == generation);
    let last_size = earlier.map_or(1, |(_, head)| head.size).min(size);
    let proof = Merkle::KECCAK.consistency(&mut member.tree, last_size, size).unwrap();
    let head = MemberHead { origin: member.origin, generation, size, root: member.head_at(size).root };
    hub.append(LogLine::Head(head, proof));
}

/// The way from the hub's entry `index`, which is `head`, to `anchor`.
pub fn via(hub: &mut LogFile, index: u64, head: &MemberHead, anchor: &Anchor) -> Via {
    let path = Merkle::KECCAK.path(&mut hub.tree, index, anchor.size).unwrap();
    Via::new(hub.origin, head, index, AnchorProof::new(anchor.clone(), path))
}

impl HubHistory {
    /// A hub that `delays` lets some of the member's heads wait for hours before it logs them.
    pub fn random(random: &mut Rng, delays: bool) -> Self {
        let mut history = Self {
            member: History::new(),
            hub: LogFile::hub([]),
            neighbour: NEIGHBOUR.clone(),
            waiting: None,
        };
        let mut sent = VecDeque::new();
        for _ in 0..random.u8(4..12) {
            history.pass_time(random);
            history.member.take_step(random);
            if random.u8(..4) > 0 {
                sent.push_back(history.member.log.size());
            }
            while !(delays && random.bool())
                && let Some(size) = sent.pop_front()
            {
                log_head(&mut history.hub, &mut history.member.log, 0, size);
            }
            history.send_anchor(random);
            while random.u8(..3) == 0 {
                history.pass_time(random);
                history.neighbour.record(Step::Stamp(0));
                let size = history.neighbour.size();
                log_head(&mut history.hub, &mut history.neighbour, 0, size);
                history.send_anchor(random);
            }
        }
        history.pass_time(random);
        history.member.end(random);
        history.member.dates = history.dates();
        history
    }

    fn pass_time(&mut self, random: &mut Rng) {
        self.member.now += random.u64(1..2 * HOUR);
        if let Some((size, time)) = self.waiting.take_if(|(_, time)| *time <= self.member.now) {
            self.member.registry.anchor(&mut self.hub, 0, size, time);
        }
    }

    fn send_anchor(&mut self, random: &mut Rng) {
        let anchored = self.anchors().last().map_or(1, |anchor| anchor.size);
        if self.waiting.is_none() && self.hub.size() > anchored {
            let longest_wait = if random.bool() { 60 } else { 3 * HOUR };
            self.waiting = Some((self.hub.size(), self.member.now + random.u64(1..longest_wait)));
        }
    }

    fn dates(&self) -> Vec<Date> {
        let anchors = self.anchors();
        let mut dates = Vec::new();
        for (index, head) in heads_of(&self.hub, self.member.log.origin) {
            if let Some(first) = anchors.iter().position(|anchor| anchor.size > index) {
                let before_later_entries = first.checked_sub(2).map(|earlier| anchors[earlier].time);
                dates.push(Date { size: head.size, time: anchors[first].time, before_later_entries });
            }
        }
        dates
    }

    /// The member's log id.
    pub fn log_id(&self) -> Hash {
        member_log_id(self.hub.log_id(0), self.member.log.origin, 0)
    }

    /// All the hub's anchors.
    pub fn anchors(&self) -> &[Anchor] {
        self.member.registry.anchors(self.hub.log_id(0))
    }

    /// The anchors in the hub's honest export.
    pub fn final_anchors(&self) -> Vec<Anchor> {
        self.anchors().iter().filter(|anchor| anchor.time < self.member.registry.finalized).cloned().collect()
    }

    /// The member's honest `via` lines: each head with the first final anchor over it.
    pub fn vias(&self) -> Vec<Via> {
        let anchors = self.final_anchors();
        let mut hub = self.hub.clone();
        let mut vias = Vec::new();
        for (index, head) in heads_of(&self.hub, self.member.log.origin) {
            if let Some(first) = anchors.iter().find(|anchor| anchor.size > index) {
                vias.push(via(&mut hub, index, &head, first));
            }
        }
        vias
    }

    /// The steps that a proven file must start with, if its report says that it may be incomplete. It may stop
    /// at a head that was first anchored after the period, if a capsule under that head claims to be as late.
    pub fn owed_steps(&self, period: Period) -> &[Step] {
        let owed = self.member.owed_steps(period);
        let is_after = |time: u64| period.to.is_some_and(|to| time as i64 >= to);
        let claims_to_be_after =
            |step: &Step| matches!(step, Step::Capsule { claimed, .. } if is_after(*claimed));
        for date in self.member.dates.iter().filter(|date| is_after(date.time)) {
            let covered = &self.member.log.steps[..date.size as usize - 1];
            if covered.iter().any(claims_to_be_after) {
                return &owed[..covered.len().min(owed.len())];
            }
        }
        owed
    }
}
