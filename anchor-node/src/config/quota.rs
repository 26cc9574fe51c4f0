//! How much a token or a tenant may ask of a node.

use std::{fmt, num::NonZeroU64, str::FromStr, time::Duration};

use serde::{Deserialize, Serialize};

use super::TimeSpan;
use crate::{Error, ErrorKind, Result};

/// A node counts in memory, so a longer period would mean little.
const MAX_PERIOD: Duration = Duration::from_hours(31 * 24);
/// The units of bytes, in the order in which they are tried for showing an amount.
const BYTE_UNITS: [(&str, u64); 9] = [
    ("TiB", 1 << 40),
    ("GiB", 1 << 30),
    ("MiB", 1 << 20),
    ("TB", 1_000_000_000_000),
    ("GB", 1_000_000_000),
    ("MB", 1_000_000),
    ("KiB", 1 << 10),
    ("KB", 1_000),
    ("B", 1),
];
const TIME_UNITS: [(&str, u64); 4] = [("d", 86_400), ("h", 3_600), ("m", 60), ("s", 1)];

/// The limits on one token or tenant. The default has none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Quota {
    /// Its requests, of any kind.
    pub requests: Option<Rate>,
    /// The bytes of their bodies, after decompression.
    pub bytes: Option<Rate>,
}

/// An allowance that may be used at once, and comes back evenly over a period.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Rate {
    /// The allowance.
    pub amount: NonZeroU64,
    /// The period.
    pub seconds: NonZeroU64,
}

impl Quota {
    /// Whether it limits nothing.
    pub fn is_unlimited(&self) -> bool {
        *self == Self::default()
    }
}

impl fmt::Display for Quota {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let requests = self.requests.map(Rate::as_requests);
        let limits: Vec<String> = requests.into_iter().chain(self.bytes.map(Rate::as_bytes)).collect();
        f.write_str(&limits.join(", "))
    }
}

impl Rate {
    /// Reads a rate of requests, such as `600/m`.
    pub fn of_requests(text: &str) -> Result<Self> {
        let message = "expected a number of requests in a period of 1s to 31d, as in `600/m` or `50/10s`";
        Self::parse(text, &[("", 1)]).ok_or_else(|| bad_quota(message))
    }

    /// Reads a rate of bytes, such as `1GiB/d`.
    pub fn of_bytes(text: &str) -> Result<Self> {
        let message =
            "expected a whole amount with its unit in a period of 1s to 31d, as in `1GiB/d` or `500KB/m`";
        Self::parse(text, &BYTE_UNITS).ok_or_else(|| bad_quota(message))
    }

    fn parse(text: &str, units: &[(&str, u64)]) -> Option<Self> {
        let (amount, period) = text.split_once('/')?;
        let (number, unit) = amount.split_at(amount.find(char::is_alphabetic).unwrap_or(amount.len()));
        let (_, size) = units.iter().find(|(name, _)| name.eq_ignore_ascii_case(unit.trim()))?;
        let amount = number.trim().parse::<u64>().ok()?.checked_mul(*size)?;

        let period = period.trim();
        let count = if period.starts_with(char::is_alphabetic) { "1" } else { "" };
        let TimeSpan(period) = TimeSpan::from_str(&format!("{count}{period}")).ok()?;
        if period > MAX_PERIOD || period.subsec_nanos() != 0 {
            return None;
        }
        Some(Self { amount: NonZeroU64::new(amount)?, seconds: NonZeroU64::new(period.as_secs())? })
    }

    pub(crate) fn period(self) -> Duration {
        Duration::from_secs(self.seconds.get()).min(MAX_PERIOD)
    }

    /// In words, such as `600 requests/m`.
    pub(crate) fn as_requests(self) -> String {
        format!("{} requests/{}", self.amount, self.short_period())
    }

    /// In words, such as `1GiB/d`.
    pub(crate) fn as_bytes(self) -> String {
        let (count, unit) = in_largest_unit(self.amount.get(), &BYTE_UNITS);
        format!("{count}{unit}/{}", self.short_period())
    }

    fn short_period(self) -> String {
        match in_largest_unit(self.seconds.get(), &TIME_UNITS) {
            (1, unit) => unit.into(),
            (count, unit) => format!("{count}{unit}"),
        }
    }
}

/// `value` in the first of `units` that divides it.
fn in_largest_unit(value: u64, units: &[(&'static str, u64)]) -> (u64, &'static str) {
    let found = units.iter().find(|(_, size)| value.is_multiple_of(*size));
    found.map_or((value, ""), |(unit, size)| (value / size, unit))
}

fn bad_quota(message: &str) -> Error {
    ErrorKind::Usage.error("bad_quota", message)
}
