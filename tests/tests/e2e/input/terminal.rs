//! No command prints a record's control characters as they are.

use peaklog_tests::Workspace;
use serde_json::json;

const RAW: [char; 7] = ['\u{1b}', '\r', '\u{7}', '\u{7f}', '\u{9b}', '\u{202e}', '\u{2066}'];

#[test]
fn control_characters_are_escaped_in_every_field_by_every_command() {
    let text = format!("X{}[2J\nforged", String::from_iter(RAW));
    let work = Workspace::empty().env("X", &text);
    let events = [
        json!({"kind": text, &text: text, "id": text, "private": {&text: 1}, "taint": {&text: text}}),
        json!({"kind": "gate_decision", "decision": {"effect": text, "rule": text}}),
        json!({"kind": "human_approval", "principal": text}),
        json!({"kind": "lease_revoked", "lease": text, "reason": text}),
        json!({"kind": "intent", "tool": text}),
        json!({"kind": "commit", "subject": {"commit": text, "path": text}, "writes": [{"path": text}]}),
        json!({"kind": "rewrite", "old": [text], "new": "abcdef0123"}),
    ];
    work.write("events", json!(events).to_string());
    work.write("conflict", json!({"kind": "x", "id": text}).to_string());
    work.write(&text, "a");
    let setup = r#"peaklog init --name "$X"
        peaklog run open --id r --principal "$X" --on-behalf-of "$X" --lease "$X" --purpose "$X" --parent-run "$X"
        peaklog run read r "$X" --commit "$X" --coverage "$X"
        peaklog run record r events
        peaklog run abandon r --reason "$X"
        peaklog run export r
        peaklog export -o log.peaklog.jsonl
        peaklog prove --run r --seq 1 --disclose -o e.peak.json"#;
    work.shell(setup).ok();
    let commands = [
        "run list",
        "run show r",
        "run record r events.$X",
        "run record r conflict",
        "run read r events",
        "explain abcdef0123",
        "influenced $X",
        "stamp $X",
        "verify $X",
        "verify e.peak.json",
        "verify e.peak.json --private $X.=events",
        "info e.peak.json",
    ];
    let files =
        ["run export r -o -", "prove --run r --seq 1", "export --format jsonl", "export --format ocsf"];
    let with_json = commands.iter().map(|command| format!("{command} --json"));
    for command in commands.into_iter().chain(files).map(String::from).chain(with_json) {
        let script = format!("peaklog {} 2>&1 || true", command.replace("$X", "\"$X\""));
        let said = work.shell(&script).stdout;
        assert!(!said.is_empty() && !said.contains(RAW) && !said.contains("\nforged"), "{command}: {said:?}");
    }
    work.run(&["run", "show", "r"]).says("[2J");
}

#[test]
fn a_nodes_log_is_escaped_too() {
    let work = Workspace::with_log();
    let mut node = work.serve(&[]);
    work.write(".peaklog/peaklog.toml", r#""X\r\u009b\u202e\nforged" = 1"#);
    node.process.wait_for_line("forged");
    let said = node.process.so_far().stderr;
    assert!(!said.contains(RAW) && !said.contains("\nforged"), "{said:?}");
}
