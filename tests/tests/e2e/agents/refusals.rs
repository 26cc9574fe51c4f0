//! A tool must not run unrecorded, and nothing else may be held up.

use std::net::TcpListener;

use peaklog_tests::Workspace;
use serde_json::json;

use super::{ask, bodies, call, payload};

#[test]
fn only_an_intent_blocks() {
    for work in [Workspace::empty(), Workspace::with_log().env("PEAKLOG_NODE", Workspace::dead_url())] {
        for event in ["PreToolUse", "BeforeTool"] {
            call(&work, "s", event, json!({})).exit(2).notes("must not run");
        }
        for event in ["PostToolUse", "AfterTool", "Stop", "AfterAgent", "UserPromptSubmit", "SessionEnd"] {
            call(&work, "s", event, json!({})).exit(1).notes("could not record");
        }
    }
}

#[test]
fn what_is_not_understood_blocks_and_is_not_quoted() {
    let work = Workspace::with_log();
    for input in ["", "\"SECRET\"", "{\"a\": SECRET", "{}", r#"{"hook_event_name": "PreToolUse"}"#] {
        let outcome = work.run_with_input(&["hook", "--json"], input).exit(2).notes("the hook's input");
        assert_eq!(outcome.hides("SECRET").stdout, "");
    }
    work.run(&["hook", "--no-such-flag"]).exit(2).notes("unexpected argument '--no-such-flag'");
}

#[test]
fn a_silent_node_or_a_locked_log_blocks_in_time() {
    let work = Workspace::with_log();
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let intent = payload(&work, "s", "PreToolUse", json!({}));
    let url = format!("http://{}", silent.local_addr().unwrap());
    work.run_with_input(&["hook", "--timeout", "1", "--node", &url], &intent)
        .exit(2)
        .notes("gave up after 1s");

    let store = rusqlite::Connection::open(work.path(".peaklog/log.sqlite")).unwrap();
    store.execute_batch("BEGIN IMMEDIATE").unwrap();
    work.run_with_input(&["hook", "--timeout", "1"], &intent).exit(2).notes("gave up after 1s");
}

#[test]
fn a_log_that_cannot_grow_blocks() {
    let work = Workspace::with_log();
    work.write("call", payload(&work, "s", "PreToolUse", json!({})));
    work.shell("trap '' XFSZ; ulimit -f 1; peaklog hook <call").exit(2).notes("must not run");
}

#[test]
fn a_given_run_takes_the_conversation_until_it_is_closed() {
    let work = Workspace::with_log().env("PEAKLOG_RUN", "job");
    call(&work, "s", "PreToolUse", json!({})).exit(2).notes("there is no run job");
    ask(&work, async |log| log.open_run(&json!({"id": "job"})).await);
    call(&work, "s", "SessionEnd", json!({})).ok();
    call(&work, "s", "PreToolUse", json!({})).ok();
    assert_eq!(bodies(&work, "job", "intent").len(), 1);
    ask(&work, async |log| log.seal("job", None).await);
    call(&work, "s", "PreToolUse", json!({})).exit(2).notes("is sealed");
}
