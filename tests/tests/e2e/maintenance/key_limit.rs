//! The history of keys, which every receipt holds, stops growing while receipts can still be read.

use std::fs;

use peaklog_prover::{KeyHistory, Keys, SecretKey, Signed};
use peaklog_tests::{Workspace, only_on_sqlite};
use serde_json::json;

use super::{sql, with};

const MIB: usize = 1 << 20;

fn length(keys: &KeyHistory) -> usize {
    serde_json::to_vec(keys).unwrap().len()
}

/// Takes the history to just under `bytes`. One change with a huge reason stands for a hundred with ML-DSA,
/// which would take minutes in a debug build. It is written through SQL, and a repair builds the tree.
fn grow_history(work: &Workspace, bytes: usize) {
    let (keys, index) = with(work, async |log, _| Ok((log.keys().await?, log.head().await?.size)));
    let latest = keys.latest();
    let key_file = format!(".peaklog/keys/{}.pem", latest.signing[0].id());
    let key = SecretKey::from_pem(&work.read(key_file)).unwrap();
    let change = |padding: usize| {
        let statement = Keys {
            origin: keys.origin(),
            index,
            previous: latest.envelope.hash_of(),
            time: "2026-01-01T00:00:00.000Z".into(),
            reason: "x".repeat(padding),
            signing: latest.signing.to_vec(),
            recovery: latest.recovery.to_vec(),
        };
        Signed::sign(statement, [&key])
    };
    // A change adds its envelope and a comma.
    let present = length(&keys);
    let length_with = |padding: usize| present + 1 + change(padding).envelope().canonical().len();
    let growth_per_300 = length_with(303) - length_with(3);
    let padded = change((bytes - length_with(3) - 10) * 300 / growth_per_300);
    let row = (index, padded.envelope().hash_of().0, padded.envelope().canonical());
    let store = sql(work);
    store
        .execute("INSERT INTO entries (position, kind, commitment, envelope) VALUES (?, 16, ?, ?)", row)
        .unwrap();
    store.execute("DELETE FROM tiles", []).unwrap();
    work.run(&["check", "--repair"]).ok();
}

#[test]
fn a_rotation_is_refused_first_then_a_recovery_and_every_file_stays_readable() {
    only_on_sqlite!();
    let work = Workspace::with_log();
    let recover = ["key", "recover", "--recovery-key", ".peaklog/recovery.pem", "--json"];
    // Most commands read the whole history, so what can be done before it grows is done first.
    work.write("event", json!({"kind": "note", "text": "x".repeat(250 << 10)}).to_string());
    work.shell("peaklog run open --id r; peaklog run record r event").ok();

    grow_history(&work, 3 * MIB - 1_800);
    work.run(&["key", "rotate"]).ok();
    work.run(&["key", "rotate", "--json"]).exit(2).because("key_history_full");
    work.run(&recover).ok();

    grow_history(&work, 7 * MIB / 2);
    let with_successor = [&recover[..], &["--new-recovery-key", "next.pem"]].concat();
    work.run(&with_successor).exit(2).because("key_history_full");
    assert!(!work.path("next.pem").exists());
    assert_eq!(fs::read_dir(work.path(".peaklog/keys")).unwrap().count(), 1);

    let origin = with(&work, async |log, _| Ok(log.origin()));
    work.shell(&format!(
        "peaklog stamp event; peaklog run seal r
        peaklog prove --run r --seq 1 -o note.peak.json; peaklog export -o log.jsonl --runs runs
        peaklog verify --no-time --origin {origin} event note.peak.json runs/r.peak.jsonl
        peaklog audit --no-time --origin {origin} log.jsonl --runs runs"
    ))
    .ok();
}
