//! `forget`

use std::{
    collections::{HashMap, HashSet},
    process::Command,
};

use peaklog_node::{audit::Inquiry, recorder::Batch};
use peaklog_prover::{Hash, Hex, Verdict};
use peaklog_tests::{Workspace, needs, only_on_sqlite};
use serde_json::{Value, json};

use super::{digest, digests, fill, filled, lines, sql, with};

/// Every byte in the log's folder. Another process reads them: closing a file drops this one's locks on it.
fn folder(work: &Workspace) -> Vec<u8> {
    let mut find = Command::new("find");
    find.arg(work.path(".peaklog")).args(["-type", "f", "-exec", "cat", "{}", "+"]).output().unwrap().stdout
}

/// The secrets of which the log's folder holds the start, raw or in hex.
pub fn traces(work: &Workspace, secrets: &[Hash]) -> Vec<String> {
    let spellings = |secret: &Hash| [secret.0[..16].to_vec(), secret.to_string().as_bytes()[2..18].to_vec()];
    let wanted: HashMap<Vec<u8>, &Hash> =
        secrets.iter().flat_map(|secret| spellings(secret).map(|spelling| (spelling, secret))).collect();
    let mut starts = vec![false; 1 << 16];
    let start = |bytes: &[u8]| usize::from(bytes[0]) << 8 | usize::from(bytes[1]);
    wanted.keys().for_each(|spelling| starts[start(spelling)] = true);
    let bytes = folder(work);
    let found =
        bytes.windows(16).filter(|window| starts[start(window)]).filter_map(|window| wanted.get(window));
    found.map(|secret| secret.to_string()).collect::<HashSet<_>>().into_iter().collect()
}

pub fn salts_of(work: &Workspace, party: &str) -> Vec<Hash> {
    let query =
        "SELECT salts ->> 'input' FROM salts s JOIN events e ON e.id = s.event JOIN runs r ON r.id = run
                 WHERE on_behalf_of = ? AND salts ->> 'input' IS NOT NULL";
    let store = sql(work);
    let mut query = store.prepare(query).unwrap();
    query
        .query_map([party], |row| row.get::<_, String>(0))
        .unwrap()
        .map(|salt| salt.unwrap().parse().unwrap())
        .collect()
}

fn forget(work: &Workspace, args: &[&str]) -> Value {
    work.run(&[&["forget", "--json"], args].concat()).ok().json()
}

#[test]
fn no_byte_of_a_secret_stays_in_the_files_of_a_running_node() {
    only_on_sqlite!();
    let work = Workspace::with_log();
    let token = work.token("agent", "write");
    let node = work.serve(&[]);
    // Small commits of interleaved runs split and rebalance pages, and leave old ones in the WAL.
    with(&work, async |log, client| {
        for party in ["alice", "bob"] {
            client.open_run(&json!({"id": party, "on_behalf_of": party})).await?;
        }
        for round in 0..40 {
            log.stamp_without_receipts(&digests(round * 50..round * 50 + 50)).await?;
            for party in ["alice", "bob"] {
                client
                    .record(Some(party), lines((0..8).map(|_| json!({"kind": "note", "input": "x"}))))
                    .await?;
            }
        }
        Ok(())
    });
    node.post("/v1/stamp", &token, &json!({"digest": digest(1), "kind": "sha256"})).status(200);
    let (gone, kept): (Vec<u64>, Vec<u64>) = (0..2000).partition(|number| number % 3 == 1);
    let store = sql(&work);
    let stamps_of = |number: &u64| {
        let mut query = store.prepare_cached("SELECT position, nonce FROM entries WHERE digest = ?").unwrap();
        let rows = query
            .query_map([digest(*number).0], |row| Ok((*number, row.get::<_, u16>(0)?, Hex(row.get(1)?))));
        rows.unwrap().map(Result::unwrap).collect::<Vec<_>>()
    };
    let stamps: Vec<(u64, u16, Hash)> = gone.iter().flat_map(stamps_of).collect();
    drop(store);
    let of_stamps = stamps.iter().flat_map(|(number, _, nonce)| [digest(*number), *nonce]);
    let secrets: Vec<Hash> = of_stamps.chain(salts_of(&work, "alice")).collect();
    // A key of the digest index is the digest's first three bytes and the position, as SQLite's varint.
    let index_rows = || {
        let row = |(number, position, _): &(u64, u16, Hash)| {
            let key =
                u64::from_be_bytes(digest(*number).0.as_chunks().0[0]) >> 40 << 16 | u64::from(*position);
            (0..6).rev().map(|group| (key >> (7 * group)) as u8 & 0x7f | u8::from(group > 0) << 7).collect()
        };
        let rows: HashSet<Vec<u8>> = stamps.iter().map(row).collect();
        folder(&work).windows(6).filter(|window| rows.contains(*window)).count()
    };
    assert_eq!(traces(&work, &secrets).len(), 667 + 668 + 320);
    assert!(index_rows() > 600);

    let typed: Vec<String> = gone.iter().map(|number| format!("--digest={}", digest(*number))).collect();
    let args: Vec<&str> = typed.iter().map(String::as_str).chain(["--on-behalf-of", "alice"]).collect();
    let forgotten = forget(&work, &args);
    assert_eq!((&forgotten["events"], forgotten["entries"].as_array().unwrap().len()), (&json!(320), 668));
    assert_eq!((traces(&work, &secrets), index_rows()), (vec![], 0));

    node.post("/v1/stamp", &token, &json!({"digest": digest(5000)})).status(200);
    node.process.stop().ok();
    assert_eq!((traces(&work, &secrets), index_rows()), (vec![], 0));
    let others: Vec<Hash> = kept.into_iter().map(digest).chain(salts_of(&work, "bob")).collect();
    assert_eq!(traces(&work, &others).len(), 1333 + 320);
    work.run(&["check"]).ok().hides("warning");
}

#[test]
fn proofs_outlive_their_salts() {
    let work = Workspace::with_log();
    work.write("a.txt", "hello");
    work.run(&["stamp", "a.txt"]).ok();
    fill(&work, 3, 2);
    let origin = with(&work, async |log, _| Ok(log.origin().to_string()));
    let verify = |path| work.run(&["verify", path, "--no-time", "--origin", &origin]).ok();
    let explained = work.run(&["explain", "c0ffee"]).ok().stdout;

    let forgotten = forget(&work, &["--file", "a.txt", "--on-behalf-of", "alice", "--reason", "ticket 7"]);
    verify("a.txt");
    work.run(&["prove", "a.txt", "--force", "--json"]).exit(2).because("not_stamped");
    work.run(&["prove", "--run", "done", "--seq", "1", "--disclose", "-o", "e.peak.json"]).ok();
    assert_eq!(work.read_json("e.peak.json")["subject"]["salts"], Value::Null);
    verify("e.peak.json");
    work.run(&["run", "export", "done", "-o", "done.peak.jsonl"]).ok();
    verify("done.peak.jsonl");
    work.run(&["explain", "c0ffee"]).ok().says(&explained);
    let mut inquiry = Inquiry::default();
    inquiry.trust.origin = origin.parse().ok();
    let audit = with(&work, async |_, client| inquiry.of_log(client).await);
    assert_eq!(audit.report.verdict, Some(Verdict::Intact));

    let events =
        with(&work, async |_, client| client.events(forgotten["recorded_in"].as_str().unwrap(), 1).await);
    let events: Vec<_> = events.iter().map(|event| (event.kind(), event.body().canonical())).collect();
    let bodies =
        [r#"{"reason":"ticket 7","runs":["done","going"]}"#, r#"{"entries":[1],"reason":"ticket 7"}"#];
    assert_eq!(events, bodies.map(|body| ("forget", body.to_owned())));
}

#[test]
fn a_dry_run_tells_the_same_and_changes_nothing() {
    let work = filled(3, 2);
    work.run(&["backup", "-o", "early"]).ok();
    with(&work, async |log, _| log.stamp_without_receipts(&digests(7..8)).await);
    work.run(&["backup", "-o", "late"]).ok();
    let before = folder(&work);
    let seven = digest(7).to_string();
    let mut planned = forget(&work, &["--digest", &seven, "--dry-run"]);
    assert!(folder(&work) == before);
    let done = forget(&work, &["--digest", &seven]);
    planned["dry_run"] = false.into();
    planned["recorded_in"] = done["recorded_in"].clone();
    assert_eq!(planned, done);
    assert_eq!(done["backups"].as_array().unwrap().len(), 1);
    assert_eq!(done["backups"][0]["path"], work.path("late").to_str().unwrap());
    work.run(&["backup", "-o", "after"]).ok();
    assert_eq!(forget(&work, &["--entry", "1"])["backups"].as_array().unwrap().len(), 3);
}

#[test]
fn it_tells_of_what_it_leaves() {
    let work = filled(3, 2);
    let zero = digest(0).to_string();
    let told = work.run(&["forget", "--run", "done", "--digest", &zero]).ok();
    told.notes("kept without --related: going").notes("among the reads of: done, going");
    work.run(&["forget", "--run", "done", "--related"])
        .ok()
        .says("1 event in 1 run: going")
        .notes("still open");
    work.run(&["forget", "--run", "done", "--related"]).ok().says("no salt is left");
}

#[test]
fn a_series_goes_whole_and_a_shared_run_loses_only_that_partys_events() {
    let work = filled(0, 0);
    with(&work, async |_, client| {
        let batch = json!({"steps": [{"event": {"kind": "note", "input": "x"}}], "seal": true});
        let batch: Batch = serde_json::from_value(batch).unwrap();
        for _ in 0..3 {
            client.record_series("chat", &batch).await?;
        }
        let note = |party| json!({"kind": "note", "on_behalf_of": party, "input": "x"});
        client.record(Some("going"), lines(["carol", "dave", "carol"].map(note))).await
    });
    assert_eq!(forget(&work, &["--run", "chat"])["runs"], json!(["chat", "chat.2", "chat.3"]));
    assert_eq!(forget(&work, &["--on-behalf-of", "carol"])["events"], 2);
    assert_eq!(
        forget(&work, &["--before", "2999-01-01T00:00:00Z", "--principal", "agent"])["runs"],
        json!(["done"])
    );
    assert_eq!(forget(&work, &["--run", "going"])["events"], 2);
}

#[test]
fn a_party_takes_its_sub_agents_with_it_unless_they_name_another() {
    let work = filled(0, 0);
    with(&work, async |_, client| {
        let runs = [
            json!({"id": "grandchild", "parent_run": "going"}),
            json!({"id": "for-bob", "parent_run": "done", "on_behalf_of": "bob"}),
            json!({"id": "under-bob", "parent_run": "for-bob"}),
        ];
        for opening in runs {
            let run = client.open_run(&opening).await?;
            client.record(Some(&run), lines([json!({"kind": "note", "input": "x"})])).await?;
        }
        Ok(())
    });
    // Only the first of them has this principal.
    let narrowed = forget(&work, &["--on-behalf-of", "alice", "--principal", "agent", "--dry-run"]);
    assert_eq!(narrowed["runs"], json!(["done"]));
    let forgotten = forget(&work, &["--on-behalf-of", "alice"]);
    assert_eq!(forgotten["runs"], json!(["done", "going", "grandchild"]));
    assert_eq!(forgotten["related_runs"], json!(["for-bob", "under-bob"]));
}

#[test]
fn a_forget_that_stopped_half_way_is_told_of_until_another_finishes_it() {
    only_on_sqlite!();
    let work = filled(1, 1200);
    let fail = "CREATE TRIGGER fail BEFORE UPDATE ON salts WHEN old.event = 700 BEGIN SELECT raise(ABORT, 'no'); END";
    sql(&work).execute_batch(fail).unwrap();
    assert_ne!(work.run(&["forget", "--run", "done"]).code, Some(0));
    sql(&work).execute_batch("DROP TRIGGER fail").unwrap();
    let left = salts_of(&work, "alice");
    assert!((600..1000).contains(&left.len()));

    work.run(&["check", "--repair"]).ok().notes("a forget or a repair has not finished");
    let forgotten = forget(&work, &["--entry", "1"]);
    assert_eq!((&forgotten["resumed"], &forgotten["runs"]), (&json!(true), &json!(["done"])));
    assert_eq!(traces(&work, &left), Vec::<String>::new());
    work.run(&["check"]).ok().hides("warning");
}

#[test]
fn a_damaged_note_of_a_forget_destroys_nothing_and_is_told_of() {
    only_on_sqlite!();
    let work = filled(1, 2);
    let note = r#"0x00 {"runs":[[1,[{"start":0,"end":9}]]],"stamps":[]}"#;
    sql(&work).execute("INSERT INTO unscrubbed VALUES (1, 1, ?)", [note]).unwrap();
    work.run(&["forget", "--entry", "1"]).exit(1).notes("run that earlier command again");
    assert_eq!(salts_of(&work, "alice").len(), 2);
    work.run(&["forget", "--run", "done"]).ok();
}

#[test]
fn a_mistake_destroys_nothing() {
    let work = filled(3, 2);
    let before = folder(&work);
    let unknown = digest(9).to_string();
    let mistakes: [(&[&str], &str); 7] = [
        (&[], "usage"),
        (&["--on-behalf-of", "alicia"], "nothing_to_forget"),
        (&["--run", "done", "--digest", &unknown], "nothing_to_forget"),
        (&["--run", "done", "--run", "dome"], "no_run"),
        (&["--entry", "0"], "no_entry"),
        (&["--entry", "18446744073709551615"], "no_entry"),
        (&["--on-behalf-of", "alice", "--reason", "Alice asked"], "bad_reason"),
    ];
    for (args, code) in mistakes {
        work.run(&[&["forget", "--json"], args].concat()).exit(2).because(code);
    }
    assert!(folder(&work) == before);
}

#[test]
fn digests_are_found_and_forgotten_on_both_sides_of_a_span_of_the_index() {
    let work = Workspace::with_log();
    // Entry n + 1 is of `all[n]`. The first of the second span repeats entry 8, and the next starts like it.
    let mut all = digests(0..65_540);
    all[65_535] = all[7];
    all[65_536] = all[7];
    all[65_536].digest.0[31] ^= 1;
    with(&work, async |log, _| log.stamp_without_receipts(&all).await);
    let found = |n: usize| {
        with(&work, async |log, _| Ok(log.find(all[n].digest, None).await.ok().map(|found| found.index)))
    };
    assert_eq!([7, 65_534, 65_536, 65_539].map(found), [8, 65_535, 65_537, 65_540].map(Some));

    // The index is rewritten in many transactions, and loses no stamp that is made between them.
    let mut forgetting = work.spawn(&["forget", "--digest", &all[7].digest.to_string()]);
    with(&work, async |log, _| {
        for number in 70_000.. {
            log.stamp_without_receipts(&digests(number..number + 1)).await?;
            if !forgetting.is_running() {
                break;
            }
        }
        Ok(())
    });
    forgetting.finish().ok();
    assert_eq!([7, 65_536].map(found), [None, Some(65_537)]);
    work.run(&["check"]).ok();
}

#[test]
fn a_backup_that_is_under_way_or_was_killed_is_listed() {
    needs!("strace");
    let work = filled(3, 3);
    let listed =
        || work.run(&["forget", "--run", "done", "--dry-run", "--json"]).ok().json()["backups"].take();
    // The backup is killed just before its finished draft would get its name.
    let calls = "rename,renameat,renameat2,link,linkat";
    work.shell(&format!(
        "strace -f -o /dev/null -e inject={calls}:error=EIO:signal=KILL peaklog backup -o nightly || true"
    ))
    .ok();
    let draft = listed()[0]["draft"].as_str().unwrap().to_owned();
    assert!(std::fs::metadata(&draft).unwrap().len() > 0 && !work.path("nightly").exists());
    work.run(&["forget", "--entry", "1"]).ok().says("nightly").says(&draft);

    std::fs::remove_file(draft).unwrap();
    work.run(&["backup", "-o", "nightly"]).ok();
    assert_eq!(listed().as_array().unwrap().len(), 1);
    assert_eq!(listed()[0]["draft"], Value::Null);
}
