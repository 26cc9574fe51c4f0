//! What retention leaves in SQLite's files, and what `check` finds in its tables.

use peaklog_prover::Hash;
use peaklog_tests::{Workspace, wait_until};
use serde_json::json;

use crate::maintenance::{
    forgetting::{salts_of, traces},
    lines,
    retention::{apply, salted, sealed_runs},
    sql, with,
};

#[test]
fn a_node_wipes_every_byte_of_a_destroyed_salt_and_of_a_released_name() {
    const PARTY: &str = "a-party-whose-name-must-go";
    let work = Workspace::with_log();
    let _node = work.serve(&[]);
    work.run(&["hold", "add", "--on-behalf-of", PARTY]).ok();
    // The runs share pages, so a sweep that moved rows would copy salts that a later sweep destroys.
    let parties = ["alice", "bob", "carol", "dave"];
    with(&work, async |_, client| {
        for party in parties {
            client.open_run(&json!({"id": party, "on_behalf_of": party})).await?;
        }
        for _ in 0..40 {
            for party in parties {
                let events = (0..8).map(|_| json!({"kind": "note", "input": "x"}));
                client.record(Some(party), lines(events)).await?;
            }
        }
        for party in &parties[..3] {
            client.seal(party, None).await?;
        }
        Ok(())
    });
    let due: Vec<Hash> = parties[..3].iter().flat_map(|party| salts_of(&work, party)).collect();
    let open = salts_of(&work, "dave");
    let has_name = || work.shell(&format!("grep -rq {PARTY} .peaklog")).code == Some(0);
    assert_eq!((traces(&work, &due).len(), has_name()), (960, true));

    // The node's first wipe comes at once and its next a minute later, so it must see all removals together.
    work.run(&["retention", "set", "90d"]).ok();
    sql(&work).execute("UPDATE retention SET wipe_at = 4000000000000000", []).unwrap();
    work.run(&["hold", "release", "1"]).ok();
    work.run(&["retention", "set", "1s", "--force"]).ok();
    let status = || work.run(&["status", "--json"]).ok().json()["retention"].take();
    wait_until("the sweeps", || status()["next"].is_null());
    assert_eq!(status()["wipe_at"], 4_000_000_000_u64);
    assert!(!traces(&work, &due).is_empty(), "the write-ahead log still has them");
    sql(&work).execute("UPDATE retention SET wipe_at = 0", []).unwrap();
    wait_until("the wipe", || status()["wipe_at"].is_null());

    assert_eq!((traces(&work, &due), has_name()), (vec![], false));
    assert_eq!(salts_of(&work, "dave"), open);
    work.run(&["check"]).ok().hides("warning");
}

#[test]
fn check_finds_a_lost_hold_a_changed_period_and_a_run_that_left_the_queue() {
    let work = Workspace::with_log();
    sealed_runs(&work, [json!({"id": "a"}), json!({"id": "b"})]);
    let script = "peaklog hold add --run a; peaklog hold add --on-behalf-of alice; peaklog retention set 90d
                  peaklog retention apply; cp -a .peaklog sound";
    work.shell(script).ok();
    let edits = [
        ("DELETE FROM holds WHERE id = 1", "hold 1, which is missing"),
        ("UPDATE holds SET released = 1 WHERE id = 1", "hold 1 is not as"),
        ("UPDATE holds SET series = 'b' WHERE id = 1", "hold 1 is not as"),
        ("UPDATE holds SET party = 'bob' WHERE id = 2", "hold 2 is not as"),
        ("UPDATE retention SET period = 1000000", "the period is not"),
        ("UPDATE retention_queue SET ended = 1 WHERE run = 2", "retention_queue"),
        ("DELETE FROM retention_queue WHERE run = 2", "retention_queue"),
    ];
    for (edit, finding) in edits {
        work.shell("rm -r .peaklog; cp -a sound .peaklog").ok();
        sql(&work).execute(edit, []).unwrap();
        work.run(&["check"]).exit(1).says(finding);
    }
    work.run(&["check", "--repair"]).ok();

    // A wrong time in the queue destroys nothing early.
    work.run(&["retention", "apply"]).ok();
    sql(&work).execute("UPDATE retention_queue SET ended = 1 WHERE run = 2", []).unwrap();
    work.run(&["retention", "apply"]).ok();
    assert_eq!(salted(&work, "b"), 1);
    work.run(&["check", "--repair"]).ok();
    work.run(&["retention", "set", "1s", "--force"]).ok();
    assert_eq!(apply(&work)["runs"], json!(["b"]));
}

#[test]
fn a_period_under_which_runs_fall_due_at_once_needs_force_and_status_says_when_nothing_applies_it() {
    let work = Workspace::with_log();
    sealed_runs(&work, [json!({"id": "old"}), json!({"id": "new"})]);
    sql(&work)
        .execute("UPDATE runs SET touched = touched - 100 * 86400000000 WHERE name = 'old'", [])
        .unwrap();
    work.run(&["retention", "set", "365d"]).ok();
    work.run(&["retention", "set", "90d"]).exit(2).notes("1 of the runs would lose");
    work.run(&["retention", "set", "90d", "--force"]).ok();
    work.run(&["status"]).ok().says("the run old").notes("should have been destroyed");
    work.run(&["retention", "apply"]).ok().says("1 event in 1 run");
    work.run(&["status"]).ok().says("the run new").hides("should have been destroyed");
}
