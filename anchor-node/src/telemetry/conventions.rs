//! Turns a span into an event: which kind it is, and which of its attributes stay readable.
//!
//! An attribute that is not listed here reaches the store only inside a commitment. The lists cover
//! OpenTelemetry's GenAI conventions, old and new, OpenInference, OpenLLMetry and the AI SDK.

use jiff::Timestamp;
use peaklog_prover::{
    Json,
    json::{MAX_COUNT, Object},
};

use super::otlp::{Span, schema::number::*, wire::AnyValue};
use crate::recorder::url::without_secrets;

/// A readable value is a name. Anything longer than this is more likely to be content under the wrong key.
const MAX_NAME_BYTES: usize = 200;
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
        &["gen_ai.request.model", "llm.model_name", "embedding.model_name", "ai.model.id"],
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
        ],
    ),
];

/// The attributes that say what a span did. The first that a span has decides.
const OPERATION_KEYS: [&str; 5] = [
    "gen_ai.operation.name",
    "openinference.span.kind",
    "traceloop.span.kind",
    "llm.request.type",
    "ai.operationId",
];

/// The attributes of a span that are listed in this file. If a key repeats, its first value counts.
struct KnownAttributes<'a>(Vec<(&'a [u8], AnyValue<'a>)>);

fn is_listed(key: &[u8]) -> bool {
    let readable = READABLE_FIELDS.iter().flat_map(|field| field.keys);
    let content = CONTENT_FIELDS.iter().flat_map(|(_, keys)| *keys);
    readable.chain(content).chain(&OPERATION_KEYS).any(|listed| listed.as_bytes() == key)
}

impl<'a> KnownAttributes<'a> {
    fn of(span: &Span<'a>) -> Self {
        let mut known: Vec<(&[u8], AnyValue)> = Vec::new();
        for (key, value) in span.message.attributes(SPAN_ATTRIBUTES) {
            if is_listed(key) && known.iter().all(|(earlier, _)| *earlier != key) {
                known.push((key, value));
            }
        }
        Self(known)
    }

    fn get(&self, key: &str) -> Option<AnyValue<'a>> {
        self.0.iter().find(|(known, _)| *known == key.as_bytes()).map(|(_, value)| *value)
    }

    /// The first of `keys` whose value `read` accepts.
    fn first<T>(&self, keys: &[&str], read: impl Fn(AnyValue<'a>) -> Option<T>) -> Option<T> {
        keys.iter().find_map(|key| read(self.get(key)?))
    }

    fn event_kind(&self) -> &'static str {
        let operation = self.first(&OPERATION_KEYS, name).map(str::to_ascii_lowercase);
        // The AI SDK's operations have dotted names, such as `ai.generateText.doGenerate`.
        match operation.as_deref().and_then(|operation| operation.rsplit('.').next()) {
            Some("chat" | "text_completion" | "generate_content" | "embeddings") => "llm_call",
            Some("llm" | "embedding" | "completion" | "dogenerate" | "dostream" | "doembed") => "llm_call",
            Some("execute_tool" | "tool" | "toolcall") => "tool_call",
            Some("retrieval" | "retriever") => "retrieval",
            Some("invoke_agent" | "create_agent" | "agent") => "subagent_spawn",
            None if self.get("gen_ai.tool.name").is_some() => "tool_call",
            None if self.get("gen_ai.request.model").is_some() => "llm_call",
            _ => "span",
        }
    }
}

/// The value as a string, if it is short and plain enough to stay readable.
pub(super) fn name(value: AnyValue<'_>) -> Option<&str> {
    let bytes = value.raw_text().filter(|bytes| (1..=MAX_NAME_BYTES).contains(&bytes.len()))?;
    str::from_utf8(bytes).ok().filter(|text| !text.contains(char::is_control))
}

/// The value as it is stored in a readable field, if it has that field's type.
fn readable(value_type: ValueType, value: AnyValue) -> Option<Json> {
    match value_type {
        ValueType::Name => name(value).map(|name| Json::from(&*without_secrets(name))),
        ValueType::Count => {
            let count = value.int().filter(|count| (0..=MAX_COUNT as i64).contains(count))?;
            Json::of(&count).ok()
        }
        ValueType::Names => {
            let one_or_many = [value].into_iter().chain(value.items());
            let names: Vec<Json> = one_or_many.filter_map(name).take(MAX_NAMES).map(Json::from).collect();
            (!names.is_empty()).then_some(Json::Array(names))
        }
    }
}

/// One of a span's times, in RFC 3339. OTLP writes a time that is not known as zero.
fn time(span: &Span, field_number: u32) -> Option<Json> {
    let nanoseconds = span.message.number(field_number).filter(|nanoseconds| *nanoseconds > 0)?;
    let time = Timestamp::from_nanosecond(nanoseconds.into()).ok()?;
    Some(time.to_string().as_str().into())
}

fn status(span: &Span) -> Option<Json> {
    match span.message.message(STATUS).number(STATUS_CODE)? {
        1 => Some("ok".into()),
        2 => Some("error".into()),
        _ => None,
    }
}

/// The kind and body of a span's event. The recorder replaces the body's `input`, `output` and `private`
/// with commitments.
pub(super) fn event_of(span: &Span) -> (&'static str, Object) {
    let known = KnownAttributes::of(span);
    let mut body = Object::default();
    let mut put = |field, value: Option<Json>| {
        if let Some(value) = value {
            body.insert(field, value);
        }
    };
    put("id", Some(span.id.as_str().into()));
    put("parent_span", span.parent.as_deref().map(Json::from));
    put("service", span.service.and_then(|service| readable(ValueType::Name, service)));
    put("started", time(span, START));
    put("ended", time(span, END));
    put("status", status(span));
    for field in READABLE_FIELDS {
        put(field.name, known.first(field.keys, |value| readable(field.value_type, value)));
    }
    for (field, keys) in CONTENT_FIELDS {
        put(field, known.first(keys, AnyValue::text).map(Json::from));
    }
    let mut private = Object::default();
    private.insert("span", span.document);
    body.insert("private", private);
    (known.event_kind(), body)
}
