//! The RPC is behind, silent, overloaded or on the wrong chain.

use std::sync::atomic::{AtomicU64, Ordering};

use peaklog_tests::{
    Anvil, Node, Workspace,
    proxy::{Answer, MARKER, Proxy},
};
use serde_json::{Value, json};

use super::rig::{BLOCK, OTHER_KEY, Rig, SEND, number};

const CHAIN_ID: &str = "eth_chainId";

/// A node whose first entry is final.
fn running(rig: &Rig) -> Node {
    rig.stamp();
    let node = rig.serve();
    rig.finalize(&node);
    node
}

/// Makes `finalized` mean this block.
fn pin_finality(rig: &Rig, block: u64) {
    rig.proxy.on(BLOCK, move |call| match call.params[0].as_str() {
        Some("finalized") => call.forward_with(&json!([format!("{block:#x}"), false])),
        _ => call.forward(),
    });
}

#[test]
fn lagging_head() {
    let rig = Rig::new(&[]);
    let old = rig.height();
    let node = running(&rig);
    rig.work.run(&["upgrade", "1.peak.json"]).ok();
    rig.proxy.on("*", move |call| {
        let is_later = |param: &Value| {
            param.as_str().is_some_and(|text| text.starts_with("0x") && text.len() < 12)
                && number(param) > old.into()
        };
        match call.params[0].as_str() {
            Some("latest" | "finalized") => call.forward_with(&json!([format!("{old:#x}"), false])),
            _ if call.params.as_array().unwrap().iter().any(is_later) => Answer::refusal("header not found"),
            _ => call.forward(),
        }
    });
    rig.raised(&node, "warnings", "rpc_lagging");
    rig.stamp();
    rig.wait_calls(CHAIN_ID, 2);
    assert_eq!((rig.status(&node)["final_size"].as_u64(), rig.sent().len()), (Some(2), 1));
    rig.work.run(&["verify", "1", "--finality", "finalized", "--json"]).exit(3).because("not_final");
    rig.proxy.clear_rules();
    rig.ends_provable(node);
}

#[test]
fn finality_missing() {
    let rig = Rig::new(&[("bump_after", "300ms")]);
    rig.proxy.on(BLOCK, |call| match call.params[0].as_str() {
        Some("finalized") => Answer::refusal("finalized block not found"),
        _ => call.forward(),
    });
    rig.stamp();
    let node = rig.serve();
    rig.wait_anchored(&node);
    rig.anvil.mine(5);
    rig.alarm(&node, "finality_missing");
    rig.stamp();
    assert_eq!(rig.wait_anchored(&node)["final_size"], 0);
    rig.work.run(&["anchor", "--wait", "--json"]).exit(4).because("finality_missing");
    rig.proxy.clear_rules();
    rig.ends_provable(node);
}

#[test]
fn finality_stuck() {
    let rig = Rig::new(&[("max_finality_lag", "1ms")]);
    pin_finality(&rig, rig.height());
    rig.stamp();
    let node = rig.serve();
    rig.wait_anchored(&node);
    rig.anvil.mine(5);
    rig.alarm(&node, "finality_stalled");
    rig.stamp();
    assert_eq!(rig.wait_anchored(&node)["final_size"], 0);
    rig.work.run(&["anchor", "--wait", "--timeout", "200ms", "--json"]).exit(3).because("not_final");
    rig.proxy.clear_rules();
    rig.ends_provable(node);
}

#[test]
fn finality_going_back() {
    let rig = Rig::new(&[]);
    let node = running(&rig);
    pin_finality(&rig, 0);
    rig.wait_calls(CHAIN_ID, 2);
    rig.stamp();
    rig.wait_anchored(&node);
    rig.anvil.mine(5);
    rig.wait_calls(CHAIN_ID, 2);
    assert_eq!(rig.status(&node)["final_size"], 2);
    rig.proxy.clear_rules();
    rig.ends_provable(node);
}

#[test]
fn http_429() {
    let rig = Rig::new(&[("rpc_timeout", "2s")]);
    rig.proxy.on("*", |_| Answer::Status(429, "slow down".into()));
    rig.stamp();
    let node = rig.serve();
    assert!(rig.raised(&node, "warnings", "chain_unreachable")["message"].as_str().unwrap().contains("rate"));
    node.get("/v1/health", "").status(200);

    // A limit that bites now and then, as a JSON-RPC error, only slows it.
    let calls = AtomicU64::new(0);
    rig.proxy.on("*", move |call| match calls.fetch_add(1, Ordering::Relaxed) % 16 {
        0 => Answer::Error(json!({"code": -32005, "message": "limit exceeded"})),
        _ => call.forward(),
    });
    rig.wait_anchored(&node);
    rig.ends_provable(node);
}

#[test]
fn a_rate_limit_inside_http_200_only_slows_a_command() {
    let rig = Rig::new(&[]);
    // Before each command, the provider's allowance is used up for the next three calls of one method.
    let limit = |method: &str, code: i64| {
        let calls = AtomicU64::new(0);
        rig.proxy.on(method, move |call| match calls.fetch_add(1, Ordering::Relaxed) {
            0..3 => Answer::Error(json!({"code": code, "message": "15 a second"})),
            _ => call.forward(),
        });
    };
    rig.stamp();
    limit(CHAIN_ID, -32007);
    rig.work.run(&["anchor"]).ok();
    rig.anvil.mine(3);
    rig.work.run(&["upgrade", "1.peak.json"]).ok();
    limit("eth_call", -32012);
    rig.work.run(&["verify", "1"]).ok();
}

#[test]
fn no_word_of_an_error_needs_to_be_understood() {
    let rig = Rig::new(&[]);
    rig.proxy.on("*", |call| match call.forward() {
        Answer::Error(_) => Answer::refusal("nein"),
        answer => answer,
    });
    Workspace::with_log().env("ETH_RPC_URL", rig.proxy.url()).run(&["deploy", "--broadcast"]).ok();
    rig.proxy.forget_calls();
    rig.automine(false);
    rig.stamp();
    let node = rig.serve();
    // The node refuses each repeat of a transaction that it has, and that is no failure.
    rig.wait_calls(SEND, 3);
    assert_eq!(rig.status(&node)["warnings"], json!([]));
    rig.ends_provable(node);

    let mut receipt = rig.work.read_json("1.peak.json");
    receipt["anchors"][0]["generation"] = json!(1);
    receipt["anchors"][0].as_object_mut().unwrap().remove("evidence");
    rig.work.write("1.peak.json", receipt.to_string());
    rig.work.run(&["verify", "1", "--json"]).exit(1).because("anchor_mismatch");
}

#[test]
fn a_hang() {
    let rig = Rig::new(&[("rpc_timeout", "1s"), ("max_lag", "1ms")]);
    rig.proxy.on("*", |_| Answer::Hang);
    let node = rig.serve();
    rig.stamp();
    assert!(rig.alarm(&node, "chain_unreachable")["message"].as_str().unwrap().contains("in time"));
    rig.proxy.clear_rules();
    rig.ends_provable(node);
}

#[test]
fn wrong_chain_id() {
    let rig = Rig::new(&[]);
    rig.proxy.on(CHAIN_ID, |_| Answer::Result(json!("0x1")));
    rig.stamp();
    rig.work
        .run(&["anchor", "--json"])
        .exit(2)
        .because("wrong_chain")
        .notes("serves chain 1, not chain 31337");
    let node = rig.serve();
    rig.alarm(&node, "wrong_chain");
    assert_eq!(rig.proxy.calls("*").len(), rig.proxy.calls(CHAIN_ID).len());
    rig.proxy.clear_rules();
    rig.ends_provable(node);
}

#[test]
fn an_rpc_that_cannot_answer_never_makes_a_receipt_look_forged() {
    let rig = Rig::new(&[]);
    rig.ends_provable(running(&rig));
    let odd = [
        Answer::refusal("header not found"),
        Answer::refusal("missing trie node"),
        Answer::refusal("execution reverted"),
        Answer::Result(json!("0x")),
        Answer::Error(json!({"code": 3, "message": "archive requests need a paid plan"})),
        Answer::Error(json!({"code": -32015, "message": "VM execution error.", "data": "OutOfGas"})),
        Answer::Result(Value::Null),
        Answer::Result(json!("0x00")),
        Answer::Status(502, "execution reverted".into()),
        Answer::Status(200, "<html>".into()),
        Answer::Cut,
    ];
    for answer in odd {
        rig.proxy.on("eth_call", move |_| answer.clone());
        rig.work.run(&["verify", "1", "--json"]).exit(4).because("chain_unreachable").hides(MARKER);
    }
}

#[test]
fn a_revert_is_known_in_the_words_of_an_older_nethermind() {
    let anvil = Anvil::start();
    let proxy = Proxy::in_front_of(&anvil);
    proxy.on("*", |call| match call.forward() {
        Answer::Error(error) if error["code"] == 3 => {
            let data = format!("Reverted {}", error["data"].as_str().unwrap());
            Answer::Error(json!({"code": -32015, "message": "VM execution error.", "data": data}))
        }
        answer => answer,
    });
    // With the registry there, it is a revert that says that this log is not yet in it.
    Workspace::anchored_on(&anvil);
    let work = Workspace::with_log().env("ETH_RPC_URL", proxy.url());
    work.run(&["deploy", "--broadcast"]).ok();
    let stranger = [("PEAKLOG_PRIVATE_KEY", OTHER_KEY)];
    work.run_with_env(&["owner", "accept", "--broadcast"], &stranger).exit(2).notes("has not been offered");
}

#[test]
fn a_key_in_the_rpc_url_is_never_shown() {
    let rig = Rig::new(&[]);
    rig.ends_provable(running(&rig));
    rig.stamp();
    let commands: [&[&str]; 7] = [
        &["anchor"],
        &["deploy", "--broadcast"],
        &["status"],
        &["owner", "show"],
        &["verify", "1"],
        &["check"],
        &["anchor", "--help"],
    ];
    let run_all = || {
        for command in commands {
            rig.work.run(command).hides(MARKER);
            rig.work.run(&[command, &["--json"]].concat()).hides(MARKER);
        }
    };
    // Providers quote the request in every part of a reply.
    rig.proxy.on("*", |call| Answer::Status(403, call.uri.clone()));
    run_all();
    rig.proxy.on("*", |call| Answer::Result(json!(call.uri)));
    run_all();
    rig.proxy.on("*", |call| Answer::refusal(&format!("bad key in {}, that is {MARKER}", call.uri)));
    rig.work.run(&["anchor"]).exit(4).notes("bad key in");
    run_all();
    rig.work.run(&["anchor", "--rpc-url", &format!("wss://127.0.0.1/{MARKER}")]).exit(2).hides(MARKER);

    let Rig { work, token, .. } = rig;
    let work = work.env("PEAKLOG_LOG", "trace").env("RUST_LOG", "trace");
    let mut node = work.serve(&["--log-format", "json"]);
    node.process.wait_for_line("bad key in");
    for path in ["/metrics", "/v1/status", "/v1/health", "/v1/receipts/1"] {
        assert!(!node.get(path, &token).body.contains(MARKER), "{path}");
    }
    node.process.stop().ok().hides(MARKER);
    assert_eq!(work.shell(&format!("grep -rl {MARKER} .")).ok().text(), "./.peaklog/anvil.rpc");
    assert!(work.shell("ls -l .peaklog/anvil.rpc").ok().text().starts_with("-rw-------"));
}
