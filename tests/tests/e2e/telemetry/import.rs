//! `peaklog import`, and what the spans of each instrumentation become.

use peaklog_tests::{Workspace, public_vectors};
use serde_json::{Value, json};

use super::{Served, TRACE, events, gzip, kinds, protobuf, request, span};

#[test]
fn every_kind_of_file_gives_the_same_events_through_a_folder_and_a_node() {
    let served = Served::start();
    let remote = served.node.client(&served.write);
    let [a, b] = [2, 3].map(|number| span(number, &[("k", "v")]));
    let both = request(&[a.clone(), b.clone()]);
    let json_lines = format!("\n{}\r\n\r\n{}\n", request(&[a]), request(&[b]));
    let utf16 = format!("\u{feff}{both:#}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let messages = [2, 3].map(|number| protobuf(number, "k", b"v"));
    let framed =
        messages.clone().map(|message| [&(message.len() as u32).to_be_bytes()[..], &message].concat());
    let files: [Vec<u8>; 8] = [
        format!("\u{feff}{both:#}").into(),
        utf16,
        gzip(json_lines.as_bytes()),
        json_lines.into(),
        messages.concat(),
        messages.map(|message| gzip(&message)).concat(),
        framed.concat(),
        both.to_string().into(),
    ];
    for work in [&Workspace::with_log(), &remote] {
        for (at, file) in files.iter().enumerate() {
            work.write("traces", file);
            let report = work.run(&["import", "traces", "--json"]).ok().json();
            let expected = if at == 0 { [2, 0] } else { [0, 2] };
            assert_eq!([&report["stored"], &report["repeated"]], expected, "file {at}");
            assert_eq!(report["runs"], json!([TRACE]));
        }
    }
    assert_eq!(served.run(TRACE)["state"], "open");
    remote.run_with_input(&["import", "--seal"], &files[0]).ok().says("sealed; 2 stored before");
    assert_eq!(served.run(TRACE)["state"], "sealed");
}

#[test]
fn a_bad_file_is_named_with_its_cause() {
    let work = Workspace::with_log();
    let good = request(&[span(2, &[])]).to_string();
    let message = protobuf(2, "k", b"v");
    let cases: [(Vec<u8>, &str); 7] = [
        (Vec::new(), "holds no spans"),
        (br#"{"resourceLogs":[]}"#.into(), "holds no spans"),
        (b"name,age\n".into(), "line 1: this is not OTLP/JSON"),
        (message[..20].into(), "cut short"),
        (gzip(good.as_bytes())[..30].into(), "cannot read"),
        (vec![4, 0, 0, 1], "limit of 64 MiB"),
        (format!("{good}\n{}", &good[..50]).into(), "line 2: this is not OTLP/JSON: EOF"),
    ];
    for (file, cause) in cases {
        work.write("bad", file);
        work.run(&["import", "bad"]).exit(2).notes("error: bad").notes(cause);
    }
    assert_eq!(events(&work, TRACE).len(), 2, "the line before the bad one");
    let mixed = request(&[span(0, &[]), span(3, &[])]).to_string();
    work.run_with_input(&["import"], mixed).exit(2).says("imported 1 span").notes("span id is zero");
    work.run_with_input(&["import", "--extract", "00000000000000ff"], good).exit(2).notes("no span 00");
}

#[test]
fn each_convention_gives_its_kind() {
    let cases = [
        ("gen_ai.operation.name", "generate_content", "llm_call"),
        ("gen_ai.operation.name", "embeddings", "llm_call"),
        ("gen_ai.operation.name", "create_agent", "span"),
        ("gen_ai.operation.name", "invoke_workflow", "span"),
        ("gen_ai.operation.name", "commit", "span"),
        ("gen_ai.request.model", "m", "llm_call"),
        ("openinference.span.kind", "TOOL", "tool_call"),
        ("openinference.span.kind", "RETRIEVER", "retrieval"),
        ("openinference.span.kind", "AGENT", "agent_call"),
        ("openinference.span.kind", "CHAIN", "span"),
        ("traceloop.span.kind", "tool", "tool_call"),
        ("gen_ai.operation.name", "vector_db_retrieve", "retrieval"),
        ("langfuse.observation.type", "guardrail", "guardrail_decision"),
        ("llm.request.type", "completion", "llm_call"),
        ("ai.operationId", "ai.streamText.doStream", "llm_call"),
        ("ai.operationId", "ai.streamText", "span"),
        ("ai.operationId", "ai.toolCall", "tool_call"),
    ];
    let spans: Vec<Value> =
        (2..).zip(cases).map(|(number, (key, value, _))| span(number, &[(key, value)])).collect();
    let work = Workspace::with_log();
    work.run_with_input(&["import"], request(&spans).to_string()).ok();
    assert_eq!(kinds(&events(&work, TRACE))[1..], cases.map(|case| case.2));
}

#[test]
fn langfuse_counts_tokens_under_two_sets_of_names() {
    let usage = |number, counts| span(number, &[("langfuse.observation.usage_details", counts)]);
    let spans =
        [usage(2, r#"{"input":3,"output":4}"#), usage(3, r#"{"prompt_tokens":3,"completion_tokens":4}"#)];
    let work = Workspace::with_log();
    work.run_with_input(&["import"], request(&spans).to_string()).ok();
    for event in &events(&work, TRACE)[1..] {
        assert_eq!([&event["body"]["input_tokens"], &event["body"]["output_tokens"]], [3, 4]);
    }
}

#[test]
fn retrieved_documents_become_reads_without_their_secrets() {
    let digest = |text: &str| format!("blake3:{}", blake3::hash(text.as_bytes()));
    let flattened = [
        ("retrieval.documents.0.document.id", "docs/a.md#3"),
        ("retrieval.documents.1.document.metadata", r#"{"author":"SECRET","source":"s3://b/c?sig=SECRET"}"#),
        ("retrieval.documents.1.document.content", "SECRET 1"),
        ("retrieval.documents.2.document.content", "SECRET 2"),
        ("retrieval.documents.3.document.id", "SECRET\ntext"),
        ("retrieval.documents.4.document.id", "db://me:SECRET@host:port/"),
        ("retrieval.documents.5.document.id", "data:,SECRET"),
    ];
    let cut = r#"[{"id":7,"title":"SECRET"},{"metadata":{"url":"HTTP://H.example/p;s=SECRET"}},{"id":"last","content":"SECR"#;
    let mut structured = span(4, &[]);
    let document =
        json!({"kvlistValue": {"values": [{"key": "id", "value": {"stringValue": "structured"}}]}});
    structured["attributes"] =
        json!([{"key": "gen_ai.retrieval.documents", "value": {"arrayValue": {"values": [document]}}}]);
    let spans = [span(2, &flattened), span(3, &[("gen_ai.retrieval.documents", cut)]), structured];

    let work = Workspace::with_log();
    work.run_with_input(&["import", "--seal"], request(&spans).to_string()).ok();
    let mut expected = json!([
        {"path": "docs/a.md#3"},
        {"path": "s3://b/c", "digest": digest("SECRET 1")},
        {"path": digest("SECRET 2"), "digest": digest("SECRET 2")},
        {"path": digest("SECRET\ntext")},
        {"path": digest("db://me:SECRET@host:port/")},
        {"path": digest("data:,SECRET")},
        {"path": "7"}, {"path": "http://h.example/p"}, {"path": "last"},
        {"path": "structured"},
    ]);
    expected.as_array_mut().unwrap().iter_mut().for_each(|read| read["source"] = "local".into());
    assert_eq!(events(&work, TRACE)[4]["body"]["reads"], expected);
}

#[test]
fn real_captures_keep_their_metadata_and_lose_their_prompts() {
    let Some(folder) = public_vectors("genai-otlp-inngest") else { return };
    let mut served = Served::start();
    for (name, output_tokens) in [("openinference_arize", 30), ("otel_official", 30), ("otel_traceloop", 14)]
    {
        let capture = std::fs::read(folder.join(format!("openai_{name}.tools_chat.otlp.json"))).unwrap();
        assert_eq!(
            served.post("/v1/traces", &[("content-type", "application/json")], capture.clone()).body,
            "{}"
        );
        let report =
            served.node.client(&served.write).run_with_input(&["import", "--json"], capture).ok().json();
        assert_eq!(report["repeated"], 1);
        let event = events(&served.work, report["runs"][0].as_str().unwrap()).remove(1);
        let body = &event["body"];
        assert_eq!([&event["kind"], &body["provider"]], ["llm_call", "openai"]);
        assert_eq!([&body["input_tokens"], &body["output_tokens"]], [56, output_tokens]);
        assert!(body["model"].as_str().unwrap().starts_with("gpt-4.1-nano"));
        assert_eq!(body["input"].is_object(), name != "otel_official");
    }
    served.keeps_no("Paris");

    let example = public_vectors("opentelemetry-proto/trace.json").unwrap();
    served.work.run(&["import", example.to_str().unwrap()]).ok().says("5b8efff798038103d269b633813fc60c");
}
