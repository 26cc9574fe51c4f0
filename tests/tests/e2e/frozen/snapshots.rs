//! What other people's programs are written against, as text in `tests/snapshots/`.

use std::fs;

use peaklog_prover::Release;
use peaklog_tests::{Anvil, Workspace, root};
use serde_json::Value;

use super::{column, help_texts, open_store, snapshot};

#[test]
fn help() {
    let page =
        |(command, text): (String, String)| format!("=== {}\n{text}\n", format!("peaklog {command}").trim());
    snapshot("help.txt", &help_texts().into_iter().map(page).collect::<String>());
}

#[test]
fn openapi_and_metrics() {
    let anvil = Anvil::start();
    let work = Workspace::anchored_on(&anvil);
    work.run(&["anchor", "--wait"]).ok();
    let token = work.token("monitor", "audit");
    let node = work.serve(&[]);
    let mut document = node.get("/openapi.json", "").status(200).json();
    document.sort_all_objects();
    document["info"]["version"] = "any".into();
    snapshot("openapi.json", &format!("{document:#}\n"));

    let metrics = node.get("/metrics", &token).status(200).body;
    let mut names: Vec<_> = metrics.lines().filter_map(|line| line.strip_prefix("# TYPE ")).collect();
    names.sort();
    snapshot("metrics.txt", &(names.join("\n") + "\n"));
}

/// `check` compares a store's definitions with a new store's to the letter, so even their comments are frozen.
#[test]
fn schema() {
    let work = Workspace::with_log();
    let store = open_store(work.path(".peaklog/log.sqlite"));
    let version = column(&store, "SELECT 'PRAGMA user_version = ' || user_version FROM pragma_user_version");
    let sql = "SELECT sql FROM sqlite_schema WHERE sql NOT NULL ORDER BY tbl_name, type DESC, name";
    snapshot("schema.sql", &([version, column(&store, sql)].concat().join(";\n") + ";\n"));
}

/// A contract's address, the hash of its code, and the ABI in `anchor-node/registry/ABI`.
fn contract(Release { address, code_hash, .. }: Release, abi: &str) -> String {
    let abi = fs::read(root().join("anchor-node/registry").join(abi)).unwrap();
    let mut items: Vec<Value> = serde_json::from_slice(&abi).unwrap();
    items.iter_mut().for_each(Value::sort_all_objects);
    let items: String = items.iter().map(|item| format!("{item}\n")).collect();
    format!("address {address}\ncode hash {code_hash}\n{items}")
}

#[test]
fn contracts() {
    snapshot("registry.txt", &contract(Release::current(), "abi.json"));
    snapshot("proofs.txt", &contract(Release::proofs(), "proofs-abi.json"));
}
