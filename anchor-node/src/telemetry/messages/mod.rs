//! Commits to each message's own text, so that a prompt or an answer can be proven from that text alone.
//!
//! A model is sent the whole conversation on every call. Committing to all of it each time would make a run
//! grow with the square of its length, so a call commits only to:
//!
//! - the system instructions,
//! - the input since the model last spoke, and the user's latest turn if that came earlier,
//! - the output.
//!
//! Each text becomes a member of the event's `private`, named by its role: `user`, `user.2`, `answer`.

mod reader;

use std::collections::HashMap;

use peaklog_prover::{Json, json::Object};
use reader::{Part, Parts, Role};

use super::{
    attributes::Attributes,
    otlp::wire::AnyValue,
    value::{MAX_BUILT_VALUES, Value},
};

/// The most texts that are committed to in each of the four groups above. It keeps an event within its limit.
const MAX_TEXTS_IN_GROUP: usize = 256;

const SYSTEM_KEYS: &[&str] = &["gen_ai.system_instructions"];
/// Attributes that are known to hold messages. The first that holds any is used.
const INPUT_KEYS: &[&str] = &[
    "gen_ai.input.messages",
    "gen_ai.prompt",
    "ai.prompt.messages",
    "ai.prompt",
    "gcp.vertex.agent.llm_request",
];
const OUTPUT_KEYS: &[&str] =
    &["gen_ai.output.messages", "gen_ai.completion", "gcp.vertex.agent.llm_response"];
/// Lists of messages that were flattened into many attributes.
const FLATTENED_INPUTS: &[&str] =
    &["llm.input_messages", "gen_ai.prompt", "llm.prompts", "embedding.embeddings"];
const FLATTENED_OUTPUTS: &[&str] = &["llm.output_messages", "gen_ai.completion", "llm.choices"];
/// Attributes that hold whatever a step took or returned. For a model or an agent, that is messages.
const ANY_INPUT_KEYS: &[&str] =
    &["llm.prompts", "input.value", "langfuse.observation.input", "traceloop.entity.input"];
const ANY_OUTPUT_KEYS: &[&str] =
    &["output.value", "langfuse.observation.output", "traceloop.entity.output", "final_result"];

/// The messages of one call of a model or an agent.
#[derive(Default)]
pub(super) struct Conversation<'a> {
    input: Parts<'a>,
    output: Parts<'a>,
}

/// The texts to commit to.
pub(super) struct Texts {
    /// The members for the event's `private`.
    pub members: Object,
    /// How many more there were, which are past a limit or are not valid UTF-8.
    pub left_out: usize,
}

impl<'a> Conversation<'a> {
    /// Reads the attributes that hold messages on any kind of span or record.
    pub fn read_attributes(&mut self, attributes: &Attributes<'a>) {
        self.input.read_first(attributes, SYSTEM_KEYS, Role::System);
        self.input.read_first(attributes, INPUT_KEYS, Role::User);
        self.output.read_first(attributes, OUTPUT_KEYS, Role::Assistant);
        // The AI SDK's answer is plain text, even where it looks like JSON.
        if let Some(text) = attributes.get("ai.response.text") {
            self.output.read(Value::Protobuf(text), Role::Assistant);
        }
        self.output.read_first(attributes, &["ai.response.toolCalls"], Role::Arguments);
    }

    /// Reads the attributes that hold messages only on the span of a model or an agent. They are passed over
    /// if the same messages were found already.
    pub fn read_call_attributes(&mut self, attributes: &Attributes<'a>) {
        if !self.input.has_messages() {
            self.input.read_first_flattened(attributes, FLATTENED_INPUTS, Role::User);
        }
        if !self.input.has_messages() {
            self.input.read_first(attributes, ANY_INPUT_KEYS, Role::User);
        }
        if !self.output.has_messages() {
            self.output.read_first_flattened(attributes, FLATTENED_OUTPUTS, Role::Assistant);
        }
        if !self.output.has_messages() {
            self.output.read_first(attributes, ANY_OUTPUT_KEYS, Role::Assistant);
        }
    }

    /// Reads one of the GenAI conventions' events. A log record has a `body`, and a span's event has none.
    pub fn read_event(&mut self, name: &[u8], body: Option<AnyValue<'a>>, attributes: &Attributes<'a>) {
        self.read_attributes(attributes);
        let (parts, role) = match name {
            b"gen_ai.system.message" | b"gen_ai.developer.message" => (&mut self.input, Role::System),
            b"gen_ai.user.message" => (&mut self.input, Role::User),
            b"gen_ai.assistant.message" => (&mut self.input, Role::Assistant),
            b"gen_ai.tool.message" => (&mut self.input, Role::ToolResult),
            b"gen_ai.choice" => (&mut self.output, Role::Assistant),
            _ => return,
        };
        parts.start_message(role);
        if let Some(body) = body {
            parts.read_attribute(body, role);
        }
        parts.read_first(attributes, &["gen_ai.event.content", "content", "message"], role);
    }

    /// The decisions on tool calls that are new in the input. `true` is an approval.
    pub fn approvals(&self) -> impl Iterator<Item = bool> {
        let input = self.input.all();
        input[start_of_new(input)..].iter().filter_map(|part| match part.role {
            Role::Approval(is_approved) => Some(is_approved),
            _ => None,
        })
    }

    /// How many of the tool results that are new in the input are exactly this text.
    pub fn count_new_tool_results(&self, text: &str) -> usize {
        let input = self.input.all();
        let results = input[start_of_new(input)..].iter().filter(|part| part.role == Role::ToolResult);
        results.filter(|part| part.has_text(text)).count()
    }

    /// The texts to commit to. One that equals a value in `committed` has its commitment already.
    ///
    /// A model's output is all new. An agent's may be the whole conversation, so only its end is taken.
    pub fn texts(&self, is_model_call: bool, committed: &[Option<&Json>]) -> Texts {
        let input = self.input.all();
        let (history, new) = input.split_at(start_of_new(input));
        let instructions = history.iter().take_while(|part| part.role == Role::System).count();
        let has_new_prompt = new.iter().any(|part| part.role == Role::User);
        let latest_prompt = if has_new_prompt { &[][..] } else { last_run(history, Role::is_user) };
        let output = self.output.all();
        let output = if is_model_call { output } else { last_run(output, Role::is_from_model) };

        let mut texts =
            Texts { members: Object::default(), left_out: self.input.dropped + self.output.dropped };
        let mut values_left = MAX_BUILT_VALUES;
        let mut counts = HashMap::new();
        let groups =
            [(&history[..instructions], false), (latest_prompt, false), (new, false), (output, true)];
        for (group, is_output) in groups {
            let named = group.iter().filter_map(|part| Some((part.name(is_output)?, part)));
            let named: Vec<_> = named.filter(|(_, part)| part.has_content()).collect();
            let excess = named.len().saturating_sub(MAX_TEXTS_IN_GROUP);
            texts.left_out += excess;

            // Instrumentations often give one text twice in a row, in two places of the same message.
            let mut previous = None;
            for &(name, part) in &named[excess..] {
                let Some(content) = part.content(&mut values_left) else {
                    texts.left_out += 1;
                    continue;
                };
                let is_repeat = previous.as_ref().is_some_and(|(last_name, last): &(&str, String)| {
                    *last_name == name && texts.members.get(last) == Some(&content)
                });
                if is_repeat || committed.contains(&Some(&content)) {
                    continue;
                }
                let count = counts.entry(name).and_modify(|count| *count += 1).or_insert(1);
                let member = if *count == 1 { name.to_owned() } else { format!("{name}.{count}") };
                texts.members.insert(&member, content);
                previous = Some((name, member));
            }
        }
        texts
    }
}

/// Where the input that the model has not seen before starts.
///
/// That is after its own last message. Its own messages at the very end are an answer that was started for
/// it, or another agent's words, so they and what precedes them are new too.
fn start_of_new(input: &[Part]) -> usize {
    let end = input.iter().rposition(|part| !part.role.is_from_model()).unwrap_or(0);
    input[..end].iter().rposition(|part| part.role.is_from_model()).map_or(0, |index| index + 1)
}

/// The last unbroken run of parts whose role is wanted.
fn last_run<'p, 'a>(parts: &'p [Part<'a>], is_wanted: fn(Role) -> bool) -> &'p [Part<'a>] {
    let end = parts.iter().rposition(|part| is_wanted(part.role)).map_or(0, |index| index + 1);
    let start = parts[..end].iter().rposition(|part| !is_wanted(part.role)).map_or(0, |index| index + 1);
    &parts[start..end]
}
