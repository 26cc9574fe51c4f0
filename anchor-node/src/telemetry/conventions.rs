//! What a span means, and the little of it that stays readable. These lists are the whole of it: a key
//! that is not here reaches the store only inside a commitment.
//!
//! They cover OpenTelemetry's GenAI conventions, old and new, OpenInference, OpenLLMetry and the AI SDK.

use jiff::Timestamp;
use peaklog_prover::{
    Json,
    json::{MAX_COUNT, Object},
};

use super::otlp::{Span, schema::number::*, wire::Value};
use crate::recorder::url::without_secrets;

/// A readable value is a name. Anything longer is more likely content under the wrong key.
const MAX_NAME_BYTES: usize = 200;
const MAX_NAMES: usize = 16;

#[derive(Clone, Copy)]
pub(super) enum Holds {
    Name,
    Names,
    Count,
}

/// A field of an event's body, and the attributes that it is taken from. An export uses the first.
pub(super) const READABLE: &[(&str, Holds, &[&str])] = &[
    ("operation", Holds::Name, &["gen_ai.operation.name"]),
    (
        "provider",
        Holds::Name,
        &["gen_ai.provider.name", "gen_ai.system", "llm.provider", "llm.system", "ai.model.provider"],
    ),
    (
        "model",
        Holds::Name,
        &["gen_ai.request.model", "llm.model_name", "embedding.model_name", "ai.model.id"],
    ),
    ("response_model", Holds::Name, &["gen_ai.response.model"]),
    ("response_id", Holds::Name, &["gen_ai.response.id"]),
    ("finish_reasons", Holds::Names, &["gen_ai.response.finish_reasons", "llm.finish_reason"]),
    (
        "input_tokens",
        Holds::Count,
        &["gen_ai.usage.input_tokens", "gen_ai.usage.prompt_tokens", "llm.token_count.prompt"],
    ),
    (
        "output_tokens",
        Holds::Count,
        &["gen_ai.usage.output_tokens", "gen_ai.usage.completion_tokens", "llm.token_count.completion"],
    ),
    ("tool", Holds::Name, &["gen_ai.tool.name", "tool.name", "ai.toolCall.name"]),
    ("tool_call_id", Holds::Name, &["gen_ai.tool.call.id", "ai.toolCall.id"]),
    ("agent", Holds::Name, &["gen_ai.agent.name", "agent.name"]),
    ("agent_id", Holds::Name, &["gen_ai.agent.id"]),
    ("conversation", Holds::Name, &["gen_ai.conversation.id"]),
    ("data_source", Holds::Name, &["gen_ai.data_source.id"]),
    ("error_type", Holds::Name, &["error.type"]),
];

/// Content that gets a commitment of its own, so that it can be shown without the rest of the span.
const CONTENT: [(&str, &[&str]); 2] = [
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
const SAYS_WHAT: [&str; 5] = [
    "gen_ai.operation.name",
    "openinference.span.kind",
    "traceloop.span.kind",
    "llm.request.type",
    "ai.operationId",
];

/// The attributes of a span that this file knows, each at its first occurrence.
struct Known<'a>(Vec<(&'a [u8], Value<'a>)>);

impl<'a> Known<'a> {
    fn of(span: &Span<'a>) -> Self {
        let lists = READABLE.iter().map(|row| row.2).chain(CONTENT.map(|row| row.1)).chain([&SAYS_WHAT[..]]);
        let mut known: Vec<(&[u8], Value)> = Vec::new();
        for (key, value) in span.message.attributes(SPAN_ATTRIBUTES) {
            let is_listed = lists.clone().flatten().any(|listed| listed.as_bytes() == key);
            if is_listed && known.iter().all(|(earlier, _)| *earlier != key) {
                known.push((key, value));
            }
        }
        Self(known)
    }

    fn first<T>(&self, keys: &[&str], read: impl Fn(Value<'a>) -> Option<T>) -> Option<T> {
        keys.iter().find_map(|key| read(self.0.iter().find(|(known, _)| *known == key.as_bytes())?.1))
    }

    fn kind(&self) -> &'static str {
        let said = self.first(&SAYS_WHAT, name).map(str::to_ascii_lowercase);
        let has = |key| self.first(&[key], Some).is_some();
        match said.as_deref().map(|said| said.rsplit('.').next().unwrap_or(said)) {
            Some("chat" | "text_completion" | "generate_content" | "embeddings") => "llm_call",
            Some("llm" | "embedding" | "completion" | "dogenerate" | "dostream" | "doembed") => "llm_call",
            Some("execute_tool" | "tool" | "toolcall") => "tool_call",
            Some("retrieval" | "retriever") => "retrieval",
            Some("invoke_agent" | "create_agent" | "agent") => "subagent_spawn",
            None if has("gen_ai.tool.name") => "tool_call",
            None if has("gen_ai.request.model") => "llm_call",
            _ => "span",
        }
    }
}

/// A string that may stay readable.
pub(super) fn name(value: Value<'_>) -> Option<&str> {
    let bytes = value.raw_text().filter(|bytes| (1..=MAX_NAME_BYTES).contains(&bytes.len()))?;
    str::from_utf8(bytes).ok().filter(|text| !text.contains(char::is_control))
}

fn readable(holds: Holds, value: Value) -> Option<Json> {
    match holds {
        Holds::Name => name(value).map(|name| Json::from(&*without_secrets(name))),
        Holds::Count => Json::of(&value.int().filter(|count| (0..=MAX_COUNT as i64).contains(count))?).ok(),
        Holds::Names => {
            let names = [value].into_iter().chain(value.items()).filter_map(name).take(MAX_NAMES);
            Some(names.map(Json::from).collect::<Vec<_>>()).filter(|names| !names.is_empty()).map(Json::Array)
        }
    }
}

/// The kind and body of a span's event. The recorder replaces its `input`, `output` and `private`.
pub(super) fn event_of(span: &Span) -> (&'static str, Object) {
    let (known, mut body) = (Known::of(span), Object::default());
    let mut put = |field, value: Option<Json>| value.into_iter().for_each(|value| body.insert(field, value));
    put("id", Some(span.id.as_str().into()));
    put("parent_span", span.parent.as_deref().map(Json::from));
    put("service", span.service.and_then(|service| readable(Holds::Name, service)));
    for (field, number) in [("started", START), ("ended", END)] {
        let time = span.message.number(number).filter(|nanos| *nanos > 0);
        let time = time.and_then(|nanos| Timestamp::from_nanosecond(nanos.into()).ok());
        put(field, time.map(|time| time.to_string().as_str().into()));
    }
    match span.message.one(STATUS).number(STATUS_CODE) {
        Some(1) => put("status", Some("ok".into())),
        Some(2) => put("status", Some("error".into())),
        _ => {}
    }
    for (field, holds, keys) in READABLE {
        put(field, known.first(keys, |value| readable(*holds, value)));
    }
    for (field, keys) in CONTENT {
        put(field, known.first(keys, Value::text).map(Json::from));
    }
    let mut private = Object::default();
    private.insert("span", span.document);
    body.insert("private", private);
    (known.kind(), body)
}
