//! What each agent's own payloads mean. Those in `payloads/` are as the agents sent them, but for Cursor's,
//! which are written from reports.

use peaklog_tests::Workspace;
use serde_json::{Value, json};

use super::{ask, bodies, call, digest, each};

#[test]
fn a_status_is_recorded_only_if_the_agent_gives_one() {
    let work = Workspace::with_log();
    for (payload, status) in [
        (include_str!("payloads/claude-code-exit-7.json"), json!("error")),
        (include_str!("payloads/gemini-cli-exit-7.json"), json!("error")),
        (include_str!("payloads/codex-exit-7.json"), Value::Null),
    ] {
        work.run_with_input(&["hook"], payload).ok();
        let sent: Value = serde_json::from_str(payload).unwrap();
        assert_eq!(
            bodies(&work, sent["session_id"].as_str().unwrap(), "outcome")[0]["status"],
            status,
            "{payload}"
        );
    }
    for (more, status) in [
        (json!({"tool_name": "Bash", "tool_response": {"stdout": "", "interrupted": false}}), json!("ok")),
        (json!({"tool_name": "Bash", "tool_response": {"interrupted": true}}), json!("error")),
        (json!({"tool_name": "Bash", "tool_response": {"backgroundTaskId": "b1"}}), Value::Null),
        (
            json!({"tool_name": "mcp__a__b", "tool_response": {"content": [], "isError": true}}),
            json!("error"),
        ),
        (json!({"tool_name": "apply_patch", "tool_response": "Exit code: 1\nOutput:"}), json!("error")),
        (json!({"tool_name": "Shell", "tool_output": r#"{"exitCode": 7}"#}), json!("error")),
        (json!({"tool_name": "Shell", "tool_output": "text"}), Value::Null),
    ] {
        call(&work, "s", "PostToolUse", more.clone()).ok();
        assert_eq!(bodies(&work, "s", "outcome").last().unwrap()["status"], status, "{more}");
    }
}

#[test]
fn a_patch_through_codexs_shell_has_its_outcome() {
    let work = Workspace::with_log();
    work.write("a", "a");
    let text = "*** Begin Patch\n*** Add File: a\n+a\n*** End Patch";
    let command = format!("apply_patch <<'EOF'\n{text}\nEOF\n");
    let shell = json!({"tool_name": "Bash", "tool_use_id": "outer", "tool_input": {"command": command}});
    let mut patch = json!({
        "tool_name": "apply_patch", "tool_use_id": "inner", "parent_tool_use_id": "outer", "tool_input": {"command": text},
    });
    call(&work, "s", "PreToolUse", shell).ok();
    call(&work, "s", "PreToolUse", patch.clone()).ok();
    patch["tool_response"] = "Exit code: 0\nWall time: 0.3 seconds\nOutput:\nSuccess.".into();
    call(&work, "s", "PostToolUse", patch).ok();
    assert_eq!(ask(&work, async |log| log.run("s").await)["intents_without_outcome"], json!([]));
    let outcomes = bodies(&work, "s", "outcome");
    assert_eq!(outcomes[0]["writes"], json!([{"path": "a", "digest": digest("a")}]));
    assert_eq!(each(&outcomes.into(), "status"), ["ok", "ok"]);
}

#[test]
fn cursor_is_recorded_as_cursor() {
    let work = Workspace::with_log();
    work.write("plan.md", "Ship on Friday");
    let calls: Vec<_> = include_str!("payloads/cursor.jsonl").lines().collect();
    for payload in &calls {
        work.run_with_input(&["hook", "--agent", "claude-code"], payload).ok();
    }
    let run = ask(&work, async |log| log.run("c1").await);
    assert_eq!((&run["principal"], &run["state"]), (&json!("cursor"), &json!("sealed")));
    assert!(bodies(&work, "c1", "read_manifest")[0]["coverage"].to_string().contains("Cursor"));
    work.run(&["influenced", "plan.md"]).ok().says("run c1 read plan.md");
    Workspace::empty().run_with_input(&["hook"], calls[0]).exit(2).notes("must not run");
}

#[test]
fn an_mcp_tool_that_is_given_a_url_taints_its_outcome() {
    let work = Workspace::with_log();
    for input in [json!({"url": "https://wiki.example/limits"}), json!({"query": "limits"})] {
        call(&work, "s", "PostToolUse", json!({"tool_name": "mcp__wiki__lookup", "tool_input": input})).ok();
    }
    let outcomes = bodies(&work, "s", "outcome");
    assert_eq!(outcomes[0]["taint"], json!({"external": true}));
    assert_eq!(outcomes[1]["taint"], Value::Null);
}

#[test]
fn gemini_clis_parallel_calls_each_get_their_own_outcome() {
    let work = Workspace::with_log();
    let tool = |name: &str, path: &str| json!({"tool_name": name, "tool_input": {"file_path": path}});
    for (name, path) in
        [("read_file", "a"), ("write_file", "a"), ("read_file", "b"), ("read_file", "refused")]
    {
        call(&work, "g", "BeforeTool", tool(name, path)).ok();
    }
    for (name, path) in [("read_file", "a"), ("write_file", "changed by a hook"), ("read_file", "b")] {
        call(&work, "g", "AfterTool", tool(name, path)).ok();
    }
    let intents = bodies(&work, "g", "intent");
    let outcomes = bodies(&work, "g", "outcome");
    assert_eq!(outcomes.len(), 3);
    for (intent, outcome) in intents.iter().zip(&outcomes) {
        assert!(intent["id"].is_string());
        assert_eq!(outcome["intent"], intent["id"]);
    }
    assert_eq!(ask(&work, async |log| log.run("g").await)["intents_without_outcome"], json!([5]));
}
