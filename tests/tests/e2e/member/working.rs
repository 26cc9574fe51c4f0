//! What a member does while its hubs behave.

use peaklog_tests::{Workspace, wait_for, wait_until};
use serde_json::{Value, json};

use super::rig::{Hub, codes, fresh_receipt, new_log, prove, stamp, status};

#[test]
fn a_log_with_no_wallet_gets_receipts_that_verify_online_and_offline() {
    let hub = Hub::start();
    let work = hub.member();
    work.run(&["anchor", "--wait"]).ok().says("hub: nothing to anchor yet");
    stamp(&work, "a");
    work.run(&["upgrade", "a"]).exit(3);
    let sent = work.run(&["anchor", "--json"]).ok().json();
    assert_eq!(sent["hubs"][0]["head"]["size"], 2);
    work.run(&["anchor", "--wait"]).ok().says("2 entries").says("(final)");
    work.run(&["anchor", "--wait"]).ok().says("nothing new");

    let evidence = wait_for("evidence", || {
        work.run(&["upgrade", "a"]).ok();
        Some(work.read_json("a.peak.json")["via"][0]["anchor"]["evidence"].take()).filter(Value::is_object)
    });
    let status = status(&work, &[]);
    assert_eq!((&status["final_size"], &status["lag_seconds"]), (&json!(2), &json!(0)));
    let log_id = status["logs"][0]["log_id"].as_str().unwrap();
    let report = hub.verify(&work, &["a", "--log-id", log_id]).ok().json();
    assert_eq!(report["time"], status["logs"][0]["anchored_at"]);

    let header = alloy::hex::decode(evidence["header"].as_str().unwrap()).unwrap();
    let block = alloy::primitives::keccak256(header).to_string();
    work.run(&["verify", "a", "--block-hash", &block, "--chain-id", "31337"]).ok();

    // Only an RPC takes an anchor off the hub's word.
    work.run(&["status"]).ok().says("by the hub's word");
    work.run(&["check"]).ok().notes("--rpc-url");
    work.run(&["status", "--rpc-url", hub.anvil.url()]).ok().says("confirmed by an RPC");
}

#[test]
fn evidence_that_comes_after_the_anchor_reaches_the_receipt() {
    let hub = Hub::start();
    let work = hub.member();
    hub.edit_vias(|via| drop(via["anchor"].as_object_mut().unwrap().remove("evidence")));
    let mut receipt = prove(&work, "a");
    assert!(receipt["via"][0]["anchor"]["evidence"].is_null());
    receipt["via"][0]["note"] = "mine".into();
    work.write("a.peak.json", receipt.to_string());

    hub.behave();
    wait_until("evidence", || {
        work.run(&["upgrade", "a"]).ok();
        work.read_json("a.peak.json")["via"][0]["anchor"]["evidence"].is_object()
    });
    assert_eq!(work.read_json("a.peak.json")["via"][0]["note"], "mine");
    hub.verify(&work, &["a"]).ok();
}

#[test]
fn a_node_joins_while_it_runs_and_anchors_open_runs() {
    let hub = Hub::start();
    let work = new_log();
    let reader = work.token("watcher", "read");
    let node = work.serve(&[]);
    let token = hub.admit(&work, &[]);
    let agent = node.client(&work.token("agent", "write"));
    agent.shell("peaklog run open --id r --principal p").ok();
    wait_until("a final anchor", || node.get("/v1/status", &reader).json()["hubs"][0]["final_size"] == 2);
    prove(&agent, "a");
    hub.verify(&agent, &["a"]).ok();

    work.shell("peaklog run export r -o r.peak.jsonl; peaklog export -o log.jsonl").ok();
    let of_open_run = hub.verify(&work, &["r.peak.jsonl"]).exit(3).json();
    assert_eq!(of_open_run["anchors"][0]["verdict"], "proven");
    let file = work.read("log.jsonl");
    assert!(file.starts_with(r#"{"format":"peaklog-log/2""#), "{file}");
    assert_eq!(file.lines().filter(|line| line.starts_with(r#"{"via""#)).count(), 2);

    node.get("/v1/health", "").status(200);
    assert!(node.get("/metrics", &reader).body.contains("peaklog_hub_final_size{hub=\"hub\"} 3"));
    node.process.stop().ok().hides(&token);
}

#[test]
fn a_run_file_is_upgraded_in_place() {
    let hub = Hub::start();
    let work = hub.member();
    work.shell("peaklog run open --id r; peaklog run seal r; peaklog run export r -o r.peak.jsonl").ok();
    hub.verify(&work, &["r.peak.jsonl"]).exit(3);
    work.run(&["upgrade", "r.peak.jsonl", "--wait"]).ok();
    hub.verify(&work, &["r.peak.jsonl"]).ok();
}

#[test]
fn two_hubs_and_a_chain_each_give_a_time_and_none_holds_up_another() {
    let first = Hub::start();
    let second = Hub::start();
    let work = Workspace::anchored_on(&first.anvil).without_env("ETH_RPC_URL");
    work.write(".peaklog/anvil.rpc", first.anvil.url());
    first.admit(&work, &[]);
    second.admit(&work, &["--rpc-url", second.anvil.url()]);
    stamp(&work, "a");
    work.run(&["anchor", "--wait", "--chain", "hub"]).ok().hides("anvil:").hides("hub2");
    work.run(&["upgrade", "a", "--rpc-url", &Workspace::dead_url()]).ok();
    assert!(!work.path("a.old1.peak.json").exists());
    // The RPC of the log's own chain confirms a hub that is on that chain.
    assert_eq!(status(&work, &[])["logs"][0]["unconfirmed"], 0);

    second.go_down();
    work.run(&["anchor", "--wait"]).exit(4).says("anvil: anchored").notes("hub2: cannot use the hub");
    second.behave();
    work.run(&["anchor", "--wait"]).ok().says("hub2: anchored");
    let receipt = fresh_receipt(&work, "a");
    assert_eq!(receipt["anchors"].as_array().unwrap().len(), 1);
    assert_eq!(receipt["via"].as_array().unwrap().len(), 2);

    // The receipt had a time, and gains others that no chain has confirmed.
    let before = work.read("a.peak.json");
    work.run(&["upgrade", "a", "--rpc-url", &Workspace::dead_url()]).ok().notes("a.old1.peak.json");
    assert_eq!(work.read("a.old1.peak.json"), before);
    assert_eq!(codes(&status(&work, &[])["alarms"]), [""; 0]);
}
