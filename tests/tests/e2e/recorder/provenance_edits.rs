//! `explain` and `influenced` on a store whose rows or clock mislead.

use peaklog_prover::RunHash;
use peaklog_tests::{Workspace, only_on_sqlite};
use serde_json::json;

use super::{
    column,
    provenance::{PAGE, explain, read},
    provenance_links::{influenced, plain},
    record, start, store,
};

/// Changes the last event of an open run as if it had been stored that way.
pub fn restate_last_event(work: &Workspace, run: &str, from: &str, to: &str) {
    let store = store(work);
    let sql = "UPDATE events SET event = replace(event, ?, ?)
               WHERE (run, seq) = (SELECT id, count - 1 FROM runs WHERE name = ?) RETURNING id, event";
    let (id, text): (i64, String) = store.query_one(sql, [from, to, run], |row| row.try_into()).unwrap();
    assert!(text.contains(to));
    let leaf = RunHash::STANDARD.leaf_of(&text).0;
    store.execute("UPDATE events SET leaf = ? WHERE id = ?", (leaf, id)).unwrap();
    store.execute("UPDATE runs SET head = ? WHERE name = ?", (leaf, run)).unwrap();
}

#[test]
fn a_clock_that_steps_back_changes_no_answer() {
    only_on_sqlite!();
    let work = Workspace::with_log();
    start(&work, "parent", &[], &[]);
    read(&work, "parent", PAGE, "sha256:aa");
    start(&work, "admin", &["--lease", "l1"], &[json!({"kind": "lease_revoked"})]);
    start(&work, "child", &["--parent-run", "parent", "--lease", "l1"], &[plain("abcd111")]);
    restate_last_event(&work, "child", r#""recorded":"20"#, r#""recorded":"19"#);
    store(&work).execute("UPDATE runs SET opened = opened - 30000000 WHERE name = 'child'", []).unwrap();
    assert_eq!(column(&influenced(&work, &[PAGE])["commits"], "commit"), ["abcd111"]);
    assert_eq!(explain(&work, "abcd111")["lease"]["revoked_before_commit"], true);
}

#[test]
fn a_url_that_was_stored_whole_is_found_by_its_plain_form() {
    only_on_sqlite!();
    let work = Workspace::with_log();
    let spellings = [
        "https://example.com/page?v=2",
        "https://example.com/page#top",
        "https://example.com/page/",
        "HTTPS://me:pw@Example.com:443/page",
        "https://example.com/page2",
        "https://k3v9x0q7m2z8w4p1.example.com/page?v=2",
    ];
    for (number, url) in spellings.into_iter().enumerate() {
        // As release 0.1.0 stored it.
        let run = format!("r{number}");
        start(&work, &run, &[], &[]);
        read(&work, &run, "new", "sha256:aa");
        let sql = "UPDATE reads SET path = ?1, read = json_object('path', ?1), first_moment = NULL WHERE path = 'new'";
        store(&work).execute(sql, [url]).unwrap();
        record(&work, &run, &[plain(&run)]);
    }
    for typed in [PAGE, "https://example.com/page/?other"] {
        assert_eq!(column(&influenced(&work, &[typed])["commits"], "commit"), ["r0", "r1", "r2", "r3"]);
    }
    let with_a_token = influenced(&work, &["https://k3v9x0q7m2z8w4p1.example.com/page"]);
    assert_eq!(column(&with_a_token["commits"], "commit"), ["r5"]);
}

#[test]
fn an_edited_row_frames_nobody() {
    only_on_sqlite!();
    for edit in [
        "UPDATE reads SET path = 'poison' WHERE path = 'harmless'",
        "UPDATE reads SET path = 'poison', read = replace(read, 'harmless', 'poison') WHERE path = 'harmless'",
        "UPDATE reads SET run = 2, listed = 0 WHERE path = 'poison'",
        "UPDATE reads SET first_moment = 1000 WHERE path = 'poison'",
        "UPDATE runs SET parent_run = 'guilty' WHERE name = 'innocent'",
    ] {
        let work = Workspace::with_log();
        for (run, path) in [("guilty", "poison"), ("innocent", "harmless")] {
            start(&work, run, &[], &[]);
            read(&work, run, path, "sha256:aa");
            record(&work, run, &[plain(run)]);
            work.run(&["run", "seal", run]).ok();
        }
        assert_eq!(column(&influenced(&work, &["poison"])["runs"], "run"), ["guilty"]);
        store(&work).execute(edit, []).unwrap();
        work.run(&["influenced", "poison", "--json"]).exit(1).because("chain_broken");
    }
}

#[test]
fn a_revocation_cannot_be_hidden_or_moved() {
    only_on_sqlite!();
    let work = Workspace::with_log();
    start(&work, "admin", &[], &[json!({"kind": "lease_revoked", "lease": "l1"})]);
    work.run(&["run", "seal", "admin"]).ok();
    start(&work, "r1", &["--lease", "l1"], &[plain("abcd111")]);
    store(&work).execute("DELETE FROM marks WHERE role != 1", []).unwrap();
    work.run(&["explain", "abcd111"]).ok().says("REVOKED BEFORE").says("only peaklog check");
    store(&work).execute("UPDATE events SET id = id + 1000 WHERE run = 1", []).unwrap();
    work.run(&["explain", "abcd111"]).exit(1).notes("order is not the log's");
}

#[test]
fn a_sealed_run_whose_rows_are_rolled_back_is_noticed() {
    only_on_sqlite!();
    let work = Workspace::with_log();
    start(&work, "r1", &[], &[json!({"kind": "policy_denial"}), plain("abcd111")]);
    work.run(&["run", "seal", "r1"]).ok();
    let roll_back = "DELETE FROM capsules WHERE count > 1; UPDATE runs SET state = 'open', covered = 1";
    store(&work).execute_batch(roll_back).unwrap();
    work.run(&["explain", "abcd111"]).exit(1).notes("a later capsule");
    work.run(&["run", "show", "r1"]).exit(1).notes("a later capsule");
    let disguise = "UPDATE entries SET kind = 1 WHERE position = (SELECT max(position) FROM entries)";
    store(&work).execute(disguise, []).unwrap();
    work.run(&["explain", "abcd111"]).exit(1);
    work.run(&["run", "show", "r1"]).exit(1);
}

#[test]
fn run_show_prints_no_event_that_differs_from_the_signed_one() {
    only_on_sqlite!();
    let work = Workspace::with_log();
    start(&work, "r1", &[], &[json!({"kind": "policy_denial"})]);
    work.run(&["run", "seal", "r1", "--reason", "done"]).ok();
    work.run(&["run", "show", "r1"]).ok().says("policy_denial");

    let store = store(&work);
    let replace = "UPDATE events SET event = replace(event, ?, ?)";
    store.execute(replace, ["policy_denial", "human_approval"]).unwrap();
    work.run(&["run", "show", "r1", "--json"]).exit(1).because("leaf_hash_mismatch");
    store.execute(replace, ["human_approval", "policy_denial"]).unwrap();

    restate_last_event(&work, "r1", r#""recorded":"20"#, r#""recorded":"19"#);
    work.run(&["run", "show", "r1", "--json"]).exit(1).because("root_mismatch");
    store.execute("UPDATE runs SET count = 1", []).unwrap();
    work.run(&["run", "show", "r1", "--json"]).exit(1).because("event_count_mismatch");
}
