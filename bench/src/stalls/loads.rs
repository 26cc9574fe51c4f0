//! The heavy things that go on beside the hooks.

use std::{
    fs,
    io::Write,
    net::TcpStream,
    thread,
    time::{Duration, Instant},
};

use anyhow::{Result, anyhow, ensure};
use serde_json::json;

use super::{
    fleet::{Fleet, SHARED_FILE, random_digest},
    hooks::{Hooks, Waits},
    waits_rows,
};
use crate::{
    events::event,
    measure::{Figure, Row, Target, seconds},
};

/// For how long a load goes on that has no end of its own. A body may be silent for ten seconds.
const PERIOD: Duration = Duration::from_secs(6);
const POLL: Duration = Duration::from_millis(50);
const MIB: usize = 1 << 20;

/// Does `work` at least once, and again until [`PERIOD`] has passed.
fn repeat(mut work: impl FnMut() -> Result<()>) -> Result<()> {
    let started = Instant::now();
    while started.elapsed() < PERIOD {
        work()?;
    }
    Ok(())
}

/// Times `request` again and again, with pauses.
fn poll(mut request: impl FnMut() -> Result<String>) -> Result<Waits> {
    let mut waits = Waits::default();
    repeat(|| {
        waits.time(&mut request);
        thread::sleep(POLL);
        Ok(())
    })?;
    Ok(waits)
}

/// Calls hooks while `work` is done once, and reports how long that took.
fn timed<T>(hooks: &mut Hooks, work: impl FnOnce() -> Result<T> + Send) -> Result<Vec<Row>> {
    let taken = hooks.during(|| seconds(work))?;
    Ok(vec![Row::alone("That work itself", Figure::exact("s", taken), Target::None)])
}

fn events(count: usize) -> String {
    (0..count).map(|number| event(number) + "\n").collect()
}

pub fn nothing(_: &Fleet, hooks: &mut Hooks) -> Result<Vec<Row>> {
    hooks.during(|| {
        thread::sleep(PERIOD);
        Ok(Vec::new())
    })
}

pub fn questions(fleet: &Fleet, hooks: &mut Hooks) -> Result<Vec<Row>> {
    let question = format!("GET /v1/influenced?read={SHARED_FILE}&transitive=true");
    let ask = || repeat(|| fleet.ask(&question, &fleet.reader, "").map(drop));
    let stamp_and_health = || {
        fleet.ask("POST /v1/stamp", &fleet.writer, &serde_json::to_string(&random_digest())?)?;
        fleet.ask("GET /v1/health", "", "")
    };
    let waits = hooks.during(|| {
        thread::scope(|scope| {
            let askers: Vec<_> = (0..8).map(|_| scope.spawn(ask)).collect();
            let waits = poll(stamp_and_health);
            askers.into_iter().try_for_each(|asker| asker.join().map_err(|_| anyhow!("it panicked"))?)?;
            waits
        })
    })?;
    Ok(waits_rows("A stamp and a health check beside them", waits))
}

pub fn stalled_downloads(fleet: &Fleet, hooks: &mut Hooks) -> Result<Vec<Row>> {
    let open_files =
        || Ok::<_, anyhow::Error>(fs::read_dir(format!("/proc/{}/fd", fleet.node.id()))?.count());
    let before = open_files()?;
    let taken = hooks.during(|| {
        let _downloads: Vec<TcpStream> =
            (0..800).map(|_| fleet.begin("GET /v1/log", &fleet.auditor, 0)).collect::<Result<_>>()?;
        thread::sleep(PERIOD);
        fleet.run_on_folder(&["token", "revoke", "auditor"])?;
        let revoked = Instant::now();
        // The node may have opened a few more connections to its store meanwhile.
        while open_files()? > before + 40 {
            ensure!(revoked.elapsed() < PERIOD, "revoking the token did not end its downloads");
            thread::sleep(POLL);
        }
        Ok(revoked.elapsed().as_secs_f64() * 1e3)
    })?;
    Ok(vec![Row::alone(
        "From revoking that token to their end",
        Figure::exact("ms", taken),
        Target::AtMost(1000.0),
    )])
}

pub fn unfinished_uploads(fleet: &Fleet, hooks: &mut Hooks) -> Result<Vec<Row>> {
    let intent = json!({"kind": "intent", "tool": "write_file", "input": "x".repeat(100_000)}).to_string();
    let waits = hooks.during(|| {
        let spaces = vec![b' '; MIB];
        let mut uploads = Vec::new();
        for _ in 0..3 {
            let mut upload = fleet.begin("POST /v1/events", &fleet.writer, 44 * MIB)?;
            // The node may refuse one, and close its connection.
            let _ = (0..43).try_for_each(|_| upload.write_all(&spaces));
            uploads.push(upload);
        }
        poll(|| fleet.ask("POST /v1/events", &fleet.writer, &intent))
    })?;
    Ok(waits_rows("A 100 KB intent beside them", waits))
}

/// Fifty runs, one by one. Then a stamp, for which the whole index of digests is copied.
pub fn forget(fleet: &Fleet, hooks: &mut Hooks) -> Result<Vec<Row>> {
    timed(hooks, || {
        for number in 1..=50 {
            let printed = fleet.run_on_folder(&["forget", "--run", &format!("run-{number}")])?;
            ensure!(printed.contains("destroyed the salts"), "{printed}");
        }
        let printed = fleet.run_on_folder(&["forget", "--entry", &(fleet.entries / 2).to_string()])?;
        ensure!(printed.contains("destroyed the digest"), "{printed}");
        Ok(())
    })
}

pub fn repair(fleet: &Fleet, hooks: &mut Hooks) -> Result<Vec<Row>> {
    let store = rusqlite::Connection::open(fleet.dir.join(".peaklog/log.sqlite"))?;
    let key: i64 = store.query_row("SELECT min(key) FROM digests", [], |row| row.get(0))?;
    store.execute("DELETE FROM digests WHERE key = ?", [key])?;
    let rows = timed(hooks, || fleet.run_on_folder(&["check", "--repair"]))?;
    let is_back: bool =
        store.query_row("SELECT count(*) FROM digests WHERE key = ?", [key], |row| row.get(0))?;
    ensure!(is_back, "the row was not repaired");
    Ok(rows)
}

/// The sizes in which `run record` and `stamp --lines` send long input.
pub fn batches(fleet: &Fleet, hooks: &mut Hooks) -> Result<Vec<Row>> {
    let events = events(2000);
    let digests: Vec<_> = (0..10_000).map(|_| random_digest()).collect();
    let stamps = json!({"stamps": digests, "receipts": false}).to_string();
    hooks.during(|| {
        repeat(|| {
            fleet.ask("POST /v1/events", &fleet.writer, &events)?;
            fleet.ask("POST /v1/stamps", &fleet.writer, &stamps).map(drop)
        })
    })?;
    Ok(Vec::new())
}

pub fn one_batch(fleet: &Fleet, hooks: &mut Hooks) -> Result<Vec<Row>> {
    let events = events(100_000 / fleet.divisor);
    timed(hooks, || fleet.ask("POST /v1/events", &fleet.writer, &events))
}

pub fn traces(fleet: &Fleet, hooks: &mut Hooks) -> Result<Vec<Row>> {
    // Even on the small log the request must be long enough to be in a hook's way.
    let count = 50_000 / fleet.divisor.min(10);
    let span = |number: usize| {
        format!(
            r#"{{"traceId":"{number:032x}","spanId":"{number:016x}","name":"step","startTimeUnixNano":"1700000000000000000"}}"#
        )
    };
    let spans: Vec<String> = (1..=count).map(span).collect();
    let request = format!(r#"{{"resourceSpans":[{{"scopeSpans":[{{"spans":[{}]}}]}}]}}"#, spans.join(","));
    timed(hooks, || {
        let reply = fleet.ask("POST /v1/traces", &fleet.writer, &request)?;
        ensure!(reply.ends_with("{}"), "{reply}");
        let stored = Instant::now();
        while !fleet.ask(&format!("GET /v1/runs/{count:032x}"), &fleet.reader, "")?.contains(r#""sealed""#) {
            ensure!(stored.elapsed() < Duration::from_secs(60), "the traces were not sealed");
            thread::sleep(POLL);
        }
        Ok(())
    })
}
