//! Folders as they really are: with files gone, with the system's own files, busy or read-only.

use std::{
    fs,
    io::Write,
    sync::atomic::{AtomicBool, Ordering},
    thread,
};

use peaklog_tests::{Outcome, Workspace};

use super::{origin, size};

const APPLE_DOUBLE: &[u8] = b"\x00\x05\x16\x07\x00\x02\x00\x00Mac OS X        ";

fn verify_folder(work: &Workspace, origin: &str) -> Outcome {
    work.run(&["verify", "-r", "data", "--no-time", "--origin", origin])
}

#[test]
fn receipts_whose_files_are_gone_fail_a_folder() {
    let work = Workspace::with_log();
    work.shell("mkdir data; echo a >data/a; echo b >data/b; peaklog stamp -r data").ok();
    let origin = origin(&work, "data/a");
    work.shell("echo edited >data/a; peaklog stamp --force data/a").ok();
    verify_folder(&work, &origin).ok().says("3 in all: 2 good, 1 with only a digest checked");

    work.shell("rm data/a data/b; mkdir data/b").ok();
    verify_folder(&work, &origin).exit(2).notes("data/a is missing").notes("data/b is missing").hides("good");
    work.run(&["verify", "--json", "-r", "data"]).exit(2).because("no_file");
    work.run(&["verify", "data/b.peak.json", "--no-time", "--origin", &origin]).ok().says("any file");
}

#[test]
fn system_files_are_passed_over_aloud() {
    let work = Workspace::with_log();
    work.write("data/a", "a");
    for name in ["._a", "._a.peak.json", "._run.peak.jsonl", "__MACOSX/._a", "__MACOSX/._a.peak.json"] {
        work.write(format!("data/{name}"), APPLE_DOUBLE);
    }
    for name in [".DS_Store", "Thumbs.db", "Desktop.ini", "a:Zone.Identifier", ".fseventsd/0001"] {
        work.write(format!("data/{name}"), "the system's");
    }
    let told = "passed over 10 system files: data/.DS_Store";
    work.run(&["stamp", "-r", "data"]).ok().notes(told);
    assert_eq!(size(&work), 2);
    work.run(&["upgrade", "--json", "-r", "data"]).exit(3).because("not_anchored").notes(told);
    verify_folder(&work, &origin(&work, "data/a")).ok().notes(told);
}

#[test]
fn a_system_files_name_hides_no_stamped_file_or_receipt() {
    for name in ["Thumbs.db", "._a", "__MACOSX/._a", ".Trashes/a", ".peaklog-tmp1"] {
        let work = Workspace::with_log();
        let path = format!("data/{name}");
        work.write(&path, APPLE_DOUBLE);
        work.run(&["stamp", &path]).ok();
        let origin = origin(&work, &path);
        verify_folder(&work, &origin).ok().says(name).hides("passed over");

        work.write(&path, [APPLE_DOUBLE, b"edited"].concat());
        verify_folder(&work, &origin).exit(1).says("digest_mismatch");
        fs::remove_file(work.path(&path)).unwrap();
        verify_folder(&work, &origin).exit(2).notes("is missing");
    }
}

#[test]
fn a_file_that_keeps_changing_is_not_stamped() {
    let work = Workspace::with_log();
    work.write("busy", "1\n".repeat(50_000));
    let mut file = fs::File::options().append(true).open(work.path("busy")).unwrap();
    let stop = AtomicBool::new(false);
    let ways = [["--kind", "blake3"], ["--kind", "sha256"], ["--kind", "keccak256"], ["--lines", "--"]];
    let outcomes = thread::scope(|scope| {
        scope.spawn(|| {
            while !stop.load(Ordering::Relaxed) {
                file.write_all(b"1\n").unwrap();
                thread::sleep(std::time::Duration::from_micros(200));
            }
        });
        // On a loaded machine the writer may not run during one reading, which then rightly succeeds.
        let outcomes = ways.map(|[flag, value]| {
            let attempts = (0..5).map(|_| {
                let _ = fs::remove_file(work.path("busy.peak.json"));
                work.run(&["stamp", "--json", flag, value, "busy"])
            });
            attempts.into_iter().find(|outcome| outcome.code != Some(0))
        });
        stop.store(true, Ordering::Relaxed);
        outcomes
    });
    for outcome in outcomes {
        outcome.expect("it was stamped every time").exit(4).because("file_changed");
    }
    assert!(!work.path("busy.peak.json").exists());
}

#[test]
fn nothing_is_logged_for_a_receipt_that_cannot_be_written() {
    let work = Workspace::with_log();
    let longest = "n".repeat(255 - ".peak.json".len());
    let too_long = "n".repeat(248);
    for name in [&longest, &too_long, "taken", "taken.peak.json/inside"] {
        work.write(name, name);
    }
    work.run(&["stamp", &longest]).ok();
    work.write(&longest, "edited");
    // Nobody can create a file in /proc, not even root.
    let read_only = cfg!(target_os = "linux").then_some("/proc/version");
    for name in [&*longest, &too_long, "taken"].into_iter().chain(read_only) {
        work.run(&["stamp", "--force", name]).exit(2).notes("is not stamped").notes("-o");
    }
    assert_eq!(size(&work), 2);
}
