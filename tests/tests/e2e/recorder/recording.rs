//! What a run holds after each command.

use peaklog_tests::{Workspace, only_on_sqlite, wait_until};
use serde_json::{Value, json};

use super::{column, kinds, lines, origin, record, show, start, store, through_folder_and_node};

#[test]
fn a_run_goes_from_open_to_a_file_that_verifies() {
    through_folder_and_node(|work| {
        let all = "llm_call tool_call retrieval subagent_spawn human_approval guardrail_decision intent outcome \
                   lease_issued lease_revoked gate_request gate_decision policy_denial rewrite derivation forget Größe";
        let events: Vec<Value> = all.split_whitespace().map(|kind| json!({"kind": kind, "n": 1.5})).collect();
        start(work, "r1", &["--principal", "agt", "--lease", "l1"], &events);
        record(work, "r1", &[json!({"kind": "commit", "subject": {"commit": "abc1234"}, "lease": "l2"})]);
        let sealed = work.run(&["run", "seal", "r1", "--json"]).ok().json();
        assert_eq!(work.run(&["run", "seal", "r1", "--json"]).ok().json(), sealed);
        work.run(&["run", "abandon", "r1"]).exit(2).notes("is sealed");
        assert_eq!(
            kinds(work, "r1").join(" "),
            format!("run_open {} read_manifest commit", column(&events.into(), "kind").join(" "))
        );

        work.run(&["run", "export", "r1"]).ok();
        let file: Vec<Value> = work.read("r1.peak.jsonl").lines().map(|line| line.parse().unwrap()).collect();
        let [.., manifest, commit] = &file[..] else { panic!() };
        let expected = json!({"subject": {"commit": "abc1234"}, "principal": "agt", "lease": "l2", "read_manifest": manifest["leaf"]});
        assert_eq!(commit["event"]["body"], expected);
        work.run(&[
            "verify",
            "r1.peak.jsonl",
            "--no-time",
            "--origin",
            file[1]["event"]["prev"].as_str().unwrap(),
        ])
        .ok();
    });
}

#[test]
fn content_reaches_neither_the_folder_nor_the_nodes_output() {
    const MARKER: &str = "MARKER-7f3a-secret";
    let work = Workspace::with_log().env("RUST_LOG", "trace");
    let token = work.token("agent", "write");
    let node = work.serve(&[]);
    let agent = node.client(&token);
    let event = json!({"kind": "llm_call", "id": 1, "input": MARKER, "output": [MARKER], "private": {"k": {MARKER: 1}}, "model": "readable-model"});
    agent.write("open.json", json!({"input": MARKER}).to_string());
    start(&agent, "r1", &["--body", "open.json"], &[event.clone(), event]);
    agent
        .run_with_input(
            &["run", "record", "r1"],
            format!(r#"{{"kind":"x","input":{{"{MARKER}":1,"{MARKER}":2}}}}"#),
        )
        .exit(2);
    agent.run(&["exec", "--run", "r1", "--", "true", MARKER]).ok();

    let digest = blake3::hash(MARKER.as_bytes());
    let holds = |needle: &[u8]| work.stores(needle);
    assert!(holds(b"readable-model"));
    assert!(!holds(MARKER.as_bytes()) && !holds(digest.as_bytes()) && !holds(digest.to_hex().as_bytes()));
    node.process.stop().ok().hides(MARKER);
    assert_eq!(column(&show(&work, "r1")["events"], "source"), ["agent"; 4]);
}

#[test]
fn a_request_is_stored_whole_or_not_at_all() {
    through_folder_and_node(|work| {
        start(work, "r1", &[], &[]);
        let large = json!({"kind": "x", "note": "a".repeat(256 << 10)}).to_string();
        let deep = format!(r#"{{"kind":"x","a":{}{}}}"#, "[".repeat(100), "]".repeat(100));
        for (bad, cause) in [
            (r#"{"model":"m"}"#, "needs a \"kind\""),
            (r#"{"kind":"read_manifest"}"#, "only the recorder"),
            (r#"{"kind":"x","a":1,"a":2}"#, "duplicate key"),
            (r#"{"kind":"x","wei":9007199254740993}"#, "as a string"),
            (r#"{"kind":"x","input":"a","input_digest":"00"}"#, "not both"),
            (r#"{"kind":"x","output_digest":"00"}"#, "BLAKE3 digest"),
            (r#"{"kind":"x","private":"text"}"#, "private must be an object"),
            (r#"{"kind":"x""#, "cut short"),
            (&large, "256 KiB"),
            (&deep, "100 levels"),
        ] {
            let input = format!("{{\"kind\":\"good\"}}\n\n{bad}");
            work.run_with_input(&["run", "record", "r1"], input).exit(2).notes("line 3").notes(cause);
        }
        assert_eq!(kinds(work, "r1"), ["run_open"]);
        work.run_with_input(&["run", "record", "r2"], "").exit(2).notes("no run r2");
        work.run(&["run", "open", "--id", "../r1"]).exit(2).notes("128");
    });
}

#[test]
fn the_deepest_event_still_verifies() {
    let work = Workspace::with_log();
    let deep = format!(r#"{{"kind":"x","a":{}{}}}"#, "[".repeat(99), "]".repeat(99));
    start(&work, "r1", &[], &[]);
    work.run_with_input(&["run", "record", "r1"], deep).ok();
    work.run(&["prove", "--run", "r1", "--seq", "1", "-o", "e.peak.json"]).ok();
    work.run(&["verify", "e.peak.json", "--no-time", "--origin", &origin(&work)]).ok();
}

#[test]
fn events_may_be_laid_out_in_any_way() {
    let work = Workspace::with_log();
    start(&work, "r1", &[], &[]);
    let text =
        "\u{feff}{\r\n  \"kind\": \"a\"\r\n}\r\n\r\n[{\"kind\":\"b\"},\r\n{\"kind\":\"ç\"}]{\"kind\":\"d\"}";
    work.run_with_input(
        &["run", "record", "r1"],
        text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>(),
    )
    .ok();
    assert_eq!(kinds(&work, "r1"), ["run_open", "a", "b", "ç", "d"]);
}

#[test]
fn a_repeated_id_is_harmless_and_other_content_is_refused() {
    through_folder_and_node(|work| {
        let call = json!({"kind": "llm_call", "id": "a", "input": "x", "private": {"k": 1}});
        let events = [call.clone(), json!({"kind": "commit", "id": "b"}), call.clone()];
        start(work, "r1", &["--principal", "agt"], &events);
        work.run(&["run", "open", "--id", "r1", "--principal", "agt"]).ok();
        work.run(&["run", "open", "--id", "r1", "--principal", "other"]).exit(2);
        let changes = [
            ("input", json!("y")),
            ("kind", json!("z")),
            ("private", json!({"k": 2})),
            ("private", json!({"k": 1, "l": 1})),
            ("output", json!("")),
            ("model", json!("m")),
        ];
        for (field, value) in changes {
            let mut other = call.clone();
            other[field] = value;
            work.run_with_input(&["run", "record", "r1", "--json"], other.to_string())
                .exit(2)
                .because("id_conflict");
        }
        work.run(&["run", "seal", "r1"]).ok();
        let again = work.run_with_input(&["run", "record", "r1", "--json"], lines(&events)).ok().json();
        assert_eq!((&again["stored"], &again["repeated"]), (&json!(0), &json!(3)));
        work.run_with_input(&["run", "record", "r1", "--json"], r#"{"kind":"late"}"#)
            .exit(2)
            .because("run_closed");
        assert_eq!(kinds(work, "r1"), ["run_open", "llm_call", "read_manifest", "commit"]);
    });
}

#[test]
fn an_agent_cannot_take_its_approvers_id() {
    let work = Workspace::with_log();
    let agent = work.token("agent", "write");
    let approver = work.token("approver", "approve");
    let node = work.serve(&[]);
    let approval = json!({"kind": "human_approval", "id": "ok-1", "source": "approver"});
    start(&node.client(&agent), "r1", &[], std::slice::from_ref(&approval));
    node.post("/v1/runs/r1/events", &approver, &approval).status(409);
    assert_eq!(show(&work, "r1")["events"][1]["source"], "agent");
}

#[test]
fn runs_are_listed_by_time_principal_and_state() {
    through_folder_and_node(|work| {
        start(work, "a", &["--principal", "x"], &[]);
        start(work, "b", &["--principal", "y", "--on-behalf-of", "u"], &[]);
        work.run(&["run", "abandon", "a", "--reason", "why"]).ok();
        let between = jiff::Timestamp::now().to_string();
        start(work, "c", &["--principal", "x"], &[]);
        let list = |flags: &[&str]| {
            column(&work.run(&[&["run", "list", "--json"], flags].concat()).ok().json()["runs"], "run")
                .join("")
        };
        assert_eq!(list(&[]), "abc");
        assert_eq!(list(&["--principal", "x"]), "ac");
        assert_eq!(list(&["--on-behalf-of", "u"]), "b");
        assert_eq!(list(&["--state", "open", "--principal", "x"]), "c");
        assert_eq!(list(&["--state", "abandoned"]), "a");
        assert_eq!(list(&["--from", &between]), "bc");
        assert_eq!(list(&["--from", "2020-01-01", "--to", &between]), "ab");
    });
}

#[test]
fn an_idle_run_is_abandoned_and_a_days_run_is_sealed() {
    only_on_sqlite!();
    let work = Workspace::with_log();
    work.write(".peaklog/peaklog.toml", "[runs]\nabandon_after = \"1s\"\n");
    start(&work, "idle", &[], &[]);
    let send = || {
        work.run_with_input(&["run", "record", "--json"], r#"{"kind":"note"}"#).ok().json()["run"]
            .as_str()
            .unwrap()
            .to_owned()
    };
    let day = send();
    let _node = work.serve(&[]);
    wait_until("the run to be abandoned", || show(&work, "idle")["state"] == "abandoned");
    assert_eq!(show(&work, "idle")["reason"], "idle for more than 1s");

    let midnight: i64 =
        store(&work).query_one("SELECT seal_at FROM runs WHERE name = ?", [&day], |row| row.get(0)).unwrap();
    let last_moment = jiff::Timestamp::from_microsecond(midnight - 1).unwrap();
    assert_eq!(format!("day-{last_moment}"), format!("{day}T23:59:59.999999Z"));
    store(&work).execute("UPDATE runs SET seal_at = 1 WHERE name = ?", [&day]).unwrap();
    wait_until("the day's run to be sealed", || show(&work, &day)["state"] == "sealed");
}

#[test]
fn a_series_carries_on_after_it_has_ended() {
    let work = Workspace::with_log();
    let token = work.token("agent", "write");
    let node = work.serve(&[]);
    let send = |id: &str, seal: bool| {
        let batch =
            json!({"open": {"principal": "p"}, "steps": [{"event": {"kind": "x", "id": id}}], "seal": seal});
        node.post("/v1/series/chat", &token, &batch).status(200).json()["run"].clone()
    };
    assert_eq!(
        [send("1", true), send("1", true), send("2", true), send("1", false), send("3", false)],
        ["chat", "chat", "chat.2", "chat.2", "chat.3"]
    );
    assert_eq!(show(&work, "chat.3")["events"][0]["body"], json!({"principal": "p", "continues": "chat.2"}));
}

#[test]
fn repeated_reads_take_no_more_space() {
    only_on_sqlite!();
    let work = Workspace::with_log();
    let token = work.token("agent", "write");
    let node = work.serve(&[]);
    start(&work, "r1", &[], &[]);
    let agent = node.client(&token);
    agent.write("notes.md", "text");
    agent.run(&["run", "read", "r1", "notes.md", "--commit", "abc", "--range", "2-4", "--range", "0-2"]).ok();
    record(&work, "r1", &[json!({"kind": "intent"})]);
    let digest = blake3::hash(b"text").to_hex();
    let read = json!({"path": "notes.md", "commit": "abc", "ranges": [[0, 4]], "digest": format!("blake3:{digest}"), "source": "agent"});
    assert_eq!(show(&work, "r1")["events"][1]["body"], json!({"coverage": ["explicit"], "reads": [read]}));

    let pages = || store(&work).query_one("PRAGMA page_count", [], |row| row.get::<_, u64>(0)).unwrap();
    let before = pages();
    let mut shouted = read.clone();
    shouted["digest"] = format!("BLAKE3:0x{}", digest.to_uppercase()).into();
    let reply =
        node.post("/v1/runs/r1/reads", &token, &json!({"reads": vec![shouted; 10_000]})).status(200).json();
    assert_eq!((pages(), &reply["new_reads"]), (before, &json!(0)));
    record(&work, "r1", &[json!({"kind": "intent"})]);
    assert_eq!(kinds(&work, "r1"), ["run_open", "read_manifest", "intent", "intent"]);
}

#[test]
fn many_reads_are_spread_over_manifests_within_the_limit() {
    let work = Workspace::with_log();
    let token = work.token("agent", "write");
    let node = work.serve(&[]);
    start(&work, "r1", &[], &[]);
    let reads: Vec<Value> = (0..600).map(|n| json!({"path": format!("{n:01000}")})).collect();
    node.post("/v1/runs/r1/reads", &token, &json!({"reads": reads})).status(200);
    record(&work, "r1", &[json!({"kind": "commit", "subject": {"commit": "abcdef0"}})]);
    assert_eq!(kinds(&work, "r1").len(), 5);
    let explained = work.run(&["explain", "abcdef0", "--json"]).ok().json();
    assert_eq!(column(&explained["records"][0]["manifest"]["reads"], "path"), column(&reads.into(), "path"));
}

#[test]
fn a_records_text_never_reaches_the_terminal_raw() {
    let work = Workspace::with_log();
    let hostile = "\u{1b}[2J\u{9b}\u{202e}";
    start(&work, "r1", &["--principal", hostile], &[json!({"kind": hostile, hostile: hostile})]);
    work.run(&["run", "abandon", "r1", "--reason", hostile]).ok();
    for args in [&["run", "show", "r1"][..], &["run", "show", "r1", "--json"], &["run", "list"]] {
        work.run(args).ok().says("[2J").hides("\u{1b}").hides("\u{9b}").hides("\u{202e}");
    }
}
