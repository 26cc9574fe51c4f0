//! A tenant's records get their time through the hub, whether or not it is still in use.

use std::fs;

use peaklog_tests::{Anvil, Node, only_on_sqlite, skip, wait_for, wait_until};
use serde_json::{Value, json};

use super::{Tenant, one_span};
use crate::hub::{anchored_hub, new_hub};

const TRACE: &str = "0af7651916cd43dd8448eb211c80319c";

/// The time in the via of a tenant's first record, if it has one.
fn time_of_first(tenant: &Tenant, node: &Node) -> Option<u64> {
    tenant.get(node, "/v1/receipts/1").status(200).json()["via"][0]["anchor"]["time"].as_u64()
}

#[test]
fn a_file_is_proven_through_the_hub_and_again_after_its_log_is_taken_away() {
    let anvil = Anvil::start();
    let work = anchored_hub(&anvil);
    let tenant = Tenant::of(&work, "a");
    let node = work.serve(&["--interval", "1s"]);
    let client = tenant.client(&node).env("ETH_RPC_URL", anvil.url());
    client.write("a.txt", "hosted");
    client.run(&["stamp", "a.txt", "--wait"]).ok();
    client.run(&["verify", "a.txt", "--origin", &tenant.origin]).ok().says("proven");
    assert_eq!(client.read_json("a.txt.peak.json")["via"].as_array().unwrap().len(), 1);
    tenant.get(&node, "/v1/health").status(200);

    client.run(&["run", "open", "--id", "last"]).ok();
    work.run(&["tenant", "disable", "a"]).ok();
    tenant.wait_for_head(&node, 3);
    let token = ["token", "create", "a", "--scope", "member", "--origin", &tenant.origin];
    let token = work.run(&token).ok().text();
    let away = client.without_env("PEAKLOG_NODE").env("PEAKLOG_HUB_TOKEN", token);
    work.run(&["store", "move", "--to", "sqlite", "--dir", &tenant.dir]).ok();
    fs::rename(work.path(&tenant.dir), away.path(".peaklog")).unwrap();
    away.run(&["check"]).ok();
    away.run(&["join", &node.url]).ok();
    let own_node = away.serve(&[]);
    own_node.get("/v1/runs/last", &tenant.token).status(200);
    away.write("b.txt", "on its own");
    away.run(&["stamp", "b.txt", "--wait"]).ok();
    away.run(&["verify", "a.txt", "b.txt", "--origin", &tenant.origin]).ok();
    assert_eq!(away.read_json("b.txt.peak.json")["via"][0]["generation"], 0);
    node.get("/v1/health", "").status(200);
    work.run(&["check"]).ok();
}

#[test]
fn the_runs_of_an_idle_tenant_end_and_get_anchored() {
    let anvil = Anvil::start();
    let work = anchored_hub(&anvil);
    let tenant = Tenant::of(&work, "a");
    // Both fall due well after the node has closed the log.
    let settings = format!("{}/peaklog.toml", tenant.dir);
    work.write(
        &settings,
        work.read(&settings) + "[runs]\nabandon_after = \"8s\"\nseal_trace_after = \"6s\"\n",
    );
    let node = work.serve(&["--interval", "1s"]);
    tenant.post(&node, "/v1/runs", &json!({"id": "left"})).status(200);
    tenant.post(&node, "/v1/traces", &one_span(TRACE)).status(200);

    // The genesis, two capsules that open the runs, one over the span, and two that end the runs.
    tenant.wait_for_head(&node, 6);
    assert_eq!(tenant.get(&node, "/v1/runs/left").json()["state"], "abandoned");
    assert_eq!(tenant.get(&node, &format!("/v1/runs/{TRACE}")).json()["state"], "sealed");
    wait_until("the via", || tenant.get(&node, "/v1/receipts/5").json()["via"].is_array());
}

#[test]
fn what_was_recorded_in_the_folder_or_before_a_crash_is_anchored_with_no_request() {
    let anvil = Anvil::start();
    let work = anchored_hub(&anvil);
    let tenant = Tenant::of(&work, "a");
    work.write("a.txt", "before the node");
    work.run(&["stamp", "a.txt", "--dir", &tenant.dir]).ok();
    let settings = format!("{}/peaklog.toml", tenant.dir);
    work.write(&settings, work.read(&settings) + "[archive]\nto = \"../../../archive\"\ninterval = \"1s\"\n");
    fs::create_dir(work.path("archive")).unwrap();
    let node = work.serve(&["--interval", "1s"]);
    let has_via = |file: &str| {
        work.run(&["upgrade", file, "--dir", &tenant.dir]);
        work.read_json(format!("{file}.peak.json"))["via"].is_array()
    };
    tenant.wait_for_head(&node, 2);
    wait_until("the first via", || has_via("a.txt"));

    work.write("b.txt", "beside the node");
    work.run(&["stamp", "b.txt", "--dir", &tenant.dir]).ok();
    tenant.wait_for_head(&node, 3);
    wait_until("the second via", || has_via("b.txt"));
    wait_until("the tenant's archive", || {
        let audit = work.run(&["audit", "--archive", "archive", "--json"]).stdout.parse::<Value>().unwrap();
        audit["size"] == 3
    });
}

#[test]
fn a_reorg_reaches_a_tenant_that_had_nothing_left_to_wait_for() {
    let anvil = Anvil::start();
    let work = anchored_hub(&anvil);
    let tenant = Tenant::of(&work, "a");
    let node = work.serve(&["--interval", "1s"]);
    let before = anvil.rpc("evm_snapshot", json!([]));
    tenant.stamp(&node);
    wait_until("the evidence", || {
        tenant.get(&node, "/v1/receipts/1").json()["via"][0]["anchor"]["evidence"].is_object()
    });
    let undone = time_of_first(&tenant, &node).unwrap();

    anvil.rpc("evm_revert", json!([before]));
    anvil.rpc("evm_increaseTime", json!([60]));
    anvil.mine(3);
    work.run(&["anchor", "--wait"]).ok();
    wait_for("the new via", || time_of_first(&tenant, &node).filter(|time| *time > undone));
}

#[test]
fn idle_tenants_cost_no_thread_and_no_open_file() {
    only_on_sqlite!();
    if cfg!(not(target_os = "linux")) {
        return skip("it reads /proc");
    }
    let work = new_hub();
    let tenants: Vec<Tenant> = (0..20).map(|number| Tenant::of(&work, &format!("t{number}"))).collect();
    let node = work.serve(&[]);
    let listed =
        |folder: &str| fs::read_dir(format!("/proc/{}/{folder}", node.process.id())).unwrap().flatten();
    let open_files = || {
        let targets = listed("fd").filter_map(|link| fs::read_link(link.path()).ok());
        targets.filter(|target| target.to_string_lossy().contains("/.peaklog/logs/")).count()
    };
    // Each store that is written to has a thread. The one that stays is the hub's.
    let writers = || {
        let names = listed("task").filter_map(|task| fs::read_to_string(task.path().join("comm")).ok());
        names.filter(|name| name.trim() == "peaklog-writer").count()
    };

    for tenant in &tenants {
        tenant.stamp(&node);
    }
    assert!(open_files() > 0 && writers() > 1);
    for tenant in &tenants {
        tenant.wait_for_head(&node, 2);
    }
    wait_until("all are closed", || open_files() == 0 && writers() == 1);
    assert_eq!(tenants[0].stamp(&node)["index"], 2);
}
