//! What the attributes of each instrumentation mean: what a span did, and which values stay readable.
//!
//! An attribute that is not listed here reaches the store only inside a commitment. The lists cover
//! OpenTelemetry's GenAI conventions, old and new, OpenInference, OpenLLMetry, Langfuse and the AI SDK.

use jiff::Timestamp;
use peaklog_prover::{
    Json,
    json::{MAX_COUNT, Object},
};

use super::{
    attributes::{Attributes, name_in},
    messages::Conversation,
    otlp::wire::AnyValue,
    value::Value,
};

/// The most names that are kept of a list.
const MAX_NAMES: usize = 16;

/// What a readable field holds.
#[derive(Clone, Copy)]
pub(super) enum ValueType {
    Name,
    Names,
    Count,
}

/// A field of an event's body that stays readable.
pub(super) struct ReadableField {
    pub name: &'static str,
    pub value_type: ValueType,
    /// The attributes that it is taken from, in order of preference. An export writes the first.
    pub keys: &'static [&'static str],
}

const fn field(name: &'static str, value_type: ValueType, keys: &'static [&'static str]) -> ReadableField {
    ReadableField { name, value_type, keys }
}

pub(super) const READABLE_FIELDS: &[ReadableField] = &[
    field("operation", ValueType::Name, &["gen_ai.operation.name"]),
    field(
        "provider",
        ValueType::Name,
        &["gen_ai.provider.name", "gen_ai.system", "llm.provider", "llm.system", "ai.model.provider"],
    ),
    field(
        "model",
        ValueType::Name,
        &[
            "gen_ai.request.model",
            "llm.model_name",
            "embedding.model_name",
            "ai.model.id",
            "langfuse.observation.model.name",
        ],
    ),
    field("response_model", ValueType::Name, &["gen_ai.response.model"]),
    field("response_id", ValueType::Name, &["gen_ai.response.id"]),
    field("finish_reasons", ValueType::Names, &["gen_ai.response.finish_reasons", "llm.finish_reason"]),
    field(
        "input_tokens",
        ValueType::Count,
        &["gen_ai.usage.input_tokens", "gen_ai.usage.prompt_tokens", "llm.token_count.prompt"],
    ),
    field(
        "output_tokens",
        ValueType::Count,
        &["gen_ai.usage.output_tokens", "gen_ai.usage.completion_tokens", "llm.token_count.completion"],
    ),
    field("tool", ValueType::Name, &["gen_ai.tool.name", "tool.name", "ai.toolCall.name"]),
    field("tool_call_id", ValueType::Name, &["gen_ai.tool.call.id", "ai.toolCall.id"]),
    field("agent", ValueType::Name, &["gen_ai.agent.name", "agent.name"]),
    field("agent_id", ValueType::Name, &["gen_ai.agent.id"]),
    field("conversation", ValueType::Name, &["gen_ai.conversation.id"]),
    field("data_source", ValueType::Name, &["gen_ai.data_source.id"]),
    field("error_type", ValueType::Name, &["error.type"]),
];

/// Content that gets a commitment of its own, so that it can be shown without the rest of the span.
const CONTENT_FIELDS: [(&str, &[&str]); 2] = [
    (
        "input",
        &[
            "gen_ai.input.messages",
            "gen_ai.tool.call.arguments",
            "gen_ai.retrieval.query.text",
            "gen_ai.prompt",
            "input.value",
            "traceloop.entity.input",
            "ai.prompt.messages",
            "ai.prompt",
            "ai.toolCall.args",
            "langfuse.observation.input",
            "gen_ai.guardrail.input",
        ],
    ),
    (
        "output",
        &[
            "gen_ai.output.messages",
            "gen_ai.tool.call.result",
            "gen_ai.retrieval.documents",
            "gen_ai.completion",
            "output.value",
            "traceloop.entity.output",
            "ai.response.text",
            "ai.toolCall.result",
            "ai.response.object",
            "langfuse.observation.output",
            "final_result",
        ],
    ),
];

/// The attributes that say what a span did. The first with a known value decides.
const OPERATION_KEYS: [&str; 6] = [
    "gen_ai.operation.name",
    "openinference.span.kind",
    "traceloop.span.kind",
    "llm.request.type",
    "ai.operationId",
    "langfuse.observation.type",
];

/// What a span did.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Operation {
    Model,
    Embedding,
    Tool,
    Retrieval,
    Agent,
    Guardrail,
    /// A tool call that stopped to wait for a person's approval, and so did not run.
    AwaitingApproval,
    Other,
}

impl Operation {
    pub fn of(span_name: &[u8], attributes: &Attributes) -> Self {
        if attributes.text("pydantic_ai.tool.deferral.name") == Some("ApprovalRequired") {
            return Self::AwaitingApproval;
        }
        // LlamaIndex gives the kind `LLM` to every traced method of a model, also this one, which calls nothing.
        if span_name.ends_with(b"._prepare_chat_with_tools") {
            return Self::Other;
        }
        if let Some(named) = attributes.first(&OPERATION_KEYS, |value| Self::named(value.text()?)) {
            return named;
        }
        if OPERATION_KEYS.iter().any(|key| attributes.has(key)) {
            Self::Other
        } else if attributes.has("gen_ai.tool.name") {
            Self::Tool
        } else if attributes.has("gen_ai.request.model") {
            Self::Model
        } else {
            Self::Other
        }
    }

    fn named(name: &str) -> Option<Self> {
        // The AI SDK's operations have dotted names, such as `ai.generateText.doGenerate`.
        let name = if name.starts_with("ai.") { name.rsplit('.').next()? } else { name };
        Some(match name.to_ascii_lowercase().as_str() {
            "chat" | "text_completion" | "generate_content" | "llm" | "llm_request" => Self::Model,
            "completion" | "generation" | "dogenerate" | "dostream" => Self::Model,
            "embeddings" | "embedding" | "doembed" => Self::Embedding,
            "execute_tool" | "tool" | "toolcall" => Self::Tool,
            "retrieval" | "retriever" | "vector_db_retrieve" => Self::Retrieval,
            "invoke_agent" | "agent" => Self::Agent,
            "guardrail" | "guardrail.run" | "guard" => Self::Guardrail,
            _ => return None,
        })
    }

    pub fn event_kind(self) -> &'static str {
        match self {
            Self::Model | Self::Embedding => "llm_call",
            Self::Tool => "tool_call",
            Self::Retrieval => "retrieval",
            Self::Agent => "agent_call",
            Self::Guardrail => "guardrail_decision",
            Self::AwaitingApproval => "gate_request",
            Self::Other => "span",
        }
    }

    pub fn calls_a_model(self) -> bool {
        matches!(self, Self::Model | Self::Embedding)
    }
}

/// An event before the recorder has replaced its `input`, `output` and `private` with commitments.
#[derive(Clone)]
pub(super) struct Draft {
    pub kind: &'static str,
    pub body: Object,
}

impl Draft {
    pub fn new(kind: &'static str) -> Self {
        Self { kind, body: Object::default() }
    }

    /// Sets a field, if there is a value and the field has none yet.
    pub fn put(&mut self, field: &str, value: Option<Json>) {
        if let Some(value) = value
            && self.body.get(field).is_none()
        {
            self.body.insert(field, value);
        }
    }

    /// Takes the readable fields, the `input` and the `output` from these attributes.
    pub fn put_attributes(&mut self, attributes: &Attributes) {
        for field in READABLE_FIELDS {
            self.put(field.name, attributes.first(field.keys, |value| readable(field.value_type, value)));
        }
        for (field, keys) in CONTENT_FIELDS {
            self.put(field, attributes.first(keys, content));
        }
    }

    /// Sets `private` to the texts of these messages, and to a span's document if there is one.
    pub fn put_private(&mut self, conversation: &Conversation, is_model_call: bool, document: Option<&str>) {
        let mut texts = conversation.texts(is_model_call, &[self.body.get("input"), self.body.get("output")]);
        if texts.left_out > 0 {
            self.put("uncommitted_texts", Json::of(&texts.left_out).ok());
        }
        if let Some(document) = document {
            texts.members.insert("span", document);
        }
        if texts.members.iter().len() > 0 {
            self.body.insert("private", texts.members);
        }
    }

    /// Leaves out a conversation's id that was made from the end user's name, as many applications make it.
    pub fn hide_end_users(&mut self, names: &[String]) {
        /// A shorter name is part of a random id by chance.
        const MIN_CONTAINED_BYTES: usize = 6;
        let Some(id) = self.body.get("conversation").and_then(Json::as_str) else { return };
        if names.iter().any(|name| id == name || (name.len() >= MIN_CONTAINED_BYTES && id.contains(name))) {
            self.body.remove("conversation");
        }
    }
}

/// What an `input` or an `output` commits to: a string as it is, and a structure as JSON.
fn content(value: AnyValue) -> Option<Json> {
    Value::Protobuf(value).to_json().filter(|json| *json != Json::Null)
}

/// The value as it is stored in a readable field, if it has that field's type.
fn readable(value_type: ValueType, value: AnyValue) -> Option<Json> {
    match value_type {
        ValueType::Name => name_in(value),
        ValueType::Count => count(value.int()?),
        ValueType::Names => {
            let one_or_many = [value].into_iter().chain(value.items());
            let names: Vec<Json> = one_or_many.filter_map(name_in).take(MAX_NAMES).collect();
            (!names.is_empty()).then_some(Json::Array(names))
        }
    }
}

/// A number as it is stored in a readable field, if it is a count.
pub(super) fn count(number: i64) -> Option<Json> {
    Json::of(&number).ok().filter(|_| (0..=MAX_COUNT as i64).contains(&number))
}

/// A time in RFC 3339. OTLP writes a time that is not known as zero.
pub(super) fn timestamp(unix_nanoseconds: u64) -> Option<Json> {
    let time = Timestamp::from_nanosecond(unix_nanoseconds.into()).ok().filter(|_| unix_nanoseconds > 0)?;
    Some(time.to_string().as_str().into())
}
