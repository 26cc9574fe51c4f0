//! `deploy`, `anchor`, `serve` and `dev`, against a plain Anvil.

use peaklog_prover::Release;
use peaklog_tests::{Anvil, Workspace, wait_until};
use serde_json::{Value, json};

use super::rig::{Rig, number, wei};

fn height(anvil: &Anvil) -> u128 {
    number(&anvil.rpc("eth_blockNumber", json!([])))
}

fn stamp(work: &Workspace, name: &str) {
    work.write(name, name);
    work.run(&["stamp", name]).ok();
}

fn chain(work: &Workspace) -> Value {
    work.run(&["status", "--json"]).ok().json()["chains"][0].clone()
}

#[test]
fn deploy_shows_the_cost_first_and_does_each_thing_once() {
    let anvil = Anvil::start();
    let work = Workspace::with_log().env("ETH_RPC_URL", anvil.url());
    let costs = |plan: Value| {
        plan["transactions"].as_array().unwrap().iter().map(|one| wei(&one["cost_wei"])).collect::<Vec<_>>()
    };
    let quoted: u128 = costs(work.run(&["deploy", "--json"]).ok().json()).iter().sum();
    assert!(height(&anvil) == 0 && chain(&work).is_null());

    let balance = || number(&anvil.rpc("eth_getBalance", json!([Anvil::ACCOUNT, "latest"])));
    let before = balance();
    let paid: u128 = costs(work.run(&["deploy", "--broadcast", "--json"]).ok().json()).iter().sum();
    assert_eq!((paid, paid), (before - balance(), wei(&chain(&work)["spent_wei"])));
    assert!(quoted.abs_diff(paid) < paid / 10, "quoted {quoted}, paid {paid}");
    for contract in [Release::current(), Release::proofs()] {
        assert_ne!(anvil.rpc("eth_getCode", json!([contract.address, "latest"])), "0x");
    }

    work.run(&["deploy", "--broadcast"]).ok().says("nothing to send");
    Workspace::anchored_on(&anvil);
    assert_eq!(height(&anvil), 4, "a second log shares the contracts");
}

#[test]
fn deploy_that_was_killed_is_finished_by_running_it_again() {
    let anvil = Anvil::with(&["--no-mining"]);
    let work = Workspace::with_log().env("ETH_RPC_URL", anvil.url());
    let first = work.spawn(&["deploy", "--broadcast"]);
    wait_until("a transaction", || anvil.rpc("txpool_status", json!([]))["pending"] == "0x1");
    drop(first);
    let mut second = work.spawn(&["deploy", "--broadcast"]);
    wait_until("the end", || {
        anvil.mine(1);
        !second.is_running()
    });
    second.finish().ok();
    assert_eq!(anvil.rpc("eth_getTransactionCount", json!([Anvil::ACCOUNT, "latest"])), "0x3");
}

#[test]
fn anchor_skips_when_nothing_is_new_and_counts_a_grown_run() {
    let anvil = Anvil::start();
    let work = Workspace::anchored_on(&anvil).without_env("ETH_RPC_URL");
    work.run(&["anchor"]).ok().says("nothing to anchor");
    work.run(&["run", "open", "--id", "job"]).ok();
    work.run(&["anchor"]).ok().says("anchored 2 entries");
    work.run(&["anchor", "--wait"]).ok().says("nothing new");
    assert_eq!(height(&anvil), 4);

    let record = || work.run_with_input(&["run", "record", "job"], r#"{"kind": "tool_call"}"#).ok();
    record();
    work.run(&["anchor"]).ok().says("anchored 3 entries");
    let _node = work.serve(&[]);
    record();
    wait_until("the run's anchor", || chain(&work)["final_size"] == 4);
}

#[test]
fn anchor_returns_when_mined_and_with_wait_when_final() {
    let rig = Rig::new(&[]);
    rig.stamp();
    rig.automine(false);
    rig.work
        .run(&["anchor", "--timeout", "1ms", "--json"])
        .exit(3)
        .because("not_anchored")
        .notes("waiting for 0x");
    rig.anvil.mine(1);
    assert_eq!(rig.work.run(&["anchor", "--json"]).ok().json()["chains"][0]["anchor"]["final"], false);
    let mut waiting = rig.work.spawn(&["anchor", "--wait"]);
    rig.wait_calls("eth_chainId", 3);
    assert!(waiting.is_running());
    rig.anvil.mine(3);
    waiting.finish().ok().says("(final)").notes("anvil: mined; waiting for the chain to finalize");
    rig.work.run(&["upgrade", "1.peak.json"]).ok();
    rig.verify("1").ok();
    assert_eq!(rig.sent().len(), 1);
}

#[test]
fn serve_anchors_by_number_or_when_asked_and_not_before() {
    let anvil = Anvil::start();
    let work = Workspace::anchored_on(&anvil);
    let mut node = work.serve(&["--interval", "1h", "--max-waiting", "3"]);
    node.process.wait_for_line("anchoring");
    ["a", "b", "c"].iter().for_each(|name| stamp(&work, name));
    wait_until("an anchor", || chain(&work)["final_size"] == 4);
    stamp(&work, "d");
    // The node does the sending, so a wallet that cannot be opened does not matter.
    work.run(&["anchor", "--wait", "--keystore", "missing"]).ok().says("anchored 5 entries");
    assert_eq!(height(&anvil), 5);
    node.process.signal("INT");
    node.process.finish().ok();
}

#[test]
fn two_nodes_and_many_anchors_on_one_log_do_not_collide() {
    let rig = Rig::new(&[]);
    let first = rig.serve();
    let second = rig.serve();
    let anchors: Vec<_> = (0..4).map(|_| (rig.stamp(), rig.work.spawn(&["anchor"])).1).collect();
    anchors.into_iter().for_each(|anchor| drop(anchor.finish().ok()));
    drop(first);
    rig.stamp();
    rig.ends_provable(second);
    assert_eq!(rig.sent().len(), rig.anchors().len());
}

#[test]
fn serve_starts_without_a_chain_and_takes_one_up() {
    let anvil = Anvil::start();
    let work = Workspace::with_log().env("ETH_RPC_URL", anvil.url());
    let node = work.serve(&[]);
    node.get("/v1/health", "").status(200);
    work.run(&["deploy", "--broadcast"]).ok();
    work.write("a", "a");
    work.run(&["stamp", "--wait", "a"]).ok();
    work.run(&["verify", "a"]).ok();
}

#[test]
fn dev_prints_what_to_export_and_keeps_its_chain() {
    let work = Workspace::empty();
    for round in ["first", "second"] {
        let mut dev = work.spawn(&["dev", "--listen", "127.0.0.1:0", "--anvil-port", "0"]);
        dev.wait_for_line("listening on");
        work.write(round, round);
        let script = format!("{}\npeaklog stamp --wait {round}\npeaklog verify first", dev.so_far().stdout);
        let rpc = dev.wait_for_line("ETH_RPC_URL=http://");
        let outcome = work.shell(&script);
        dev.stop().ok();
        outcome.ok().says("proven");
        assert!(std::net::TcpStream::connect(rpc).is_err(), "Anvil was left running");
    }
    work.env("PATH", "")
        .run(&["dev", "--listen", "127.0.0.1:0", "--anvil-port", "0"])
        .exit(2)
        .notes("anvil is not on PATH");
}
