//! The query strings of the routes that search, list and export.

use std::sync::LazyLock;

use peaklog_node::Client;
use serde_json::json;

use crate::{served::Served, shared::wait};

const ROUTES: [&str; 8] = [
    "search/runs",
    "search/stamps",
    "runs",
    "runs/one/timeline",
    "runs/one/events",
    "explain",
    "influenced",
    "consistency",
];

pub fn run(input: &[u8]) {
    static NODE: LazyLock<Served> = LazyLock::new(|| {
        let node = Served::log();
        let log = Client::local(node.log.clone());
        wait(log.open_run(&json!({"id": "one", "principal": "agent"}))).unwrap();
        wait(log.record(Some("one"), include_bytes!("../../seeds/events/lines").to_vec())).unwrap();
        node
    });
    let Ok(query) = str::from_utf8(input) else { return };
    let node = &*NODE;
    for route in ROUTES {
        wait(node.ask("GET", &format!("/v1/{route}?{}", query.trim()), "application/json", b""));
    }
}
