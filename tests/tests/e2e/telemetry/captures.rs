//! Requests that real frameworks sent against a scripted model. Every private text in them starts with `CANARY_`.

use peaklog_tests::{Workspace, root};
use serde_json::{Value, json};

use super::{Served, lines, proven_field};

const SYSTEM: &str = "CANARY_SYSTEM You are a support agent.";
const PROMPT: &str = "CANARY_PROMPT I am Zoë Example, refund my order 1138";
const ANSWER: &str = "CANARY_ANSWER Refund of 40 EUR issued for order 1138.";

/// Imports files of `tests/cases/traces`, and returns the events of all runs.
fn import(work: &Workspace, names: &[&str]) -> Vec<Value> {
    for name in names {
        work.run(&["import", root().join("tests/cases/traces").join(name).to_str().unwrap()]).ok();
    }
    let exported = work.run(&["export", "--format", "jsonl"]).ok();
    lines(&exported.stdout).into_iter().map(|mut line| line["event"].take()).collect()
}

fn of_kind<'a>(events: &'a [Value], kind: &str) -> Vec<&'a Value> {
    events.iter().filter(|event| event["kind"] == kind).collect()
}

/// The run of the first event that has a commitment with this name.
fn run_with<'a>(events: &'a [Value], member: &str) -> &'a str {
    let is_from_chat = |event: &&Value| event["body"]["operation"] != "embeddings";
    let found = events.iter().filter(is_from_chat).find(|event| event["body"]["private"][member].is_object());
    found.unwrap_or_else(|| panic!("no event has {member}"))["run"].as_str().unwrap()
}

#[test]
fn each_message_is_proven_from_its_text_alone_and_none_is_stored() {
    let captures: [(&[&str], usize); 6] = [
        (&["langgraph-openinference.pb"], 3),
        (&["langgraph-traceloop.pb"], 5),
        (&["openai-agents-openinference.pb"], 3),
        (&["pydantic-ai-denied.pb"], 3),
        (&["openai-official.traces.pb", "openai-official.logs.pb"], 1),
        (&["openai-official.logs.pb", "openai-official.traces.pb"], 1),
    ];
    for (names, model_calls) in captures {
        let mut served = Served::start();
        let events = import(&served.work, names);
        assert_eq!(of_kind(&events, "llm_call").len(), model_calls, "{names:?}");
        assert!(of_kind(&events, "subagent_spawn").is_empty(), "{names:?}");
        assert_eq!(import(&served.work, names), events, "importing again stores nothing");

        let reader = served.node.client(&served.read);
        for (text, member) in [(SYSTEM, "system"), (PROMPT, "user"), (ANSWER, "answer")] {
            // The model in this capture did not echo the instructions, so its spans lack them.
            if text != SYSTEM || names != ["openai-agents-openinference.pb"] {
                let field = proven_field(&reader, run_with(&events, member), text);
                assert_eq!(field, format!("private.{member}"), "{names:?}");
            }
        }
        served.keeps_no("CANARY_");
    }
}

#[test]
fn a_document_is_found_by_its_source_and_a_user_by_a_name_that_is_not_stored() {
    for name in ["langgraph-openinference.pb", "langgraph-traceloop.pb"] {
        let served = Served::start();
        let events = import(&served.work, &[name]);
        let work = &served.work;
        let run = of_kind(&events, "retrieval")[0]["run"].as_str().unwrap();
        let influence = work.run(&["influenced", "kb/refund-policy.md", "--json"]).ok().json();
        assert_eq!(influence["runs"][0]["run"], run, "{name}");

        let listed =
            |user| work.run(&["run", "list", "--on-behalf-of", user, "--json"]).ok().json()["runs"].take();
        assert_eq!(listed("customer-4"), json!([]));
        assert_eq!(listed("customer-42").as_array().unwrap().len(), 1);
        assert_eq!(listed("customer-42")[0]["run"], run);
        assert_eq!(of_kind(&events, "end_user").len(), 1);
        assert!(!served.work.stores("customer-42"));

        work.run(&["forget", "--on-behalf-of", "customer-42"]).ok().says(run);
        work.write("prompt", PROMPT);
        work.run(&["prove", "--run", run, "--content", "prompt"]).exit(2).notes("salts were forgotten");
        // An SDK that sends the same spans again must not undo the forgetting.
        import(work, &[name]);
        assert_eq!(listed("customer-42"), json!([]));
        work.run(&["check"]).ok();
    }
}

#[test]
fn a_denied_refund_is_a_human_approval_that_denies() {
    let events = import(&Workspace::with_log(), &["pydantic-ai-denied.pb"]);
    let [approval] = of_kind(&events, "human_approval")[..] else { panic!("{events:?}") };
    assert_eq!(approval["body"]["decision"], json!({"effect": "deny"}));
    assert_eq!(approval["body"]["tool"], "refund");
}

#[test]
fn a_guardrail_is_named_and_a_failed_refund_leads_its_line() {
    let work = Workspace::with_log();
    let events = import(&work, &["openai-agents-openinference.pb"]);
    let [guardrail] = of_kind(&events, "guardrail_decision")[..] else { panic!("{events:?}") };
    // The span says that it ran, and not what it decided.
    assert_eq!(guardrail["body"]["decision"], json!({"rule": "pii"}));
    assert_eq!(guardrail["body"]["status"], Value::Null);
    work.run(&["run", "show", guardrail["run"].as_str().unwrap()])
        .ok()
        .says(r#"  tool="refund" status="error" "#)
        .says(r#"  model="gpt-4.1" status="ok" "#);
}

#[test]
fn log_records_are_tied_to_their_span() {
    let events = import(&Workspace::with_log(), &["openai-official.logs.pb", "openai-official.traces.pb"]);
    let [_, messages, call] = &events[..] else { panic!("{events:?}") };
    assert_eq!([&messages["kind"], &call["kind"]], ["llm_messages", "llm_call"]);
    assert_eq!(messages["body"]["parent_span"], call["body"]["id"]);
    assert_eq!(call["body"]["model"], "gpt-4.1");
}

#[test]
fn langfuse_and_openllmetry_name_their_models_and_tools() {
    let work = Workspace::with_log();
    let events = import(&work, &["langfuse-and-openllmetry.json"]);
    assert_eq!(of_kind(&events, "llm_call")[0]["body"]["model"], "m-1");
    let tools: Vec<_> = of_kind(&events, "tool_call").iter().map(|call| &call["body"]["tool"]).collect();
    assert_eq!(tools, ["refund", "refund"]);
    assert_eq!(proven_field(&work, events[0]["run"].as_str().unwrap(), "Hello"), "input");
}

#[test]
fn structured_content_is_committed_to_as_json() {
    let work = Workspace::with_log();
    let events = import(&work, &["structured-content.json"]);
    let forms: Vec<_> = events[1..].iter().map(|event| event["body"]["input"]["form"].as_str()).collect();
    assert_eq!(forms, [Some("json"), Some("bytes"), None]);
    assert_eq!(proven_field(&work, events[0]["run"].as_str().unwrap(), r#"[ {"role": "user"} ]"#), "input");
}

#[test]
fn the_json_form_of_protobuf_is_the_same_span_as_otlp_json() {
    let work = Workspace::with_log();
    let events = import(&work, &["base64-ids.json"]);
    assert_eq!(events[1]["run"], "0102030405060708090a0b0c0d0e0f10");
    assert_eq!([&events[1]["kind"], &events[1]["body"]["status"]], ["llm_call", "ok"]);
    let in_snake_case = json!({"resource_spans": [{"scope_spans": [{"spans": [{
        "trace_id": events[1]["run"], "span_id": "0102030405060708", "name": "chat", "kind": 3, "status": {"code": 1},
        "attributes": [{"key": "openinference.span.kind", "value": {"string_value": "LLM"}}],
    }]}]}]});
    work.run_with_input(&["import"], in_snake_case.to_string()).ok().says("1 stored before");
}
