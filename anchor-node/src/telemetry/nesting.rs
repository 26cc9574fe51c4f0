//! What follows from how spans lie inside one another.
//!
//! - **One model call can have several spans,** when a framework and the client under it are both traced.
//!   The first to arrive is the `llm_call`. Each other is a `span`, whose `same_call_as` names it.
//! - **An agent is a sub-agent** only if a tool or another agent started it. A span arrives before its
//!   parent, so that is known only later, and is then recorded as a `subagent_spawn` event of its own.

use std::{collections::HashMap, ops::ControlFlow};

use jiff::Timestamp;
use peaklog_prover::{Json, json::Object};

use super::{conventions::Draft, recent::visit_recent_events};
use crate::{
    Result,
    store::{Db, runs::Run},
};

/// How many spans may lie between a sub-agent and what started it.
const MAX_ANCESTORS: usize = 32;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Model { is_embedding: bool },
    Tool,
    Agent,
    Other,
}

/// What matters here of one span.
#[derive(Clone)]
pub(super) struct Outline {
    id: String,
    parent: Option<String>,
    kind: Kind,
    agent: Option<String>,
    response_id: Option<String>,
    started: Option<Timestamp>,
    ended: Option<Timestamp>,
}

impl Outline {
    /// Reads it from the span's event.
    pub fn of(event_kind: &str, body: &Object) -> Self {
        let text = |field: &str| body.get(field).and_then(Json::as_str);
        let model = Kind::Model { is_embedding: text("operation") == Some("embeddings") };
        let kind = match event_kind {
            "llm_call" => model,
            "span" if text("same_call_as").is_some() => model,
            "tool_call" => Kind::Tool,
            "agent_call" => Kind::Agent,
            _ => Kind::Other,
        };
        Self {
            id: text("id").unwrap_or_default().into(),
            parent: text("parent_span").map(Into::into),
            kind,
            agent: text("agent").map(Into::into),
            response_id: text("response_id").map(Into::into),
            started: text("started").and_then(|time| time.parse().ok()),
            ended: text("ended").and_then(|time| time.parse().ok()),
        }
    }

    fn overlaps(&self, other: &Self) -> bool {
        let starts_before_end = |a: &Self, b: &Self| a.started.zip(b.ended).is_some_and(|(a, b)| a < b);
        starts_before_end(self, other) && starts_before_end(other, self)
    }
}

/// The spans of one trace that are known so far, in the order of arrival.
#[derive(Default)]
pub(super) struct Nesting {
    spans: Vec<Outline>,
    by_id: HashMap<String, usize>,
    /// The model calls, by the id of their parent and by the id of their response.
    calls_by_parent: HashMap<String, usize>,
    calls_by_response: HashMap<String, usize>,
}

impl Nesting {
    /// Starts from those spans of `run` that may be relatives of the `new` ones.
    pub fn load<'a>(db: &Db, run: Option<&Run>, new: impl Iterator<Item = &'a Outline>) -> Result<Self> {
        let mut nesting = Self::default();
        let starts = new.filter(|span| span.kind != Kind::Other).map(|span| span.started);
        let (Some(run), Some(earliest_start)) = (run, starts.min()) else { return Ok(nesting) };

        let mut earlier = Vec::new();
        visit_recent_events(db, run, |page| {
            let mut latest_end = None;
            for stored in page.iter().rev() {
                let event = stored.event()?;
                let outline = event.body().as_object().map(|body| Outline::of(event.kind(), body));
                latest_end = latest_end.max(outline.as_ref().and_then(|outline| outline.ended));
                earlier.extend(outline);
            }
            // Spans arrive roughly in the order of their ends. One that ended before another began is not
            // its relative, so the pages before this one can hold none.
            let is_past_relatives = latest_end.is_some() && latest_end < earliest_start;
            Ok(if is_past_relatives { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
        })?;
        for outline in earlier.into_iter().rev() {
            nesting.add(outline);
        }
        Ok(nesting)
    }

    /// Adds a span. If it is a model call that has a span already, this returns the id of that one.
    pub fn add(&mut self, span: Outline) -> Option<String> {
        let index = self.spans.len();
        let mut same_call = None;
        if matches!(span.kind, Kind::Model { .. }) {
            let at = |index: Option<&usize>| index.map(|index| &self.spans[*index]);
            let child = at(self.calls_by_parent.get(&span.id));
            let parent = at(span.parent.as_ref().and_then(|id| self.by_id.get(id)));
            let twin = at(span.response_id.as_ref().and_then(|id| self.calls_by_response.get(id)));
            let candidates = [child, parent, twin.filter(|twin| twin.overlaps(&span))];
            let found = candidates.into_iter().flatten().find(|other| other.kind == span.kind);
            same_call = found.map(|other| other.id.clone());

            self.calls_by_parent.extend(span.parent.clone().map(|parent| (parent, index)));
            self.calls_by_response.extend(span.response_id.clone().map(|response| (response, index)));
        }
        self.by_id.insert(span.id.clone(), index);
        self.spans.push(span);
        same_call
    }

    /// The id and the `subagent_spawn` event of each sub-agent that has no such event among the known ones.
    pub fn spawns(&self) -> Vec<(String, Draft)> {
        let mut spawns = Vec::new();
        for agent in self.spans.iter().filter(|span| span.kind == Kind::Agent) {
            let id = format!("{}/spawn", agent.id);
            if self.by_id.contains_key(&id) {
                continue;
            }
            let Some(starter) = self.starter_of(agent) else { continue };
            let mut spawn = Draft::new("subagent_spawn");
            spawn.put("id", Some(id.as_str().into()));
            spawn.put("parent_span", Some(starter.id.as_str().into()));
            spawn.put("agent_span", Some(agent.id.as_str().into()));
            spawn.put("agent", agent.agent.as_deref().map(Json::from));
            spawns.push((id, spawn));
        }
        spawns
    }

    /// The tool, or the other agent, that started `agent`. Some instrumentations wrap an agent in a second
    /// span of the same agent or of a nameless one, which starts nothing.
    fn starter_of(&self, agent: &Outline) -> Option<&Outline> {
        let parent_of = |span: &Outline| Some(&self.spans[*self.by_id.get(span.parent.as_ref()?)?]);
        let ancestors = std::iter::successors(parent_of(agent), |span| parent_of(span));
        let nearest =
            ancestors.take(MAX_ANCESTORS).find(|span| matches!(span.kind, Kind::Tool | Kind::Agent))?;
        let is_another_agent =
            nearest.agent.is_some() && agent.agent.is_some() && nearest.agent != agent.agent;
        (nearest.kind == Kind::Tool || is_another_agent).then_some(nearest)
    }
}
