//! Whether a history is whole.

use std::fs;

use peaklog_tests::{Anvil, Outcome, Workspace, binary, only_on_sqlite, root};
use serde_json::{Value, json};

use crate::recorder::{origin, record, start};

fn sealed_run(work: &Workspace, id: &str) {
    start(work, id, &[], &[json!({"kind": "step", "note": "EVENT-TEXT"})]);
    work.run(&["run", "seal", id]).ok();
}

fn export(work: &Workspace) {
    let _ = fs::remove_dir_all(work.path("runs"));
    work.run(&["export", "-o", "log.peaklog.jsonl", "--runs", "runs", "--force"]).ok();
}

fn audit(work: &Workspace, flags: &[&str]) -> Outcome {
    work.run(&[&["audit", "log.peaklog.jsonl", "--json"], flags].concat())
}

fn log_id(work: &Workspace) -> String {
    work.run(&["status", "--json"]).json()["chains"][0]["log_id"].as_str().unwrap().into()
}

#[test]
fn a_whole_history_is_proven_and_a_withheld_or_stale_run_is_named() {
    let anvil = Anvil::start();
    let work = Workspace::anchored_on(&anvil);
    sealed_run(&work, "a");
    start(&work, "b", &[], &[]);
    work.run(&["run", "export", "b", "-o", "stale"]).ok();
    record(&work, "b", &[json!({"kind": "step"})]);
    work.run(&["anchor", "--wait"]).ok();
    export(&work);
    let report = audit(&work, &["--runs", "runs", "--log-id", &log_id(&work)]).ok().json();
    assert_eq!(
        (&report["verdict"], &report["runs"], &report["open_runs"]),
        (&json!("proven"), &json!(2), &json!(["b"]))
    );

    work.run(&["run", "seal", "b"]).ok();
    work.run(&["run", "export", "b", "-o", "runs/b.peak.jsonl", "--force"]).ok();
    audit(&work, &["--runs", "runs"]).ok();
    fs::remove_file(work.path("runs/b.old1.peak.jsonl")).unwrap();
    fs::rename(work.path("stale"), work.path("runs/b.peak.jsonl")).unwrap();
    fs::remove_file(work.path("runs/a.peak.jsonl")).unwrap();
    assert_eq!(
        audit(&work, &["--runs", "runs"]).exit(1).because("run_missing").json()["missing_runs"],
        json!(["a", "b"])
    );
}

#[test]
fn a_key_holder_cannot_drop_a_run_or_stop_short_after_it_is_anchored() {
    only_on_sqlite!();
    let anvil = Anvil::start();
    let work = Workspace::anchored_on(&anvil);
    sealed_run(&work, "a");
    work.run(&["anchor", "--wait"]).ok();
    work.shell("cp -r .peaklog fork").ok();
    sealed_run(&work, "awkward");
    work.run(&["anchor", "--wait"]).ok();
    work.run(&["run", "export", "awkward", "-o", "kept"]).ok();
    let log_id = log_id(&work);
    let work = work.env("PEAKLOG_DIR", "fork");

    export(&work);
    audit(&work, &[]).exit(4).because("log_incomplete");
    sealed_run(&work, "harmless");
    export(&work);
    audit(&work, &[]).exit(1).because("log_forked");

    let pinned = ["--no-time", "--origin", &origin(&work), "--runs", "runs"];
    audit(&work, &pinned).ok();
    fs::rename(work.path("kept"), work.path("runs/awkward.peak.jsonl")).unwrap();
    audit(&work, &pinned).exit(1).because("log_forked");

    let file = work.read("log.peaklog.jsonl");
    work.write(
        "log.peaklog.jsonl",
        file.lines().filter(|line| !line.starts_with("{\"anchor")).collect::<Vec<_>>().join("\n"),
    );
    audit(&work, &[]).exit(3).because("not_anchored");
    audit(&work, &["--log-id", &log_id]).exit(1).because("log_forked");
    work.write("log.peaklog.jsonl", file.trim_end().rsplit_once('\n').unwrap().0);
    audit(&work, &[]).exit(2).because("malformed");
}

#[test]
fn a_period_needs_only_its_own_runs_and_anchors() {
    let anvil = Anvil::start();
    let work = Workspace::anchored_on(&anvil);
    sealed_run(&work, "early");
    let boundary = jiff::Timestamp::now() + jiff::SignedDuration::from_secs(1);
    peaklog_tests::wait_until("the next second", || jiff::Timestamp::now() > boundary);
    sealed_run(&work, "late");
    anvil.rpc("evm_increaseTime", json!([60]));
    work.run(&["anchor", "--wait"]).ok();
    sealed_run(&work, "later");
    work.run(&["anchor", "--wait"]).ok();
    export(&work);
    sealed_run(&work, "later-still");
    work.run(&["anchor", "--wait"]).ok();

    let boundary = boundary.as_second().to_string();
    fs::remove_file(work.path("runs/late.peak.jsonl")).unwrap();
    fs::rename(work.path("runs/early.peak.jsonl"), work.path("runs/EARLY.PEAK.JSONL")).unwrap();
    let known = log_id(&work);
    let unknown = format!("0x{:064}", 1);
    let pinned = ["--runs", "runs", "--to", &boundary, "--log-id", &known];
    audit(&work, &[&pinned[..], &["--log-id", &unknown]].concat())
        .exit(4)
        .because("log_incomplete")
        .says(&format!("the pinned log id {unknown}"));
    let early = audit(&work, &pinned)
        .ok()
        .says("entries 7 to 8, which are anchored but not in the file")
        .hides("under the pinned log id");
    assert_eq!(early.json()["runs"], 1);
    audit(&work, &["--runs", "runs", "--from", &boundary]).exit(1).because("run_missing");
    audit(&work, &["--to", "2200-01-01"]).exit(4).because("log_incomplete");
}

#[test]
fn a_run_that_claims_an_earlier_time_than_the_anchors_allow_is_listed() {
    let anvil = Anvil::start();
    let work = Workspace::anchored_on(&anvil);
    // To the chain, this machine's clock is now a day behind.
    anvil.rpc("evm_increaseTime", json!([86_400]));
    for id in ["a", "b", "c"] {
        sealed_run(&work, id);
        work.run(&["anchor", "--wait"]).ok();
    }
    export(&work);
    assert_eq!(audit(&work, &["--to", "2020-01-01"]).ok().json()["misdated_runs"], json!(["c"]));
}

#[test]
fn a_backdated_end_takes_no_run_out_of_a_period() {
    let anvil = Anvil::start();
    let work = Workspace::anchored_on(&anvil);
    start(&work, "long", &[], &[]);
    work.run(&["anchor", "--wait"]).ok();
    // The run goes on for a day by the chain's clock, and its last capsule claims that it did not.
    anvil.rpc("evm_increaseTime", json!([86_400]));
    for _ in 0..2 {
        record(&work, "long", &[json!({"kind": "step"})]);
        work.run(&["anchor", "--wait"]).ok();
    }
    work.run(&["run", "seal", "long"]).ok();
    work.run(&["anchor", "--wait"]).ok();
    export(&work);
    fs::remove_file(work.path("runs/long.peak.jsonl")).unwrap();
    let from = (jiff::Timestamp::now().as_second() + 43_200).to_string();
    let period = ["--runs", "runs", "--from", &from];
    assert_eq!(audit(&work, &period).exit(1).because("run_missing").json()["misdated_runs"], json!(["long"]));

    // Without the anchors between, nothing contradicts the claim, so there is no verdict.
    let file = work.read("log.peaklog.jsonl");
    let between = file.lines().filter(|line| line.starts_with("{\"anchor")).skip(1).take(2);
    work.write("log.peaklog.jsonl", between.fold(file.clone(), |file, line| file.replace(line, "")));
    audit(&work, &period).exit(4).because("log_incomplete");
}

#[test]
fn an_audit_token_audits_a_node_and_reads_no_event_or_digest() {
    let anvil = Anvil::start();
    let work = Workspace::anchored_on(&anvil);
    work.write("a.txt", "hello");
    work.run(&["stamp", "a.txt"]).ok();
    sealed_run(&work, "a");
    work.run(&["anchor", "--wait"]).ok();
    let token = work.token("auditor", "audit");
    let node = work.serve(&[]);
    let auditor = node.client(&token).env("ETH_RPC_URL", anvil.url());
    let report: Value = auditor.run(&["audit", "--json"]).ok().json();
    assert_eq!((&report["verdict"], &report["size"]), (&json!("proven"), &json!(4)));
    let digest = blake3::hash(b"hello").to_hex();
    auditor.run(&["export", "-o", "-"]).ok().says("commitment").hides(&digest).hides("EVENT-TEXT");
    for refused in
        [&["run", "export", "a"][..], &["run", "show", "a"], &["prove", "--digest", &digest, "-o", "x"]]
    {
        auditor.run(&[refused, &["--json"]].concat()).exit(2).because("forbidden");
    }
}

#[test]
fn the_tamper_demo_names_each_refusal_and_admits_the_attack_that_succeeds() {
    only_on_sqlite!();
    let demo = Workspace::empty()
        .env("PEAKLOG_BIN", binary())
        .shell(&format!("'{}/script/demo' tamper", root().display()))
        .ok();
    let refusals: Vec<&str> = demo
        .stdout
        .lines()
        .filter_map(|line| line.trim().strip_prefix("refused: ")?.split(' ').next())
        .collect();
    let expected = "leaf_hash_mismatch event_count_mismatch event_count_mismatch chain_broken chain_head_mismatch \
                    leaf_hash_mismatch signature_invalid signature_invalid log_forked log_forked";
    assert_eq!(refusals.join(" "), expected);
    let (_, admission) = demo.stdout.split_once("The attack that succeeds").expect("the demo must admit it");
    assert!(
        admission.contains("accepted: proven")
            && admission.contains("tamper evidence, not tamper resistance"),
        "{admission}"
    );
}
