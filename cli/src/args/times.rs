//! The arguments that give a time, a period, or how long to wait.

use clap::Args;
use jiff::{Timestamp, civil::DateTime, tz::TimeZone};
use peaklog_node::{config::TimeSpan, evidence::Wait};
use peaklog_prover::verify;

#[derive(Args, Clone, Copy)]
pub struct WaitArgs {
    /// Return only once there is a final anchor, which `peaklog serve` or `peaklog anchor` makes
    #[arg(long)]
    wait: bool,
    /// Stop waiting after this long, such as 90s or 1h, with exit code 3
    #[arg(long, value_name = "DURATION", requires = "wait")]
    timeout: Option<TimeSpan>,
}

impl WaitArgs {
    /// How to wait, or `None` without `--wait`.
    pub fn to_wait(self) -> Option<Wait> {
        self.wait.then(|| Wait::new(self.timeout.map(|period| period.0)))
    }
}

/// Reads `--from` and `--to`: RFC 3339, a date or a time in UTC, or Unix seconds.
pub fn parse_time(typed: &str) -> Result<Timestamp, &'static str> {
    let typed = typed.trim().trim_end_matches(" UTC");
    if let Ok(time) = typed.parse::<Timestamp>() {
        return Ok(time);
    }
    if let Ok(civil) = typed.parse::<DateTime>()
        && let Ok(time) = TimeZone::UTC.to_timestamp(civil)
    {
        return Ok(time);
    }
    // A shorter number is more likely a year, or a date without its dashes.
    if typed.len() > 8
        && let Ok(seconds) = typed.parse()
        && let Ok(time) = Timestamp::from_second(seconds)
    {
        return Ok(time);
    }
    Err("give a date or a time, such as 2026-03-01 or 2026-03-01T09:00:00Z")
}

/// The period in whole seconds. It is rounded outward, so that it leaves out no run.
pub fn period(from: Option<Timestamp>, to: Option<Timestamp>) -> verify::Period {
    let round_up = |time: Timestamp| time.as_second() + i64::from(time.subsec_nanosecond() > 0);
    verify::Period { from: from.map(Timestamp::as_second), to: to.map(round_up) }
}
