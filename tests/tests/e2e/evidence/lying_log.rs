//! Whatever a log answers, the holder of a receipt can still prove what they could.

use axum::{Json, Router, routing::post};
use peaklog_tests::{Anvil, Outcome, Workspace};
use serde_json::{Value, json};
use tokio::{net::TcpListener, runtime::Runtime};

use super::{origin, proven};

const RECEIPT: &str = "a.peak.json";
const KEPT: &str = "a.old1.peak.json";

/// Upgrades `a` through a node that offers `anchors`, and says that those in `withdrawn` were undone.
fn upgrade(work: &Workspace, rpc: &str, anchors: &[&Value], withdrawn: &[&Value]) -> Outcome {
    let entry = json!({"logged": true, "anchors": anchors, "withdrawn": withdrawn});
    let reply = json!({"origin": origin(work, "a"), "entries": [entry]});
    let runtime = Runtime::new().unwrap();
    let listener = runtime.block_on(TcpListener::bind("127.0.0.1:0")).unwrap();
    let node = format!("http://{}", listener.local_addr().unwrap());
    let router = Router::new().route("/v1/upgrade", post(async move || Json(reply)));
    runtime.spawn(axum::serve(listener, router).into_future());
    work.run(&["upgrade", "--json", "a", "--node", &node, "--rpc-url", rpc])
}

fn edited(anchor: &Value, field: &str, value: impl Into<Value>) -> Value {
    let mut anchor = anchor.clone();
    anchor.as_object_mut().unwrap().remove("evidence");
    anchor[field] = value.into();
    anchor
}

fn a_month_later(anchor: &Value) -> Value {
    edited(anchor, "time", anchor["time"].as_u64().unwrap() + 30 * 86_400)
}

#[test]
fn a_true_anchor_and_its_evidence_stay_whatever_the_log_says() {
    let anvil = Anvil::start();
    let work = Workspace::anchored_on(&anvil);
    let anchor = &proven(&work, "a")["anchors"][0].take();
    let before = work.read(RECEIPT);
    let later = &a_month_later(anchor);
    let mut spoilt = anchor.clone();
    spoilt["evidence"]["storage_proof"] = json!([]);
    let no_rpc = Workspace::dead_url();

    for (offered, withdrawn) in [(&[][..], &[anchor][..]), (&[later], &[anchor]), (&[later], &[])] {
        upgrade(&work, anvil.url(), offered, withdrawn).ok();
        upgrade(&work, &no_rpc, offered, withdrawn).exit(4).because("chain_unreachable").notes("--rpc-url");
        assert_eq!(work.read(RECEIPT), before);
    }
    for offered in [&[][..], &[&spoilt]] {
        upgrade(&work, &no_rpc, offered, &[]).ok();
        assert_eq!(work.read(RECEIPT), before);
    }
    assert!(!work.path(KEPT).exists());
}

#[test]
fn a_false_anchor_is_refused_or_else_the_earlier_file_is_kept() {
    let anvil = Anvil::start();
    let work = Workspace::anchored_on(&anvil);
    let anchor = &proven(&work, "a")["anchors"][0].take();
    let before = work.read(RECEIPT);
    let invented = &edited(anchor, "generation", 7);

    upgrade(&work, anvil.url(), &[anchor, invented], &[]).exit(1).because("anchor_mismatch");
    assert_eq!(work.read(RECEIPT), before);

    upgrade(&work, &Workspace::dead_url(), &[anchor, invented], &[]).ok().notes(KEPT);
    assert_eq!(work.read(KEPT), before);
    work.run(&["verify", "a"]).exit(1);
    work.run(&["verify", "a", "--receipt", KEPT]).ok();

    // The honest log does not offer the invented anchor, and the chain denies it.
    work.run(&["upgrade", "-r", "."]).ok().says("upgraded").hides(KEPT);
    assert_eq!(work.read(RECEIPT), before);
}

#[test]
fn an_anchor_that_the_chain_undid_gives_way_to_the_true_one() {
    let anvil = Anvil::start();
    let work = Workspace::anchored_on(&anvil);
    let mut receipt = proven(&work, "a");
    let anchor = &receipt["anchors"][0].take();
    let undone = &a_month_later(anchor);
    receipt["anchors"][0] = undone.clone();
    work.write(RECEIPT, receipt.to_string());

    upgrade(&work, anvil.url(), &[anchor], &[undone]).ok();
    assert_eq!(work.read_json(RECEIPT)["anchors"], json!([anchor]));
    assert!(!work.path(KEPT).exists());
}

#[test]
fn force_keeps_evidence_that_proves_more_than_its_replacement() {
    let anvil = Anvil::start();
    let work = Workspace::anchored_on(&anvil);
    work.shell(
        "echo a >a; peaklog stamp a; peaklog run open --id r; peaklog run export r -o r.peak.jsonl
         peaklog run seal r; peaklog backup -o backup; peaklog restore backup --dir restored
         peaklog anchor --wait",
    )
    .ok();
    let replace = "peaklog prove a --force; peaklog run export r -o r.peak.jsonl --force";
    work.shell(replace).ok().hides("old1");
    work.shell(replace).ok().hides("old1");

    // The backup is from before the anchor, and must not learn of it from the chain.
    work.shell(&format!("echo {} | tee restored/*.rpc", Workspace::dead_url())).ok();
    let work = work.env("PEAKLOG_DIR", "restored").env("ETH_RPC_URL", Workspace::dead_url());
    work.shell(replace).ok().notes(KEPT).notes("r.old1.peak.jsonl");
    work.run(&["verify", "a", "--receipt", KEPT, "--rpc-url", anvil.url()]).ok();
    work.run(&["verify", "r.old1.peak.jsonl", "--rpc-url", anvil.url()]).ok();
}
