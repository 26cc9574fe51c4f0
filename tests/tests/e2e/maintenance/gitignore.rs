//! No secret of a log is staged by `git add -A`.

use peaklog_tests::{Workspace, only_on_sqlite};

fn staged_after(script: &str) -> String {
    let script = format!("git init -q; ({script}) >/dev/null; git add -A; git ls-files");
    Workspace::empty().shell(&script).ok().stdout
}

#[test]
fn a_folder_that_was_empty_is_ignored_whole() {
    only_on_sqlite!();
    assert_eq!(staged_after("mkdir log; peaklog init --dir log"), "");
    let restore = "peaklog init; peaklog backup -o ../backup; mkdir log; peaklog restore ../backup --dir log";
    assert_eq!(staged_after(restore), "");
}

#[test]
fn in_a_folder_with_other_files_only_the_secrets_are_ignored() {
    let script = "touch code.rs built; printf built > .gitignore; peaklog init --dir .; touch base.rpc";
    assert_eq!(staged_after(script), ".gitignore\ncode.rs\n");
}

#[test]
fn a_folder_that_lacks_the_file_gets_it_with_its_next_keys() {
    let script = "peaklog init; rm .peaklog/.gitignore; peaklog key rotate";
    assert_eq!(staged_after(script), ".peaklog/.gitignore\n");
}

#[test]
fn backups_and_recovery_keys_that_are_written_into_a_project_are_ignored() {
    let script = "mkdir sub; touch 'sub/b1 x' sub/.peaklog-tmpKilled
        peaklog init --hub --recovery-key first.pem
        peaklog tenant create a --recovery-key sub/a.pem
        peaklog backup -o 'sub/b[1] *'
        peaklog key recover --recovery-key first.pem --new-recovery-key '#second.pem'";
    assert_eq!(staged_after(script), "sub/b1 x\n");
}

#[test]
fn a_backup_that_git_tracks_already_gets_a_warning() {
    let work = Workspace::with_log();
    work.shell("peaklog backup -o backup; git init -q; git add backup").ok();
    work.run(&["backup", "-o", "backup", "--force"]).ok().notes("git may commit it");
}
