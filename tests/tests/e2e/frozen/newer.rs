//! What a later release wrote is refused as such, is never called invalid, and is left as it was.

use std::{collections::BTreeSet, fs, path::PathBuf};

use peaklog_tests::Workspace;
use serde_json::json;
use walkdir::WalkDir;

use super::{copy_of, open_store, words};

/// The last release's files, with the log's store migrated to today's schema.
fn this_release() -> Workspace {
    let work = copy_of(env!("CARGO_PKG_VERSION"));
    work.run(&["key", "list", "--dir", "log"]).ok();
    work
}

fn contents(work: &Workspace) -> BTreeSet<(PathBuf, Option<String>)> {
    let paths = WalkDir::new(work.path("")).into_iter().map(|entry| entry.unwrap().into_path());
    paths
        .map(|path| (path.clone(), fs::read(path).ok().map(|bytes| blake3::hash(&bytes).to_string())))
        .collect()
}

#[track_caller]
fn refuses(work: &Workspace, exit: i32, code: &str, commands: &[&str]) {
    let before = contents(work);
    for command in commands {
        let outcome = work.run(&words(&format!("--json {command}"))).exit(exit).hides("invalid");
        outcome.says(&format!(r#""code":"{code}""#));
        let outcome = work.run(&words(command)).exit(exit);
        assert!(format!("{}{}", outcome.stdout, outcome.stderr).contains("later release"), "{outcome}");
        let changed = Vec::from_iter(contents(work).symmetric_difference(&before).cloned());
        assert_eq!(changed, [], "{command}");
    }
}

fn take_a_schema_step(work: &Workspace, store: &str) {
    let fresh = Workspace::with_log();
    let today = open_store(fresh.path(".peaklog/log.sqlite"));
    let version: u32 = today.pragma_query_value(None, "user_version", |row| row.get(0)).unwrap();
    let store = open_store(work.path(store));
    store.execute_batch(&format!("CREATE TABLE later (a); PRAGMA user_version = {}", version + 1)).unwrap();
}

#[test]
fn a_newer_store_mirror_or_backup() {
    let work = this_release().env("PEAKLOG_DIR", "log");
    for store in ["log/log.sqlite", "mirror/log.sqlite", "log.backup"] {
        take_a_schema_step(&work, store);
    }
    let mirror = format!("mirror {} mirror --once", Workspace::dead_url());
    let commands = [
        "status",
        "stamp files/prompt",
        "run seal open",
        "serve --listen 127.0.0.1:0",
        "anchor",
        "audit",
        "check",
        "check --repair",
        "forget --run sealed",
        "backup -o new.backup",
        "restore log.backup --dir restored",
        &mirror,
    ];
    refuses(&work, 2, "store_too_new", &commands);
}

#[test]
fn a_running_node_writes_no_more_once_a_later_release_has_changed_its_store() {
    let work = Workspace::with_log();
    let token = work.token("agent", "write");
    let node = work.serve(&[]);
    node.post("/v1/runs", &token, &json!({})).status(200);
    take_a_schema_step(&work, ".peaklog/log.sqlite");
    assert_eq!(node.post("/v1/runs", &token, &json!({})).status(503).json()["code"], "store_too_new");
    assert_eq!(
        super::column(&open_store(work.path(".peaklog/log.sqlite")), "SELECT name FROM runs").len(),
        1
    );
}

/// Only its `format` is promised to be where it is today.
#[test]
fn a_newer_archive() {
    let work = this_release().env("PEAKLOG_DIR", "log");
    let next = fs::read_dir(work.path("archive/log")).unwrap().count();
    work.write(format!("archive/log/{next:012}.jsonl"), "{\"format\":\"peaklog-archive/3\"}\nanything\n");
    let commands = ["audit --archive archive", "archive get archive -o got", "archive write archive"];
    refuses(&work, 4, "unsupported_version", &commands);
}

#[test]
fn a_newer_receipt_run_file_log_file_or_alarm() {
    // The log lies elsewhere, since `upgrade` notes there what it sees of the chain.
    let keeper = this_release();
    let work = this_release().env("PEAKLOG_DIR", keeper.path("log"));
    work.write("files/blake3.peak.json", r#"{"format": "peaklog-receipt/2"}"#);
    work.write("runs/later.peak.jsonl", "{\"format\": \"peaklog-run/2\"}\n[]\n");
    work.write("later.peaklog.jsonl", "{\"format\": \"peaklog-log/3\"}\n[]\n");
    work.write("alarm.json", r#"{"format": "peaklog-alarm/2"}"#);
    let commands = [
        "verify files/blake3",
        "info files/blake3",
        "calldata files/blake3",
        "upgrade files/blake3",
        "forget --receipt files/blake3.peak.json",
        "verify runs/later.peak.jsonl",
        "upgrade runs/later.peak.jsonl",
        "audit log.peaklog.jsonl --runs runs",
        "audit later.peaklog.jsonl",
        "audit --alarm alarm.json",
    ];
    refuses(&work, 4, "unsupported_version", &commands);
    refuses(&work, 2, "receipt_exists", &["stamp files/blake3"]);
}
