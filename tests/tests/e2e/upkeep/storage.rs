//! What SQLite leaves to its user: its write-ahead log.

use peaklog_tests::Workspace;

use super::STORE;

#[test]
fn a_node_starts_by_settling_what_a_killed_one_left() {
    let work = Workspace::with_log();
    let (token, mut node) = (work.token("agent", "write"), work.serve(&[]));
    node.post("/v1/stamp", &token, &serde_json::json!({"digest": super::digest(1)})).status(200);
    node.process.signal("KILL");
    node.process.finish();
    let in_main_file = |folder: &str| {
        work.shell(&format!("mkdir {folder}; cp {STORE} {folder}")).ok();
        work.run(&["status", "--dir", folder, "--json"]).json()["size"].take()
    };
    assert_eq!(in_main_file("before"), 1);
    let _node = work.serve(&[]);
    assert_eq!(in_main_file("after"), 2);
}
