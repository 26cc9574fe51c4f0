//! Bad input gets its cause, a next step and its own exit code, and loses nothing.

use std::fs;

use peaklog_tests::{Anvil, Workspace, root, vector};
use serde_json::json;

use super::{proven, size, utf16};

#[test]
fn a_cut_or_ambiguous_receipt_is_unreadable_not_tampered() {
    let work = Workspace::with_log();
    work.write("a", "a");
    work.run(&["stamp", "a"]).ok();
    let whole = work.read("a.peak.json");
    let damages = [
        (whole[..whole.len() / 2].to_owned(), "line"),
        (String::new(), "line 1"),
        (whole.replacen("\"index\"", "\"index\": 0, \"index\"", 1), "duplicate"),
        (whole.replace("0x", "0X"), "0x"),
        (whole.clone() + &" ".repeat(4 << 20), "4 MiB"),
    ];
    for (text, cause) in damages {
        work.write("a.peak.json", &text);
        for command in ["verify", "info", "upgrade", "calldata"] {
            let outcome = work.run(&[command, "a"]).exit(2).notes("a.peak.json").notes(cause).notes("hint:");
            assert!(!outcome.stdout.contains("invalid") && work.read("a.peak.json") == text);
        }
        assert_eq!(work.run(&["verify", "--json", "a"]).because("malformed").json()["verdict"], json!(null));
    }
    work.write("a.peak.json", whole.replace("receipt/1", "receipt/2"));
    work.run(&["verify", "--json", "a"]).exit(4).because("unsupported_version");
    work.write("a.peak.json", utf16(&whole.replace('\n', "\r\n")));
    work.run(&["verify", "a"]).exit(3);
}

#[test]
fn json_that_two_readers_could_read_differently_is_not_stamped() {
    let work = Workspace::with_log();
    for (text, cause) in
        [(r#"{"a":1,"a":2}"#, "duplicate"), ("[9007199254740993]", "as a string"), ("", "line 1")]
    {
        work.write("a.json", text);
        work.run(&["stamp", "--kind", "json", "a.json"]).exit(2).notes("a.json").notes(cause);
    }
    assert!(size(&work) == 1 && !work.path("a.json.peak.json").exists());
}

#[test]
fn only_init_creates_a_log_and_only_once() {
    let work = Workspace::empty();
    work.write("a", "a");
    for command in [&["stamp", "a"][..], &["upgrade", "a"], &["prove", "a"], &["token", "list"], &["anchor"]]
    {
        work.run(command).exit(2).notes("there is no log in .peaklog").notes("peaklog init");
    }
    assert_eq!(fs::read_dir(work.path("")).unwrap().count(), 1);
    work.run(&["init"]).ok();
    work.run(&["init", "--json"]).exit(2).because("log_exists");
    work.run(&["stamp", "--wait", "a"]).exit(3).notes("peaklog deploy");
    assert!(work.path("a.peak.json").exists());
}

#[test]
fn a_dead_rpc_or_node_is_unchecked_and_its_secrets_stay_hidden() {
    let anvil = Anvil::start();
    let work = Workspace::anchored_on(&anvil);
    proven(&work, "a");
    let url = format!("{}/v2/SECRET?key=SECRET", Workspace::dead_url());
    let work =
        work.env("ETH_RPC_URL", &url).env("PEAKLOG_TOKEN", "SECRET").env("PEAKLOG_PRIVATE_KEY", "SECRET");
    work.run(&["verify", "a"]).exit(4).says("chain_unreachable").notes("--rpc-url").hides("SECRET");
    work.run(&["verify", "a", "--rpc-url", "SECRET"]).exit(2).hides("SECRET");
    for command in ["verify", "stamp", "deploy", "anchor", "serve", "audit"] {
        work.run(&[command, "--help"]).hides("SECRET");
    }
    work.write("b", "b");
    let report = work
        .run(&["stamp", "--json", "b", "--node", &url])
        .exit(4)
        .because("node_unreachable")
        .hides("SECRET");
    assert_eq!(report.json()["not_reached"], 1);
    work.run(&["stamp", "b"]).ok();
}

#[test]
fn a_wrong_password_or_an_unfunded_account_loses_nothing() {
    let anvil = Anvil::start();
    let work = Workspace::with_log().env("ETH_RPC_URL", anvil.url());
    work.shell("mkdir wallet && cast wallet new wallet key --unsafe-password right && echo right >right && echo wrong >wrong").ok();
    work.write("a", "a");
    work.run(&["stamp", "a"]).ok();
    let run = |command: &[&str], password| {
        work.run(&[command, &["--keystore", "wallet/key", "--password-file", password]].concat())
    };
    run(&["deploy", "--broadcast"], "wrong").exit(2).notes("password").notes("hint:");
    let unfunded = run(&["deploy", "--broadcast"], "right").notes("hint:");
    assert!(matches!(unfunded.code, Some(2 | 4)) && unfunded.stderr.contains("fund"), "{unfunded}");

    let account = work.shell("cast wallet address --keystore wallet/key --password-file right").ok().text();
    anvil.rpc("anvil_setBalance", json!([account, "0xde0b6b3a7640000"]));
    run(&["deploy", "--broadcast"], "right").ok();
    run(&["anchor", "--wait"], "right").ok();
    work.run(&["upgrade", "a"]).ok();
    work.run(&["verify", "a"]).ok();
}

#[test]
fn the_command_gives_each_frozen_file_its_listed_verdict() {
    let work = Workspace::empty();
    let known = work.read_json(root().join("tests/vectors/peaklog-v1.json"));
    let pin = ["--json", "--no-time", "--origin", known["origin"].as_str().unwrap()];
    for (name, listed) in
        known["files"].as_object().unwrap().iter().filter(|(name, _)| !name.contains(".peaklog."))
    {
        let exit = ["intact", "invalid", "", "pending", "unchecked"]
            .iter()
            .position(|verdict| listed["verdict"] == *verdict);
        let report = work.run(&[&["verify", vector(name).to_str().unwrap()], &pin[..]].concat());
        assert_eq!(report.exit(exit.unwrap() as i32).json()["code"], listed["code"], "{name}");
    }
    work.run(&["verify", vector("log.peaklog.jsonl").to_str().unwrap()]).exit(2).notes("peaklog audit");
    work.run(&["verify", "--no-time", vector("run.peak.jsonl").to_str().unwrap()]).exit(2).notes("--origin");

    let event = vector("event.peak.json");
    let with = |flag, file| work.run(&[&["verify", event.to_str().unwrap(), flag, file], &pin[..]].concat());
    work.write("input", known["disclosed"]["input"].as_str().unwrap());
    work.write("output", format!("{:#}", known["disclosed"]["output"]));
    with("--input", "input").ok();
    with("--output", "output").ok();
    with("--input", "output").exit(1).because("content_mismatch");
    with("--private", "absent=input").exit(2).because("malformed");
}
