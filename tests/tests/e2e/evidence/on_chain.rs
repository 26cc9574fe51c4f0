//! Real receipts in the hands of contracts.

use alloy::{
    hex,
    primitives::{Address, U256},
    sol,
    sol_types::{SolCall, SolError, SolValue},
};
use peaklog_tests::{Anvil, Running, Workspace, compile, root, tools};
use serde_json::{Value, json};

use super::{proven, utf16};

sol! {
    struct Inclusion { uint64 index; uint64 size; bytes32[] path; }
    struct Direct { address creator; bytes32 origin; uint64 generation; }
    function boundStampTime(bytes32 logId, uint8 kind, bytes32 digest, bytes32 nonce, Inclusion entry, Direct direct);
    function claim(bytes32 nonce, Inclusion entry, Direct direct);
    error TooLate(uint64 time, uint64 deadline);
    error NotAnchored(bytes32 logId, uint64 size, bytes32 root);
    error AlreadySettled();
}

/// The contract to call, and the calldata.
fn calldata(work: &Workspace, args: &[&str]) -> (Address, Vec<u8>) {
    let call = work.run(&[&["calldata", "--json"], args].concat()).ok().json();
    (call["to"].as_str().unwrap().parse().unwrap(), hex::decode(call["calldata"].as_str().unwrap()).unwrap())
}

fn reverts_with<E: SolError>(outcome: Result<Value, Value>) {
    let error = outcome.unwrap_err();
    assert!(hex::decode(error["data"].as_str().unwrap()).unwrap().starts_with(&E::SELECTOR), "{error}");
}

#[test]
fn the_escrow_pays_once_for_the_agreed_file_logged_in_time() {
    let anvil = Anvil::start();
    let work = Workspace::anchored_on(&anvil);
    let time = proven(&work, "deliverable")["anchors"][0]["time"].as_u64().unwrap();
    proven(&work, "other");
    let (registry, _) = calldata(&work, &["deliverable"]);
    let agreed = boundStampTimeCall::abi_decode(&calldata(&work, &["deliverable", "--bound"]).1).unwrap();
    let other = boundStampTimeCall::abi_decode(&calldata(&work, &["other", "--bound"]).1).unwrap();
    let code = compile("contracts/examples/DeliveryEscrow.sol:DeliveryEscrow");
    let supplier = Address::repeat_byte(0x77);
    let escrow = |deadline: u64| {
        let terms = (registry, supplier, agreed.logId, U256::from(agreed.kind), agreed.digest, deadline);
        anvil.create(&[code.clone(), terms.abi_encode_params()].concat(), 1000)
    };
    let claim = |escrow, call: &boundStampTimeCall| {
        let claim = claimCall { nonce: call.nonce, entry: call.entry.clone(), direct: call.direct.clone() };
        anvil.send(Some(escrow), &claim.abi_encode(), 0)
    };
    let balance = || anvil.rpc("eth_getBalance", json!([supplier, "latest"]));

    reverts_with::<TooLate>(claim(escrow(time), &agreed));
    let in_time = escrow(time + 1);
    reverts_with::<NotAnchored>(claim(in_time, &other));
    assert_eq!(balance(), "0x0");
    let by_cast = format!(
        "cast send {in_time} 'claim(bytes32,(uint64,uint64,bytes32[]),(address,bytes32,uint64))' \
         $(peaklog calldata deliverable --args nonce,entry,direct) --unlocked --from {}",
        Anvil::ACCOUNT
    );
    work.shell(&by_cast).ok();
    assert_eq!(balance(), "0x3e8");
    reverts_with::<AlreadySettled>(claim(in_time, &agreed));

    work.run(&["calldata", "deliverable", "--args", "salt,inRun"]).exit(2).notes("it has logId, kind");
    work.write("deliverable", "changed");
    work.run(&["calldata", "--json", "deliverable"]).exit(1).because("digest_mismatch");
}

#[test]
fn a_new_stamp_is_bound_and_both_contracts_date_it() {
    let anvil = Anvil::start();
    let work = Workspace::anchored_on(&anvil);
    let mut receipt = proven(&work, "a");
    let time = receipt["anchors"][0]["time"].as_u64().unwrap();
    assert_eq!(work.run(&["verify", "--json", "a"]).ok().json()["bound"], true);
    work.run(&["prove", "a", "-o", "again.peak.json"]).ok();
    assert_eq!(work.read_json("again.peak.json")["subject"], receipt["subject"]);

    let calls = [calldata(&work, &["a"]), calldata(&work, &["a", "--bound"])];
    assert_ne!(calls[0].0, calls[1].0);
    for (to, data) in calls {
        let answer = anvil.rpc("eth_call", json!([{"to": to, "data": hex::encode_prefixed(data)}, "latest"]));
        assert_eq!(answer, format!("{time:#066x}"));
    }

    receipt["subject"].as_object_mut().unwrap().remove("nonce").unwrap();
    work.write("a.peak.json", receipt.to_string());
    assert_eq!(work.run(&["verify", "--json", "a"]).ok().json()["bound"], false);
    work.run(&["calldata", "--json", "a", "--bound"]).exit(2).because("no_calldata");
}

#[test]
fn a_run_file_is_upgraded_and_one_event_is_dated_by_the_contract() {
    let anvil = Anvil::start();
    let work = Workspace::anchored_on(&anvil);
    work.run(&["run", "open", "--id", "job"]).ok();
    work.run_with_input(
        &["run", "record", "job"],
        r#"{"kind":"llm_call","input":"Why?","private":{"who":"Ann"}}"#,
    )
    .ok();
    work.run(&["run", "seal", "job"]).ok();
    work.run(&["run", "export", "job", "-o", "job.peak.jsonl"]).ok();
    let before = work.read("job.peak.jsonl");
    work.write("job.peak.jsonl", utf16(&before.replace('\n', "\r\n\r\n")));
    work.run(&["verify", "job.peak.jsonl"]).exit(3);
    work.run(&["anchor", "--wait"]).ok();
    work.run(&["upgrade", "job.peak.jsonl"]).ok();
    assert!(work.read("job.peak.jsonl").lines().skip(1).eq(before.lines().skip(1)));
    let time = work.run(&["verify", "--json", "job.peak.jsonl"]).ok().json()["time"].as_u64().unwrap();

    work.shell("printf Why? >question; printf Ann >who").ok();
    work.run(&["prove", "--run", "job", "--seq", "1", "-o", "hidden.peak.json"]).ok();
    work.run(&["verify", "hidden.peak.json", "--input", "question"]).exit(2).notes("salt");
    work.run(&["prove", "--run", "job", "--seq", "1", "--disclose", "-o", "step.peak.json"]).ok();
    work.run(&["verify", "step.peak.json", "--input", "question", "--private", "who=who"])
        .ok()
        .hides("not shown");
    let (registry, data) = calldata(&work, &["step.peak.json"]);
    let answer =
        anvil.rpc("eth_call", json!([{"to": registry, "data": hex::encode_prefixed(data)}, "latest"]));
    assert_eq!(answer, format!("{time:#066x}"));
    let by_parts = "cast calldata 'eventTime(bytes32,bytes32,(uint64,uint64,bytes32[]),bytes32,(uint64,uint64,bytes32[]))' \
        $(peaklog calldata step.peak.json --args logId,eventLeaf,inRun,capsuleHash,entry)";
    assert_eq!(work.shell(by_parts).ok().text(), work.run(&["calldata", "step.peak.json"]).ok().text());
}

#[test]
fn the_forge_script_and_peaklog_deploy_give_one_address() {
    let by_forge = Anvil::start();
    let by_peaklog = Anvil::start();
    let work = Workspace::anchored_on(&by_peaklog);
    let registry = proven(&work, "a")["anchors"][0]["registry"].take();
    let mut forge = work.program(tools().join("forge"));
    let scratch = root().join(".tools/tests/Deploy");
    forge.current_dir(root()).args(["script", "script/Deploy.s.sol", "--broadcast", "--unlocked"]);
    forge
        .args(["--sender", Anvil::ACCOUNT, "--rpc-url", by_forge.url()])
        .env("FOUNDRY_BROADCAST", work.path("broadcast"));
    forge.env("FOUNDRY_OUT", scratch.join("out")).env("FOUNDRY_CACHE_PATH", scratch.join("cache"));
    Running::start(&mut forge, b"").finish().ok();
    for address in [registry, json!(calldata(&work, &["a", "--bound"]).0)] {
        let code = |anvil: &Anvil| anvil.rpc("eth_getCode", json!([address, "latest"]));
        assert!(code(&by_forge) != "0x" && code(&by_forge) == code(&by_peaklog));
    }
}
