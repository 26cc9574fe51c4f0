//! Record first, then act.

use peaklog_node::{Client, Log, NewLog};
use peaklog_tests::{Workspace, only_on_sqlite, skip, wait_until};
use serde_json::json;

use super::{kinds, record, show, start, through_folder_and_node};

const ACT: [&str; 6] = ["exec", "--run", "r1", "--", "touch", "acted"];

#[test]
fn the_intent_is_stored_before_the_command_runs() {
    through_folder_and_node(|work| {
        start(work, "r1", &[], &[]);
        let script = "mkdir elsewhere; cd elsewhere; peaklog run show $PEAKLOG_RUN; exit 7";
        work.run(&["exec", "--run", "r1", "--", "sh", "-c", script]).exit(7).says("intent (no outcome)");
        work.run(&["exec", "--run", "r1", "--", "no-such-program"]).exit(127);
        let run = show(work, "r1");
        assert_eq!(run["intents_without_outcome"], json!([]));
        let [first, second] = [2, 4].map(|seq| &run["events"][seq]["body"]);
        assert_eq!(
            (&first["intent"], &first["exit_code"], &second["started"]),
            (&json!(1), &json!(7), &json!(false))
        );
    });
}

#[test]
fn nothing_happens_on_a_closed_run_a_dead_node_or_a_second_attempt() {
    let work = Workspace::with_log();
    start(&work, "r1", &[], &[]);
    let once = ["exec", "--run", "r1", "--id", "pay-1", "--", "sh", "-c", "echo paid >> ledger"];
    work.run(&once).ok();
    work.run(&once).exit(2).notes("may have happened");
    assert_eq!(work.read("ledger"), "paid\n");
    work.run_with_env(&ACT, &[("PEAKLOG_NODE", &Workspace::dead_url())]).exit(4).notes("was not run");
    work.run(&["run", "seal", "r1"]).ok();
    work.run(&ACT).exit(2).notes("was not run").notes("sealed");
    assert!(!work.path("acted").exists());
}

#[test]
fn nothing_happens_on_a_full_disk() {
    only_on_sqlite!();
    let work = Workspace::with_log();
    if work.shell("strace -o /dev/null true").code != Some(0) {
        return skip("strace is not installed, or may not trace");
    }
    start(&work, "r1", &[], &[]);
    let full =
        "strace -f -o /dev/null -P $PWD/.peaklog/log.sqlite-wal -e inject=pwrite64:error=ENOSPC peaklog";
    work.shell(&format!("{full} {}", ACT.join(" "))).exit(4).notes("was not run").notes("is full");
    assert!(!work.path("acted").exists());
    assert_eq!(kinds(&work, "r1"), ["run_open"]);
}

#[test]
fn a_terminated_command_has_an_outcome_and_a_killed_recorder_leaves_an_open_intent() {
    let work = Workspace::with_log();
    start(&work, "r1", &[], &[]);
    let running = work.spawn(&["exec", "--run", "r1", "--", "sh", "-c", "touch started; exec sleep 100"]);
    wait_until("the command to start", || work.path("started").exists());
    running.stop().exit(143);
    assert_eq!(show(&work, "r1")["events"][2]["body"]["signal"], 15);

    assert_eq!(work.run(&["exec", "--run", "r1", "--", "sh", "-c", "kill -s KILL $PPID"]).code, None);
    let intent = |id| json!({"kind": "intent", "id": id});
    let outcomes = [json!({"kind": "outcome", "intent": "a"}), json!({"kind": "outcome"})];
    record(&work, "r1", &[&[intent("a"), intent("b"), intent("c")][..], &outcomes].concat());
    work.run(&["run", "show", "r1"]).ok().says("2 intents with no outcome").says(": 3, 5");
}

#[tokio::test]
async fn the_library_acts_only_after_the_intent_and_tells_a_lost_outcome_apart() {
    let dir = tempfile::tempdir().unwrap();
    let log = Client::local(Log::create(dir.path(), &NewLog::default()).await.unwrap());
    let run = log.open_run(&json!({})).await.unwrap();
    let seal_meanwhile = async || (log.seal(&run, None).await.unwrap().count, json!({"ok": true}));
    let (count, outcome) = log.act(&run, &json!({"tool": "t"}), seal_meanwhile).await.unwrap();
    assert_eq!((count, &*outcome.unwrap_err().code), (3, "run_closed"));
    let mut acted = false;
    let refused = log.act(&run, &json!({}), async || (std::mem::replace(&mut acted, true), json!({}))).await;
    assert_eq!((&*refused.unwrap_err().code, acted), ("run_closed", false));
}
