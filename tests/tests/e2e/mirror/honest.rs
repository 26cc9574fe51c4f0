//! A mirror of an honest node.

use peaklog_tests::{Anvil, Node, Reply, Running, Workspace, http, only_on_sqlite, wait_for, wait_until};
use serde_json::{Value, json};

use crate::audit::{
    anchor, grow, origin, outsider, proven_sizes, sealed_run, survives_reorgs_and_a_new_generation,
};

/// A node that anchors only when asked.
pub fn quiet_node(work: &Workspace) -> Node {
    work.serve(&["--interval", "1d"])
}

/// A running mirror, and its URL.
pub fn start(second: &Workspace, args: &[&str]) -> (Running, String) {
    let mut mirror =
        second.spawn(&[&["mirror", "--listen", "127.0.0.1:0", "--interval", "50ms"], args].concat());
    let url = mirror.wait_for_line("listening on ");
    (mirror, url)
}

/// Waits for a mirror's health to pass a test, and returns its HTTP status.
pub fn health(url: &str, what: &str, holds: impl Fn(&Value) -> bool) -> u16 {
    wait_for(what, || {
        let reply = Reply::to(http().get(format!("{url}/v1/health")));
        holds(&reply.json()).then_some(reply.status)
    })
}

#[test]
fn it_copies_late_anchors_and_new_keys_and_outlives_the_first_node() {
    let anvil = Anvil::start();
    let work = Workspace::anchored_on(&anvil);
    let second = outsider(&anvil).env("PEAKLOG_TOKEN", work.token("mirror", "audit"));
    let node = quiet_node(&work);
    let (mut mirror, url) = start(&second, &[&node.url, "copy"]);
    work.write("a.txt", "hello");
    work.run(&["stamp", "a.txt"]).ok();
    work.run(&["key", "rotate"]).ok();
    sealed_run(&work, "r1");
    assert_eq!(health(&url, "five entries", |health| health["size"] == 5), 200);
    anchor(&work);
    mirror.wait_for_line("proven: a history of 5 entries");
    second.run(&["mirror", &node.url, "copy", "--once", "--json"]).exit(2).because("mirror_busy");

    drop(node);
    assert_eq!(health(&url, "the node to be missed", |health| health["behind"] == "node_unreachable"), 200);
    let token = second.run(&["token", "create", "auditor", "--scope", "audit", "--dir", "copy"]).ok().text();
    let auditor = outsider(&anvil).env("PEAKLOG_NODE", &url).env("PEAKLOG_TOKEN", &token);
    let audit = auditor.run(&["audit", "--json"]).ok();
    assert_eq!((proven_sizes(&audit), &audit.json()["key_changes"]), (vec![5], &1.into()));
    auditor.write("a.txt", "hello");
    auditor.write("a.txt.peak.json", work.read("a.txt.peak.json"));
    auditor.run(&["upgrade", "a.txt"]).ok();
    auditor.run(&["verify", "a.txt"]).ok().says("proven");
    assert!(auditor.read("a.txt.peak.json").contains("storage_proof"));
    assert_eq!(proven_sizes(&auditor.run(&["mirror", &url, "third", "--once", "--json"]).ok()), [5]);
    Reply::to(http().get(format!("{url}/v1/log"))).status(401);
    second.run(&["stamp", "copy/mirror.lock", "--dir", "copy", "--json"]).exit(2).because("is_mirror");
    second.run(&["check", "--dir", "copy"]).ok().says("5 entries");
    mirror.stop().ok();
}

#[test]
fn it_stores_nothing_that_it_could_not_check() {
    let anvil = Anvil::start();
    let work = Workspace::anchored_on(&anvil);
    let second = outsider(&anvil).env("PEAKLOG_TOKEN", work.token("mirror", "audit"));
    let node = quiet_node(&work);
    let once =
        |args: &[&str]| second.run(&[&["mirror", &node.url, "copy", "--once", "--json"], args].concat());
    grow(&work, 2);
    anchor(&work);
    once(&["--origin", &format!("0x{:064}", 1)]).exit(1).because("signature_invalid");
    once(&["--rpc-url", &Workspace::dead_url()]).exit(4).because("chain_unreachable");
    // This chain has the same id, and has never heard of the log.
    let other = Anvil::start();
    Workspace::anchored_on(&other);
    once(&["--rpc-url", other.url()]).exit(1).because("anchor_mismatch");
    assert!(!second.path("copy/log.sqlite").exists());

    once(&[]).ok();
    once(&["--rpc-url", other.url()]).exit(1).because("anchor_mismatch");
    grow(&work, 2);
    once(&["--rpc-url", &Workspace::dead_url()]).exit(4).because("chain_unreachable");
    assert_eq!(second.run(&["audit", "--dir", "copy", "--json"]).ok().json()["size"], 3);
    assert_eq!(once(&[]).ok().json()["size"], 5);
    work.run(&["mirror", &node.url, ".peaklog", "--once", "--json"]).exit(2).because("log_exists");
}

#[test]
fn it_follows_a_reorg_and_a_new_generation_without_alarm() {
    let anvil = Anvil::start();
    let work = Workspace::anchored_on(&anvil);
    let second = outsider(&anvil).env("PEAKLOG_TOKEN", work.token("mirror", "audit"));
    survives_reorgs_and_a_new_generation(&anvil, &work, || {
        second.run(&["mirror", &quiet_node(&work).url, "copy", "--once"]).ok();
        second.run(&["audit", "--dir", "copy", "--json"])
    });
}

#[test]
fn it_takes_an_anchor_only_once_that_is_final_by_its_own_rule() {
    let anvil = Anvil::with(&["--slots-in-an-epoch", "4"]);
    let work = Workspace::anchored_on(&anvil);
    let second = outsider(&anvil).env("PEAKLOG_TOKEN", work.token("mirror", "audit"));
    let node = quiet_node(&work);
    let copied = || {
        second.run(&["mirror", &node.url, "copy", "--once", "--finality", "finalized"]).ok();
        proven_sizes(&second.run(&["audit", "--dir", "copy", "--json"]))
    };
    grow(&work, 1);
    anchor(&work);
    assert_eq!(copied(), [0; 0]);
    anvil.mine(12);
    assert_eq!(copied(), [2]);
}

#[test]
fn what_it_remembers_of_an_anchor_gives_no_verdict_and_only_the_chain_takes_one_away() {
    only_on_sqlite!();
    let anvil = Anvil::with(&["--slots-in-an-epoch", "4"]);
    let work = Workspace::anchored_on(&anvil);
    let second = outsider(&anvil).env("PEAKLOG_TOKEN", work.token("mirror", "audit"));
    grow(&work, 1);
    anchor(&work);
    let node = quiet_node(&work);
    let once =
        |finality| second.run(&["mirror", &node.url, "copy", "--once", "--json", "--finality", finality]);
    assert_eq!(once("latest").ok().json()["verdict"], "proven");
    assert_eq!(once("finalized").ok().json()["verdict"], "pending");
    anvil.rpc("evm_increaseTime", json!([60]));
    anvil.mine(12);
    let settled = once("finalized").ok().json();
    assert_eq!(settled["verdict"], "proven");
    assert!(!settled["not_checked"].to_string().contains("finality"), "{settled}");

    // A time in the future is one that no chain has yet contradicted.
    let store = rusqlite::Connection::open(work.path(".peaklog/log.sqlite")).unwrap();
    assert_eq!(store.execute("UPDATE anchors SET time = time + 1000000", []).unwrap(), 1);
    once("finalized").exit(1).because("anchor_mismatch");
    assert_eq!(proven_sizes(&second.run(&["audit", "--dir", "copy", "--json"]).ok()), [2]);
}

#[test]
fn it_goes_on_after_being_killed_at_any_moment() {
    let work = Workspace::with_log();
    let second = Workspace::empty().env("PEAKLOG_TOKEN", work.token("mirror", "audit"));
    let origin = origin(&work);
    let node = work.serve(&[]);
    let mut random = fastrand::Rng::with_seed(7);
    let args = ["mirror", &node.url, "copy", "--once", "--json", "--no-time", "--origin", &origin];
    for round in 1..=12 {
        grow(&work, 300);
        let mut mirror = second.spawn(&args);
        // The pause only picks the moment of the kill.
        let moment = std::time::Instant::now() + std::time::Duration::from_millis(random.u64(..40 * round));
        wait_until("the moment", || std::time::Instant::now() >= moment || !mirror.is_running());
        mirror.signal("KILL");
        let outcome = mirror.finish();
        assert!(matches!(outcome.code, None | Some(0)), "{outcome}");
    }
    assert_eq!(second.run(&args).ok().json()["root"], work.run(&["status", "--json"]).json()["root"]);
    second.run(&["check", "--dir", "copy"]).ok().says("3601 entries");
}
