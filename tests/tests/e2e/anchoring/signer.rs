//! A wallet that is not on the node. A second Anvil, which holds keys and answers `eth_signTransaction`,
//! is the signer.

use peaklog_tests::{
    Anvil, Workspace,
    proxy::{Answer, Call, MARKER, Proxy},
};
use serde_json::{Value, json};

use super::rig::{KEY, OTHER, Rig, SEND, configure};

const SIGN: &str = "eth_signTransaction";

/// Signs the request with one field changed.
fn altered(field: &'static str, value: Value) -> impl Fn(&Call) -> Answer {
    move |call| {
        let mut params = call.params.clone();
        params[0][field] = value.clone();
        call.forward_with(&params)
    }
}

#[test]
fn a_remote_signer_is_remembered_and_its_url_is_kept_secret() {
    let chain = Anvil::with(&["--chain-id", "777"]);
    let keys = Anvil::with(&["--chain-id", "777"]);
    let signer = Proxy::in_front_of(&keys);
    let work = Workspace::with_log().env("ETH_RPC_URL", chain.url());
    let deploy = ["deploy", "--signer-url", signer.url(), "--signer-account", OTHER];
    work.run(&[&deploy[..3], &["--json"]].concat()).exit(2).because("no_signer");
    work.run(&deploy).ok().says("ok: it signs").hides(MARKER);
    work.run(&[&deploy[..], &["--broadcast"]].concat()).ok().says(OTHER).hides(MARKER);
    configure(&work, "chain-777", &[("poll", "20ms")]);
    assert_eq!(work.shell(&format!("grep -rl {MARKER} .")).ok().text(), "./.peaklog/chain-777.signer");
    assert!(work.shell("ls -l .peaklog/chain-777.signer").ok().text().starts_with("-rw-------"));

    work.write("a", "a");
    work.run(&["stamp", "a"]).ok();
    work.run(&["anchor"]).ok().says("anchored 2 entries");
    assert_eq!(chain.rpc("eth_getTransactionCount", json!([OTHER, "latest"])), "0x4");
    work.run_with_env(&["anchor", "--json"], &[("PEAKLOG_PRIVATE_KEY", KEY)]).ok();
    assert_eq!(signer.calls("*").len(), 5, "the sample, three calls of deploy, and the anchor");

    // Clef has another name for the method, and returns an object.
    signer.on(SIGN, |_| Answer::Error(json!({"code": -32601, "message": "no such method"})));
    signer.on("account_signTransaction", move |call| {
        let mut signed = keys.rpc(SIGN, call.params.clone());
        Answer::Result(
            json!({"raw": if signed.is_string() { signed } else { signed["raw"].take() }, "tx": {}}),
        )
    });
    work.run(&["owner", "set-writer", Anvil::ACCOUNT, "--broadcast"]).ok().says("done");
}

#[test]
fn a_signer_that_is_down_or_lies_is_an_alarm_and_nothing_is_sent() {
    let rig = Rig::new(&[]);
    let signer = Proxy::in_front_of(&rig.anvil);
    let wallet = ["--signer-url", signer.url(), "--signer-account", Anvil::ACCOUNT];
    let run = |command| rig.work.run(&[&[command, "--json"], &wallet[..]].concat()).hides(MARKER);
    rig.stamp();
    for (field, value) in [
        ("from", json!(OTHER)),
        ("to", json!(OTHER)),
        ("data", json!("0x")),
        ("value", json!("0x1")),
        ("nonce", json!("0x9")),
        ("gas", json!("0xffffff")),
        ("maxFeePerGas", json!("0xffffffffff")),
        ("maxPriorityFeePerGas", json!("0x2")),
        ("accessList", json!([{"address": OTHER, "storageKeys": []}])),
    ] {
        signer.on(SIGN, altered(field, value));
        run("anchor").exit(4).because("signer_mismatch");
    }
    signer.on(SIGN, |_| Answer::Result(json!("0x1234")));
    let node = rig.work.serve(&wallet);
    rig.alarm(&node, "signer_mismatch");
    signer.on(SIGN, |call| Answer::refusal(&format!("denied: {}", call.uri)));
    assert!(rig.alarm(&node, "signer_unavailable")["message"].as_str().unwrap().contains("denied"));
    signer.on(SIGN, |_| Answer::Cut);
    run("deploy").notes("did not sign");
    assert!(rig.proxy.calls(SEND).is_empty());
    signer.clear_rules();
    rig.ends_provable(node);
}
