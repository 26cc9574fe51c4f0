//! The archive in a folder.

use std::fs;

use peaklog_tests::{Anvil, Outcome, Workspace, only_on_sqlite, wait_until};
use serde_json::{Value, json};

use crate::audit::{
    anchor, grow, origin, outsider, proven_sizes, sealed_run, survives_reorgs_and_a_new_generation, twin,
};

fn write(work: &Workspace) -> Value {
    work.run(&["archive", "write", "archive", "--json"]).ok().json()
}

fn audit(work: &Workspace, args: &[&str]) -> Outcome {
    work.run(&[&["audit", "--archive", "archive", "--json"], args].concat())
}

/// The archive alone, in an outsider's hands.
fn handed_over(work: &Workspace, anvil: &Anvil) -> Workspace {
    let auditor = outsider(anvil);
    work.shell(&format!("cp -r archive '{0}' && chmod -R u+w '{0}'", auditor.path("").display())).ok();
    auditor
}

/// Edits a segment, and gives it the hash that fits.
fn forge(work: &Workspace, name: &str, edit: impl Fn(&str) -> String) {
    let text = work.read(name);
    let honest = &text[..=text.trim_end().rfind('\n').unwrap()];
    let forged = edit(honest);
    assert_ne!(forged, honest);
    work.write(
        name,
        format!("{forged}{}\n", json!({"blake3": format!("0x{}", blake3::hash(forged.as_bytes()))})),
    );
}

#[test]
fn a_period_of_runs_comes_out_with_the_anchors_that_followed() {
    let anvil = Anvil::start();
    let work = Workspace::anchored_on(&anvil);
    for run in ["job:1", "job:2"] {
        sealed_run(&work, run);
        write(&work);
        anchor(&work);
    }
    work.run(&["run", "open", "--id", "unfinished"]).ok();
    write(&work);

    let auditor = handed_over(&work, &anvil);
    let get = |period: &[&str]| {
        let all = ["archive", "get", "archive", "-o", "log", "--runs", "runs", "--force", "--json"];
        auditor.run(&[&all, period].concat()).ok().json()["run_files"].take()
    };
    assert_eq!([get(&["--to", "2001-01-01"]), get(&["--from", "2101-01-01"])], [0, 0]);
    assert_eq!(get(&["--from", "2001-01-01", "--to", "2101-01-01"]), 2);
    for (file, size) in [("runs/job%3A1.peak.jsonl", 3), ("runs/job%3A2.peak.jsonl", 5)] {
        assert_eq!(proven_sizes(&auditor.run(&["verify", file, "--json"]).ok()), [size]);
    }
    auditor.run(&["archive", "get", "archive", "-o", "all", "--runs", "closed"]).ok().notes("unfinished");
    auditor.run(&["audit", "archive"]).exit(2).notes("--archive");
}

#[test]
fn it_answers_alone_and_holds_no_secret() {
    let anvil = Anvil::start();
    let work = Workspace::anchored_on(&anvil);
    work.write("a.txt", "hello");
    work.run(&["stamp", "a.txt"]).ok();
    sealed_run(&work, "job:1");
    work.run(&["key", "rotate"]).ok();
    work.run(&["run", "open", "--id", "unfinished"]).ok();
    write(&work);
    anchor(&work);
    assert_eq!((&write(&work)["anchors"], &write(&work)["segments"]), (&json!(1), &json!(0)));

    let auditor = handed_over(&work, &anvil);
    let report = audit(&auditor, &[]).ok();
    assert_eq!((proven_sizes(&report), &report.json()["open_runs"]), (vec![6], &json!(["unfinished"])));
    auditor.run(&["archive", "get", "archive", "-o", "log.jsonl"]).ok();
    let entries =
        |file: String| file.lines().filter(|line| !line.contains("\"checkpoint\"")).collect::<String>();
    assert_eq!(entries(auditor.read("log.jsonl")), entries(work.run(&["export", "-o", "-"]).ok().stdout));
    auditor.run(&["audit", "log.jsonl"]).ok();
    auditor.run(&["archive", "get", "archive", "--run", "job:1", "-o", "job.peak.jsonl"]).ok();
    auditor.run(&["verify", "job.peak.jsonl"]).ok().says("proven");
    auditor
        .run(&["archive", "get", "archive", "--run", "unfinished", "-o", "x", "--json"])
        .exit(2)
        .because("no_run");

    let disclosed = work.run(&["run", "export", "job:1", "--disclose", "-o", "-"]).ok().stdout;
    let lines = disclosed.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    let salt = lines.map(|line| line["salts"]["input"].clone()).find(Value::is_string).unwrap();
    let stamp = &work.read_json("a.txt.peak.json")["subject"];
    let key = work.shell("sed -n 2p .peaklog/recovery.pem").ok().text();
    let all = auditor.shell("cat archive/*/*").ok();
    let secrets = [&salt, &stamp["salt"], &stamp["digest"]].map(|hex| &hex.as_str().unwrap()[2..]);
    secrets
        .into_iter()
        .chain([&*key, "a private prompt", anvil.url()])
        .fold(all.says("llm_call"), Outcome::hides);
}

#[test]
fn the_audit_notices_any_object_that_was_removed_or_replaced() {
    let anvil = Anvil::start();
    let work = Workspace::anchored_on(&anvil);
    for run in ["r0", "r1", "r2"] {
        grow(&work, 1);
        sealed_run(&work, run);
        anchor(&work);
        write(&work);
    }
    let after = |script: &str| {
        let auditor = handed_over(&work, &anvil);
        auditor.shell(&format!("cd archive; {script}")).ok();
        audit(&auditor, &[])
    };
    after("true").ok();
    after("rm log/*0.jsonl").exit(1).because("object_removed");
    after("rm log/*1.jsonl").exit(1).because("object_removed");
    after("rm log/*2.jsonl").exit(4).because("log_incomplete");
    after("rm log/*").exit(2).because("no_archive");
    after("cp log/*1.jsonl log/*2.jsonl").exit(1).because("object_replaced");
    after("echo >>log/*2.jsonl x").exit(1).because("object_replaced");
    after("truncate -s 100 log/*0.jsonl").exit(1).because("object_replaced");
    after("cp runs/r0.* runs/r1.*").exit(1).because("object_replaced");
    assert_eq!(after("rm runs/r1.*").exit(1).because("run_missing").json()["missing_runs"], json!(["r1"]));
    for (segment, code) in [(1, "object_replaced"), (2, "log_forked")] {
        let auditor = handed_over(&work, &anvil);
        let other_kind = |text: &str| text.replace(r#""kind":"blake3""#, r#""kind":"sha256""#);
        forge(&auditor, &format!("archive/log/{segment:012}.jsonl"), other_kind);
        audit(&auditor, &[]).exit(1).because(code);
    }

    // The archive's word does not take away an anchor that the chain holds.
    let auditor = handed_over(&work, &anvil);
    let first = &audit(&work, &[]).json()["anchors"][0];
    let gone =
        format!(r#""withdrawn":[{}]"#, json!({"log_id": first["log_id"], "size": 4, "time": first["time"]}));
    forge(&auditor, "archive/log/000000000002.jsonl", |text| text.replace(r#""withdrawn":[]"#, &gone));
    assert_eq!(proven_sizes(&audit(&auditor, &[]).ok()), [4, 7, 10]);
}

#[test]
fn a_period_needs_only_its_own_runs() {
    let anvil = Anvil::start();
    let work = Workspace::anchored_on(&anvil);
    let now = || jiff::Timestamp::now().as_second();
    sealed_run(&work, "early");
    let between = now() + 1;
    wait_until("the next second", || now() >= between);
    sealed_run(&work, "late");
    anchor(&work);
    write(&work);
    work.shell("rm -f archive/runs/early.*").ok();
    assert_eq!(audit(&work, &["--from", &between.to_string()]).ok().json()["runs"], 1);
    audit(&work, &["--to", &between.to_string()]).exit(1).because("run_missing");
}

#[test]
fn a_reorg_or_a_new_generation_is_no_tampering() {
    let anvil = Anvil::start();
    let work = Workspace::anchored_on(&anvil);
    survives_reorgs_and_a_new_generation(&anvil, &work, || {
        write(&work);
        audit(&work, &[])
    });
}

#[test]
fn writers_that_race_die_or_were_restored_make_one_history() {
    only_on_sqlite!();
    let work = Workspace::with_log();
    let origin = origin(&work);
    let place = work.path("archive").display().to_string();
    let old = twin(&work);
    for round in 0..6 {
        grow(&work, 1500);
        sealed_run(&work, &format!("r{round}"));
        let mut writers = [(); 3].map(|()| work.spawn(&["archive", "write", "archive"]));
        // The first dies between a run's file and its segment, or soon after.
        let has_run =
            |entry: fs::DirEntry| entry.file_name().to_string_lossy().starts_with(&format!("r{round}."));
        wait_until("a run file", || {
            fs::read_dir(work.path("archive/runs")).is_ok_and(|all| all.flatten().any(has_run))
        });
        writers[0].signal("KILL");
        writers.into_iter().skip(1).for_each(|writer| drop(writer.finish().ok()));
    }
    let restored = twin(&work);
    sealed_run(&restored, "after");
    restored.run(&["archive", "write", &place]).ok().says("archived 2 entries");
    let report = audit(&work, &["--no-time", "--origin", &origin]).ok().json();
    assert_eq!((&report["size"], &report["runs"]), (&json!(9015), &json!(7)));

    let before = work.shell("ls archive/*").text();
    old.run(&["archive", "write", &place]).exit(1).notes("has only 1");
    grow(&work, 5);
    work.run(&["archive", "write", &place]).exit(1).notes("has others");
    Workspace::with_log().run(&["archive", "write", &place, "--json"]).exit(2).because("other_log");
    assert_eq!(work.shell("ls archive/*").text(), before);
}

#[test]
fn a_long_run_goes_in_parts() {
    let work = Workspace::with_log();
    work.run(&["run", "open", "--id", "long"]).ok();
    let event = json!({"kind": "note", "text": "x".repeat(200_000)}).to_string() + "\n";
    work.run_with_input(&["run", "record", "long"], event.repeat(95)).ok();
    work.run(&["run", "seal", "long"]).ok();
    write(&work);
    let pins = ["--no-time", "--origin", &origin(&work)];
    audit(&work, &pins).ok();
    work.shell("rm -f archive/runs/long.*.part").ok();
    audit(&work, &pins).exit(1).because("run_missing");
}

#[test]
fn serve_archives_as_the_log_grows_and_when_it_stops() {
    let work = Workspace::with_log();
    let pins = ["--no-time", "--origin", &origin(&work)];
    work.write(".peaklog/peaklog.toml", "[archive]\nto = '../archive'\ninterval = '50ms'\n");
    work.write("archive", "in the way");
    let node = work.serve(&[]);
    wait_until("the failure to show", || work.run(&["status", "--json"]).stdout.contains("archive_failing"));
    sealed_run(&work, "r1");
    fs::remove_file(work.path("archive")).unwrap();
    wait_until("the run", || audit(&work, &pins).json()["size"] == 3);
    wait_until("the failure to clear", || {
        !work.run(&["status", "--json"]).stdout.contains("archive_failing")
    });
    drop(node);

    work.write(".peaklog/peaklog.toml", "[archive]\nto = '../archive'\ninterval = '1d'\n");
    grow(&work, 1);
    let mut node = work.serve(&[]);
    node.process.wait_for_line("archived");
    grow(&work, 1);
    node.process.stop().ok();
    assert_eq!(audit(&work, &pins).ok().json()["size"], 5);
}
