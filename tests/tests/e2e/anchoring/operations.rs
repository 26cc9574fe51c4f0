//! Status, health, metrics and logs.

use peaklog_node::{Anchorers, Log, anchoring::ChainAccess};
use peaklog_tests::{Anvil, Workspace, only_on_sqlite, proxy::Answer, wait_for};
use serde_json::Value;

use super::rig::{Rig, SEND, configure, swallow};

#[test]
fn a_program_anchors_with_what_the_folder_says() {
    let anvil = Anvil::start();
    let work = Workspace::anchored_on(&anvil);
    work.write("a", "a");
    work.run(&["stamp", "a"]).ok();
    let open = || Log::open(work.path(".peaklog")).unwrap();
    let runtime = tokio::runtime::Runtime::new().unwrap();
    let anchoring = runtime.spawn(Anchorers::from_settings(open()).unwrap().run());
    wait_for("the anchor", || {
        let status = work.run(&["status", "--json"]).json();
        (status["chains"][0]["final_size"] == 2).then_some(())
    });
    anchoring.abort();

    work.write(".peaklog/anvil.rpc", "ws://127.0.0.1:1");
    let refused = Anchorers::from_settings(open()).err().expect("a bad URL is an error at the start");
    assert_eq!(refused.code, "bad_rpc_url");
}

#[test]
fn max_lag_notices_that_nobody_anchors() {
    let anvil = Anvil::start();
    let work = Workspace::anchored_on(&anvil);
    work.run(&["status", "--max-lag", "1ms"]).ok().notes("recovery key");
    work.write("a", "a");
    work.run(&["stamp", "a"]).ok();
    work.run(&["status", "--max-lag", "1h"]).ok().says("1 entry waiting");
    let late = wait_for("a lag", || {
        Some(work.run(&["status", "--max-lag", "1ms", "--json"])).filter(|run| run.code != Some(0))
    });
    assert_eq!(late.exit(3).because("lag").json()["chains"][0]["waiting_entries"], 1);
    work.run(&["anchor"]).ok();
    work.run(&["status", "--max-lag", "1ms"]).ok();
    Workspace::with_log().run(&["status", "--max-lag", "1h", "--json"]).exit(2).because("no_chain");
}

#[test]
fn status_health_and_metrics_tell_of_lag_and_pending_attempts() {
    let rig = Rig::new(&[("max_lag", "1ms")]);
    rig.proxy.on(SEND, swallow);
    rig.stamp();
    let node = rig.work.serve(&["--log-format", "json"]);
    rig.wait_sent(1);
    rig.alarm(&node, "lag");
    let through_node = node.client(&rig.token).run(&["status"]).ok().says("ALARM").says("1 attempt");
    assert!(through_node.stdout.contains("which buys about"));
    node.get("/v1/status", "").status(401);
    node.get("/metrics", "").status(401);
    let has = |lines: &[&str]| {
        let page = node.get("/metrics", &rig.token).status(200).body;
        lines
            .iter()
            .for_each(|line| assert!(page.lines().any(|shown| shown == *line), "no {line} in\n{page}"));
    };
    has(&[
        "peaklog_entries_total 2",
        "peaklog_healthy 0",
        r#"peaklog_pending_attempts{chain="anvil"} 1.0"#,
        r#"peaklog_alarm{chain="anvil",code="lag"} 1.0"#,
    ]);
    rig.proxy.clear_rules();
    rig.finalize(&node);
    has(&[
        "peaklog_healthy 1",
        r#"peaklog_final_size{chain="anvil"} 2.0"#,
        r#"peaklog_lag_seconds{chain="anvil"} 0.0"#,
    ]);

    let stderr = node.process.stop().ok().stderr;
    let lines: Vec<Value> = stderr.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert!(
        lines
            .iter()
            .any(|line| line["message"] == "final" && line["size"] == 2 && line["span"]["chain"] == "anvil")
    );
}

#[test]
fn a_bad_setting_is_named_and_does_not_stop_a_running_node() {
    let rig = Rig::new(&[]);
    let mut node = rig.serve();
    node.process.wait_for_line("anchoring");
    let good = rig.work.read(".peaklog/peaklog.toml");
    let cases = [
        ("max_fee", "50 dollars", "needs its unit"),
        ("interval", "0s", "above zero"),
        ("max_waiting", "0", "at least 1"),
        ("rpc_url", "https://rpc.example/secret", "unknown field `rpc_url`"),
    ];
    for (key, value, cause) in cases {
        rig.work.write(".peaklog/peaklog.toml", &good);
        configure(&rig.work, "anvil", &[(key, value)]);
        rig.work.run(&["anchor", "--json"]).exit(2).because("bad_settings").notes(cause).hides("secret");
    }
    node.process.wait_for_line("keeping the last good settings");
    assert!(node.get("/v1/health", "").status(503).body.contains("bad_settings"));
    rig.work.write(".peaklog/peaklog.toml", &good);
    rig.stamp();
    rig.ends_provable(node);
}

#[test]
fn agreement_tells_a_wrong_store_from_a_silent_chain() {
    only_on_sqlite!();
    let rig = Rig::new(&[]);
    rig.stamp();
    rig.ends_provable(rig.serve());
    let runtime = tokio::runtime::Runtime::new().unwrap();
    let log = Log::open(rig.work.path(".peaklog")).unwrap();
    let outcome = || {
        runtime
            .block_on(ChainAccess::default().agreement(&log))
            .unwrap()
            .remove(0)
            .outcome
            .map_err(|error| error.code)
    };
    assert_eq!(outcome(), Ok(1));

    let store = rusqlite::Connection::open(rig.work.path(".peaklog/log.sqlite")).unwrap();
    store.execute("UPDATE anchors SET time = time - 1", []).unwrap();
    assert_eq!(outcome(), Err("anchor_mismatch".into()));
    rig.proxy.on("eth_call", |_| Answer::Cut);
    assert_eq!(outcome(), Err("chain_unreachable".into()));
}
