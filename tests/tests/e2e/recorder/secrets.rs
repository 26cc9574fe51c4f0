//! Secrets in URLs and commands never reach the log's folder.

use peaklog_tests::Workspace;
use serde_json::json;

use super::{record, show, start};

const URL: &str = "https://me:SECRET@k3v9x0q7m2z8w4p1.hooks.example/v2/SECRET0a1b2c3d4e5f6a7b/run;s=SECRET?key=SECRET#SECRET";

#[track_caller]
fn assert_holds_no_secret(work: &Workspace) {
    assert!(work.stores("run_open"), "the search cannot see what is stored");
    assert!(!work.stores("SECRET") && !work.stores("k3v9x0q7m2z8w4p1"));
}

#[test]
fn a_url_loses_its_secrets_on_every_way_in_and_is_still_found() {
    let work = Workspace::with_log();
    let token = work.token("agent", "write");
    let node = work.serve(&[]);

    start(&work, "command", &[], &[]);
    work.run(&["run", "read", "command", URL]).ok();
    work.run(&["run", "read", "command", "sqlserver://db;database=main;password=SECRET"]).ok();
    let event = json!({"kind": "tool_call", "subject": {"path": URL}, "writes": [{"path": URL}, URL]});
    record(&work, "command", &[event]);

    let reads = json!({"reads": [{"path": URL}]});
    node.post("/v1/runs", &token, &json!({"id": "api", "subject": URL})).status(200);
    node.post("/v1/runs/api/reads", &token, &reads).status(200);
    node.post("/v1/series/series", &token, &json!({"steps": [{"reads": reads}]})).status(200);

    for (session, tool, field) in [("fetch", "WebFetch", "url"), ("file", "Read", "file_path")] {
        let call = json!({
            "session_id": session, "hook_event_name": "PostToolUse", "tool_name": tool, "tool_input": {field: URL},
        });
        work.run_with_input(&["hook"], call.to_string()).ok();
    }

    let trace = "0af7651916cd43dd8448eb211c80319c";
    let attributes = ["retrieval.documents.0.document.id", "gen_ai.data_source.id"]
        .map(|key| json!({"key": key, "value": {"stringValue": URL}}));
    let span = json!({"traceId": trace, "spanId": "00000000000000a1", "attributes": attributes});
    node.post("/v1/traces", &token, &json!({"resourceSpans": [{"scopeSpans": [{"spans": [span]}]}]}))
        .status(200);

    let found = work.run(&["influenced", URL, "--json"]).ok().json();
    let mut runs = super::column(&found["runs"], "run");
    runs.sort();
    assert_eq!(runs, [trace, "api", "command", "fetch", "file", "series"]);
    let another = work.run(&["influenced", &URL.replace("7b/", "7c/"), "--json"]).ok().json();
    assert_eq!(another["runs"], json!([]));

    let in_host = blake3::hash(b"k3v9x0q7m2z8w4p1");
    let in_path = blake3::hash(b"SECRET0a1b2c3d4e5f6a7b");
    let stored = format!("https://blake3-{in_host}.hooks.example/v2/blake3:{in_path}/run");
    assert_eq!(show(&work, "command")["events"][1]["body"]["subject"]["path"], stored);
    assert_holds_no_secret(&work);
}

#[test]
fn only_the_name_of_a_real_program_or_tool_stays_readable() {
    let work = Workspace::with_log();
    start(&work, "r", &[], &[]);
    for word in
        ["API_KEY=SECRET", "API_KEY=a/SECRET", "deploy --token SECRET", "curl https://x.example/SECRET"]
    {
        work.run(&["exec", "--run", "r", "--", word, "deploy"]).exit(127).notes("no shell").hides("SECRET");
    }
    work.run(&["exec", "--run", "r", "--", "SECRET"]).exit(127);
    work.shell("mkdir 'my tools'; cp /bin/true 'my tools/ship it'").ok();
    work.run(&["exec", "--run", "r", "--", "my tools/ship it"]).ok();
    work.run(&["exec", "--run", "r", "--", "env", "API_KEY=SECRET", "true"]).ok();
    for tool in ["API_KEY=SECRET deploy", "mcp__files__read"] {
        let call = json!({"session_id": "r", "hook_event_name": "PreToolUse", "tool_name": tool});
        work.run_with_input(&["hook"], call.to_string()).ok();
    }

    let run = show(&work, "r");
    let events = run["events"].as_array().unwrap();
    let tools: Vec<&str> = events.iter().filter_map(|event| event["body"]["tool"].as_str()).collect();
    assert_eq!(tools, ["ship it", "env", "mcp__files__read"]);
    assert_eq!(events.iter().filter(|event| event["kind"] == "intent").count(), 9);
    assert_holds_no_secret(&work);
}
