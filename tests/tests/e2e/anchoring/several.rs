//! Several chains, and several RPCs for one.

use peaklog_tests::{
    Anvil, Workspace,
    proxy::{Answer, Proxy},
    wait_until,
};
use serde_json::{Value, json};

use super::rig::{OTHER_KEY, Rig, SEND, configure, swallow};

/// A log whose chains are reached through their saved URLs alone.
fn deployed_on(urls: &[&str]) -> Workspace {
    let work = Workspace::with_log().without_env("ETH_RPC_URL").env("PEAKLOG_PRIVATE_KEY", OTHER_KEY);
    for url in urls {
        work.run(&["deploy", "--broadcast", "--finality", "latest", "--rpc-url", url]).ok();
    }
    work.write("a", "a");
    work.run(&["stamp", "a"]).ok();
    work
}

fn chains_in_receipt(work: &Workspace) -> Vec<Value> {
    work.run(&["upgrade", "a.peak.json"]);
    let receipt = work.read_json("a.peak.json");
    receipt["anchors"].as_array().unwrap().iter().map(|anchor| anchor["chain_id"].clone()).collect()
}

#[test]
fn a_hanging_chain_delays_neither_the_other_nor_recording() {
    let base = Anvil::with(&["--chain-id", "8453", "--base-fee", "1000"]);
    let other = Anvil::with(&["--chain-id", "777"]);
    let proxy = Proxy::in_front_of(&base);
    let work = deployed_on(&[proxy.url(), other.url()]);
    configure(&work, "base", &[("interval", "1ms"), ("poll", "20ms"), ("rpc_timeout", "1h")]);
    configure(&work, "chain-777", &[("interval", "1ms"), ("poll", "20ms")]);
    proxy.on("*", |_| Answer::Hang);
    let node = work.serve(&[]);
    wait_until("the other chain", || chains_in_receipt(&work) == [777]);
    work.write("b", "b");
    node.client(&work.token("agent", "write")).run(&["stamp", work.path("b").to_str().unwrap()]).ok();
    let verify =
        |url| work.run(&["verify", "a", "--json", "--finality", "latest", "--rpc-url", url]).ok().json();
    let unknown = verify(other.url());
    assert!(unknown["no_later_than"].is_null() && unknown["not_checked"].to_string().contains("unknown"));

    // A new URL in the chain's file is taken up at once, even in mid-call.
    work.write(".peaklog/base.rpc", format!("\u{feff}# direct\r\n\r\n{}\r\n", base.url()));
    wait_until("both chains", || chains_in_receipt(&work) == [777, 8453]);
    let known = verify(base.url());
    assert_eq!(known["no_later_than"], known["time"].as_u64().unwrap() + 48_384);
}

#[test]
fn the_bound_is_the_tightest_that_any_anchor_gives_and_never_a_test_chains() {
    let chains =
        ["11155111", "8453", "137", "1"].map(|id| Anvil::with(&["--chain-id", id, "--base-fee", "1000"]));
    let [sepolia, base, polygon, ethereum] = &chains;
    let work = deployed_on(&chains.each_ref().map(Anvil::url));
    polygon.rpc("evm_increaseTime", json!([500]));
    ethereum.rpc("evm_increaseTime", json!([1000]));
    for name in ["sepolia", "base", "polygon", "ethereum"] {
        configure(&work, name, &[("poll", "20ms")]);
    }
    work.run(&["anchor", "--wait"]).ok();
    work.run(&["upgrade", "a.peak.json"]).ok();
    let time_on = |chain_id: u64| {
        let receipt = work.read_json("a.peak.json");
        let mut anchors = receipt["anchors"].as_array().unwrap().iter();
        anchors.find(|anchor| anchor["chain_id"] == chain_id).unwrap()["time"].as_u64().unwrap()
    };
    let times_by = |command: [&str; 2], chains: &[&Anvil]| {
        let mut args = vec![command[0], command[1], "--json", "--finality", "latest"];
        args.extend(chains.iter().flat_map(|chain| ["--rpc-url", chain.url()]));
        let report = work.run(&args).ok().json();
        let lacks_clock = report["not_checked"].as_array().unwrap().iter().any(|gap| gap["code"] == "clock");
        (report["time"].as_u64().unwrap(), report["no_later_than"].as_u64(), lacks_clock)
    };
    let verify = ["verify", "a"];
    assert_eq!(times_by(verify, &[base, sepolia]), (time_on(8453), Some(time_on(8453) + 48_384), false));
    assert_eq!(times_by(verify, &[base, sepolia, ethereum]), (time_on(8453), Some(time_on(1) + 384), false));
    assert_eq!(times_by(verify, &[polygon]), (time_on(137), None, true));
    assert_eq!(times_by(verify, &[polygon, ethereum]), (time_on(137), Some(time_on(1) + 384), true));

    // An audit's time is its latest anchor's, and an earlier anchor of fewer entries must not bound that.
    work.write("b", "b");
    work.run(&["stamp", "b"]).ok();
    base.rpc("evm_increaseTime", json!([2000]));
    work.run(&["anchor", "--wait", "--chain", "base"]).ok();
    work.run(&["export", "-o", "log"]).ok();
    let (time, bound, _) = times_by(["audit", "log"], &chains.each_ref());
    assert_eq!(bound, Some(time + 48_384));
}

#[test]
fn each_chain_has_its_own_interval_and_outcome() {
    let quick = Anvil::start();
    let slow = Anvil::with(&["--chain-id", "1"]);
    let work = deployed_on(&[quick.url(), slow.url()]);
    configure(&work, "ethereum", &[("poll", "20ms")]);
    let node = work.serve(&[]);
    wait_until("the quick chain", || chains_in_receipt(&work) == [31337]);
    drop(node);
    work.run(&["owner", "show", "--json"]).exit(2).because("which_chain");
    work.run(&["anchor", "--chain", "base", "--json"]).exit(2).because("unknown_chain");

    // A URL that is given serves the chain that it is on, and the other keeps its own.
    work.write(".peaklog/ethereum.rpc", Workspace::dead_url());
    work.run(&["anchor"]).exit(4).says("anvil: nothing new").notes("error: ethereum: the RPC failed");
    work.run(&["anchor", "--rpc-url", slow.url()]).ok().says("anvil: nothing new").says("ethereum: anchored");
    assert_eq!(chains_in_receipt(&work), [31337, 1]);
}

#[test]
fn an_audit_is_not_proven_while_a_pinned_chain_cannot_be_asked() {
    let slow = Anvil::start();
    let quick = Anvil::with(&["--chain-id", "777"]);
    let work = deployed_on(&[slow.url(), quick.url()]);
    configure(&work, "chain-777", &[("poll", "20ms")]);
    work.run(&["anchor", "--wait", "--chain", "anvil"]).ok();
    work.run(&["export", "-o", "short"]).ok();
    work.write("b", "b");
    work.run(&["stamp", "b"]).ok();
    work.run(&["anchor", "--wait", "--chain", "chain-777"]).ok();
    work.run(&["export", "-o", "whole"]).ok();

    let chains = work.run(&["status", "--json"]).json()["chains"].take();
    let [a, b] = [0, 1].map(|at| chains[at]["log_id"].as_str().unwrap());
    let audit = |file, url: &str| {
        let rpcs = ["--rpc-url", slow.url(), "--rpc-url", url, "--finality", "latest"];
        work.run(&[&["audit", file, "--json", "--log-id", a, "--log-id", b], &rpcs[..]].concat())
    };
    audit("whole", quick.url()).ok();
    let busy = Proxy::in_front_of(&quick);
    busy.on("eth_call", |_| Answer::refusal("try again later"));
    for url in [quick.url(), busy.url(), &Workspace::dead_url(), slow.url()] {
        audit("short", url).exit(4).because("log_incomplete");
    }
}

#[test]
fn a_fallback_takes_over_from_a_dead_or_foreign_rpc() {
    let anvil = Anvil::start();
    let foreign = Anvil::with(&["--chain-id", "1"]);
    let work = deployed_on(&[anvil.url()]);
    work.write(".peaklog/anvil.rpc", [&Workspace::dead_url(), foreign.url(), anvil.url()].join("\n"));
    work.run(&["anchor", "--wait"]).ok();
    assert_eq!(foreign.rpc("eth_blockNumber", json!([])), "0x0");
    work.run(&["deploy", "--broadcast", "--rpc-url", anvil.url()]).ok();
    assert_eq!(work.read(".peaklog/anvil.rpc").lines().count(), 3, "a deploy keeps the fallbacks");
}

#[test]
fn a_fallback_takes_over_from_an_rpc_that_loses_transactions() {
    let rig = Rig::new(&[("bump_after", "200ms")]);
    rig.proxy.on(SEND, swallow);
    rig.stamp();
    let node = rig.work.serve(&["--rpc-url", rig.proxy.url(), "--rpc-url", rig.anvil.url()]);
    rig.wait_anchored(&node);
    rig.ends_provable(node);
    assert!(!rig.sent().is_empty());
}
