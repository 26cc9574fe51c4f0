//! `/v1/ready` on a real disk that fills up, and on one that is read-only.

use std::fs;

use peaklog_tests::{Workspace, needs, skip, wait_until};
use serde_json::json;

use crate::maintenance::sql;

#[test]
fn a_node_is_not_ready_while_its_disk_is_full_or_read_only() {
    needs!("curl");
    let work = Workspace::empty();
    let in_own_mounts = "mkdir -p disk; unshare --mount --map-root-user";
    if work.shell(&format!("{in_own_mounts} mount -t tmpfs none disk")).code != Some(0) {
        return skip("this user may not mount a file system in a namespace of its own");
    }
    let script = r#"
        mount -t tmpfs -o size=8m none disk
        export PEAKLOG_DIR=disk/log
        trap 'kill $node' EXIT
        start() {
            : >out
            peaklog serve --listen 127.0.0.1:0 >out & node=$!
            until url=$(grep -o 'http://.*' out); do kill -0 $node; sleep 0.05; done
        }
        expect() {
            for _ in $(seq 300); do
                answer=$(curl -s -w ' %{http_code}' $url/v1/ready)
                [ "$answer" != "$1" ] || return 0
                sleep 0.2
            done
            echo "expected $1, but got $answer"; exit 1
        }
        peaklog init
        start
        expect '{"ready":true,"code":null} 200'
        ! cat /dev/zero >disk/filler
        expect '{"ready":false,"code":"disk_full"} 503'
        rm disk/filler
        expect '{"ready":true,"code":null} 200'
        kill $node; wait $node
        mount -o remount,ro disk
        start
        expect '{"ready":false,"code":"read_only"} 503'"#;
    work.write("script", script);
    work.shell(&format!("{in_own_mounts} bash -e script")).ok().notes("ready again");
}

#[test]
fn a_node_is_not_ready_while_it_cannot_sign_or_write_and_polls_share_a_write() {
    let work = Workspace::with_log();
    fs::rename(work.path(".peaklog/keys"), work.path("keys")).unwrap();
    let node = work.serve(&[]);
    let store = sql(&work);
    let count_probes = "CREATE TABLE probes (n); CREATE TRIGGER count AFTER UPDATE ON write_probe
                        BEGIN INSERT INTO probes VALUES (1); END";
    store.execute_batch(count_probes).unwrap();
    let started = std::time::Instant::now();
    for _ in 0..100 {
        assert_eq!(node.get("/v1/ready", "").status(503).json()["code"], "no_signing_key");
    }
    let probes: u64 = store.query_row("SELECT count(*) FROM probes", [], |row| row.get(0)).unwrap();
    assert!(probes <= started.elapsed().as_secs(), "{probes} writes");
    fs::rename(work.path("keys"), work.path(".peaklog/keys")).unwrap();
    wait_until("readiness", || node.get("/v1/ready", "").status == 200);

    store.execute_batch("BEGIN IMMEDIATE").unwrap();
    wait_until("the lock to show", || {
        node.get("/v1/ready", "").json() == json!({"ready": false, "code": "store_busy"})
    });
    node.get("/v1/checkpoint", "").status(200);
    store.execute_batch("ROLLBACK").unwrap();
    wait_until("readiness", || node.get("/v1/ready", "").status == 200);
}
