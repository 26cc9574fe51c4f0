//! Calling `peaklog hook` again and again, as an agent does, and timing each call.

use std::{
    fs::{self, File},
    path::PathBuf,
    thread,
    time::{Duration, Instant},
};

use anyhow::{Result, anyhow};
use serde_json::json;

use super::fleet::{Fleet, succeed};

/// After so many calls a new session begins, which opens a run.
const CALLS_IN_SESSION: usize = 20;
const PAUSE: Duration = Duration::from_millis(5);

/// How long each of many calls took, and why any failed.
#[derive(Default)]
pub struct Waits {
    pub millis: Vec<f64>,
    pub failures: Vec<String>,
}

impl Waits {
    pub fn time<T>(&mut self, call: impl FnOnce() -> Result<T>) {
        let started = Instant::now();
        let outcome = call();
        self.millis.push(started.elapsed().as_secs_f64() * 1e3);
        self.failures.extend(outcome.err().map(|error| format!("{error:#}")));
    }
}

pub struct Hooks<'a> {
    fleet: &'a Fleet,
    /// It sets the sessions apart from those beside other loads.
    number: usize,
    /// A hook that fails leaves a note here, by which later ones give up early.
    home: PathBuf,
    pub waits: Waits,
}

impl<'a> Hooks<'a> {
    pub fn new(fleet: &'a Fleet, number: usize) -> Result<Self> {
        let home = fleet.dir.join(format!("home-{number}"));
        fs::create_dir_all(home.join("project"))?;
        Ok(Self { fleet, number, home, waits: Waits::default() })
    }

    /// Calls hooks one after another for as long as `work` takes.
    pub fn during<T: Send>(&mut self, work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
        thread::scope(|scope| {
            let working = scope.spawn(work);
            while !working.is_finished() {
                self.call()?;
                thread::sleep(PAUSE);
            }
            working.join().map_err(|_| anyhow!("it panicked"))?
        })
    }

    fn call(&mut self) -> Result<()> {
        let calls = self.waits.millis.len();
        let project = self.home.join("project");
        let input = json!({
            "hook_event_name": "PreToolUse",
            "session_id": format!("session-{}-{}", self.number, calls / CALLS_IN_SESSION),
            "cwd": project,
            "tool_name": "Bash",
            "tool_use_id": format!("call-{calls}"),
            "tool_input": {"command": "cargo test"},
        });
        let path = self.home.join("input.json");
        fs::write(&path, input.to_string())?;
        let mut hook = self.fleet.command(&self.fleet.writer, &["hook"]);
        hook.current_dir(project).env("HOME", &self.home).stdin(File::open(path)?);
        self.waits.time(|| succeed(&mut hook));
        Ok(())
    }
}
