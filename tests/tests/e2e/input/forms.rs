//! One file, saved in many ways, gives one result or a message that names the cause.

use peaklog_tests::{Anvil, Workspace};
use serde_json::{Deserializer, Value, json};

use super::{count, utf16, with_run};

/// JSON documents as editors, mail and Windows hand them back. Printing them anew also sorts their keys.
fn saved(text: &str) -> Vec<Vec<u8>> {
    let documents = Deserializer::from_str(text).into_iter::<Value>();
    let pretty: String = documents.map(|document| format!("{:#}\n", document.unwrap())).collect();
    let big_endian = utf16(&pretty).chunks(2).flat_map(|unit| [unit[1], unit[0]]).collect();
    let crlf = text.replace('\n', "\r\n");
    let spaced = format!("\u{feff}\n{}", text.replace('\n', " \t\n\n").trim_end());
    vec![utf16(&crlf), big_endian, crlf.into(), spaced.into(), pretty.replace("  ", "\t").into()]
}

#[test]
fn events_records_and_evidence_survive_any_editor() {
    let (work, origin) = with_run();
    let events = "{\"kind\":\"a\",\"id\":1,\"input\":\"é\"}\n{\"kind\":\"b\",\"id\":2,\"n\":1.50}\n";
    work.run_with_input(&["run", "record", "r"], events).ok();
    let array = format!("[{}]", events.replacen('\n', ",", 1));
    for form in [saved(events), saved(&array), vec![events.replace('\n', "\r").into()]].concat() {
        assert_eq!(work.run_with_input(&["run", "record", "r", "--json"], form).ok().json()["repeated"], 2);
    }
    let record = "à b/l'été.json";
    let run = "à b/r.peak.jsonl";
    let log = "à b/é.peaklog.jsonl";
    work.write(record, &array);
    work.run(&["stamp", "--kind", "json", record]).ok();
    work.run(&["run", "seal", "r"]).ok();
    work.run(&["run", "export", "r", "-o", run]).ok();
    work.run(&["export", "-o", log]).ok();
    let receipt = format!("{record}.peak.json");
    for (command, path) in [("verify", record), ("verify", &receipt), ("verify", run), ("audit", log)] {
        for form in saved(&work.read(path)) {
            work.write(path, form);
            work.run(&[command, path, "--no-time", "--origin", &origin]).ok().says("intact");
        }
    }
}

#[test]
fn an_ambiguous_file_gets_its_cause_and_place() {
    let (work, _) = with_run();
    let events: [(&[u8], &str); 7] = [
        (b"[{\"kind\":\"a\"},\n {\"kind\":\"b\"}, {}]", "line 2, item 3: an event needs"),
        (b"[{\"kind\":\"a\"},{\"a\":1,\"a\":2}]", "line 1, column 22: duplicate key"),
        (b"[{\"kind\":\"a\"}\n{\"kind\":\"b\"}]", "line 2, column 1: expected ',' or ']'"),
        (b"[{\"kind\":\"a\"},]", "line 1, column 15: expected a JSON value"),
        (b"[{\"kind\":\"a\"},\n", "line 2, column 1: the array has no end"),
        (b"[1,2]", "line 1, item 1: expected a JSON object"),
        (b"{\"kind\":\"a\"}\n{\"kind\":\"\xe9\"}", "line 2: the text is not valid UTF-8"),
    ];
    for (text, cause) in events {
        work.run_with_input(&["run", "record", "r"], text).exit(2).notes(cause);
    }
    assert_eq!(count(&work), 1);
    work.run_with_input(&["stamp", "--lines", "-"], "{}\r{}\r").exit(2).notes("ends with CR alone");
    work.run_with_input(&["stamp", "--lines", "-"], "{}\r\n{} {}").exit(2).notes("line 2, column 4");

    work.write(".peaklog/peaklog.toml", b"[runs]\n# r\xe9gl\xe9\n");
    work.run(&["status"]).exit(2).notes("line 2: not valid UTF-8");
    work.write(".peaklog/peaklog.toml", utf16("# réglé\r\n[runs]\r\nabandon_after = '7 days'\r\n"));
    work.run(&["status"]).ok();

    work.write("pasted", utf16(&work.read(".peaklog/recovery.pem").replace('\n', " \r\n\r\n  ")));
    work.run(&["key", "recover", "--recovery-key", "pasted"]).ok();
}

#[test]
fn typed_hex_may_be_spelled_any_way_but_a_receipts_may_not() {
    let (work, origin) = with_run();
    let token = work.token("reader", "read");
    let node = work.serve(&[]);
    let digest = format!("0x{}", "ab".repeat(32));
    work.run(&["stamp", "--digest", &digest, "-o", "d.peak.json"]).ok();
    work.run(&["run", "read", "r", "page", "--digest", &format!("SHA256:{}", "AB".repeat(32))]).ok();
    let span = json!({"traceId": "AB".repeat(16), "spanId": "ab".repeat(8)});
    work.write("spans", json!({"resourceSpans": [{"scopeSpans": [{"spans": [span]}]}]}).to_string());
    let spellings: [fn(&str) -> String; 3] =
        [|hex| hex[2..].into(), |hex| hex[2..].to_uppercase(), str::to_uppercase];
    for spell in spellings {
        work.run(&["verify", "d.peak.json", "--no-time", "--origin", &spell(&origin)]).ok();
        work.run(&["prove", "--digest", &spell(&digest)]).ok().says(&digest);
        work.run(&["influenced", &spell(&digest)]).ok().says("read page");
        work.run(&["import", "spans", "--extract", &spell(&digest[..18])]).ok().says(&digest[2..18]);
        node.get(&format!("/v1/digests/{}", spell(&digest)), &token).status(200);
    }
    work.write("d.peak.json", work.read("d.peak.json").replace(&digest[2..], &"AB".repeat(32)));
    work.run(&["verify", "d.peak.json"]).exit(2).notes("digest: has upper-case letters");
}

#[test]
fn upgrade_changes_nothing_but_the_anchors() {
    let anvil = Anvil::start();
    let work = Workspace::anchored_on(&anvil);
    work.shell(
        "touch a b; peaklog stamp a b; peaklog run open --id r; peaklog run seal r; peaklog run export r",
    )
    .ok();
    let note = r#""note": [0.10000000000000000001, "é"], "#;
    let noted = |name| {
        work.read(name).replace("\"type\"", &format!("{note}\"type\"")).replacen('{', &format!("{{{note}"), 1)
    };
    let receipt = noted("b.peak.json").replace('\n', "\r\n");
    let run = noted("r.peak.jsonl");
    work.write("b.peak.json", utf16(&receipt));
    work.write("r.peak.jsonl", &run);
    work.run(&["anchor", "--wait"]).ok();
    work.run(&["upgrade", "a", "b", "r.peak.jsonl"]).ok();
    work.run(&["verify", "a", "b", "r.peak.jsonl"]).ok();
    for (name, old) in [("b.peak.json", receipt), ("r.peak.jsonl", run)] {
        let ((before, after), new) = (old.split_once("[]").unwrap(), work.read(name));
        assert!(new.starts_with(before) && new.trim_end().ends_with(after.trim_end()), "{new}");
    }
    let plain = work.read("a.peak.json");
    assert_eq!(plain, peaklog_prover::Receipt::parse(plain.as_bytes()).unwrap().to_file());

    let mut receipt = work.read_json("a.peak.json");
    receipt["anchors"][0]["note"] = "mine".into();
    let whole = receipt.clone();
    assert!(receipt["anchors"][0]["evidence"].take().is_object());
    work.write("a.peak.json", receipt.to_string());
    work.run(&["upgrade", "a"]).ok();
    assert_eq!(work.read_json("a.peak.json"), whole);
}
