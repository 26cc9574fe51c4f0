//! The logs of the scenario. A node fills them, since a command would inherit the peak memory of this process.

use std::{fs, path::Path, process::Stdio, thread, time::Duration};

use anyhow::{Context, Result, ensure};
use peaklog_node::{Client, recorder::Batch};
use serde_json::{Value, json};
use tokio::task::JoinSet;

use crate::{
    events::event,
    process::{self, Server, peaklog, wait},
};

/// The file that every run rewrites.
pub const FILE: &str = "src/shared.rs";
/// The name of the squashed commit.
pub const SQUASH: &str = "5555555";

const READS_PER_COMMIT: usize = 100;
const EVENTS_PER_REQUEST: usize = 5000;
const CLIENTS: usize = 50;

/// A node on the log in a folder, with a token that may write and read.
pub struct Served {
    pub node: Server,
    pub token: String,
    client: Client,
}

impl Served {
    pub fn start(dir: &Path) -> Result<Self> {
        let name = format!("agent-{}", fastrand::u32(..));
        let args = ["token", "create", &name, "--scope", "write", "--scope", "read"];
        let created = peaklog(dir, &args).stdout(Stdio::piped()).output()?;
        ensure!(created.status.success(), "{}", String::from_utf8_lossy(&created.stderr));
        let token = String::from_utf8(created.stdout)?.trim().to_owned();
        let node = Server::start(&mut peaklog(dir, &["serve", "--listen", "127.0.0.1:0"]))?;
        let client = Client::remote(&format!("http://{}", node.address), Some(&token))?;
        Ok(Self { node, token, client })
    }

    fn record(&self, series: &str, steps: &[Value], seal: bool) -> Result<()> {
        let batch: Batch = serde_json::from_str(&json!({"steps": steps, "seal": seal}).to_string())?;
        wait(self.client.record_series(series, &batch))?;
        Ok(())
    }
}

fn init(dir: &Path) -> Result<()> {
    fs::create_dir_all(dir)?;
    process::run(peaklog(dir, &["init"]).stderr(Stdio::null())).map(drop)
}

/// Makes a log, and has `fill` record in it.
fn filled<T>(dir: &Path, fill: impl FnOnce(&Served) -> Result<T>) -> Result<T> {
    init(dir)?;
    fill(&Served::start(dir)?)
}

fn commit_name(number: usize) -> String {
    format!("c{number:039x}")
}

/// Where the runs of [`rewriters`] work.
#[derive(Clone, Copy)]
pub enum Fleet {
    /// Each reads the bytes that the one before wrote.
    OneRepository,
    /// Each is in a fork of its own, and no digest is recorded, so that every write reaches every later read.
    Forks,
}

/// Runs that each read [`FILE`] and commit it. The first has also read `poison.md`.
pub fn rewriters(dir: &Path, runs: usize, fleet: Fleet) -> Result<()> {
    filled(dir, |served| {
        for run in 0..runs {
            let file = |version: usize| match fleet {
                Fleet::OneRepository => json!({"path": FILE, "digest": format!("blake3:{version:064x}")}),
                Fleet::Forks => {
                    let repository =
                        json!({"root": commit_name(0), "remote": format!("example.com/{run}/app")});
                    json!({"path": FILE, "repository": repository})
                }
            };
            let read = if run == 0 { json!({"path": "poison.md"}) } else { file(run) };
            let commit =
                json!({"kind": "commit", "subject": {"commit": commit_name(run)}, "writes": [file(run + 1)]});
            served.record(
                &format!("run-{run}"),
                &[json!({"reads": {"reads": [read]}}), json!({"event": commit})],
                true,
            )?;
        }
        Ok(())
    })
}

/// Commits that each follow new reads, and are squashed into [`SQUASH`]. If the session `is_resumed`, each has a
/// run of its own.
pub fn squash(dir: &Path, commits: usize, is_resumed: bool) -> Result<()> {
    filled(dir, |served| {
        let names: Vec<_> = (0..commits).map(commit_name).collect();
        for (number, name) in names.iter().enumerate() {
            let reads: Value = (0..READS_PER_COMMIT)
                .map(|file| json!({"path": format!("src/{number}/{file}.rs")}))
                .collect();
            let commit = json!({"kind": "commit", "subject": {"commit": name}, "writes": [{"path": FILE}]});
            served.record(
                "session",
                &[json!({"reads": {"reads": reads}}), json!({"event": commit})],
                is_resumed,
            )?;
        }
        served.record("session", &[json!({"event": {"kind": "rewrite", "old": names, "new": SQUASH}})], true)
    })
}

/// `count` events. Returns the time from which the `last` of them were recorded.
pub fn events(dir: &Path, count: usize, last: usize) -> Result<String> {
    filled(dir, |Served { client, .. }| {
        let run = wait(client.open_run(&json!({})))?;
        let record = |count: usize| {
            let lines: String = (0..count).map(|number| event(number) + "\n").collect();
            wait(client.record(Some(&run), lines))
        };
        for start in (last..count).step_by(EVENTS_PER_REQUEST) {
            record(EVENTS_PER_REQUEST.min(count - start))?;
        }
        thread::sleep(Duration::from_millis(2));
        let first = record(last)?.seqs[0];
        Ok(wait(client.events(&run, first))?.first().context("no event")?.recorded().into())
    })
}

/// Runs that are open, and have only their first event.
pub fn open_runs(dir: &Path, runs: usize) -> Result<()> {
    filled(dir, |served| {
        wait(async {
            let mut clients = JoinSet::new();
            for _ in 0..CLIENTS {
                let client = served.client.clone();
                clients.spawn(async move {
                    for _ in 0..runs / CLIENTS {
                        client
                            .open_run(&json!({"principal": "support-agent", "on_behalf_of": "customer-42"}))
                            .await?;
                    }
                    anyhow::Ok(())
                });
            }
            clients.join_all().await.into_iter().collect()
        })
    })
}

/// An empty log whose key was rotated so many times.
pub fn rotated(dir: &Path, rotations: usize) -> Result<()> {
    init(dir)?;
    (0..rotations)
        .try_for_each(|_| process::run(peaklog(dir, &["key", "rotate"]).stderr(Stdio::null())).map(drop))
}
