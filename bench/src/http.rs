//! One event at a time: over HTTP, and from a hook.

use std::{
    env,
    fs::{self, File},
    path::Path,
    process::{Command, Stdio},
    time::Instant,
};

use anyhow::{Context, Result, ensure};
use peaklog_node::Client;
use serde_json::json;
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::TcpStream,
    task::JoinSet,
};

use crate::{
    events::event,
    measure::{Figure, ROUNDS, Row, Target, micros_each, rate, side_by_side},
    process::{self, Server, new_log, peaklog, wait},
    released::released,
};

const CLIENTS: usize = 64;
const REQUESTS: usize = 400;

/// Runs `bare-commits`. Returns the rate.
fn bare_commits(dir: &Path, count: usize) -> Result<f64> {
    let mut command = Command::new(env::current_exe()?.with_file_name("bare-commits"));
    rate(count, || process::run(command.arg(dir.join("bare.sqlite")).arg(count.to_string())))
}

/// Sends one request after another on a connection. Returns how many milliseconds each took.
async fn client(address: String, request: String) -> Result<Vec<f64>> {
    let (mut socket, mut reply, mut times) =
        (TcpStream::connect(address).await?, Vec::with_capacity(1024), Vec::new());
    socket.set_nodelay(true)?;
    for _ in 0..REQUESTS {
        let started = Instant::now();
        socket.write_all(request.as_bytes()).await?;
        reply.clear();
        while !reply.ends_with(b"}") {
            ensure!(socket.read_buf(&mut reply).await? > 0, "the node hung up");
        }
        ensure!(reply.starts_with(b"HTTP/1.1 200"), "{}", String::from_utf8_lossy(&reply));
        times.push(started.elapsed().as_secs_f64() * 1e3);
    }
    Ok(times)
}

/// A running node, and a client for each of its runs.
pub struct Load {
    node: Server,
    token: String,
    runs: Vec<String>,
    /// The 99th percentile of each round, in milliseconds.
    p99: Vec<f64>,
}

impl Load {
    /// `peaklog` makes a command on the log, from its arguments.
    pub fn on(peaklog: impl Fn(&[&str]) -> Command) -> Result<Self> {
        let printed = |args: &[&str]| -> Result<String> {
            let output = peaklog(args).stdout(Stdio::piped()).output()?;
            ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
            Ok(String::from_utf8(output.stdout)?.trim().into())
        };
        Ok(Self {
            runs: (0..CLIENTS).map(|_| printed(&["run", "open"])).collect::<Result<_>>()?,
            token: printed(&["token", "create", "agent", "--scope", "write"])?,
            node: Server::start(&mut peaklog(&["serve", "--listen", "127.0.0.1:0"]))?,
            p99: Vec::new(),
        })
    }

    /// A client with the load's token.
    pub fn client(&self) -> Result<Client> {
        Ok(Client::remote(&format!("http://{}", self.node.address), Some(&self.token))?)
    }

    /// Starts the node again with an empty write-ahead log. The last process to close a log removes that.
    pub fn restarted(self, peaklog: impl Fn(&[&str]) -> Command) -> Result<Self> {
        drop(self.node);
        process::run(&mut peaklog(&["token", "list"]))?;
        Ok(Self { node: Server::start(&mut peaklog(&["serve", "--listen", "127.0.0.1:0"]))?, ..self })
    }

    /// Has every client send its requests. Returns the rate.
    pub fn rate(&mut self) -> Result<f64> {
        let request = |run| {
            format!(
                "POST /v1/runs/{run}/events HTTP/1.1\r\nhost: node\r\nauthorization: Bearer {}\r\ncontent-length: 400\r\n\r\n{}",
                self.token,
                event(0)
            )
        };
        let mut times = Vec::new();
        let load = async {
            let clients: JoinSet<_> =
                self.runs.iter().map(|run| client(self.node.address.clone(), request(run))).collect();
            clients.join_all().await.into_iter().try_for_each(|taken| taken.map(|taken| times.extend(taken)))
        };
        let rate = rate(CLIENTS * REQUESTS, || wait(load))?;
        times.sort_by(f64::total_cmp);
        self.p99.push(times[times.len() * 99 / 100]);
        Ok(rate)
    }
}

pub fn events(dir: &Path) -> Result<Vec<Row>> {
    let log = Client::local(new_log(&dir.join(".peaklog"))?);
    let mut load = Load::on(|args| peaklog(dir, args))?;
    let mut earlier = Load::on(released(&dir.join("released"))?)?;
    let [ours, by_release, bare] =
        side_by_side("/s", [&mut || load.rate(), &mut || earlier.rate(), &mut || bare_commits(dir, 3000)])?;
    let stored = wait(log.run(load.runs.first().context("no run")?))?.summary.count;
    ensure!(stored as usize == 1 + (ROUNDS + 1) * REQUESTS, "the node stored {stored} events of a run");
    Ok(vec![
        Row::new(
            "Durable events over HTTP, one a request, 64 clients with a run each",
            ours.clone(),
            "0.1.0",
            by_release,
            Target::AtLeast(1.7),
        ),
        Row::new("The same", ours, "bare SQLite, one commit a row", bare, Target::None),
        Row::alone("Their 99th percentile", Figure::of("ms", load.p99.split_off(1)), Target::AtMost(20.0)),
    ])
}

pub fn hook(dir: &Path) -> Result<Vec<Row>> {
    new_log(&dir.join(".peaklog"))?;
    let (input, mut calls) = (dir.join("input.json"), 0);
    let mut hook = |_| {
        calls += 1;
        let call = json!({"hook_event_name": "PreToolUse", "session_id": "bench", "cwd": dir, "tool_name": "Bash",
                          "tool_use_id": format!("call-{calls}"), "tool_input": {"command": "cargo test"}});
        fs::write(&input, call.to_string())?;
        micros_each(1, |_| process::run(peaklog(dir, &["hook"]).stdin(File::open(&input)?)))
    };
    let bare = |_| bare_commits(dir, 1);
    let [ours, bare] = side_by_side(
        "ms",
        [&mut || Ok((0..100).map(&mut hook).sum::<Result<f64>>()? / 1e5), &mut || {
            Ok(micros_each(100, bare)? / 1e3)
        }],
    )?;
    Ok(vec![Row::new(
        "One `peaklog hook` call",
        ours,
        "a process that makes one bare SQLite commit",
        bare,
        Target::AtMost(3.0),
    )])
}
