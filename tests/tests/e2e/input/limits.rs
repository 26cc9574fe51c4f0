//! Each limit, just below and just above. Past one, nothing is stored.

use peaklog_tests::{Reply, Workspace};
use reqwest::Method;
use serde_json::json;

use super::{MIB, count, utf16, with_run};

fn nested(levels: usize) -> String {
    "[".repeat(levels) + &"]".repeat(levels)
}

#[test]
fn the_deepest_and_largest_event_can_be_proven() {
    let (work, origin) = with_run();
    let record = |text: String| work.run_with_input(&["run", "record", "r"], text);
    record(format!(r#"[{{"kind":"x","a":{}}}]"#, nested(100))).exit(2).notes("100 levels");
    record(format!(r#"[{{"kind":"x","a":{}}}]"#, nested(99))).ok();

    // This character is one byte as it is stored, and six as it is printed.
    let sized = |length| json!({"kind": "x", "a": "\u{7f}".repeat(length)}).to_string();
    let refusal = record(sized(256 << 10)).exit(2).notes("256 KiB").stderr;
    let taken: usize = refusal.split_once("take ").unwrap().1.split(' ').next().unwrap().parse().unwrap();
    let most = 2 * (256 << 10) - taken;
    record(sized(most + 1)).exit(2).notes("262145 bytes");
    record(sized(most)).ok();
    assert_eq!(count(&work), 3);

    work.run(&["run", "seal", "r"]).ok();
    let commands: [&[&str]; 3] = [
        &["prove", "--run", "r", "--seq", "1"],
        &["prove", "--run", "r", "--seq", "2"],
        &["run", "export", "r", "-o", "-"],
    ];
    for command in commands {
        let evidence = work.run(command).ok().stdout;
        work.run_with_input(&["verify", "-", "--no-time", "--origin", &origin], evidence).ok();
    }
}

#[test]
fn documents_receipts_and_names_reach_their_limits() {
    let (work, _) = with_run();
    let stamp = |text| work.run_with_input(&["stamp", "--kind", "json", "-", "-o", "-"], text);
    stamp(nested(101)).exit(2).notes("100 levels");
    let receipt = stamp(nested(100)).ok().stdout;
    stamp(" ".repeat(64 * MIB) + "0").exit(2).notes("64 MiB");
    stamp(" ".repeat(64 * MIB - 1) + "0").ok();

    let padded = |size: usize| receipt.replacen('{', &format!("{{{}", " ".repeat(size - receipt.len())), 1);
    work.write("a.peak.json", padded(4 * MIB + 1));
    work.run(&["info", "a.peak.json"]).exit(2).notes("4 MiB");
    work.write("a.peak.json", utf16(&padded(4 * MIB)));
    work.run(&["info", "a.peak.json"]).ok();

    work.run_with_input(&["run", "record", "r"], r#"{"kind":"x","input":[]}"#).ok();
    work.run(&["prove", "--run", "r", "--seq", "1", "--disclose", "-o", "e.peak.json"]).ok();
    let indented = format!("[{}]", " ".repeat(64 * MIB));
    work.run_with_input(&["verify", "e.peak.json", "--input", "-"], indented).exit(2).notes("64 MiB");

    for (length, exit) in [(129, 2), (128, 0)] {
        work.run(&["run", "open", "--id", &"a".repeat(length)]).exit(exit);
        work.run(&["token", "create", &"a".repeat(length), "--scope", "read"]).exit(exit);
    }
}

#[test]
fn a_request_of_too_many_small_things_is_refused() {
    let (work, _) = with_run();
    let token = work.token("agent", "write");
    let node = work.serve(&[]);
    let post = |path: &str, body: String| Reply::to(node.request(Method::POST, path, &token).body(body));
    let refused = |path, body, limit| assert!(post(path, body).status(413).body.contains(limit));
    let list = |item: &str, times| format!("[{}]", vec![item; times].join(","));
    let events = "/v1/runs/r/events";

    // Just below a limit, the first flaw of the content is found, which takes less time than storing it.
    refused(events, list("{}", 250_001), "250000 events");
    assert!(post(events, list("{}", 250_000)).status(400).body.contains("item 1: an event needs"));
    for path in [events, "/v1/runs", "/v1/series/s", "/v1/runs/r/reads"] {
        let values = |values: usize| format!(r#"{{"input":x{}}}"#, list("0", values - 2));
        refused(path, values(1_000_001), "1000000 values");
        post(path, values(1_000_000)).status(400);
    }
    let names: serde_json::Map<_, _> = (0..3000).map(|n| (n.to_string(), json!(0))).collect();
    refused(events, json!({"kind": "x", "private": names}).to_string(), "each member of private");
    let rewrite = format!(r#"{{"kind":"rewrite","old":{}}}"#, list("\"\"", 500_001));
    refused(events, rewrite.repeat(2), "1000000 salted values and rewritten commits");
    let stamp = json!({"digest": "00".repeat(32)}).to_string();
    refused("/v1/stamps", format!(r#"{{"stamps":{}}}"#, list(&stamp, 10_001)), "10000");
    assert_eq!(count(&work), 1);
}

#[test]
fn an_array_of_more_events_than_a_request_holds_goes_in_batches() {
    let work = Workspace::with_log();
    let events = format!("[\n{{\"kind\":\"a\"}},\n{{\"kind\":\"b\"}}{}]", ",\n{}".repeat(250_000));
    let outcome = work.run_with_input(&["run", "record"], events).exit(2);
    outcome.notes("line 4, item 3: an event needs").notes("2 events, through line 3, item 2, are stored");
}
