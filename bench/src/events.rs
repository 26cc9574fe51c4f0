//! Recording events, and what a million of them do to sealing, verifying and questions.

use std::{
    fs::{self, File},
    hint::black_box,
    io::{BufRead, BufReader, BufWriter},
    ops::Range,
    path::Path,
    process::Command,
};

use anyhow::{Result, ensure};
use peaklog_node::{Client, Log, recorder::Batch};
use peaklog_prover::Json;
use serde_json::json;

use crate::{
    measure::{Figure, ROUNDS, Row, Target, micros_each, rate, side_by_side},
    process::{self, new_log, peaklog, store_bytes, wait},
};

const BATCH: usize = 10_000;
pub const SAMPLE: usize = 100_000;
const MILLION: usize = 1_000_000;

/// An event of 400 bytes, all readable.
pub fn event(n: usize) -> String {
    padded(json!({
        "kind": "llm_call", "model": "model-large-2", "provider": "example", "principal": "agent-7", "attempt": 1,
        "usage": {"input_tokens": 1000 + n % 977, "output_tokens": n % 311}, "temperature": 0.7, "step": n,
        "finish_reasons": ["tool_calls"], "subject": {"path": format!("src/module_{}.rs", n % 89)}, "note": "",
    }))
}

/// An event of 400 bytes with a retry key, and with content to salt and commit to.
pub fn event_with_content(n: usize) -> String {
    padded(json!({
        "kind": "llm_call", "model": "model-large-2", "id": format!("call-{n}"), "temperature": 0.7,
        "usage": {"input_tokens": 1000 + n % 977, "output_tokens": n % 311}, "note": "",
        "input": "Summarise the notes. ".repeat(6), "output": {"text": "Done.", "stop": true},
    }))
}

fn padded(mut event: serde_json::Value) -> String {
    event["note"] = "x".repeat(400 - event.to_string().len()).into();
    event.to_string()
}

fn lines(numbers: Range<usize>, event: fn(usize) -> String) -> String {
    numbers.map(|n| event(n) + "\n").collect()
}

fn parse_and_canonicalise(lines: impl BufRead) -> Result<()> {
    for line in lines.lines() {
        black_box(Json::parse(line?.as_bytes())?.canonical());
    }
    Ok(())
}

/// Records events in batches, one request at a time. Returns the rate.
pub fn fill(log: &Client, run: &str, numbers: Range<usize>, event: fn(usize) -> String) -> Result<f64> {
    let batch = |start: usize| lines(start..numbers.end.min(start + BATCH), event);
    // The writer makes its checkpoint after it answers, and an empty last batch waits for that.
    let batches: Vec<_> = numbers.clone().step_by(BATCH).map(batch).chain([String::new()]).collect();
    rate(numbers.len(), || {
        batches.into_iter().try_for_each(|batch| Ok(wait(log.record(Some(run), batch)).map(drop)?))
    })
}

pub fn record(dir: &Path) -> Result<Vec<Row>> {
    let plain = ("Durable 400-byte events, in batches of 10,000", event as fn(_) -> _, Target::AtLeast(0.5));
    let mut rows = Vec::new();
    for (work, event, target) in
        [plain, ("The same with an `id`, an `input` and an `output`", event_with_content, Target::None)]
    {
        let dir = dir.join(rows.len().to_string());
        let (log, mut count) = (Client::local(new_log(&dir)?), 0);
        let (run, batch) = (wait(log.open_run(&json!({})))?, lines(0..BATCH, event));
        let [ours, alone] = side_by_side(
            "/s",
            [
                &mut || {
                    count += SAMPLE;
                    fill(&log, &run, count - SAMPLE..count, event)
                },
                &mut || {
                    rate(SAMPLE, || {
                        (0..SAMPLE / BATCH).try_for_each(|_| parse_and_canonicalise(batch.as_bytes()))
                    })
                },
            ],
        )?;
        drop(log);
        rows.push(Row::new(work, ours, "parsing and canonicalising on one core", alone, target));
        rows.push(Row::alone(
            "On disk for such an event",
            Figure::exact("B", store_bytes(&dir)? / count as f64),
            Target::None,
        ));
    }
    Ok(rows)
}

pub fn long_run(dir: &Path) -> Result<Vec<Row>> {
    let (master, copy) = (dir.join("master"), dir.join("copy"));
    let log = new_log(&master)?;
    let (origin, log) = (log.origin().to_string(), Client::local(log));
    for (run, count) in [("long", MILLION), ("short", 100), ("first", 100)] {
        wait(log.open_run(&json!({"id": run})))?;
        for start in (0..count).step_by(SAMPLE) {
            fill(&log, run, start..count.min(start + SAMPLE), event)?;
        }
    }
    drop(log);

    // A run can be sealed only once, so each round has a copy of the log.
    let (mut long, mut short) = (Vec::new(), Vec::new());
    for _ in 0..ROUNDS {
        let _ = fs::remove_dir_all(&copy);
        process::run(Command::new("cp").arg("-r").arg(&master).arg(&copy))?;
        File::open(copy.join("log.sqlite"))?.sync_all()?;
        let log = Client::local(Log::open(&copy)?);
        let seal = |run| micros_each(1, |_| Ok(wait(log.seal(run, None))?));
        seal("first")?;
        short.push(seal("short")?);
        long.push(seal("long")?);
    }

    let path = dir.join("long.peak.jsonl");
    wait(Client::local(Log::open(&copy)?).export_run(
        "long",
        false,
        &mut BufWriter::new(File::create(&path)?),
    ))?;
    let [verified, alone] = side_by_side(
        "/s",
        [
            &mut || {
                rate(MILLION, || {
                    process::run(&mut peaklog(
                        dir,
                        &["verify", "long.peak.jsonl", "--no-time", "--origin", &origin],
                    ))
                })
            },
            &mut || rate(MILLION, || parse_and_canonicalise(BufReader::new(File::open(&path)?))),
        ],
    )?;
    Ok(vec![
        Row::new(
            "Verifying a run of 1M events",
            verified,
            "parsing and canonicalising it on one core",
            alone,
            Target::AtLeast(1.0),
        ),
        Row::new(
            "Sealing a run of 1M events",
            Figure::of("µs", long),
            "one of 100",
            Figure::of("µs", short),
            Target::AtMost(2.0),
        ),
    ])
}

fn commit_name(run: usize) -> String {
    crate::tree::leaf(run).to_string()[2..42].into()
}

/// A log of sealed runs of 100 events, each of which reads five files of its own and commits.
fn fleet(dir: &Path, runs: usize) -> Result<Client> {
    let log = Client::local(new_log(dir)?);
    let filler: Vec<serde_json::Value> = (0..96)
        .map(|n| Ok(json!({"event": event(n).parse::<serde_json::Value>()?})))
        .collect::<Result<_>>()?;
    for run in 0..runs {
        let reads: Vec<_> = (0..5).map(|n| json!({"path": format!("{}/{n}", commit_name(run))})).collect();
        let last = [
            json!({"reads": {"reads": reads}}),
            json!({"event": {"kind": "gate_decision", "decision": {"effect": "allow"}}}),
            json!({"event": {"kind": "commit", "subject": {"commit": commit_name(run)}, "writes": [{"path": format!("out/{run}")}]}}),
        ];
        let batch =
            json!({"open": {"lease": "lease"}, "steps": ([&filler[..], &last].concat()), "seal": true});
        wait(log.record_series(&format!("run-{run}"), &serde_json::from_str::<Batch>(&batch.to_string())?))?;
    }
    Ok(log)
}

pub fn questions(dir: &Path) -> Result<Vec<Row>> {
    fastrand::seed(8);
    let (small, large) =
        ((fleet(&dir.join("small"), 1000)?, 1000), (fleet(&dir.join("large"), 10_000)?, 10_000));
    let explain = |(log, runs): &(Client, usize)| {
        micros_each(100, |_| Ok(wait(log.explain(&commit_name(fastrand::usize(..*runs))[..12], None))?))
    };
    let influenced = |(log, runs): &(Client, usize)| {
        micros_each(200, |_| {
            let found = wait(log.influenced(&format!("{}/3", commit_name(fastrand::usize(..*runs))), true))?;
            ensure!(found.commits.len() == 1, "the commit was not found");
            Ok(())
        })
    };
    let [a, b, c, d] = side_by_side(
        "µs",
        [&mut || explain(&large), &mut || explain(&small), &mut || influenced(&large), &mut || {
            influenced(&small)
        }],
    )?;
    Ok(vec![
        Row::new("`explain` among 1M events, in runs of 100", a, "among 100k", b, Target::AtMost(2.0)),
        Row::new("`influenced --transitive` among 1M events", c, "among 100k", d, Target::AtMost(2.0)),
    ])
}
