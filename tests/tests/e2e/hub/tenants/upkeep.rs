//! Checking and backing up a hub with its tenants, and what the hub says when one fails.

use std::fs;

use peaklog_tests::{Anvil, Node, Reply, only_on_sqlite, wait_for, wait_until};
use rusqlite::Connection;

use super::Tenant;
use crate::hub::{anchored_hub, new_hub};

fn try_to_stamp(tenant: &Tenant, node: &Node) -> Reply {
    tenant.post(node, "/v1/stamp", &serde_json::json!({"digest": "22".repeat(32)}))
}

#[test]
fn a_hubs_check_backup_and_restore_take_in_its_tenants() {
    only_on_sqlite!();
    let work = new_hub();
    let [tenant, gone] = ["a", "gone"].map(|name| Tenant::of(&work, name));
    work.run(&["tenant", "disable", "gone"]).ok();
    fs::remove_dir_all(work.path(&gone.dir)).unwrap();
    let node = work.serve(&[]);
    tenant.stamp(&node);
    node.process.stop();

    let store = Connection::open(work.path(&tenant.dir).join("log.sqlite")).unwrap();
    store.execute_batch("DELETE FROM digests").unwrap();
    drop(store);
    work.run(&["check"]).exit(1).says("damaged: tenant a: digests");
    work.run(&["check", "--repair"]).ok().says("its 1 tenant");

    work.run(&["backup", "-o", "backup"]).ok().says("backed up 1 tenant in backup.logs");
    work.run(&["backup", "-o", "backup", "--force"]).ok();
    work.run(&["restore", "backup", "--dir", "restored"]).ok();
    let restored = work.serve(&["--dir", "restored"]);
    tenant.get(&restored, &format!("/v1/digests/{}", "11".repeat(32))).status(200);

    fs::remove_dir_all(work.path("backup.logs")).unwrap();
    work.run(&["restore", "backup", "--dir", "partial"]).exit(1).says("damaged: tenant a");
}

#[test]
fn a_tenant_that_is_lost_or_an_old_copy_is_an_alarm_of_the_hub_and_stops_no_other() {
    only_on_sqlite!();
    let work = new_hub();
    let [lost, old, sound] = ["lost", "old", "sound"].map(|name| Tenant::of(&work, name));
    work.shell(&format!("cp -r {} copy", old.dir)).ok();
    let node = work.serve(&[]);
    old.stamp(&node);
    old.wait_for_head(&node, 2);
    node.process.stop();
    work.shell(&format!("mv {} away; rm -r {1}; mv copy {1}", lost.dir, old.dir)).ok();

    let node = work.serve(&[]);
    assert_eq!(try_to_stamp(&old, &node).status(503).json()["code"], "log_behind");
    sound.stamp(&node);
    sound.wait_for_head(&node, 2);
    let list = wait_for("both failures", || {
        Some(work.run(&["tenant", "list"]).ok()).filter(|list| list.stdout.matches("failing").count() == 2)
    });
    list.says("there is no log").says("generation = 1");
    let health = node.get("/v1/health", "").status(503);
    assert_eq!(health.body, r#"{"healthy":false,"alarms":["tenant_failing"]}"#);
    let status = work.run(&["status", "--json"]).ok().json();
    assert_eq!(status["as_hub"], serde_json::json!({"members": 0, "tenants": 3}));

    fs::rename(work.path("away"), work.path(&lost.dir)).unwrap();
    let settings = format!("{}/peaklog.toml", old.dir);
    work.write(&settings, work.read(&settings) + "generation = 1\n");
    wait_until("the refusal to end", || try_to_stamp(&old, &node).status == 200);
    lost.stamp(&node);
    wait_until("the alarm to clear", || node.get("/v1/health", "").status == 200);
}

#[test]
fn the_tenants_of_a_hub_that_is_behind_its_chain_are_refused_until_it_resumes() {
    only_on_sqlite!();
    let anvil = Anvil::start();
    let work = anchored_hub(&anvil);
    let tenant = Tenant::of(&work, "a");
    work.shell("peaklog backup -o backup; peaklog key rotate; peaklog anchor --wait; rm -r .peaklog").ok();
    work.run(&["restore", "backup"]).exit(1);
    let node = work.serve(&[]);
    assert_eq!(try_to_stamp(&tenant, &node).status(503).json()["code"], "log_behind");
    work.run(&["resume"]).ok();
    tenant.stamp(&node);
}
