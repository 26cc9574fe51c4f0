//! The shortcuts that keep large logs cheap give the answers that the long way gives.

use jiff::Timestamp;
use peaklog_tests::{Workspace, is_on_postgres, only_on_sqlite, wait_until};
use serde_json::{Value, json};

use super::{
    column, origin,
    provenance::{commit, explain},
    provenance_edits::restate_last_event,
    provenance_links::{influenced, plain},
    record, start, store,
};

fn notes(work: &Workspace, run: &str, count: usize) {
    record(work, run, &vec![json!({"kind": "note"}); count]);
}

fn export(work: &Workspace, args: &[&str]) -> Vec<Value> {
    let printed = work.run(&[&["export", "--format", "jsonl"], args].concat()).ok().stdout;
    printed.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// A time after all that was recorded so far, and before all that will be.
fn pause() -> String {
    let next = Timestamp::now().as_millisecond() + 1;
    wait_until("the next millisecond", || Timestamp::now().as_millisecond() > next);
    format!("{:.3}", Timestamp::from_millisecond(next).unwrap())
}

#[test]
fn an_export_of_a_period_has_what_filtering_every_event_gives() {
    let work = Workspace::with_log();
    start(&work, "a", &[], &[]);
    start(&work, "b", &[], &[]);
    let mut times = Vec::new();
    // The first pause is at the very end of a block, and the others are inside one.
    for (run, count) in [("a", 1022), ("b", 600), ("a", 500), ("b", 3)] {
        notes(&work, run, count);
        times.push(pause());
    }
    let all = export(&work, &[]);
    let long_ago = "2000-01-01T00:00:00.000Z";
    let never = "2999-01-01T00:00:00.000Z";
    for (from, to, run) in [
        (&*times[0], &*times[1], None),
        (&times[2], never, None),
        (&times[1], never, Some("a")),
        (&times[2], never, Some("b")),
        (long_ago, &times[0], Some("b")),
    ] {
        let mut args = vec!["--from", from, "--to", to];
        args.extend(run.iter().flat_map(|run| ["--run", *run]));
        let is_wanted = |line: &&Value| {
            (from..to).contains(&line["event"]["recorded"].as_str().unwrap())
                && run.is_none_or(|run| line["run"] == run)
        };
        let wanted: Vec<Value> = all.iter().filter(is_wanted).cloned().collect();
        assert!(!wanted.is_empty() && export(&work, &args) == wanted, "{args:?}");
    }
    let next = || export(&work, &["--from", &times[3], "--cursor", "cursor"]).len();
    assert_eq!(next(), 0);
    notes(&work, "a", 2);
    assert_eq!([next(), next()], [2, 0]);
    work.run(&["check"]).ok();
    if is_on_postgres() {
        return;
    }

    // A migration gives the same rows as recording did, and a wrong row is found.
    let migration = include_str!("../../../../anchor-node/src/store/sqlite/step2/export.sql");
    store(&work).execute_batch(&format!("DROP TABLE event_times; {migration}")).unwrap();
    work.run(&["check"]).ok();
    let from_the_start = || export(&work, &["--from", &times[0]]).len();
    let count = from_the_start();
    store(&work).execute("UPDATE event_times SET latest = '2001' || substr(latest, 5)", []).unwrap();
    assert_eq!(from_the_start(), count);
    work.run(&["check"]).exit(1).says("event_times");
    work.run(&["check", "--repair"]).ok();

    // Whatever reads a damaged event fails, so this shows which events are read.
    let damage = "UPDATE events SET event = replace(event, 'note', 'nota') WHERE id < 2000";
    store(&work).execute(damage, []).unwrap();
    assert_eq!(export(&work, &["--from", &times[2]]).len(), 5);
    assert_eq!(export(&work, &["--from", &times[2], "--run", "a"]).len(), 2);
    work.run(&["export", "--format", "jsonl", "--from", &times[1]]).exit(1);
}

#[test]
fn a_clock_that_jumped_hides_no_event_from_an_export() {
    only_on_sqlite!();
    let work = Workspace::with_log();
    start(&work, "r", &[], &[]);
    for century in ["29", "19"] {
        notes(&work, "r", 550);
        restate_last_event(&work, "r", r#""recorded":"20"#, &format!(r#""recorded":"{century}"#));
    }
    notes(&work, "r", 1500);
    for (flag, time, seq) in [("--from", "2500-01-01", 550), ("--to", "2000-01-01", 1100)] {
        let found: Vec<_> = export(&work, &[flag, time]).iter().map(|line| line["seq"].clone()).collect();
        assert_eq!(found, [seq]);
    }
}

#[test]
fn receipts_that_share_their_keys_are_whole_and_each_is_judged_alone() {
    let work = Workspace::with_log();
    for name in ["1-early", "2-late", "3-forged", "4-late", "5-early"] {
        work.write(format!("files/{name}"), name);
    }
    work.shell("peaklog key rotate; peaklog stamp files/*-early; peaklog key rotate; peaklog key rotate")
        .ok();
    let token = work.token("agent", "write");
    let node = work.serve(&[]);
    let files = ["files/2-late", "files/3-forged", "files/4-late"].map(|name| work.path(name));
    let files = files.each_ref().map(|path| path.to_str().unwrap());
    node.client(&token).run(&[&["stamp"], &files[..]].concat()).ok();
    let keys = work.read_json("files/2-late.peak.json")["keys"].take();
    assert_eq!(keys.as_array().unwrap().len(), 4);

    // Enough for a reply of several pieces.
    let digests: Value = (0..150).map(|number| json!({"digest": format!("{number:064x}")})).collect();
    let stamp = |path: &str| node.post(path, &token, &json!({"stamps": digests})).status(200).json();
    let receipts = |reply: &Value| reply["receipts"].as_array().unwrap().clone();
    let whole = stamp("/v1/stamps");
    assert!(whole.get("keys").is_none() && receipts(&whole).iter().all(|receipt| receipt["keys"] == keys));
    let short = stamp("/v1/stamps?keys_once=true");
    assert!(short["keys"] == keys && receipts(&short).iter().all(|receipt| receipt.get("keys").is_none()));
    assert_eq!([receipts(&whole).len(), receipts(&short).len()], [150, 150]);
    let none = node.post("/v1/stamps", &token, &json!({"stamps": []})).status(200).json();
    assert_eq!(none, json!({"first": null, "receipts": []}));

    // The last change keeps its payload, and so its keys, but gets a signature over another statement.
    let mut forged = work.read_json("files/3-forged.peak.json");
    forged["keys"][3]["signatures"][0]["sig"] = keys[0]["signatures"][0]["sig"].clone();
    work.write("files/3-forged.peak.json", forged.to_string());
    let args = ["verify", "-r", "files", "--no-time", "--origin", &origin(&work), "--json"];
    let verified = work.run_with_env(&args, &[("RAYON_NUM_THREADS", "1")]).exit(1).json();
    assert_eq!(column(&verified["results"], "verdict"), ["intact", "intact", "invalid", "intact", "intact"]);
}

#[test]
fn a_later_write_in_another_repository_reaches_what_the_first_did_not() {
    let work = Workspace::with_log();
    let token = work.token("agent", "write");
    let node = work.serve(&[]);
    let file = |remote: &str| json!({"path": "a.rs", "repository": {"remote": remote}});
    let run = |name: &str, read: Value, writes: Value| {
        let steps = json!([{"reads": {"reads": [read]}}, {"event": commit(name, writes)}]);
        node.post(&format!("/v1/series/{name}"), &token, &json!({"steps": steps, "seal": true})).status(200);
    };
    run("first", json!({"path": "poison"}), json!([file("one")]));
    run("too-early", file("two"), json!([]));
    run(
        "second",
        file("one"),
        json!([file("two"), {"path": "a.rs", "repository": {"remote": "one", "root": "ab"}}]),
    );
    run("in-two", file("two"), json!([]));
    run("in-one", file("one"), json!([]));
    run("apart", file("three"), json!([]));
    let runs = influenced(&work, &["poison", "--transitive"])["runs"].take();
    assert_eq!(column(&runs, "run"), ["first", "second", "in-one", "in-two"]);
    assert_eq!([&runs[2]["from_run"], &runs[3]["from_run"]], ["first", "second"]);

    // A series goes on under the first name that is free.
    start(&work, "first.3", &[], &[]);
    for name in ["first.2", "first.4", "first.5"] {
        let batch = json!({"steps": [{"event": {"kind": "note"}}], "seal": true});
        assert_eq!(node.post("/v1/series/first", &token, &batch).status(200).json()["run"], name);
    }
}

#[test]
fn each_lease_finds_its_own_revocation_however_that_is_written() {
    let work = Workspace::with_log();
    let revocations = [
        json!({"kind": "lease_revoked", "lease": "plain"}),
        json!({"kind": "lease_revoked", "lease": "nul", "note": "\u{0}"}),
        json!({"kind": "lease_revoked", "lease": null}),
        json!({"kind": "lease_revoked", "lease": "other", "note": {"lease": "kept"}}),
    ];
    start(&work, "admin", &["--lease", "own"], &revocations);
    for (lease, seq) in [("plain", json!(1)), ("nul", json!(2)), ("own", json!(3)), ("kept", json!(null))] {
        let name = format!("{lease:a<7}");
        start(&work, lease, &["--lease", lease], &[plain(&name)]);
        assert_eq!(explain(&work, &name)["lease"]["revoked"]["seq"], seq, "{lease}");
    }
}

#[test]
fn the_list_of_runs_is_aligned_and_escaped() {
    let work = Workspace::with_log();
    assert_eq!(work.run(&["run", "list", "--json"]).ok().json(), json!({"schema_version": 1, "runs": []}));
    start(&work, "a", &["--principal", "x\ty\u{202e}"], &[]);
    start(&work, "much-longer", &[], &[]);
    let runs = work.run(&["run", "list", "--json"]).ok().hides("\u{202e}").json()["runs"].take();
    let opened = column(&runs, "opened");
    let expected = [
        "RUN          STATE  EVENTS  OPENED (CLAIMED)          PRINCIPAL".to_owned(),
        format!(r"a            open   1       {}  x\ty\u{{202e}}", opened[0]),
        format!("much-longer  open   1       {}", opened[1]),
    ];
    assert_eq!(work.run(&["run", "list"]).ok().text(), expected.join("\n"));
}
