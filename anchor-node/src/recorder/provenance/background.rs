//! What can have reached a commit: the reads, taint, decisions and approvals of its run and of related runs.

use std::{
    collections::{HashMap, HashSet, VecDeque},
    rc::Rc,
};

use peaklog_prover::{Event, Json};

use super::{
    Approver, ApproverKind, NotChecked, RelatedRun, Relation,
    checked::{Checked, CheckedRun},
    history::Moment,
};
use crate::{
    Result, Scope,
    recorder::{Read, event_index::DECISIONS},
    store::TreeId,
};

/// The commits of a squash share most of their background, so whole lists for each would grow with the square
/// of their number. Once an answer has this many items, a record lists only what no earlier record does.
const MAX_REPEATED_ITEMS: usize = 20_000;

/// The background of one commit.
#[derive(Default)]
pub(super) struct Background {
    pub decisions: Vec<Event>,
    pub approvals: Vec<Event>,
    pub approvers: Vec<Approver>,
    pub taint: Vec<Event>,
    pub reads: Vec<Read>,
    pub related: Vec<RelatedRun>,
    pub not_checked: Vec<NotChecked>,
}

/// A commit's own run, or one that is related to it.
struct Member {
    run: Rc<CheckedRun>,
    /// What it is to which other member. The commit's own run has none.
    link: Option<(Relation, Rc<CheckedRun>)>,
    claimed_by: Option<String>,
    /// Whether only `continues` and `parent_run` lead from the commit's run to it.
    is_ancestor: bool,
}

/// Makes the backgrounds of one answer.
#[derive(Default)]
pub(super) struct Backgrounds {
    /// That of the last commit's run. To keep one for each run would take memory by the square of their number.
    family: Rc<Vec<Member>>,
    /// How many events and reads of a run have been listed, with and without its approvals.
    listed: HashMap<(TreeId, bool), (usize, usize)>,
    items: usize,
}

impl Backgrounds {
    /// The background of `commit`, an event of `run`. A commit that `is_claimed` gets no approval.
    pub fn of(
        &mut self,
        store: &mut Checked,
        run: &Rc<CheckedRun>,
        commit: &Event,
        is_claimed: bool,
    ) -> Result<Background> {
        let moment = store.history(run.row.id)?.moment_of(commit);
        let lists_once = self.items > MAX_REPEATED_ITEMS;
        let mut background = Background::default();
        let mut has_unsigned = false;
        for member in self.family(store, run)?.iter() {
            let id = member.run.row.id;
            let history = store.history(id)?;
            let lends_approvals = member.is_ancestor && member.claimed_by.is_none() && !is_claimed;
            let events = history.context.partition_point(|event| history.moment_of(event) <= moment);
            let reads = history.reads.partition_point(|read| read.moment < moment);
            let listed = self.listed.entry((id, lends_approvals)).or_default();
            let skipped = if lists_once { (listed.0.min(events), listed.1.min(reads)) } else { (0, 0) };
            *listed = (listed.0.max(events), listed.1.max(reads));
            let events = &history.context[skipped.0..events];
            let reads = &history.reads[skipped.1..reads];
            self.items += events.len() + reads.len() + 1;
            for event in events {
                background.add(store, event, lends_approvals, [run, &member.run])?;
            }
            let first_read = background.reads.len();
            background.reads.extend(reads.iter().map(|placed| Read::clone(&placed.read)));

            let Some((relation, of_run)) = &member.link else { continue };
            let signed_until: Moment = history.moments[member.run.capsule.count as usize - 1];
            has_unsigned |= events.iter().any(|event| history.moment_of(event) > signed_until);
            has_unsigned |= reads.iter().any(|read| read.bounds.1.is_none_or(|listed| listed > signed_until));
            let adds_something = !events.is_empty() || !reads.is_empty();
            if adds_something || (!lists_once && history.count_at(moment) > 0) {
                background.related.push(RelatedRun {
                    run: member.run.name().into(),
                    relation: *relation,
                    of_run: of_run.name().into(),
                    claimed_by: member.claimed_by.clone(),
                    lends_approvals,
                    reads: [first_read, background.reads.len()],
                });
            }
        }
        if has_unsigned {
            let text = "the latest events and reads of related runs, against any signature: no capsule \
                        covers them yet";
            background.not_checked.push(NotChecked::new("unsigned_events", text));
        }
        if lists_once {
            let text = "what earlier records of this answer list already (explain this commit alone for all)";
            background.not_checked.push(NotChecked::new("listed_once", text));
        }
        Ok(background)
    }

    /// `run`, then its ancestors, then the sub-agents of all those and whatever carries a sub-agent or a
    /// parent on. A run that carries on `run`'s own conversation is left out: nothing flows back from it.
    fn family(&mut self, store: &mut Checked, run: &Rc<CheckedRun>) -> Result<Rc<Vec<Member>>> {
        if self.family.first().is_some_and(|own| own.run.row.id == run.row.id) {
            return Ok(self.family.clone());
        }
        let own = Member { run: run.clone(), link: None, claimed_by: None, is_ancestor: true };
        let mut members = Vec::new();
        let mut seen = HashSet::new();
        // Each waits with whether it is of the commit's own conversation. Those that lend approvals go first.
        let mut waiting = VecDeque::from([(own, true)]);
        while let Some((member, is_own)) = waiting.pop_front() {
            if !seen.insert(member.run.row.id) {
                continue;
            }
            for relative in store.relatives(&member.run)? {
                if is_own && relative.relation == Relation::Later {
                    continue;
                }
                let leads_up = matches!(relative.relation, Relation::Earlier | Relation::Parent);
                let next = Member {
                    run: relative.run,
                    link: Some((relative.relation, member.run.clone())),
                    claimed_by: member.claimed_by.clone().or(relative.claimed_by),
                    is_ancestor: member.is_ancestor && leads_up,
                };
                let stays_own = is_own && relative.relation == Relation::Earlier;
                if next.is_ancestor && next.claimed_by.is_none() {
                    waiting.push_front((next, stays_own));
                } else {
                    waiting.push_back((next, stays_own));
                }
            }
            members.push(member);
        }
        self.family = Rc::new(members);
        Ok(self.family.clone())
    }
}

impl Background {
    /// `runs` are the commit's run and the event's.
    fn add(
        &mut self,
        store: &mut Checked,
        event: &Event,
        lends_approvals: bool,
        runs: [&CheckedRun; 2],
    ) -> Result<()> {
        if event.body().get("taint").is_some() {
            self.taint.push(event.clone());
        }
        if DECISIONS.contains(&event.kind()) && (lends_approvals || is_refusal(event)) {
            self.decisions.push(event.clone());
        }
        if event.kind() == "human_approval" && lends_approvals {
            let kind = approver_kind(store, event.source(), runs)?;
            self.approvers.push(Approver { source: event.source().into(), kind });
            self.approvals.push(event.clone());
        }
        Ok(())
    }
}

/// Any other decision may be a permission, and so is not lent.
fn is_refusal(event: &Event) -> bool {
    let decision = event.body().get("decision");
    let effect = decision.map(|decision| decision.get("effect").unwrap_or(decision)).and_then(Json::as_str);
    event.kind() == "policy_denial" || matches!(effect, Some("deny" | "block"))
}

fn approver_kind(store: &mut Checked, sender: &str, runs: [&CheckedRun; 2]) -> Result<ApproverKind> {
    for run in runs {
        if run.access.names(store.db, sender)? || store.history(run.row.id)?.actors.contains(sender) {
            return Ok(ApproverKind::SelfReported);
        }
    }
    let approves = store.db.token(sender)?.is_some_and(|token| token.scopes.contains(&Scope::Approve));
    Ok(if approves { ApproverKind::OwnToken } else { ApproverKind::OtherSender })
}
