//! Backups, checks and forgetting in a member.

use peaklog_tests::only_on_sqlite;
use rusqlite::Connection;

use super::rig::{Hub, codes, fresh_receipt, prove, stamp, status};

#[test]
fn a_restored_member_collects_the_anchors_that_its_backup_lacks() {
    let hub = Hub::start();
    let work = hub.member();
    stamp(&work, "a");
    work.shell("peaklog backup -o backup; peaklog anchor --wait; rm -r .peaklog").ok();
    work.run(&["restore", "backup"]).ok().says("agrees with hub");
    work.run(&["upgrade", "a"]).ok();
    prove(&work, "b");
    hub.verify(&work, &["a", "b"]).ok();
}

#[test]
fn a_head_that_the_log_lacks_stops_records_only_at_a_restore_and_the_next_generation_goes_on() {
    let hub = Hub::start();
    let work = hub.member();
    let first = prove(&work, "a")["via"][0].take();
    work.run(&["backup", "-o", "backup"]).ok();
    prove(&work, "lost");
    work.shell("rm -r .peaklog").ok();
    work.run(&["restore", "backup", "--json"]).exit(4).because("hub_disagrees");
    work.run(&["run", "open", "--json"]).exit(4).because("log_behind");
    work.run(&["resume"]).ok().notes("--next-generation");

    // Once the log has an entry of its own there, the hub's head is one of junk.
    stamp(&work, "b");
    let node = work.serve(&[]);
    stamp(&node.client(&work.token("agent", "write")), "c");
    work.run(&["anchor", "--json"]).exit(4).because("hub_disagrees").says("--next-generation");
    assert_eq!(codes(&status(&work, &[])["alarms"]), ["hub_disagrees"]);
    assert!(node.get("/v1/health", "").status(503).body.contains("hub_disagrees"));
    work.run(&["join", &hub.url, "--json"]).because("hub_disagrees");

    work.run(&["join", &hub.url, "--next-generation"]).ok().says("generation 1");
    work.run(&["upgrade", "b", "--wait"]).ok();
    assert_eq!(work.read_json("b.peak.json")["via"][0]["generation"], 1);
    hub.verify(&work, &["a", "b"]).ok();
    node.get("/v1/health", "").status(200);
    assert_eq!(fresh_receipt(&work, "a")["via"][0]["anchor"]["time"], first["anchor"]["time"]);
    let log_id = status(&work, &[])["logs"][0]["log_id"].as_str().unwrap().to_owned();
    let file = work.run(&["export", "-o", "-"]).ok().stdout;
    let vias = file.lines().filter(|line| line.starts_with(r#"{"via""#));
    let generations =
        vias.map(|line| serde_json::from_str::<serde_json::Value>(line).unwrap()["via"]["generation"].take());
    assert_eq!(generations.collect::<Vec<_>>(), [1]);
    work.write("log.jsonl", file);
    work.run(&[
        "audit",
        "log.jsonl",
        "--hub",
        &hub.node.url,
        "--rpc-url",
        hub.anvil.url(),
        "--log-id",
        &log_id,
    ])
    .ok();

    // The backup's settings name the generation that was left.
    work.run(&["restore", "backup", "--dir", "again", "--json"]).exit(4).because("hub_disagrees");
    work.run(&["run", "open", "--dir", "again", "--json"]).exit(4).because("log_behind");
    work.run(&["join", &hub.url, "--next-generation", "--dir", "again"]).ok().says("generation 2");
    work.run(&["run", "open", "--dir", "again"]).ok();
}

#[test]
fn check_finds_a_via_that_was_changed_in_the_store() {
    only_on_sqlite!();
    let hub = Hub::start();
    let work = hub.member();
    prove(&work, "a");
    work.run(&["backup", "-o", "backup"]).ok();
    let edits = [
        "UPDATE vias SET via = json_set(via, '$.anchor.time', 1)",
        "UPDATE vias SET via = json_set(via, '$.anchor.path', json('[]'))",
        "UPDATE vias SET evidence = x'00'",
        "UPDATE vias SET anchor_size = 9",
        "UPDATE via_logs SET chain_id = 1",
        "DELETE FROM via_logs",
        "UPDATE memberships SET state = '{'",
    ];
    for edit in edits {
        work.shell("rm -r .peaklog; peaklog restore backup --no-chain").ok();
        Connection::open(work.path(".peaklog/log.sqlite")).unwrap().execute(edit, []).unwrap();
        let checked = work.run(&["check", "--no-chain", "--json"]);
        assert_eq!(checked.json()["code"], "store_damaged", "{edit}");
    }
}

#[test]
fn forgetting_a_stamp_leaves_every_other_proof() {
    let hub = Hub::start();
    let work = hub.member();
    stamp(&work, "a");
    prove(&work, "b");
    work.run(&["forget", "--entry", "1"]).ok();
    work.shell("peaklog check; peaklog upgrade a; peaklog prove b --force").ok();
    hub.verify(&work, &["a", "b"]).ok();
}
