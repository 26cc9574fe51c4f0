//! A log that is an old copy refuses records, and nothing else makes a log refuse them.

use peaklog_tests::{
    Anvil, Node, Outcome, Workspace, only_on_sqlite,
    proxy::{Answer, Proxy},
    wait_until,
};
use serde_json::json;

use super::{digest, sql};

fn run(work: &Workspace, line: &str) -> Outcome {
    work.run(&Vec::from_iter(line.split(' ')))
}

fn stamp(work: &Workspace) -> Outcome {
    run(work, &format!("stamp --digest {} -o receipt.json --force --json", digest(0)))
}

fn post_stamp(node: &Node, token: &str) -> u16 {
    node.post("/v1/stamp", token, &json!({"digest": digest(0)})).status
}

fn wait_for_alarm(node: &Node, code: &str) {
    wait_until(code, || node.get("/v1/health", "").body.contains(code));
}

/// A log with an open run, which was saved as the file `backup` and as the folder `copy`. Afterwards it
/// revoked the token `agent`, which is returned, anchored one more entry, and was moved to `lost`.
fn lost_log(anvil: &Anvil) -> (Workspace, String) {
    let work = Workspace::anchored_on(anvil);
    let token = work.token("agent", "write,read");
    work.token("former", "read");
    work.shell(
        r#"echo 'poll = "20ms"' >> .peaklog/peaklog.toml
        peaklog token revoke former; peaklog run open --id open; peaklog anchor --wait
        echo '{"kind": "note", "input": "x"}' | peaklog run record open
        peaklog backup -o backup; cp -r .peaklog copy
        peaklog token revoke agent; peaklog anchor --wait; mv .peaklog lost"#,
    )
    .ok();
    (work, token)
}

#[test]
fn a_restored_log_refuses_every_kind_of_record_until_it_is_resumed() {
    only_on_sqlite!();
    let anvil = Anvil::start();
    let (work, token) = lost_log(&anvil);
    run(&work, "restore backup").exit(1).says("agent").notes("takes no records").notes("peaklog resume");

    // The refusal is stored, so it needs no chain.
    let work = work.env("ETH_RPC_URL", Workspace::dead_url());
    work.write("event", r#"{"kind": "note"}"#);
    stamp(&work).exit(4).because("log_behind");
    for command in [
        "run open",
        "run record open event",
        "run read open event",
        "run seal open",
        "key rotate",
        "forget --run open",
        "status --max-lag 1d",
    ] {
        run(&work, &format!("{command} --json")).exit(4).because("log_behind");
    }
    assert_eq!(work.shell("ls .peaklog/keys | wc -l").ok().text(), "1");
    run(&work, "status").ok().says("ALARM log_behind");
    run(&work, "check --no-chain").ok().notes("takes no records");

    let node = work.serve(&[]);
    let span = json!({"traceId": "ab".repeat(16), "spanId": "cd".repeat(8), "name": "step",
        "attributes": [{"key": "gen_ai.operation.name", "value": {"stringValue": "chat"}}]});
    let traces = json!({"resourceSpans": [{"scopeSpans": [{"spans": [span]}]}]});
    assert_eq!(post_stamp(&node, &token), 503);
    node.post("/v1/traces", &token, &traces).status(503);
    node.get("/v1/runs/open/events", &token).status(503);
    run(&work, "run show open").ok();
    assert_eq!(node.get("/v1/health", "").status(503).json()["alarms"][0], "log_behind");
    assert!(node.get("/metrics", &token).body.contains(r#"peaklog_alarm{code="log_behind"} 1"#));
    assert_eq!(node.get("/v1/checkpoint", "").status(200).json()["size"], 2);

    let resumed = run(&work, "resume --json").ok().json();
    assert_eq!(resumed["lifted"], json!({"chain": "anvil", "generation": 0, "anchored_size": 3}));
    assert_eq!(resumed["live_tokens"].as_array().unwrap().len(), 1);
    assert_eq!(post_stamp(&node, &token), 200);
    node.post("/v1/traces", &token, &traces).status(200);
    node.get("/v1/runs/open/events", &token).status(200);
    run(&work, "resume").ok().says("was not refusing").says("agent").hides("former");
    drop(node);

    // The keeper's choice outlasts the next start.
    let node = work.env("ETH_RPC_URL", anvil.url());
    let running = node.serve(&[]);
    wait_for_alarm(&running, "log_forked");
    assert_eq!(post_stamp(&running, &token), 200);
}

#[test]
fn a_node_on_a_copied_folder_looks_at_the_chain_before_it_answers() {
    only_on_sqlite!();
    let anvil = Anvil::start();
    let (work, token) = lost_log(&anvil);
    work.shell("mv copy .peaklog").ok();
    // A command that has seen the fork before the node does not hide it from the node.
    run(&work, "status").ok().says("log_forked").hides("log_behind");
    let node = work.serve(&[]);
    wait_for_alarm(&node, "log_forked");
    assert_eq!(post_stamp(&node, &token), 503);
    stamp(&work).exit(4).because("log_behind");

    run(&work, "owner next-generation --broadcast").ok().says("takes records again").says("agent");
    assert_eq!(post_stamp(&node, &token), 200);
}

#[test]
fn a_chain_that_cannot_be_reached_stops_no_record_until_it_is_first_seen() {
    only_on_sqlite!();
    let anvil = Anvil::start();
    let (work, token) = lost_log(&anvil);
    let proxy = Proxy::in_front_of(&anvil);
    proxy.on("*", |_| Answer::Cut);
    let work = work.env("ETH_RPC_URL", proxy.url());
    run(&work, "restore backup").exit(4);
    let node = work.serve(&[]);
    assert_eq!(post_stamp(&node, &token), 200);
    proxy.clear_rules();
    wait_for_alarm(&node, "log_behind");
    assert_eq!(post_stamp(&node, &token), 503);
}

#[test]
fn a_fork_beside_a_running_node_stops_no_record_even_after_a_restart() {
    only_on_sqlite!();
    let anvil = Anvil::start();
    let work = Workspace::anchored_on(&anvil);
    let token = work.token("agent", "write");
    work.shell(r#"echo 'poll = "20ms"' >> .peaklog/peaklog.toml; cp -r .peaklog thief"#).ok();
    let node = work.serve(&["--interval", "1d"]);
    wait_until("the first look", || {
        node.get("/v1/status", &token).json()["chains"][0]["checked_at"].is_u64()
    });
    work.shell("export PEAKLOG_DIR=thief; peaklog run open; peaklog anchor").ok();
    let forks = || sql(&work).query_row("SELECT count(*) FROM forks", [], |row| row.get::<_, u64>(0));
    wait_until("the fork", || forks() == Ok(1));
    assert_eq!(post_stamp(&node, &token), 200);
    drop(node);

    let node = work.serve(&[]);
    run(&work, "anchor --json").exit(1).because("log_forked");
    assert_eq!(post_stamp(&node, &token), 200);
}

#[test]
fn a_backup_from_before_the_last_generation_is_behind_that_one() {
    let anvil = Anvil::start();
    let work = Workspace::anchored_on(&anvil);
    work.shell(
        "peaklog backup -o backup; peaklog owner next-generation --broadcast
        peaklog run open; peaklog anchor --wait; mv .peaklog lost",
    )
    .ok();
    run(&work, "restore backup --json").exit(1).because("log_behind");
    run(&work, "status").ok().says("generation 1");
    stamp(&work).exit(4).because("log_behind");
}

#[test]
fn an_old_copy_is_not_anchored_on_its_other_chain() {
    let first = Anvil::start();
    let second = Anvil::with(&["--chain-id", "777"]);
    let work = Workspace::anchored_on(&first).without_env("ETH_RPC_URL");
    work.write(".peaklog/anvil.rpc", first.url());
    let key = "0xac0974bec39a17e36ba4a6b4d238ff944bacb478cbed5efcae784d7bf4f2ff80";
    let work = work.env("PEAKLOG_PRIVATE_KEY", key);
    work.shell(&format!(
        "peaklog deploy --broadcast --chain second --finality latest --rpc-url {}
        peaklog run open; peaklog backup -o backup; peaklog run open; peaklog anchor --chain anvil
        mv .peaklog lost",
        second.url()
    ))
    .ok();
    run(&work, "restore backup").exit(1);
    run(&work, "anchor --chain second --json").exit(4).says("log_behind");
    run(&work, "resume").ok();
    run(&work, "anchor --chain second").ok();
}
