//! What an audit makes of a file that may lack anchored entries, anchors or generations, and of honest logs
//! that only look as if they did.

use std::sync::atomic::{AtomicBool, Ordering};

use jiff::Timestamp;
use peaklog_tests::{Anvil, Outcome, Workspace, only_on_sqlite};
use serde_json::{Value, json};

use super::{anchor, grow, origin, sealed_run, twin};

const DAY: i64 = 86_400;

fn log_id(work: &Workspace) -> String {
    work.run(&["status", "--json"]).json()["chains"][0]["log_id"].as_str().unwrap().into()
}

fn export(work: &Workspace, name: &str) {
    work.run(&["export", "-o", name, "--force"]).ok();
}

fn audit(work: &Workspace, args: &[&str]) -> Outcome {
    work.run(&[&["audit", "--json"], args].concat())
}

/// The time that many seconds from now.
fn after(seconds: i64) -> String {
    (Timestamp::now().as_second() + seconds).to_string()
}

/// The number and state of each generation in a report.
fn generations(audit: &Outcome) -> Value {
    let report = audit.json();
    let all = report["generations"].as_array().unwrap();
    all.iter().map(|found| json!([found["generation"], found["state"]])).collect()
}

#[test]
fn a_period_ends_only_at_the_second_anchor_after_it() {
    let anvil = Anvil::start();
    let work = Workspace::anchored_on(&anvil);
    let to = after(300);
    anvil.rpc("evm_increaseTime", json!([600]));
    // The first anchor is mined after the period's end, yet it lacks a run of the period.
    for run in ["first", "second", "third"] {
        sealed_run(&work, run);
        anchor(&work);
        export(&work, run);
    }
    let pin = log_id(&work);
    audit(&work, &["first", "--to", &to, "--log-id", &pin]).exit(4).because("log_incomplete");
    audit(&work, &["second", "--to", &to, "--log-id", &pin]).ok().says("completeness");
    audit(&work, &["third", "--to", &to, "--log-id", &pin]).ok().hides("completeness");
}

#[test]
fn a_period_needs_every_anchor_and_its_export_has_the_misdated_runs() {
    let anvil = Anvil::start();
    let work = Workspace::anchored_on(&anvil);
    // To the chain, this machine's clock is now a day behind.
    anvil.rpc("evm_increaseTime", json!([DAY]));
    for run in ["a", "b", "backdated"] {
        sealed_run(&work, run);
        anchor(&work);
    }
    let from = after(DAY / 2);
    let exported =
        work.run(&["export", "-o", "log", "--runs", "runs", "--from", &from]).ok().says("1 run file");
    let hint = exported.stderr.split_once("hint: ").unwrap().1;
    work.shell(hint).ok().says("misdated: 1 run: backdated");
    work.run(&["archive", "write", "vault"]).ok();
    work.run(&["archive", "get", "vault", "-o", "got", "--runs", "got-runs", "--from", &from]).ok();
    audit(&work, &["got", "--runs", "got-runs", "--from", &from]).ok();

    let file = work.read("log");
    let anchors: Vec<_> = file.lines().filter(|line| line.starts_with("{\"anchor")).collect();
    assert_eq!(anchors.len(), 3);
    for omitted in anchors {
        work.write("edited", file.replace(omitted, ""));
        audit(&work, &["edited", "--from", &from]).exit(4).because("log_incomplete");
        audit(&work, &["edited"]).ok();
    }
}

#[test]
fn a_period_is_pending_while_it_rests_on_entries_that_are_not_anchored() {
    let anvil = Anvil::start();
    let work = Workspace::anchored_on(&anvil);
    grow(&work, 1);
    anchor(&work);
    work.run(&["run", "open", "--id", "job"]).ok();
    audit(&work, &["--from", "2020-01-01"]).exit(3).because("not_anchored");
    anvil.rpc("evm_increaseTime", json!([600]));
    anchor(&work);
    audit(&work, &["--from", "2020-01-01"]).ok();

    work.run(&["run", "seal", "job"]).ok();
    let from = after(300);
    audit(&work, &["--from", &from]).exit(3).says("its end is not anchored");
    anchor(&work);
    assert_eq!(audit(&work, &["--from", &from]).ok().json()["runs"], 0);
    audit(&work, &["--from", &after(DAY)]).exit(3).says("since the period began");
}

#[test]
fn a_backup_that_goes_on_as_the_next_generation_does_not_pass_for_the_whole_log() {
    only_on_sqlite!();
    let anvil = Anvil::start();
    let work = Workspace::anchored_on(&anvil);
    sealed_run(&work, "a");
    anchor(&work);
    let restored = twin(&work).env("ETH_RPC_URL", anvil.url());
    sealed_run(&work, "awkward");
    anchor(&work);
    restored.run(&["owner", "next-generation", "--broadcast"]).ok();
    let origin = origin(&work);
    // The lost history is first longer than the new one, and then shorter.
    for entries in [1, 5] {
        grow(&restored, entries);
        anchor(&restored);
        let unpinned = audit(&restored, &["--origin", &origin]).exit(4).because("log_incomplete");
        assert_eq!(generations(&unpinned), json!([[0, "lost"], [1, "audited"]]));
    }
    restored
        .run(&["audit", "--log-id", &log_id(&restored)])
        .ok()
        .says("one whole history")
        .says("generation 1 on Anvil: audited")
        .says("generation 0 on Anvil anchored a history of 5 entries");
}

#[test]
fn a_new_generation_that_loses_nothing_is_proven_and_the_old_one_no_longer_is() {
    let anvil = Anvil::start();
    let work = Workspace::anchored_on(&anvil);
    sealed_run(&work, "a");
    anchor(&work);
    export(&work, "old");
    work.run(&["owner", "next-generation", "--broadcast"]).ok();
    sealed_run(&work, "b");
    anchor(&work);
    assert_eq!(generations(&audit(&work, &[]).ok()), json!([[0, "included"], [1, "audited"]]));
    work.run(&["audit"]).ok().says("proven: a history of 5 entries").hides("whole");
    let old = audit(&work, &["old"]).exit(4).because("log_incomplete");
    assert_eq!(generations(&old), json!([[0, "audited"], [1, "lost"]]));
}

#[test]
fn the_checkpoints_of_a_busy_log_never_shrink() {
    let work = Workspace::with_log();
    let node = work.serve(&[]);
    let runtime = || tokio::runtime::Builder::new_current_thread().build().unwrap();
    let log = peaklog_node::Log::open(work.path(".peaklog")).unwrap();
    let token = work.token("agent", "write");
    let is_writing = AtomicBool::new(true);
    // These readers share no lock with the node that writes.
    let poll = || {
        let runtime = runtime();
        let mut seen = Vec::new();
        while is_writing.load(Ordering::Relaxed) {
            let checkpoint = runtime.block_on(log.checkpoint()).unwrap();
            seen.push((checkpoint.time.parse::<Timestamp>().unwrap(), checkpoint.size));
        }
        seen
    };
    let mut seen: Vec<_> = std::thread::scope(|scope| {
        let readers = [(); 6].map(|()| scope.spawn(poll));
        let writer = scope.spawn(|| {
            for number in 0..150 {
                let digest = json!({"kind": "blake3", "digest": format!("0x{number:064x}")});
                node.post("/v1/stamp", &token, &digest).status(200);
            }
        });
        let written = writer.join();
        is_writing.store(false, Ordering::Relaxed);
        written.unwrap();
        readers.into_iter().flat_map(|reader| reader.join().unwrap()).collect()
    });
    seen.sort();
    assert!(seen[0].1 < seen[seen.len() - 1].1, "the readers saw no write");
    assert_eq!(seen.windows(2).find(|pair| pair[0].1 > pair[1].1), None);
}

#[test]
fn evidence_from_before_a_rotation_is_unchecked_under_the_present_key() {
    let work = Workspace::with_log();
    work.write("a", "a");
    work.run(&["stamp", "a"]).ok();
    export(&work, "log");
    work.run(&["key", "rotate"]).ok();
    work.write("b", "b");
    work.run(&["stamp", "b"]).ok();
    let key = &work.read_json("b.peak.json")["checkpoint"]["envelope"]["signatures"][0]["keyid"];
    let check = |command, file| work.run(&[command, file, "--no-time", "--key", key.as_str().unwrap()]);
    check("verify", "b").ok();
    check("verify", "a").exit(4).says("unknown_key").notes("--origin");
    check("audit", "log").exit(4).says("unknown_key").notes("--origin");
    work.write("a", "changed");
    check("verify", "a").exit(1).says("digest_mismatch");
}

#[test]
fn the_files_that_a_system_leaves_among_run_files_are_passed_over() {
    let work = Workspace::with_log();
    sealed_run(&work, "job");
    work.run(&["export", "-o", "log", "--runs", "runs"]).ok();
    work.write("runs/._job.peak.jsonl", b"\x00\x05\x16\x07\x00\x02\x00\x00Mac OS X        \x00\x02");
    let origin = origin(&work);
    let check = || work.run(&["audit", "log", "--runs", "runs", "--no-time", "--origin", &origin]);
    check().ok().notes("._job.peak.jsonl");
    // A real run file counts under any name.
    work.shell("mv runs/job.peak.jsonl runs/._job.peak.jsonl").ok();
    check().ok();
}
