//! What a run amounts to: its flagged events, kinds, tools and sub-agents.

use std::{cmp::Reverse, collections::BTreeMap};

use serde::Serialize;
use utoipa::ToSchema;

use super::{
    flags::Flag,
    outline::{NameId, Outline, Row},
};
use crate::{
    Log, Result,
    recorder::{Access, RunSummary},
    store::{Db, runs::Run},
};

/// How many events of each flag are named.
const FIRST_EVENTS: usize = 5;
/// The most kinds, tools, sub-agents or linked runs that are listed.
const MAX_LISTED: usize = 200;

/// What stands out in a run.
#[derive(Serialize, ToSchema)]
pub(crate) struct Overview {
    /// The number of events that were looked at: all that the run had.
    count: usize,
    /// One for each flag, also if no event has it.
    flags: Vec<Flagged>,
    /// The 200 commonest kinds.
    kinds: Vec<NameCount>,
    /// The 200 commonest tools. An outcome or a decision counts for the tool of its intent.
    tools: Vec<NameCount>,
    /// The first 200 sub-agents whose steps are events of this run.
    agents: Vec<Agent>,
    /// How many such sub-agents there are.
    agent_count: usize,
    /// The runs that name this one as their `parent_run`.
    spawned: LinkedRuns,
    /// The runs that name this one in `continues`.
    continued_by: LinkedRuns,
}

/// The events that have one flag.
#[derive(Serialize, ToSchema)]
struct Flagged {
    flag: Flag,
    count: usize,
    /// The first five.
    first: Vec<FlaggedEvent>,
}

#[derive(Serialize, ToSchema)]
struct FlaggedEvent {
    seq: usize,
    kind: String,
    tool: Option<String>,
}

#[derive(Serialize, ToSchema)]
struct NameCount {
    name: String,
    /// How many events have it.
    count: usize,
}

/// A sub-agent within a run.
#[derive(Serialize, ToSchema)]
struct Agent {
    /// Its `agent_id`, or in a trace its name.
    name: String,
    /// As its `subagent_spawn` gives it.
    agent_type: Option<String>,
    /// The number of its events.
    count: usize,
    /// The flags that any of them has.
    flags: Vec<Flag>,
}

#[derive(Serialize, ToSchema)]
struct LinkedRuns {
    count: usize,
    /// The first 200.
    runs: Vec<LinkedRun>,
}

/// A run that names another.
#[derive(Serialize, ToSchema)]
struct LinkedRun {
    #[serde(flatten)]
    summary: RunSummary,
    /// Its opener, if that token may not write to the run which it names, so that the link is only its claim.
    claimed_by: Option<String>,
}

fn flagged(outline: &Outline, flag: Flag) -> Flagged {
    let rows = outline.rows.iter().enumerate().filter(|(_, row)| row.flags.has(flag));
    let describe = |(seq, row): (usize, &Row)| FlaggedEvent {
        seq,
        kind: outline.names.text(row.kind).into(),
        tool: row.tool.map(|tool| outline.names.text(tool).into()),
    };
    Flagged { flag, count: rows.clone().count(), first: rows.take(FIRST_EVENTS).map(describe).collect() }
}

fn commonest(outline: &Outline, name_of: impl Fn(&Row) -> Option<NameId>) -> Vec<NameCount> {
    let mut counts = BTreeMap::<NameId, usize>::new();
    for name in outline.rows.iter().filter_map(name_of) {
        *counts.entry(name).or_default() += 1;
    }
    let mut counts = Vec::from_iter(counts);
    counts.sort_by_key(|(_, count)| Reverse(*count));
    let describe = |(name, count)| NameCount { name: outline.names.text(name).into(), count };
    counts.into_iter().take(MAX_LISTED).map(describe).collect()
}

/// The first sub-agents, and how many there are.
fn agents(outline: &Outline) -> (Vec<Agent>, usize) {
    let mut rows_by_agent = BTreeMap::<NameId, Vec<&Row>>::new();
    for row in &outline.rows {
        if let Some(agent) = row.agent {
            rows_by_agent.entry(agent).or_default().push(row);
        }
    }
    let describe = |(name, rows): (&NameId, &Vec<&Row>)| Agent {
        name: outline.names.text(*name).into(),
        agent_type: outline.agent_types.get(name).map(|kind| outline.names.text(*kind).into()),
        count: rows.len(),
        flags: Flag::ALL.into_iter().filter(|flag| rows.iter().any(|row| row.flags.has(*flag))).collect(),
    };
    (rows_by_agent.iter().take(MAX_LISTED).map(describe).collect(), rows_by_agent.len())
}

/// `linked` are the runs that name a run with this `access`.
fn linked_runs(db: &Db, access: &Access, mut linked: Vec<Run>) -> Result<LinkedRuns> {
    let count = linked.len();
    linked.sort_by_key(|run| run.id);
    let mut runs = Vec::new();
    for run in linked.into_iter().take(MAX_LISTED) {
        let opener = Access::of_run(db, &run)?.opener;
        let claimed_by = (!access.may_write(db, &opener)?).then_some(opener);
        runs.push(LinkedRun { summary: run.into(), claimed_by });
    }
    Ok(LinkedRuns { count, runs })
}

impl Log {
    pub(crate) async fn overview(&self, id: String) -> Result<Overview> {
        let (run, outline) = self.outline(id).await?;
        let describe = move |db: &Db| {
            let access = Access::of_run(db, &run)?;
            let (agents, agent_count) = agents(&outline);
            Ok(Overview {
                count: outline.rows.len(),
                flags: Flag::ALL.map(|flag| flagged(&outline, flag)).into(),
                kinds: commonest(&outline, |row| Some(row.kind)),
                tools: commonest(&outline, |row| row.tool),
                agents,
                agent_count,
                spawned: linked_runs(db, &access, db.runs_spawned_by(&run.name)?)?,
                continued_by: linked_runs(db, &access, db.runs_continuing(&run.name)?)?,
            })
        };
        self.store.read(describe).await
    }
}
