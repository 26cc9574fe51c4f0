//! Peaklog beside its peers. `script/bench` builds and starts this.
//!
//! Each scenario runs in a process of its own, so that its peak memory is its own.

mod choices;
mod events;
mod files;
mod growth;
mod http;
mod hubs;
mod measure;
mod member;
mod postgres;
mod process;
mod python;
mod released;
mod stalls;
mod stamps;
mod tree;

use std::{
    env, fs,
    io::Read,
    path::Path,
    process::{Command, Stdio},
};

use anyhow::{Context, Result, bail};
use measure::{Figure, Row, Target};

/// As in the `peaklog` binary. The peers in this process have it too.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

type Scenario = fn(&Path) -> Result<Vec<Row>>;

const SCENARIOS: [(&str, Scenario); 19] = [
    ("tree", tree::run),
    ("stamps", stamps::run),
    ("events", events::record),
    ("batches", released::batches),
    ("write-ahead", released::write_ahead_log),
    ("http", http::events),
    ("postgres", postgres::events),
    ("hook", http::hook),
    ("stalls", stalls::run),
    ("python", python::run),
    ("long-run", events::long_run),
    ("questions", events::questions),
    ("growth", growth::run),
    ("large-file", files::large_file),
    ("receipts", files::receipts),
    ("hub", hubs::members),
    ("tenants", hubs::tenants),
    ("member", member::latency),
    ("choices", choices::run),
];

fn main() -> Result<()> {
    let args: Vec<String> = env::args().skip(1).collect();
    match &args.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["--scenario", name, dir] => {
            let (_, scenario) =
                SCENARIOS.iter().find(|(known, _)| known == name).context("no such scenario")?;
            println!("{}", serde_json::to_string(&scenario(Path::new(dir))?)?);
            Ok(())
        }
        [dir, chosen @ ..] if chosen.iter().all(|name| SCENARIOS.iter().any(|(known, _)| known == name)) => {
            all(Path::new(dir), chosen)
        }
        _ => bail!("the scenarios are {}", SCENARIOS.map(|(name, _)| name).join(", ")),
    }
}

fn all(dir: &Path, chosen: &[&str]) -> Result<()> {
    let mut rows = Vec::new();
    println!("| Work | Peaklog | Beside | Ratio | Target |\n|---|--:|---|--:|---|");
    for (name, _) in SCENARIOS.iter().filter(|(name, _)| chosen.is_empty() || chosen.contains(name)) {
        let scratch = dir.join("scratch");
        let _ = fs::remove_dir_all(&scratch);
        fs::create_dir_all(&scratch)?;
        let mut command = Command::new(env::current_exe()?);
        let mut child = command.args(["--scenario", name]).arg(&scratch).stdout(Stdio::piped()).spawn()?;
        let mut found = String::new();
        child.stdout.take().context("no stdout")?.read_to_string(&mut found)?;
        let peak = process::finish(child).with_context(|| format!("in the scenario {name}"))?;
        fs::remove_dir_all(&scratch)?;

        let mut found: Vec<Row> = serde_json::from_str(&found)?;
        found.push(Row::alone(
            &format!("Peak memory of any process in `{name}`"),
            Figure::exact("MiB", peak),
            Target::AtMost(200.0),
        ));
        found.iter().for_each(|row| println!("{row}"));
        rows.extend(found);
    }
    let cpu = fs::read_to_string("/proc/cpuinfo").unwrap_or_default();
    let cpu = cpu.lines().find_map(|line| Some(line.strip_prefix("model name")?.split_once(": ")?.1));
    let raw = serde_json::json!({"cpu": cpu, "cores": std::thread::available_parallelism()?, "rows": rows});
    let path = dir.join("results.json");
    fs::write(&path, serde_json::to_string_pretty(&raw)?)?;
    eprintln!("every sample is in {}", path.display());
    Ok(())
}
