//! What a hook call records.

use std::fs;

use peaklog_prover::{Field, Json, Subject};
use peaklog_tests::{Running, Workspace, binary, needs};
use serde_json::{Value, json};

use super::{ask, bodies, call, digest, each, payload, use_tool};

fn reads(work: &Workspace, run: &str) -> Value {
    call(work, run, "SessionEnd", json!({})).ok();
    let manifests = bodies(work, run, "read_manifest");
    manifests.iter().flat_map(|manifest| manifest["reads"].as_array().unwrap().clone()).collect()
}

fn unanswered(work: &Workspace, run: &str) -> Value {
    ask(work, async |log| log.run(run).await)["intents_without_outcome"].take()
}

#[test]
fn a_conversation_is_a_run_that_holds_no_content() {
    let work = Workspace::with_log().env("PEAKLOG_ON_BEHALF_OF", "ops");
    work.write("notes.md", "MARKER in a file");
    let bash =
        json!({"tool_name": "Bash", "tool_use_id": "a", "tool_input": {"command": "curl https://x/MARKER"}});
    let mut failed = bash.clone();
    failed["error"] = "MARKER".into();
    let denied = json!({"tool_name": "Read", "tool_use_id": "b", "tool_input": {"file_path": "no"}, "reason": "MARKER"});
    for (event, more) in [
        ("SessionStart", json!({"source": "startup", "model": "m", "session_title": "MARKER"})),
        ("UserPromptSubmit", json!({"prompt": "MARKER"})),
        ("InstructionsLoaded", json!({"file_path": work.path("notes.md")})),
        ("PreToolUse", bash.clone()),
        ("PermissionRequest", bash),
        ("PostToolUseFailure", failed),
        ("PreToolUse", denied.clone()),
        ("PermissionDenied", denied),
        ("SubagentStart", json!({"agent_id": "helper", "agent_type": "Explore"})),
        ("SomethingNew", json!({"text": "MARKER"})),
        ("Stop", json!({"last_assistant_message": "MARKER"})),
        ("SessionEnd", json!({})),
        ("SessionEnd", json!({})),
    ] {
        assert_eq!(call(&work, "s", event, more).ok().stderr, "");
    }
    let events = ask(&work, async |log| log.events("s", 0).await);
    let kinds: Vec<_> =
        events.as_array().unwrap().iter().map(|event| event["kind"].as_str().unwrap()).collect();
    let expected = "run_open session_start prompt read_manifest intent gate_request outcome intent \
                    policy_denial outcome subagent_spawn hook reply";
    assert_eq!(kinds.join(" "), expected);
    assert_eq!(events[0]["body"]["on_behalf_of"], "ops");
    assert_eq!(
        events[3]["body"]["reads"],
        json!([{"path": "notes.md", "digest": digest("MARKER in a file"), "source": "local"}])
    );
    assert!(events[3]["body"]["coverage"].to_string().contains("not shell commands"));
    assert_eq!(each(&bodies(&work, "s", "outcome").into(), "status"), ["denied", "error"]);
    assert_eq!(unanswered(&work, "s"), json!([]));
    assert_eq!(each(&ask(&work, async |log| log.runs(&Default::default()).await), "state"), ["sealed"]);
    for file in walkdir::WalkDir::new(work.path(".peaklog")).into_iter().map(Result::unwrap) {
        let bytes = fs::read(file.path()).unwrap_or_default();
        assert!(!bytes.windows(6).any(|part| part == b"MARKER"), "{file:?}");
    }

    call(&work, "s", "SessionStart", json!({"source": "resume"})).ok();
    assert_eq!(bodies(&work, "s.2", "run_open")[0]["continues"], "s");
}

#[test]
fn files_are_named_from_the_repository_and_urls_lose_their_secrets() {
    needs!("git");
    let work = super::bare_project();
    work.write("src/a b.rs", "a");
    work.write("src/shown", "b");
    work.write("src/only-listed", "c");
    work.shell("mkfifo pipe; ln -s src/shown link").ok();
    use_tool(&work, "s", "Read", json!({"file_path": work.path("src/../src/a b.rs")}));
    use_tool(&work, "s", "Read", json!({"file_path": "pipe"}));
    use_tool(&work, "s", "Bash", json!({"command": "ls src/only-listed; head -n 3 link absent | wc"}));
    use_tool(
        &work,
        "s",
        "WebFetch",
        json!({"url": "https://me:SECRET@Example.com:8443/p;s=SECRET?k=SECRET#SECRET"}),
    );
    use_tool(&work, "s", "WebFetch", json!({"url": "data:text/plain,SECRET"}));
    let repository = json!({"root": work.shell("git rev-parse HEAD").ok().text()});
    assert_eq!(
        reads(&work, "s"),
        json!([
            {"path": "src/a b.rs", "digest": digest("a"), "repository": repository, "source": "local"},
            {"path": "pipe", "repository": repository, "source": "local"},
            {"path": "src/shown", "digest": digest("b"), "repository": repository, "source": "local"},
            {"path": "https://example.com:8443/p", "source": "local"},
            {"path": "data:", "source": "local"},
        ])
    );
    assert!(!ask(&work, async |log| log.events("s", 0).await).to_string().contains("SECRET"));
    assert_eq!(bodies(&work, "s", "outcome")[3]["taint"], json!({"external": true}));

    work.write("copy", "a");
    for read in ["copy", "https://example.com:8443/p?other", &digest("b")] {
        work.run(&["influenced", read]).ok().says("run s read");
    }
    work.shell("cd src; echo edited >shown; peaklog influenced shown").ok().says("run s read src/shown");
    work.run(&["influenced", "src/only-listed"]).ok().says("no run has recorded");
}

#[test]
fn gemini_and_codex_are_understood() {
    let work = Workspace::with_log();
    ["a", "b", "c", "unread", "sub/c"].iter().for_each(|name| work.write(name, name));
    let many =
        json!({"llmContent": [format!("--- {} ---\n\nb", work.path("b").display()), {"inlineData": {}}]});
    for (tool, input, response) in [
        ("read_file", json!({"file_path": "a"}), json!({"llmContent": "a"})),
        ("read_file", json!({"file_path": "unread"}), json!({"error": {"message": "denied"}})),
        ("read_many_files", json!({"include": ["*"]}), many),
        ("run_shell_command", json!({"command": "cat c", "dir_path": "sub"}), json!({})),
        ("web_fetch", json!({"prompt": "compare https://a.example/x?q with HTTP://b.example"}), json!({})),
    ] {
        call(&work, "g", "BeforeTool", json!({"tool_name": tool, "tool_input": input})).ok();
        call(
            &work,
            "g",
            "AfterTool",
            json!({"tool_name": tool, "tool_input": input, "tool_response": response}),
        )
        .ok();
    }
    call(&work, "g", "Notification", json!({"notification_type": "ToolPermission", "details": {}})).ok();
    assert_eq!(bodies(&work, "g", "gate_request").len(), 1);
    assert_eq!(unanswered(&work, "g"), json!([]));
    assert_eq!(
        each(&reads(&work, "g"), "path"),
        ["a", "b", "http://b.example/", "https://a.example/x", "sub/c"]
    );

    let patch = "*** Begin Patch\n*** Add File: c\n+*** Add File: no\n*** End Patch";
    use_tool(&work, "c", "apply_patch", json!({"command": patch}));
    assert_eq!(bodies(&work, "c", "outcome")[0]["writes"], json!([{"path": "c", "digest": digest("c")}]));
}

#[test]
fn any_input_is_committed_to() {
    let work = Workspace::with_log();
    let deep = "[".repeat(5000) + &"]".repeat(5000);
    let large = format!(r#"{{"a":"{}"}}"#, "x".repeat(3 << 20));
    let nearly_too_deep = "[".repeat(100) + &"]".repeat(100);
    let inputs = [
        r#"{"plain": [1, "a"]}"#,
        r#"{"n": 123456789012345678901234567890}"#,
        r#"{"n": [1e999, 1e18, -0.0]}"#,
        r#"{"n": 1e18}"#,
        r#"{"\ud800": "\udc00", "file_path": "a\ud800"}"#,
        r#"{"file_path": "first", "file_path": "last"}"#,
        &nearly_too_deep,
        &deep,
        &large,
    ];
    for input in inputs {
        let text = format!(
            "\u{feff}{{\"session_id\": \"s\", \"hook_event_name\": \"PreToolUse\",\r\n\
             \"tool_name\": \"Read\", \"tool_input\": {input}}}\r\n"
        );
        work.run_with_input(&["hook"], text).ok();
    }
    assert_eq!(bodies(&work, "s", "intent")[5]["subject"]["path"], "last");
    for (seq, input) in (2..).zip(inputs) {
        let opens = ask(&work, async |log| {
            let Subject::Event(proof) = log.event_receipt("s", seq, true).await?.subject else { panic!() };
            let content = proof.event.content(&Field::Input).unwrap();
            let salts = proof.salts.unwrap();
            let opens = |text: &str| content.is_opened_by(&salts.input.unwrap(), text.as_bytes());
            Ok([opens(input), opens(&Json::Null.canonical())])
        });
        assert_eq!(opens, json!([true, false]), "event {seq}");
    }
}

#[test]
fn odd_and_reused_ids_do_not_stop_work() {
    let work = Workspace::with_log();
    for command in ["first", "first", "second"] {
        let more = json!({"tool_name": "Bash", "tool_use_id": "0", "tool_input": {"command": command}, "tool_response": command});
        call(&work, "../a b", "PreToolUse", more.clone()).ok();
        call(&work, "../a b", "PostToolUse", more).ok();
    }
    let [run] = &each(&ask(&work, async |log| log.runs(&Default::default()).await), "run")[..] else {
        panic!()
    };
    assert_eq!(bodies(&work, run, "intent").len(), 3);
    assert_eq!(bodies(&work, run, "outcome").len(), 3);
    assert_eq!(unanswered(&work, run), json!([]));
}

#[test]
fn an_outcome_answers_the_latest_intent_with_its_id() {
    let work = Workspace::with_log().env("PEAKLOG_RUN", "given");
    work.run(&["run", "open", "--id", "given"]).ok();
    let tool = |id| json!({"tool_name": "Bash", "tool_use_id": id, "tool_input": {"command": "pay"}});
    for id in ["reused", "reused", "another"] {
        call(&work, "s", "PreToolUse", tool(id)).ok();
    }
    call(&work, "s", "PostToolUse", tool("reused")).ok();
    assert_eq!(unanswered(&work, "given"), json!([2, 4]));
    work.run(&["check"]).ok();
}

#[test]
fn parallel_hooks_share_one_run() {
    let work = Workspace::with_log();
    let start = |n: usize| {
        let more = json!({"tool_name": "Bash", "tool_use_id": n.to_string(), "tool_input": {}});
        Running::start(work.program(binary()).arg("hook"), payload(&work, "s", "PreToolUse", more).as_bytes())
    };
    (0..24).map(start).collect::<Vec<_>>().into_iter().for_each(|hook| drop(hook.finish().ok()));
    assert_eq!(bodies(&work, "s", "intent").len(), 24);
    assert_eq!(each(&ask(&work, async |log| log.runs(&Default::default()).await), "run"), ["s"]);
}

#[test]
fn a_write_token_is_enough() {
    needs!("git");
    let work = super::bare_project();
    let token = work.token("laptop", "write");
    let node = work.serve(&[]);
    work.run(&["git", "install", "--node", &node.url]).ok();
    let work = work.env("PEAKLOG_TOKEN", token);
    let read = json!({"tool_name": "Read", "tool_input": {"file_path": "base"}});
    work.run_with_input(&["hook", "--default-log", &node.url], payload(&work, "s", "PostToolUse", read)).ok();
    super::git(&work, "as s add a; git commit -q --amend -m Reworded");
    work.run(&["explain", "HEAD"]).ok().says("sent by laptop").says("read          base");
}
