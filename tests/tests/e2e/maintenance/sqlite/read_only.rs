//! Logs that the user may read but not write: an auditor's copy, or a snapshot.

use std::fs;

use peaklog_tests::{Outcome, Workspace, root};

use crate::maintenance::{filled, sql};

/// Runs a script with the folder `dir` read-only, by `chmod` with these arguments. Root passes over a file's
/// mode, so as root the script runs without that capability.
fn with_mode(work: &Workspace, dir: &str, chmod: &str, script: &str) -> Outcome {
    fs::create_dir_all(work.path("tmp")).unwrap();
    work.write("script", script);
    let outcome = work.shell(&format!(
        r#"export PEAKLOG_DIR='{dir}' TMPDIR=$PWD/tmp
        (cd "$PEAKLOG_DIR"; chmod {chmod})
        trap 'chmod -R u+w "$PEAKLOG_DIR"' EXIT
        as_user=()
        [ "$(id -u)" != 0 ] || as_user=(setpriv --inh-caps=-dac_override --bounding-set=-dac_override)
        "${{as_user[@]}}" bash -e script"#
    ));
    assert_eq!(fs::read_dir(work.path("tmp")).unwrap().count(), 0, "a copy of the store was left behind");
    outcome
}

/// Checks and audits the log, sees a write refused, and finds the folder as it was. Returns all output.
fn is_readable(work: &Workspace, dir: &str, chmod: &str) -> Outcome {
    let script = r#"
        sums() { find "$PEAKLOG_DIR" -type f -exec cksum {} + | sort; }
        before=$(sums)
        peaklog check --no-chain
        peaklog audit --no-time --origin "$(peaklog status | awk '/^origin/ {print $2}')"
        peaklog backup -o backup --force
        peaklog run open --json || true
        [ "$(sums)" = "$before" ]"#;
    with_mode(work, dir, chmod, script).ok().says("intact: ").says(r#""code":"read_only""#)
}

#[test]
fn a_read_only_log_is_checked_and_audited() {
    let work = filled(3, 3);
    let dir = "a log?#%41";
    fs::rename(work.path(".peaklog"), work.path(dir)).unwrap();
    for chmod in ["-R a-w .", "a-w .", "a-w log.sqlite"] {
        is_readable(&work, dir, chmod).says("8 entries");
    }
}

#[test]
fn what_lies_only_in_the_wal_of_a_read_only_log_counts() {
    let work = filled(3, 3);
    let node = work.serve(&[]);
    work.run(&["run", "open"]).ok();
    with_mode(&work, ".peaklog", "-R a-w .", "peaklog check").ok().says("9 entries");
    drop(node);
    assert!(fs::metadata(work.path(".peaklog/log.sqlite-wal")).unwrap().len() > 0);
    is_readable(&work, ".peaklog", "-R a-w .").says("9 entries");
    fs::remove_file(work.path(".peaklog/log.sqlite-shm")).unwrap();
    is_readable(&work, ".peaklog", "-R a-w .").says("9 entries");
}

#[test]
fn a_read_only_log_of_the_first_release_is_read_without_being_migrated() {
    let work = Workspace::empty();
    let frozen = root().join("tests/releases/0.1.0/log");
    work.shell(&format!("cp -r '{}' log", frozen.display())).ok();
    is_readable(&work, "log", "-R a-w .");
}

#[test]
fn damage_in_a_read_only_log_is_found_and_not_repaired() {
    let work = filled(3, 3);
    sql(&work).execute("DELETE FROM digests", []).unwrap();
    with_mode(&work, ".peaklog", "-R a-w .", "peaklog check").exit(1).says("damaged: digests");
    with_mode(&work, ".peaklog", "-R a-w .", "peaklog check --repair --json").exit(2).because("read_only");
}
