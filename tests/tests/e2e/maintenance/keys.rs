//! `key`

use std::{
    fs,
    os::unix::fs::PermissionsExt,
    process::Command,
    sync::atomic::{AtomicBool, Ordering},
    thread,
};

use peaklog_prover::Receipt;
use peaklog_tests::{Outcome, Workspace, only_on_sqlite, skip};
use serde_json::{Value, json};

use super::{digest, filled, promises::Promises, with};

fn stamp(work: &Workspace, name: &str) {
    work.write(name, name);
    work.run(&["stamp", name]).ok();
}

fn verify(work: &Workspace, path: &str) -> Outcome {
    let origin = with(work, async |log, _| Ok(log.origin().to_string()));
    work.run(&["verify", path, "--no-time", "--origin", &origin, "--json"])
}

/// The files of the keys in force, which must be all that `keys/` holds.
fn key_files(work: &Workspace) -> Vec<String> {
    let list = work.run(&["key", "list", "--json"]).ok().json();
    let in_force = |key: &&Value| key["role"] == "signing" && key["retired"].is_null();
    let files: Vec<String> = list["keys"]
        .as_array()
        .unwrap()
        .iter()
        .filter(in_force)
        .map(|key| key["file"].as_str().unwrap().into())
        .collect();
    assert_eq!(fs::read_dir(work.path(".peaklog/keys")).unwrap().count(), files.len());
    files
}

#[test]
fn a_lost_key_is_replaced_and_what_was_open_can_be_sealed() {
    only_on_sqlite!();
    let work = filled(3, 1);
    stamp(&work, "old");
    work.shell("mv .peaklog/recovery.pem safe.pem; rm -r .peaklog/keys").ok();
    work.run(&["check"]).ok().notes("the log cannot sign");
    for stuck in [&["key", "rotate"][..], &["run", "seal", "going"]] {
        work.run(stuck).exit(4).notes("peaklog key recover");
    }
    work.run(&["key", "recover", "--json"]).exit(2).because("no_recovery_key");

    work.run(&["key", "recover", "--recovery-key", "safe.pem", "--reason", "disk died"]).ok();
    work.run(&["run", "seal", "going"]).ok();
    work.run(&["run", "export", "going", "-o", "going.peak.jsonl"]).ok();
    stamp(&work, "new");
    for path in ["old", "new", "going.peak.jsonl"] {
        verify(&work, path).ok();
    }
    work.run(&["check"]).ok().hides("warning");
    assert!(work.path("safe.pem").exists());
}

#[test]
fn only_the_recovery_key_in_force_recovers() {
    only_on_sqlite!();
    let work = filled(0, 0);
    let recover = |args: &[&str]| work.run(&[&["key", "recover", "--json"], args].concat());
    work.shell("cp .peaklog/recovery.pem first.pem; echo nonsense > junk").ok();
    work.run(&["status"]).notes("recovery key");
    let signing = key_files(&work);
    recover(&["--recovery-key", &signing[0]]).exit(2).because("wrong_recovery_key");
    recover(&["--recovery-key", "junk"]).exit(2).because("malformed");
    recover(&["--new-recovery-key", "first.pem"]).exit(2).because("file_exists");
    assert_eq!(key_files(&work), signing);

    recover(&["--new-recovery-key", "second.pem"]).ok();
    assert!(!work.path(".peaklog/recovery.pem").exists(), "a retired recovery key lingers");
    work.run(&["status"]).hides("recovery key");
    recover(&["--recovery-key", "first.pem"]).exit(2).because("wrong_recovery_key");
    // As Notepad saves it.
    work.write("saved.pem", format!("\u{feff}{}", work.read("second.pem").replace('\n', "\r\n")));
    recover(&["--recovery-key", "saved.pem"]).ok();
    stamp(&work, "a");
    verify(&work, "a").ok();
}

#[test]
fn a_busy_node_follows_rotations_and_refuses_nothing() {
    only_on_sqlite!();
    let work = Workspace::with_log();
    let token = work.token("agent", "write");
    let node = work.serve(&[]);
    let done = AtomicBool::new(false);
    let stamp = || node.post("/v1/stamp", &token, &json!({"digest": digest(0)})).status(200).body;
    let mut promises = Promises::default();
    thread::scope(|scope| {
        scope.spawn(|| {
            while !done.load(Ordering::Relaxed) {
                promises.receipt(&stamp());
            }
        });
        let rotations: Vec<_> = (0..6).map(|_| work.spawn(&["key", "rotate"])).collect();
        let outcomes: Vec<_> = rotations.into_iter().map(|rotation| rotation.finish()).collect();
        done.store(true, Ordering::Relaxed);
        outcomes.into_iter().for_each(|outcome| drop(outcome.ok()));
    });
    promises.receipt(&stamp());
    for Receipt { keys, checkpoint, .. } in &promises.receipts {
        keys.check_checkpoint(&checkpoint.envelope).unwrap();
    }
    assert_eq!(promises.receipts.last().unwrap().keys.changes().len(), 6);
    promises.are_kept(&work);
    assert_eq!(key_files(&work).len(), 1);
}

#[test]
fn stripping_either_signature_fails() {
    only_on_sqlite!();
    let work = Workspace::with_log();
    stamp(&work, "classical");
    for algorithm in ["ml-dsa-44", "ml-dsa-65", "ml-dsa-87"] {
        work.run(&["key", "rotate", "--post-quantum", algorithm]).ok().says(algorithm).notes("it is Ed25519");
        stamp(&work, algorithm);
        verify(&work, algorithm).ok();
        let path = format!("{algorithm}.peak.json");
        let receipt = work.read_json(&path);
        let last_change = format!("/keys/{}", receipt["keys"].as_array().unwrap().len() - 1);
        for envelope in ["/checkpoint/envelope", &last_change] {
            let signatures = format!("{envelope}/signatures");
            let count = receipt.pointer(&signatures).unwrap().as_array().unwrap().len();
            assert!(count >= 2);
            for stripped in 0..count {
                let mut receipt = receipt.clone();
                receipt.pointer_mut(&signatures).unwrap().as_array_mut().unwrap().remove(stripped);
                work.write(&path, receipt.to_string());
                verify(&work, algorithm).exit(1).because("signature_invalid");
            }
        }
    }
    work.run(&["key", "recover", "--new-recovery-key", "new.pem"])
        .ok()
        .says("ml-dsa-87")
        .hides("it is Ed25519");
    assert_eq!(key_files(&work).len(), 2);
    work.run(&["key", "rotate", "--post-quantum", "none"]).ok().hides("ml-dsa");
    assert_eq!(key_files(&work).len(), 1);
    verify(&work, "classical").ok();
    work.run(&["check"]).ok();
}

#[test]
fn key_files_are_private_and_openssl_reads_them() {
    only_on_sqlite!();
    let work = Workspace::with_log();
    work.shell("umask 0; peaklog key recover --new-recovery-key new.pem").ok();
    let file = key_files(&work).remove(0);
    for (path, mode) in [(&*file, 0o600), ("new.pem", 0o600), (".peaklog/keys", 0o700)] {
        assert_eq!(fs::metadata(work.path(path)).unwrap().permissions().mode() & 0o777, mode, "{path}");
    }
    if Command::new("openssl").arg("version").output().is_err() {
        return skip("openssl is not installed");
    }
    let exported = work.run(&["key", "export"]).ok().hides("PRIVATE").stdout;
    assert_eq!(work.shell(&format!("openssl pkey -in {file} -pubout")).ok().stdout, exported);
    work.shell("openssl pkey -in new.pem -noout; peaklog key export | openssl pkey -pubin -noout").ok();
}
