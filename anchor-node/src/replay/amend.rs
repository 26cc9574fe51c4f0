//! Making a scratch log's answers true of the evidence: its anchors, and what it cannot show.

use peaklog_prover::{Code, Gap, KnownChain, RunState};

use super::{
    Replay,
    runs::{Dated, Run},
    verify::Verified,
};
use crate::{
    log::tokens::LOCAL,
    recorder::{ApproverKind, CommitRecord, Influence, NotChecked},
};

/// The gaps of a verdict that hold for an answer too, with their codes.
const CARRIED_OVER: [(Gap, &str); 5] = [
    (Gap::Keeper, "keeper"),
    (Gap::OnlyHistory, "only_history"),
    (Gap::KeyRevocation, "key_revocation"),
    (Gap::BlockHash, "block_hash"),
    (Gap::TestChain, "test_chain"),
];

/// The gaps that speak of the scratch log's store.
const OF_THE_STORE: [&str; 2] = ["index", "order"];

/// What the evidence leaves open about its own events.
pub(super) fn doubts(verified: &Verified) -> Vec<NotChecked> {
    let mut doubts = Vec::new();
    for (gap, code) in CARRIED_OVER {
        let found = verified.reports.iter().flat_map(|report| &report.not_checked).find(|it| it.code == gap);
        doubts.extend(found.map(|found| NotChecked::new(code, &found.text)));
    }
    let runs = || verified.runs.by_id.values();
    let is_proven =
        |run: &Run| run.dates.anchors_of(run.capsule.count - 1).iter().any(|dated| dated.is_proven);
    if let Some(which) = some_of(runs().filter(|run| !is_proven(run)).map(|run| &run.capsule.run)) {
        let why = verified.reports.iter().find(|it| it.code.is_some_and(|code| code != Code::RunOpen));
        let why = why.map(|report| format!(" ({})", report.message)).unwrap_or_default();
        let text =
            format!("that the keeper did not rewrite {which}: no chain confirmed an anchor over it{why}");
        doubts.push(NotChecked::new("unanchored", text));
    }
    let open = runs().filter(|run| run.capsule.state == RunState::Open);
    if let Some(which) = some_of(open.map(|run| &run.capsule.run)) {
        doubts
            .push(NotChecked::new("later_events", format!("later events of {which}, which was still open")));
    }
    doubts
}

/// The runs that the evidence lacks, or may lack.
pub(super) fn omissions(verified: &Verified) -> Vec<NotChecked> {
    let runs = &verified.runs.by_id;
    let mut text = match verified.absent {
        None => "any run that is not among these files".to_owned(),
        Some(0) => "runs that were recorded after these files were made".to_owned(),
        Some(absent) => format!("{absent} of the log's runs, whose events are not here, and any later ones"),
    };
    if let Some(report) = verified.reports.iter().find(|report| report.code == Some(Code::LogIncomplete)) {
        text += &format!("; {}", report.message);
    }
    let mut omissions = vec![NotChecked::new("other_runs", text)];
    let mut linked: Vec<_> =
        runs.values().flat_map(|run| &run.links).filter(|id| !runs.contains_key(*id)).collect();
    linked.sort();
    linked.dedup();
    if let Some(which) = some_of(linked.into_iter()) {
        let text = format!("{which}, which spawned or came before a run here, and has no file");
        omissions.push(NotChecked::new("linked_runs", text));
    }
    omissions
}

/// Names the first of these runs, and counts the rest.
fn some_of<'a>(mut ids: impl Iterator<Item = &'a String>) -> Option<String> {
    let first = ids.next()?;
    Some(match ids.count() {
        0 => format!("the run {first}"),
        more => format!("the run {first} (and {more} more)"),
    })
}

pub(super) fn tokens() -> NotChecked {
    let text = "tokens' scopes, and which replaced which: no file shows them, so a link from a token's successor \
                counts as a claim";
    NotChecked::new("tokens", text)
}

fn order() -> NotChecked {
    let text = "the order of events in different runs, where no capsules settle it: it follows the times that \
                they claim, and a read counts from the earliest moment possible";
    NotChecked::new("order", text)
}

impl Replay {
    pub(super) fn amend_record(&self, record: &mut CommitRecord) {
        let rests_on_order =
            !record.related.is_empty() || record.not_checked.iter().any(|gap| gap.code == "order");
        record.not_checked.retain(|gap| !OF_THE_STORE.contains(&gap.code.as_str()));
        record.not_checked.extend(rests_on_order.then(order));

        let anchors =
            self.dates.get(&record.run).map(|dates| dates.anchors_of(record.seq)).unwrap_or_default();
        let is_on_test_chain =
            |dated: &Dated| KnownChain::find(dated.anchor.chain_id).is_some_and(|chain| chain.is_test);
        let earliest = anchors.iter().min_by_key(|dated| (is_on_test_chain(dated), dated.anchor.time));
        record.time = earliest.map(|dated| dated.anchor.time);
        record.anchors = anchors.iter().map(|dated| dated.anchor.clone()).collect();
        if earliest.is_some_and(|dated| !dated.is_proven) {
            record.not_checked.push(NotChecked::new("time", "the anchored time, against the chain"));
        }

        let mut rests_on_tokens =
            record.claimed_by.is_some() || record.related.iter().any(|run| run.claimed_by.is_some());
        for approver in &mut record.approvers {
            if approver.kind == ApproverKind::OtherSender && approver.source != LOCAL {
                approver.kind = ApproverKind::UnknownToken;
                rests_on_tokens = true;
            }
        }
        record.not_checked.extend(self.omissions.iter().cloned());
        record.not_checked.extend(self.not_checked(rests_on_tokens));
    }

    pub(super) fn amend_influence(&self, influence: &mut Influence) {
        let rests_on_order = !influence.runs.is_empty() && self.dates.len() > 1;
        let mut rewrites = influence.commits.iter().flat_map(|commit| &commit.rewrites);
        let rests_on_tokens = influence.runs.iter().any(|run| run.claimed_by.is_some())
            || rewrites.any(|link| link.claimed_by.is_some());
        influence.not_checked.retain(|gap| !OF_THE_STORE.contains(&gap.code.as_str()));
        influence.not_checked.extend(rests_on_order.then(order));
        influence.not_checked.extend(self.omissions.iter().cloned());
        influence.not_checked.extend(self.not_checked(rests_on_tokens));
    }
}
