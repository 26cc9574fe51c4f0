//! The whole job on nodes that share no code with Anvil's RPC, with nothing in between that alters a call.

use peaklog_prover::{Evidence, Release};
use peaklog_tests::{Anvil, OtherNode, Workspace, wait_until};
use serde_json::{Value, json};

use super::rig::{BLOCK, KEY, OTHER, OTHER_KEY, RECEIPT, configure, number, wei};

/// The gas that each transaction took, by its receipt.
#[derive(Debug)]
struct Gas {
    registry: u128,
    proofs: u128,
    create_log: u128,
    first_anchor: u128,
    /// Whether `status` gave as spent exactly what the wallet lost.
    is_accounted_for: bool,
}

fn gas_used(node: &OtherNode, hash: &Value) -> u128 {
    number(&node.rpc(RECEIPT, json!([hash]))["gasUsed"])
}

#[track_caller]
fn assert_near(quoted: &Value, real: u128) {
    let quoted = u128::from(quoted.as_u64().unwrap());
    assert!(quoted.abs_diff(real) < real / 10, "quoted {quoted} gas, used {real}");
}

/// Deploys, anchors, and verifies with and without the node. `mine` makes the chain go on.
fn whole_job(node: &OtherNode, mine: impl Fn()) -> Gas {
    let new_log = || Workspace::with_log().env("ETH_RPC_URL", node.url()).env("PEAKLOG_PRIVATE_KEY", KEY);
    let work = new_log();
    let balance = || number(&node.rpc("eth_getBalance", json!([Anvil::ACCOUNT, "latest"])));
    let balance_at_first = balance();
    let quoted = work.run(&["deploy", "--json"]).ok().json();
    for check in quoted["anchoring"]["checks"].as_array().unwrap() {
        assert_eq!(check["outcome"], "passed", "{check}");
    }
    let deployed = work.run(&["deploy", "--broadcast", "--chain", "other", "--json"]).ok().json();
    let [registry, proofs, create_log] =
        [0, 1, 2].map(|at| gas_used(node, &deployed["transactions"][at]["hash"]));
    assert_near(&quoted["transactions"][0]["gas"], registry);
    assert_near(&quoted["transactions"][2]["gas"], create_log);
    configure(&work, "other", &[("poll", "100ms"), ("resend_after", "100ms")]);

    work.write("a", "a");
    work.run(&["stamp", "a"]).ok();
    work.run(&["anchor"]).ok().says("anchored 2 entries").hides("warning");
    let mut waiting = work.spawn(&["anchor", "--wait"]);
    wait_until("finality", || {
        mine();
        !waiting.is_running()
    });
    waiting.finish().ok().says("(final)");
    wait_until("final evidence", || {
        mine();
        work.run(&["upgrade", "a.peak.json"]).ok();
        !work.read_json("a.peak.json")["anchors"][0]["evidence"].is_null()
    });
    let time = work.run(&["verify", "a", "--json"]).ok().json()["time"].take();
    work.run(&["check"]).ok();
    let status = work.run(&["status", "--json"]).ok().json();
    let is_accounted_for = wei(&status["chains"][0]["spent_wei"]) == balance_at_first - balance();

    let mut receipt = work.read_json("a.peak.json");
    let evidence: Evidence = serde_json::from_value(receipt["anchors"][0]["evidence"].take()).unwrap();
    let height = evidence.block().unwrap().number;
    assert!(u128::from(height) <= number(&node.rpc(BLOCK, json!(["finalized", false]))["number"]));
    let block = node.rpc(BLOCK, json!([format!("{height:#x}"), false]));
    let chain_id = deployed["chain_id"].to_string();
    let offline =
        ["verify", "a", "--json", "--chain-id", &chain_id, "--block-hash", block["hash"].as_str().unwrap()];
    assert_eq!(
        work.run_with_env(&offline, &[("ETH_RPC_URL", &Workspace::dead_url())]).ok().json()["time"],
        time
    );

    // Each of these makes the registry revert, which every node reports in its own way.
    receipt["anchors"][0].as_object_mut().unwrap().remove("evidence");
    receipt["anchors"][0]["creator"] = json!(OTHER);
    work.write("a.peak.json", receipt.to_string());
    work.run(&["verify", "a", "--json"]).exit(1).because("anchor_mismatch");
    work.run(&["owner", "transfer", OTHER, "--broadcast"]).ok();
    work.run(&["owner", "transfer", "0x0000000000000000000000000000000000000000", "--broadcast"]).ok();
    let stranger = [("PEAKLOG_PRIVATE_KEY", OTHER_KEY)];
    work.run_with_env(&["owner", "accept"], &stranger).exit(2).notes("has not been offered");
    assert_eq!(new_log().run(&["deploy", "--json"]).ok().json()["transactions"].as_array().unwrap().len(), 1);

    let topic = alloy::primitives::keccak256("Anchored(bytes32,uint64,bytes32)");
    let filter = json!([{"fromBlock": "0x0", "address": Release::current().address, "topics": [topic]}]);
    let first_anchor = gas_used(node, &node.rpc("eth_getLogs", filter)[0]["transactionHash"]);
    // The quote is for a large log, whose proof has 19 more hashes.
    assert_near(&quoted["anchoring"]["anchor_gas"], first_anchor + 10_000);
    let gas = Gas { registry, proofs, create_log, first_anchor, is_accounted_for };
    println!("{gas:?}, and {} quoted for an anchor", quoted["anchoring"]["anchor_gas"]);
    gas
}

/// Hardhat calls its newest block final, so an anchor waits until the test mines the next.
fn on_hardhat(network: &str) -> Option<Gas> {
    let node = OtherNode::start(network)?;
    let gas = whole_job(&node, || drop(node.rpc("evm_mine", json!([]))));
    assert!(gas.is_accounted_for);
    Some(gas)
}

/// `docs/reference/contracts.md` gives these figures, in thousands.
#[track_caller]
fn assert_documented(gas: &Gas, thousands: [u128; 4]) {
    let measured = [gas.registry, gas.proofs, gas.create_log, gas.first_anchor];
    assert!(
        measured.iter().zip(thousands).all(|(gas, stated)| gas.abs_diff(stated * 1_000) < 1_000),
        "{gas:?}"
    );
}

#[test]
fn hardhat() {
    let Some(gas) = on_hardhat("hardhat") else { return };
    assert_documented(&gas, [1_614, 1_181, 107, 59]);
}

#[test]
fn hardhat_under_the_rules_of_amsterdam() {
    let Some(gas) = on_hardhat("amsterdam") else { return };
    assert_documented(&gas, [11_453, 8_331, 349, 140]);
}

#[test]
fn hardhat_as_an_op_stack_chain() {
    on_hardhat("op");
}

#[test]
fn ethereumjs_with_finality_that_lags() {
    let Some(node) = OtherNode::start("ethereumjs") else { return };
    // Its receipts leave the base fee out of `effectiveGasPrice`, so they cannot give what was spent.
    whole_job(&node, || {});
    let [finalized, latest] =
        ["finalized", "latest"].map(|tag| number(&node.rpc(BLOCK, json!([tag, false]))["number"]));
    assert!(0 < finalized && finalized + 6 <= latest);
}
