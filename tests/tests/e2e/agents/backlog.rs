//! A step whose hook failed reaches the log before the next tool runs.

use std::{fs, os::unix::fs::PermissionsExt, path::PathBuf};

use peaklog_prover::{Field, Subject};
use peaklog_tests::Workspace;
use serde_json::{Value, json};

use super::{ask, bodies, call, payload, use_tool};

fn unsent(work: &Workspace) -> Vec<PathBuf> {
    let entries = walkdir::WalkDir::new(work.path("../home/.cache/peaklog/unsent")).into_iter().flatten();
    entries.filter(|entry| entry.file_type().is_file()).map(|entry| entry.into_path()).collect()
}

fn fetch() -> Value {
    json!({
        "tool_name": "WebFetch", "tool_use_id": "a", "tool_response": {"text": "SECRET"},
        "tool_input": {"url": "https://a.example/poisoned?key=SECRET"},
    })
}

#[test]
fn a_read_whose_hook_failed_stands_before_what_it_led_to() {
    let work = Workspace::with_log();
    work.run(&["hook", "install"]).ok();
    call(&work, "s", "PreToolUse", fetch()).ok();
    work.shell("mv .peaklog away").ok();
    call(&work, "s", "PostToolUse", fetch()).exit(1).notes("the step is kept");
    work.shell("mv away .peaklog").ok();
    let [file] = &unsent(&work)[..] else { panic!() };
    assert!(!fs::read_to_string(file).unwrap().contains("SECRET"));
    assert_eq!(fs::metadata(file).unwrap().permissions().mode() & 0o777, 0o600);
    work.run(&["doctor", "claude-code"]).exit(2).says("the log lacks steps of s");

    work.write("made", "made");
    use_tool(&work, "s", "Write", json!({"file_path": "made"}));
    assert!(unsent(&work).is_empty());
    let found = work.run(&["influenced", "https://a.example/poisoned", "--json"]).ok().json();
    assert_eq!(found["writes"][0]["path"], "made");

    let events = ask(&work, async |log| log.events("s", 0).await);
    let seq = events.as_array().unwrap().iter().position(|event| event["kind"] == "outcome").unwrap();
    assert_eq!(events[seq]["body"]["taint"], json!({"external": true}));
    let opens = ask(&work, async |log| {
        let Subject::Event(proof) = log.event_receipt("s", seq as u64, true).await?.subject else { panic!() };
        let content = proof.event.content(&Field::Output).unwrap();
        Ok(content.is_opened_by(&proof.salts.unwrap().output.unwrap(), br#"{"text": "SECRET"}"#))
    });
    assert_eq!(opens, json!(true));
}

#[test]
fn a_step_outlasts_a_timeout_and_a_refused_token_and_is_stored_once() {
    let work = Workspace::with_log();
    let token = work.token("laptop", "write");
    let reader = work.token("reader", "read");
    let mut node = work.serve(&[]);
    let work = work.env("PEAKLOG_NODE", &node.url).env("PEAKLOG_TOKEN", &token);
    node.process.signal("STOP");
    let outcome =
        work.run_with_input(&["hook", "--timeout", "1"], payload(&work, "s", "PostToolUse", fetch()));
    node.process.signal("CONT");
    outcome.exit(1).notes("gave up");

    let work = work.env("PEAKLOG_TOKEN", reader);
    call(&work, "s", "PreToolUse", json!({})).exit(2).notes("an earlier step is not recorded yet");
    let work = work.env("PEAKLOG_TOKEN", token);
    call(&work, "s", "PreToolUse", json!({})).ok();
    assert_eq!(bodies(&work, "s", "outcome").len(), 1);
    assert!(unsent(&work).is_empty());
}

#[test]
fn a_step_that_the_log_can_never_take_blocks_nothing() {
    let work = Workspace::with_log();
    work.shell("mv .peaklog away").ok();
    call(&work, "s", "PostToolUse", fetch()).exit(1);
    call(&work, "s", "Stop", json!({})).exit(1);
    work.shell("mv away .peaklog").ok();
    for file in unsent(&work) {
        let text = fs::read_to_string(&file).unwrap();
        let refused = text.replace(r#""kind":"outcome""#, r#""kind":"run_open""#);
        fs::write(&file, if refused == text { "" } else { refused.as_str() }).unwrap();
    }
    call(&work, "s", "PreToolUse", json!({})).ok().notes("only the recorder writes").notes("is damaged");
    assert!(unsent(&work).is_empty());
    work.run(&["influenced", "https://a.example/poisoned"]).ok().says("run s read");
}

#[test]
fn a_prompt_that_is_sent_again_is_stored_once() {
    let work = Workspace::with_log();
    work.shell("mv .peaklog away").ok();
    call(&work, "s", "UserPromptSubmit", json!({"prompt": "Fix it."})).exit(1);
    work.shell("mv away .peaklog").ok();
    let [file] = &unsent(&work)[..] else { panic!() };
    let step = fs::read(file).unwrap();
    let count = || {
        call(&work, "s", "PreToolUse", json!({})).ok();
        ask(&work, async |log| log.events("s", 0).await).as_array().unwrap().len()
    };
    let before = count();
    // It would still be there if the log's reply had been lost.
    fs::write(file, step).unwrap();
    assert_eq!(count(), before + 1, "only the second intent is new");
    assert!(unsent(&work).is_empty());
}
