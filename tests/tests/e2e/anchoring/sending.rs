//! What can befall a transaction between signing and its receipt.

use std::sync::{
    Mutex,
    atomic::{AtomicBool, Ordering},
};

use alloy::consensus::Transaction;
use peaklog_tests::proxy::{Answer, Call};
use serde_json::{Value, json};

use super::rig::{OTHER, RECEIPT, Rig, SEND, decode, number, swallow, wei};

fn assert_each_replaces_the_last(fees: &[(u128, u128)]) {
    assert!(fees.len() > 1);
    for pair in fees.windows(2) {
        assert!(pair[1].0 * 10 >= pair[0].0 * 11 && pair[1].1 * 10 >= pair[0].1 * 11, "{fees:?}");
    }
}

#[test]
fn reply_lost() {
    let rig = Rig::new(&[("bump_after", "1ms")]);
    rig.automine(false);
    rig.proxy.on(SEND, |call| {
        call.forward();
        Answer::Cut
    });
    rig.stamp();
    let node = rig.serve();
    rig.wait_calls(SEND, 4);
    rig.ends_provable(node);
    assert_eq!(rig.sent().len(), 1, "trouble on the way is no reason to pay more");
}

#[test]
fn transaction_dropped() {
    let rig = Rig::new(&[]);
    rig.automine(false);
    rig.stamp();
    let node = rig.serve();
    let hash = *decode(&rig.wait_sent(1)[0]).hash();
    assert_eq!(rig.anvil.rpc("anvil_dropTransaction", json!([hash])), json!(hash));
    rig.ends_provable(node);
    assert_eq!(rig.sent().len(), 1);
}

#[test]
fn fee_spike() {
    let rig = Rig::new(&[("bump_after", "200ms")]);
    rig.automine(false);
    rig.stamp();
    let node = rig.serve();
    rig.wait_sent(1);
    let spike: u128 = 200_000_000_000;
    rig.anvil.rpc("anvil_setNextBlockBaseFeePerGas", json!([format!("{spike:#x}")]));
    peaklog_tests::wait_until("a higher offer", || rig.fees().last().unwrap().0 > spike);
    rig.ends_provable(node);
    assert_each_replaces_the_last(&rig.fees());
}

#[test]
fn replacement_underpriced() {
    let rig = Rig::new(&[("bump_after", "200ms")]);
    // A pool that holds on to the first attempt until it is offered 30% more.
    let first = Mutex::new(None);
    rig.proxy.on(SEND, move |call| {
        let cap = decode(call.params[0].as_str().unwrap()).max_fee_per_gas();
        match *first.lock().unwrap().get_or_insert(cap) {
            first if cap == first => swallow(call),
            first if cap * 10 < first * 13 => Answer::refusal("replacement transaction underpriced"),
            _ => call.forward(),
        }
    });
    rig.stamp();
    let node = rig.serve();
    rig.wait_anchored(&node);
    rig.ends_provable(node);
    assert!(rig.sent().len() >= 4);
    assert_each_replaces_the_last(&rig.fees());
}

#[test]
fn an_earlier_attempt_mined() {
    let rig = Rig::new(&[("bump_after", "200ms")]);
    rig.proxy.on(SEND, swallow);
    rig.stamp();
    let node = rig.serve();
    let first = rig.wait_sent(3).remove(0);
    assert_eq!(rig.status(&node)["pending"][0]["attempts"][0], json!(decode(&first).hash()));
    rig.anvil.rpc(SEND, json!([first]));
    rig.wait_anchored(&node);
    rig.wait_charged(&node, rig.paid());
    assert_eq!(rig.ends_provable(node)["pending"], json!([]));
}

#[test]
fn nonce_used_by_someone_else() {
    let rig = Rig::new(&[]);
    rig.proxy.on(SEND, swallow);
    rig.stamp();
    let node = rig.serve();
    rig.wait_sent(1);
    rig.send_as_writer(OTHER, "0x");
    rig.proxy.clear_rules();
    rig.ends_provable(node);
    let nonces: Vec<u64> = rig.sent().iter().map(|raw| decode(raw).nonce()).collect();
    assert_eq!(nonces, [3, 4]);
}

#[test]
fn a_revert() {
    let rig = Rig::new(&[("bump_after", "500ms")]);
    let is_first = AtomicBool::new(true);
    rig.proxy.on("eth_estimateGas", move |call| {
        let is_anchor = call.params[0]["from"].is_string();
        if is_anchor && is_first.swap(false, Ordering::Relaxed) {
            Answer::Result(json!("0x61a8"))
        } else {
            call.forward()
        }
    });
    rig.stamp();
    let node = rig.serve();
    rig.wait_anchored(&node);
    assert_eq!(rig.anvil.rpc(RECEIPT, json!([decode(&rig.sent()[0]).hash()]))["status"], "0x0");
    rig.wait_charged(&node, rig.paid());
    rig.ends_provable(node);
}

/// Anchoring needs no receipt. The cost counts at its worst until a true one comes.
fn anchors_despite_receipts(rule: fn(&Call) -> Answer) {
    let rig = Rig::new(&[]);
    rig.proxy.on(RECEIPT, rule);
    let node = rig.serve();
    for _ in 0..2 {
        rig.stamp();
        rig.finalize(&node);
    }
    rig.wait_calls(RECEIPT, 2);
    assert!(wei(&rig.status(&node)["budget_used_wei"]) > rig.paid());
    rig.proxy.clear_rules();
    rig.wait_charged(&node, rig.paid());
    rig.ends_provable(node);
    assert_eq!(rig.sent().len(), 2);
}

#[test]
fn null_receipt() {
    anchors_despite_receipts(|_| Answer::Result(Value::Null));
}

#[test]
fn indexing_error() {
    anchors_despite_receipts(|_| Answer::refusal("transaction indexing is in progress"));
}

#[test]
fn zero_block_hash() {
    anchors_despite_receipts(|call| {
        call.forward().edited(|receipt| {
            receipt["blockHash"] = json!(format!("0x{}", "0".repeat(64)));
            receipt["gasUsed"] = json!(format!("{:#x}", number(&receipt["gasUsed"]) / 2));
        })
    });
}
