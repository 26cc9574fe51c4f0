//! Durable stamps, and what a log of ten million can still do.

use std::{
    io::{BufRead, BufReader, Write},
    path::Path,
    process::{Command, Stdio},
};

use anyhow::{Context, Result, ensure};
use peaklog_node::{Digest, Log};
use peaklog_prover::StampKind;

use crate::{
    measure::{Figure, Row, Target, micros_each, rate, seconds, side_by_side},
    process::{self, new_log, peaklog, store_bytes, wait},
    tree::leaf,
};

const BATCH: usize = 10_000;
/// Batches in a sample: enough to hold its share of checkpoints and index merges.
const SAMPLE: usize = 14;

/// A log whose entry `n` is a stamp of `leaf(n)`.
struct Stamped {
    log: Log,
    size: usize,
}

impl Stamped {
    fn with(dir: &Path, stamps: usize) -> Result<Self> {
        let mut stamped = Self { log: new_log(&dir.join(".peaklog"))?, size: 1 };
        (0..stamps / BATCH / 10).try_for_each(|_| stamped.append(10).map(drop))?;
        Ok(stamped)
    }

    /// Returns the rate.
    fn append(&mut self, batches: usize) -> Result<f64> {
        let digest = |n| Digest { kind: StampKind::Blake3, digest: leaf(n) };
        let digests: Vec<_> = (self.size..self.size + batches * BATCH).map(digest).collect();
        self.size += digests.len();
        // The writer makes its checkpoint after it answers, and an empty last batch waits for that.
        let mut batches = digests.chunks(BATCH).chain([&[][..]]);
        rate(digests.len(), || {
            Ok(batches.try_for_each(|batch| wait(self.log.stamp_without_receipts(batch)).map(drop))?)
        })
    }

    fn prove(&self) -> Result<f64> {
        micros_each(500, |_| Ok(wait(self.log.receipt(fastrand::usize(..self.size) as u64))?))
    }

    fn look_up(&self) -> Result<f64> {
        micros_each(500, |_| {
            let index = fastrand::usize(1..self.size);
            ensure!(wait(self.log.find(leaf(index), None))?.index == index as u64, "another stamp was found");
            Ok(())
        })
    }
}

pub fn run(dir: &Path) -> Result<Vec<Row>> {
    fastrand::seed(8);
    let (mut small, mut large) =
        (Stamped::with(&dir.join("small"), 1_000_000)?, Stamped::with(dir, 10_000_000)?);
    let [prove_large, prove_small, find_large, find_small] = side_by_side(
        "µs",
        [&mut || large.prove(), &mut || small.prove(), &mut || large.look_up(), &mut || small.look_up()],
    )?;

    let mut python = Command::new("python3");
    python.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/pymerkle_peer.py")).arg(dir.join("pymerkle.sqlite"));
    let mut peer = python.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
    let (mut orders, answers) = peer.stdin.take().zip(peer.stdout.take()).context("no pipes")?;
    let mut answers = BufReader::new(answers).lines();
    let mut pymerkle = |batches: usize| {
        writeln!(orders, "{batches}")?;
        Ok((batches * BATCH) as f64 / answers.next().context("pymerkle failed")??.parse::<f64>()?)
    };
    pymerkle(100)?;
    let [at_1m, at_10m, theirs] = side_by_side(
        "/s",
        [&mut || small.append(SAMPLE), &mut || large.append(SAMPLE), &mut || pymerkle(SAMPLE)],
    )?;
    drop(orders);
    process::finish(peer)?;

    let (origin, size) = (large.log.origin().to_string(), large.size as f64);
    drop((small, large));
    let mut rows = vec![
        Row::new(
            "Durable stamps from 1M entries, in batches of 10,000",
            at_1m.clone(),
            "pymerkle on SQLite",
            theirs,
            Target::AtLeast(2.0),
        ),
        Row::new("The same from 10M", at_10m, "from 1M", at_1m, Target::AtLeast(0.7)),
        Row::new("A signed receipt from disk at 10M", prove_large, "at 1M", prove_small, Target::AtMost(3.0)),
        Row::new(
            "A look-up by digest with its receipt at 10M",
            find_large,
            "at 1M",
            find_small,
            Target::AtMost(3.0),
        ),
        Row::alone(
            "On disk for a stamp",
            Figure::exact("B", store_bytes(&dir.join(".peaklog"))? / size),
            Target::None,
        ),
    ];
    for args in [
        &["check"][..],
        &["export", "-o", "log.peaklog.jsonl"],
        &["audit", "log.peaklog.jsonl", "--no-time", "--origin", &origin],
    ] {
        let mut peak = 0.0;
        let taken =
            seconds(|| process::run(peaklog(dir, args).stderr(Stdio::null())).map(|memory| peak = memory))?;
        let work = format!("Peak memory of `{}` on 10M entries, which took {taken:.0} s", args[0]);
        rows.push(Row::alone(&work, Figure::exact("MiB", peak), Target::AtMost(200.0)));
    }
    Ok(rows)
}
