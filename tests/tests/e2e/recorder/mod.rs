//! Recording runs, and proving their events.

mod access;
mod edits;
mod exec;
mod growth;
mod provenance;
mod provenance_edits;
mod provenance_links;
mod recording;
mod review;
mod secrets;
mod streams;

use peaklog_tests::Workspace;
use serde_json::Value;

/// Runs `test` on a log's folder, then on another log through a node.
fn through_folder_and_node(test: impl Fn(&Workspace)) {
    test(&Workspace::with_log());
    let keeper = Workspace::with_log();
    let token = keeper.run(&["token", "create", "agent", "--scope", "write", "--scope", "read"]).ok().text();
    let node = keeper.serve(&[]);
    test(&node.client(&token));
}

/// Opens a run and records `events` in it.
pub fn start(work: &Workspace, id: &str, flags: &[&str], events: &[Value]) {
    work.run(&[&["run", "open", "--id", id], flags].concat()).ok();
    record(work, id, events);
}

#[track_caller]
pub fn record(work: &Workspace, id: &str, events: &[Value]) {
    work.run_with_input(&["run", "record", id], lines(events)).ok();
}

fn lines(values: &[Value]) -> String {
    values.iter().map(|value| format!("{value}\n")).collect()
}

#[track_caller]
fn show(work: &Workspace, id: &str) -> Value {
    work.run(&["run", "show", id, "--json"]).ok().json()
}

#[track_caller]
fn kinds(work: &Workspace, id: &str) -> Vec<String> {
    column(&show(work, id)["events"], "kind")
}

/// One string field of each item.
#[track_caller]
fn column(items: &Value, field: &str) -> Vec<String> {
    items.as_array().unwrap().iter().map(|item| item[field].as_str().unwrap().into()).collect()
}

fn store(work: &Workspace) -> rusqlite::Connection {
    rusqlite::Connection::open(work.path(".peaklog/log.sqlite")).unwrap()
}

pub fn origin(work: &Workspace) -> String {
    peaklog_node::Log::open(work.path(".peaklog")).unwrap().origin().to_string()
}
