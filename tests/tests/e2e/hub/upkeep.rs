//! Checking, repairing and backing up a hub.

use peaklog_tests::{Workspace, only_on_sqlite};
use rusqlite::Connection;

use super::{Member, new_hub, size_of};

/// A hub with five heads of each of two members, one of whom is returned.
fn filled_hub() -> (Workspace, Member) {
    let work = new_hub();
    let mut members = ["a", "b"].map(|name| Member::of(&work, name));
    let hub = work.serve(&[]);
    for _ in 0..5 {
        members.iter_mut().for_each(|member| member.advance(&hub));
    }
    hub.process.stop();
    let [member, _] = members;
    (work, member)
}

fn change(work: &Workspace, dir: &str, sql: &str) {
    Connection::open(work.path(dir).join("log.sqlite")).unwrap().execute_batch(sql).unwrap();
}

#[test]
fn check_finds_any_change_to_a_head() {
    only_on_sqlite!();
    let (work, _) = filled_hub();
    work.run(&["check"]).ok();
    work.run(&["backup", "-o", "backup"]).ok();
    let changes = [
        "UPDATE heads SET origin = zeroblob(32) WHERE position = 9",
        "UPDATE heads SET generation = 1 WHERE position = 9",
        "UPDATE heads SET size = -1 WHERE position = 9",
        "UPDATE heads SET root = zeroblob(32) WHERE position = 9",
        "UPDATE heads SET consistency = zeroblob(length(consistency)) WHERE position = 9",
        "UPDATE heads SET consistency = zeroblob(5) WHERE position = 9",
        "DELETE FROM heads WHERE position = 9",
        "INSERT INTO heads SELECT 99, origin, 0, 99, root, consistency FROM heads WHERE position = 9",
    ];
    for (number, sql) in changes.into_iter().enumerate() {
        let dir = format!("copy-{number}");
        work.run(&["restore", "backup", "--dir", &dir]).ok();
        change(&work, &dir, sql);
        let checked = work.run(&["check", "--repair", "--json", "--dir", &dir]).exit(1).json();
        assert_eq!(checked["damage"][0]["remedy"], "restore", "{sql}: {checked}");
    }
}

#[test]
fn a_log_with_stamps_that_is_marked_as_a_hub_is_damaged() {
    only_on_sqlite!();
    let work = Workspace::with_log();
    work.write("a.txt", "text");
    work.run(&["stamp", "a.txt"]).ok();
    change(&work, ".peaklog", "INSERT INTO hub VALUES (0)");
    work.run(&["check"]).exit(1).says("it has stamps or capsules");
}

#[test]
fn a_repaired_or_restored_hub_carries_on() {
    only_on_sqlite!();
    let (work, mut member) = filled_hub();
    change(&work, ".peaklog", "DELETE FROM tiles; DROP INDEX heads_by_size");
    work.run(&["check"]).exit(1);
    work.run(&["check", "--repair"]).ok();
    work.run(&["backup", "-o", "backup"]).ok();
    work.run(&["restore", "backup", "--dir", "restored"]).ok();

    let hub = work.serve(&["--dir", "restored"]);
    member.advance(&hub);
    assert_eq!(size_of(&hub), 12);
    work.run(&["run", "open", "--json", "--dir", "restored"]).exit(2).because("is_hub");
}
