//! How the binary behaves in a shell, and the demo that shows it.

use peaklog_tests::{Running, Workspace, binary, root};

#[test]
fn the_demo_takes_any_file_and_leaves_it_alone() {
    let work = Workspace::empty().env("PEAKLOG_BIN", binary()).env("PEAKLOG_NODE", Workspace::dead_url());
    work.write("my 'file'.txt", "X marks the spot");
    let demo = |file| Running::start(work.program(root().join("script/demo")).arg(file), b"").finish();
    demo("my 'file'.txt")
        .ok()
        .says("proven: my 'file'.txt")
        .says("the same as above")
        .says("digest_mismatch");
    assert_eq!(work.shell("ls -A; cat my*").ok().stdout, "my 'file'.txt\nX marks the spot");
    demo("missing").exit(2).notes("expected one readable file");
}

#[test]
fn a_usage_error_exits_2_with_one_json_document() {
    let work = Workspace::empty();
    let key = ["verify", "a", "--key", "0x1234"];
    for args in [
        &[][..],
        &["nonsense"],
        &["verify"],
        &["stamp", "--kind", "md5", "a"],
        &["verify", "a", "--block-hash", "1"],
        &key,
    ] {
        work.run(args).exit(2);
        work.run(&[args, &["--json"]].concat()).exit(2).because("usage");
    }
    work.run(&["--help"]).ok().says("Exit codes");
    work.shell("peaklog completions bash >script; . ./script; complete -p peaklog").ok().says("_peaklog");
}

#[test]
fn a_closed_pipe_keeps_the_verdict_and_a_full_disk_is_a_failure() {
    let work = Workspace::with_log();
    work.write("a", "a");
    work.run(&["stamp", "a"]).ok();
    for (args, exit) in [
        (&["verify", "a"][..], 3),
        (&["completions", "zsh"], 0),
        (&["--help"], 0),
        (&["prove", "a", "-o", "-"], 0),
    ] {
        let writer = std::io::pipe().unwrap().1;
        let mut command = work.program(binary());
        let status = command.args(args).stdout(writer.try_clone().unwrap()).stderr(writer).status();
        assert_eq!(status.unwrap().code(), Some(exit), "{args:?}");
    }
    if cfg!(target_os = "linux") {
        work.shell("peaklog token create ci --scope write >/dev/full").exit(4).notes("stdout");
        work.shell("peaklog stamp - <a >/dev/full").exit(4);
    }
}

#[test]
fn names_cannot_drive_the_terminal() {
    let work = Workspace::empty();
    let name = "a\u{1b}[2J\u{9b}\u{202e}\nproven: b";
    work.run(&["init", "--name", name]).ok();
    work.write(name, "a");
    for command in ["stamp", "verify", "info", "upgrade", "calldata", "completions"] {
        for flags in [&[][..], &["--json"]] {
            let outcome = work.run(&[&[command, name], flags].concat());
            let outcome = outcome.hides("\u{1b}").hides("\u{9b}").hides("\u{202e}");
            assert!(!outcome.stdout.contains("\nproven"), "{outcome}");
        }
    }
    assert_eq!(work.run(&["verify", "--json", name]).json()["path"], name);
}
