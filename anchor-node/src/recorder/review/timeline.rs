//! A run's events with their flags: those that match a filter, and those that led up to one.

use std::collections::BTreeSet;

use peaklog_prover::{Event, RunHash};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::{
    flags::Flag,
    outline::{NameId, Outline, Row},
};
use crate::{
    Error, Log, Result,
    recorder::RecordError,
    store::{Db, runs::Run},
};

/// The most events in one reply, and about how many bytes they may have.
const MAX_EVENTS: usize = 200;
const MAX_BYTES: usize = 4 << 20;
/// The most events about the same intent that a lead-up has.
const MAX_SAME_INTENT: usize = 8;

/// Which of a run's events to list. An event must pass every filter that is given.
#[derive(Default, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct TimelineQuery {
    /// Only events of this kind.
    kind: Option<String>,
    /// Only events about this tool, or about an intent to use it.
    tool: Option<String>,
    /// Only the events of this sub-agent.
    agent: Option<String>,
    /// Only events with this flag.
    #[param(inline)]
    flag: Option<Flag>,
    /// The least `seq` wanted.
    from: Option<usize>,
    /// The most events to list, up to the default of 200.
    limit: Option<usize>,
}

/// A page of the events that match.
#[derive(Serialize, ToSchema)]
pub(crate) struct Timeline {
    /// How many events of the whole run match.
    total: usize,
    /// How many of those come before this page.
    skipped: usize,
    /// The `from` of the page before, if there is one.
    previous: Option<usize>,
    /// The `from` of the page after, if there is one.
    next: Option<usize>,
    /// The `from` of the page that ends with the last match, if this one does not.
    last: Option<usize>,
    events: Vec<TimelineEvent>,
}

/// An event, with what the rest of its run says about it.
#[derive(Serialize, ToSchema)]
struct TimelineEvent {
    #[schema(value_type = Object)]
    event: Event,
    flags: Vec<Flag>,
    /// Its own tool, or else that of its intent.
    tool: Option<String>,
    /// The sub-agent that took this step.
    agent: Option<String>,
    /// The `seq` of the intent that it answers or decides on.
    intent: Option<usize>,
    /// For an intent: the `seq` of its outcome.
    outcome: Option<usize>,
    /// For an intent: the `seq` of the event that refused it.
    denied_by: Option<usize>,
}

/// What came before an event. That is order, and need not be cause.
#[derive(Serialize, ToSchema)]
pub(crate) struct LeadUp {
    /// In order: its intent with the decisions on that, and the latest prompt, model call, list of reads, tainted
    /// event, approval and revoked lease before it. A prompt or a model call of another sub-agent is left out.
    events: Vec<TimelineEvent>,
}

/// The `seq` of each event that passes the filters.
fn matching(outline: &Outline, query: &TimelineQuery) -> Vec<usize> {
    let is_named = |wanted: &Option<String>| {
        let id = wanted.as_deref().map(|name| outline.names.find(name));
        move |name: Option<NameId>| id.is_none_or(|id| id.is_some() && id == name)
    };
    let is_kind = is_named(&query.kind);
    let is_tool = is_named(&query.tool);
    let is_agent = is_named(&query.agent);
    let passes = |row: &Row| {
        is_kind(Some(row.kind))
            && is_tool(row.tool)
            && is_agent(row.agent)
            && query.flag.is_none_or(|flag| row.flags.has(flag))
    };
    (0..outline.rows.len()).filter(|seq| passes(&outline.rows[*seq])).collect()
}

/// The `seq` of each event of the lead-up to event `seq`.
fn leading_to(outline: &Outline, seq: usize) -> Vec<usize> {
    let target = &outline.rows[seq];
    let earlier = &outline.rows[..seq];
    let mut found = BTreeSet::from_iter(target.intent);
    if let Some(intent) = target.intent {
        found.extend(
            (intent..seq).rev().filter(|at| earlier[*at].intent == Some(intent)).take(MAX_SAME_INTENT),
        );
    }
    for (kind, is_for_all_agents) in
        [("prompt", false), ("llm_call", false), ("read_manifest", true), ("lease_revoked", true)]
    {
        let kind = outline.names.find(kind);
        let is_in_view = |row: &Row| is_for_all_agents || row.agent.is_none() || row.agent == target.agent;
        found.extend(earlier.iter().rposition(|row| Some(row.kind) == kind && is_in_view(row)));
    }
    for flag in [Flag::Taint, Flag::Approval] {
        found.extend(earlier.iter().rposition(|row| row.flags.has(flag)));
    }
    found.into_iter().collect()
}

/// The events at `seqs`, which ascend, until they have about `max_bytes`. Each is checked against the outline.
fn read_events(
    db: &Db,
    run: &Run,
    outline: &Outline,
    seqs: &[usize],
    max_bytes: usize,
) -> Result<Vec<TimelineEvent>> {
    let name = |id: NameId| outline.names.text(id).to_owned();
    let mut events = Vec::new();
    let mut bytes_left = max_bytes;
    for stretch in seqs.chunk_by(|one, next| one + 1 == *next) {
        let start = stretch[0] as u64;
        for stored in db.events(run.id, start..start + stretch.len() as u64, bytes_left)? {
            let seq = stored.seq as usize;
            let row = &outline.rows[seq];
            if RunHash::STANDARD.leaf_of(&stored.text) != row.leaf {
                return Err(Error::damaged(format_args!("event {seq} does not hash to its leaf")));
            }
            let answers = outline.answers.get(&seq).copied().unwrap_or_default();
            bytes_left = bytes_left.saturating_sub(stored.text.len());
            events.push(TimelineEvent {
                event: stored.event()?,
                flags: row.flags.list(),
                tool: row.tool.map(name),
                agent: row.agent.map(name),
                intent: row.intent,
                outcome: answers.outcome,
                denied_by: answers.denial,
            });
        }
        if bytes_left == 0 {
            break;
        }
    }
    Ok(events)
}

impl Log {
    pub(crate) async fn timeline(&self, id: String, query: TimelineQuery) -> Result<Timeline> {
        let (run, outline) = self.outline(id).await?;
        let list = move |db: &Db| {
            let limit = query.limit.unwrap_or(MAX_EVENTS).clamp(1, MAX_EVENTS);
            let seqs = matching(&outline, &query);
            let total = seqs.len();
            let skipped = seqs.partition_point(|seq| *seq < query.from.unwrap_or(0));
            let events =
                read_events(db, &run, &outline, &seqs[skipped..total.min(skipped + limit)], MAX_BYTES)?;
            let end = skipped + events.len();
            Ok(Timeline {
                total,
                skipped,
                previous: (skipped > 0).then(|| seqs[skipped.saturating_sub(limit)]),
                next: seqs.get(end).copied(),
                last: (end < total).then(|| seqs[total.saturating_sub(limit).max(end)]),
                events,
            })
        };
        self.store.read(list).await
    }

    pub(crate) async fn lead_up(&self, id: String, seq: u64) -> Result<LeadUp> {
        let (run, outline) = self.outline(id).await?;
        if seq >= run.count {
            return Err(RecordError::NoEvent { run: run.name, seq, last: run.count - 1 }.into());
        }
        let list = move |db: &Db| {
            let seqs = leading_to(&outline, seq as usize);
            Ok(LeadUp { events: read_events(db, &run, &outline, &seqs, usize::MAX)? })
        };
        self.store.read(list).await
    }
}
