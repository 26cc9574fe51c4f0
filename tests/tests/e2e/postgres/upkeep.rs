//! Keys, checks, backups and forgetting, where they differ from SQLite's.

use peaklog_tests::Postgres;

use super::{checked, fill, stamp};

#[test]
fn the_database_alone_gives_no_key_and_the_secret_can_be_replaced_or_lost() {
    let Some(server) = Postgres::start() else { return };
    let work = server.workspace();
    work.run(&["init"]).ok();
    let token = work.token("t", "write");
    assert_eq!(
        server.sql("SELECT count(*), sum(position('PRIVATE' IN wrapped)) FROM peaklog.secrets"),
        "1|0"
    );
    work.run(&["store", "attach", "--dir", "second"]).ok();
    work.run(&["serve", "--dir", "second", "--listen", "127.0.0.1:0", "--json"]).because("no_store_key");
    let old = work.read(".peaklog/store.key");
    work.write("second/store.key", format!("\u{feff}{}\r\n", old.trim().to_uppercase()));
    let second = work.serve(&["--dir", "second"]);
    stamp(&second, &token).status(200);

    work.run(&["store", "rekey"]).ok();
    assert!(!work.read(".peaklog/store.key").contains(old.trim()));
    work.run(&["key", "rotate"]).ok();
    assert_eq!(server.sql("SELECT count(*) FROM peaklog.secrets"), "1");
    assert_eq!(stamp(&second, &token).status(503).json()["code"], "no_store_key");
    work.write("second/store.key", work.read(".peaklog/store.key"));
    stamp(&second, &token).status(200);

    work.shell("rm .peaklog/store.key").ok();
    work.run(&["store", "rekey", "--json"]).because("no_store_key");
    work.run(&["store", "rekey", "--lost"]).ok().notes("key recover");
    work.run(&["key", "recover", "--recovery-key", ".peaklog/recovery.pem"]).ok();
    work.run(&["run", "open"]).ok();
    checked(&work, ".peaklog");
}

#[test]
fn damage_is_found_and_repaired_and_a_backup_restores_into_either_store() {
    let Some(server) = Postgres::start() else { return };
    let work = server.workspace();
    work.run(&["init"]).ok();
    fill(&work, ".peaklog");
    let sound = checked(&work, ".peaklog");
    work.run(&["backup", "-o", "copy"]).ok();

    for (damage, table) in [
        ("UPDATE tiles SET hashes = overlay(hashes PLACING 'ab' FROM 40)", "tiles"),
        ("DELETE FROM retry_keys", "retry_keys"),
        ("DELETE FROM marks", "marks"),
        ("DELETE FROM capsules", "capsules"),
        ("UPDATE reads SET path = 'other'", "reads"),
        ("UPDATE reads SET checksum = checksum + 1", "reads: a row does not match its checksum"),
        ("UPDATE runs SET name = 'other' WHERE name = 'done'", "capsules"),
    ] {
        server.sql(&format!("SET search_path = peaklog; {damage}"));
        work.run(&["check"]).exit(1).says(table);
        work.run(&["check", "--repair"]).ok();
        assert_eq!(checked(&work, ".peaklog"), sound, "{damage}");
    }

    let forgotten = work.run(&["forget", "--run", "done"]).ok();
    forgotten.says("still held by PostgreSQL's write-ahead log").says("still held by the backup");
    assert_eq!(server.sql("SELECT count(salts) FROM peaklog.salts"), "0");

    server.sql("UPDATE peaklog.events SET event = overlay(event PLACING 'X' FROM 12) WHERE seq = 2");
    work.run(&["check", "--repair"]).exit(1).says("events");

    work.run(&["restore", "copy", "--dir", "over", "--json"]).because("log_exists");
    work.run_with_env(&["restore", "copy", "--dir", "shared"], &[("PEAKLOG_DATABASE_SCHEMA", "restored")])
        .ok();
    work.shell("! ls over shared/log.sqlite shared/keys/*.pem | grep .").ok();
    work.run(&["restore", "copy", "--dir", "local", "--store", "sqlite"]).ok();
    for dir in ["shared", "local"] {
        assert_eq!(checked(&work, dir), sound);
        work.run(&["prove", "a.txt", "-o", "-", "--dir", dir]).ok();
    }
}
