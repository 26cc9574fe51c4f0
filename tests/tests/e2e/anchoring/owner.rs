//! The owner's commands, and the way on after a stolen key.

use peaklog_prover::{Hash, Release, tree::Merkle};
use peaklog_tests::{Anvil, Outcome, Workspace, proxy::Answer, wait_until};
use serde_json::{Value, json};

use super::rig::{OTHER, OTHER_KEY, RECEIPT, Rig, configure};

fn as_other(work: &Workspace, args: &[&str]) -> Outcome {
    work.run_with_env(args, &[("PEAKLOG_PRIVATE_KEY", OTHER_KEY)])
}

fn roles(work: &Workspace) -> Value {
    work.run(&["owner", "show", "--json"]).ok().json()
}

fn stamp(work: &Workspace, name: &str) {
    work.write(name, name);
    work.run(&["stamp", name]).ok();
}

/// Makes the calls that `--calldata` printed, as a multisig would.
fn execute(anvil: &Anvil, printed: Outcome) {
    for call in printed.ok().json()["transactions"].as_array().unwrap() {
        let hash = anvil.rpc(
            "eth_sendTransaction",
            json!([{"from": call["from"], "to": call["to"], "data": call["data"]}]),
        );
        wait_until("success", || anvil.rpc(RECEIPT, json!([hash]))["status"] == "0x1");
    }
}

#[test]
fn the_writer_key_used_to_anchor_junk() {
    let rig = Rig::new(&[]);
    rig.stamp();
    let node = rig.serve();
    let old = rig.finalize(&node)["log_id"].as_str().unwrap().to_owned();
    let first_time = rig.anchors()[&2];
    let root: Hash = node.get("/v1/checkpoint", "").json()["root"].as_str().unwrap().parse().unwrap();
    let junk = Hash::from(alloy::primitives::keccak256("junk"));
    let call = format!(
        "cast calldata 'anchor(bytes32,uint64,bytes32,bytes32[])' {old} 3 {} '[{junk}]'",
        Merkle::KECCAK.node(&root, &junk)
    );
    rig.send_as_writer(&Release::current().address.to_string(), &rig.work.shell(&call).ok().text());

    let hint = rig.alarm(&node, "log_forked")["hint"].as_str().unwrap().to_owned();
    assert!(hint.contains("restore the missing entries") && hint.contains("next-generation"));
    rig.stamp();
    rig.stamp();
    rig.work.run(&["anchor", "--json"]).exit(1).because("log_forked");
    assert_eq!(rig.sent().len(), 1, "a log that disagrees spends no gas");

    rig.proxy.on("*", |_| Answer::Cut);
    rig.raised(&node, "warnings", "chain_unreachable");
    rig.alarm(&node, "log_forked");
    rig.proxy.clear_rules();

    // The running node takes up the new generation by itself.
    rig.work.run(&["owner", "next-generation", "--broadcast"]).ok().says("retire generation 0");
    let status = rig.finalize(&node);
    assert!(status["generation"] == 1 && status["log_id"] != old);
    node.get("/v1/health", "").status(200);
    for file in ["1", "2", "3"] {
        rig.work.run(&["upgrade", &format!("{file}.peak.json")]).ok();
        assert_eq!(rig.verify(file).ok().json()["time"] == first_time, file == "1");
    }
}

#[test]
fn an_anchor_of_the_last_generation_still_becomes_final() {
    let rig = Rig::with_epochs_of(3, &[]);
    rig.stamp();
    rig.work.run(&["anchor"]).ok().says("not final yet");
    rig.work.run(&["owner", "next-generation", "--broadcast"]).ok();
    rig.finalize(&rig.serve());
    rig.work.run(&["upgrade", "1.peak.json"]).ok();
    assert_eq!(rig.work.read_json("1.peak.json")["anchors"].as_array().unwrap().len(), 2);
}

#[test]
fn old_settings_do_not_undo_a_new_generation_but_a_slip_can_be_mended() {
    let rig = Rig::new(&[]);
    rig.work.run(&["owner", "next-generation", "--broadcast"]).ok();
    configure(&rig.work, "anvil", &[("generation", "0")]);
    rig.stamp();
    let node = rig.serve();
    assert_eq!(rig.finalize(&node)["generation"], 1);

    configure(&rig.work, "anvil", &[("generation", "7")]);
    rig.alarm(&node, "not_registered");
    configure(&rig.work, "anvil", &[("generation", "1")]);
    rig.stamp();
    assert_eq!(rig.finalize(&node)["generation"], 1);
}

#[test]
fn the_owner_changes_the_writer_hands_over_and_retires() {
    let anvil = Anvil::start();
    let work = Workspace::anchored_on(&anvil);
    stamp(&work, "a");
    work.run(&["owner", "set-writer", OTHER]).ok().says("would make").notes("--broadcast");
    assert_eq!(roles(&work)["writer"], Anvil::ACCOUNT);
    as_other(&work, &["owner", "set-writer", OTHER, "--broadcast"]).exit(2).notes("the owner is");
    work.run(&["owner", "set-writer", OTHER, "--broadcast"]).ok();
    work.run(&["anchor", "--json"]).exit(2).because("not_writer");
    as_other(&work, &["anchor"]).ok();

    as_other(&work, &["owner", "accept", "--broadcast"]).exit(2).notes("has not been offered");
    work.run(&["owner", "transfer", OTHER, "--broadcast"]).ok();
    assert_eq!(roles(&work)["pending_owner"], OTHER);
    as_other(&work, &["owner", "accept", "--broadcast"]).ok();
    assert_eq!(roles(&work)["owner"], OTHER);

    let successor = format!("0x{}", "5a".repeat(32));
    as_other(&work, &["owner", "retire", "--successor", &successor, "--broadcast"]).ok();
    assert_eq!(roles(&work)["successor"], successor);
    stamp(&work, "b");
    as_other(&work, &["anchor", "--json"]).exit(2).because("log_retired");
    work.run(&["upgrade", "a.peak.json"]).ok();
    work.run(&["verify", "a"]).ok();
}

#[test]
fn a_multisig_does_it_all_from_calldata() {
    let anvil = Anvil::start();
    let work = Workspace::with_log().env("ETH_RPC_URL", anvil.url());
    work.run(&["deploy", "--broadcast", "--owner", OTHER, "--writer", OTHER]).ok();
    // No wallet is opened, so a missing one does not matter.
    configure(&work, "anvil", &[("keystore", "missing")]);
    execute(&anvil, work.run(&["owner", "set-writer", Anvil::ACCOUNT, "--calldata", "--json"]));
    let before = roles(&work);
    assert_eq!(before["writer"], Anvil::ACCOUNT);

    work.run(&["owner", "next-generation", "--calldata"])
        .ok()
        .notes(&format!("--creator {OTHER} --generation 1"));
    execute(&anvil, work.run(&["owner", "next-generation", "--calldata", "--json"]));
    let retired = roles(&work);
    work.write(
        ".peaklog/peaklog.toml",
        work.read(".peaklog/peaklog.toml").replace("keystore =", "# keystore ="),
    );
    work.run(&["deploy", "--creator", OTHER, "--generation", "1", "--broadcast"])
        .ok()
        .says("nothing to send");
    assert!(retired["retired"] == true && retired["successor"] == roles(&work)["log_id"]);
    assert!(work.read(".peaklog/peaklog.toml").contains("# keystore"), "comments are kept");
    stamp(&work, "a");
    work.run(&["anchor"]).ok();
}
