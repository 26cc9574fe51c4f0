//! How long an agent's hook waits on a large log, while something heavy goes on beside it.

mod fleet;
mod hooks;
mod loads;

use std::{env, path::Path, time::Instant};

use anyhow::Result;

use self::{
    fleet::Fleet,
    hooks::{Hooks, Waits},
};
use crate::measure::{Figure, Row, Target};

/// Does its work while `Hooks` are called, and returns any figures of its own.
type Load = fn(&Fleet, &mut Hooks) -> Result<Vec<Row>>;

/// Those that add much to the log come last.
const LOADS: [(&str, Load); 9] = [
    ("alone", loads::nothing),
    ("beside eight `influenced --transitive` at once", loads::questions),
    ("beside 800 stalled downloads on one `audit` token", loads::stalled_downloads),
    ("beside three unfinished 43 MiB uploads", loads::unfinished_uploads),
    ("beside `forget`", loads::forget),
    ("beside `check --repair` of one row", loads::repair),
    ("beside batches of 2,000 events and of 10,000 stamps", loads::batches),
    ("beside one request of 100,000 events, which is one commit", loads::one_batch),
    ("beside one 6 MB request with 50,000 traces, and their sealing", loads::traces),
];

pub fn run(dir: &Path) -> Result<Vec<Row>> {
    let is_small = env::var_os("PEAKLOG_BENCH_SMALL").is_some_and(|value| value == "1");
    let started = Instant::now();
    let fleet = Fleet::start(dir, if is_small { 50 } else { 1 })?;
    let work = format!("Making a log of {} runs and {} entries", fleet.runs, fleet.entries);
    let mut rows = vec![Row::alone(&work, Figure::exact("s", started.elapsed().as_secs_f64()), Target::None)];
    for (number, (beside, load)) in LOADS.into_iter().enumerate() {
        let mut hooks = Hooks::new(&fleet, number)?;
        let outcome = load(&fleet, &mut hooks);
        rows.extend(waits_rows(&format!("A hook {beside}"), hooks.waits));
        rows.extend(
            outcome.unwrap_or_else(|error| {
                vec![failed(&format!("The work {beside}"), 1, &format!("{error:#}"))]
            }),
        );
    }
    Ok(rows)
}

fn waits_rows(what: &str, Waits { mut millis, failures }: Waits) -> Vec<Row> {
    let mut rows = Vec::new();
    millis.sort_by(f64::total_cmp);
    if let Some(longest) = millis.last() {
        let p99 = Figure::exact("ms", millis[millis.len() * 99 / 100]);
        rows.push(Row::alone(&format!("{what}: p99 of {}", millis.len()), p99, Target::AtMost(100.0)));
        rows.push(Row::alone("The longest of them", Figure::exact("ms", *longest), Target::AtMost(1000.0)));
    }
    rows.extend(failures.first().map(|why| failed(what, failures.len(), why)));
    rows
}

fn failed(what: &str, count: usize, why: &str) -> Row {
    let why: String = why.replace(['\n', '\r', '|'], " ").chars().take(200).collect();
    Row::alone(
        &format!("{what} failed: {}", why.trim()),
        Figure::exact("failures", count as f64),
        Target::AtMost(0.0),
    )
}
