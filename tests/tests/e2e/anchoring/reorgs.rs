//! The chain takes an anchor back.

use std::sync::{
    Arc,
    atomic::{AtomicBool, Ordering},
};

use peaklog_tests::{Anvil, Node, Workspace};
use serde_json::json;

use super::rig::{OTHER, Rig, SEND, swallow};

#[derive(PartialEq)]
enum Returns {
    Later,
    Never,
}

/// Undoes every block from `first` on, and brings the anchor back in a later block.
fn undo_from(rig: &Rig, node: &Node, first: u64, returns: Returns) {
    let before = rig.anchors()[&2];
    rig.proxy.on(SEND, swallow);
    rig.anvil.rpc("anvil_reorg", json!([rig.height() + 1 - first, []]));
    rig.anvil.rpc("evm_setNextBlockTimestamp", json!([before + 1_000]));
    rig.anvil.mine(1);
    rig.wait(node, "the anchor to be withdrawn", |chain| chain["anchored_size"] == 0);
    if returns == Returns::Later {
        rig.anvil.rpc(SEND, json!([rig.sent()[0]]));
    } else {
        rig.send_as_writer(OTHER, "0x");
        rig.proxy.clear_rules();
    }
    rig.wait_anchored(node);
    assert!(rig.anchors()[&2] > before);
    assert_eq!(rig.sent().len(), if returns == Returns::Later { 1 } else { 2 });
}

fn reorg(depth: u64, returns: Returns) {
    let rig = Rig::with_epochs_of(6, &[]);
    rig.stamp();
    let node = rig.serve();
    rig.wait_anchored(&node);
    let block = rig.height();
    if depth > 1 {
        rig.anvil.mine(depth - 1);
    }
    undo_from(&rig, &node, block, returns);
    rig.ends_provable(node);
}

#[test]
fn reorg_of_depth_1_and_the_transaction_returns_later() {
    reorg(1, Returns::Later);
}

#[test]
fn reorg_of_depth_1_and_the_transaction_never_returns() {
    reorg(1, Returns::Never);
}

#[test]
fn reorg_of_depth_10_and_the_transaction_returns_later() {
    reorg(10, Returns::Later);
}

#[test]
fn reorg_of_depth_10_and_the_transaction_never_returns() {
    reorg(10, Returns::Never);
}

#[test]
fn reorg_of_an_anchor_thought_final() {
    let rig = Rig::new(&[]);
    rig.stamp();
    let node = rig.serve();
    rig.wait_anchored(&node);
    let block = rig.height();
    rig.finalize(&node);
    rig.work.run(&["upgrade", "1.peak.json"]).ok();
    rig.verify("1").ok();

    undo_from(&rig, &node, block, Returns::Later);
    rig.anvil.mine(1);
    rig.verify("1").exit(1).because("anchor_mismatch");
    rig.work.run(&["upgrade", "1.peak.json"]).exit(3);
    rig.verify("1").exit(3).because("not_anchored");
    rig.given_out.take();
    rig.ends_provable(node);
}

#[test]
fn a_block_that_changes_between_reading_the_head_and_the_nonce_costs_no_second_transaction() {
    let rig = Rig::new(&[]);
    rig.automine(false);
    rig.stamp();
    let node = rig.serve();
    rig.wait_sent(1);

    // The next block lacks the anchor until its nonce is asked for. The node that estimates gas never gets it.
    let before = json!(format!("{:#x}", rig.height()));
    let changing = json!(format!("{:#x}", rig.height() + 1));
    let has_changed = Arc::new(AtomicBool::new(false));
    let flag = has_changed.clone();
    rig.proxy.on("*", move |call| {
        let mut params = call.params.as_array().cloned().unwrap_or_default();
        match call.method.as_str() {
            "eth_estimateGas" => params = vec![params[0].clone(), before.clone()],
            _ if params.last() != Some(&changing) => return call.forward(),
            "eth_getTransactionCount" => flag.store(true, Ordering::SeqCst),
            _ if flag.load(Ordering::SeqCst) => {}
            _ => params.splice(params.len() - 1.., [before.clone()]).for_each(drop),
        }
        call.forward_with(&params.into())
    });
    rig.anvil.mine(1);
    rig.wait_anchored(&node);
    assert!(has_changed.load(Ordering::SeqCst));
    assert_eq!(rig.sent().len(), 1);
}

#[test]
fn a_plain_anvil_that_is_rolled_back_or_replaced_is_anchored_again() {
    let anvil = Anvil::start();
    let work = Workspace::anchored_on(&anvil);
    work.write("a", "a");
    work.run(&["stamp", "a"]).ok();
    let proves = |work: &Workspace| {
        work.run(&["anchor", "--wait"]).ok();
        work.run(&["upgrade", "a.peak.json"]).ok();
        work.run(&["verify", "a", "--json"]).ok().json()["time"].as_u64().unwrap()
    };
    let first = proves(&work);
    anvil.rpc("anvil_rollback", json!([1]));
    anvil.rpc("evm_setNextBlockTimestamp", json!([first + 1_000]));
    assert_eq!(proves(&work), first + 1_000);

    let fresh = Anvil::start();
    let work = work.env("ETH_RPC_URL", fresh.url());
    work.run(&["anchor", "--json"]).exit(2).because("not_registered").notes("peaklog deploy --broadcast");
    work.run(&["deploy", "--broadcast"]).ok();
    assert!(proves(&work) < first + 1_000);
}
