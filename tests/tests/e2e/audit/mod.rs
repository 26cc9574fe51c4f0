//! Audits of a whole log, and the helpers that the tests of mirrors and archives share with them.

mod call_order;
mod completeness;
mod history;
pub mod hubs;
mod packs;
mod replay;

use peaklog_tests::{Anvil, Outcome, Workspace, wait_until};
use serde_json::{Value, json};

/// Stamps `count` new digests.
pub fn grow(work: &Workspace, count: usize) {
    let log = peaklog_node::Log::open(work.path(".peaklog")).unwrap();
    tokio::runtime::Builder::new_current_thread().build().unwrap().block_on(async {
        let size = log.head().await.unwrap().size as usize;
        let digest =
            |n| serde_json::from_value(json!({"kind": "blake3", "digest": format!("0x{n:064x}")})).unwrap();
        log.stamp_without_receipts(&Vec::from_iter((size..size + count).map(digest))).await.unwrap();
    });
}

/// Records a run with content, and seals it.
pub fn sealed_run(work: &Workspace, id: &str) {
    work.run(&["run", "open", "--id", id]).ok();
    work.run_with_input(&["run", "record", id], r#"{"kind": "llm_call", "input": "a private prompt"}"#).ok();
    work.run(&["run", "seal", id]).ok();
}

pub fn anchor(work: &Workspace) {
    work.run(&["anchor", "--wait"]).ok();
}

pub fn origin(work: &Workspace) -> String {
    work.run(&["status", "--json"]).json()["origin"].as_str().unwrap().into()
}

/// Another folder with the same log and keys, as a backup or a thief would have.
pub fn twin(work: &Workspace) -> Workspace {
    let twin = Workspace::empty();
    work.shell(&format!("cp -r .peaklog '{}'", twin.path("").display())).ok();
    twin
}

/// Someone with the chain and nothing else.
pub fn outsider(anvil: &Anvil) -> Workspace {
    Workspace::empty().env("ETH_RPC_URL", anvil.url())
}

/// The sizes of the anchors in an audit's report, all of which must be proven.
#[track_caller]
pub fn proven_sizes(audit: &Outcome) -> Vec<u64> {
    let size = |anchor: &Value| {
        assert_eq!(anchor["verdict"], "proven", "{audit}");
        anchor["size"].as_u64().unwrap()
    };
    audit.json()["anchors"].as_array().unwrap().iter().map(size).collect()
}

/// Puts a log through two reorgs and a new generation. After each, an audit of its copy must find the
/// anchors that the chain now holds.
#[track_caller]
pub fn survives_reorgs_and_a_new_generation(
    anvil: &Anvil,
    work: &Workspace,
    audit_of_copy: impl Fn() -> Outcome,
) {
    let step = || {
        grow(work, 1);
        anchor(work);
        proven_sizes(&audit_of_copy().ok())
    };
    let undo_last_anchor = || {
        anvil.rpc("anvil_reorg", json!([1, []]));
        anvil.rpc("evm_increaseTime", json!([60]));
        anvil.mine(1);
    };
    assert_eq!([step(), step()], [vec![2], vec![2, 3]]);
    // The node sends the same transaction again, and it gets another time.
    undo_last_anchor();
    assert_eq!(step(), [2, 3, 4]);
    // Now its nonce is spent, so that anchor is gone for good.
    undo_last_anchor();
    let sent = anvil.rpc("eth_sendTransaction", json!([{"from": Anvil::ACCOUNT, "to": Anvil::ACCOUNT}]));
    wait_until("the transfer", || !anvil.rpc("eth_getTransactionReceipt", json!([sent])).is_null());
    assert_eq!(step(), [2, 3, 5]);
    work.run(&["owner", "next-generation", "--broadcast"]).ok();
    assert_eq!(step(), [6]);
}
