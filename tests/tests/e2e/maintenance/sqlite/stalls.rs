//! Upkeep beside writers. It changes few pages, and leaves alone what they write meanwhile.

use std::{collections::HashMap, fs};

use peaklog_tests::{Running, Workspace, binary, needs, wait_until};
use serde_json::json;

use crate::maintenance::{
    PAGE, STORE, digest, digests, filled,
    forgetting::{salts_of, traces},
    lines, sql, with,
};

/// Runs a command, and returns how many pages of the store's file it changed or added.
fn pages_changed_by(work: &Workspace, args: &[&str]) -> usize {
    let before = fs::read(work.path(STORE)).unwrap();
    work.run(args).ok();
    let after = fs::read(work.path(STORE)).unwrap();
    let kept = before.chunks(PAGE).zip(after.chunks(PAGE)).filter(|(old, new)| old == new).count();
    after.len() / PAGE - kept
}

/// Starts a command, and stops it where it first waits to write. By then it has read its snapshot.
fn stopped_before_its_write(work: &Workspace, args: &[&str]) -> Running {
    let writer = sql(work);
    writer.execute_batch("BEGIN IMMEDIATE").unwrap();
    work.write("sleeps", "");
    let mut strace = work.program("strace");
    strace.args(["-D", "-f", "-qq", "-o", "sleeps", "-e", "trace=clock_nanosleep,nanosleep"]);
    let mut command = Running::start(strace.arg(binary()).args(args), b"");
    wait_until("its wait for the lock", || work.read("sleeps").contains("nanosleep"));
    command.signal("STOP");
    wait_until("its stop", || work.read("sleeps").contains("stopped by SIGSTOP"));
    command
}

#[test]
fn forgetting_a_run_and_mending_a_row_change_only_a_few_pages() {
    let work = filled(3000, 600);
    let changed = pages_changed_by(&work, &["forget", "--run", "going"]);
    assert!(changed < 30, "{changed}");
    for edit in [
        "DELETE FROM digests WHERE key % 65536 = 9",
        "DELETE FROM capsules WHERE run = 2",
        "UPDATE retry_keys SET event = 5 WHERE key = '7'",
        "UPDATE runs SET on_behalf_of = 'bob', touched = 1 WHERE id = 1",
        "UPDATE runs SET name = 'dome' WHERE id = 1",
        "UPDATE tiles SET hashes = zeroblob(8192) WHERE tree = 0 AND level = 0 AND number = 3",
        "UPDATE events SET leaf = unhex(substr(hex(leaf), 1, 56) || '00000000') WHERE id = 9",
        "DELETE FROM reads WHERE listed AND path = 'src/lib.rs'",
        "PRAGMA writable_schema = ON; UPDATE sqlite_schema SET sql = sql || ' AND 0' WHERE name = 'runs_open';
         PRAGMA writable_schema = RESET; REINDEX runs_open; PRAGMA writable_schema = ON;
         UPDATE sqlite_schema SET sql = replace(sql, ' AND 0', '') WHERE name = 'runs_open'",
    ] {
        sql(&work).execute_batch(edit).unwrap();
        work.run(&["check"]).exit(1);
        let changed = pages_changed_by(&work, &["check", "--repair"]);
        assert!((1..15).contains(&changed), "{changed} pages for {edit}");
    }
}

#[test]
fn no_salt_or_digest_is_ever_copied_within_the_file() {
    let work = Workspace::with_log();
    let parties = ["alice", "bob", "carol", "dave"];
    let record = |rounds: std::ops::Range<u64>| {
        with(&work, async |log, client| {
            for round in rounds {
                log.stamp_without_receipts(&digests(round * 20..round * 20 + 20)).await?;
                for (number, party) in parties.into_iter().enumerate() {
                    // Rows of different lengths make a page that is rebalanced be built anew.
                    let note =
                        json!({"kind": "note", "input": "x", "private": {"p".repeat(1 + number * 20): 1}});
                    client.record(Some(party), lines(vec![note; 1 + (round as usize + number) % 5])).await?;
                }
            }
            Ok(())
        })
    };
    for party in parties {
        work.run(&["run", "open", "--id", party, "--on-behalf-of", party]).ok();
    }
    for (turn, party) in (0..).zip(&parties[1..]) {
        record(turn * 20..turn * 20 + 20);
        let gone = salts_of(&work, party);
        let entries: Vec<String> = (0..300).map(|n| format!("--digest={}", digest(turn * 400 + n))).collect();
        let args = ["forget", "--run", party].into_iter().chain(entries.iter().map(String::as_str));
        work.run(&args.collect::<Vec<_>>()).ok();
        assert_eq!(traces(&work, &gone), [""; 0]);
    }
    // What is left lies in the file once, so the next forget has no other copy to look for.
    let salts = salts_of(&work, "alice").into_iter().map(|salt| salt.to_string().as_bytes()[2..34].to_vec());
    let stamps = (0..1200).filter(|number| number % 400 >= 300).map(|number| digest(number).0.to_vec());
    let mut copies: HashMap<Vec<u8>, usize> = salts.chain(stamps).map(|secret| (secret, 0)).collect();
    for window in fs::read(work.path(STORE)).unwrap().windows(32) {
        copies.get_mut(window).into_iter().for_each(|count| *count += 1);
    }
    assert_eq!(copies.len(), 180 + 300);
    assert!(copies.values().all(|count| *count == 1), "{:?}", copies.values().max());
    work.run(&["check"]).ok().hides("warning");
}

#[test]
fn what_is_written_between_a_snapshot_and_its_upkeep_counts() {
    needs!("strace");
    let work = filled(200, 3);
    let damage =
        "UPDATE tiles SET hashes = unhex(hex(zeroblob(32)) || substr(hex(hashes), 65)) WHERE tree = 0;
                  UPDATE runs SET covered = 0, principal = 'other' WHERE name = 'going'";
    sql(&work).execute_batch(damage).unwrap();
    let mut repair = stopped_before_its_write(&work, &["check", "--repair"]);
    // The damaged tile fills up, and the damaged run goes on.
    with(&work, async |log, client| {
        log.stamp_without_receipts(&digests(200..300)).await?;
        client.record(Some("going"), lines([json!({"kind": "note"})])).await
    });
    repair.signal("CONT");
    repair.finish().ok().says("intact: 305 entries");

    let mut forget = stopped_before_its_write(&work, &["forget", "--run", "done", "--json"]);
    work.run(&["hold", "add", "--run", "done"]).ok();
    forget.signal("CONT");
    forget.finish().exit(2).because("on_hold");
    assert_eq!(salts_of(&work, "alice").len(), 3);
}

#[test]
fn a_write_ahead_log_that_piled_up_under_a_reader_starts_anew() {
    let work = Workspace::with_log();
    let token = work.token("agent", "write");
    let node = work.serve(&[]);
    let reader = sql(&work);
    reader.execute_batch("BEGIN; SELECT count(*) FROM entries").unwrap();
    let other = sql(&work);
    other
        .execute_batch("PRAGMA wal_autocheckpoint = 0; CREATE TABLE pile AS SELECT zeroblob(40000000)")
        .unwrap();
    let pages_after_a_write = || {
        node.post("/v1/stamps", &token, &json!({"stamps": digests(0..70), "receipts": false})).status(200);
        other.query_row("PRAGMA wal_checkpoint(NOOP)", [], |row| row.get::<_, i64>(1)).unwrap()
    };
    assert!(pages_after_a_write() > 9000);
    drop(reader);
    wait_until("a short write-ahead log", || pages_after_a_write() < 4000);
}
