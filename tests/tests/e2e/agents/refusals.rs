//! A tool must not run unrecorded, and nothing else may be held up.

use std::{net::TcpListener, thread, time::Duration};

use peaklog_tests::{Running, Workspace, binary, only_on_sqlite};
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
    only_on_sqlite!();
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
    only_on_sqlite!();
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

#[test]
fn a_node_that_hangs_costs_one_timeout() {
    let work = Workspace::with_log();
    let token = work.token("laptop", "write");
    let mut node = work.serve(&[]);
    let url = node.url.clone();
    let work = work.env("PEAKLOG_TOKEN", token);
    let intent = payload(&work, "s", "PreToolUse", json!({}));
    let hook = |timeout| work.run_with_input(&["hook", "--timeout", timeout, "--node", &url], &intent);
    node.process.signal("STOP");
    hook("1").exit(2).notes("gave up after 1s");
    hook("45").exit(2).notes("gave up after 3s");
    node.process.signal("CONT");
    hook("45").ok();
    node.process.signal("STOP");
    hook("1").exit(2).hides("earlier hook");
    node.process.signal("CONT");
}

#[test]
fn a_hook_waits_for_a_node_that_is_starting() {
    let work = Workspace::with_log();
    let token = work.token("laptop", "write");
    let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().to_string();
    let mut command = work.program(binary());
    command.args(["hook", "--node", &format!("http://{address}")]).env("PEAKLOG_TOKEN", token);
    let mut hook = Running::start(&mut command, payload(&work, "s", "PreToolUse", json!({})).as_bytes());
    thread::sleep(Duration::from_secs(1));
    assert!(hook.is_running());
    let _node = work.spawn(&["serve", "--listen", &address]);
    hook.finish().ok();
    assert_eq!(bodies(&work, "s", "intent").len(), 1);
}
