//! Stamping, upgrading and verifying files.

mod bad_input;
mod files;
mod folders;
mod lying_log;
mod on_chain;
mod shell;
mod through_a_node;
mod time;

use peaklog_tests::Workspace;
use serde_json::Value;

/// Stamps a file that holds its own name, anchors it and upgrades its receipt, which is returned.
fn proven(work: &Workspace, name: &str) -> Value {
    work.write(name, name);
    work.run(&["stamp", name]).ok();
    work.run(&["anchor", "--wait"]).ok();
    work.run(&["upgrade", name]).ok();
    work.read_json(format!("{name}.peak.json"))
}

/// The number of entries in the folder's log.
fn size(work: &Workspace) -> u64 {
    let log = peaklog_node::Log::open(work.path(".peaklog")).unwrap();
    tokio::runtime::Builder::new_current_thread().build().unwrap().block_on(log.head()).unwrap().size
}

/// The origin that a receipt claims.
fn origin(work: &Workspace, path: &str) -> String {
    work.run(&["info", "--json", path]).ok().json()["origin"].as_str().unwrap().into()
}

fn utf16(text: &str) -> Vec<u8> {
    format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect()
}
