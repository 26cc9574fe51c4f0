//! What spans mean together: sub-agents, one call with two spans, decisions, documents and the end user.

use peaklog_tests::Workspace;
use serde_json::{Value, json};

use super::{Served, TRACE, events, import_spans, kinds, span, span_id};

const CHAT: (&str, &str) = ("gen_ai.operation.name", "chat");
const TOOL: (&str, &str) = ("gen_ai.operation.name", "execute_tool");

fn under(parent: u64, mut span: Value) -> Value {
    span["parentSpanId"] = span_id(parent).into();
    span
}

fn agent(number: u64, name: &str) -> Value {
    span(number, &[("gen_ai.operation.name", "invoke_agent"), ("gen_ai.agent.name", name)])
}

/// One field of each event of this kind.
fn fields(work: &Workspace, kind: &str, field: &str) -> Value {
    let of_kind = events(work, TRACE).into_iter().filter(|event| event["kind"] == kind);
    of_kind.map(|mut event| event["body"][field].take()).collect()
}

/// Calls `check` on logs that got these spans together, one by one, and one by one from the last.
fn in_every_order(spans: &[Value], check: impl Fn(&Workspace)) {
    let batches: [Vec<&[Value]>; 3] =
        [vec![spans], spans.chunks(1).collect(), spans.chunks(1).rev().collect()];
    for requests in batches {
        let work = Workspace::with_log();
        for request in requests {
            import_spans(&work, request);
        }
        import_spans(&work, spans).says("imported 0 spans");
        check(&work);
    }
}

#[test]
fn only_an_agent_that_a_tool_or_another_agent_started_is_a_sub_agent() {
    let spans = [
        under(5, agent(6, "searcher")),
        under(4, span(5, &[])),
        under(2, span(4, &[TOOL])),
        under(2, agent(3, "critic")),
        agent(2, "lead"),
        agent(1, "lead"),
    ];
    in_every_order(&spans, |work| {
        let mut spawned = fields(work, "subagent_spawn", "agent").as_array().unwrap().clone();
        spawned.sort_by_key(Value::to_string);
        assert_eq!(spawned, ["critic", "searcher"]);
    });
}

#[test]
fn a_model_call_with_several_spans_counts_once() {
    let timed = |number, start: u64| {
        let mut span = span(number, &[CHAT, ("gen_ai.response.id", "r-1")]);
        span["startTimeUnixNano"] = start.into();
        span["endTimeUnixNano"] = (start + 10).into();
        span
    };
    let nested = [under(3, span(4, &[CHAT])), under(2, span(3, &[CHAT])), span(2, &[CHAT])];
    let embedding_in_call =
        [under(2, span(3, &[("openinference.span.kind", "EMBEDDING")])), span(2, &[CHAT])];
    let cases: [(&[Value], usize); 4] = [
        (&nested, 1),
        (&[timed(2, 100), timed(3, 101)], 1),
        (&[timed(2, 100), timed(3, 200)], 2),
        (&embedding_in_call, 2),
    ];
    for (spans, calls) in cases {
        in_every_order(spans, |work| {
            assert_eq!(fields(work, "llm_call", "id").as_array().unwrap().len(), calls);
            assert!(fields(work, "span", "same_call_as").as_array().unwrap().iter().all(Value::is_string));
        });
    }
}

#[test]
fn each_dialect_of_decision_is_read() {
    let denied = r#"[{"role":"assistant","content":[]},{"role":"tool","content":[{"type":"tool-approval-response","approved":false}]}]"#;
    let guard = |status| {
        [
            ("gen_ai.operation.name", "guard"),
            ("gen_ai.guardrail.name", "pii"),
            ("gen_ai.guardrail.status", status),
        ]
    };
    let spans = [
        span(2, &[("input.value", r#"{"resume":{"decisions":[{"type":"approve"},{"type":"reject"}]}}"#)]),
        span(
            3,
            &[("traceloop.entity.input", r#"{"inputs":{"resume":{"a1":{"decisions":[{"type":"edit"}]}}}}"#)],
        ),
        span(4, &[("ai.operationId", "ai.generateText.doGenerate"), ("ai.prompt.messages", denied)]),
        span(5, &[CHAT, ("input.value", r#"[{"type":"mcp_approval_response","approve":true}]"#)]),
        span(6, &[("input.value", r#"{"resume":"my CV","decisions":[{"type":"approve"}]}"#)]),
        span(7, &guard("PASSED")),
        span(8, &guard("FAILED")),
        span(9, &[TOOL, ("pydantic_ai.tool.deferral.name", "ApprovalRequired")]),
    ];
    let work = Workspace::with_log();
    import_spans(&work, &spans);
    let effects = ["allow", "deny", "allow", "deny", "allow"].map(|effect| json!({"effect": effect}));
    assert_eq!(fields(&work, "human_approval", "decision"), json!(effects));
    let guards = ["allow", "deny"].map(|effect| json!({"effect": effect, "rule": "pii"}));
    assert_eq!(fields(&work, "guardrail_decision", "decision"), json!(guards));
    assert_eq!(kinds(&events(&work, TRACE)).last(), Some(&"gate_request"));
}

#[test]
fn a_rejection_in_the_openai_agents_sdk_is_counted_once() {
    let rejected = |number, words: &str| {
        let mut span = span(number, &[("openinference.span.kind", "TOOL"), ("tool.name", "refund")]);
        let details =
            "{'tool_name': 'refund', 'error': 'Tool execution for c-1 was manually rejected by user.'}";
        span["status"] = json!({"code": 2, "message": format!("{words}: {details}")});
        span
    };
    let usual = "Tool execution was not approved.";
    let told = [
        CHAT,
        ("llm.input_messages.0.message.role", "tool"),
        ("llm.input_messages.0.message.content", usual),
    ];
    let spans = [rejected(2, usual), span(3, &told), rejected(4, "Not today")];
    for (scope, tools) in
        [("openinference.instrumentation.openai_agents", json!([null, "refund"])), ("other", json!([]))]
    {
        let work = Workspace::with_log();
        let request =
            json!({"resourceSpans": [{"scopeSpans": [{"scope": {"name": scope}, "spans": spans}]}]});
        work.run_with_input(&["import"], request.to_string()).ok();
        assert_eq!(fields(&work, "human_approval", "tool"), tools);
    }
}

#[test]
fn a_document_is_found_by_its_source_in_each_dialect() {
    let retriever = ("openinference.span.kind", "RETRIEVER");
    let spans = [
        span(
            2,
            &[
                ("retrieval.documents.0.document.id", "c-1"),
                ("retrieval.documents.0.document.metadata", r#"{"file_name":"a.md","file_path":"/kb/a.md"}"#),
            ],
        ),
        span(
            3,
            &[
                ("langfuse.observation.type", "retriever"),
                ("langfuse.observation.output", r#"[{"metadata":{"source":"b.md"}}]"#),
            ],
        ),
        span(
            4,
            &[
                retriever,
                (
                    "output.value",
                    r#"{"nodes":[{"node":{"id_":"c-2","metadata":{"url":"https://c.example/"}}}]}"#,
                ),
            ],
        ),
        span(5, &[("output.value", r#"[{"id":"not-a-retrieval"}]"#)]),
    ];
    let work = Workspace::with_log();
    import_spans(&work, &spans);
    work.run(&["run", "seal", TRACE]).ok();
    let reads = fields(&work, "read_manifest", "reads");
    let paths: Vec<_> = reads[0].as_array().unwrap().iter().map(|read| &read["path"]).collect();
    assert_eq!(paths, ["/kb/a.md", "c-1", "b.md", "https://c.example/", "c-2"]);
}

#[test]
fn a_user_whom_only_a_late_span_names_owns_the_whole_trace() {
    let mut served = Served::start();
    served.seal_after("0s");
    served.send(&[span(1, &[("input.value", "Hello")])]);
    served.wait_until_sealed(TRACE);
    served.seal_after("1h");
    let named = [
        ("user.id", "SECRET-7"),
        ("user.email", "SECRET@example.com"),
        ("gen_ai.conversation.id", "chat/SECRET-7"),
    ];
    served.send(&[span(2, &named)]);
    served.send(&[span(3, &named)]);
    let mut anothers = span(1, &[("enduser.id", "SECRET-8")]);
    anothers["traceId"] = "1".repeat(32).into();
    served.send(&[anothers]);

    let late = format!("{TRACE}.2");
    assert_eq!(kinds(&events(&served.work, &late)), ["run_open", "span", "end_user", "end_user", "span"]);
    let page = |query: &str| {
        served.node.get(&format!("/v1/runs?limit=1&{query}"), &served.read).json()["runs"].take()
    };
    assert_eq!(page("on_behalf_of=SECRET-7")[0]["run"], TRACE);
    assert_eq!(page(&format!("on_behalf_of=SECRET-7&after={TRACE}"))[0]["run"], late);
    assert_eq!(page(&format!("on_behalf_of=SECRET-7&after={late}")), json!([]));

    let forgotten =
        served.work.run(&["forget", "--on-behalf-of", "SECRET@example.com", "--json"]).ok().json();
    assert_eq!(forgotten["runs"], json!([TRACE, late]));
    assert_eq!(page("on_behalf_of=SECRET-7"), json!([]));
    assert_eq!(page("on_behalf_of=SECRET-8")[0]["run"], "1".repeat(32));
    served.keeps_no("SECRET");
}
