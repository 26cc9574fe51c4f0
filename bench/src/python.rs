//! One durable event at a time from Python, beside other packages and a bare write.

use std::{
    io::{BufRead, BufReader, Lines, Write},
    path::Path,
    process::{Child, ChildStdout, Command, Stdio},
};

use anyhow::{Context, Result};

use crate::{
    measure::{Figure, Row, Target, side_by_side},
    process,
};

/// The events in one sample. They fill the write-ahead log at least once, so moving it is counted too.
const SAMPLE: usize = 2000;

/// A Python process that records in one way.
struct Recorder {
    child: Child,
    answers: Lines<BufReader<ChildStdout>>,
    /// The events a second in each sample.
    rates: Vec<f64>,
}

impl Recorder {
    fn start(name: &str, dir: &Path) -> Result<Self> {
        let mut python = Command::new("python3");
        python.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/python_recorders.py")).arg(name).arg(dir.join(name));
        let mut child = python.current_dir(dir).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let answers = BufReader::new(child.stdout.take().context("no pipe")?).lines();
        Ok(Self { child, answers, rates: Vec::new() })
    }

    /// Takes a sample, and returns the microseconds of CPU for each event.
    fn sample(&mut self) -> Result<f64> {
        writeln!(self.child.stdin.as_mut().context("no pipe")?, "{SAMPLE}")?;
        let answer = self.answers.next().context("the recorder failed")??;
        let (cpu, rate) = answer.split_once(' ').context("the recorder gave one figure")?;
        self.rates.push(rate.parse()?);
        Ok(cpu.parse()?)
    }

    fn finish(mut self) -> Result<()> {
        drop(self.child.stdin.take());
        process::finish(self.child).map(drop)
    }
}

pub fn run(dir: &Path) -> Result<Vec<Row>> {
    let mut peaklog = Recorder::start("peaklog", dir)?;
    let mut aegis = Recorder::start("aegis", dir)?;
    let mut noirebox = Recorder::start("noirebox", dir)?;
    let mut bare = Recorder::start("bare", dir)?;
    let [ours, by_aegis, by_noirebox, by_bare] = side_by_side(
        "µs",
        [&mut || peaklog.sample(), &mut || aegis.sample(), &mut || noirebox.sample(), &mut || bare.sample()],
    )?;
    // The first sample only warmed up.
    let [our_rate, aegis_rate, bare_rate] =
        [&peaklog, &aegis, &bare].map(|recorder| Figure::of("/s", recorder.rates[1..].into()));
    for recorder in [peaklog, aegis, noirebox, bare] {
        recorder.finish()?;
    }
    let work = "CPU for one durable event at a time from Python, 200 bytes in and 200 out";
    Ok(vec![
        Row::new(work, ours.clone(), "aegis-latent-core", by_aegis, Target::AtMost(1.0)),
        Row::new("The same", ours.clone(), "noirebox", by_noirebox, Target::AtMost(0.7)),
        Row::new("The same", ours, "a bare write with `fsync`", by_bare, Target::None),
        Row::new(
            "The rate of such events",
            our_rate.clone(),
            "aegis-latent-core",
            aegis_rate,
            Target::AtLeast(2.0),
        ),
        Row::new("The same", our_rate, "a bare write with `fsync`", bare_rate, Target::None),
    ])
}
