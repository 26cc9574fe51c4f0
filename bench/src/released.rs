//! Recording through a node, beside the node of release 0.1.0. `script/bench` builds that.

use std::{
    env, fs,
    path::Path,
    process::{Command, Stdio},
};

use anyhow::{Context, Result, ensure};
use peaklog_node::Client;
use serde_json::json;

use crate::{
    events::{SAMPLE, event, event_with_content, fill},
    http::Load,
    measure::{Figure, Row, Target, side_by_side},
    process::{self, peaklog, wait},
};

const RELEASE: &str = "0.1.0";
/// How many events are recorded one at a time. So few never fill the write-ahead log, which then only grows.
const SINGLE_EVENTS: usize = 500;

/// Makes a command of this build or of the release, on the log in a folder.
type Build = Box<dyn Fn(&[&str]) -> Command>;

/// This build and the release, each with a new log in a folder of its own.
fn both(dir: &Path) -> Result<[Build; 2]> {
    Ok([this_build(&dir.join("ours"))?, released(&dir.join("released"))?])
}

fn this_build(dir: &Path) -> Result<Build> {
    let folder = dir.to_owned();
    with_new_log(dir, Box::new(move |args| peaklog(&folder, args)))
}

pub fn released(dir: &Path) -> Result<Build> {
    let binary = env::var_os("PEAKLOG_RELEASED_BIN").context("run this through script/bench")?;
    let folder = dir.to_owned();
    with_new_log(dir, Box::new(move |args| process::command(&binary, &folder, args)))
}

fn with_new_log(dir: &Path, build: Build) -> Result<Build> {
    fs::create_dir_all(dir)?;
    process::run(build(&["init"]).stderr(Stdio::null()))?;
    Ok(build)
}

/// A node with one open run.
struct OneRun {
    client: Client,
    run: String,
    count: usize,
    node: Load,
}

impl OneRun {
    fn on(build: &Build) -> Result<Self> {
        let node = Load::on(build)?;
        let client = node.client()?;
        Ok(Self { run: wait(client.open_run(&json!({})))?, client, count: 0, node })
    }

    fn batches(&mut self) -> Result<f64> {
        self.count += SAMPLE;
        fill(&self.client, &self.run, self.count - SAMPLE..self.count, event_with_content)
    }
}

pub fn batches(dir: &Path) -> Result<Vec<Row>> {
    let [ours, theirs] = both(dir)?;
    let mut ours = OneRun::on(&ours)?;
    let mut theirs = OneRun::on(&theirs)?;
    let [ours, theirs] = side_by_side("/s", [&mut || ours.batches(), &mut || theirs.batches()])?;
    let work = "Events with an `id`, an `input` and an `output`, through a node in batches of 10,000";
    Ok(vec![Row::new(work, ours, RELEASE, theirs, Target::AtLeast(2.0))])
}

/// How many kilobytes one event adds to the write-ahead log, in a run that has [`SAMPLE`] events already.
fn write_ahead(build: &Build, dir: &Path, event: fn(usize) -> String) -> Result<Figure> {
    let OneRun { client, run, node, .. } = OneRun::on(build)?;
    fill(&client, &run, 0..SAMPLE, event)?;
    let node = node.restarted(build)?;
    let client = node.client()?;
    let length = || fs::metadata(dir.join(".peaklog/log.sqlite-wal")).map_or(0, |file| file.len());
    let before = length();
    ensure!(before < 1 << 20, "the write-ahead log was not emptied");
    for number in SAMPLE..SAMPLE + SINGLE_EVENTS {
        wait(client.record(Some(&run), event(number)))?;
    }
    Ok(Figure::exact("KB", (length() - before) as f64 / 1e3 / SINGLE_EVENTS as f64))
}

/// What Python sends for a call of a model: content, and no `id`.
fn event_from_python(_: usize) -> String {
    json!({"kind": "llm_call", "model": "m-1", "input": "x".repeat(200), "output": "y".repeat(200)})
        .to_string()
}

pub fn write_ahead_log(dir: &Path) -> Result<Vec<Row>> {
    let limit = Target::AtMost(12.0);
    let mut rows = Vec::new();
    for (name, work, event, target) in [
        ("plain", "a 400-byte event", event as fn(_) -> _, limit),
        ("content", "an event with 200 bytes in and 200 out", event_from_python, limit),
        ("id", "a 400-byte event with an `id` and content", event_with_content, Target::None),
    ] {
        let dir = dir.join(name);
        let [ours, theirs] = both(&dir)?;
        let ours = write_ahead(&ours, &dir.join("ours"), event)?;
        let theirs = write_ahead(&theirs, &dir.join("released"), event)?;
        rows.push(Row::alone(&format!("Write-ahead log for {work}, recorded alone"), ours.clone(), target));
        rows.push(Row::new("The same", ours, RELEASE, theirs, Target::None));
    }
    Ok(rows)
}
