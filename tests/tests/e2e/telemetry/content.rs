//! Commitments to each message's own text, and `prove --content` and `verify --content`.

use peaklog_tests::Workspace;
use serde_json::{Value, json};

use super::{Served, TRACE, events, import_spans, proven_field, span, span_id};

const CHAT: (&str, &str) = ("gen_ai.operation.name", "chat");

fn private_names(event: &Value) -> Vec<&str> {
    event["body"]["private"].as_object().unwrap().keys().map(String::as_str).collect()
}

/// A log whose trace has one call, with a system instruction, this prompt and an answer.
fn one_call(prompt: &str) -> Workspace {
    let work = Workspace::with_log();
    let input = json!([{"role": "system", "content": "Be brief."}, {"role": "user", "content": prompt}]);
    let output = json!([{"role": "assistant", "content": "Done."}]);
    let messages =
        [("gen_ai.input.messages", input.to_string()), ("gen_ai.output.messages", output.to_string())];
    import_spans(
        &work,
        &[span(2, &[CHAT, (messages[0].0, &messages[0].1), (messages[1].0, &messages[1].1)])],
    );
    work
}

#[test]
fn every_shape_of_message_gives_the_same_commitments() {
    let langfuse = ("langfuse.observation.type", "generation");
    let inference = ("openinference.span.kind", "LLM");
    let shapes: [&[(&str, &str)]; 8] = [
        &[
            CHAT,
            ("gen_ai.system_instructions", "[S] rules"),
            (
                "gen_ai.input.messages",
                r#"[{"role":"user","parts":[{"type":"text","content":"U\u00e9"}]},{"role":"us"#,
            ),
            ("gen_ai.output.messages", r#"[{"role":"assistant","parts":[{"type":"text","content":"A"}]}]"#),
        ],
        &[
            CHAT,
            ("gen_ai.prompt.0.role", "system"),
            ("gen_ai.prompt.0.content", "[S] rules"),
            ("gen_ai.prompt.1.role", "user"),
            ("gen_ai.prompt.1.content", "Ué"),
            ("gen_ai.completion.0.content", "A"),
        ],
        &[
            langfuse,
            (
                "langfuse.observation.input",
                r#"{"messages":[{"role":"user","content":[{"type":"text","text":"Ué"}]}],"system":"[S] rules"}"#,
            ),
            ("langfuse.observation.output", r#"{"role":"assistant","content":[{"type":"text","text":"A"}]}"#),
        ],
        &[
            inference,
            ("input.value", r#"{"instructions":"[S] rules","input":"Ué"}"#),
            (
                "output.value",
                r#"{"output":[{"type":"message","content":[{"type":"output_text","text":"A"}]}]}"#,
            ),
        ],
        &[
            inference,
            (
                "input.value",
                r#"{"messages":[[{"kwargs":{"type":"system","content":"[S] rules"}},["human","Ué"]]]}"#,
            ),
            (
                "output.value",
                r#"{"generations":[[{"text":"A","message":{"kwargs":{"type":"ai","content":"A"}}}]]}"#,
            ),
        ],
        &[
            inference,
            (
                "input.value",
                r#"{"contents":[{"role":"user","parts":[{"text":"Ué"}]}],"config":{"system_instruction":"[S] rules"}}"#,
            ),
            ("output.value", r#"{"candidates":[{"content":{"role":"model","parts":[{"text":"A"}]}}]}"#),
        ],
        &[
            ("ai.operationId", "ai.generateText.doGenerate"),
            (
                "ai.prompt.messages",
                r#"[{"role":"system","content":"[S] rules"},{"role":"user","content":[{"type":"text","text":"Ué"}]}]"#,
            ),
            ("gen_ai.completion", r#"{"choices":[{"message":{"content":"A"}}]}"#),
        ],
        &[
            ("traceloop.span.kind", "agent"),
            ("traceloop.entity.input", r#"{"inputs":{"messages":[["system","[S] rules"],["user","Ué"]]}}"#),
            (
                "traceloop.entity.output",
                r#"{"outputs":{"messages":[["ai","old"],["user","Ué"],["ai","A"]]}}"#,
            ),
        ],
    ];
    let work = Workspace::with_log();
    let spans: Vec<Value> = (2..).zip(shapes).map(|(number, attributes)| span(number, attributes)).collect();
    import_spans(&work, &spans);
    for event in &events(&work, TRACE)[1..] {
        assert_eq!(private_names(event), ["answer", "span", "system", "user"], "{event}");
        let seq = event["seq"].to_string();
        for (text, field) in
            [("[S] rules", "private.system"), ("Ué", "private.user"), ("A", "private.answer")]
        {
            let prove = ["prove", "--run", TRACE, "--seq", &seq, "--content", "-"];
            work.run_with_input(&[&prove[..], &["-o", "r.json", "--force"]].concat(), text).ok().says(field);
        }
    }
}

#[test]
fn a_long_conversation_commits_to_each_text_but_not_on_every_call() {
    let work = Workspace::with_log();
    let mut history =
        vec![json!({"role": "system", "content": "rules"}), json!({"role": "user", "content": "task"})];
    let mut spans = Vec::new();
    for turn in 0..30 {
        let arguments = format!(r#"{{"turn": {turn}}}"#);
        let call =
            json!({"role": "assistant", "tool_calls": [{"function": {"name": "f", "arguments": arguments}}]});
        let input = json!(history).to_string();
        let output = json!([call]).to_string();
        spans.push(span(
            turn + 2,
            &[CHAT, ("gen_ai.input.messages", &input), ("gen_ai.output.messages", &output)],
        ));
        history.extend([call, json!({"role": "tool", "content": format!("result {turn}")})]);
    }
    import_spans(&work, &spans);
    for event in &events(&work, TRACE)[2..] {
        assert_eq!(private_names(event), ["arguments", "span", "system", "tool_result", "user"]);
    }
    assert_eq!(proven_field(&work, TRACE, "result 17"), "private.tool_result");
    assert_eq!(proven_field(&work, TRACE, r#"{"turn":29}"#), "private.arguments");
}

#[test]
fn texts_past_the_limit_are_counted() {
    let work = Workspace::with_log();
    let texts: Vec<String> = (0..300).map(|number| format!("text {number}")).collect();
    import_spans(&work, &[span(2, &[CHAT, ("gen_ai.input.messages", &json!(texts).to_string())])]);
    assert_eq!(events(&work, TRACE)[1]["body"]["uncommitted_texts"], 44);
    assert_eq!(proven_field(&work, TRACE, "text 299"), "private.user.256");
}

#[test]
fn a_receipt_discloses_one_salt_and_opens_to_nothing_else() {
    let work = one_call("Refund 1138");
    proven_field(&work, TRACE, "Refund 1138");
    let salts = &work.read_json("r.json")["subject"]["salts"];
    assert_eq!(*salts, json!({"private": {"user": salts["private"]["user"].as_str().unwrap()}}));
    work.run(&["verify", "r.json", "--content", "text"])
        .exit(3)
        .says("the content is the event's private.user");
    for other in ["Refund 1139", "Done.", ""] {
        work.write("other", other);
        let outcome = work.run(&["verify", "r.json", "--content", "other", "--json"]).exit(1);
        assert_eq!(outcome.because("content_mismatch").json()["matched_content"], json!([]));
    }
    work.run(&["prove", "--run", TRACE, "--content", "other", "--json", "-o", "x"])
        .exit(2)
        .because("no_content");

    // With no salt nothing can be checked, which is no sign of tampering.
    work.run(&["prove", "--run", TRACE, "--seq", "1", "-o", "bare.json"]).ok();
    work.run(&["verify", "bare.json", "--content", "text"]).exit(2).notes("discloses no salt");
    work.run(&["prove", "--run", TRACE, "--content", "text", "-o", "text", "--force"]).exit(2);
    assert_eq!(work.read("text"), "Refund 1138");
}

#[test]
fn a_text_that_was_changed_by_saving_it_is_refused_with_the_cause() {
    let work = one_call("one\ntwo");
    proven_field(&work, TRACE, "one\ntwo");
    let utf16: Vec<u8> = "\u{feff}one\r\ntwo\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    let saved: [(&[u8], &str); 4] = [
        (b"one\ntwo\n", "ends in an extra line break"),
        (b"one\r\ntwo", "has CRLF line endings"),
        (b"\xef\xbb\xbfone\ntwo", "has a byte order mark"),
        (&utf16, "is not in UTF-8 and ends in an extra line break and has CRLF"),
    ];
    for (file, cause) in saved {
        work.write("saved", file);
        work.run(&["prove", "--run", TRACE, "--content", "saved"]).exit(2).notes(cause);
        work.run(&["verify", "r.json", "--content", "saved"]).exit(1).says(cause);
    }
}

fn log_record(name: &str, text: &str) -> Value {
    let body = json!({"kvlistValue": {"values": [{"key": "content", "value": {"stringValue": text}}]}});
    json!({
        "traceId": TRACE, "spanId": span_id(1), "timeUnixNano": "1000000", "body": body,
        "attributes": [{"key": "event.name", "value": {"stringValue": name}}],
    })
}

fn send_records(served: &Served, records: &[Value]) -> Value {
    let request = json!({"resourceLogs": [{"scopeLogs": [{"logRecords": records}]}]});
    served.node.post("/v1/logs", &served.write, &request).status(200).json()
}

#[test]
fn log_records_that_come_after_the_seal_are_found_from_the_trace_id() {
    let mut served = Served::start();
    served.seal_after("0s");
    served.send(&[span(1, &[CHAT])]);
    served.wait_until_sealed(TRACE);
    let roles =
        [("system", "SECRET s"), ("user", "SECRET old"), ("assistant", "SECRET a"), ("user", "SECRET new")];
    let records = roles.map(|(role, text)| log_record(&format!("gen_ai.{role}.message"), text));
    for _ in 0..2 {
        assert_eq!(send_records(&served, &records), json!({}));
    }
    let late = events(&served.work, &format!("{TRACE}.2"));
    assert_eq!(late.iter().filter(|event| event["kind"] == "llm_messages").count(), 1);
    assert_eq!(private_names(&late[1]), ["system", "user"]);
    assert_eq!(proven_field(&served.work, TRACE, "SECRET new"), "private.user");
    served.keeps_no("SECRET");
}

#[test]
fn a_history_that_is_sent_record_by_record_is_stored_once() {
    let served = Served::start();
    let mut history = Vec::new();
    for turn in 1..=5 {
        history.push(("gen_ai.user.message", format!("question {turn}")));
        let answer = format!("answer {turn}");
        for (name, text) in history.iter().chain([&("gen_ai.choice", answer.clone())]) {
            let mut record = log_record(name, text);
            record["spanId"] = span_id(turn).into();
            assert_eq!(send_records(&served, &[record]), json!({}));
        }
        history.push(("gen_ai.assistant.message", answer));
    }
    assert_eq!(served.run(TRACE)["count"], 1 + 2 * 5);
    assert_eq!(proven_field(&served.work, TRACE, "question 5"), "private.user");
}

#[test]
fn log_records_with_one_time_are_kept_apart_and_others_are_accounted_for() {
    let mut served = Served::start();
    for text in ["SECRET 1", "SECRET 2", "SECRET 1", "SECRET 2"] {
        assert_eq!(send_records(&served, &[log_record("gen_ai.choice", text)]), json!({}));
    }
    assert_eq!(served.run(TRACE)["count"], 3);
    assert_eq!(proven_field(&served.work, TRACE, "SECRET 2"), "private.answer");

    let mut without_span = log_record("gen_ai.user.message", "SECRET 3");
    without_span["spanId"] = "".into();
    let reply =
        send_records(&served, &[without_span, log_record("app.started", "SECRET 4"), json!("SECRET")]);
    assert_eq!(reply["partialSuccess"]["rejectedLogRecords"], "2");
    assert_eq!(served.run(TRACE)["count"], 3);
    served.node.process.so_far().notes("OTEL_TRACES_EXPORTER").notes("no GenAI content");
    served.keeps_no("SECRET");
}
