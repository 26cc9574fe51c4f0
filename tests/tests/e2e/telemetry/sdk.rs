//! The stock OpenTelemetry SDK for Node as the client.

use std::{process::Command, sync::Once};

use peaklog_tests::{Outcome, Running, root};
use serde_json::json;

use super::{Served, events, kinds};

fn run_agent(served: &Served, token: &str, encoding: &str, compression: &str) -> Outcome {
    static INSTALL: Once = Once::new();
    INSTALL.call_once(|| {
        let mut install = Command::new("bash");
        install.args(["-c", ". script/env && peaklog_npm_ci tests/otel"]).current_dir(root());
        Running::start(&mut install, b"").finish().ok();
    });
    let mut agent = served.work.program("node");
    agent.arg(root().join("tests/otel/agent.js")).arg(encoding).envs([
        ("OTEL_EXPORTER_OTLP_ENDPOINT", served.node.url.as_str()),
        ("OTEL_EXPORTER_OTLP_HEADERS", &format!("Authorization=Bearer%20{token}")),
        ("OTEL_EXPORTER_OTLP_COMPRESSION", compression),
        ("OTEL_EXPORTER_OTLP_TIMEOUT", "100000"),
    ]);
    Running::start(&mut agent, b"").finish()
}

#[test]
fn two_variables_are_the_whole_integration() {
    let mut served = Served::start();
    served.seal_after("0s");
    for (encoding, compression) in
        [("protobuf", "none"), ("protobuf", "gzip"), ("json", "none"), ("json", "gzip")]
    {
        let agent = run_agent(&served, &served.write, encoding, compression).ok();
        assert_eq!(agent.stderr, "", "the SDK had something to say about the reply");
        let run = agent.text();
        let work = &served.work;
        served.wait_until_sealed(&run);
        assert_eq!(served.run(&run)["principal"], "support-bot");

        let events = events(work, &run);
        let expected =
            ["run_open", "retrieval", "llm_call", "tool_call", "agent_call", "span", "read_manifest"];
        assert_eq!(kinds(&events), expected);
        let body = |seq: usize| &events[seq]["body"];
        assert_eq!(events[2]["source"], "agent");
        assert_eq!([&body(2)["model"], &body(2)["input_tokens"]], [&json!("gpt-4.1"), &json!(12)]);
        assert_eq!([&body(3)["tool"], &body(3)["status"]], ["refund", "error"]);
        assert_eq!(body(4)["parent_span"], body(5)["id"]);
        let page = json!({"path": "https://wiki.example/refunds", "digest": format!("blake3:{}", blake3::hash(b"SECRET page")), "source": "agent"});
        assert_eq!(
            *body(6),
            json!({"coverage": ["retrieval_spans"], "reads": [page, {"path": "policy-7", "source": "agent"}]})
        );

        work.write("prompt", "SECRET prompt");
        work.run(&["prove", "--run", &run, "--seq", "2", "--disclose", "-o", "r.json", "--force"]).ok();
        work.run(&["verify", "r.json", "--input", "prompt", "--json"]).exit(3).because("not_anchored");
    }
    let influence =
        served.node.get("/v1/influenced?read=https://wiki.example/refunds%3Fpage%3D2", &served.read).json();
    assert_eq!(influence["runs"].as_array().unwrap().len(), 4);
    served.keeps_no("SECRET");
}

#[test]
fn the_sdk_is_told_when_its_token_cannot_write() {
    let served = Served::start();
    run_agent(&served, &served.read, "protobuf", "none").exit(1).notes("lacks the scope write");
}
