//! Faults of nodes, connections and the database, one after another, while clients keep writing.

use std::{collections::BTreeMap, env, thread, time::Duration};

use alloy::primitives::keccak256;
use fastrand::Rng;
use jiff::Timestamp;
use peaklog_prover::Release;
use peaklog_tests::{Anvil, Postgres, needs, wait_for, wait_until};
use serde_json::json;

use super::{load::Load, proxy::Cut, rig::Cluster};
use crate::audit::proven_sizes;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Fault {
    KillNode,
    KillAnchorer,
    PauseAnchorer,
    CutBeforeCommit,
    CutAfterCommit,
    FailOver,
}

/// How many of each are among a hundred. The slow kinds are few.
const MIX: [(Fault, usize); 6] = [
    (Fault::KillNode, 20),
    (Fault::KillAnchorer, 8),
    (Fault::PauseAnchorer, 8),
    (Fault::CutBeforeCommit, 28),
    (Fault::CutAfterCommit, 33),
    (Fault::FailOver, 3),
];
const RECORDING_CLIENTS: usize = 3;

/// The worst that one kind of fault has caused.
#[derive(Default)]
struct Worst {
    count: usize,
    wait: Duration,
    takeover: Duration,
}

fn variable(name: &str, default: &str) -> String {
    env::var(name).unwrap_or_else(|_| default.into())
}

/// Causes a fault and undoes it. Returns how long a takeover took, if there was one.
fn cause(fault: Fault, cluster: &mut Cluster, load: &Load, rng: &mut Rng) -> Option<Duration> {
    let mut takeover = None;
    match fault {
        Fault::KillNode | Fault::KillAnchorer => {
            let others = if fault == Fault::KillNode { rng.usize(1..3) } else { 0 };
            let node = (cluster.anchorer().0 + others) % 3;
            takeover = cluster.silence(node, "KILL");
            cluster.restart(node);
        }
        Fault::PauseAnchorer => {
            let (node, _) = cluster.anchorer();
            takeover = cluster.silence(node, "STOP");
            // Its successor gets anywhere between no and a few steps.
            thread::sleep(Duration::from_millis(rng.u64(..600)));
            cluster.nodes[node].process.signal("CONT");
        }
        Fault::CutBeforeCommit => cluster.cut(Cut::BeforeCommit),
        Fault::CutAfterCommit => cluster.cut(Cut::AfterCommit),
        Fault::FailOver => cluster.fail_over(),
    }
    load.use_nodes(cluster.urls());
    takeover
}

fn cause_all(cluster: &mut Cluster, load: &Load) {
    let count: usize = variable("PEAKLOG_FAULTS", "100").parse().unwrap();
    let mut rng = Rng::with_seed(variable("PEAKLOG_SEED", "1").parse().unwrap());
    let mut hundred: Vec<Fault> = MIX.into_iter().flat_map(|(fault, count)| vec![fault; count]).collect();
    let mut worst = BTreeMap::<Fault, Worst>::new();
    for number in 0..count {
        if number % hundred.len() == 0 {
            rng.shuffle(&mut hundred);
        }
        let fault = hundred[number % hundred.len()];
        let takeover = cause(fault, cluster, load, &mut rng);
        let wait = load.wait_for_every_client();
        let worst = worst.entry(fault).or_default();
        worst.count += 1;
        worst.wait = worst.wait.max(wait);
        worst.takeover = worst.takeover.max(takeover.unwrap_or_default());
    }
    for (fault, Worst { count, wait, takeover }) in worst {
        println!(
            "= {count} x {fault:?}: a client waited at most {wait:.2?}, a takeover took at most {takeover:.2?}"
        );
    }
}

fn transactions_mined(anvil: &Anvil) -> usize {
    let count = anvil.rpc("eth_getTransactionCount", json!([Anvil::ACCOUNT, "latest"]));
    usize::from_str_radix(&count.as_str().unwrap()[2..], 16).unwrap()
}

/// Waits until the nodes have anchored every entry by themselves, and nothing is pending. Returns the log's size.
fn wait_until_anchored(cluster: &Cluster) -> u64 {
    wait_for("an anchor over every entry", || {
        let status = cluster.nodes[0].get("/v1/status", &cluster.token).status(200).json();
        let chain = &status["chains"][0];
        let is_settled = chain["final_size"] == status["size"] && chain["pending"] == json!([]);
        (is_settled && status["healthy"] == true).then(|| status["size"].as_u64().unwrap())
    })
}

/// Fails over to a replica that lacks the latest commits. No node may record in it, or sign for it.
fn assert_a_stale_replica_is_refused(cluster: &mut Cluster) {
    let mut stale = cluster.primary.standby("stale");
    stale.set("synchronous_standby_names", "");
    stale.kill();
    let stamp = json!({"digest": "ab".repeat(32)});
    for node in &cluster.nodes {
        node.post("/v1/stamp", &cluster.token, &stamp).status(200);
    }
    cluster.primary.kill();
    stale.restart();
    stale.promote();
    cluster.proxies[0].lead_to(Some(stale.port));

    let entries = stale.sql("SELECT count(*) FROM peaklog.entries");
    for node in &cluster.nodes {
        wait_until("a refusal", || {
            node.post("/v1/stamp", &cluster.token, &stamp).status(503).json()["code"] == "store_went_back"
        });
        node.get("/v1/checkpoint", "").status(503);
        node.get("/v1/health", "").status(503);
    }
    // A node remembers this when it starts again.
    cluster.nodes.pop();
    cluster.machines[2]
        .run(&["serve", "--listen", "127.0.0.1:0", "--json"])
        .exit(4)
        .because("store_went_back");
    assert_eq!(stale.sql("SELECT count(*) FROM peaklog.entries"), entries);

    // The standby has all that was acknowledged, and with it the nodes recover by themselves.
    stale.kill();
    cluster.standby.set("synchronous_standby_names", "");
    cluster.standby.promote();
    for node in &cluster.nodes {
        wait_until("a record", || node.post("/v1/stamp", &cluster.token, &stamp).status == 200);
    }
}

#[test]
fn no_fault_loses_a_record_or_forks_the_log() {
    needs!("faketime");
    let Some(primary) = Postgres::start() else { return };
    let began = Timestamp::now();
    let mut cluster = Cluster::start(primary, &variable("PEAKLOG_LEASE", "1s"));
    let date = cluster.machines[0].shell("date +%s").ok().text();
    assert!(date.parse::<i64>().unwrap() > began.as_second() + 86_400, "the clocks are not skewed");
    let admin_transactions = transactions_mined(&cluster.anvil);

    let load = Load::new(cluster.urls(), &cluster.token, RECORDING_CLIENTS);
    load.during(|| cause_all(&mut cluster, &load));
    let mut promises = load.promises.into_inner().unwrap();
    let size = wait_until_anchored(&cluster);
    promises.assert_one_history(&cluster.nodes[1], &cluster.token);

    let auditor = cluster.nodes[2].client(&cluster.token).env("ETH_RPC_URL", cluster.anvil.url());
    auditor.run(&["export", "-o", "log.jsonl", "--runs", "runs"]).ok();
    promises.assert_all_stored(&auditor);
    promises.assert_true_times(&auditor, &(began..=Timestamp::now()));
    let anchors = proven_sizes(&auditor.run(&["audit", "log.jsonl", "--runs", "runs", "--json"]).ok());
    assert_eq!(anchors.iter().max(), Some(&size));
    cluster.keeper.run(&["check"]).ok();

    // A transaction that was doubled would have reverted, and one that was stranded would still be in the pool.
    let topic = keccak256("Anchored(bytes32,uint64,bytes32)");
    let filter = json!([{"fromBlock": "0x0", "address": Release::current().address, "topics": [topic]}]);
    let anchored = cluster.anvil.rpc("eth_getLogs", filter).as_array().unwrap().len();
    assert_eq!(transactions_mined(&cluster.anvil) - admin_transactions, anchored);
    assert_eq!(cluster.anvil.rpc("txpool_status", json!([])), json!({"pending": "0x0", "queued": "0x0"}));
    assert_eq!(anchors.len(), anchored);

    let events: usize = promises.runs.values().map(BTreeMap::len).sum();
    println!(
        "= {events} events ({} found stored on a retry), {} stamps, {} checkpoints, {anchored} anchors, {} epochs",
        promises.repeated,
        promises.receipts.len(),
        promises.checkpoints.len(),
        cluster.anchorer().1
    );
    assert_a_stale_replica_is_refused(&mut cluster);
}
