//! Keeping a log for years: checks, keys, forgetting, backups and crashes.

mod backups;
mod behind;
mod check;
mod forgetting;
mod gitignore;
mod key_limit;
mod keys;
mod kills;
mod promises;
mod retention;
mod sqlite;

use std::sync::LazyLock;

use peaklog_node::{
    Client, Digest, Log, Scope,
    maintenance::KeyChange,
    recorder::{Read, Reads},
};
use peaklog_prover::{Algorithm, Hash, StampKind};
use peaklog_tests::Workspace;
use rusqlite::Connection;
use serde_json::{Value, json};
use tokio::runtime::Runtime;

/// The bytes in a page of a new store.
const PAGE: usize = 2048;
const STORE: &str = ".peaklog/log.sqlite";

fn block<T>(work: impl Future<Output = T>) -> T {
    static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| Runtime::new().unwrap());
    RUNTIME.block_on(work)
}

/// Uses the folder's log through the library, and closes it.
fn with<T>(work: &Workspace, job: impl AsyncFnOnce(&Log, &Client) -> peaklog_node::Result<T>) -> T {
    let log = Log::open(work.path(".peaklog")).unwrap();
    block(job(&log, &Client::local(log.clone()))).unwrap()
}

fn sql(work: &Workspace) -> Connection {
    Connection::open(work.path(STORE)).unwrap()
}

fn digest(number: u64) -> Hash {
    Algorithm::Blake3.hash(&[&number.to_be_bytes()])
}

fn digests(numbers: std::ops::Range<u64>) -> Vec<Digest> {
    numbers.map(|number| Digest { kind: StampKind::Blake3, digest: digest(number) }).collect()
}

fn lines(events: impl IntoIterator<Item = Value>) -> String {
    events.into_iter().map(|event| format!("{event}\n")).collect()
}

fn reads(path: &str) -> Reads {
    let mut reads = Reads::default();
    let mut read = Read::new(path);
    read.commit = Some("ABC123".into());
    read.digest = Some(format!("blake3:{}", digest(0)));
    reads.reads = vec![read, Read::new("./README.md")];
    reads
}

/// Records a bit of everything: `stamps` stamps, the sealed run `done` with `steps` more steps than its
/// commit needs, a change of keys, and the run `going`, which has events and reads that no capsule covers.
fn fill(work: &Workspace, stamps: u64, steps: u64) {
    with(work, async |log, client| {
        client.stamp_without_receipts(&digests(0..stamps)).await?;
        client.open_run(&json!({"id": "done", "principal": "agent", "on_behalf_of": "alice"})).await?;
        client.record_reads("done", &reads("src/lib.rs")).await?;
        let steps = (0..steps).map(|step| json!({"kind": "tool_call", "id": step, "input": "ls"}));
        let commit = json!({"kind": "commit", "id": "c", "subject": {"commit": "c0ffee"}, "output": "fix"});
        let rewrite = json!({"kind": "rewrite", "old": ["aa", "AA"], "new": "bb"});
        client.record(Some("done"), lines(steps.chain([commit, rewrite]))).await?;
        client.open_run(&json!({"id": "going", "parent_run": "done", "continues": "done"})).await?;
        log.rotate_keys(&KeyChange::default()).await?;
        client.seal("done", Some("finished")).await?;
        client.record(Some("going"), lines([json!({"kind": "llm_call", "private": {"to": "bob"}})])).await?;
        client.record_reads("going", &reads("notes.txt")).await?;
        log.create_token("ci", &[Scope::Write]).await?;
        log.revoke_token("ci").await
    });
}

fn filled(stamps: u64, steps: u64) -> Workspace {
    let work = Workspace::with_log();
    fill(&work, stamps, steps);
    work
}

/// The rows of a table, in one text.
fn dump(store: &Connection, table: &str) -> rusqlite::Result<String> {
    let mut query = store.prepare(&format!("SELECT * FROM {table} NOT INDEXED"))?;
    let columns = query.column_count();
    let row = |row: &rusqlite::Row| (0..columns).map(|at| Ok(format!("{:?} ", row.get_ref(at)?))).collect();
    let mut rows = query.query_map([], row)?.collect::<Result<Vec<String>, _>>()?;
    rows.sort();
    Ok(rows.join("\n"))
}
