//! An I/O error, a full disk or a crash at each write and each sync in turn, injected by strace.

use std::{fs, process::Command};

use peaklog_tests::{Outcome, Running, Workspace, binary, http, skip};
use serde_json::json;

use crate::maintenance::{digest, filled, forgetting::traces, promises::Promises, sql, with};

/// A system call, what it does instead, and whether every later one does so too.
type Fault = (&'static str, &'static str, &'static str);

const DISK_FAULTS: [Fault; 4] = [
    ("pwrite64", "error=EIO", ""),
    ("pwrite64", "error=ENOSPC", "+"),
    ("fsync,fdatasync", "error=EIO", ""),
    ("fsync,fdatasync", "error=ENOSPC", "+"),
];
const CRASHES: [Fault; 2] =
    [("pwrite64", "signal=KILL", ""), ("fsync,fdatasync,ftruncate", "signal=KILL", "")];

fn can_inject() -> bool {
    let works = Command::new("strace")
        .args(["-o", "/dev/null", "true"])
        .output()
        .is_ok_and(|run| run.status.success());
    if !works {
        skip("strace is not installed, or may not trace here");
    }
    works
}

/// Starts `peaklog` so that the `nth` such call of each of its threads meets the fault.
fn start(work: &Workspace, (calls, effect, onward): Fault, nth: u64, args: &[&str]) -> Running {
    let trace = format!("trace={calls}");
    let inject = format!("inject={calls}:{effect}:when={nth}{onward}");
    // With -D the child is peaklog itself, so that killing it leaves nothing behind.
    let mut strace = work.program("strace");
    let _none_at_first = fs::remove_file(work.path("trace"));
    strace
        .args(["-D", "-f", "-qq", "-y", "-o", "trace", "-e", &trace, "-e", &inject])
        .arg(binary())
        .args(args);
    Running::start(&mut strace, b"")
}

/// The trace's line for the first call that was made to fail.
fn injected(work: &Workspace) -> Option<String> {
    work.read("trace").lines().find(|line| line.ends_with("(INJECTED)")).map(Into::into)
}

/// Makes `attempt` with each fault at every `stride`th call, until it has no such call left. It returns
/// whether it met the fault, and whether that made it fail.
fn in_turn(what: &str, faults: &[Fault], stride: usize, mut attempt: impl FnMut(Fault, u64) -> (bool, bool)) {
    for &fault in faults {
        let calls = (1..).step_by(if fault.0 == "pwrite64" { stride } else { 1 });
        let attempts = calls.inspect(|nth| println!("{fault:?} at {nth}")).map(|nth| attempt(fault, nth));
        let failed: Vec<bool> = attempts.map_while(|(met, failed)| met.then_some(failed)).collect();
        let refusals = failed.iter().filter(|failed| **failed).count();
        println!(
            "= {what}, {} at {}: {} places, {refusals} of them stopped it",
            fault.1,
            fault.0,
            failed.len()
        );
        assert!(refusals > 0, "no such fault was noticed");
    }
}

/// Runs a command on the folder as it is now, with each fault in turn, and gives `judge` what came of it.
fn commands(work: &Workspace, faults: &[Fault], stride: usize, args: &[&str], judge: impl Fn(&Outcome)) {
    work.shell("cp -a .peaklog before").ok();
    let mut before = Promises::default();
    before.are_kept(work);
    in_turn(&args[..2].join(" "), faults, stride, |fault, nth| {
        work.shell("rm -rf .peaklog *.json; cp -a before .peaklog").ok();
        let outcome = start(work, fault, nth, args).finish();
        assert!(matches!(outcome.code, None | Some(0 | 4)), "a disk's fault is not the user's\n{outcome}");
        Promises { heads: before.heads.clone(), ..Promises::default() }.are_kept(work);
        judge(&outcome);
        (outcome.code.is_none() || injected(work).is_some(), outcome.code != Some(0))
    });
}

#[test]
fn every_folder_that_init_makes_is_synced() {
    if !can_inject() {
        return;
    }
    let work = Workspace::empty();
    start(&work, ("fsync", "error=EIO", ""), 60_000, &["init", "--dir", "a/b/log"]).finish().ok();
    let trace = work.read("trace");
    let top = work.path("").canonicalize().unwrap();
    for folder in top.join("a/b/log/keys").ancestors().take(5) {
        assert!(trace.contains(&format!("<{}>", folder.display())), "{folder:?}\n{trace}");
    }
}

#[test]
fn a_stamp_is_stored_or_refused() {
    if !can_inject() {
        return;
    }
    let work = filled(3, 1);
    commands(
        &work,
        &DISK_FAULTS,
        1,
        &["stamp", "--digest", &digest(9).to_string(), "-o", "a.json"],
        |outcome| {
            assert!(outcome.code != Some(0) || work.path("a.json").exists());
            if let Ok(receipt) = fs::read_to_string(work.path("a.json")) {
                let mut promises = Promises::default();
                promises.receipt(&receipt);
                promises.are_kept(&work);
            }
        },
    );
}

#[test]
fn a_node_goes_on_after_a_fault_and_acknowledges_nothing_that_it_could_not_sync() {
    if !can_inject() {
        return;
    }
    let work = filled(3, 1);
    let http = http();
    let token = work.token("agent", "write");
    work.shell("cp -a .peaklog before").ok();
    in_turn("serve", &DISK_FAULTS, 1, |fault, nth| {
        work.shell("rm -rf .peaklog; cp -a before .peaklog").ok();
        // While another connection is open, the node writes nothing at its start.
        let reader = sql(&work);
        reader.execute_batch("SELECT * FROM tokens").unwrap();
        let mut node = start(&work, fault, nth, &["serve", "--listen", "127.0.0.1:0"]);
        let url = node.wait_for_line("listening on ");
        let mut promises = Promises::default();
        drop(reader);
        let post = |path: &str, body: serde_json::Value| {
            let reply = http.post(format!("{url}{path}")).bearer_auth(&token).json(&body).send().unwrap();
            assert!(matches!(reply.status().as_u16(), 200 | 503), "{reply:?}");
            reply.status().is_success().then(|| reply.text().unwrap())
        };
        // One commit with an event, a manifest and a capsule.
        let steps = json!([{"event": {"kind": "note", "id": "n", "input": "x"}}, {"reads": {"reads": [{"path": "a"}]}}]);
        let acknowledged = post("/v1/series/own", json!({"steps": steps, "seal": true})).is_some();
        let call = injected(&work);
        // SQLite syncs the folder of a WAL that it opens, and passes over a failure there.
        let matters = call.as_ref().is_some_and(|call| fault.2 == "+" || !call.contains("/.peaklog>"));
        assert!(acknowledged != matters, "{call:?}, and acknowledged is {acknowledged}");
        promises.events.extend(acknowledged.then(|| ("own".into(), 1, "n".into())));
        if matters && nth % 2 == 0 {
            let receipt = post("/v1/stamp", json!({"digest": digest(9)}));
            assert!(
                receipt.is_some() || fault.2 == "+",
                "the node did not get over one fault\n{}",
                work.read("trace")
            );
            receipt.iter().for_each(|receipt| promises.receipt(receipt));
        }
        drop(node);
        promises.are_kept(&work);
        (call.is_some(), !acknowledged)
    });
}

#[test]
fn a_rotation_that_is_cut_short_leaves_a_log_that_can_sign() {
    if !can_inject() {
        return;
    }
    let work = filled(3, 1);
    let faults = [&CRASHES[..], &DISK_FAULTS[1..], &[("unlink,unlinkat", "signal=KILL", "")]].concat();
    commands(&work, &faults, 1, &["key", "rotate"], |outcome| {
        let (changes, after) =
            with(&work, async |log, _| Ok((log.keys().await?.changes().len(), log.repair(None).await?)));
        assert!(outcome.code != Some(0) || changes == 2);
        assert_eq!(after.warnings, [""; 0], "a retired key was left");
    });
}

#[test]
fn a_forget_that_is_cut_short_is_finished_by_running_it_again() {
    if !can_inject() {
        return;
    }
    let work = filled(3, 1);
    let secret = digest(2);
    let args = ["forget", "--digest", &secret.to_string(), "--json"];
    commands(&work, &[CRASHES[0], CRASHES[1], DISK_FAULTS[1]], 17, &args, |outcome| {
        if outcome.code != Some(0) {
            let lingers = !traces(&work, &[secret]).is_empty();
            let (found, checked) = with(&work, async |log, _| {
                Ok((log.find(secret, None).await.is_ok(), log.check(None).await?))
            });
            assert!(
                found || !lingers || !checked.warnings.is_empty(),
                "check does not tell of the stale copies"
            );
            // Either command finishes it.
            if !found && outcome.code.is_some() {
                work.run(&["check", "--repair"]).ok().hides("warning");
                assert_eq!(traces(&work, &[secret]), [""; 0]);
            }
            let again = work.run(&args);
            assert!(again.code == Some(0) || again.json()["code"] == "nothing_to_forget", "{again}");
        }
        assert_eq!(traces(&work, &[secret]), [""; 0]);
        let events = "SELECT count(*) FROM events WHERE event ->> 'kind' = 'forget'";
        assert_eq!(sql(&work).query_row(events, [], |row| row.get(0)), Ok(1));
    });
}
