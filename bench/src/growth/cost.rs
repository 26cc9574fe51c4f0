//! The CPU and the memory that a command or a node takes.

use std::{
    fs::{self, File},
    io::{BufRead, BufReader},
    path::Path,
};

use anyhow::{Context, Result, ensure};
use wait4::Wait4;

use crate::process::{Server, peaklog};

/// Linux counts a process's CPU in hundredths of a second.
const MS_PER_TICK: f64 = 10.0;

pub struct Cost {
    /// Of all threads, in the program and in the kernel.
    pub cpu_ms: f64,
    pub peak_mib: f64,
}

/// Does the work once.
pub type Sample = Box<dyn Fn() -> Result<Cost>>;

/// Runs `peaklog` in `dir`. It must succeed, and print `expected` on exactly so many lines.
pub fn of_command(dir: &Path, args: &[&str], expected: String, lines: usize) -> Sample {
    let dir = dir.to_owned();
    let args: Vec<String> = args.iter().map(|&arg| arg.into()).collect();
    Box::new(move || {
        let stdout = dir.join("stdout");
        let stderr = dir.join("stderr");
        let mut command = peaklog(&dir, &[]);
        command.args(&args).stdout(File::create(&stdout)?).stderr(File::create(&stderr)?);
        let ended = command.spawn()?.wait4()?;
        ensure!(ended.status.success(), "{}: {}", ended.status, fs::read_to_string(stderr)?);
        let mut found = 0;
        for line in BufReader::new(File::open(stdout)?).lines() {
            found += usize::from(line?.contains(&expected));
        }
        ensure!(found == lines, "{expected:?} is on {found} lines, not {lines}");
        Ok(Cost {
            cpu_ms: (ended.rusage.utime + ended.rusage.stime).as_secs_f64() * 1e3,
            peak_mib: ended.rusage.maxrss as f64 / f64::from(1 << 20),
        })
    })
}

/// The node's CPU during `work`, and its peak memory since it started.
pub fn of_node(node: &Server, work: impl FnOnce() -> Result<()>) -> Result<Cost> {
    let before = cpu_ms(node)?;
    work()?;
    let status = fs::read_to_string(format!("/proc/{}/status", node.id()))?;
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).context("the node has ended")?;
    let kib: f64 = peak.trim_end_matches("kB").trim().parse()?;
    Ok(Cost { cpu_ms: cpu_ms(node)? - before, peak_mib: kib / 1024.0 })
}

fn cpu_ms(node: &Server) -> Result<f64> {
    let stat = fs::read_to_string(format!("/proc/{}/stat", node.id()))?;
    // After the program's name, `utime` and `stime` are the twelfth field and the thirteenth.
    let fields = stat.rsplit(')').next().unwrap_or_default().split_whitespace();
    Ok(fields.skip(11).take(2).map(str::parse::<f64>).sum::<Result<f64, _>>()? * MS_PER_TICK)
}
