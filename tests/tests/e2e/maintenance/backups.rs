//! `backup` and `restore`

use std::{
    fs,
    os::unix::fs::PermissionsExt,
    sync::atomic::{AtomicBool, Ordering},
    thread,
};

use peaklog_tests::{Anvil, Workspace, only_on_sqlite};
use serde_json::json;

use super::{STORE, digest, filled, promises::Promises, sql, with};

fn stamp_and_anchor(work: &Workspace, name: &str) {
    work.write(name, name);
    work.run(&["stamp", name]).ok();
    work.run(&["anchor", "--wait"]).ok();
}

/// A log that anchored `a`, was backed up as `old`, anchored `b`, was backed up as `new`, and was then lost
/// and restored from `old`.
fn behind(anvil: &Anvil) -> Workspace {
    let work = Workspace::anchored_on(anvil);
    for (file, backup) in [("a", "old"), ("b", "new")] {
        stamp_and_anchor(&work, file);
        work.run(&["backup", "-o", backup]).ok();
    }
    work.run(&["check"]).ok().says("2 anchors");
    fs::remove_dir_all(work.path(".peaklog")).unwrap();
    let spent = || anvil.rpc("eth_getTransactionCount", json!([Anvil::ACCOUNT, "pending"]));
    let before = spent();
    let restored = work.run(&["restore", "old"]).exit(1).says("the chain has anchored 3 entries");
    restored.notes("restore a later backup").notes("peaklog resume");
    work.run(&["check", "--json"]).exit(1).because("log_forked");
    work.run(&["check", "--no-chain"]).ok();
    work.run(&["anchor", "--json"]).exit(1).because("log_forked");
    work.run(&["resume"]).ok().notes("next-generation");
    // Growing past the chain's size does not hide it.
    for file in ["c", "d"] {
        work.write(file, file);
        work.run(&["stamp", file]).ok();
        work.run(&["anchor", "--json"]).exit(1).because("log_forked");
        work.run(&["check", "--json"]).exit(1).because("log_forked");
    }
    assert_eq!(spent(), before);
    work
}

#[test]
fn a_log_behind_its_chain_goes_on_from_a_later_backup() {
    let anvil = Anvil::start();
    let work = behind(&anvil);
    work.run(&["restore", "new", "--json"]).exit(2).because("log_exists");
    fs::rename(work.path(".peaklog"), work.path("aside")).unwrap();
    work.run(&["restore", "new"]).ok();
    stamp_and_anchor(&work, "e");
    work.run(&["upgrade", "a.peak.json", "b.peak.json", "e.peak.json"]).ok();
    work.run(&["verify", "a", "b", "e"]).ok();
    work.run(&["check"]).ok();
}

#[test]
fn a_log_behind_its_chain_goes_on_as_the_next_generation() {
    let anvil = Anvil::start();
    let work = behind(&anvil);
    work.run(&["owner", "next-generation", "--broadcast"]).ok();
    work.run(&["anchor", "--wait"]).ok();
    work.run(&["check"]).ok();
    work.run(&["upgrade", "a.peak.json", "d.peak.json"]).ok();
    work.run(&["verify", "a", "d"]).ok();
    work.run(&["upgrade", "b.peak.json", "--json"]).exit(1).says("lost");
}

#[test]
fn a_check_asks_the_chain_through_a_node_too_and_a_dead_rpc_is_no_damage() {
    only_on_sqlite!();
    let anvil = Anvil::start();
    let work = Workspace::anchored_on(&anvil);
    stamp_and_anchor(&work, "a");
    let dead = work.run(&["check", "--json", "--rpc-url", &Workspace::dead_url()]).exit(4).json();
    assert_eq!((&dead["verdict"], &dead["damage"]), (&json!("unchecked"), &json!([])));

    let audit = work.token("auditor", "audit");
    let write = work.token("agent", "write");
    let node = work.serve(&[]);
    assert_eq!(
        node.client(&audit).run(&["check"]).ok().stdout,
        work.run(&["check"]).ok().says("1 anchor").stdout
    );
    node.client(&write).run(&["check", "--json"]).exit(2).because("forbidden");
    node.client(&audit).run(&["check", "--repair", "--json"]).exit(2).because("needs_folder");
    sql(&work).execute("DELETE FROM digests", []).unwrap();
    node.client(&audit).run(&["check"]).exit(1).says("damaged: digests");
    work.run(&["check", "--repair"]).ok();
    node.client(&audit).run(&["check"]).ok();
    node.post("/v1/stamp", &write, &json!({"digest": digest(0)})).status(200);
}

#[test]
fn a_backup_of_a_busy_log_has_all_that_was_acknowledged_before_it() {
    only_on_sqlite!();
    let work = filled(300, 3);
    work.write(".peaklog/peaklog.toml", "[runs]\nabandon_after = \"1h\"\n");
    work.write(".peaklog/base.rpc", "https://rpc.example/secret\n");
    let token = work.token("agent", "write");
    let node = work.serve(&[]);
    let done = AtomicBool::new(false);
    let stamp = || node.post("/v1/stamp", &token, &json!({"digest": digest(0)})).status(200).body;
    let mut promises = Promises::default();
    let outcome = thread::scope(|scope| {
        scope.spawn(|| {
            while !done.load(Ordering::Relaxed) {
                stamp();
                node.post("/v1/runs/going/events", &token, &json!({"kind": "note", "input": "x"}))
                    .status(200);
            }
        });
        (0..5).for_each(|_| promises.receipt(&stamp()));
        let outcome = work.shell("umask 0; peaklog backup -o backup; peaklog check; peaklog check");
        done.store(true, Ordering::Relaxed);
        outcome
    });
    outcome.ok();

    let other = Workspace::empty();
    other.shell(&format!("umask 0; peaklog restore {}", work.path("backup").display())).ok();
    for path in
        [work.path("backup"), other.path(STORE), other.path(".peaklog/base.rpc"), other.path(".peaklog")]
    {
        assert_eq!(fs::metadata(&path).unwrap().permissions().mode() & 0o077, 0, "{path:?}");
    }
    assert_eq!(
        other.shell("ls -A .peaklog").ok().stdout,
        ".gitignore\nbase.rpc\nkeys\nlog.sqlite\npeaklog.toml\n"
    );
    assert_eq!(other.read(".peaklog/peaklog.toml"), work.read(".peaklog/peaklog.toml"));
    promises.are_kept(&other);
    with(&other, async |_, client| client.seal("going", None).await);
    other.serve(&[]).post("/v1/stamp", &token, &json!({"digest": digest(1)})).status(200);
    assert_eq!(sql(&other).query_row("PRAGMA journal_mode", [], |row| row.get(0)), Ok("wal".to_owned()));
}

#[test]
fn nothing_is_overwritten_but_an_earlier_backup_by_a_sound_one() {
    only_on_sqlite!();
    let work = filled(3, 1);
    let backup = |args: &[&str]| work.run(&[&["backup", "--json", "-o"], args].concat());
    backup(&["nightly"]).ok();
    backup(&["nightly"]).exit(2).because("file_exists");
    backup(&["nightly", "--force"]).ok();
    backup(&[STORE, "--force"]).exit(2).because("not_a_backup");
    backup(&["no/such/folder"]).exit(2).because("bad_path");

    let sound = fs::read(work.path("nightly")).unwrap();
    sql(&work).execute("DELETE FROM events WHERE id = 2", []).unwrap();
    backup(&["nightly", "--force"]).exit(1).because("store_damaged");
    assert!(fs::read(work.path("nightly")).unwrap() == sound);
    backup(&["as-it-is"]).exit(1).says("event 1 of the run done is missing");
    assert_eq!(work.shell("LC_ALL=C ls -A").ok().stdout, ".peaklog\nas-it-is\nnightly\n");
}

#[test]
fn a_bad_backup_is_refused_and_leaves_no_log() {
    only_on_sqlite!();
    let work = filled(3, 1);
    work.run(&["backup", "-o", "backup"]).ok();
    let restore = |file| work.run(&["restore", file, "--dir", "new", "--json"]);
    let mut bytes = fs::read(work.path("backup")).unwrap();
    work.write("cut", &bytes[..bytes.len() / 2]);
    let key = bytes.windows(11).position(|window| window == b"PRIVATE KEY").unwrap();
    bytes[key + 50] ^= 1;
    work.write("flipped", bytes);
    work.write("empty", "");
    restore("missing").exit(2).because("bad_path");
    restore("empty").exit(2).because("not_a_backup");
    restore(STORE).exit(2).because("not_a_backup");
    restore("cut").exit(1).because("store_damaged");
    restore("flipped").exit(1).says("checksum");
    assert_eq!(work.shell("ls -A new").ok().stdout, ".gitignore\n");

    work.write("new/log.sqlite-wal", "another log's");
    restore("backup").exit(2).because("log_exists");
    fs::remove_file(work.path("new/log.sqlite-wal")).unwrap();
    restore("backup").ok();
}

#[test]
fn no_log_is_made_beside_the_wal_of_another() {
    only_on_sqlite!();
    let work = Workspace::empty();
    std::fs::create_dir(work.path(".peaklog")).unwrap();
    work.write(".peaklog/log.sqlite-wal", "the last records of a store that was moved away");
    work.run(&["init", "--json"]).exit(2).because("log_exists").says("log.sqlite-wal");
    assert_eq!(std::fs::read_dir(work.path(".peaklog")).unwrap().count(), 1);
}
