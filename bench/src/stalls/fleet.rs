//! The large log, and the node that serves it.

use std::{
    fs,
    io::{Read, Write},
    net::TcpStream,
    path::{Path, PathBuf},
    process::{Command, Stdio},
    time::Duration,
};

use anyhow::{Result, ensure};
use peaklog_node::{Client, Digest, Log, Scope, recorder::Batch};
use peaklog_prover::{Hex, StampKind};
use serde_json::json;
use tokio::task::JoinSet;

use crate::process::{Server, new_log, peaklog, wait};

const RUNS: usize = 100_000;
const ENTRIES: usize = 10_000_000;
/// One run in so many reads and rewrites [`SHARED_FILE`], which makes about 3,000.
const SHARING: usize = 33;
pub const SHARED_FILE: &str = "notes/shared.md";
/// How many runs are sent at once, so that they share commits.
const RUNS_AT_ONCE: usize = 256;
const STAMPS_AT_ONCE: usize = 50_000;

pub struct Fleet {
    pub dir: PathBuf,
    pub node: Server,
    pub runs: usize,
    pub entries: usize,
    /// The token of the hooks. The heavy writes use it too, since a team often has only one.
    pub writer: String,
    pub reader: String,
    pub auditor: String,
    /// By how much the log and the heavy requests are made smaller.
    pub divisor: usize,
}

impl Fleet {
    pub fn start(dir: &Path, divisor: usize) -> Result<Self> {
        let log = new_log(&dir.join(".peaklog"))?;
        fs::write(dir.join(".peaklog/peaklog.toml"), "[runs]\nseal_trace_after = \"1s\"\n")?;
        let runs = RUNS / divisor;
        let entries = ENTRIES / divisor;
        wait(add_runs(&log, runs))?;
        wait(add_stamps(&log, entries))?;
        let writer = wait(log.create_token("agents", &[Scope::Write]))?;
        let reader = wait(log.create_token("reviewer", &[Scope::Read]))?;
        let auditor = wait(log.create_token("auditor", &[Scope::Audit]))?;
        drop(log);
        let node = Server::start(&mut peaklog(dir, &["serve", "--listen", "127.0.0.1:0"]))?;
        Ok(Self { dir: dir.into(), node, runs, entries, writer, reader, auditor, divisor })
    }

    /// A command that goes through the node.
    pub fn command(&self, token: &str, args: &[&str]) -> Command {
        let mut command = peaklog(&self.dir, args);
        command.env("PEAKLOG_NODE", format!("http://{}", self.node.address)).env("PEAKLOG_TOKEN", token);
        command
    }

    /// Runs a command on the log's folder.
    pub fn run_on_folder(&self, args: &[&str]) -> Result<String> {
        succeed(&mut peaklog(&self.dir, args))
    }

    /// Sends a request's head, and leaves its body and its reply to the caller.
    pub fn begin(&self, route: &str, token: &str, length: usize) -> Result<TcpStream> {
        let mut socket = TcpStream::connect(&self.node.address)?;
        socket.set_read_timeout(Some(Duration::from_secs(120)))?;
        socket.set_write_timeout(Some(Duration::from_secs(30)))?;
        let head = format!(
            "{route} HTTP/1.1\r\nhost: node\r\nconnection: close\r\nauthorization: Bearer {token}\r\n\
             content-type: application/json\r\ncontent-length: {length}\r\n\r\n"
        );
        socket.write_all(head.as_bytes())?;
        Ok(socket)
    }

    /// Makes a request that must succeed, such as `GET /v1/health`. Returns the start of its reply.
    pub fn ask(&self, route: &str, token: &str, body: &str) -> Result<String> {
        let mut socket = self.begin(route, token, body.len())?;
        socket.write_all(body.as_bytes())?;
        let mut start = Vec::new();
        (&mut socket).take(4096).read_to_end(&mut start)?;
        std::io::copy(&mut socket, &mut std::io::sink())?;
        let reply = String::from_utf8_lossy(&start);
        ensure!(
            reply.starts_with("HTTP/1.1 200"),
            "{route}: {}",
            reply.rsplit("\r\n").next().unwrap_or_default()
        );
        Ok(reply.into())
    }
}

/// Runs a command, and returns what it printed.
pub fn succeed(command: &mut Command) -> Result<String> {
    let output = command.stdout(Stdio::piped()).stderr(Stdio::piped()).output()?;
    let printed = String::from_utf8_lossy(&output.stdout);
    ensure!(output.status.success(), "{}{printed}", String::from_utf8_lossy(&output.stderr));
    Ok(printed.into())
}

/// A sealed run with one salted event. Some runs also read the shared file, and commit a change to it.
fn run(number: usize) -> Result<Batch> {
    let mut steps = vec![json!({"event": {"kind": "llm_call", "input": "Summarise.", "output": number}})];
    if number.is_multiple_of(SHARING) {
        let commit = &crate::tree::leaf(number).to_string()[2..42];
        steps.push(json!({"reads": {"reads": [{"path": SHARED_FILE}]}}));
        steps.push(json!({"event": {"kind": "commit", "subject": {"commit": commit}, "writes": [{"path": SHARED_FILE}]}}));
    }
    Ok(serde_json::from_str(&json!({"steps": steps, "seal": true}).to_string())?)
}

async fn add_runs(log: &Log, runs: usize) -> Result<()> {
    let client = Client::local(log.clone());
    let mut senders = JoinSet::new();
    for first in 0..RUNS_AT_ONCE {
        let client = client.clone();
        senders.spawn(async move {
            for number in (first..runs).step_by(RUNS_AT_ONCE) {
                client.record_series(&format!("run-{number}"), &run(number)?).await?;
            }
            anyhow::Ok(())
        });
    }
    senders.join_all().await.into_iter().collect()
}

pub fn random_digest() -> Digest {
    let mut digest = [0; 32];
    fastrand::fill(&mut digest);
    Digest { kind: StampKind::Blake3, digest: Hex(digest) }
}

/// Fills the log up to `entries`. One batch is hashed while another is stored.
async fn add_stamps(log: &Log, entries: usize) -> Result<()> {
    let mut missing = entries - log.head().await?.size as usize;
    let mut batches = JoinSet::new();
    while missing > 0 {
        let digests: Vec<Digest> = (0..missing.min(STAMPS_AT_ONCE)).map(|_| random_digest()).collect();
        missing -= digests.len();
        let log = log.clone();
        batches.spawn(async move { log.stamp_without_receipts(&digests).await });
        if batches.len() == 2 {
            batches.join_next().await.transpose()?.transpose()?;
        }
    }
    batches.join_all().await.into_iter().try_for_each(|stored| Ok(stored.map(drop)?))
}
