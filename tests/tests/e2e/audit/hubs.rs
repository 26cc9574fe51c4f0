//! Audits of a hub and of its members, and what `verify` and `info` say of a receipt through a hub.

use peaklog_tests::{Anvil, Node, Workspace, only_on_sqlite, root};
use serde_json::Value;

use super::{anchor, grow, origin, outsider, proven_sizes, sealed_run, twin};

/// A running hub that anchors each head at once.
pub struct Hub {
    pub work: Workspace,
    pub node: Node,
}

impl Hub {
    pub fn start(anvil: &Anvil) -> Self {
        let work = outsider(anvil);
        work.run(&["init", "--hub"]).ok();
        work.run(&["deploy", "--broadcast"]).ok();
        let node = work.serve(&["--interval", "20ms"]);
        Self { work, node }
    }

    /// A new member, which can ask the chain but has no registration there.
    pub fn member(&self, anvil: &Anvil) -> Workspace {
        let member = Workspace::with_log().env("ETH_RPC_URL", anvil.url());
        self.admit(&member, "first", &[]);
        member
    }

    /// Has `member` join with a new token, and with more arguments.
    pub fn admit(&self, member: &Workspace, name: &str, args: &[&str]) {
        let origin = origin(member);
        let name = format!("{name}-{}", &origin[..12]);
        let token =
            self.work.run(&["token", "create", &name, "--scope", "member", "--origin", &origin]).ok().text();
        member
            .run_with_env(&[&["join", &self.node.url], args].concat(), &[("PEAKLOG_HUB_TOKEN", &token)])
            .ok();
    }
}

fn export(work: &Workspace, to: &Workspace, name: &str) {
    to.write(name, work.run(&["export", "-o", "-"]).ok().stdout);
}

fn has_gap(report: &Value, code: &str) -> bool {
    report["not_checked"].as_array().unwrap().iter().any(|gap| gap["code"] == code)
}

#[test]
fn a_member_is_proven_whole_only_with_its_hubs_log() {
    let anvil = Anvil::start();
    let hub = Hub::start(&anvil);
    let member = hub.member(&anvil);
    let neighbour = hub.member(&anvil);
    let auditor = outsider(&anvil);
    let audit = |args: &[&str]| auditor.run(&[&["audit", "--json"], args].concat());
    sealed_run(&member, "first");
    anchor(&member);
    export(&member, &auditor, "early");
    export(&hub.work, &auditor, "early-hub");
    grow(&neighbour, 1);
    anchor(&neighbour);
    sealed_run(&member, "second");
    anchor(&member);
    export(&member, &auditor, "whole");
    export(&hub.work, &auditor, "hub");
    assert!(auditor.read("whole").starts_with(r#"{"format":"peaklog-log/2"}"#));

    let alone = audit(&["whole"]).exit(4).because("log_incomplete");
    assert_eq!(proven_sizes(&alone), [3, 5]);
    auditor.run(&["audit", "whole"]).exit(4).notes("--hub");
    let log_id = alone.json()["anchors"][0]["log_id"].as_str().unwrap().to_owned();
    for source in ["hub", &hub.node.url] {
        let report =
            audit(&["whole", "--hub", source, "--log-id", &log_id, "--from", "2020-01-01"]).ok().json();
        assert!(!has_gap(&report, "only_history") && !has_gap(&report, "completeness"), "{report}");
        assert_eq!(report["runs"], 2);
        audit(&["early", "--hub", source]).exit(4).because("log_incomplete");
    }
    auditor
        .run(&["audit", "whole", "--hub", "hub", "--log-id", &log_id])
        .ok()
        .says("one whole history of 5 entries")
        .says("through a hub");
    let hubs_log_id = alone.json()["anchors"][0]["via"]["log_id"].as_str().unwrap().to_owned();
    audit(&["whole", "--hub", "hub", "--log-id", &hubs_log_id]).exit(2).says("is that of this log's hub");
    // A member's folder knows its hub. The address that a node gives is not followed.
    member.run(&["audit", "--log-id", &log_id]).ok().says("one whole history");
    let token = member.token("auditor", "audit");
    let node = member.serve(&[]);
    auditor
        .run_with_env(&["audit", "--node", &node.url], &[("PEAKLOG_TOKEN", &token)])
        .exit(4)
        .notes("--hub");
    drop(node);
    // The hub's own file must reach the chain's head, or both could stop early together.
    audit(&["early", "--hub", "early-hub"]).exit(4).because("log_incomplete");

    let for_a_period = ["export", "-o", "log", "--runs", "runs", "--from", "2020-01-01", "--json"];
    member.run(&for_a_period).exit(2).because("needs_hub");
    assert_eq!(
        member.run(&[&for_a_period[..], &["--hub", &hub.node.url]].concat()).ok().json()["run_files"],
        2
    );
    member.run(&["audit", "log", "--runs", "runs", "--from", "2020-01-01", "--hub", &hub.node.url]).ok();

    // A fault in the hub's file is not the member's.
    auditor.write(
        "edited",
        auditor.read("hub").replace(r#""generation":0,"size":5"#, r#""generation":1,"size":5"#),
    );
    audit(&["edited"]).exit(1);
    audit(&["whole", "--hub", "edited"]).exit(4).because("log_incomplete").says("the hub's log is invalid");
    auditor.write("junk", "not a log file");
    audit(&["whole", "--hub", "junk"]).exit(2).says("the hub's log");
    audit(&["whole", "--hub", "hub", "--no-time", "--origin", &origin(&member)]).exit(2);
    audit(&["whole", "--hub", "missing"]).exit(2);
    audit(&["whole", "--hub", &Workspace::dead_url()]).exit(4).says("the hub");

    auditor.run(&["audit", "--node", &hub.node.url]).ok().says("as a hub: the heads of 2 members");
}

#[test]
fn a_member_cannot_hide_a_run_by_starting_over() {
    only_on_sqlite!();
    let anvil = Anvil::start();
    let hub = Hub::start(&anvil);
    let member = hub.member(&anvil);
    let rewritten = twin(&member).env("ETH_RPC_URL", anvil.url());
    sealed_run(&member, "unwelcome");
    anchor(&member);
    let honest = member.run(&["audit", "--json", "--hub", &hub.node.url]).ok().json();
    let log_id = honest["anchors"][0]["log_id"].as_str().unwrap();

    grow(&rewritten, 3);
    hub.admit(&rewritten, "second", &["--next-generation"]);
    anchor(&rewritten);
    let audit = |args: &[&str]| rewritten.run(&[&["audit", "--hub", &hub.node.url], args].concat());
    audit(&["--json", "--log-id", log_id]).exit(1).because("log_forked");
    let report = audit(&["--json"]).exit(4).because("log_incomplete").json();
    let states = report["generations"].as_array().unwrap().iter().map(|found| &found["state"]);
    assert_eq!(Vec::from_iter(states), ["lost", "audited"]);
    audit(&[]).exit(4).says("generation 0 at the hub");
}

#[test]
fn a_hub_that_logged_two_histories_is_invalid() {
    let vectors = root().join("tests/vectors");
    let work = Workspace::empty();
    let name = "hub-two-histories.peaklog.jsonl";
    let answers = work.read_json(vectors.join("peaklog-hub.json"));
    let origin = answers["files"][name]["origin"].as_str().unwrap();
    let path = vectors.join("peaklog-hub").join(name);
    work.run(&["audit", path.to_str().unwrap(), "--no-time", "--origin", origin])
        .exit(1)
        .says("(head_conflict)")
        .notes("two histories");
}

#[test]
fn verify_and_info_name_the_hub_and_the_binding() {
    let anvil = Anvil::start();
    let hub = Hub::start(&anvil);
    let member = hub.member(&anvil);
    member.write("a.txt", "hello");
    member.run(&["stamp", "a.txt", "--wait"]).ok();
    member.run(&["verify", "a.txt"]).ok().says("through a hub").says("(audit with --hub)").hides("not bound");
    let report = member.run(&["verify", "a.txt", "--json"]).ok().json();
    assert_eq!(report["bound"], true);
    assert_eq!(report["anchors"][0]["via"]["hub"], origin(&hub.work).as_str());

    member.run(&["info", "a.txt"]).ok().says("to this log").says("through the hub").hides("none yet");
    let info = member.run(&["info", "a.txt", "--json"]).ok().json();
    assert_eq!(info["anchors"][0]["log_id"], report["anchors"][0]["log_id"]);
    assert_eq!(info["subject"]["bound"], true);

    let mut receipt = member.read_json("a.txt.peak.json");
    receipt["subject"]["nonce"] = receipt["subject"]["digest"].clone();
    member.write("a.txt.peak.json", receipt.to_string());
    member.run(&["verify", "a.txt", "--json"]).exit(1).because("stamp_not_bound");
    receipt["subject"]["nonce"] = Value::Null;
    member.write("a.txt.peak.json", receipt.to_string());
    member.run(&["verify", "a.txt"]).ok().says("not checked: that the stamp was made for this log");
}
