//! `explain` and `influenced` across runs: parents, sub-agents, continuations, and links that are only claims.

use peaklog_tests::Workspace;
use serde_json::{Value, json};

use super::{
    column,
    provenance::{PAGE, commit, explain, read},
    record, start,
};

pub fn influenced(work: &Workspace, args: &[&str]) -> Value {
    work.run(&[&["influenced", "--json"], args].concat()).ok().json()
}

pub fn plain(name: &str) -> Value {
    commit(name, json!([]))
}

fn approval() -> Value {
    json!({"kind": "human_approval", "principal": "alice"})
}

#[test]
fn influence_passes_between_a_parent_and_its_running_sub_agents() {
    let work = Workspace::with_log();
    start(&work, "parent", &[], &[plain("before1")]);
    start(&work, "reader", &["--parent-run", "parent"], &[]);
    start(&work, "done", &["--parent-run", "parent"], &[plain("before2")]);
    work.run(&["run", "seal", "done"]).ok();
    start(&work, "running", &["--parent-run", "parent"], &[plain("before3")]);
    read(&work, "reader", PAGE, "sha256:aa");
    record(&work, "parent", &[plain("after1")]);
    record(&work, "running", &[plain("after2")]);
    let answer = influenced(&work, &[PAGE]);
    assert_eq!(column(&answer["commits"], "commit"), ["after1", "after2"]);
    assert_eq!(column(&answer["runs"], "through"), ["read", "subagent", "spawn"]);
    for (name, reads) in [("after1", 1), ("after2", 1), ("before1", 0), ("before3", 0)] {
        assert_eq!(column(&explain(&work, name)["manifest"]["reads"], "path").len(), reads, "{name}");
    }
}

#[test]
fn a_resumed_parent_takes_the_place_of_its_earlier_run() {
    let work = Workspace::with_log();
    start(&work, "first", &[], &[]);
    start(&work, "child", &["--parent-run", "first"], &[]);
    work.run(&["run", "seal", "first"]).ok();
    start(&work, "second", &["--continues", "first"], &[]);
    read(&work, "second", "down.md", "sha256:aa");
    read(&work, "child", "up.md", "sha256:bb");
    record(&work, "child", &[plain("child1")]);
    record(&work, "second", &[plain("second1")]);
    assert_eq!(column(&influenced(&work, &["down.md"])["runs"], "run"), ["second", "child"]);
    assert_eq!(column(&influenced(&work, &["up.md"])["runs"], "run"), ["child", "second"]);
    assert_eq!(column(&explain(&work, "child1")["manifest"]["reads"], "path"), ["up.md", "down.md"]);
}

#[test]
fn explain_shows_what_earlier_runs_and_parents_held() {
    let work = Workspace::with_log();
    start(&work, "boss", &[], &[json!({"kind": "policy_denial"})]);
    start(&work, "first", &["--parent-run", "boss"], &[json!({"kind": "fetch", "taint": "web"}), approval()]);
    read(&work, "first", PAGE, "sha256:aa");
    work.run(&["run", "seal", "first"]).ok();
    start(&work, "helper", &["--parent-run", "boss"], &[approval()]);
    start(&work, "second", &["--continues", "first"], &[plain("abcd111")]);
    record(&work, "boss", &[json!({"kind": "gate_decision"})]);
    let found = explain(&work, "abcd111");
    let runs = ["decisions", "taint", "approvals"].map(|field| column(&found[field], "run").join(" "));
    assert_eq!(runs, ["boss", "first", "first"]);
    work.run(&["explain", "abcd111"]).ok().says("sha256:aa (run first, sent by local)");
}

#[test]
fn what_was_written_and_not_committed_is_named() {
    let work = Workspace::with_log();
    let wrote = |path: &str| json!({"kind": "outcome", "writes": [{"path": path, "digest": "blake3:01"}]});
    start(&work, "r1", &[], &[wrote("before")]);
    read(&work, "r1", PAGE, "sha256:aa");
    let kept = commit("abcd111", json!([{"path": "committed", "digest": "blake3:01"}]));
    record(&work, "r1", &[wrote("left"), wrote("committed"), kept]);
    assert_eq!(column(&influenced(&work, &[PAGE])["writes"], "path"), ["left"]);
    work.run(&["influenced", PAGE]).ok().says("wrote left");
}

#[test]
fn a_strangers_link_is_followed_as_a_claim_and_lends_no_approval() {
    let keeper = Workspace::with_log();
    let tokens = [("agent", "write"), ("stranger", "write"), ("alice", "approve")];
    let tokens = tokens.map(|(name, scope)| keeper.token(name, scope));
    let node = keeper.serve(&[]);
    let [agent, stranger, alice] = tokens.map(|token| node.client(&token));
    start(&agent, "honest", &[], &[approval(), json!({"kind": "gate_decision", "decision": "allow"})]);
    record(&alice, "honest", &[approval()]);
    read(&agent, "honest", PAGE, "sha256:aa");
    let rewrite = |new: &str| json!({"kind": "rewrite", "old": ["abcd111"], "new": new});
    record(&agent, "honest", &[plain("abcd111"), rewrite("abcd222")]);
    agent.run(&["run", "seal", "honest"]).ok();
    start(&stranger, "resumed", &["--continues", "honest"], &[plain("bad1111"), rewrite("bad2222")]);
    start(&stranger, "child", &["--parent-run", "honest"], &[plain("bad3333")]);

    assert_eq!(column(&explain(&keeper, "abcd222")["approvers"], "kind"), ["self_reported", "own_token"]);
    keeper.run(&["explain", "abcd222"]).ok().says("sealed by agent").hides("claim by");
    for name in ["bad1111", "bad2222", "bad3333"] {
        let found = explain(&keeper, name);
        assert_eq!([&found["approvals"], &found["decisions"]], [&json!([]); 2], "{name}");
        assert_eq!(column(&found["manifest"]["reads"], "source"), ["agent"]);
        keeper.run(&["explain", name]).ok().says("only a claim by stranger");
    }
    let answer = influenced(&keeper, &[PAGE]);
    assert_eq!(column(&answer["commits"], "commit"), ["abcd111", "bad1111", "bad3333"]);
    assert_eq!(
        [&answer["runs"][0]["claimed_by"], &answer["runs"][1]["claimed_by"]],
        [&json!(null), &json!("stranger")]
    );
    assert_eq!(answer["commits"][0]["rewrites"][1]["claimed_by"], "stranger");
    keeper.run(&["run", "show", "honest"]).ok().says("ended by agent");
    keeper.run(&["run", "show", "child"]).ok().says("its parent_run is only a claim by stranger");
}

#[test]
fn the_answer_for_a_large_squash_does_not_repeat_its_reads() {
    let work = Workspace::with_log();
    let token = work.token("agent", "write");
    let node = work.serve(&[]);
    let names: Vec<_> = (0..300).map(|n| format!("c{n:06}")).collect();
    let mut steps = Vec::new();
    for name in &names {
        let reads: Vec<_> = (0..10).map(|n| json!({"path": format!("{name}/{n}")})).collect();
        steps.extend([json!({"reads": {"reads": reads}}), json!({"event": plain(name)})]);
    }
    steps.push(json!({"event": {"kind": "rewrite", "old": names, "new": "5555555"}}));
    node.post("/v1/series/r1", &token, &json!({"steps": steps, "seal": true})).status(200);
    let answer = work.run(&["explain", "5555555", "--json"]).ok().json();
    let records = answer["records"].as_array().unwrap();
    let mut reads: Vec<_> =
        records.iter().flat_map(|found| column(&found["manifest"]["reads"], "path")).collect();
    assert!(reads.len() < 30_000, "{}", reads.len());
    reads.sort();
    reads.dedup();
    assert_eq!((records.len(), reads.len()), (300, 3000));
}
