//! The routes behind the console: what stands out in a run, and finding runs and stamps.

use peaklog_tests::{Node, Workspace, only_on_sqlite};
use serde_json::{Value, json};

use super::{column, store};

struct Reviewer {
    node: Node,
    token: String,
    work: Workspace,
}

impl Reviewer {
    fn start() -> Self {
        let work = Workspace::with_log();
        let token = work.token("agent", "write,read");
        Self { node: work.serve(&[]), token, work }
    }

    #[track_caller]
    fn get(&self, path: &str) -> Value {
        self.node.get(path, &self.token).status(200).json()
    }

    #[track_caller]
    fn post(&self, path: &str, body: Value) {
        self.node.post(path, &self.token, &body).status(200);
    }

    #[track_caller]
    fn run(&self, id: &str, events: Value) {
        self.post("/v1/runs", json!({"id": id}));
        self.post(&format!("/v1/runs/{id}/events"), events);
    }
}

fn seqs(reply: &Value) -> Vec<u64> {
    reply["events"].as_array().unwrap().iter().map(|item| item["event"]["seq"].as_u64().unwrap()).collect()
}

#[test]
fn events_are_flagged_by_what_the_whole_run_says() {
    let reviewer = Reviewer::start();
    let deny = json!({"effect": "deny"});
    let intent = json!({"kind": "intent", "tool": "rm"});
    let cases = [
        (
            "named by its id, and repeated by the outcome",
            json!([{"kind": "intent", "id": "a"}, {"kind": "policy_denial", "intent": "a"},
                   {"kind": "outcome", "intent": "a", "status": "denied", "error": "Denied"}]),
            json!([[], ["denial"], []]),
        ),
        (
            "named by its seq, with no outcome",
            json!([intent, intent, {"kind": "gate_decision", "intent": 1, "decision": deny}]),
            json!([[], ["no_outcome"], ["denial"]]),
        ),
        (
            "not named, and refused at once",
            json!([intent, {"kind": "gate_request"}, {"kind": "human_approval", "decision": "deny"}]),
            json!([[], [], ["denial"]]),
        ),
        (
            "refusals that may be of something else",
            json!([intent, {"kind": "policy_denial", "tool": "curl"}, intent, {"kind": "note"},
                   {"kind": "policy_denial"}, intent, {"kind": "guardrail_decision", "decision": deny}]),
            json!([["no_outcome"], ["denial"], ["no_outcome"], [], ["denial"], ["no_outcome"], ["denial"]]),
        ),
        (
            "refused, and then allowed",
            json!([intent, {"kind": "policy_denial", "intent": 1}, {"kind": "human_approval", "intent": 1}]),
            json!([["no_outcome"], ["denial"], ["approval"]]),
        ),
        (
            "refused, and done all the same",
            json!([intent, {"kind": "policy_denial", "intent": 1}, {"kind": "outcome", "status": "ok"}]),
            json!([[], ["denial"], ["despite_denial"]]),
        ),
        (
            "refused in the outcome alone",
            json!([intent, {"kind": "outcome", "status": "denied"}]),
            json!([[], ["denial"]]),
        ),
        (
            "ways to end",
            json!([{"kind": "step", "exit_code": 0, "error": null}, {"kind": "step", "exit_code": -1},
                   {"kind": "step", "signal": 9}, {"kind": "step", "status": "error", "taint": {"external": true}},
                   {"kind": "step", "status": "cancelled", "error": "CancelledError"}]),
            json!([[], ["failure"], ["failure"], ["failure", "taint"], []]),
        ),
    ];
    for (number, (name, events, expected)) in cases.into_iter().enumerate() {
        reviewer.run(&format!("case-{number}"), events);
        let timeline = reviewer.get(&format!("/v1/runs/case-{number}/timeline?from=1"));
        let flags = timeline["events"].as_array().unwrap().iter().map(|item| item["flags"].clone());
        assert_eq!(Value::from_iter(flags), expected, "{name}");
    }
}

#[test]
fn a_long_run_is_filtered_and_paged_as_it_grows_and_an_edit_is_refused() {
    let reviewer = Reviewer::start();
    let step = |seq: u64| match seq % 100 {
        10 => json!({"kind": "prompt"}),
        20 => json!({"kind": "intent", "tool": "fetch", "agent_id": "helper"}),
        30 => json!({"kind": "outcome", "intent": seq - 10}),
        _ => json!({"kind": "step"}),
    };
    reviewer.run("long", (1..1100).map(step).collect());
    let page = reviewer.get("/v1/runs/long/timeline?tool=fetch&from=125&limit=3");
    assert_eq!(seqs(&page), [130, 220, 230]);
    assert_eq!(
        ["total", "skipped", "previous", "next", "last"].map(|name| &page[name]),
        [22, 3, 20, 320, 930]
    );
    assert_eq!(reviewer.get("/v1/runs/long/timeline?agent=helper&kind=outcome")["total"], 11);
    assert_eq!(reviewer.get("/v1/runs/long/timeline?tool=unused")["total"], 0);
    assert_eq!(seqs(&reviewer.get("/v1/runs/long/events/1030/lead-up")), [1010, 1020]);
    reviewer.node.get("/v1/runs/long/events/1100/lead-up", &reviewer.token).status(404);

    reviewer
        .post("/v1/runs/long/events", json!([{"kind": "intent", "tool": "rm"}, {"kind": "policy_denial"}]));
    reviewer.post("/v1/runs", json!({"id": "child", "parent_run": "long"}));
    let stranger = reviewer.work.token("stranger", "write");
    reviewer.node.post("/v1/runs", &stranger, &json!({"id": "cuckoo", "parent_run": "long"})).status(200);
    let overview = reviewer.get("/v1/runs/long/overview");
    let denial = json!({"seq": 1101, "kind": "policy_denial", "tool": "rm"});
    assert_eq!(overview["flags"][0], json!({"flag": "denial", "count": 1, "first": [denial]}));
    assert_eq!(overview["tools"], json!([{"name": "fetch", "count": 22}, {"name": "rm", "count": 2}]));
    assert_eq!(column(&overview["agents"], "name"), ["helper"]);
    let spawned = &overview["spawned"]["runs"];
    assert_eq!(column(spawned, "run"), ["child", "cuckoo"]);
    assert_eq!([&spawned[0]["claimed_by"], &spawned[1]["claimed_by"]], [&Value::Null, &json!("stranger")]);

    // The rest edits SQLite's file.
    only_on_sqlite!();
    // One run's outline is kept by now, and the other's is made afresh.
    reviewer.run("short", json!([{"kind": "policy_denial"}]));
    store(&reviewer.work)
        .execute("UPDATE events SET event = replace(event, 'policy_denial', 'note')", [])
        .unwrap();
    for path in ["/v1/runs/long/timeline?flag=denial", "/v1/runs/short/overview"] {
        assert!(
            reviewer.node.get(path, &reviewer.token).status(500).body.contains("does not hash to its leaf")
        );
    }
}

#[test]
fn runs_and_stamps_are_found_and_counted() {
    let reviewer = Reviewer::start();
    for (id, principal, party) in
        [("job-1", "Straße-Bot", "ÉLODIE"), ("job-10", "cron", "100%"), ("other", "cron", "job-holder")]
    {
        reviewer.post("/v1/runs", json!({"id": id, "principal": principal, "on_behalf_of": party}));
    }
    let runs = |query: &str| reviewer.get(&format!("/v1/search/runs?{query}"));
    for (query, expected) in [
        ("text=JOB", &["other", "job-10", "job-1"][..]),
        ("principal=STRASSE", &["job-1"]),
        ("on_behalf_of=%C3%A9lo", &["job-1"]),
        ("text=%25", &["job-10"]),
        ("principal=cron&after=other", &["job-10"]),
        ("state=sealed", &[]),
        ("to=2001-01-01T00:00:00Z", &[]),
    ] {
        assert_eq!(column(&runs(query)["runs"], "run"), expected, "{query}");
    }
    let found = runs("text=job-1&limit=1");
    assert_eq!(column(&found["runs"], "run"), ["job-10"]);
    assert_eq!([&found["total"], &found["exact"]["run"]], [&json!(2), &json!("job-1")]);

    let digests = ["ab01", "ab02", "cd03", "ab01"].map(|start| format!("{start:0<64}"));
    let stamps = digests.iter().map(|digest| json!({"digest": digest}));
    reviewer.post("/v1/stamps", json!({"stamps": Value::from_iter(stamps), "receipts": false}));
    let stamps = |query: &str| {
        let found = reviewer.get(&format!("/v1/search/stamps?{query}"));
        let listed = found["stamps"].as_array().unwrap().iter().map(|stamp| stamp["index"].clone());
        json!([found["total"], Value::from_iter(listed)])
    };
    assert_eq!(stamps("limit=2"), json!([4, [7, 6]]));
    assert_eq!(stamps("digest=0xAB0&before=7"), json!([2, [5, 4]]));
    assert_eq!(stamps(&format!("digest={}", digests[0])), json!([1, [4]]));
    assert_eq!(stamps("from=2001-01-01T00:00:00Z&limit=0"), json!([4, []]));
    assert_eq!(stamps("to=2001-01-01T00:00:00Z"), json!([0, []]));
    reviewer.node.get("/v1/search/stamps?digest=report.pdf", &reviewer.token).status(400);
}
