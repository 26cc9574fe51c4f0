//! A hub that is down, lies or takes an anchor back stops no recording and spoils no receipt.

use peaklog_tests::{Workspace, wait_for, wait_until};
use serde_json::{Value, json};

use super::rig::{Hub, codes, configure, fresh_receipt, new_log, prove, stamp, status};

const OTHER_HASH: &str = "0x1111111111111111111111111111111111111111111111111111111111111111";

/// Moves a via's time back by a day, and drops the evidence that would give that away.
fn backdate(via: &mut Value) {
    via["anchor"]["time"] = (via["anchor"]["time"].as_u64().unwrap() - 86_400).into();
    via["anchor"].as_object_mut().unwrap().remove("evidence");
}

#[test]
fn a_hub_that_is_down_is_an_alarm_that_clears_by_itself() {
    let hub = Hub::start();
    let work = hub.member();
    configure(&work, "max_lag = \"300ms\"\npoll = \"20ms\"");
    let reader = work.token("watcher", "read");
    hub.go_down();
    let node = work.serve(&[]);
    let agent = node.client(&work.token("agent", "write"));
    wait_until("the alarm", || node.get("/v1/health", "").body.contains("hub_unreachable"));
    stamp(&agent, "a");
    assert!(
        node.get("/metrics", &reader).body.contains(r#"peaklog_alarm{hub="hub",code="hub_unreachable"} 1"#)
    );
    work.run(&["status", "--max-lag", "1h", "--json"]).exit(4).because("hub_unreachable");

    hub.behave();
    agent.run(&["upgrade", "a", "--wait"]).ok();
    wait_until("green health", || node.get("/v1/health", "").status == 200);
}

#[test]
fn a_hub_that_takes_heads_and_anchors_none_is_an_alarm() {
    let hub = Hub::start();
    let work = hub.member();
    configure(&work, "max_lag = \"1s\"");
    hub.edit(|_, reply| reply["vias"] = json!([]));
    stamp(&work, "a");
    work.run(&["anchor", "--wait", "--timeout", "1s", "--json"]).exit(3).because("not_final");
    wait_until("the alarm", || codes(&status(&work, &[])["alarms"]) == ["hub_stalled"]);
}

#[test]
fn what_can_be_refuted_without_a_chain_never_reaches_a_receipt() {
    let hub = Hub::start();
    let work = hub.member();
    stamp(&work, "a");
    let lies: [(&str, Value, &str); 9] = [
        ("/root", OTHER_HASH.into(), "not of this log's entries"),
        ("/size", 99.into(), "not of this log's entries"),
        ("/hub", OTHER_HASH.into(), "another hub or generation"),
        ("/generation", 1.into(), "another hub or generation"),
        ("/index", 0.into(), "does not lead to"),
        ("/anchor/root", OTHER_HASH.into(), "does not lead to"),
        ("/anchor/registry", OTHER_HASH[..42].into(), "not the released registry"),
        ("/anchor/time", 99_999_999_999_u64.into(), "has not come yet"),
        ("/anchor/time", 1.into(), "evidence that does not prove it"),
    ];
    for (place, value, finding) in lies {
        hub.edit(move |_, reply| {
            let vias = reply["vias"].as_array_mut().unwrap();
            vias.retain(|via| via["anchor"]["evidence"].is_object());
            vias.iter_mut().for_each(|via| *via.pointer_mut(place).unwrap() = value.clone());
        });
        work.run(&["anchor", "--wait", "--json"]).exit(4).because("hub_lied").says(finding);
        assert!(fresh_receipt(&work, "a")["via"].is_null(), "{place}");
    }

    // The alarm stays although the hub now tells the truth, until the keeper clears it.
    hub.behave();
    work.run(&["anchor", "--wait"]).ok();
    assert_eq!(codes(&status(&work, &[])["alarms"]), ["hub_lied"]);
    work.run(&["join", &hub.url]).ok();
    work.run(&["status", "--max-lag", "1h"]).ok();

    hub.edit(|_, reply| reply["hub"] = OTHER_HASH.into());
    assert_eq!(codes(&status(&work, &[])["alarms"]), ["hub_changed"]);
}

#[test]
fn with_an_rpc_nothing_is_taken_on_the_hubs_word() {
    let hub = Hub::start();
    let work = new_log();
    hub.admit(&work, &["--rpc-url", hub.anvil.url()]);
    stamp(&work, "a");
    hub.edit_vias(backdate);
    work.run(&["anchor", "--wait", "--json"]).because("hub_lied").says("Anvil does not hold");
    assert!(fresh_receipt(&work, "a")["via"].is_null());

    hub.edit_vias(|via| {
        backdate(via);
        via["anchor"]["chain_id"] = 1.into();
    });
    work.run(&["anchor", "--wait", "--json"]).because("hub_unconfirmed").says("no saved RPC serves Ethereum");

    hub.behave();
    work.write(".peaklog/hub.rpc", Workspace::dead_url());
    work.run(&["anchor", "--wait", "--json"]).because("hub_unconfirmed");
    assert!(fresh_receipt(&work, "a")["via"].is_null());

    // What was held is confirmed even though the hub is gone by then.
    hub.go_down();
    work.write(".peaklog/hub.rpc", hub.anvil.url());
    work.run(&["upgrade", "a"]).ok();
    hub.verify(&work, &["a"]).ok();
}

#[test]
fn made_up_evidence_for_a_true_anchor_reaches_no_receipt() {
    let hub = Hub::start();
    let work = new_log();
    hub.admit(&work, &["--rpc-url", hub.anvil.url()]);
    stamp(&work, "a");
    let evidence = |work: &Workspace| fresh_receipt(work, "a")["via"][0]["anchor"]["evidence"].take();
    let edit_evidence = |edit: fn(&mut Value)| {
        hub.edit(move |_, reply| {
            let vias = reply["vias"].as_array_mut().unwrap();
            vias.retain(|via| via["anchor"]["evidence"].is_object());
            vias.iter_mut().for_each(|via| edit(&mut via["anchor"]["evidence"]));
        });
    };
    edit_evidence(|evidence| evidence["header"] = format!("0x{}", "00".repeat(100_000)).into());
    work.run(&["anchor", "--wait", "--json"]).because("hub_lied").says("far more evidence");

    // Another parent hash leaves the state root, and so both proofs, as they were.
    edit_evidence(|evidence| {
        let mut header = evidence["header"].as_str().unwrap().to_owned();
        header.replace_range(12..28, "0123456789abcdef");
        evidence["header"] = header.into();
    });
    // It comes with the anchor first, and then on its own.
    for _ in 0..2 {
        work.run(&["anchor", "--wait", "--json"])
            .because("hub_lied")
            .says("a block that Anvil does not have");
        assert!(fresh_receipt(&work, "a")["via"].is_array() && evidence(&work).is_null());
    }
    hub.behave();
    work.run(&["anchor", "--wait"]).ok();
    assert!(evidence(&work).is_object());
}

#[test]
fn a_false_anchor_that_was_taken_on_trust_is_undone_by_any_rpc() {
    let hub = Hub::start();
    let work = hub.member();
    let rpc = hub.anvil.url();
    hub.edit_vias(backdate);
    stamp(&work, "b");
    let pending = work.read("b.peak.json");
    prove(&work, "a");
    hub.verify(&work, &["a"]).exit(1);

    // A holder who names an RPC is spared it.
    work.run(&["upgrade", "b", "--rpc-url", rpc, "--json"]).exit(1).says("anchor_mismatch");
    assert_eq!(work.read("b.peak.json"), pending);

    work.run(&["check", "--rpc-url", rpc, "--json"]).exit(1).because("anchor_mismatch");
    assert_eq!(codes(&status(&work, &["--rpc-url", rpc])["alarms"]), ["hub_lied"]);
    // The hub goes on offering it, and with no RPC at hand it still does not come back.
    status(&work, &[]);
    assert!(fresh_receipt(&work, "a")["via"].is_null());

    hub.behave();
    work.run(&["upgrade", "a", "b", "--rpc-url", rpc]).ok();
    hub.verify(&work, &["a", "b"]).ok();
    work.run(&["check", "--rpc-url", rpc]).ok();
}

#[test]
fn a_true_anchor_that_the_hub_takes_back_is_never_lost() {
    let hub = Hub::start();
    let work = hub.member();
    let rpc = hub.anvil.url();
    let time = prove(&work, "a")["via"][0]["anchor"]["time"].take();
    let anchor = work.read_json("a.peak.json")["via"][0]["anchor"].take();
    let before = work.read("a.peak.json");
    hub.edit(move |_, reply| reply["withdrawn"] = json!([anchor]));

    let disputed = status(&work, &[]);
    assert_eq!(codes(&disputed["alarms"]), ["hub_withdrew"]);
    assert_eq!(codes(&disputed["warnings"]), ["hub_disputed"]);
    assert!(fresh_receipt(&work, "a")["via"].is_null());
    work.run(&["upgrade", "a", "--rpc-url", &Workspace::dead_url()]).exit(4);
    work.run(&["upgrade", "a", "--rpc-url", rpc]).ok();
    assert_eq!(work.read("a.peak.json"), before);
    work.run(&["prove", "a", "--force"]).ok().notes("a.old1.peak.json");

    assert_eq!(codes(&status(&work, &["--rpc-url", rpc])["alarms"]), ["hub_lied"]);
    assert_eq!(codes(&status(&work, &[])["warnings"]), [""; 0]);
    assert_eq!(fresh_receipt(&work, "a")["via"][0]["anchor"]["time"], time);
}

#[test]
fn after_a_reorg_the_new_anchor_takes_the_place_of_the_old() {
    let hub = Hub::start();
    let work = hub.member();
    let rpc = hub.anvil.url();
    let snapshot = hub.anvil.rpc("evm_snapshot", json!([]));
    let undone = prove(&work, "a")["via"][0]["anchor"]["time"].as_u64().unwrap();
    hub.anvil.rpc("evm_setAutomine", json!([false]));
    hub.anvil.rpc("evm_revert", json!([snapshot]));
    hub.anvil.rpc("evm_setNextBlockTimestamp", json!([undone + 100]));
    hub.anvil.mine(3);
    hub.anvil.rpc("evm_setAutomine", json!([true]));

    let time = wait_for("the new anchor", || {
        status(&work, &[])["logs"][0]["anchored_at"].as_u64().filter(|time| *time != undone)
    });
    assert_eq!(codes(&status(&work, &[])["alarms"]), ["hub_withdrew"]);
    hub.verify(&work, &["a"]).exit(1);
    work.run(&["upgrade", "a", "--rpc-url", rpc]).ok();
    assert_eq!(hub.verify(&work, &["a"]).ok().json()["time"], time);

    work.run(&["join", &hub.url]).ok();
    let settled = status(&work, &["--rpc-url", rpc]);
    assert!(codes(&settled["alarms"]).is_empty() && codes(&settled["warnings"]).is_empty(), "{settled}");
}
