//! What a hub tells a member of its anchors.

use peaklog_prover::{Hash, Via};
use peaklog_tests::{Anvil, wait_for};
use serde_json::{Value, json};

use super::{Member, anchored_hub};

/// The vias of a reply, each with a path and evidence that hold.
#[track_caller]
fn checked(reply: &Value, origin: Hash) -> Vec<Via> {
    let vias: Vec<Via> = serde_json::from_value(reply["vias"].clone()).unwrap();
    for via in &vias {
        via.check_path(origin).unwrap();
        let anchor = &via.anchor.anchor;
        if let Some(evidence) = &anchor.evidence {
            evidence.check(anchor, via.hub).unwrap();
        }
    }
    vias
}

fn sizes(vias: &[Via]) -> Vec<u64> {
    vias.iter().map(|via| via.size).collect()
}

#[test]
fn one_anchor_gives_each_member_the_via_of_its_largest_head() {
    let anvil = Anvil::start();
    let work = anchored_hub(&anvil);
    let mut busy = Member::of(&work, "a");
    let mut quiet = Member::of(&work, "b");
    let hub = work.serve(&["--interval", "1h"]);

    busy.advance(&hub);
    quiet.advance(&hub);
    busy.advance(&hub);
    assert_eq!(busy.vias(&hub, json!({}))["vias"], json!([]));
    work.run(&["anchor", "--wait"]).ok();
    busy.advance(&hub);
    work.run(&["anchor", "--wait"]).ok();
    busy.advance(&hub);

    let reply = wait_for("evidence", || {
        let reply = busy.vias(&hub, json!({}));
        checked(&reply, busy.origin).iter().all(|via| via.anchor.anchor.evidence.is_some()).then_some(reply)
    });
    let vias = checked(&reply, busy.origin);
    assert_eq!(sizes(&vias), [3, 4]);
    assert_eq!(reply["last"]["size"], 5);
    assert_eq!(reply["chains"][0]["final_size"], 4);
    assert_eq!(reply["chains"][0]["interval_seconds"], 3600);
    let later = busy.vias(&hub, json!({vias[0].hub_log_id().to_string(): 3}));
    assert_eq!(sizes(&checked(&later, busy.origin)), [4]);

    let of_quiet = checked(&quiet.vias(&hub, json!({})), quiet.origin);
    assert_eq!(sizes(&of_quiet), [2]);
    assert_eq!(of_quiet[0].anchor.anchor.tree(), vias[0].anchor.anchor.tree());
    quiet.generation = 1;
    assert_eq!(quiet.vias(&hub, json!({}))["vias"], json!([]));
}

#[test]
fn an_anchor_that_a_reorg_undid_is_reported_and_replaced() {
    let anvil = Anvil::start();
    let work = anchored_hub(&anvil);
    let mut member = Member::of(&work, "a");
    let hub = work.serve(&["--interval", "1h"]);
    member.advance(&hub);
    let before = anvil.rpc("evm_snapshot", json!([]));
    work.run(&["anchor", "--wait"]).ok();
    let undone = checked(&member.vias(&hub, json!({})), member.origin).remove(0).anchor.anchor;

    anvil.rpc("evm_revert", json!([before]));
    anvil.rpc("evm_increaseTime", json!([60]));
    anvil.mine(3);
    work.run(&["anchor", "--wait"]).ok();
    let reply = member.vias(&hub, json!({}));
    assert_eq!(reply["withdrawn"], json!([undone.without_evidence()]));
    let vias = checked(&reply, member.origin);
    assert_eq!(sizes(&vias), [2]);
    assert!(vias[0].anchor.anchor.time > undone.time);
}
