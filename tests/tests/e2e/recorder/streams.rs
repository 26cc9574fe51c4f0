//! Input that is stored in batches.

use std::{io::Write, process::Stdio};

use peaklog_tests::{Workspace, binary, wait_until};
use serde_json::json;

use super::{kinds, lines, origin, show, start, through_folder_and_node};

#[test]
fn input_beyond_the_request_limit_is_stored_up_to_its_first_bad_line() {
    let work = Workspace::with_log();
    start(&work, "r1", &[], &[]);
    // White space is the cheapest thing to be too long with.
    let padded = format!("{{\"kind\":\"x\"{}}}\n\n", " ".repeat(1 << 20));
    let input = padded.repeat(65) + "{\"kind\":\"\"}\n{\"kind\":\"after\"}\n";
    let outcome = work.run_with_input(&["run", "record", "r1", "--json"], input).exit(2);
    assert_eq!(
        outcome.notes("line 131: an event needs").notes("65 events, through line 129, are stored").json()["stored"],
        65
    );
    assert_eq!(show(&work, "r1")["count"], 66);
}

#[test]
fn a_followed_pipe_is_stored_as_it_comes() {
    through_folder_and_node(|work| {
        start(work, "r1", &[], &[]);
        let mut command = work.program(binary());
        command.args(["run", "record", "r1", "--follow"]).stdin(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command.spawn().unwrap();
        let mut pipe = child.stdin.take().unwrap();
        pipe.write_all(b"{\"kind\":\"first\"}").unwrap();
        wait_until("the first event", || kinds(work, "r1").len() == 2);
        pipe.write_all(
            b"\n{\"kind\":\n\"second\"}\n{\"kind\":\"x\",\n \"a\":1,\"a\":2}\n{\"kind\":\"after\"}\n",
        )
        .unwrap();
        let output = child.wait_with_output().unwrap();
        let said = String::from_utf8(output.stderr).unwrap();
        assert!(
            said.contains("line 5, column 8: duplicate key") && said.contains("2 events, through line 3"),
            "{said}"
        );
        assert_eq!(output.status.code(), Some(2));
        assert_eq!(kinds(work, "r1"), ["run_open", "first", "second"]);
    });
}

#[test]
fn a_run_of_several_tiles_verifies_and_names_its_first_bad_event() {
    let work = Workspace::with_log();
    let events: Vec<_> = (1..700).map(|n| json!({"kind": "step", "note": format!("n{n}.")})).collect();
    start(&work, "r1", &[], &events[..255]);
    let origin = origin(&work);
    let verify = |file| work.run(&["verify", file, "--no-time", "--origin", &origin, "--json"]);
    work.run(&["run", "export", "r1", "-o", "open.peak.jsonl"]).ok();
    assert_eq!(work.read("open.peak.jsonl").lines().count(), 257);
    verify("open.peak.jsonl").exit(3).because("run_open");

    work.run_with_input(&["run", "record", "r1"], lines(&events[255..])).ok();
    work.run(&["run", "seal", "r1"]).ok();
    work.run(&["run", "export", "r1"]).ok();
    verify("r1.peak.jsonl").ok();
    for seq in ["0", "255", "256", "511", "700"] {
        work.run(&["prove", "--run", "r1", "--seq", seq, "-o", "e.peak.json", "--force"]).ok();
        verify("e.peak.json").ok();
    }
    let honest = work.read("r1.peak.jsonl");
    work.write("bad.peak.jsonl", honest.replace("n650.", "edited").replace("n300.", "edited"));
    assert_eq!(verify("bad.peak.jsonl").exit(1).because("leaf_hash_mismatch").json()["first_bad_event"], 300);
    work.write(
        "bad.peak.jsonl",
        honest.lines().filter(|line| !line.contains("n400.")).collect::<Vec<_>>().join("\n"),
    );
    assert_eq!(
        verify("bad.peak.jsonl").exit(1).because("event_count_mismatch").json()["first_bad_event"],
        400
    );
}
