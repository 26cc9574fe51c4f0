//! `check` on sound stores, and on stores that were edited through SQL.

use peaklog_tests::{Workspace, only_on_sqlite};

use super::{PAGE, STORE, digest, dump, filled, sql, with};

const TABLES: [&str; 10] =
    ["entries", "events", "salts", "runs", "tiles", "digests", "capsules", "retry_keys", "marks", "reads"];

fn contents(work: &Workspace) -> Vec<String> {
    TABLES.iter().map(|table| dump(&sql(work), table).unwrap()).collect()
}

/// Runs `each` on the store after each edit, and undoes the edit.
fn after_each(work: &Workspace, edits: &[(&str, &str)], each: impl Fn(&str)) {
    let sound = std::fs::read(work.path(STORE)).unwrap();
    for (edit, named) in edits {
        println!("{edit}");
        assert!(sql(work).execute(edit, []).unwrap() > 0);
        each(named);
        work.write(STORE, &sound);
    }
}

#[test]
fn a_sound_store_is_intact_and_left_alone() {
    only_on_sqlite!();
    // With the genesis, three capsules and the change of keys, these sizes end around a full tile.
    for (stamps, steps) in [(0, 0), (250, 251), (251, 252), (252, 253)] {
        let work = filled(stamps, steps);
        let before = contents(&work);
        let head = with(&work, async |log, _| log.head().await);
        let report = work.run(&["check", "--repair", "--json"]).ok().json();
        assert_eq!((&report["verdict"], &report["size"]), (&"intact".into(), &(stamps + 5).into()));
        assert_eq!(
            (&report["root"], &report["events"]),
            (&head.root.to_string().into(), &(steps + 6).into())
        );
        assert_eq!(contents(&work), before);
    }
}

#[test]
fn what_can_be_derived_is_rebuilt_when_asked() {
    only_on_sqlite!();
    let work = filled(600, 300);
    let sound = contents(&work);
    let edits = [
        ("DELETE FROM tiles WHERE tree = 0 AND level = 0 AND number = 1", "tiles:"),
        ("UPDATE tiles SET hashes = zeroblob(32) WHERE tree = 1", "tiles:"),
        ("DELETE FROM tiles", "tiles:"),
        ("UPDATE digests SET key = key + 65536 WHERE key % 65536 = 9", "digests:"),
        ("DELETE FROM capsules WHERE run = 2", "capsules:"),
        ("DELETE FROM retry_keys WHERE key = '7'", "retry_keys:"),
        ("INSERT INTO marks VALUES (1, 1, 3, 'decade')", "marks:"),
        ("UPDATE reads SET path = 'elsewhere' WHERE listed", "reads:"),
        (
            "UPDATE runs SET state = 'open', on_behalf_of = 'bob' WHERE id = 1",
            "runs: the row of the run done",
        ),
        ("UPDATE runs SET name = 'dome' WHERE id = 1", "runs: the run done"),
    ];
    after_each(&work, &edits, |named| {
        let edited = contents(&work);
        work.run(&["check"]).exit(1).says(&format!("damaged: {named}")).notes("check --repair");
        assert!(contents(&work) == edited, "a check changed the store");
        work.run(&["check", "--repair"]).ok().says("repaired: ").says("intact: 605 entries");
        assert!(contents(&work) == sound, "the repair gave other rows");
    });
    with(&work, async |log, _| log.find(digest(8), None).await);
}

#[test]
fn a_changed_value_that_no_hash_binds_is_found_also_after_its_run_has_gone_on() {
    only_on_sqlite!();
    let work = filled(3, 3);
    let edits = [
        ("UPDATE runs SET opened = opened + 1 WHERE name = 'going'", "runs"),
        ("UPDATE runs SET seal_at = 4000000000000000 WHERE name = 'going'", "runs"),
        ("UPDATE runs SET touched = 0 WHERE name = 'done'", "runs"),
        ("UPDATE reads SET after = after + 1", "reads"),
        ("UPDATE reads SET last_moment = NULL", "reads"),
    ];
    after_each(&work, &edits, |table| {
        with(&work, async |_, client| client.record(Some("going"), r#"{"kind": "note"}"#).await);
        work.run(&["check"]).exit(1).says(&format!("{table}: a row does not match its checksum"));
        work.run(&["check", "--repair"]).ok().notes("no hash shows which was right");
        work.run(&["check"]).ok();
    });
}

#[test]
fn a_repair_revokes_the_tokens_that_their_second_copy_does_not_confirm() {
    only_on_sqlite!();
    let work = Workspace::with_log();
    for name in ["revived", "sound", "wider"] {
        work.token(name, "write");
    }
    work.run(&["token", "revoke", "revived"]).ok();
    let live = || -> Vec<String> {
        with(&work, async |log, _| log.live_tokens().await).into_iter().map(|token| token.name).collect()
    };
    let define_twin = |definition: &str| {
        let edit = format!("UPDATE sqlite_schema SET sql = {definition} WHERE name = 'tokens_twin'");
        sql(&work).execute_batch(&format!("PRAGMA writable_schema = ON; {edit}")).unwrap();
    };
    // While the index seems to cover no row, an edit changes only the table.
    define_twin("sql || ' WHERE 0'");
    let damage = "UPDATE tokens SET revoked = NULL; UPDATE tokens SET scopes = 3 WHERE name = 'wider'";
    sql(&work).execute_batch(damage).unwrap();
    define_twin("replace(sql, ' WHERE 0', '')");
    work.run(&["check", "--repair"]).ok().notes("what they allow: revived, wider (");
    assert_eq!(live(), ["sound"]);

    let query = "SELECT rootpage FROM sqlite_schema WHERE name = 'tokens_twin'";
    let page: usize = sql(&work).query_row(query, [], |row| row.get(0)).unwrap();
    let mut broken = std::fs::read(work.path(STORE)).unwrap();
    broken[(page - 1) * PAGE..page * PAGE].fill(0);
    work.write(STORE, broken);
    work.run(&["check", "--repair"]).ok().notes("what they allow: sound (");
    assert!(live().is_empty());
}

#[test]
fn a_changed_or_lost_record_is_named_and_never_papered_over() {
    only_on_sqlite!();
    let work = filled(600, 300);
    let other = "(SELECT commitment, digest, nonce FROM entries WHERE position = 5)";
    let swap = format!("UPDATE entries SET (commitment, digest, nonce) = {other} WHERE position = 300");
    let edits = [
        (&*swap, "entry 300 is not what the tree was built from"),
        ("UPDATE entries SET kind = 2 WHERE position = 7", "entry 7 is not what"),
        ("DELETE FROM entries WHERE position = 7", "entry 7 is missing"),
        ("DELETE FROM entries WHERE position = 604", "the entries from 604 on are missing"),
        ("DELETE FROM entries WHERE position >= 512", "the entries from 512 on are missing"),
        ("UPDATE entries SET envelope = envelope || ' ' WHERE position = 601", "entry 601: its envelope"),
        (
            "UPDATE events SET event = replace(event, 'tool', 'fool') WHERE seq = 9",
            "event 9 of the run done does",
        ),
        ("DELETE FROM events WHERE run = 1 AND seq = 303", "event 303 of the run done is missing"),
        ("DELETE FROM events WHERE run = 2 AND seq = 1", "event 1 of the run going is missing"),
        ("DELETE FROM runs WHERE id = 2", "the run going, whose capsule is entry 602, is missing"),
    ];
    after_each(&work, &edits, |named| {
        work.run(&["check"]).exit(1).says(named);
        // Damage that can be repaired makes the repair start.
        sql(&work).execute_batch("DROP INDEX marks_by_key").unwrap();
        let edited = contents(&work);
        work.run(&["check", "--repair"]).exit(1).says(named).notes("peaklog restore");
        assert!(contents(&work) == edited, "a failed repair changed the store");
    });
}

#[test]
fn a_value_of_the_wrong_type_stops_a_repair_as_damage() {
    only_on_sqlite!();
    let work = filled(3, 3);
    let define = |from: &str, to: &str| {
        let edit =
            format!("UPDATE sqlite_schema SET sql = replace(sql, '{from}', '{to}') WHERE name = 'reads'");
        sql(&work).execute_batch(&format!("PRAGMA writable_schema = ON; {edit}")).unwrap();
    };
    define(") STRICT", ") /* lax */");
    sql(&work).execute_batch("UPDATE reads SET after = 'text'").unwrap();
    define(") /* lax */", ") STRICT");
    let edited = contents(&work);
    work.run(&["check"]).exit(1).says("reads.after");
    work.run(&["check", "--repair"]).exit(1).says("reads.after").notes("peaklog restore");
    assert!(contents(&work) == edited, "a failed repair changed the store");
}

#[test]
fn a_damaged_salt_can_be_given_up() {
    only_on_sqlite!();
    let work = filled(3, 3);
    let damage = "UPDATE salts SET salts = replace(salts, 'input', 'inpot') WHERE event = 2;
                  UPDATE entries SET nonce = zeroblob(32) WHERE position = 2";
    sql(&work).execute_batch(damage).unwrap();
    let report = work.run(&["check"]).exit(1).notes("peaklog forget");
    report.says("the salts of event 1 of the run done").says("entry 2: its digest and salt");
    work.run(&["forget", "--run", "done", "--entry", "2"]).ok();
    work.run(&["check"]).ok();
}

#[test]
fn a_store_that_cannot_be_opened_is_damaged() {
    only_on_sqlite!();
    let work = filled(3, 3);
    let sound = std::fs::read(work.path(STORE)).unwrap();
    for broken in [&sound[..sound.len() / 2], &[7; 9000][..]] {
        work.write(STORE, broken);
        work.run(&["check", "--json"]).exit(1).because("store_damaged").says("peaklog restore");
    }
    Workspace::empty().run(&["check", "--json"]).exit(2).because("no_log");
}

#[test]
fn a_broken_page_of_a_constraints_index_or_a_derived_table_is_rebuilt() {
    only_on_sqlite!();
    let work = filled(3, 3);
    let sound = std::fs::read(work.path(STORE)).unwrap();
    let rows = contents(&work);
    let store = sql(&work);
    let query = "SELECT name, rootpage FROM sqlite_schema
                 WHERE sql IS NULL OR name IN ('tiles', 'digests', 'capsules', 'marks', 'statements')";
    let indexes: Vec<(String, usize)> =
        store.prepare(query).unwrap().query_map([], |row| row.try_into()).unwrap().flatten().collect();
    drop(store);
    assert!(indexes.iter().any(|(name, _)| name == "sqlite_autoindex_events_1"));
    for (name, page) in indexes {
        println!("{name}");
        let mut broken = sound.clone();
        broken[(page - 1) * PAGE..page * PAGE].fill(0);
        work.write(STORE, broken);
        work.run(&["check"]).exit(1).notes("check --repair");
        work.run(&["check", "--repair"]).ok().says("repaired: ");
        assert!(contents(&work) == rows, "the repair gave other rows");
        work.run(&["export", "-o", "log.jsonl", "--runs", "runs", "--force"]).ok();
    }
}
