//! What each release stored, as `script/freeze` wrote it, against today's code. Nothing here depends on the date.

use std::collections::BTreeSet;

use peaklog_tests::Workspace;
use serde_json::{Value, json};
use walkdir::WalkDir;

use super::{
    column, copy_of, open_store,
    stored::{expect_answer, lines, on_its_chain, releases},
    words,
};

/// The answers that were wrong when they were frozen, each as its release and the source that was audited.
/// `CHANGELOG.md` lists them too.
///
/// 0.1.0 took an anchor that was mined after `--to` for the end of the period. Offline, neither that anchor's
/// predecessor nor the head is proven, so the file may end early.
const CORRECTED_OFFLINE_AUDITS: [(&str, &str); 4] = [
    ("0.1.0", "log.peaklog.jsonl"),
    ("0.1.0", "--archive=archive"),
    ("0.1.0", "--dir=log"),
    ("0.1.0", "--dir=mirror"),
];

/// Replaces a frozen answer with the right one, if it is among the corrections.
fn correct(release: &str, asked: &mut Value) -> bool {
    let args = asked["args"].as_array().unwrap();
    let is_corrected = args[0] == "audit"
        && args.contains(&json!("--block-hash"))
        && CORRECTED_OFFLINE_AUDITS.contains(&(release, args[1].as_str().unwrap()));
    if is_corrected {
        asked["exit"] = json!(4);
        let answer = &mut asked["answer"];
        answer["verdict"] = json!("unchecked");
        answer["code"] = json!("log_incomplete");
        answer["time"] = Value::Null;
        answer["chain_id"] = Value::Null;
    }
    is_corrected
}

#[test]
fn every_answer_is_the_same_today() {
    let mut corrected = 0;
    for release in releases() {
        let (work, _anvil) = on_its_chain(&release);
        let answers = lines(&work, "answers.jsonl");
        assert!(answers.len() > 40);
        for mut asked in answers {
            corrected += usize::from(correct(&release, &mut asked));
            expect_answer(&work, &release, &asked);
        }
    }
    assert_eq!(corrected, CORRECTED_OFFLINE_AUDITS.len());
}

#[test]
fn every_table_has_rows_in_one_of_the_stores() {
    for release in releases() {
        let work = copy_of(&release);
        let files = WalkDir::new(work.path("")).into_iter().map(|entry| entry.unwrap().into_path());
        let files: Vec<_> = files.filter(|file| file.ends_with("log.sqlite")).collect();
        let stores: Vec<_> = files.iter().map(open_store).collect();
        let tables = column(&stores[0], "SELECT name FROM sqlite_schema WHERE type = 'table'");
        let is_filled = |table: &&String| {
            stores.iter().any(|store| !column(store, &format!("SELECT 'row' FROM {table}")).is_empty())
        };
        let empty: BTreeSet<_> = tables.iter().filter(|table| !is_filled(table)).collect();
        assert!(!tables.is_empty() && empty.is_empty(), "{release}: script/freeze must fill {empty:?}");
    }
}

#[test]
fn the_log_its_archive_and_its_mirror_go_on() {
    for release in releases() {
        let (work, _anvil) = on_its_chain(&release);
        let token = work.read("token.txt");
        let work = work.env("PEAKLOG_DIR", "log").env("PEAKLOG_TOKEN", token.trim());
        let run = |line: &str| work.run(&words(&format!("{line} --json")));
        let before = run("status").ok().json();
        let origin = &before["origin"];
        let log_id = &before["chains"][0]["log_id"];
        let pins = format!("--origin {} --log-id {}", origin.as_str().unwrap(), log_id.as_str().unwrap());

        // The cursor is at the end, and the open run still knows the id of its commit.
        work.write(
            "events",
            r#"{"kind": "commit", "id": "once", "subject": {"commit": "c0ffee1"}} {"kind": "later"}"#,
        );
        let recorded = run("run record open events").ok().json();
        assert_eq!([&recorded["repeated"], &recorded["stored"]], [1, 1]);
        run("export --format jsonl --cursor cursor.json -o new.jsonl").ok();
        assert_eq!(
            Vec::from_iter(lines(&work, "new.jsonl").iter().map(|line| &line["event"]["kind"])),
            ["later"]
        );
        run("run seal open").ok();
        run("key rotate").ok();
        run("key recover --recovery-key recovery.pem").ok();
        run("stamp events").ok();
        run("anchor --wait").ok();

        // The indexes find what was stamped and recorded then, but nothing that was forgotten.
        run("upgrade events files/pending").ok();
        run("prove files/sha256 --kind sha256 -o again.peak.json").ok();
        run("prove files/forgotten -o never.peak.json").exit(2).because("not_stamped");
        run("prove --run long --seq 257 -o long.peak.json").ok();
        run("prove --run sealed --seq 1 --disclose -o call.peak.json").ok();
        run("run export open --force").ok();
        run(&format!("verify events files/pending again.peak.json long.peak.json open.peak.jsonl {pins}"))
            .ok();
        run("verify call.peak.json --input files/prompt").ok();
        run("check").ok();

        assert!(run("archive write").ok().json()["entries"].as_u64().unwrap() < 10);
        let node = work.serve(&["--interval", "1d"]);
        let size = run(&format!("audit --archive archive {pins}")).ok().json()["size"].as_u64().unwrap();
        assert!(size >= before["size"].as_u64().unwrap() + 4);
        assert_eq!(run(&format!("mirror {} mirror --once {pins}", node.url)).ok().json()["size"], size);
    }
}

#[test]
fn a_backup_can_sign_and_a_forget_that_was_cut_short_is_finished() {
    for release in releases() {
        let work = copy_of(&release);
        let run = |line| work.run(&words(line));
        run("restore log.backup --no-chain").ok();
        run("run seal open").ok();
        run("check --no-chain").ok();

        run("check --no-chain --dir crashed").ok().notes("forget");
        run("forget --run sealed --dir crashed").ok().says("finished an earlier forget");
        run("check --no-chain --dir crashed").ok().hides("forget");
    }
}

#[test]
fn a_token_of_the_release_records_in_its_open_run_but_does_not_end_it() {
    for release in releases() {
        let work = copy_of(&release).env("PEAKLOG_DIR", "log").env("ETH_RPC_URL", Workspace::dead_url());
        let token = work.read("token.txt");
        let node = work.serve(&[]);
        let agent = node.client(token.trim());
        agent.run_with_input(&["run", "record", "open"], r#"{"kind": "note"}"#).ok();
        agent.run(&["run", "show", "open"]).ok().says("agent");
        agent.run(&["run", "show", "long", "--seq", "250"]).ok();
        node.post("/v1/runs/open/seal", token.trim(), &json!({})).status(403);
    }
}
