//! What only PostgreSQL has. Each test starts servers of its own.

mod batches;
mod cluster;
mod connecting;
mod moving;
mod upkeep;

use peaklog_tests::{Node, Reply, Workspace};
use serde_json::{Value, json};

fn stamp(node: &Node, token: &str) -> Reply {
    node.post("/v1/stamp", token, &json!({"digest": format!("{:064x}", fastrand::u128(..))}))
}

/// Records a bit of everything, in the log that `dir` names: the stamped file `a.txt`, the sealed run `done`,
/// and the open run `going`. Their text has what PostgreSQL's own text and indexes cannot hold.
fn fill(work: &Workspace, dir: &str) {
    let run = |args: &[&str]| work.run(&[args, &["--dir", dir]].concat()).ok();
    work.write("a.txt", "hello");
    run(&["stamp", "a.txt", "--force"]);
    let long: String = (0..4_000).map(|_| fastrand::alphanumeric()).collect();
    run(&["run", "open", "--id", "done", "--principal", &long, "--on-behalf-of", "alice"]);
    run(&[
        "run",
        "read",
        "done",
        &format!("docs/{long}"),
        "--digest",
        &format!("sha256:{}", "ab".repeat(32)),
    ]);
    let events = [
        json!({"kind": "intent", "id": format!("nul \0 {long}"), "tool": "rm", "input": "a secret"}),
        json!({"kind": "commit", "subject": {"commit": "c0ffee"}, "note": "\0", "output": "fix"}),
    ];
    let lines = format!("{}\n{}\n", events[0], events[1]);
    work.run_with_input(&["run", "record", "done", "--dir", dir], lines).ok();
    run(&["key", "rotate"]);
    run(&["run", "seal", "done"]);
    run(&["run", "open", "--id", "going", "--parent-run", "done"]);
    run(&["influenced", &format!("docs/{long}")]).says("c0ffee");
    run(&["run", "list", "--principal", &long]).says("done").hides("going");
}

/// What a check finds in a sound log.
fn checked(work: &Workspace, dir: &str) -> Value {
    let found = work.run(&["check", "--json", "--dir", dir]).ok().json();
    assert_eq!(found["warnings"], json!([]));
    json!([found["size"], found["root"], found["runs"], found["events"]])
}
