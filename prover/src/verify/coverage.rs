//! Whether a log file reaches as far as an audit asks, and shows every anchor on the way.
//!
//! ```text
//!                         to
//!   ──── A1 ─────── A2 ───┼─── A3 ─────── A4 ─────── head
//! ```
//!
//! `A3` was mined after `to`, but it may have been signed long before and waited in the pool. `A4` extends
//! `A3`, so it was signed after `A3` was mined. It is the first anchor that covers all of the period.

use std::collections::{BTreeMap, HashMap};

use super::{LogAt, Period, member::Member, period::Clocks};
use crate::{AnchorReport, Code, Fault, Gap, Hash, Head, KnownChain, Report, Verdict, fault::require};

/// The size of a log's head in the registry before its first anchor: the genesis alone.
pub(super) const REGISTERED_SIZE: u64 = 1;

/// What each registry gave as the log's head, or why that is not known.
pub(super) type Heads = HashMap<LogAt, Result<Head, String>>;

/// A log file's proven anchors, beside the heads that the chains gave.
pub(super) struct Coverage<'a> {
    /// The number of entries in the file.
    size: u64,
    /// In a fixed order, so that the same input gives the same message.
    heads: Vec<(&'a LogAt, &'a Result<Head, String>)>,
    pinned: &'a [Hash],
    anchors: &'a [AnchorReport],
    /// For each log id, its proven anchors: smallest first, and each once.
    proven: BTreeMap<Hash, Vec<&'a AnchorReport>>,
    /// The log ids that lead through a hub. `heads` has none of them.
    members: &'a [Member<'a>],
}

impl<'a> Coverage<'a> {
    /// `anchors` are in the order of their sizes.
    pub fn new(
        size: u64,
        heads: &'a Heads,
        pinned: &'a [Hash],
        anchors: &'a [AnchorReport],
        members: &'a [Member<'a>],
    ) -> Self {
        // Until the file was read, nothing told a pinned log id of a member from one that the registry holds.
        let is_direct = |log: &LogAt| members.iter().all(|member| member.log_id != log.log_id);
        let mut heads = Vec::from_iter(heads.iter().filter(|(log, _)| is_direct(log)));
        heads.sort_by_key(|(log, _)| (log.chain_id, log.log_id));
        let mut proven = BTreeMap::<Hash, Vec<_>>::new();
        for anchor in anchors.iter().filter(|anchor| anchor.verdict == Verdict::Proven) {
            proven.entry(anchor.log_id).or_default().push(anchor);
        }
        for anchors in proven.values_mut() {
            anchors.dedup_by_key(|anchor| anchor.size);
        }
        Self { size, heads, pinned, anchors, proven, members }
    }

    /// The number of entries that some proven anchor covers.
    pub fn anchored_size(&self) -> u64 {
        let listed = self.proven.values().flatten().map(|anchor| anchor.size);
        listed.chain(self.members.iter().map(Member::proven_size)).max().unwrap_or(0)
    }

    /// Whether some proven log id is known to have no other history than the file's.
    pub fn has_one_history(&self) -> bool {
        self.direct().next().is_some() || self.members.iter().any(Member::is_whole)
    }

    /// Whether some entries were first anchored at `time` or later.
    pub fn has_anchor_from(&self, time: i64) -> bool {
        self.direct().any(|anchor| is_from(anchor, time))
            || self.members.iter().any(|member| member.has_head_from(time))
    }

    /// The proven anchors, as clocks for the times that runs claim.
    pub fn clocks(&self) -> Clocks {
        let mut clocks = Clocks::default();
        for anchor in self.proven.values().flatten() {
            match anchor.via {
                None => clocks.add(anchor.log_id, anchor.chain_id, anchor.size, anchor.time),
                Some(_) => clocks.add_via(anchor.log_id, anchor.chain_id, anchor.size, anchor.time),
            }
        }
        for member in self.members {
            member.add_to(&mut clocks);
        }
        clocks
    }

    /// The file must reach each log id's head, or an anchor that covers all of the period.
    pub fn check_end(&self, period: Period) -> Result<(), Fault> {
        for (log, head) in self.heads.iter().filter(|(log, _)| !self.covers(log.log_id, period)) {
            let chain = log.chain_id;
            match head {
                Ok(head) => require(head.size <= self.size, Code::LogIncomplete, || {
                    format!(
                        "the file has {} entries, but chain {chain} has anchored {}",
                        self.size, head.size
                    )
                })?,
                Err(why) => require(self.of(log.log_id).is_empty(), Code::LogIncomplete, || {
                    format!("the head on chain {chain} is unknown ({why}), so the file may end early")
                })?,
            }
        }
        for member in self.members {
            member.check_end(period)?;
        }
        // Otherwise a file could end early by leaving out the anchors on a chain that cannot be asked.
        for &log_id in self.pinned {
            let is_settled = self.knows_head(log_id) || self.covers(log_id, period);
            require(is_settled || self.proven.is_empty(), Code::LogIncomplete, || {
                format!(
                    "no RPC or hub gave the head of the pinned log id {log_id}, so the file may end early"
                )
            })?;
        }
        Ok(())
    }

    /// Any anchor may be the one that contradicts a run's times, so with a period none may be left out.
    pub fn check_no_anchor_is_omitted(&self, period: Period) -> Result<(), Fault> {
        for (log, head) in &self.heads {
            let mut shown = REGISTERED_SIZE;
            for anchor in self.of(log.log_id) {
                match anchor.previous_size {
                    Some(previous) if previous == shown => shown = anchor.size,
                    Some(previous) => return Err(self.omitted(log, previous)),
                    None => {
                        let message = format!("the anchor before that of size {} is not known", anchor.size);
                        return Err(Code::LogIncomplete.because(message));
                    }
                }
            }
            // No anchor names the last one as its predecessor. Only the head shows that it exists.
            if let Ok(head) = head
                && head.size > shown
                && !self.covers(log.log_id, period)
            {
                return Err(self.omitted(log, head.size));
            }
        }
        self.members.iter().try_for_each(|member| member.check_no_anchor_is_omitted(period))
    }

    /// Lists what the chains may hold beyond the file, whether or not that decides the verdict.
    pub fn list_unseen(&self, report: &mut Report) {
        let known_heads = self.heads.iter().filter_map(|(_, head)| head.as_ref().ok());
        let sizes = known_heads.map(|head| head.size).chain(self.members.iter().map(Member::anchored_size));
        if let Some(largest) = sizes.max().filter(|size| *size > self.size) {
            let last = largest - 1;
            let text = format!("entries {} to {last}, which are anchored but not in the file", self.size);
            report.leaves_out(Gap::Completeness, text);
        }
        for log_id in self.pinned.iter().filter(|log_id| !self.knows_head(**log_id)) {
            report
                .leaves_out(Gap::Completeness, format!("what is anchored under the pinned log id {log_id}"));
        }
        for log_id in self.proven.keys().filter(|id| !self.knows_head(**id) && !self.pinned.contains(id)) {
            report.leaves_out(Gap::Completeness, format!("what else is anchored under the log id {log_id}"));
        }
    }

    /// The log's own proven anchors.
    fn direct(&self) -> impl Iterator<Item = &&'a AnchorReport> {
        self.proven.values().flatten().filter(|anchor| anchor.via.is_none())
    }

    fn member(&self, log_id: Hash) -> Option<&Member<'a>> {
        self.members.iter().find(|member| member.log_id == log_id)
    }

    fn of(&self, log_id: Hash) -> &[&'a AnchorReport] {
        self.proven.get(&log_id).map_or(&[], Vec::as_slice)
    }

    fn knows_head(&self, log_id: Hash) -> bool {
        match self.member(log_id) {
            Some(member) => member.knows_head(),
            None => self.heads.iter().any(|(log, head)| log.log_id == log_id && head.is_ok()),
        }
    }

    /// Whether a proven anchor of this log id directly follows a proven one from the period's end on.
    fn covers(&self, log_id: Hash, period: Period) -> bool {
        if let Some(member) = self.member(log_id) {
            return member.covers(period);
        }
        let Some(to) = period.to else { return false };
        let mut pairs = self.of(log_id).windows(2);
        pairs.any(|pair| is_from(pair[0], to) && pair[1].previous_size == Some(pair[0].size))
    }

    /// The fault for an anchor that the chain has, and that is not among the proven ones.
    fn omitted(&self, log: &LogAt, size: u64) -> Fault {
        let listed = self.anchors.iter().find(|anchor| anchor.log_id == log.log_id && anchor.size == size);
        omitted(&format!("the one of size {size}"), log.chain_id, listed)
    }
}

/// The fault for the anchor called `which`, which a period needs. `listed` says how it fared, if the file has it.
pub(super) fn omitted(which: &str, chain_id: u64, listed: Option<&AnchorReport>) -> Fault {
    let what = format!("a period needs every anchor, and {which} on {}", KnownChain::describe(chain_id));
    match listed {
        Some(anchor) if anchor.code == Some(Code::NotFinal) => {
            Code::NotFinal.because(format!("{what} is not final yet"))
        }
        Some(anchor) => Code::LogIncomplete.because(format!("{what} is not proven: {}", anchor.message)),
        None => Code::LogIncomplete.because(format!("{what} is not in the file")),
    }
}

/// Whether the anchor was mined at `time` or later, even if its chain's clock ran as far ahead as it can.
pub(super) fn is_from(anchor: &AnchorReport, time: i64) -> bool {
    let lead = KnownChain::find(anchor.chain_id).and_then(|chain| chain.lead).unwrap_or(0);
    i128::from(anchor.time) - i128::from(lead) >= i128::from(time)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Address;

    #[test]
    fn an_anchor_is_after_a_time_only_by_more_than_its_chains_clock_can_run_ahead() {
        for (chain_id, lead) in [(1, 0), (8453, 1_800), (42161, 3_600)] {
            let anchor = AnchorReport {
                chain_id,
                registry: Address::ZERO,
                log_id: Hash::ZERO,
                size: 2,
                root: Hash::ZERO,
                time: 10_000,
                no_later_than: None,
                via: None,
                verdict: Verdict::Proven,
                code: None,
                message: String::new(),
                previous_size: None,
            };
            assert!(is_from(&anchor, 10_000 - lead), "chain {chain_id}");
            assert!(!is_from(&anchor, 10_001 - lead), "chain {chain_id}");
        }
    }
}
