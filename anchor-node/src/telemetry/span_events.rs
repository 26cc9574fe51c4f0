//! Turns a span into its event, and into an event for each decision that it reports.

use peaklog_prover::Json;

use super::{
    attributes::{Attributes, name_in, readable_name},
    conventions::{Draft, Operation, count, timestamp},
    decisions::{decisions_in, guardrail_decision},
    end_user::end_users,
    messages::Conversation,
    otlp::{Span, schema::number::*},
    value::Value,
};

/// What one span becomes.
pub(super) struct SpanEvents {
    pub event: Draft,
    pub decisions: Vec<Draft>,
    pub end_users: Vec<String>,
}

pub(super) fn events_of<'a>(
    span: &Span<'a>,
    attributes: &Attributes<'a>,
    operation: Operation,
) -> SpanEvents {
    let mut event = Draft::new(operation.event_kind());
    event.put("id", Some(span.id.as_str().into()));
    event.put("parent_span", span.parent.as_deref().map(Json::from));
    event.put("service", span.service.and_then(name_in));
    event.put("started", span.message.number(START).and_then(timestamp));
    event.put("ended", span.message.number(END).and_then(timestamp));
    event.put("status", status(span, attributes, operation).map(Json::from));
    event.put_attributes(attributes);
    match operation {
        Operation::Tool => event.put("tool", step_name(span, attributes)),
        Operation::Agent => event.put("agent", step_name(span, attributes)),
        Operation::Guardrail => event.put("decision", Some(guardrail_decision(span, attributes).into())),
        Operation::Embedding => event.put("operation", Some("embeddings".into())),
        _ => {}
    }
    if let Some(usage) = attributes.value("langfuse.observation.usage_details") {
        let [input, output, prompt, completion] =
            usage.pick(["input", "output", "prompt_tokens", "completion_tokens"]);
        event.put("input_tokens", input.or(prompt).and_then(Value::int).and_then(count));
        event.put("output_tokens", output.or(completion).and_then(Value::int).and_then(count));
    }
    let end_users = end_users(attributes);
    event.hide_end_users(&end_users);

    let conversation = conversation_of(span, attributes, operation);
    event.put_private(&conversation, operation.calls_a_model(), Some(span.document));

    let model_call = Some(&conversation).filter(|_| operation.calls_a_model());
    let mut decisions = decisions_in(span, attributes, model_call);
    for (index, decision) in decisions.iter_mut().enumerate() {
        decision.put("id", Some(format!("{}/decision/{}", span.id, index + 1).as_str().into()));
        decision.put("parent_span", Some(span.id.as_str().into()));
    }
    SpanEvents { event, decisions, end_users }
}

fn conversation_of<'a>(
    span: &Span<'a>,
    attributes: &Attributes<'a>,
    operation: Operation,
) -> Conversation<'a> {
    let mut conversation = Conversation::default();
    conversation.read_attributes(attributes);
    for event in span.events().filter(|event| event.name.starts_with(b"gen_ai.")) {
        conversation.read_event(event.name, None, &event.attributes());
    }
    if operation.calls_a_model() || operation == Operation::Agent {
        conversation.read_call_attributes(attributes);
    }
    conversation
}

/// The name of a tool or an agent, where an instrumentation has no attribute that is meant for it alone.
fn step_name(span: &Span, attributes: &Attributes) -> Option<Json> {
    // Langfuse names a span after its function. Elsewhere a span's name may hold content.
    if attributes.has("langfuse.observation.type") {
        return readable_name(span.name());
    }
    attributes.first(&["traceloop.entity.name"], name_in)
}

fn status(span: &Span, attributes: &Attributes, operation: Operation) -> Option<&'static str> {
    const OK: u64 = 1;
    const ERROR: u64 = 2;
    let code = span.message.message(STATUS).number(STATUS_CODE);
    if code == Some(ERROR) || attributes.text("langfuse.observation.level") == Some("ERROR") {
        return Some("error");
    }
    // These spans are `ok` whatever happened: a guardrail that tripped, and a call that awaits approval.
    let may_not_have_run =
        operation == Operation::Tool && span.is_from_openai_agents() && !attributes.has("output.value");
    let ok_says_nothing =
        may_not_have_run || matches!(operation, Operation::Guardrail | Operation::AwaitingApproval);
    (code == Some(OK) && !ok_says_nothing).then_some("ok")
}
