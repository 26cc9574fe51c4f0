//! Packs: writing them from a folder, a node, a member and a tenant, and auditing them as they are passed on.

use std::fs;

use jiff::Timestamp;
use peaklog_tests::{Anvil, Outcome, Workspace, root, wait_until};
use serde_json::{Value, json};

use super::{anchor, grow, hubs::Hub, origin, outsider, sealed_run};

const TEN_YEARS: u64 = 10 * 366 * 24 * 3_600;

/// Waits for the next whole second, and returns it as a manifest writes it.
pub fn next_second() -> String {
    let next = Timestamp::from_second(Timestamp::now().as_second() + 1).unwrap();
    wait_until("the next second", || Timestamp::now() >= next);
    next.to_string()
}

/// Exports a pack into `auditor`'s folder, and returns the log id to pin with what the export said.
#[track_caller]
fn export(keeper: &Workspace, auditor: &Workspace, name: &str, args: &[&str]) -> (String, Value) {
    let dir = auditor.path(name);
    let exported =
        keeper.run(&[&["export", "--json", "--pack", dir.to_str().unwrap()], args].concat()).ok().json();
    (exported["log_ids"][0].as_str().unwrap().into(), exported)
}

fn gaps(report: &Value) -> Vec<&str> {
    report["not_checked"].as_array().unwrap().iter().map(|gap| gap["code"].as_str().unwrap()).collect()
}

#[test]
fn a_pack_passes_however_the_log_goes_on() {
    let anvil = Anvil::start();
    let keeper = Workspace::anchored_on(&anvil);
    let auditor = outsider(&anvil);
    sealed_run(&keeper, "earlier");
    let from = next_second();
    sealed_run(&keeper, "inside");
    keeper.run(&["run", "open", "--id", "unfinished"]).ok();
    anchor(&keeper);
    auditor.write("plain.jsonl", keeper.run(&["export", "-o", "-"]).ok().stdout);
    let to = next_second();
    let period = ["--from", &from, "--to", &to];
    let (log_id, exported) = export(&keeper, &auditor, "pack", &period);
    assert_eq!(exported["run_files"], 2);
    assert!(exported["entries_logged"].as_u64().unwrap() >= 2, "{exported}");
    assert_eq!(
        auditor.read_json("pack/peaklog-pack.json"),
        json!({"format": "peaklog-pack/1", "from": from, "to": to})
    );
    assert!(auditor.read("pack/verify.html") == auditor.read(root().join("anchor-node/page/index.html")));
    let summary = auditor.read("pack/README.txt");
    assert!(summary.contains("1 (unfinished)") && summary.contains("the keeper's copy"), "{summary}");
    assert!(!summary.contains("0x"), "the summary offers a pin: {summary}");
    assert!(!auditor.read("pack/runs/inside.peak.jsonl").contains("salts"));

    // A period that has ended costs nothing more, and a pack never lands among other files.
    assert_eq!(export(&keeper, &auditor, "again", &period).1["entries_logged"], 0);
    keeper
        .run(&["export", "--json", "--pack", auditor.path("pack").to_str().unwrap()])
        .exit(2)
        .because("file_exists");

    anvil.rpc("evm_increaseTime", json!([TEN_YEARS]));
    keeper.run(&["run", "seal", "unfinished"]).ok();
    keeper.run(&["key", "rotate"]).ok();
    anchor(&keeper);
    grow(&keeper, 3);
    anchor(&keeper);
    auditor
        .run(&[&["audit", "--json", "plain.jsonl"], &period[..]].concat())
        .exit(4)
        .because("log_incomplete");
    let report = auditor.run(&["audit", "--json", "pack"]).ok().json();
    assert_eq!(report["period"], json!({"from": from, "to": to}));
    assert_eq!(report["open_runs"], json!(["unfinished"]));
    assert!(gaps(&report).contains(&"keeper") && gaps(&report).contains(&"completeness"), "{report}");

    keeper.run(&["owner", "next-generation", "--broadcast"]).ok();
    anchor(&keeper);
    let words = |time: &str| time.replace('T', " ").replace('Z', " UTC");
    let audit = auditor.run(&["audit", "pack", "--log-id", &log_id]).ok();
    let verdict = audit.stdout.lines().next().unwrap();
    assert!(verdict.starts_with("proven: one whole history"), "{audit}");
    assert!(
        verdict.contains(&format!("for the period from {} up to {}", words(&from), words(&to))),
        "{audit}"
    );

    let asking = |args: &[&str]| auditor.run(&[&["audit", "pack", "--log-id", &log_id], args].concat());
    asking(&["--from", "2020-01-01"])
        .exit(1)
        .says("missing: 1 run: earlier")
        .notes("not made for all of this");
    asking(&["--to", "2100-01-01"]).exit(4).says("up to 2100-01-01").says("the pack claims another period");
    asking(&["--to", "2020-01-01"]).exit(2).notes("is empty");
    asking(&["--runs", "pack"]).exit(2);
}

#[test]
fn a_pack_is_read_as_people_pass_it_on() {
    let anvil = Anvil::start();
    let keeper = Workspace::anchored_on(&anvil);
    let auditor = outsider(&anvil);
    sealed_run(&keeper, "earlier");
    let from = next_second();
    sealed_run(&keeper, "a");
    sealed_run(&keeper, "b");
    let (log_id, _) = export(&keeper, &auditor, "original", &["--from", &from]);
    let clean = auditor.run(&["audit", "--json", "original", "--log-id", &log_id]).ok().json();
    let stranger = Workspace::with_log();
    sealed_run(&stranger, "b");
    auditor.write("stranger.jsonl", stranger.run(&["run", "export", "b", "-o", "-"]).ok().stdout);

    let fresh_copy = || auditor.shell("rm -rf got; cp -r original got").ok();
    let audit = || auditor.run(&["audit", "--json", "got", "--log-id", &log_id]);
    let after = |script: &str| -> Outcome {
        fresh_copy();
        auditor.shell(&format!("cd got; {script}")).ok();
        audit()
    };
    for harmless in [
        "mkdir -p 'Q1 (2)/Q1' __MACOSX; mv *.* runs 'Q1 (2)/Q1'; printf '\\0\\5\\26\\7' >__MACOSX/._peaklog-pack.json",
        "touch .DS_Store Thumbs.db runs/.DS_Store runs/desktop.ini notes.docx
         printf '\\0\\5\\26\\7' | tee ._log.peaklog.jsonl >runs/._a.peak.jsonl",
        "mv peaklog-pack.json PEAKLOG-PACK.JSON; mv log.peaklog.jsonl Acme.Peaklog.JSONL; mv runs/* .; rmdir runs",
        "mv runs/a.peak.jsonl x; mv runs/b.peak.jsonl runs/a.peak.jsonl; mv x runs/b.peak.jsonl",
        "cp runs/a.peak.jsonl 'runs/a (1).peak.jsonl'; cp ../stranger.jsonl runs/c.peak.jsonl",
        "echo 'All is well.' >README.txt; rm verify.html",
    ] {
        assert_eq!(after(harmless).ok().json(), clean, "{harmless}");
    }
    fresh_copy();
    for name in ["got/peaklog-pack.json", "got/log.peaklog.jsonl", "got/runs/a.peak.jsonl"] {
        auditor.write(name, format!("\u{feff}{}\r\n", auditor.read(name).replace('\n', "\r\n")));
    }
    assert_eq!(audit().ok().json(), clean);
    let utf16 =
        auditor.read("got/peaklog-pack.json").encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>();
    auditor.write("got/peaklog-pack.json", utf16);
    assert_eq!(
        auditor.run(&["audit", "--json", "got/peaklog-pack.json", "--log-id", &log_id]).ok().json(),
        clean
    );

    for (script, exit, code) in [
        ("rm runs/b.peak.jsonl", 1, "run_missing"),
        ("rm -r runs", 1, "run_missing"),
        ("cp runs/a.peak.jsonl runs/b.peak.jsonl", 1, "run_missing"),
        ("cp ../stranger.jsonl runs/b.peak.jsonl", 1, "run_missing"),
        (
            "sed s/llm_call/tool_call/ ../original/runs/a.peak.jsonl >runs/a.peak.jsonl",
            1,
            "leaf_hash_mismatch",
        ),
        ("sed '$d' ../original/log.peaklog.jsonl >log.peaklog.jsonl", 2, "malformed"),
        ("rm log.peaklog.jsonl", 2, "malformed"),
        ("cp log.peaklog.jsonl old.peaklog.jsonl", 2, "malformed"),
        ("rm peaklog-pack.json", 2, "bad_path"),
        ("rm -r *; cp -r ../original one; cp -r ../original two", 2, "bad_path"),
    ] {
        after(script).exit(exit).because(code);
    }

    let claiming = |field: &str, value: Value| {
        fresh_copy();
        let mut manifest = auditor.read_json("got/peaklog-pack.json");
        manifest[field] = value;
        auditor.write("got/peaklog-pack.json", manifest.to_string());
    };
    claiming("from", Value::Null);
    assert_eq!(audit().exit(1).json()["missing_runs"], json!(["earlier"]));
    claiming("to", json!("March"));
    audit().exit(2).because("malformed").notes("peaklog-pack.json: to");
    claiming("format", json!("peaklog-pack/2"));
    audit().exit(4).because("unsupported_version");
    // Pins never come from the pack.
    claiming("origin", json!(origin(&keeper)));
    assert!(gaps(&auditor.run(&["audit", "--json", "got"]).ok().json()).contains(&"keeper"));
    auditor.run(&["audit", "got", "--no-time"]).exit(2);
    auditor.run(&["audit", "got", "--origin", &origin(&stranger)]).exit(1);
    // A later start would excuse a missing run, so the verdict names it, and an auditor's own start overrides it.
    let mut narrowed = auditor.read_json("got/peaklog-pack.json");
    narrowed["from"] = json!("2100-01-01T00:00:00Z");
    narrowed["to"] = json!("2100-02-01T00:00:00Z");
    auditor.write("got/peaklog-pack.json", narrowed.to_string());
    fs::remove_file(auditor.path("got/runs/b.peak.jsonl")).unwrap();
    auditor.run(&["audit", "got"]).exit(3).says("from 2100-01-01");
    auditor.run(&["audit", "got", "--from", &from]).exit(1).says("missing: 1 run: b");
}

#[test]
fn a_node_gives_a_pack_to_a_token_that_may_end_the_period() {
    let anvil = Anvil::start();
    let keeper = Workspace::anchored_on(&anvil);
    let auditor = outsider(&anvil);
    sealed_run(&keeper, "only");
    anchor(&keeper);
    let reader = keeper.token("reader", "read");
    let both = keeper.token("both", "read,write");
    let fails = |work: &Workspace, args: &[&str]| {
        let outcome = work.run(&[&["export", "--json", "--pack", "pack"], args].concat());
        assert!(!work.path("pack").exists(), "{outcome}");
        outcome
    };
    fails(&keeper, &["--to", "2100-01-01"]).exit(2).notes("not over yet");
    keeper.run(&["export", "-o", "log", "--timeout", "1s"]).exit(2);
    fails(&Workspace::with_log(), &[]).exit(3).because("not_anchored");

    let node = keeper.serve(&["--interval", "20ms"]);
    let to = next_second();
    fails(&node.client(&reader), &[]).exit(2).notes("read and write");
    let (log_id, _) = export(&node.client(&both), &auditor, "pack", &["--to", &to]);
    export(&node.client(&reader), &auditor, "again", &["--to", &to]);
    grow(&keeper, 1);
    anchor(&keeper);
    assert_eq!(auditor.run(&["audit", "--json", "pack", "--log-id", &log_id]).ok().json()["runs"], 1);

    anvil.rpc("evm_setAutomine", json!([false]));
    fails(&node.client(&both), &["--timeout", "1500ms"]).exit(3).because("not_anchored");
}

#[test]
fn the_packs_of_a_member_and_a_tenant_pass_after_their_hub_has_gone_on() {
    let anvil = Anvil::start();
    let hub = Hub::start(&anvil);
    let auditor = outsider(&anvil);
    let member = hub.member(&anvil);
    let hosted = ["--dir", ".peaklog/logs/acme"];
    hub.work.run(&["tenant", "create", "acme"]).ok();
    let token = hub
        .work
        .run(&[&["token", "create", "all", "--scope", "read,write"], &hosted[..]].concat())
        .ok()
        .text();
    let tenant = hub.node.client(&token).env("PEAKLOG_NODE", format!("{}/logs/acme", hub.node.url));
    sealed_run(&member, "of-member");
    sealed_run(&tenant, "of-tenant");

    let to = next_second();
    let packs = [("member", &member, &[][..]), ("tenant", &tenant, &[]), ("folder", &hub.work, &hosted)];
    let log_ids = packs.map(|(name, keeper, args)| {
        let (log_id, exported) = export(keeper, &auditor, name, &[&["--to", &to], args].concat());
        assert_eq!([&exported["run_files"], &exported["hub_files"]], [1, 1], "{name}");
        (name, log_id)
    });

    sealed_run(&member, "later");
    anchor(&member);
    tenant.write("later.txt", "later");
    tenant.run(&["stamp", "later.txt", "--wait"]).ok();
    drop(hub);
    for (name, log_id) in &log_ids {
        auditor.run(&["audit", name]).ok().says("through a hub");
        assert_eq!(auditor.run(&["audit", "--json", name, "--log-id", log_id]).ok().json()["runs"], 1);
    }
    auditor.run(&["run", "show", "of-member", "--pack", "member"]).ok().says("llm_call").hides("rewrite");
    fs::remove_file(auditor.path("member/hub-1.peaklog.jsonl")).unwrap();
    auditor.run(&["audit", "--json", "member"]).exit(4).because("log_incomplete");
    member.run(&["export", "--json", "--pack", "pack"]).exit(4).notes("--hub");
}

#[test]
fn a_pack_waits_for_a_chain_whose_clock_is_a_little_slow() {
    let anvil = Anvil::with(&["--timestamp", &(Timestamp::now().as_second() - 6).to_string()]);
    let keeper = Workspace::anchored_on(&anvil);
    let auditor = outsider(&anvil);
    let from = next_second();
    let (log_id, exported) = export(&keeper, &auditor, "pack", &["--from", &from, "--to", &next_second()]);
    assert_eq!(exported["entries_logged"], 3);
    auditor.run(&["audit", "pack", "--log-id", &log_id]).ok();
}
