//! The node is killed at each point of an anchor's life, or loses what it knew.

use peaklog_tests::only_on_sqlite;
use peaklog_tests::proxy::Answer;
use serde_json::json;

use super::rig::{Rig, SEND};

/// Kills a node once it has called `method`, to which no reply comes. Returns how many transactions it had stored.
fn kill_at(rig: &Rig, method: &str, reaches_the_chain: bool) -> usize {
    rig.proxy.on(method, move |call| {
        if reaches_the_chain {
            call.forward();
        }
        Answer::Hang
    });
    rig.stamp();
    let mut node = rig.serve();
    peaklog_tests::wait_until(method, || !rig.proxy.calls(method).is_empty());
    let stored = rig.status(&node)["pending"].as_array().unwrap().len();
    node.process.signal("KILL");
    assert_eq!(node.process.finish().code, None);
    rig.proxy.clear_rules();
    stored
}

fn recovers_with_one_transaction(rig: &Rig) {
    let node = rig.serve();
    rig.finalize(&node);
    rig.wait_charged(&node, rig.paid());
    rig.ends_provable(node);
    assert_eq!((rig.sent().len(), rig.anchors().len()), (1, 1));
}

#[test]
fn killed_before_storing() {
    let rig = Rig::new(&[]);
    assert_eq!(kill_at(&rig, "eth_estimateGas", false), 0);
    assert!(rig.sent().is_empty());
    recovers_with_one_transaction(&rig);
}

#[test]
fn killed_after_storing() {
    let rig = Rig::new(&[]);
    assert_eq!(kill_at(&rig, SEND, false), 1);
    assert!(rig.anchors().is_empty());
    // A transaction signed afresh would now have other fees.
    rig.anvil.mine(1);
    recovers_with_one_transaction(&rig);
}

#[test]
fn killed_after_sending() {
    let rig = Rig::new(&[]);
    rig.automine(false);
    assert_eq!(kill_at(&rig, SEND, true), 1);
    assert_eq!(rig.anvil.rpc("txpool_status", json!([]))["pending"], "0x1");
    let node = rig.serve();
    rig.wait_calls(SEND, 1);
    drop(node);
    recovers_with_one_transaction(&rig);
}

#[test]
fn killed_after_mining() {
    let rig = Rig::new(&[]);
    assert_eq!(kill_at(&rig, SEND, true), 1);
    peaklog_tests::wait_until("the anchor", || rig.anchors().len() == 1);
    recovers_with_one_transaction(&rig);
}

#[test]
fn anchors_that_the_store_lacks_are_recovered_without_events() {
    only_on_sqlite!();
    let rig = Rig::new(&[]);
    for _ in 0..3 {
        rig.stamp();
        rig.work.run(&["anchor"]).ok();
        rig.anvil.mine(1);
    }
    let store = rusqlite::Connection::open(rig.work.path(".peaklog/log.sqlite")).unwrap();
    store.execute_batch("DELETE FROM anchors; DELETE FROM flights; DELETE FROM registrations").unwrap();
    rig.ends_provable(rig.serve());
    assert_eq!((rig.sent().len(), rig.proxy.calls("eth_getLogs").len()), (3, 0));
}

#[test]
fn an_old_backup_stops_and_names_both_ways_out() {
    only_on_sqlite!();
    let rig = Rig::new(&[]);
    rig.stamp();
    rig.work.shell("cp -r .peaklog old").ok();
    rig.stamp();
    rig.work.run(&["anchor"]).ok();

    let stopped = rig.work.run(&["anchor", "--dir", "old", "--json"]).exit(1).because("log_forked");
    stopped.notes("has only 2").notes("restore the missing entries").notes("next-generation");
    rig.work.run(&["stamp", "--dir", "old", "--digest", &"ab".repeat(32), "-o", "other.peak.json"]).ok();
    rig.work.run(&["status", "--dir", "old", "--max-lag", "1h", "--json"]).exit(1).because("log_forked");
    assert_eq!(rig.sent().len(), 1);
    rig.ends_provable(rig.serve());
}
