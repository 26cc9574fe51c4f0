//! Receipts that verify with no network.

use std::fs;

use peaklog_prover::{Evidence, HexBytes};
use peaklog_tests::{Workspace, proxy::Answer, public_vectors, wait_for};
use serde_json::{Value, json};

use super::rig::{BLOCK, Rig};

const PROOF: &str = "eth_getProof";

/// Verifies file 1 offline, with the hash that Anvil has at the height that the receipt names.
fn verifies_offline(rig: &Rig) {
    let evidence: Evidence = wait_for("evidence", || {
        rig.anvil.mine(1);
        rig.work.run(&["upgrade", "1.peak.json"]);
        serde_json::from_value(rig.work.read_json("1.peak.json")["anchors"][0]["evidence"].clone()).ok()
    });
    let height = evidence.block().unwrap().number;
    let hash =
        rig.anvil.rpc(BLOCK, json!([format!("{height:#x}"), false]))["hash"].as_str().unwrap().to_owned();
    rig.work.run(&["info", "1.peak.json"]).ok().says(&format!("block {height}")).hides(&hash);
    let other = format!("0x{:064}", 1);
    rig.work.run(&["verify", "1", "--chain-id", "31337", "--block-hash", &other]).exit(4).hides(&hash);
    let offline = ["verify", "1", "--json", "--chain-id", "31337", "--block-hash", &hash];
    let verdict = rig.work.run_with_env(&offline, &[("ETH_RPC_URL", &Workspace::dead_url())]).ok().json();
    assert_eq!(verdict["time"], rig.anchors()[&2]);
}

#[test]
fn evidence_is_taken_early_and_given_out_once_final() {
    let rig = Rig::new(&[]);
    rig.stamp();
    rig.work.run(&["anchor"]).ok().says("not final yet");
    rig.work.run(&["upgrade", "1.peak.json"]).exit(3);
    rig.proxy.on(PROOF, |_| Answer::refusal("distance to target block exceeds maximum proof window"));
    let _node = rig.serve();
    verifies_offline(&rig);
}

/// Plays a node that proves only its newest block, on a chain that makes a block or two during every round
/// trip. That is five blocks a second, seen over a round trip of 250 ms.
#[test]
fn every_anchor_gets_evidence_on_a_chain_that_outruns_each_request() {
    let rig = Rig::with_epochs_of(8, &[]);
    let anvil_url = rig.anvil.url().to_owned();
    let client = peaklog_tests::http();
    let ask = move |method: &str, params: Value| -> Value {
        let request = json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params});
        client.post(&anvil_url).json(&request).send().unwrap().json().unwrap()
    };
    rig.proxy.on("*", move |call| {
        // Each block gets a state of its own, as on a chain with traffic.
        let height = ask("eth_blockNumber", json!([]))["result"].take();
        ask("anvil_setStorageAt", json!([super::rig::OTHER, height, format!("0x{:064x}", 1)]));
        ask("anvil_mine", json!([1, 1]));
        if call.method == PROOF && call.params[2] != "latest" {
            return Answer::refusal("distance to target block exceeds maximum proof window");
        }
        call.forward()
    });
    for _ in 0..2 {
        rig.stamp();
        let anchored = rig.work.run(&["anchor", "--json"]).ok().json();
        assert_eq!(anchored["chains"][0]["anchor"]["no_evidence"], Value::Null);
    }
    rig.proxy.clear_rules();
    rig.proxy.on(PROOF, |_| Answer::Cut);
    rig.anvil.mine(20);
    verifies_offline(&rig);
}

#[test]
fn evidence_from_a_block_that_was_undone_is_taken_again() {
    let rig = Rig::with_epochs_of(2, &[]);
    rig.proxy.on(PROOF, |_| Answer::Cut);
    rig.stamp();
    rig.work.run(&["anchor"]).ok();
    rig.proxy.clear_rules();
    rig.anvil.mine(1);
    super::rig::configure(&rig.work, "anvil", &[("bump_after", "1ms")]);
    assert_eq!(rig.work.run(&["status", "--json"]).ok().json()["chains"][0]["warnings"], json!([]));
    rig.anvil.rpc("anvil_rollback", json!([1]));
    rig.send_as_writer(super::rig::OTHER, "0x");
    let _node = rig.serve();
    verifies_offline(&rig);
}

#[test]
fn an_rpc_without_proofs_still_anchors_and_warns() {
    let rig = Rig::new(&[("bump_after", "1s")]);
    rig.proxy.on(PROOF, |_| Answer::Error(json!({"code": -32601, "message": "method not found"})));
    rig.stamp();
    rig.work.run(&["anchor", "--timeout", "2m"]).ok().notes("warning: anvil: no offline evidence");
    let node = rig.serve();
    let metrics = node.get("/metrics", &rig.token).status(200).body;
    assert!(metrics.contains(r#"peaklog_warning{chain="anvil",code="no_evidence"} 1.0"#), "{metrics}");
    let status = rig.ends_provable(node);
    assert_eq!(status["warnings"][0]["code"], "no_evidence");
    assert_eq!(rig.work.read_json("1.peak.json")["anchors"][0].get("evidence"), None);

    rig.proxy.clear_rules();
    let _node = rig.serve();
    verifies_offline(&rig);
}

#[test]
fn a_false_proof_or_header_never_reaches_a_receipt() {
    let rig = Rig::new(&[("bump_after", "1ms")]);
    rig.proxy.on(PROOF, |call| {
        call.forward().edited(|proof| drop(proof["accountProof"].as_array_mut().unwrap().remove(0)))
    });
    rig.stamp();
    rig.work.run(&["anchor", "--timeout", "2m"]).ok().notes("does not prove");
    rig.proxy.clear_rules();
    rig.proxy.on(BLOCK, |call| call.forward().edited(|block| block["gasLimit"] = json!("0x1")));
    rig.work.run(&["anchor", "--timeout", "2m"]).ok().notes("does not give the hash");
    rig.ends_provable(rig.serve());
    assert_eq!(rig.work.read_json("1.peak.json")["anchors"][0].get("evidence"), None);
}

#[test]
fn the_proof_code_passes_real_mainnet_data() {
    let Some(folder) = public_vectors("eth-mainnet-helios") else { return };
    let read = |name| serde_json::from_slice::<Value>(&fs::read(folder.join(name)).unwrap()).unwrap();
    let block = read("block.json");
    let proof = read("proof.json");
    fn field<T: serde::de::DeserializeOwned>(value: &Value) -> T {
        serde_json::from_value(value.clone()).unwrap()
    }
    let stored = &proof["storageProof"][0];
    let evidence = Evidence {
        header: HexBytes(alloy::rlp::encode(field::<alloy::consensus::Header>(&block))),
        account_proof: field(&proof["accountProof"]),
        storage_proof: field(&stored["proof"]),
    };
    let header = evidence.block().unwrap();
    assert_eq!((header.hash, header.number, header.time), (field(&block["hash"]), 0x14e8d38, 0x67be0db3));
    let follow = |evidence: &Evidence| evidence.slot(field(&proof["address"]), field(&stored["key"]));
    let slot = follow(&evidence).unwrap();
    assert_eq!((slot.value, slot.code_hash), (field(&stored["value"]), field(&proof["codeHash"])));

    for at in 0..evidence.account_proof.len() + evidence.storage_proof.len() {
        let mut damaged = evidence.clone();
        let node = damaged.account_proof.iter_mut().chain(&mut damaged.storage_proof).nth(at).unwrap();
        *node.0.last_mut().unwrap() ^= 1;
        assert!(follow(&damaged).is_err(), "accepted with node {at} damaged");
    }
    assert!(evidence.slot(field(&proof["address"]), peaklog_prover::Hash::ZERO).is_err());
}
