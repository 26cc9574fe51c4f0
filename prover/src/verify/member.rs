//! Whether a member's log file reaches as far as an audit asks, under one of its log ids.
//!
//! ```text
//! member:        H1              H2
//!                 ╲               ╲
//! hub:    ── A1 ───── A2 ── A3 ───── A4 ── A5 ── head
//! ```
//!
//! A head's time is that of the hub's first anchor over it: `A2` for `H1`. `A3` and `A5` cover `H1` as well,
//! but say nothing of what the member had recorded by then. So the time in a `via` alone ends no period.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::{
    Period,
    capsules::Claims,
    coverage::{REGISTERED_SIZE, is_from, omitted},
    heads::LoggedHead,
    hubs::{HubRegistration, JudgedHubs},
    period::Clocks,
    time::Anchors,
};
use crate::{AnchorReport, Code, Fault, Hash, Head, Verdict, fault::require, member_log_id};

/// One log id of a member, with what the hub's log shows of it.
pub(super) struct Member<'a> {
    pub log_id: Hash,
    /// The number of entries in the member's file.
    file_size: u64,
    hub: Option<&'a HubRegistration<'a>>,
    /// The anchored heads, in the hub's order. One that is no larger than an earlier one is left out: a hub
    /// that logged it could otherwise end a period with it, while the file stops short of the earlier one.
    heads: Vec<LoggedHead>,
    /// The first anchored head that the file contradicts.
    forked: Option<LoggedHead>,
    /// The size of an anchored head that the file is long enough for, but was not compared with.
    uncompared: Option<u64>,
    /// Why a larger head may be anchored, if that is so.
    doubt: Option<String>,
    /// The hub's proven anchors from its first on, as far as none is left out.
    hub_anchors: Vec<&'a AnchorReport>,
    /// The position in the hub of the last head with a proven `via` in the file.
    last_proven_index: Option<u64>,
    claims: &'a Claims,
}

/// What an audit knows of the member's own file.
pub(super) struct MemberFile<'a> {
    pub size: u64,
    pub anchors: &'a Anchors,
    /// How its anchors and `via` lines fared.
    pub reports: &'a [AnchorReport],
    pub claims: &'a Claims,
    /// For each head that has been compared with it: whether it starts with that head.
    pub prefixes: &'a HashMap<Head, bool>,
}

impl<'a> Member<'a> {
    /// Each log id through a hub that is pinned or, without pins, in a `via`.
    pub fn all(file: &MemberFile<'a>, hubs: &'a JudgedHubs<'a>) -> Vec<Self> {
        let origin = file.anchors.origin;
        // The hub's log id and the member's generation, by the member's log id.
        let mut parts = BTreeMap::new();
        for via in file.anchors.vias() {
            parts.insert(via.log_id(origin), (via.hub_log_id(), via.generation));
        }
        for hub in &hubs.registrations {
            for generation in hub.member_heads.iter().map(|head| head.generation).collect::<BTreeSet<_>>() {
                let log_id = member_log_id(hub.log_id, origin, generation);
                if file.anchors.trust.log_ids.contains(&log_id) {
                    parts.insert(log_id, (hub.log_id, generation));
                }
            }
        }
        let mut members = Vec::new();
        for (log_id, (hub_log_id, generation)) in parts {
            let mut member = Self::without_hub(log_id, file, &hubs.ignored);
            if let Some(hub) = hubs.best(hub_log_id) {
                member.read_hub(hub, generation, file.prefixes);
            }
            members.push(member);
        }
        members
    }

    fn without_hub(log_id: Hash, file: &MemberFile<'a>, ignored: &[String]) -> Self {
        let doubt = match ignored.first() {
            Some(why) => why.clone(),
            None => "no log file that shows the hub's anchors was given".to_owned(),
        };
        let proven = file.reports.iter().filter(|it| it.log_id == log_id && it.verdict == Verdict::Proven);
        Self {
            log_id,
            file_size: file.size,
            hub: None,
            heads: Vec::new(),
            forked: None,
            uncompared: None,
            doubt: Some(doubt),
            hub_anchors: Vec::new(),
            last_proven_index: proven.filter_map(|it| it.via.as_ref()).map(|via| via.index).max(),
            claims: file.claims,
        }
    }

    fn read_hub(&mut self, hub: &'a HubRegistration<'a>, generation: u64, prefixes: &HashMap<Head, bool>) {
        self.hub = Some(hub);
        self.doubt.clone_from(&hub.doubt);
        for head in hub.member_heads.iter().filter(|head| head.generation == generation) {
            match prefixes.get(&head.tree) {
                Some(false) => self.forked = self.forked.or(Some(*head)),
                None if head.tree.size <= self.file_size => self.uncompared = Some(head.tree.size),
                _ if head.tree.size > self.anchored_size() => self.heads.push(*head),
                _ => {}
            }
        }
        let mut shown = REGISTERED_SIZE;
        for anchor in &hub.anchors {
            if anchor.verdict == Verdict::Proven && anchor.previous_size == Some(shown) {
                self.hub_anchors.push(anchor);
                shown = anchor.size;
            }
        }
    }

    /// The size of the largest head that is known to be anchored.
    pub fn anchored_size(&self) -> u64 {
        self.heads.last().map_or(REGISTERED_SIZE, |head| head.tree.size)
    }

    /// The number of the file's entries that the hub's proven anchors cover, whether or not it has their `via`.
    pub fn proven_size(&self) -> u64 {
        self.dated_heads().map(|(head, _)| head.tree.size).max().unwrap_or(0)
    }

    /// Whether no larger head than [`Member::anchored_size`] is anchored.
    pub fn knows_head(&self) -> bool {
        self.doubt.is_none() && self.uncompared.is_none()
    }

    /// Whether the file has all that is anchored under this log id, and some of it is proven.
    pub fn is_whole(&self) -> bool {
        self.last_proven_index.is_some() && self.knows_head() && self.anchored_size() <= self.file_size
    }

    /// Checks that the file starts with every anchored head that it is long enough for.
    pub fn check_history(&self) -> Result<(), Fault> {
        let Some(LoggedHead { index, tree, .. }) = self.forked else { return Ok(()) };
        Err(Code::LogForked.because(format!(
            "the first {} entries do not give the root of the head that the hub anchored as its entry {index}",
            tree.size
        )))
    }

    /// The file must reach the member's head, or a head that ends the period.
    pub fn check_end(&self, period: Period) -> Result<(), Fault> {
        // It could be of another history, so a later head that ends the period does not excuse it.
        if let Some(size) = self.uncompared {
            let message = format!("the head of size {size} at the hub was not compared with the file");
            return Err(Code::LogIncomplete.because(message));
        }
        if self.covers(period) {
            return Ok(());
        }
        require(self.anchored_size() <= self.file_size, Code::LogIncomplete, || {
            format!(
                "the file has {} entries, but the hub has anchored {}",
                self.file_size,
                self.anchored_size()
            )
        })?;
        match &self.doubt {
            Some(why) if self.last_proven_index.is_some() => Err(Code::LogIncomplete
                .because(format!("the head at the hub is unknown ({why}), so the file may end early"))),
            _ => Ok(()),
        }
    }

    /// Whether a head in the file ends the period. A head can wait at a member or a hub for any length of
    /// time, so a late anchor is not enough: the head must also cover a capsule that claims to be that late.
    pub fn covers(&self, period: Period) -> bool {
        let Some(to) = period.to else { return false };
        let Some(capsule) = self.claims.first_from(to) else { return false };
        self.dated_heads().any(|(head, anchor)| head.tree.size > capsule && is_from(anchor, to))
    }

    /// Whether a head in the file was first anchored at `time` or later.
    pub fn has_head_from(&self, time: i64) -> bool {
        self.dated_heads().any(|(_, anchor)| is_from(anchor, time))
    }

    /// Any anchor of the hub may be the one that contradicts a run's times, so with a period none may be left
    /// out, up to the last head that the verdict rests on.
    pub fn check_no_anchor_is_omitted(&self, period: Period) -> Result<(), Fault> {
        let Some(hub) = self.hub else { return Ok(()) };
        let last_head = self.heads.last().filter(|_| !self.covers(period)).map(|head| head.index);
        let shown = self.hub_anchors.last().map_or(REGISTERED_SIZE, |anchor| anchor.size);
        if self.last_proven_index.max(last_head).is_none_or(|needed| needed < shown) {
            return Ok(());
        }
        let next = hub.anchors.iter().find(|anchor| anchor.size > shown);
        let unproven = next.filter(|anchor| anchor.verdict != Verdict::Proven);
        Err(omitted(&format!("the hub's after size {shown}"), hub.chain_id, unproven))
    }

    /// Adds the heads and the hub's anchors as a clock for the times that runs claim.
    pub fn add_to(&self, clocks: &mut Clocks) {
        for head in &self.heads {
            clocks.add_head(self.log_id, head.tree.size, head.index);
        }
        for anchor in &self.hub_anchors {
            clocks.add_hub_anchor(self.log_id, anchor.chain_id, anchor.size, anchor.time);
        }
    }

    /// The heads that the file reaches, each with the hub's first anchor over it.
    fn dated_heads(&self) -> impl Iterator<Item = (&LoggedHead, &AnchorReport)> {
        self.heads.iter().filter(|head| head.tree.size <= self.file_size).filter_map(|head| {
            let first = self.hub_anchors.partition_point(|anchor| anchor.size <= head.index);
            Some((head, *self.hub_anchors.get(first)?))
        })
    }
}
