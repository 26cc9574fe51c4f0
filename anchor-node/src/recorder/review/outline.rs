//! A run in outline: one small row for each event, with each intent tied to its outcome and its denial.

use std::collections::{BTreeSet, HashMap};

use peaklog_prover::{Event, Hash, Json, RunHash};

use super::flags::{Flag, Flags, effect, stated};

/// A longer name of a kind, tool or sub-agent is cut to this many characters.
const MAX_NAME_CHARS: usize = 200;

/// A name's position in [`Names`].
pub(super) type NameId = usize;

/// The names of a run's kinds, tools and sub-agents, each kept once.
#[derive(Default)]
pub(super) struct Names {
    texts: Vec<String>,
    ids: HashMap<String, NameId>,
}

fn clipped(name: &str) -> &str {
    name.char_indices().nth(MAX_NAME_CHARS).map_or(name, |(end, _)| &name[..end])
}

impl Names {
    fn add(&mut self, name: &str) -> NameId {
        self.find(name).unwrap_or_else(|| {
            self.ids.insert(clipped(name).into(), self.texts.len());
            self.texts.push(clipped(name).into());
            self.texts.len() - 1
        })
    }

    pub fn find(&self, name: &str) -> Option<NameId> {
        self.ids.get(clipped(name)).copied()
    }

    pub fn text(&self, id: NameId) -> &str {
        &self.texts[id]
    }
}

/// One event. Its position among the rows is its `seq`.
pub(super) struct Row {
    pub leaf: Hash,
    pub kind: NameId,
    /// Its own tool, or else that of its intent.
    pub tool: Option<NameId>,
    /// The sub-agent that took this step within the run, or else that of its intent.
    pub agent: Option<NameId>,
    pub flags: Flags,
    /// The intent that it answers or decides on.
    pub intent: Option<usize>,
}

/// What became of an intent.
#[derive(Clone, Copy, Default)]
pub(super) struct Answers {
    /// Its latest outcome.
    pub outcome: Option<usize>,
    /// The event that refused it, unless a later one allowed it.
    pub denial: Option<usize>,
}

/// The events of a run from its start, as far as they have been pushed.
#[derive(Default)]
pub(super) struct Outline {
    pub rows: Vec<Row>,
    pub names: Names,
    /// By the `seq` of each intent.
    pub answers: HashMap<usize, Answers>,
    /// The `agent_type` of each sub-agent that states one.
    pub agent_types: HashMap<NameId, NameId>,
    /// The latest intent with each id, by the id's canonical JSON.
    intents_by_id: HashMap<String, usize>,
    unanswered: BTreeSet<usize>,
    /// The latest intent, as long as nothing but a request for permission has followed it.
    just_intended: Option<usize>,
}

/// Hooks give a sub-agent's steps an `agent_id`. In a trace, it is an agent's span below another span.
fn agent_of(event: &Event) -> Option<&str> {
    let body = event.body();
    let is_nested_agent = event.kind() == "agent_call" && body.get("parent_span").is_some();
    body.text("agent_id").or(body.text("agent").filter(|_| is_nested_agent))
}

impl Outline {
    /// The leaf of the last event.
    pub fn head(&self) -> Option<Hash> {
        self.rows.last().map(|row| row.leaf)
    }

    /// Takes the run's next event.
    pub fn push(&mut self, event: &Event) {
        let seq = self.rows.len();
        let body = event.body();
        let mut row = Row {
            leaf: event.leaf(RunHash::STANDARD),
            kind: self.names.add(event.kind()),
            tool: body.text("tool").map(|tool| self.names.add(tool)),
            agent: agent_of(event).map(|agent| self.names.add(agent)),
            flags: Flags::of(event),
            intent: None,
        };
        if let Some((agent, kind)) = row.agent.zip(body.text("agent_type")) {
            self.agent_types.insert(agent, self.names.add(kind));
        }
        if event.kind() == "intent" {
            self.add_intent(seq, body, &mut row);
        } else if let Some(intent) = self.intent_of(event, &row) {
            self.answer(intent, seq, event, &mut row);
        }
        self.just_intended = match event.kind() {
            "intent" => Some(seq),
            "gate_request" | "read_manifest" => self.just_intended,
            _ => None,
        };
        self.rows.push(row);
    }

    fn add_intent(&mut self, seq: usize, body: &Json, row: &mut Row) {
        if let Some(id) = stated(body, "reused_id").or(stated(body, "id")) {
            self.intents_by_id.insert(id.canonical(), seq);
        }
        // An intent may carry its own refusal.
        let denial = row.flags.has(Flag::Denial).then_some(seq);
        row.flags.set(Flag::NoOutcome, denial.is_none());
        self.answers.insert(seq, Answers { outcome: None, denial });
        self.unanswered.insert(seq);
    }

    /// The intent that an event is about. Its field `intent` is that intent's `id` or its `seq`.
    fn intent_of(&self, event: &Event, row: &Row) -> Option<usize> {
        if let Some(named) = stated(event.body(), "intent") {
            let by_seq =
                named.as_count().map(|seq| seq as usize).filter(|seq| self.answers.contains_key(seq));
            return self.intents_by_id.get(&named.canonical()).copied().or(by_seq);
        }
        match event.kind() {
            "outcome" => self.unanswered.last().copied(),
            // A guess must not make an action look stopped, so only a decision that directly follows counts.
            // A guardrail's is left out, since it may be about what the action returned.
            "policy_denial" | "gate_decision" | "human_approval" => self.just_intended.filter(|&intent| {
                let intended = &self.rows[intent];
                (row.tool.is_none() || row.tool == intended.tool) && row.agent == intended.agent
            }),
            _ => None,
        }
    }

    /// Ties `event`, which is at `seq` and has this `row`, to its intent.
    fn answer(&mut self, intent: usize, seq: usize, event: &Event, row: &mut Row) {
        let intended = &mut self.rows[intent];
        row.intent = Some(intent);
        row.tool = row.tool.or(intended.tool);
        row.agent = row.agent.or(intended.agent);

        let answers = self.answers.entry(intent).or_default();
        let is_denial = row.flags.has(Flag::Denial);
        if event.kind() == "outcome" {
            if answers.denial.is_some() {
                let was_stopped = is_denial || event.body().get("started") == Some(&Json::Bool(false));
                row.flags.set(Flag::Denial, false);
                row.flags.set(Flag::DespiteDenial, !was_stopped);
            } else if is_denial {
                answers.denial = Some(seq);
            }
            answers.outcome = Some(seq);
            self.unanswered.remove(&intent);
        } else if answers.outcome.is_none() {
            // A decision that comes after the outcome neither stopped nor allowed the action.
            if is_denial {
                answers.denial = answers.denial.or(Some(seq));
            } else if row.flags.has(Flag::Approval) || effect(event.body()) == Some("allow") {
                answers.denial = None;
            }
        }
        intended.flags.set(Flag::NoOutcome, answers.outcome.is_none() && answers.denial.is_none());
    }
}
