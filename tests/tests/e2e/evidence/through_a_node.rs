//! A node does what a folder does, for those whose token allows it.

use std::{collections::BTreeSet, thread};

use peaklog_tests::{Anvil, Workspace};

use super::size;

#[test]
fn a_folder_and_a_node_answer_in_the_same_words() {
    let local = Workspace::with_log();
    let served = Workspace::with_log();
    let node = served.serve(&[]);
    let remote = node.client(&served.token("ci", "write,read"));
    let script = "
        set +e; exec 2>&1; echo a >a; echo b >b; echo c >c; echo '{\"row\":1}' >rows
        for command in 'stamp a b' 'stamp a' 'stamp --lines rows' 'prove rows --line 1' 'prove c' 'upgrade a' \
            'prove b -o again.peak.json' 'verify again.peak.json' 'prove --run none --seq 0' 'stamp --json c'; do
            peaklog $command; echo \"exit $?\"
        done";
    let said = local.shell(script).ok().says("entry 3").says("exit 2").says("exit 3").stdout;
    assert_eq!(remote.shell(script).ok().stdout, said);
    remote.run(&["token", "list", "--json", "--node", &node.url]).exit(2).because("needs_folder");
    remote.run(&["token", "list", "--json"]).exit(2).because("needs_folder");
    remote.run(&["stamp", "--json", "a", "--dir", "elsewhere"]).exit(2).because("no_log");
}

#[test]
fn a_token_does_what_its_scope_allows_until_it_is_revoked() {
    let work = Workspace::with_log();
    let node = work.serve(&[]);
    let [write, read, audit] = ["write", "read", "audit"].map(|scope| work.token(scope, scope));
    work.write("a", "a");
    let run = |token: &str, args: &[&str]| {
        work.run_with_env(&[args, &["--node", &node.url]].concat(), &[("PEAKLOG_TOKEN", token)])
    };
    run("", &["stamp", "a"]).exit(2).notes("token");
    for token in ["peaklog_guess", &read, &audit] {
        run(token, &["stamp", "a"]).exit(2).notes("token").hides(token);
    }
    assert_eq!(size(&work), 1);
    run(&write, &["stamp", "a"]).ok();
    run(&write, &["prove", "a", "-o", "-"]).notes("--scope read");
    run(&write, &["export", "-o", "-"]).notes("--scope audit");
    for (token, prove) in [(&write, 2), (&read, 0), (&audit, 2)] {
        run(token, &["prove", "a", "-o", "-"]).exit(prove);
        run(token, &["upgrade", "a"]).exit(3);
    }
    work.run(&["token", "revoke", "write"]).ok();
    run(&write, &["upgrade", "a"]).exit(2).notes("token");
    work.run(&["token", "list"]).ok().says("audit").hides(&read);
    work.shell(&format!("grep -rqF {} .peaklog", &read["peaklog_".len()..])).exit(1);
}

#[test]
fn eight_processes_beside_a_node_leave_one_history() {
    let anvil = Anvil::start();
    let work = Workspace::anchored_on(&anvil);
    let token = work.token("ci", "write");
    let node = work.serve(&[]);
    let work = work.env("PEAKLOG_TOKEN", token);
    thread::scope(|scope| {
        for writer in 0..10 {
            let work = &work;
            let node = &node;
            scope.spawn(move || {
                let place = if writer < 8 { ["--dir", ".peaklog"] } else { ["--node", &node.url] };
                for name in (0..5).map(|round| format!("files/{writer}-{round}")) {
                    work.write(&name, &name);
                    work.run(&["stamp", &name, place[0], place[1]]).ok();
                }
            });
        }
    });
    work.run(&["upgrade", "--wait", "-r", "files", "--node", &node.url]).ok();
    let report = work.run(&["verify", "--json", "-r", "files"]).ok().json();
    let indexes =
        report["results"].as_array().unwrap().iter().map(|result| result["index"].as_u64().unwrap());
    assert_eq!(indexes.collect::<BTreeSet<_>>(), (1..=50).collect());
    work.run(&["check"]).ok();

    work.run_with_input(&["stamp", "--wait", "-", "-o", "late.peak.json"], "late")
        .ok()
        .says("anchored on Anvil");
    work.run_with_input(&["verify", "-", "--receipt", "late.peak.json"], "late").ok().says("proven: stdin");
}
