//! A true time is proven, and a false one never.

use std::fs;

use alloy::primitives::U256;
use peaklog_prover::{Receipt, Release};
use peaklog_tests::{Anvil, Outcome, Workspace};
use serde_json::{Value, json};

use super::{origin, proven};

/// Verifies `a` against a copy of its receipt with one edit.
fn verify_edited(work: &Workspace, flags: &[&str], edit: impl FnOnce(&mut Value)) -> Outcome {
    let mut receipt = work.read_json("a.peak.json");
    edit(&mut receipt);
    work.write("edited.peak.json", receipt.to_string());
    let outcome = work.run(&[&["verify", "--json", "a", "--receipt", "edited.peak.json"], flags].concat());
    assert_eq!(outcome.json()["time"].is_null(), outcome.code != Some(0), "{outcome}");
    outcome
}

fn block(work: &Workspace) -> Value {
    work.run(&["info", "--json", "a"]).ok().json()["anchors"][0]["block"].take()
}

#[test]
fn a_receipt_outlives_later_anchors_its_log_and_the_rpc() {
    let anvil = Anvil::start();
    let work = Workspace::anchored_on(&anvil);
    let time = proven(&work, "a")["anchors"][0]["time"].take();
    anvil.mine(5);
    assert!(proven(&work, "b")["anchors"][0]["time"].as_u64() > time.as_u64());
    work.run(&["upgrade", "a"]).ok().says("unchanged");
    fs::remove_dir_all(work.path(".peaklog")).unwrap();
    let report = work.run(&["verify", "--json", "a"]).ok().json();
    assert_eq!((&report["verdict"], &report["time"]), (&json!("proven"), &time));

    let number = format!("{:#x}", block(&work)["number"].as_u64().unwrap());
    let hash = anvil.rpc("eth_getBlockByNumber", json!([number, false]))["hash"].take();
    let work = work.env("ETH_RPC_URL", Workspace::dead_url());
    work.run(&["verify", "--json", "a"]).exit(4).because("chain_unreachable");
    let offline =
        |chain, hash| work.run(&["verify", "--json", "a", "--chain-id", chain, "--block-hash", hash]);
    assert_eq!(offline("31337", hash.as_str().unwrap()).ok().json()["time"], time);
    offline("1", hash.as_str().unwrap()).exit(4).because("no_chain");
    offline("31337", &"11".repeat(32)).exit(4).because("no_chain");
}

#[test]
fn an_edited_time_or_a_borrowed_anchor_is_invalid() {
    let anvil = Anvil::start();
    let work = Workspace::anchored_on(&anvil);
    let other = Workspace::anchored_on(&anvil);
    let theirs = proven(&other, "a")["anchors"].take();
    anvil.mine(5);
    let time = proven(&work, "a")["anchors"][0]["time"].as_u64().unwrap();
    let hash = block(&work)["hash"].take();
    for flags in [&[][..], &["--chain-id", "31337", "--block-hash", hash.as_str().unwrap()]] {
        verify_edited(&work, flags, |_| {}).ok();
        for (field, value) in [("time", time - 1), ("time", time + 1), ("time", 0), ("generation", 1)] {
            verify_edited(&work, flags, |receipt| receipt["anchors"][0][field] = value.into())
                .exit(1)
                .because("anchor_mismatch");
        }
        verify_edited(&work, flags, |receipt| receipt["anchors"] = theirs.clone())
            .exit(1)
            .because("inclusion_invalid");
    }
    // A false anchor beside a true one must not go unnoticed.
    let add_earlier = |receipt: &mut Value| {
        let mut earlier = receipt["anchors"][0].clone();
        earlier["time"] = theirs[0]["time"].clone();
        receipt["anchors"].as_array_mut().unwrap().push(earlier);
    };
    verify_edited(&work, &[], add_earlier).exit(1).because("anchor_mismatch");

    let their_log = other.run(&["info", "--json", "a"]).json()["anchors"][0]["log_id"].take();
    verify_edited(&work, &["--log-id", their_log.as_str().unwrap()], |_| {}).exit(3).because("not_anchored");
    verify_edited(&work, &["--origin", &origin(&other, "a")], |_| {}).exit(1).because("signature_invalid");
    verify_edited(&work, &["--origin", &origin(&work, "a")[2..].to_uppercase()], |_| {})
        .ok()
        .hides("keeps this log");
}

#[test]
fn another_chain_cannot_stand_in() {
    let anvil = Anvil::start();
    let mainnet = Anvil::with(&["--chain-id", "1", "--slots-in-an-epoch", "0"]);
    let work = Workspace::anchored_on(&anvil);
    let time = proven(&work, "a")["anchors"][0]["time"].as_u64().unwrap();
    mainnet.rpc("evm_mine", json!([time + 1000]));
    let claim_mainnet = |receipt: &mut Value| receipt["anchors"][0]["chain_id"] = 1.into();
    verify_edited(&work, &[], claim_mainnet).exit(4).because("no_chain");
    verify_edited(&work, &["--rpc-url", mainnet.url()], claim_mainnet).exit(1).because("anchor_mismatch");
    verify_edited(&work, &["--rpc-url", mainnet.url()], |_| {}).exit(4).because("no_chain");
    verify_edited(&work, &["--rpc-url", mainnet.url(), "--rpc-url", anvil.url()], |_| {}).ok();
    let hash = block(&work)["hash"].take();
    let offline = ["--chain-id", "1", "--block-hash", hash.as_str().unwrap()];
    verify_edited(&work, &offline, claim_mainnet).exit(1).because("anchor_mismatch");
}

#[test]
fn the_registrys_code_at_another_address_earns_no_trust() {
    let anvil = Anvil::start();
    let work = Workspace::anchored_on(&anvil);
    proven(&work, "a");
    let copy = format!("0x{}", "66".repeat(20));
    let false_time = 1_000_000_000;
    let mut receipt = Receipt::parse(work.read("a.peak.json").as_bytes()).unwrap();
    let anchor = &mut receipt.anchors[0].anchor;
    anchor.registry = copy.parse().unwrap();
    anchor.time = false_time;
    anchor.evidence = None;
    let slot = anchor.registration().slot(receipt.keys.origin(), anchor.tree());
    anvil.rpc(
        "anvil_setCode",
        json!([copy, anvil.rpc("eth_getCode", json!([Release::current().address, "latest"]))]),
    );
    anvil.rpc("anvil_setStorageAt", json!([copy, slot, format!("{:#066x}", U256::from(false_time))]));
    work.write("a.peak.json", receipt.to_file());

    verify_edited(&work, &[], |_| {}).exit(4).because("untrusted_registry");
    work.run(&["calldata", "a"]).ok().notes("not a released registry");
    // The forgery is complete: only the address stood in its way.
    assert_eq!(verify_edited(&work, &["--registry", &copy], |_| {}).ok().json()["time"], false_time);
}

#[test]
fn an_anchor_is_pending_until_final_and_then_found_with_no_node_running() {
    let anvil = Anvil::with(&["--slots-in-an-epoch", "2"]);
    let work = Workspace::with_log().env("ETH_RPC_URL", anvil.url());
    work.run(&["deploy", "--broadcast", "--finality", "finalized"]).ok();
    work.write("a", "a");
    work.run(&["stamp", "--json", "--wait", "--timeout", "1ms", "a"]).exit(3).because("not_anchored");
    work.run(&["anchor"]).ok();
    work.run(&["upgrade", "--json", "a"]).exit(3).because("not_anchored");
    work.run(&["calldata", "a"]).exit(3).notes("upgrade");
    anvil.mine(8);
    work.run(&["upgrade", "a"]).ok().says("upgraded");
    work.run(&["verify", "a", "--finality", "finalized"]).ok().says("(Anvil, final)");

    let future = |receipt: &mut Value| receipt["anchors"][0]["time"] = 9_000_000_000_u64.into();
    verify_edited(&work, &["--finality", "finalized"], future).exit(3).because("not_final");
}

#[test]
fn the_gravest_gap_comes_first_and_json_keeps_them_all() {
    let anvil = Anvil::start();
    let work = Workspace::anchored_on(&anvil);
    proven(&work, "a");
    fs::remove_file(work.path("a")).unwrap();

    let said = work.run(&["verify", "a.peak.json"]).ok().stdout;
    let starts =
        ["proven:", "not checked: Anvil", "not checked: any file", "not checked: who keeps", "as usual,"];
    assert_eq!(said.lines().count(), starts.len(), "{said}");
    assert!(said.lines().zip(starts).all(|(line, start)| line.starts_with(start)), "{said}");

    let report = work.run(&["verify", "--json", "a.peak.json"]).ok().json();
    assert_eq!(report["not_checked"].as_array().unwrap().len(), 7);
}
