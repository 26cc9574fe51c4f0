//! What can be stamped, and what happens to receipts that are there.

use std::fs;

use peaklog_tests::{Anvil, Workspace, root, vector};
use serde_json::{Value, json};

use super::{origin, size, utf16};

#[test]
fn each_kind_gives_the_known_digest_from_a_file_or_stdin() {
    let work = Workspace::with_log();
    let known = work.read_json(root().join("tests/vectors/peaklog-v1.json"))["stamped"].take();
    for kind in ["blake3", "sha256", "keccak256", "json"] {
        let content = known[if kind == "json" { "document" } else { "text" }].as_str().unwrap();
        let digest = work.read_json(vector(&format!("stamp-{kind}.peak.json")))["subject"]["digest"].take();
        work.write(kind, content);
        assert_eq!(
            work.run(&["stamp", "--json", "--kind", kind, kind]).ok().json()["results"][0]["digest"],
            digest
        );
        let piped = work.run_with_input(&["stamp", "--kind", kind, "-"], content).ok();
        assert_eq!(serde_json::from_str::<Value>(&piped.stdout).unwrap()["subject"]["digest"], digest);

        let typed = digest.as_str().unwrap()[2..].to_uppercase();
        let receipt = format!("{kind}-digest.peak.json");
        work.run(&["stamp", "--digest", &typed, "--kind", kind, "-o", &receipt]).ok();
        let pin = ["--no-time", "--origin", &origin(&work, kind)];
        work.run_with_input(&[&["verify", "-", "--receipt", &receipt], &pin[..]].concat(), content)
            .ok()
            .hides("any file");
        work.run(&[&["verify", &receipt], &pin[..]].concat()).ok().says("not checked: any file");
    }
    work.shell("peaklog verify <(peaklog stamp <(echo piped))").exit(3).says("entry 13");
    work.write("json", utf16(known["canonical"].as_str().unwrap()));
    work.run(&["verify", "--json", "json"]).exit(3);
    work.write("blake3", known["text"].as_str().unwrap().replace('\n', "\r\n"));
    work.run(&["verify", "--json", "blake3.peak.json"]).exit(1).because("digest_mismatch");
}

#[test]
fn a_file_hashed_in_pieces_has_its_plain_digest() {
    let work = Workspace::with_log();
    let piece = 4 << 20;
    let mut bytes = vec![0; 5 * piece + 1025];
    blake3::Hasher::new().finalize_xof().fill(&mut bytes);
    for length in [0, piece, piece + 1, 2 * piece, 3 * piece - 1, 4 * piece + 1024, bytes.len()] {
        work.write(length.to_string(), &bytes[..length]);
        let stamped = work.run(&["stamp", "--json", &length.to_string()]).ok().json();
        assert_eq!(
            stamped["results"][0]["digest"],
            format!("0x{}", blake3::hash(&bytes[..length])),
            "{length}"
        );
    }
}

#[test]
fn an_earlier_proof_is_never_lost() {
    let work = Workspace::with_log();
    work.write("a", "first");
    work.run(&["stamp", "--kind", "sha256", "a"]).ok();
    let first = work.read("a.peak.json");
    work.run(&["stamp", "a", "./a", "a.peak.json", "--force"]).ok().says("unchanged");
    work.run(&["stamp", "--json", "--kind", "blake3", "a"]).exit(2).because("receipt_exists");
    work.run(&["prove", "--json", "a"]).exit(2).because("file_exists");
    work.run(&["stamp", "a", "-o", "a", "--force"]).exit(2);
    work.write("a", "second");
    work.run(&["stamp", "a"]).exit(2).notes("--force");
    assert_eq!((work.read("a.peak.json"), size(&work)), (first.clone(), 2));

    work.run(&["stamp", "--force", "a"]).ok().notes("a.old1.peak.json");
    let second = work.read("a.peak.json");
    work.write("a", "first");
    work.run(&["stamp", "--force", "--kind", "blake3", "a"]).ok();
    assert_eq!([work.read("a.old1.peak.json"), work.read("a.old2.peak.json")], [first, second]);
    assert_eq!(work.run(&["prove", "--json", "--force", "a"]).ok().json()["index"], 1);

    // That receipt waits for an anchor which a new log will never give it.
    work.run(&["init", "--dir", "new"]).ok();
    work.run(&["stamp", "--json", "--dir", "new", "a"]).exit(2).because("other_log");
    work.run(&["upgrade", "--json", "--dir", "new", "a"]).exit(2).because("other_log");
}

#[test]
fn a_folder_is_stamped_upgraded_and_verified_across_batches() {
    let anvil = Anvil::start();
    let work = Workspace::anchored_on(&anvil);
    (0..1010).for_each(|n| work.write(format!("data/{}/{n}.txt", n % 7), n.to_string()));
    work.write(".git/HEAD", "not for stamping");
    std::os::unix::fs::symlink(".", work.path("data/loop")).unwrap();
    work.run(&["stamp", "data"]).exit(2).notes("-r");
    work.run(&["stamp", "-r", "."]).ok().says("1010 in all: 1010 stamped").notes("links");
    work.run(&["verify", "-r", "data"]).exit(3).says("pending: 1010 files").notes("on the same paths");
    work.run(&["anchor", "--wait"]).ok();
    work.run(&["upgrade", "-r", "data"]).ok().says("1010 upgraded");
    work.run(&["stamp", "-r", "data/0"]).ok().says("145 unchanged");
    assert_eq!(size(&work), 1011);

    work.write("data/1/8.txt", "edited");
    work.write("data/1/added.txt", "added");
    fs::remove_file(work.path("data/1/15.txt")).unwrap();
    let report = work.run(&["verify", "--json", "-r", "."]).exit(1).because("digest_mismatch").json();
    let results = report["results"].as_array().unwrap();
    let odd = results
        .iter()
        .filter(|result| result["verdict"] != "proven" || result.to_string().contains("any file"));
    let odd: Vec<_> = odd.map(|result| json!([result["path"], result["code"]])).collect();
    let expected = [
        json!(["./data/1/15.txt.peak.json", "no_file"]),
        json!(["./data/1/8.txt", "digest_mismatch"]),
        json!(["./data/1/added.txt", "no_receipt"]),
    ];
    assert_eq!((results.len(), &odd[..]), (1011, &expected[..]));
    work.run(&["verify", "-r", "."])
        .exit(1)
        .says("invalid: ./data/1/8.txt")
        .notes("./data/1/15.txt is missing")
        .says("proven: each of 1008 files existed by")
        .hides("data/0");
}

#[test]
fn a_run_file_in_place_of_a_receipt_does_not_pass_for_it() {
    let work = Workspace::with_log();
    work.shell(
        "echo edited >a; peaklog run open --id r; peaklog run seal r; peaklog run export r -o a.peak.json",
    )
    .ok();
    work.run(&["verify", "a.peak.json"]).exit(2).notes("not the receipt of a file");
    work.run(&["verify", "--receipt", "a.peak.json"]).exit(3);
}

#[test]
fn one_bad_file_does_not_stop_the_others_or_hide() {
    let work = Workspace::with_log();
    let long = "n".repeat(250);
    ["a", &long, "z"].iter().for_each(|name| work.write(name, name));
    let report = work.run(&["stamp", "--json", "a", "missing", &long, "z"]).exit(2).notes("missing").json();
    let statuses: Vec<_> =
        report["results"].as_array().unwrap().iter().map(|result| &result["status"]).collect();
    assert_eq!(statuses, ["stamped", "failed", "failed", "stamped"]);
    assert!(report["results"][2]["message"].as_str().unwrap().contains("is not stamped"));
    work.run(&["stamp", &long, "-o", "long.peak.json"]).ok().says("entry 3");
    work.run(&["stamp", "a", "-o", "nowhere/a.peak.json"]).exit(2).notes("nowhere/a.peak.json");
    assert_eq!(size(&work), 4);
}

#[test]
fn one_row_is_proven_without_the_others() {
    let work = Workspace::with_log();
    work.write("rows.jsonl", "{\"n\":1}\n{\"n\":2,\"n\":3}\n");
    work.run(&["stamp", "--lines", "rows.jsonl"]).exit(2).notes("line 2").notes("no row was stamped");
    work.write("rows.jsonl", utf16("{\"secret\":1}\r\n\r\n{\"b\": 2.0, \"a\": \"€\"}\r\n[3]"));
    let stamped = work.run(&["stamp", "--json", "--lines", "rows.jsonl"]).ok().json();
    assert_eq!(json!([stamped["rows"], stamped["first_index"], stamped["last_index"]]), json!([3, 1, 3]));
    assert_eq!(fs::read_dir(work.path("")).unwrap().count(), 2);

    work.run(&["prove", "--json", "rows.jsonl", "--line", "2"]).exit(2).because("no_row");
    work.run(&["prove", "rows.jsonl", "--line", "3"]).ok().says("entry 2");
    let pin = origin(&work, "rows.line3.json");
    work.run(&["verify", "rows.line3.json", "--no-time", "--origin", &pin])
        .ok()
        .says("intact: rows.line3.json");
    work.write("retyped.json", r#"{"a":"\u20ac","b":2}"#);
    work.run(&["prove", "retyped.json"]).ok().says("entry 2");
    work.write("other.json", r#"{"a":"\u20ac","b":3}"#);
    work.run(&["prove", "--json", "other.json"]).exit(2).because("not_stamped");
}

#[test]
fn a_receipt_in_a_files_place_does_not_prove_that_file() {
    let work = Workspace::with_log();
    work.write("a", "a");
    work.run(&["stamp", "a"]).ok();
    let receipt = work.read("a.peak.json");
    let origin = origin(&work, "a");
    for name in ["report.pdf", "config.json", "rows.jsonl", "install"] {
        work.write(name, &receipt);
        let refusal = work.run(&["verify", "--json", name, "--no-time", "--origin", &origin]).exit(2);
        assert!(refusal.because("no_receipt").json()["hint"].as_str().unwrap().contains("--receipt"));
        work.run(&["verify", "--receipt", name, "--no-time", "--origin", &origin]).ok().says("digest");
        work.run(&["info", name]).ok();
    }
}

#[test]
fn a_post_quantum_log_signs_twice() {
    let work = Workspace::empty();
    let log = work
        .run(&["init", "--json", "--post-quantum", "ml-dsa-44", "--recovery-key", "safe.pem"])
        .ok()
        .json();
    assert!(work.read("safe.pem").contains("PRIVATE KEY") && !work.path(".peaklog/recovery.pem").exists());
    work.write("a", "a");
    work.run(&["stamp", "a"]).ok();
    let verify = ["verify", "--json", "a", "--no-time", "--key", log["signing_keys"][1].as_str().unwrap()];
    work.run(&verify).ok();
    let mut receipt = work.read_json("a.peak.json");
    receipt["checkpoint"]["envelope"]["signatures"].as_array_mut().unwrap().remove(1);
    work.write("a.peak.json", receipt.to_string());
    work.run(&verify).exit(1).because("signature_invalid");
}

#[test]
fn a_replaced_row_is_kept_beside_its_kept_receipt() {
    let work = Workspace::with_log();
    for row in ["[1]\n", "[2]\n"] {
        work.write("rows.jsonl", row);
        work.run(&["stamp", "--lines", "rows.jsonl"]).ok();
        work.run(&["prove", "rows.jsonl", "--line", "1", "--force"]).ok();
    }
    let pin = origin(&work, "rows.line1.json");
    for (file, row) in [("rows.line1.json.old1", "[1]\n"), ("rows.line1.json", "[2]\n")] {
        assert_eq!(work.read(file), row);
        work.run(&["verify", file, "--no-time", "--origin", &pin]).ok();
    }
}
