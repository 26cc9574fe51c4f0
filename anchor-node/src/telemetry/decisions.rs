//! Finds the approvals, denials and guardrail decisions that a span reports.
//!
//! A decision gets an `effect` only where the trace states one. A guardrail that merely ran is not recorded
//! as having allowed anything.

use peaklog_prover::{Json, json::Object};

use super::{
    attributes::{Attributes, name_in, readable_name},
    conventions::{Draft, timestamp},
    messages::Conversation,
    otlp::Span,
    value::Value,
};

/// The attributes that hold what a LangGraph run was started or resumed with.
const GRAPH_INPUT_KEYS: [&str; 3] = ["input.value", "traceloop.entity.input", "langfuse.observation.input"];
/// The most decisions that are read of one list. It only bounds the work: a request with this many is refused.
const MAX_DECISIONS: usize = super::prepare::MAX_EVENTS + 1;

/// What the OpenAI Agents SDK tells the model in place of the result of a call that a person rejected.
const OPENAI_AGENTS_REJECTION: &str = "Tool execution was not approved.";

/// An event's `decision`.
fn decision(is_allowed: Option<bool>, rule: Option<Json>) -> Object {
    let mut decision = Object::default();
    if let Some(is_allowed) = is_allowed {
        decision.insert("effect", if is_allowed { "allow" } else { "deny" });
    }
    if let Some(rule) = rule {
        decision.insert("rule", rule);
    }
    decision
}

/// The `decision` of a span that is itself a guardrail.
pub(super) fn guardrail_decision(span: &Span, attributes: &Attributes) -> Object {
    let name = attributes.first(&["gen_ai.guardrail.name"], name_in).or_else(|| readable_name(span.name()));
    let is_allowed = match attributes.text("gen_ai.guardrail.status") {
        Some("PASSED") => Some(true),
        Some("FAILED") => Some(false),
        _ => None,
    };
    decision(is_allowed, name)
}

fn approval(is_approved: bool) -> Draft {
    let mut draft = Draft::new("human_approval");
    draft.put("decision", Some(decision(Some(is_approved), None).into()));
    draft
}

/// An event for each decision that was made during the span. They have no ids yet.
pub(super) fn decisions_in(
    span: &Span,
    attributes: &Attributes,
    model_call: Option<&Conversation>,
) -> Vec<Draft> {
    let mut drafts = pydantic_ai_approvals(span, attributes);
    drafts.extend(langgraph_approvals(attributes));
    drafts.extend(openai_agents_refusal(span, attributes));
    if let Some(conversation) = model_call {
        drafts.extend(conversation.approvals().map(approval));
        // A call that was rejected while its run was paused gets no span, so this is the only sign of it.
        if span.is_from_openai_agents() {
            let rejections = conversation.count_new_tool_results(OPENAI_AGENTS_REJECTION);
            drafts.extend(std::iter::repeat_n(approval(false), rejections));
        }
    }
    drafts
}

/// Pydantic AI adds an event to the tool's span for an approval, and to the agent's span for a denial.
fn pydantic_ai_approvals(span: &Span, attributes: &Attributes) -> Vec<Draft> {
    let mut drafts = Vec::new();
    let events = span.events().filter(|event| event.name == b"pydantic_ai.approval.decision");
    for event in events.take(MAX_DECISIONS) {
        let details = event.attributes();
        let is_approved = details.value("pydantic_ai.approval.approved").and_then(Value::boolean);
        let Some(is_approved) = is_approved else { continue };
        let mut draft = approval(is_approved);
        draft.put("tool", details.first(&["gen_ai.tool.name"], name_in));
        draft.put("tool_call_id", details.first(&["gen_ai.tool.call.id"], name_in));
        draft.put("decided", timestamp(event.time));
        // The approver may be the end user, or be named by an e-mail address.
        let approver = attributes.text("pydantic_ai.approval.answered_by");
        if let Some(approver) = approver.and_then(|approver| readable_name(approver.as_bytes())) {
            let mut private = Object::default();
            private.insert("approver", approver);
            draft.put("private", Some(private.into()));
        }
        drafts.push(draft);
    }
    drafts
}

/// LangGraph resumes a paused run with `{"resume": {"decisions": [{"type": "approve"}]}}`. With several
/// pauses at once, `resume` has such an object under the id of each.
fn langgraph_approvals(attributes: &Attributes) -> Vec<Draft> {
    let Some(input) = GRAPH_INPUT_KEYS.iter().find_map(|key| attributes.value(key)) else {
        return Vec::new();
    };
    let [resume, inputs] = input.pick(["resume", "inputs"]);
    let Some(resume) = resume.or_else(|| inputs?.get("resume")) else { return Vec::new() };
    let answers = [resume].into_iter().chain(resume.members().map(|(_, answer)| answer));
    let decisions = answers.filter_map(|answer| answer.get("decisions")).flat_map(Value::items);
    let approvals = decisions.filter_map(|decision| match &*decision.get("type")?.text()? {
        b"approve" | b"edit" => Some(approval(true)),
        // With `respond`, the person answers in the tool's place, so the call does not run.
        b"reject" | b"respond" => Some(approval(false)),
        _ => None,
    });
    approvals.take(MAX_DECISIONS).collect()
}

/// The OpenAI Agents SDK reports a tripped guardrail, and a call that was rejected with no pause, in the
/// status message of a span.
fn openai_agents_refusal(span: &Span, attributes: &Attributes) -> Option<Draft> {
    let message = str::from_utf8(span.status_message()).ok().filter(|_| span.is_from_openai_agents())?;
    if let Some(details) = message.strip_prefix("Guardrail tripwire triggered") {
        let name = details.split_once("'guardrail': '").and_then(|(_, rest)| rest.split('\'').next());
        let rule = name.and_then(|name| readable_name(name.as_bytes()));
        let mut draft = Draft::new("guardrail_decision");
        draft.put("decision", Some(decision(Some(false), rule).into()));
        return Some(draft);
    }
    // A rejection in the usual words is counted when the model is told of it.
    if !message.ends_with(" was manually rejected by user.'}") || message.starts_with(OPENAI_AGENTS_REJECTION)
    {
        return None;
    }
    let mut draft = approval(false);
    draft.put("tool", attributes.first(&["tool.name"], name_in));
    Some(draft)
}
