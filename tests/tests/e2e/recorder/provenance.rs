//! `explain`, `influenced`, and the receipt of one event.

use peaklog_tests::{Anvil, Workspace, only_on_sqlite};
use serde_json::{Value, json};

use super::{column, origin, record, start, store, through_folder_and_node};

pub const PAGE: &str = "https://example.com/page";

pub fn commit(name: &str, writes: Value) -> Value {
    json!({"kind": "commit", "subject": {"commit": name}, "writes": writes})
}

pub fn read(work: &Workspace, run: &str, path: &str, digest: &str) {
    work.run(&["run", "read", run, path, "--digest", digest]).ok();
}

fn governed_run(work: &Workspace, padding: usize) {
    let flags = [
        "--principal",
        "agt",
        "--on-behalf-of",
        "usr",
        "--lease",
        "l1",
        "--purpose",
        "why",
        "--parent-run",
        "boss",
    ];
    start(
        work,
        "r1",
        &flags,
        &[
            json!({"kind": "gate_decision", "decision": {"effect": "deny", "rule": "no-push"}}),
            json!({"kind": "retrieval", "taint": {"external": true}}),
            json!({"kind": "human_approval", "principal": "usr"}),
        ],
    );
    record(work, "r1", &vec![json!({"kind": "step"}); padding]);
    read(work, "r1", PAGE, "sha256:aa");
    record(
        work,
        "r1",
        &[commit("abcd111", json!([])), json!({"kind": "gate_decision"}), json!({"kind": "lease_revoked"})],
    );
    read(work, "r1", "later.md", "sha256:bb");
    record(work, "r1", &[commit("abcd222", json!([]))]);
}

pub fn explain(work: &Workspace, commit: &str) -> Value {
    work.run(&["explain", commit, "--json"]).ok().json()["records"][0].take()
}

fn assert_explained(work: &Workspace) {
    let first = explain(work, "ABCD1");
    let expected = json!({"run": "r1", "principal": "agt", "on_behalf_of": "usr", "purpose": "why", "parent_run": "boss", "time": null,
        "manifest": {"coverage": ["explicit"], "reads": [{"path": PAGE, "digest": "sha256:aa", "source": first["source"]}]}});
    expected
        .as_object()
        .unwrap()
        .iter()
        .for_each(|(field, value)| assert_eq!(&first[field], value, "{field}"));
    let kinds = ["decisions", "taint", "approvals"].map(|field| column(&first[field], "kind").join(" "));
    assert_eq!(kinds, ["gate_decision", "retrieval", "human_approval"]);
    assert_eq!(
        (&first["lease"]["revoked"]["kind"], &first["lease"]["revoked_before_commit"]),
        (&json!("lease_revoked"), &json!(false))
    );
    let second = explain(work, "abcd222000000000000000000000000000000000");
    assert_eq!(column(&second["manifest"]["reads"], "path"), [PAGE, "later.md"]);
    assert_eq!(second["lease"]["revoked_before_commit"], true);
}

#[test]
fn explain_shows_what_a_run_held_as_of_the_commit() {
    through_folder_and_node(|work| {
        governed_run(work, 0);
        assert_explained(work);
        work.run(&["explain", "abcd", "--json"]).exit(2).because("ambiguous_commit");
        work.run(&["explain", "ffff", "--json"]).exit(2).because("no_commit");
    });
}

#[test]
fn a_long_run_is_explained_whatever_its_index_has_lost() {
    only_on_sqlite!();
    let work = Workspace::with_log();
    governed_run(&work, 2100);
    work.run(&["run", "seal", "r1"]).ok();
    store(&work).execute("DELETE FROM marks WHERE role != 1", []).unwrap();
    assert_explained(&work);
}

#[test]
fn a_lease_revoked_in_another_run_is_found() {
    let work = Workspace::with_log();
    start(&work, "admin", &[], &[json!({"kind": "lease_revoked", "lease": "l1"})]);
    start(&work, "r1", &["--lease", "l1"], &[commit("abcd111", json!([]))]);
    let lease = &explain(&work, "abcd111")["lease"];
    assert_eq!((&lease["revoked"]["run"], &lease["revoked_before_commit"]), (&json!("admin"), &json!(true)));
}

#[test]
fn explain_notices_an_edited_store() {
    only_on_sqlite!();
    for (sealed, mend_leaf, code) in [
        (true, false, "leaf_hash_mismatch"),
        (true, true, "root_mismatch"),
        (false, true, "root_mismatch"),
        (false, false, "leaf_hash_mismatch"),
    ] {
        let work = Workspace::with_log();
        governed_run(&work, 0);
        if sealed {
            work.run(&["run", "seal", "r1"]).ok();
        }
        let store = store(&work);
        let edit = "UPDATE events SET event = replace(event, 'deny', 'allow') WHERE seq = 1 RETURNING event";
        let text: String = store.query_one(edit, [], |row| row.get(0)).unwrap();
        if mend_leaf {
            let leaf = peaklog_prover::RunHash::STANDARD.leaf_of(&text);
            store.execute("UPDATE events SET leaf = ? WHERE seq = 1", [leaf.0]).unwrap();
        }
        let code = if mend_leaf && !sealed { "chain_broken" } else { code };
        work.run(&["explain", "abcd111", "--json"]).exit(1).because(code).hides("allow");
    }
}

#[test]
fn an_edited_index_hides_and_invents_nothing() {
    only_on_sqlite!();
    let work = Workspace::with_log();
    governed_run(&work, 0);
    work.run(&["run", "seal", "r1"]).ok();
    store(&work)
        .execute_batch("DELETE FROM marks WHERE role != 1; UPDATE runs SET principal = 'x', parent_run = 'y'")
        .unwrap();
    assert_explained(&work);
    store(&work).execute("UPDATE capsules SET count = 8 WHERE count = 1", []).unwrap();
    work.run(&["explain", "abcd111"]).exit(1).notes("wrong capsule");
    store(&work).execute("UPDATE capsules SET count = 1 WHERE count = 8", []).unwrap();
    store(&work).execute("UPDATE marks SET key = 'eeee111' WHERE key = 'abcd111'", []).unwrap();
    work.run(&["explain", "eeee111"]).exit(1);
}

#[test]
fn an_edited_run_is_not_signed_again() {
    only_on_sqlite!();
    let work = Workspace::with_log();
    start(&work, "r1", &[], &[json!({"kind": "step"})]);
    store(&work).execute("UPDATE events SET leaf = zeroblob(32) WHERE seq = 0", []).unwrap();
    work.run(&["run", "seal", "r1", "--json"]).exit(1).because("store_damaged");
}

#[test]
fn influence_follows_reads_then_writes_and_spawns() {
    through_folder_and_node(|work| {
        start(work, "reader", &[], &[commit("0000000", json!([{"path": "old.md"}]))]);
        start(work, "early-child", &["--parent-run", "reader"], &[commit("0000001", json!([]))]);
        start(work, "stale", &[], &[]);
        read(work, "stale", "plan.md", "blake3:01");
        read(work, "reader", PAGE, "sha256:AA");
        start(work, "child", &["--parent-run", "reader"], &[commit("2222222", json!([]))]);
        record(work, "reader", &[commit("1111111", json!([{"path": "plan.md", "digest": "blake3:02"}]))]);
        record(work, "stale", &[commit("0000002", json!([]))]);
        start(work, "next", &[], &[]);
        read(work, "next", "copy-of-plan.md", "blake3:02");
        record(work, "next", &[commit("3333333", json!([{"path": "src/a.rs"}]))]);
        start(work, "last", &[], &[]);
        read(work, "last", "./src/a.rs", "blake3:03");
        read(work, "last", "old.md", "blake3:04");
        record(work, "last", &[commit("4444444", json!([{"path": PAGE}]))]);
        start(work, "resumed", &["--continues", "reader"], &[commit("5555555", json!([]))]);

        let found = |args: &[&str]| {
            let mut commits = column(
                &work.run(&[&["influenced", "--json"], args].concat()).ok().json()["commits"],
                "commit",
            );
            commits.sort();
            commits.iter().map(|name| &name[..1]).collect::<String>()
        };
        for typed in [PAGE, "sha256:aa", "0xAA"] {
            assert_eq!(found(&[typed]), "125");
        }
        work.run(&["influenced", PAGE]).ok().says("2 more commits and 2 more runs");
        assert_eq!(found(&["blake3:aa"]), "");
        assert_eq!(found(&[PAGE, "--transitive"]), "12345");
    });
}

#[test]
fn one_event_is_proven_alone_by_the_cli_and_on_chain() {
    let anvil = Anvil::start();
    let work = Workspace::anchored_on(&anvil);
    let call = json!({"kind": "llm_call", "input": "the prompt", "output": {"b": 1.0, "a": 2}, "private": {"key": "k"}});
    let digest = json!({"kind": "tool_call", "input_digest": blake3::hash(b"the prompt").to_hex().as_str()});
    start(&work, "r1", &["--purpose", "NEIGHBOUR"], &[call, digest, commit("abcd111", json!(["NEIGHBOUR"]))]);
    work.run(&["anchor", "--wait"]).ok();
    let prove = |seq, flags: &[&str]| {
        work.run(&[&["prove", "--run", "r1", "--seq", seq, "-o", "e.peak.json", "--force"], flags].concat())
    };
    let verify = |flags: &[&str]| work.run(&[&["verify", "e.peak.json", "--json"], flags].concat());
    work.write("prompt", "the prompt");
    work.write("other", "the prompt\n");
    work.write("answer", "{ \"a\": 2, \"b\": 1 }");
    prove("9", &[]).exit(2).notes("its last is 4");

    prove("1", &[]).ok();
    assert!(!work.read("e.peak.json").contains("NEIGHBOUR") && !work.read("e.peak.json").contains("salts"));
    let time = verify(&["--origin", &origin(&work)]).ok().json()["time"].as_u64().unwrap();
    verify(&["--input", "prompt"]).exit(2);
    let calldata = work.run(&["calldata", "e.peak.json"]).ok().text();
    let registry = peaklog_prover::Release::current().address;
    let answer = work.shell(&format!("cast call {registry} {calldata}")).ok().text();
    assert_eq!(answer, format!("0x{time:064x}"));
    assert_eq!(explain(&work, "abcd111")["time"], time);

    prove("1", &["--disclose"]).ok();
    verify(&["--input", "prompt", "--output", "answer"]).ok();
    verify(&["--input", "other"]).exit(1).because("content_mismatch").says("ends in an extra line break");
    verify(&["--output", "other"]).exit(1).because("content_mismatch").hides("line break");
    verify(&["--output", "prompt"]).exit(1).because("content_mismatch");
    prove("2", &["--disclose"]).ok();
    verify(&["--input", "prompt"]).ok();
}

#[test]
fn a_page_is_found_however_its_address_is_typed() {
    let work = Workspace::with_log();
    let pages = [
        ("secure", PAGE),
        ("plain", "http://example.com/page?v=2"),
        ("sibling", "https://example.com/other/page"),
        ("lookalike", "https://example.com.test/page"),
    ];
    for (run, page) in pages {
        start(&work, run, &[], &[]);
        read(&work, run, page, "sha256:aa");
    }
    let readers = |typed: &str| {
        let answer = work.run(&["influenced", typed, "--json"]).ok().json();
        let runs = answer["runs"].as_array().unwrap().iter().map(|run| run["run"].as_str().unwrap());
        let mut runs = Vec::from_iter(runs);
        runs.sort_unstable();
        runs.join(" ")
    };
    for typed in [PAGE, "http://example.com/page", "Example.com/page/"] {
        assert_eq!(readers(typed), "plain secure", "{typed}");
    }
    for typed in ["https://example.com", "example.com/"] {
        assert_eq!(readers(typed), "plain secure sibling", "{typed}");
    }
    for typed in ["https://example.com/other", "ftp://example.com/page", "page"] {
        assert_eq!(readers(typed), "", "{typed}");
    }
    start(&work, "offline", &[], &[]);
    read(&work, "offline", "example.com/page", "sha256:aa");
    assert_eq!(readers("example.com/page"), "offline plain secure");
}

#[test]
fn a_read_in_a_reply_has_only_the_first_releases_fields_unless_detail_is_asked_for() {
    let work = Workspace::with_log();
    start(&work, "reader", &[], &[]);
    read(&work, "reader", PAGE, "sha256:aa");
    let event = commit("abc1234", json!([])).to_string();
    work.write("event.json", event);
    work.shell("peaklog run record reader <event.json").ok();
    let token = work.token("reviewer", "read");
    let node = work.serve(&[]);
    for (question, place) in [
        ("explain?commit=abc1234", "/records/0/manifest/reads/0"),
        ("influenced?read=example.com", "/runs/0/read"),
    ] {
        let ask = |more| node.get(&format!("/v1/{question}{more}"), &token).json().pointer(place).cloned();
        assert_eq!(ask(""), Some(json!({"path": PAGE, "digest": "sha256:aa"})));
        assert_eq!(ask("&detail=true").unwrap()["source"], "local");
    }
}

#[test]
fn an_intent_that_stands_denied_is_not_in_doubt() {
    let work = Workspace::with_log();
    let decision =
        |intent, effect| json!({"kind": "gate_decision", "intent": intent, "decision": {"effect": effect}});
    let [denied, overruled, unanswered] = ["a", "b", "c"].map(|id| json!({"kind": "intent", "id": id}));
    let events =
        [denied, overruled, unanswered, decision("a", "deny"), decision("b", "deny"), decision("b", "allow")];
    start(&work, "r", &[], &events);
    let shown = work.run(&["run", "show", "r", "--json"]).ok().json();
    assert_eq!(shown["denied_intents"], json!([1]));
    assert_eq!(shown["intents_without_outcome"], json!([2, 3]));
    work.run(&["run", "show", "r"]).ok().says("intent (denied)").says("2 intents with no outcome");
}
