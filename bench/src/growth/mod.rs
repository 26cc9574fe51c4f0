//! What ten times the data costs the real `peaklog` process, in CPU and in memory.
//!
//! With `PEAKLOG_BENCH_SMALL` set, every size is a tenth of that. That only shows that the scenario works.

mod cost;
mod logs;

use std::{
    env, fs,
    io::{self, BufRead, BufReader, Write},
    net::TcpStream,
    path::Path,
    thread,
    time::Duration,
};

use anyhow::{Result, ensure};
use cost::{Cost, Sample, of_command, of_node};
use logs::{FILE, Fleet, SQUASH, Served};
use serde_json::{Value, json};

use crate::{
    measure::{Figure, Row, Target},
    process::{self, peaklog},
};

/// Samples of each size, after one that only warms up.
const ROUNDS: usize = 3;
/// About ten times.
const LINEAR: f64 = 12.0;
/// About the same.
const FLAT: f64 = 1.5;
const MAX_MIB: f64 = 200.0;
/// For how long an idle node is watched. It is two of its pauses at 100,000 open runs.
const WATCHED: Duration = Duration::from_secs(10);

/// One piece of work, to be measured at two sizes.
struct Case {
    /// With `N` for the size.
    work: &'static str,
    size: usize,
    /// The most CPU at that size, as a multiple of the CPU at a tenth.
    most: f64,
    /// Makes a log of a size in a folder, and returns what takes a sample there.
    prepare: fn(&Path, usize) -> Result<Sample>,
}

const CASES: [Case; 9] = [
    Case {
        work: "`influenced --transitive`, where N runs read and rewrite one file",
        size: 3000,
        most: LINEAR,
        prepare: |dir, runs| influenced(dir, runs, Fleet::OneRepository),
    },
    Case {
        work: "The same without digests, in N forks of a repository",
        size: 3000,
        most: LINEAR,
        prepare: |dir, runs| influenced(dir, runs, Fleet::Forks),
    },
    Case {
        work: "`explain` of a squash of N commits, as text",
        size: 300,
        most: LINEAR,
        prepare: |dir, commits| explain(dir, commits, false),
    },
    Case {
        work: "The same where each of the N is in a run that carries on the one before",
        size: 300,
        most: LINEAR,
        prepare: |dir, commits| explain(dir, commits, true),
    },
    Case { work: "Exporting the last hundred of N events", size: 1_000_000, most: FLAT, prepare: export },
    Case { work: "`run list` at N runs", size: 100_000, most: LINEAR, prepare: run_list },
    Case {
        work: "The node, for 10,000 stamps with whole receipts after N rotations",
        size: 100,
        most: LINEAR,
        prepare: |dir, rotations| stamps(dir, rotations, "/v1/stamps"),
    },
    Case {
        work: "The same with `keys_once`, after N rotations",
        size: 100,
        most: FLAT,
        prepare: |dir, rotations| stamps(dir, rotations, "/v1/stamps?keys_once=true"),
    },
    // Each file holds the whole history, so there are seven times the bytes to read.
    Case { work: "Verifying 1,000 receipts after N rotations", size: 100, most: 4.0, prepare: verify },
];

fn scaled(count: usize) -> usize {
    if env::var_os("PEAKLOG_BENCH_SMALL").is_some() { count / 10 } else { count }
}

pub fn run(dir: &Path) -> Result<Vec<Row>> {
    let mut rows = Vec::new();
    for (number, case) in CASES.iter().enumerate() {
        let size = scaled(case.size);
        let work = case.work.replace(" N ", &format!(" {size} "));
        let dir = dir.join(number.to_string());
        rows.extend(compare(&dir, case, size, &work).unwrap_or_else(|error| failed(&work, &error)));
        // The runs that were listed are all open.
        if case.work.starts_with("`run list`") {
            let work = format!("An idle node with {size} open runs");
            rows.extend(
                idle(&dir.join(size.to_string()), &work).unwrap_or_else(|error| failed(&work, &error)),
            );
        }
        let _ = fs::remove_dir_all(dir);
    }
    Ok(rows)
}

fn failed(work: &str, error: &anyhow::Error) -> Vec<Row> {
    eprintln!("{work}: {error:#}");
    vec![Row::alone(&format!("{work}: **failed**"), Figure::exact("error", 1.0), Target::AtMost(0.0))]
}

fn compare(dir: &Path, case: &Case, size: usize, work: &str) -> Result<Vec<Row>> {
    let prepare = |size: usize| (case.prepare)(&dir.join(size.to_string()), size);
    let samples = [prepare(size)?, prepare(size / 10)?];
    let mut costs = [Vec::new(), Vec::new()];
    for round in 0..=ROUNDS {
        for (sample, costs) in samples.iter().zip(&mut costs) {
            let cost = sample()?;
            costs.extend((round > 0).then_some(cost));
        }
    }
    let cpu = |costs: &[Cost]| Figure::of("ms", costs.iter().map(|cost| cost.cpu_ms).collect());
    let peak =
        |costs: &[Cost]| Figure::exact("MiB", costs.iter().map(|cost| cost.peak_mib).fold(0.0, f64::max));
    let [whole, tenth] = costs;
    let memory = format!("Its peak memory, which is {} at a tenth", peak(&tenth));
    Ok(vec![
        Row::new(&format!("{work}: CPU"), cpu(&whole), "at a tenth", cpu(&tenth), Target::AtMost(case.most)),
        Row::alone(&memory, peak(&whole), Target::AtMost(MAX_MIB)),
    ])
}

fn influenced(dir: &Path, runs: usize, fleet: Fleet) -> Result<Sample> {
    logs::rewriters(dir, runs, fleet)?;
    Ok(of_command(dir, &["influenced", "poison.md", "--transitive"], format!("read {FILE}, which"), runs - 1))
}

fn explain(dir: &Path, commits: usize, is_resumed: bool) -> Result<Sample> {
    logs::squash(dir, commits, is_resumed)?;
    Ok(of_command(dir, &["explain", SQUASH], "as commit".into(), commits))
}

fn export(dir: &Path, events: usize) -> Result<Sample> {
    let from = logs::events(dir, events, 100)?;
    Ok(of_command(dir, &["export", "--format", "jsonl", "--from", &from], "llm_call".into(), 100))
}

fn run_list(dir: &Path, runs: usize) -> Result<Sample> {
    logs::open_runs(dir, runs)?;
    Ok(of_command(dir, &["run", "list"], " open ".into(), runs))
}

fn idle(dir: &Path, work: &str) -> Result<Vec<Row>> {
    let served = Served::start(dir)?;
    thread::sleep(Duration::from_secs(1));
    let cost = of_node(&served.node, || {
        thread::sleep(WATCHED);
        Ok(())
    })?;
    let share = Figure::exact("% of a core", cost.cpu_ms / WATCHED.as_secs_f64() / 10.0);
    Ok(vec![Row::alone(work, share, Target::AtMost(3.0))])
}

fn stamps(dir: &Path, rotations: usize, path: &'static str) -> Result<Sample> {
    logs::rotated(dir, rotations)?;
    let dir = dir.to_owned();
    let count = scaled(10_000);
    let digests: Value = (0..count).map(|number| json!({"digest": format!("{number:064x}")})).collect();
    let body = json!({"stamps": digests}).to_string();
    Ok(Box::new(move || {
        let Served { node, token, .. } = Served::start(&dir)?;
        of_node(&node, || {
            let mut socket = TcpStream::connect(&node.address)?;
            let headers = format!("host: node\r\nconnection: close\r\nauthorization: Bearer {token}");
            let request =
                format!("POST {path} HTTP/1.1\r\n{headers}\r\ncontent-length: {}\r\n\r\n{body}", body.len());
            socket.write_all(request.as_bytes())?;
            let mut reply = BufReader::with_capacity(1 << 20, socket);
            let mut status = String::new();
            reply.read_line(&mut status)?;
            let bytes = io::copy(&mut reply, &mut io::sink())?;
            ensure!(
                status.starts_with("HTTP/1.1 200") && bytes > 1000 * count as u64,
                "{status}{bytes} bytes"
            );
            Ok(())
        })
    }))
}

fn verify(dir: &Path, rotations: usize) -> Result<Sample> {
    logs::rotated(dir, rotations)?;
    fs::create_dir(dir.join("files"))?;
    for number in (0..scaled(1000)).map(|number| number.to_string()) {
        fs::write(dir.join("files").join(&number), &number)?;
    }
    process::run(&mut peaklog(dir, &["stamp", "-r", "files", "--json"]))?;
    let origin = peaklog_node::Log::open(dir.join(".peaklog"))?.origin().to_string();
    let args = ["verify", "-r", "files", "--no-time", "--origin", &origin, "--json"];
    Ok(of_command(dir, &args, r#""verdict":"intact""#.into(), 1))
}
