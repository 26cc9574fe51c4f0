//! Retention and legal holds.

use std::{thread, time::Duration};

use peaklog_node::recorder::Batch;
use peaklog_tests::{Workspace, wait_until};
use serde_json::{Value, json};

use super::{digest, lines, reads, with};

const TRACE: &str = "4bf92f3577b34da6a3ce929d0e0e4736";

/// The lines of a run's file after its header, with their salts.
fn exported(work: &Workspace, run: &str) -> Vec<Value> {
    let file = work.run(&["run", "export", run, "--disclose", "-o", "-"]).ok().stdout;
    file.lines().skip(1).map(|line| line.parse().unwrap()).collect()
}

/// How many of a run's events have salts.
pub fn salted(work: &Workspace, run: &str) -> usize {
    exported(work, run).iter().filter(|line| !line["salts"].is_null()).count()
}

/// The events of one kind in the days' runs, with their salts.
fn recorded(work: &Workspace, kind: &str) -> Vec<Value> {
    let runs = work.run(&["run", "list", "--json"]).ok().json();
    let ids = runs["runs"].as_array().unwrap().iter().map(|run| run["run"].as_str().unwrap());
    let lines = ids.filter(|id| id.starts_with("day-")).flat_map(|id| exported(work, id));
    lines.filter(|line| line["event"]["kind"] == kind).collect()
}

/// Records runs that each have one event with a salt, and seals them.
pub fn sealed_runs(work: &Workspace, openings: impl IntoIterator<Item = Value>) {
    with(work, async |_, client| {
        for opening in openings {
            let run = client.open_run(&opening).await?;
            client.record(Some(&run), lines([json!({"kind": "note", "input": "x"})])).await?;
            client.seal(&run, None).await?;
        }
        Ok(())
    });
}

/// Lets the runs that have ended fall due under a period of a second, and applies retention.
pub fn apply(work: &Workspace) -> Value {
    thread::sleep(Duration::from_millis(1100));
    work.run(&["retention", "apply", "--json"]).ok().json()
}

fn retention(work: &Workspace) -> Value {
    work.run(&["status", "--json"]).ok().json()["retention"].take()
}

#[test]
fn only_what_has_ended_a_period_ago_loses_its_salts_and_a_slip_is_refused() {
    let work = Workspace::with_log();
    sealed_runs(&work, [json!({"id": "first"}), json!({"id": "second"})]);
    work.run(&["run", "open", "--id", "open"]).ok();
    work.run_with_input(&["run", "record", "open"], r#"{"kind": "note", "input": "x"}"#).ok();
    assert_eq!(apply(&work)["events"], 0);
    assert_eq!(retention(&work), Value::Null);

    work.run(&["retention", "set", "90"]).exit(2).notes("with its unit");
    work.run(&["retention", "set", "6m", "--json"]).exit(2).because("needs_force");
    work.run(&["retention", "set", "90d"]).ok();
    work.run(&["retention", "set", "90d"]).ok().says("that was so already");
    let before = retention(&work);
    assert_eq!(before["next"]["run"], "first");
    let days_left = (before["next"]["at"].as_i64().unwrap() - jiff::Timestamp::now().as_second()) / 86_400;
    assert_eq!(days_left, 89);
    assert_eq!(work.run(&["retention", "apply", "--json"]).ok().json()["events"], 0);
    assert_eq!(retention(&work), before);

    work.run(&["retention", "set", "1s", "--force"]).ok();
    assert_eq!(work.run(&["retention", "apply", "--json"]).ok().json()["runs"], json!(["first", "second"]));
    assert_eq!(["first", "second", "open"].map(|run| salted(&work, run)), [0, 0, 1]);
    // On a slow machine each run gets a sweep of its own.
    let mut named: Vec<Value> = Vec::new();
    for removal in recorded(&work, "forget") {
        let body = &removal["event"]["body"];
        assert_eq!((&body["reason"], &body["period_seconds"]), (&json!("retention"), &json!(1)));
        named.extend(body["runs"].as_array().unwrap().clone());
    }
    assert_eq!(named, [json!("first"), json!("second")]);

    work.run(&["run", "abandon", "open"]).ok();
    work.run(&["retention", "off"]).ok();
    assert_eq!(apply(&work)["events"], 0);
    work.run(&["retention", "set", "1s", "--force"]).ok();
    assert_eq!(work.run(&["retention", "apply", "--json"]).ok().json()["runs"], json!(["open"]));
    assert_eq!(recorded(&work, "peaklog_retention").len(), 4);
    let forged = r#"{"kind": "peaklog_release", "hold": 1}"#;
    work.run_with_input(&["run", "record", "--json"], forged).exit(2).because("bad_event");
    work.run(&["check"]).ok().hides("warning");
}

#[test]
fn a_hold_stops_retention_and_every_form_of_forget_until_it_is_released() {
    let work = Workspace::with_log();
    let note = json!({"kind": "note", "input": "x"});
    let note_for = |party: &str| json!({"kind": "note", "input": "x", "on_behalf_of": party});
    sealed_runs(&work, [json!({"id": "earlier", "on_behalf_of": "alice", "principal": "bot"})]);
    let session = async |client: &peaklog_node::Client| {
        let batch: Batch = serde_json::from_value(json!({"steps": [{"event": note}]})).unwrap();
        let run = client.record_series("session", &batch).await?.run;
        client.seal(&run, None).await
    };
    with(&work, async |_, client| session(client).await.and(session(client).await));
    work.run(&["hold", "add", "--on-behalf-of", "alice", "--reason", "Alice v. us", "--json"])
        .exit(2)
        .because("bad_reason");
    work.run(&["hold", "add", "--run", "nothing", "--json"]).exit(2).because("no_run");
    work.run(&["hold", "add", "--on-behalf-of", "alice", "--reason", "case 7"]).ok().hides("warning");
    work.run(&["hold", "add", "--run", "session.2"]).ok().says("placed hold 2 on the run session");
    work.run(&["hold", "add", "--on-behalf-of", "Alice"]).ok().notes("check the spelling");
    let hold = &recorded(&work, "peaklog_hold")[0];
    assert!(!hold.to_string().contains("alice") && !hold["salts"].is_null(), "{hold}");
    let day = hold["event"]["run"].as_str().unwrap();

    // All of these come after the holds.
    let later = [
        json!({"id": "later", "on_behalf_of": "alice"}),
        json!({"id": "child", "parent_run": "later"}),
        json!({"id": "grandchild", "continues": "child"}),
        json!({"id": "free", "on_behalf_of": "bob", "principal": "bot", "parent_run": "free"}),
    ];
    sealed_runs(&work, later);
    let user = json!([{"key": "user.id", "value": {"stringValue": "alice"}}]);
    let span = json!({"traceId": TRACE, "spanId": "00f067aa0ba902b7", "name": "chat", "attributes": user});
    work.write("trace", json!({"resourceSpans": [{"scopeSpans": [{"spans": [span]}]}]}).to_string());
    work.run(&["import", "trace", "--seal"]).ok();
    with(&work, async |log, client| {
        session(client).await?;
        log.stamp_without_receipts(&super::digests(0..2)).await?;
        client.open_run(&json!({"id": "reader", "parent_run": "session"})).await?;
        client.record_reads("reader", &reads("contract.pdf")).await?;
        client.open_run(&json!({"id": "mixed"})).await?;
        client
            .record(Some("mixed"), lines([note_for("carol"), note_for("alice"), note.clone(), note.clone()]))
            .await?;
        client.seal("mixed", None).await
    });
    let held = ["earlier", "later", "child", "grandchild", "session", "session.2", "session.3", TRACE];
    let salts_before = held.map(|run| salted(&work, run));
    assert!(!salts_before.contains(&0));

    let read = digest(0).to_string();
    let refused: [&[&str]; 10] = [
        &["--on-behalf-of", "alice"],
        &["--principal", "bot"],
        &["--before", "2999-01-01"],
        &["--run", "grandchild", "--dry-run"],
        &["--run", "session.3"],
        &["--run", "free", "--run", TRACE],
        &["--run", "mixed"],
        &["--run", day],
        &["--digest", &read],
        &["--run", "later", "--related"],
    ];
    for args in refused {
        work.run(&[&["forget", "--json"], args].concat()).exit(2).because("on_hold");
    }
    assert_eq!(salted(&work, "free"), 1);
    work.run(&["forget", "--on-behalf-of", "carol"]).ok().says("1 event in 1 run: mixed");
    let unread = digest(1).to_string();
    let rest =
        ["forget", "--principal", "bot", "--digest", &read, "--digest", &unread, "--except-held", "--json"];
    let rest = work.run(&rest).ok().json();
    assert_eq!((&rest["runs"], &rest["held_runs"]), (&json!(["free"]), &json!(["earlier"])));
    assert_eq!(rest["entries"].as_array().unwrap().len(), 1);
    work.run(&["forget", "--entry", &rest["held_entries"][0].to_string(), "--json"])
        .exit(2)
        .because("on_hold");

    work.run(&["run", "seal", day]).ok();
    work.run(&["retention", "set", "1s", "--force"]).ok();
    let removed = apply(&work);
    assert_eq!((&removed["runs"], &removed["events"]), (&json!(["mixed"]), &json!(2)));
    assert_eq!(held.map(|run| salted(&work, run)), salts_before);
    assert!(!exported(&work, "mixed")[2]["salts"].is_null());
    work.run(&["status"]).ok().says("3, with 10 runs kept");
    work.run(&["check"]).ok();

    work.run(&["hold", "release", "2"]).ok();
    work.run(&["hold", "release", "2", "--json"]).exit(2).because("hold_released");
    work.run(&["hold", "release", "9", "--json"]).exit(2).because("no_hold");
    let removed = work.run(&["retention", "apply", "--json"]).ok().json();
    assert_eq!(removed["runs"], json!(["session", "session.2", "session.3"]));
    work.run(&["hold", "release", "1", "--reason", "settled"]).ok();
    assert!(recorded(&work, "peaklog_hold")[0]["salts"].is_null());
    work.run(&["retention", "apply"]).ok();
    assert_eq!((held.map(|run| salted(&work, run)), salted(&work, "mixed")), ([0; 8], 0));
    work.run(&["hold", "list", "--all"]).ok().says("case 7").says("party Alice").hides("alice");
    work.run(&["check"]).ok();
}

#[test]
fn two_nodes_destroy_each_salt_once_in_short_writes() {
    let work = Workspace::with_log();
    let writer = work.token("agent", "write");
    sealed_runs(&work, (0..30).map(|number| json!({"id": format!("run-{number}")})));
    with(&work, async |_, client| {
        client.open_run(&json!({"id": "long"})).await?;
        client.record(Some("long"), lines((0..2500).map(|_| json!({"kind": "note", "input": "x"})))).await?;
        client.seal("long", None).await
    });
    work.run(&["retention", "set", "90d"]).ok();
    let nodes = [work.serve(&[]), work.serve(&[])];
    let next = nodes[0].get("/v1/status", &writer).status(200).json()["retention"]["next"].take();
    assert!(next["at"].is_u64() && next["run"].is_null(), "a writer may not learn of others' runs: {next}");
    assert!(nodes[0].get("/metrics", &writer).body.contains("peaklog_retention_next_timestamp_seconds"));

    work.run(&["retention", "set", "1s", "--force"]).ok();
    wait_until("the last salt to go", || retention(&work)["next"].is_null());
    assert_eq!(salted(&work, "long"), 0);
    let removals = recorded(&work, "forget");
    let named = removals.iter().flat_map(|line| line["event"]["body"]["runs"].as_array().unwrap());
    let (long, short): (Vec<&Value>, Vec<&Value>) = named.partition(|run| *run == "long");
    assert_eq!((long.len(), short.len()), (3, 30));
    work.run(&["check"]).ok();
}

#[test]
fn a_hubs_node_applies_each_tenants_own_period() {
    let work = Workspace::empty();
    work.run(&["init", "--hub"]).ok();
    work.run(&["retention", "set", "90d"]).exit(2).notes("each tenant");
    work.run(&["hold", "add", "--on-behalf-of", "alice"]).exit(2).notes("each tenant");
    let _node = work.serve(&[]);
    let script = r#"
        for name in forever brief; do
            peaklog tenant create $name
            dir=.peaklog/logs/$name
            [ $name = forever ] || peaklog retention set 2s --force --dir $dir
            peaklog run open --id r --dir $dir
            echo '{"kind": "note", "input": "x"}' | peaklog run record r --dir $dir
            peaklog run seal r --dir $dir
        done"#;
    work.shell(script).ok();
    let has_salts = |name: &str| {
        let export =
            ["run", "export", "r", "--disclose", "-o", "-", "--dir", &format!(".peaklog/logs/{name}")];
        work.run(&export).ok().stdout.contains(r#""salts""#)
    };
    wait_until("the tenant's salt to go", || !has_salts("brief"));
    assert!(has_salts("forever"));
}

#[test]
fn a_restored_log_has_its_holds_and_destroys_nothing_until_the_period_is_set_again() {
    let work = Workspace::with_log();
    sealed_runs(&work, [json!({"id": "held"}), json!({"id": "held-later"})]);
    work.run(&["hold", "add", "--run", "held"]).ok();
    work.run(&["retention", "set", "1s", "--force"]).ok();
    work.run(&["backup", "-o", "backup"]).ok();
    assert_eq!(retention(&work)["paused"], false);

    let work = work.env("PEAKLOG_DIR", "restored");
    work.run(&["restore", "backup"]).ok().notes("retention is paused");
    assert_eq!(apply(&work)["events"], 0);
    work.run(&["status"]).ok().notes("peaklog retention set 1s");
    work.run(&["retention", "set", "1s", "--force"]).ok();
    assert_eq!(work.run(&["retention", "apply", "--json"]).ok().json()["runs"], json!(["held-later"]));
}
