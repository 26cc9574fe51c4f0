//! What SQLite leaves to its user: its locks, and its write-ahead log.

use std::fs::File;

use peaklog_tests::{Anvil, Workspace};

use crate::maintenance::{STORE, digests, sql, with};

#[test]
fn a_node_starts_by_settling_what_a_killed_one_left() {
    let work = Workspace::with_log();
    let token = work.token("agent", "write");
    let mut node = work.serve(&[]);
    node.post("/v1/stamp", &token, &serde_json::json!({"digest": crate::maintenance::digest(1)})).status(200);
    node.process.signal("KILL");
    node.process.finish();
    let in_main_file = |folder: &str| {
        work.shell(&format!("mkdir {folder}; cp {STORE} {folder}")).ok();
        work.run(&["status", "--dir", folder, "--json"]).json()["size"].take()
    };
    assert_eq!(in_main_file("before"), 1);
    let _node = work.serve(&[]);
    assert_eq!(in_main_file("after"), 2);
}

#[test]
fn a_node_that_is_stopped_leaves_all_in_the_main_file() {
    let anvil = Anvil::start();
    let work = Workspace::anchored_on(&anvil);
    let token = work.token("agent", "write");
    let node = work.serve(&["--interval", "1h"]);
    node.post("/v1/stamp", &token, &serde_json::json!(digests(0..1)[0])).status(200);
    node.process.stop().ok();
    assert!(!work.path(format!("{STORE}-wal")).exists());
}

#[test]
fn a_write_ahead_log_that_grew_shrinks_again() {
    let work = Workspace::with_log();
    let wal = work.path(format!("{STORE}-wal"));
    with(&work, async |_, client| {
        client.stamp_without_receipts(&digests(0..1)).await?;
        // As a long backup beside a busy node leaves it.
        File::options().write(true).open(&wal).unwrap().set_len(1 << 30).unwrap();
        sql(&work).execute_batch("PRAGMA wal_checkpoint(RESTART)").unwrap();
        client.stamp_without_receipts(&digests(1..2)).await?;
        assert_eq!(wal.metadata().unwrap().len(), 256 << 20);
        Ok(())
    });
}

#[test]
fn the_file_that_holds_the_locks_is_never_hashed() {
    let work = Workspace::with_log();
    let locks = format!("{STORE}-shm");
    let _node = work.serve(&[]);
    std::os::unix::fs::symlink(&locks, work.path("link")).unwrap();
    work.run(&["stamp", "link"]).exit(2).notes("locks");
    let call = serde_json::json!({"session_id": "s", "hook_event_name": "PostToolUse", "tool_name": "Read",
        "tool_input": {"file_path": locks}});
    work.run_with_input(&["hook"], call.to_string()).ok();
    work.run(&["run", "seal", "s"]).ok();
    work.run(&["run", "export", "s", "-o", "-"])
        .ok()
        .says(&format!(r#"[{{"path":"{locks}","source":"local"}}]"#));
}
