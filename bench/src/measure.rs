//! Taking samples side by side, and judging them.

use std::{fmt, time::Instant};

use anyhow::Result;
use serde::{Deserialize, Serialize};

/// Samples after the warm-up.
pub const ROUNDS: usize = 7;
/// A figure is unstable if its middle samples span more than this share of their median.
const UNSTABLE: f64 = 0.2;

/// The samples of one thing.
#[derive(Clone, Serialize, Deserialize)]
pub struct Figure {
    unit: String,
    samples: Vec<f64>,
}

/// For a ratio where there is a peer, and else for the figure itself.
#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Target {
    AtLeast(f64),
    AtMost(f64),
    None,
}

#[derive(Serialize, Deserialize)]
pub struct Row {
    work: String,
    ours: Figure,
    beside: Option<(String, Figure)>,
    target: Target,
}

pub type Arm<'a> = &'a mut dyn FnMut() -> Result<f64>;

/// Takes a sample of each arm in turn, round after round, so that all meet the same weather. The first
/// round only warms up.
pub fn side_by_side<const N: usize>(unit: &str, mut arms: [Arm; N]) -> Result<[Figure; N]> {
    let mut figures = [(); N].map(|()| Figure::of(unit, Vec::new()));
    for round in 0..=ROUNDS {
        for (arm, figure) in arms.iter_mut().zip(&mut figures) {
            let sample = arm()?;
            figure.samples.extend((round > 0).then_some(sample));
        }
    }
    Ok(figures)
}

pub fn seconds<T>(work: impl FnOnce() -> Result<T>) -> Result<f64> {
    let started = Instant::now();
    let outcome = std::hint::black_box(work()?);
    let elapsed = started.elapsed();
    drop(outcome);
    Ok(elapsed.as_secs_f64())
}

/// How many things a second `work` does, if it does `count`.
pub fn rate<T>(count: usize, work: impl FnOnce() -> Result<T>) -> Result<f64> {
    Ok(count as f64 / seconds(work)?)
}

/// The mean microseconds of `count` calls.
pub fn micros_each<T>(count: usize, mut work: impl FnMut(usize) -> Result<T>) -> Result<f64> {
    Ok(1e6
        / rate(count, || (0..count).try_for_each(|n| work(n).map(|done| drop(std::hint::black_box(done)))))?)
}

impl Figure {
    pub fn of(unit: &str, samples: Vec<f64>) -> Self {
        Self { unit: unit.into(), samples }
    }

    pub fn exact(unit: &str, value: f64) -> Self {
        Self::of(unit, vec![value])
    }

    fn quantile(&self, share: f64) -> f64 {
        let mut sorted = self.samples.clone();
        sorted.sort_by(f64::total_cmp);
        sorted[(sorted.len() as f64 * share) as usize]
    }

    pub fn median(&self) -> f64 {
        self.quantile(0.5)
    }

    /// The span of the samples but the least and the greatest, as a share of the median.
    fn spread(&self) -> f64 {
        (self.quantile(0.75) - self.quantile(0.25)) / self.median()
    }
}

impl Row {
    pub fn new(work: &str, ours: Figure, peer: &str, theirs: Figure, target: Target) -> Self {
        Self { work: work.into(), ours, beside: Some((peer.into(), theirs)), target }
    }

    pub fn alone(work: &str, ours: Figure, target: Target) -> Self {
        Self { work: work.into(), ours, beside: None, target }
    }
}

fn three_digits(value: f64) -> String {
    let decimals = if value.fract() == 0.0 { 0 } else { (2.0 - value.log10().floor()).max(0.0) as usize };
    format!("{value:.decimals$}")
}

impl fmt::Display for Figure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.median(), self.unit.as_str()) {
            (rate, "/s") if rate >= 1e6 => write!(f, "{}M/s", three_digits(rate / 1e6)),
            (rate, "/s") => write!(f, "{}k/s", three_digits(rate / 1e3)),
            (value, unit) => write!(f, "{} {unit}", three_digits(value)),
        }?;
        if self.samples.len() > 1 {
            write!(
                f,
                " ±{:.0}%{}",
                50.0 * self.spread(),
                if self.spread() > UNSTABLE { " (unstable)" } else { "" }
            )?;
        }
        Ok(())
    }
}

impl fmt::Display for Row {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (judged, beside, ratio, times) = match &self.beside {
            Some((peer, theirs)) => {
                let ratio = self.ours.median() / theirs.median();
                (ratio, format!("{peer}: {theirs}"), format!("{}×", three_digits(ratio)), "×")
            }
            None => (self.ours.median(), String::new(), String::new(), ""),
        };
        let word = |met| if met { "met" } else { "**missed**" };
        let target = match self.target {
            Target::AtLeast(least) => format!("≥ {least}{times}, {}", word(judged >= least)),
            Target::AtMost(most) => format!("≤ {most}{times}, {}", word(judged <= most)),
            Target::None => String::new(),
        };
        write!(f, "| {} | {} | {beside} | {ratio} | {target} |", self.work, self.ours)
    }
}
