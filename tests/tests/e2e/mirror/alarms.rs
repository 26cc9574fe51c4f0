//! A node that forks, shrinks or repeats itself.

use peaklog_tests::{Anvil, Outcome, Workspace, needs, only_on_sqlite};
use serde_json::json;

use super::honest::{health, quiet_node, start};
use crate::audit::{anchor, grow, origin, outsider, twin};

/// A log with four entries, its twin that has only two of them, and someone who has copied the four.
struct Scene {
    work: Workspace,
    twin: Workspace,
    second: Workspace,
    origin: String,
}

impl Scene {
    fn new() -> Self {
        let work = Workspace::with_log();
        let second = Workspace::empty().env("PEAKLOG_TOKEN", work.token("mirror", "audit"));
        grow(&work, 1);
        let scene = Self { twin: twin(&work), origin: origin(&work), work, second };
        grow(&scene.work, 2);
        scene.mirror(&scene.work.serve(&[]).url, "copy").ok();
        scene
    }

    fn mirror(&self, url: &str, dir: &str) -> Outcome {
        self.second.run(&["mirror", url, dir, "--once", "--json", "--no-time", "--origin", &self.origin])
    }
}

#[test]
fn a_fork_or_shrink_of_any_size_leaves_evidence_for_a_third_party() {
    only_on_sqlite!();
    for (more, code) in [(0, "log_shrank"), (1, "log_forked"), (2, "log_forked"), (700, "log_forked")] {
        let scene = Scene::new();
        grow(&scene.twin, more);
        scene.mirror(&scene.twin.serve(&[]).url, "copy").exit(1).because(code);
        let judge = Workspace::empty();
        judge.write("alarm.json", scene.second.read("copy/alarm.json"));
        judge
            .run(&["audit", "--alarm", "alarm.json", "--origin", &scene.origin, "--json"])
            .exit(1)
            .because(code);
        let mut alarm = judge.read_json("alarm.json");
        alarm["checkpoints"][1] = alarm["checkpoints"][0].clone();
        judge.write("false.json", alarm.to_string());
        judge.run(&["audit", "--alarm", "false.json", "--json"]).exit(2).because("bad_alarm");
    }
}

#[test]
fn the_alarm_stands_until_its_evidence_is_moved() {
    only_on_sqlite!();
    let scene = Scene::new();
    grow(&scene.twin, 5);
    scene.mirror(&scene.twin.serve(&[]).url, "copy").exit(1);
    grow(&scene.work, 1);
    let node = scene.work.serve(&[]);
    let (_mirror, url) = start(&scene.second, &[&node.url, "copy", "--no-time", "--origin", &scene.origin]);
    assert_eq!(
        health(&url, "the alarm", |now| now["alarms"] == json!(["log_forked"]) && now["size"] == 4),
        503
    );
    scene.second.shell("mv copy/alarm.json .").ok();
    assert_eq!(health(&url, "the copy to go on", |now| now["size"] == 5), 200);
}

#[test]
fn a_replayed_checkpoint_another_log_and_a_dead_node_prove_nothing() {
    only_on_sqlite!();
    let scene = Scene::new();
    grow(&scene.work, 1);
    scene.mirror(&scene.work.serve(&[]).url, "ahead").ok();
    // A mirror that is behind serves an old checkpoint, just as a replay would.
    let (_behind, url) =
        start(&scene.second, &[&Workspace::dead_url(), "copy", "--no-time", "--origin", &scene.origin]);
    scene.mirror(&url, "ahead").exit(4).because("stale_checkpoint");
    scene.mirror(&Workspace::with_log().serve(&[]).url, "ahead").exit(2).because("other_log");
    scene.mirror(&Workspace::dead_url(), "ahead").exit(4).because("node_unreachable");
    assert!(!scene.second.path("ahead/alarm.json").exists());
}

#[test]
fn a_clock_that_is_set_back_between_two_processes_is_no_shrink() {
    only_on_sqlite!();
    needs!("faketime");
    let work = Workspace::with_log();
    work.shell("echo a >a; echo b >b; faketime -m -f +1h peaklog stamp a; peaklog stamp b").ok();
    let checkpoints = ["a.peak.json", "b.peak.json"].map(|name| {
        let receipt = work.read_json(name);
        json!({"envelope": receipt["checkpoint"]["envelope"], "keys": receipt["keys"]})
    });
    work.write("alarm.json", json!({"format": "peaklog-alarm/1", "checkpoints": checkpoints}).to_string());
    work.run(&["audit", "--alarm", "alarm.json", "--json"]).exit(2).says("can be of one history");
}

#[test]
fn follow_waits_for_a_node_that_is_down_and_ends_at_a_fork() {
    only_on_sqlite!();
    let anvil = Anvil::start();
    let work = Workspace::anchored_on(&anvil);
    let token = work.token("auditor", "audit");
    let other = twin(&work);
    let node = quiet_node(&work);
    let auditor = outsider(&anvil).env("PEAKLOG_NODE", &node.url).env("PEAKLOG_TOKEN", token);
    let mut follow = auditor.spawn(&["audit", "--follow", "--interval", "50ms"]);
    follow.wait_for_line("pending");
    grow(&work, 3);
    follow.wait_for_line("checked 4 entries");
    anchor(&work);
    follow.wait_for_line("proven: a history of 4 entries");
    let mut stopped = auditor.spawn(&["audit", "--follow"]);
    stopped.wait_for_line("proven");
    stopped.stop().ok();

    grow(&other, 9);
    node.process.stop().ok();
    follow.wait_for_line("(node_unreachable); trying again");
    let _forked =
        other.spawn(&["serve", "--listen", node.url.trim_start_matches("http://"), "--interval", "1d"]);
    follow.finish().exit(1).notes("log_forked");
    auditor.run(&["audit", "--alarm", "alarm.json"]).exit(1).says("two histories, of 4 and 10 entries");
}

#[test]
fn a_history_that_the_chain_contradicts_is_not_copied() {
    only_on_sqlite!();
    let anvil = Anvil::start();
    let work = Workspace::anchored_on(&anvil);
    let second = outsider(&anvil).env("PEAKLOG_TOKEN", work.token("mirror", "audit"));
    grow(&work, 1);
    anchor(&work);
    let other = twin(&work).env("ETH_RPC_URL", anvil.url());
    grow(&work, 4);
    let node = quiet_node(&work);
    second.run(&["mirror", &node.url, "copy", "--once"]).ok();
    grow(&other, 2);
    anchor(&other);
    grow(&work, 1);
    for dir in ["copy", "new"] {
        second.run(&["mirror", &node.url, dir, "--once", "--json"]).exit(1).because("log_forked");
    }
    second.run(&["status", "--dir", "copy"]).says("6 entries");
}
