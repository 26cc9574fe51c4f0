//! `run show`, `explain` and `influenced` on run files, a pack and an archive, with no log at hand.

use std::{collections::BTreeSet, fs::File, time::Duration};

use peaklog_node::{
    Client, Log, NewLog,
    audit::Inquiry,
    recorder::{Influence, Read, Reads},
    replay::{Evidence, Replay},
};
use peaklog_tests::{Anvil, Workspace, only_on_sqlite};
use serde_json::{Value, json};

use super::{anchor, origin, outsider, packs::next_second, twin};
use crate::recorder::{record, start};

const PAGE: &str = "https://example.com/poisoned";

fn commit(name: &str, path: &str) -> Value {
    json!({"kind": "commit", "subject": {"commit": name}, "writes": [{"path": path}]})
}

fn seal(work: &Workspace, runs: &[&str]) {
    for run in runs {
        work.run(&["run", "seal", run]).ok();
    }
}

/// Takes the gaps out of an answer, and returns their codes.
fn take_gaps(answer: &mut Value) -> Vec<String> {
    let holder = if answer.get("records").is_some() { &mut answer["records"][0] } else { answer };
    let gaps = holder.as_object_mut().unwrap().remove("not_checked").unwrap_or(json!([]));
    gaps.as_array().unwrap().iter().map(|gap| gap["code"].as_str().unwrap().into()).collect()
}

/// An answer, less what only a store knows exactly: its own times, and when a read was made.
#[track_caller]
fn ask(work: &Workspace, question: &[&str], source: &[&str]) -> (Value, Vec<String>) {
    let mut answer = work.run(&[question, source, &["--json"]].concat()).ok().json();
    answer.as_object_mut().unwrap().retain(|field, _| field != "opened" && field != "updated");
    for run in answer.get_mut("runs").and_then(Value::as_array_mut).into_iter().flatten() {
        run["from_seq"].take();
    }
    let gaps = take_gaps(&mut answer);
    (answer, gaps)
}

#[test]
fn evidence_gives_the_answers_that_the_log_gave() {
    let anvil = Anvil::start();
    let keeper = Workspace::anchored_on(&anvil);
    let approval = json!({"kind": "human_approval", "principal": "alice"});
    start(&keeper, "parent", &["--lease", "lease-7"], &[commit("aaaa000", "early.rs"), approval]);
    start(&keeper, "child", &["--parent-run", "parent"], &[json!({"kind": "fetch", "taint": "web"})]);
    keeper.run(&["run", "read", "child", PAGE]).ok();
    record(&keeper, "child", &[json!({"kind": "intent", "tool": "edit"})]);
    start(&keeper, "admin", &[], &[json!({"kind": "lease_revoked", "lease": "lease-7"})]);
    record(&keeper, "parent", &[commit("bbbb111", "notes.md")]);
    record(&keeper, "parent", &[json!({"kind": "rewrite", "old": ["bbbb111"], "new": "cccc222"})]);
    seal(&keeper, &["child", "admin", "parent"]);
    start(&keeper, "reader", &[], &[]);
    keeper.write("notes.md", "notes");
    keeper.run(&["run", "read", "reader", "notes.md"]).ok();
    record(&keeper, "reader", &[commit("dddd333", "late.rs")]);
    seal(&keeper, &["reader"]);
    anchor(&keeper);
    keeper.shell("peaklog export --pack pack && peaklog archive write vault").ok();
    let log_id = keeper.run(&["status", "--json"]).ok().json()["chains"][0]["log_id"].take();
    let log_id = log_id.as_str().unwrap();
    let auditor = outsider(&anvil);
    keeper.shell(&format!("cp -r pack vault '{}'", auditor.path("").display())).ok();

    let influenced = ["influenced", PAGE, "--transitive"];
    let explain = ["explain", "cccc"];
    for question in [&influenced[..], &explain, &["run", "show", "child"]] {
        let (expected, _) = ask(&keeper, question, &[]);
        for source in [["--pack", "pack"], ["--archive", "vault"], ["--runs", "pack/runs"]] {
            let (answer, gaps) = ask(&auditor, question, &[&source[..], &["--log-id", log_id]].concat());
            assert_eq!(answer, expected, "{question:?} {source:?}");
            let is_absent = |code: &&str| !gaps.iter().any(|gap| gap == code);
            assert!(["index", "keeper", "unanchored", "time"].iter().all(is_absent), "{gaps:?}");
            assert!(gaps.iter().any(|gap| gap == "test_chain"), "{gaps:?}");
        }
    }
    let (answer, _) = ask(&auditor, &influenced, &["--pack", "pack"]);
    let commits = answer["commits"].as_array().unwrap().iter().map(|commit| &commit["commit"]);
    assert_eq!(Vec::from_iter(commits), ["bbbb111", "dddd333"]);
    auditor
        .run(&["explain", "cccc", "--pack", "pack"])
        .ok()
        .says("REVOKED BEFORE")
        .says(PAGE)
        .says("who keeps");

    // With no chain the answer stands, and says what it lacks. A pin that nothing confirms stops it.
    let no_chain = ["--pack", "pack", "--rpc-url", &Workspace::dead_url()];
    let (_, gaps) = ask(&auditor, &explain, &no_chain);
    assert!(gaps.contains(&"unanchored".into()) && gaps.contains(&"time".into()), "{gaps:?}");
    auditor.run(&[&explain[..], &no_chain, &["--log-id", log_id]].concat()).exit(4);
    auditor.run(&["explain", "cccc", "--runs", "pack", "--origin", log_id]).exit(1);
    auditor.run(&["explain", "cccc", "--origin", log_id]).exit(2).notes("--pack");
    keeper.run(&["explain", "cccc", "--dir", ".peaklog", "--origin", log_id]).exit(2);
    auditor.run(&["explain", "eeee", "--pack", "pack", "--json"]).exit(2).because("no_commit");
    auditor.run(&["run", "show", "nobody", "--archive", "vault", "--json"]).exit(2).because("no_run");

    auditor.run(&["influenced", PAGE, "--runs", "pack/runs/child.peak.jsonl"]).ok().notes("the run parent");
    let child = auditor.read("pack/runs/child.peak.jsonl");
    auditor.write("pack/runs/child.peak.jsonl", child.replace("poisoned", "harmless"));
    for source in ["--pack", "--runs"] {
        auditor.run(&["influenced", PAGE, source, "pack", "--json"]).exit(1).because("leaf_hash_mismatch");
    }
    auditor.shell("rm pack/runs/child.peak.jsonl").ok();
    auditor.run(&["influenced", PAGE, "--pack", "pack", "--json"]).exit(1).because("run_missing");
    auditor
        .run(&["influenced", PAGE, "--runs", "pack"])
        .ok()
        .says("no run in these files")
        .notes("not among these");
}

#[test]
fn a_second_history_of_a_run_is_never_believed() {
    only_on_sqlite!();
    let anvil = Anvil::start();
    let keeper = Workspace::anchored_on(&anvil);
    start(&keeper, "run", &[], &[]);
    let forger = twin(&keeper);
    keeper.run(&["run", "export", "run", "-o", "start.peak.jsonl"]).ok();
    record(&keeper, "run", &[commit("aaaa000", "true.rs")]);
    record(&forger, "run", &[commit("aaaa000", "false.rs")]);
    seal(&keeper, &["run"]);
    seal(&forger, &["run"]);
    keeper.run(&["run", "export", "run", "-o", "true.peak.jsonl"]).ok();
    keeper.write("false.peak.jsonl", forger.run(&["run", "export", "run", "-o", "-"]).ok().stdout);

    let explain =
        |other: &str| keeper.run(&["explain", "aaaa", "--runs", "true.peak.jsonl", "--runs", other]);
    explain("start.peak.jsonl").ok().says("true.rs").says("by no anchor in these files").hides("still open");
    explain("false.peak.jsonl").exit(1).notes("two histories");
    let stranger = Workspace::with_log();
    start(&stranger, "other", &[], &[]);
    keeper.write("other.peak.jsonl", stranger.run(&["run", "export", "other", "-o", "-"]).ok().stdout);
    explain("other.peak.jsonl").exit(2).notes("different logs");

    // The run lies outside this pack's period, so its audit asks for no file of it.
    keeper.run(&["export", "--pack", "pack", "--from", &next_second()]).ok();
    keeper.shell("cp false.peak.jsonl pack/runs").ok();
    keeper.run(&["explain", "aaaa", "--pack", "pack", "--json"]).exit(1).because("log_forked");
}

#[test]
fn files_do_not_show_whose_token_approved() {
    let keeper = Workspace::with_log();
    let agent = keeper.token("agent", "write");
    let manager = keeper.token("manager", "approve");
    let node = keeper.serve(&[]);
    start(&node.client(&agent), "run", &[], &[]);
    record(&node.client(&manager), "run", &[json!({"kind": "human_approval"})]);
    record(&node.client(&agent), "run", &[commit("aaaa000", "a.rs")]);
    keeper.run(&["run", "export", "run", "-o", "run.peak.jsonl"]).ok();
    let source = ["--runs", "run.peak.jsonl", "--no-time", "--origin", &origin(&keeper)];
    let (answer, gaps) = ask(&keeper, &["explain", "aaaa"], &source);
    assert_eq!(answer["records"][0]["approvers"], json!([{"source": "manager", "kind": "unknown_token"}]));
    assert!(gaps.contains(&"tokens".into()) && gaps.contains(&"later_events".into()), "{gaps:?}");
}

const PATHS: [&str; 3] = ["a://x/0", "a://x/1", "a://x/2"];

/// Records runs that spawn and carry on each other, and read and commit at random. Returns their ids.
async fn record_at_random(log: &Client, random: &mut fastrand::Rng) -> Vec<String> {
    let mut runs = Vec::<String>::new();
    let mut open = Vec::<String>::new();
    for step in 0..40 {
        // Files order the events of one millisecond by their runs' ids.
        tokio::time::sleep(Duration::from_millis(2)).await;
        let path = PATHS[random.usize(..PATHS.len())];
        match (random.choice(open.clone()), random.u8(..10)) {
            (None, _) | (_, 0..=1) => {
                let mut opening = json!({"id": format!("r{}-{step}", random.u8(..))});
                if let Some(other) = random.choice(&runs).filter(|_| random.bool()) {
                    opening[if random.bool() { "parent_run" } else { "continues" }] = json!(other);
                }
                runs.push(log.open_run(&opening).await.unwrap());
                open.extend(runs.last().cloned());
            }
            (Some(run), 2..=4) => {
                let mut reads = Reads::default();
                reads.reads.push(Read::new(path));
                log.record_reads(&run, &reads).await.unwrap();
            }
            (Some(run), 5..=7) => {
                log.record(Some(&run), commit(&format!("c{step:06}"), path).to_string()).await.unwrap();
            }
            (Some(run), 8) => log.export_run(&run, false, &mut std::io::sink()).await.unwrap(),
            (Some(run), _) => {
                log.seal(&run, None).await.unwrap();
                open.retain(|other| *other != run);
            }
        }
    }
    runs
}

#[tokio::test]
async fn evidence_never_clears_a_commit_that_the_log_found_influenced() {
    let commits = |found: Influence| BTreeSet::from_iter(found.commits.into_iter().map(|it| it.commit));
    let mut found = 0;
    let mut cleared = 0;
    for seed in 0..6 {
        let work = Workspace::empty();
        let log = Log::create(work.path("log"), &NewLog::default()).await.unwrap();
        let mut inquiry = Inquiry::default();
        inquiry.trust.origin = Some(log.origin());
        let log = Client::local(log);
        work.write("peaklog-pack.json", r#"{"format": "peaklog-pack/1", "to": "2100-01-01T00:00:00Z"}"#);
        for run in record_at_random(&log, &mut fastrand::Rng::with_seed(seed)).await {
            let mut file = File::create(work.path(format!("{run}.peak.jsonl"))).unwrap();
            log.export_run(&run, false, &mut file).await.unwrap();
        }
        log.export_log(0, &mut File::create(work.path("log.peaklog.jsonl")).unwrap()).await.unwrap();

        for evidence in [Evidence::Pack(work.path("")), Evidence::RunFiles(vec![work.path("")])] {
            let replay = Replay::of_all(&evidence, &inquiry).await.unwrap();
            let mut listed = Vec::new();
            for (path, transitive) in PATHS.into_iter().flat_map(|path| [(path, false), (path, true)]) {
                let expected = commits(log.influenced(path, transitive).await.unwrap());
                let answer = commits(replay.influenced(path, transitive, false).await.unwrap());
                assert!(
                    answer.is_superset(&expected),
                    "seed {seed}, {path}: {answer:?} lacks of {expected:?}"
                );
                found += expected.len();
                listed.push(answer);
            }
            let all = BTreeSet::from_iter(listed.iter().flatten());
            cleared += listed.iter().map(|answer| all.len() - answer.len()).sum::<usize>();
        }
    }
    assert!(found > 100 && cleared > 20, "the runs are too plain: {found} found, {cleared} cleared");
}
