//! Who may record in a run and end it, and how the record names them.

use peaklog_prover::Receipt;
use peaklog_tests::{Node, Workspace, root};
use serde_json::{Value, json};

use super::{column, kinds, show};

const TRACE: &str = "0af7651916cd43dd8448eb211c80319c";

/// A node, with the `write` tokens `agent`, `partner` and `other`, and the `approve` token `gate`.
struct Team {
    node: Node,
    keeper: Workspace,
    agent: String,
    partner: String,
    other: String,
    gate: String,
}

impl Team {
    fn start() -> Self {
        let keeper = Workspace::with_log();
        let [agent, partner, other] = ["agent", "partner", "other"].map(|name| keeper.token(name, "write"));
        let gate = keeper.token("gate", "approve");
        Self { node: keeper.serve(&[]), keeper, agent, partner, other, gate }
    }

    #[track_caller]
    fn accepts(&self, token: &str, path: &str, body: Value) -> Value {
        self.node.post(path, token, &body).status(200).json()
    }

    #[track_caller]
    fn refuses(&self, token: &str, path: &str, body: Value, code: &str) {
        let reply = self.node.post(path, token, &body).status(403);
        assert_eq!(reply.json()["code"], code, "{path} {body}");
    }

    /// Sends one span of [`TRACE`], and returns the series that took it.
    #[track_caller]
    fn send_span(&self, token: &str, number: u64) -> Value {
        let span = json!({"traceId": TRACE, "spanId": format!("{number:016x}")});
        let request = json!({"resourceSpans": [{"scopeSpans": [{"spans": [span]}]}]});
        let mut imported = self.accepts(token, "/v1/import?encoding=json", request);
        assert_eq!(imported["stored"], 1, "{imported}");
        imported["traces"][0].take()
    }

    fn sources(&self, run: &str) -> Vec<String> {
        column(&show(&self.keeper, run)["events"], "source")
    }

    /// Whom the run's signed final capsule names.
    fn ended_by(&self, run: &str) -> String {
        let file = format!("{run}.peak.jsonl");
        self.keeper.run(&["run", "export", run]).ok();
        let header: Value = serde_json::from_str(self.keeper.read(file).lines().next().unwrap()).unwrap();
        let receipt: Receipt = serde_json::from_value(header["receipt"].clone()).unwrap();
        receipt.subject.capsule().unwrap().ended_by.clone().unwrap()
    }
}

fn step() -> Value {
    json!({"kind": "tool_call"})
}

fn batch(event: Value) -> Value {
    json!({"steps": [{"event": event}]})
}

#[test]
fn another_token_can_do_nothing_in_a_run() {
    let team = Team::start();
    team.accepts(&team.agent, "/v1/runs", json!({"id": "r"}));
    team.accepts(&team.agent, "/v1/runs/r/events", json!({"kind": "intent", "id": "first"}));
    let reads = json!({"reads": [{"path": "planted"}]});
    for (path, body, code) in [
        ("/v1/runs/r/events", json!({"kind": "human_approval"}), "not_a_writer"),
        ("/v1/runs/r/events", json!({"kind": "rewrite", "old": "aaaa", "new": "bbbb"}), "not_a_writer"),
        ("/v1/runs/r/events", json!({"kind": "intent", "id": "first"}), "not_a_writer"),
        ("/v1/runs/r/reads", reads.clone(), "not_a_writer"),
        ("/v1/runs/r/seal", json!({}), "not_the_opener"),
        ("/v1/runs/r/abandon", json!({}), "not_the_opener"),
        ("/v1/series/r", batch(step()), "not_a_writer"),
        ("/v1/series/r", json!({"steps": [{"reads": reads}]}), "not_a_writer"),
        ("/v1/series/r", json!({"seal": true}), "not_a_writer"),
    ] {
        team.refuses(&team.other, path, body, code);
    }
    let other = team.node.client(&team.other);
    other.run(&["exec", "--run", "r", "--", "touch", "acted"]).exit(2).notes("--writer other");
    assert!(!other.path("acted").exists());

    team.accepts(&team.agent, "/v1/runs/r/seal", json!({}));
    team.refuses(&team.other, "/v1/series/r", batch(step()), "not_a_writer");
    assert_eq!(kinds(&team.keeper, "r"), ["run_open", "intent", "read_manifest"]);
    assert_eq!(show(&team.keeper, "r")["events"][2]["body"]["reads"], json!([]));
    assert_eq!(team.ended_by("r"), "agent");
}

#[test]
fn a_named_writer_records_under_its_own_name_and_cannot_end_the_run() {
    let team = Team::start();
    team.node.client(&team.agent).run(&["run", "open", "--id", "r", "--writer", "partner"]).ok();
    team.accepts(&team.agent, "/v1/runs/r/reads", json!({"reads": [{"path": "a"}]}));
    team.accepts(&team.partner, "/v1/runs/r/reads", json!({"reads": [{"path": "a", "source": "agent"}]}));
    team.accepts(&team.partner, "/v1/runs/r/events", step());
    team.refuses(&team.other, "/v1/runs/r/events", step(), "not_a_writer");
    team.refuses(&team.partner, "/v1/runs/r/abandon", json!({}), "not_the_opener");
    team.refuses(
        &team.partner,
        "/v1/series/r",
        json!({"steps": [{"event": step()}], "seal": true}),
        "not_the_opener",
    );
    team.keeper.run(&["run", "abandon", "r"]).ok();

    assert_eq!(team.sources("r"), ["agent", "partner", "agent", "partner"]);
    let run = show(&team.keeper, "r");
    assert_eq!(run["events"][3]["body"]["reads"], json!([{"path": "a", "source": "partner"}]));
    assert_eq!(team.ended_by("r"), "local");
    team.keeper.run(&["check"]).ok();

    // A writer who carries the series on neither shuts its opener out nor lets others in.
    let wider = json!({"open": {"writers": ["other"]}, "steps": [{"event": step()}]});
    assert_eq!(team.accepts(&team.partner, "/v1/series/r", wider)["run"], "r.2");
    team.accepts(&team.agent, "/v1/series/r", batch(step()));
    team.refuses(&team.other, "/v1/series/r", batch(step()), "not_a_writer");

    for writers in [json!("partner"), json!(["a b"]), json!([1])] {
        team.node.post("/v1/runs", &team.agent, &json!({"writers": writers})).status(400);
    }
    team.accepts(&team.agent, "/v1/runs", json!({"id": "all", "writers": ["*"]}));
    team.accepts(&team.other, "/v1/runs/all/events", step());
}

#[test]
fn an_approver_sends_decisions_to_any_run_and_nothing_else() {
    let team = Team::start();
    team.accepts(&team.agent, "/v1/runs", json!({"id": "r"}));
    let allowed = ["human_approval", "gate_decision", "lease_issued", "lease_revoked"];
    team.accepts(&team.gate, "/v1/runs/r/events", allowed.iter().map(|kind| json!({"kind": kind})).collect());
    let approval = json!({"kind": "human_approval"});
    team.accepts(&team.gate, "/v1/series/r", batch(approval.clone()));
    team.accepts(&team.gate, "/v1/events", json!({"kind": "lease_revoked", "lease": "l"}));

    let both = team.keeper.token("both", "write,approve");
    for token in [&team.gate, &both] {
        team.refuses(token, "/v1/runs/r/events", json!([approval, step()]), "not_a_writer");
        team.refuses(
            token,
            "/v1/runs/r/events",
            json!({"kind": "gate_decision", "writes": ["a"]}),
            "not_a_writer",
        );
        team.refuses(
            token,
            "/v1/series/r",
            json!({"steps": [{"reads": {"reads": [{"path": "a"}]}}]}),
            "not_a_writer",
        );
        team.refuses(token, "/v1/series/r", json!({"seal": true}), "not_the_opener");
    }
    team.refuses(&team.gate, "/v1/events", step(), "not_a_writer");
    team.refuses(&team.gate, "/v1/series/new", batch(approval.clone()), "not_a_writer");
    assert_eq!(team.sources("r"), ["agent", "gate", "gate", "gate", "gate", "gate"]);

    team.accepts(&team.agent, "/v1/runs/r/seal", json!({}));
    team.refuses(&both, "/v1/series/r", batch(approval), "not_a_writer");
}

#[test]
fn runs_of_the_folder_the_day_and_a_trace_take_any_writer() {
    let team = Team::start();
    team.keeper.run(&["run", "open", "--id", "shared"]).ok();
    let day = team.accepts(&team.agent, "/v1/events", step())["run"].take();
    assert_eq!(team.send_span(&team.agent, 1), TRACE);
    assert_eq!(team.send_span(&team.other, 2), TRACE);
    for run in ["shared", day.as_str().unwrap(), TRACE] {
        team.accepts(&team.other, &format!("/v1/runs/{run}/events"), step());
        team.refuses(&team.other, &format!("/v1/runs/{run}/abandon"), json!({}), "not_the_opener");
    }
    team.keeper.run(&["run", "seal", "shared"]).ok();
    team.accepts(&team.agent, &format!("/v1/runs/{TRACE}/seal"), json!({}));
    team.refuses(&team.agent, &format!("/v1/series/{TRACE}"), batch(step()), "reserved_id");
    assert_eq!(team.accepts(&team.agent, "/v1/series/shared", batch(step()))["run"], "shared.2");
    team.accepts(&team.other, "/v1/series/shared", batch(step()));
}

#[test]
fn no_token_can_reserve_the_id_of_a_day_or_a_trace() {
    let team = Team::start();
    for id in ["day-2031-01-01", "day-2031-01-01.2", &format!("trace-{TRACE}")] {
        team.refuses(&team.other, "/v1/runs", json!({"id": id}), "reserved_id");
        team.refuses(&team.other, &format!("/v1/series/{id}"), batch(step()), "reserved_id");
    }
    team.refuses(&team.other, "/v1/runs", json!({"id": TRACE, "trace": TRACE}), "reserved_id");
    team.accepts(&team.other, "/v1/runs", json!({"id": "day-shift"}));

    // An id that merely looks like a trace's is its opener's, and the trace goes to a run of its own.
    team.accepts(&team.other, "/v1/runs", json!({"id": TRACE, "writers": ["agent"]}));
    assert_eq!(team.send_span(&team.other, 1), TRACE);
    let spare = format!("trace-{TRACE}");
    assert_eq!(team.send_span(&team.agent, 2), spare);
    assert_eq!(team.send_span(&team.partner, 3), spare);
    assert_eq!(team.sources(&spare), ["agent", "agent", "partner"]);
    team.refuses(&team.partner, &format!("/v1/runs/{TRACE}/events"), step(), "not_a_writer");
}

#[test]
fn a_token_inherits_the_runs_of_those_that_it_replaces() {
    let team = Team::start();
    team.accepts(&team.agent, "/v1/runs", json!({"id": "own"}));
    team.accepts(&team.other, "/v1/runs", json!({"id": "named", "writers": ["agent"]}));
    team.accepts(&team.other, "/v1/runs", json!({"id": "foreign"}));
    let replace = |new, old| team.keeper.run(&["token", "create", new, "--replaces", old]);
    replace("second", "agent").ok().notes("token revoke agent");
    team.keeper.run(&["token", "revoke", "second"]).ok();
    let third = replace("third", "second").ok().text();
    replace("fourth", "unknown").exit(2).notes("no token named");

    team.accepts(&third, "/v1/runs/named/events", step());
    team.refuses(&third, "/v1/runs/named/seal", json!({}), "not_the_opener");
    team.refuses(&third, "/v1/runs/foreign/events", step(), "not_a_writer");
    team.accepts(&third, "/v1/runs/own/seal", json!({}));
    assert_eq!(team.ended_by("own"), "third");

    team.accepts(&third, "/v1/runs", json!({"id": "later"}));
    team.refuses(&team.agent, "/v1/runs/later/events", step(), "not_a_writer");
}

#[test]
fn a_run_and_a_token_that_the_first_release_left_follow_the_same_rules() {
    let release = root().join("tests/releases/0.1.0");
    let keeper = Workspace::empty().env("RELEASE", &release);
    keeper
        .shell(r#"cp -R "$RELEASE/log" .peaklog; chmod -R u+w,go= .peaklog; : >.peaklog/peaklog.toml"#)
        .ok();
    let old_token = std::fs::read_to_string(release.join("token.txt")).unwrap();
    let heir = keeper.run(&["token", "create", "heir", "--replaces", "agent"]).ok().text();
    let node = keeper.serve(&[]);

    // That release's open run came through the folder.
    node.post("/v1/runs/open/events", old_token.trim(), &step()).status(200);
    node.post("/v1/runs/open/reads", &heir, &json!({"reads": [{"path": "later"}]})).status(200);
    node.post("/v1/runs/open/seal", old_token.trim(), &json!({})).status(403);
    keeper.run(&["run", "seal", "open"]).ok();
    keeper.run(&["check"]).ok();
}
