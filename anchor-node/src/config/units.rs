//! Amounts of money, lengths of time and moments in time.

use std::{fmt, str::FromStr, time::Duration};

use alloy::primitives::utils::{ParseUnits, parse_units};
use jiff::{SignedDuration, Span, SpanRelativeTo};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use crate::{Error, ErrorKind, Result};

pub(crate) const GWEI: u128 = 1_000_000_000;
pub(crate) const ETHER: u128 = GWEI * GWEI;

/// An amount of a chain's own coin. In JSON it is a decimal string, since doubles would round it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Wei(pub u128);

/// Takes `50 gwei` or `0.01 ether`. A bare number is refused: it is too easily off by a billion.
impl FromStr for Wei {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let (number, unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
        let unit = unit.trim().to_lowercase();
        let amount = match parse_units(number.trim(), unit.as_str()) {
            Ok(ParseUnits::U256(amount)) if !number.trim().is_empty() && !unit.is_empty() => {
                amount.try_into().ok()
            }
            _ => None,
        };
        let message = "an amount needs its unit, as in `50 gwei` or `0.01 ether`";
        amount.map(Self).ok_or_else(|| ErrorKind::Usage.error("bad_amount", message))
    }
}

/// Up to six decimals, in the unit that suits the amount.
impl fmt::Display for Wei {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (unit, name) = match self.0 {
            1..1_000 => (1, "wei"),
            1_000..10_000_000_000_000 => (GWEI, "gwei"),
            _ => (ETHER, "ether"),
        };
        let text = format!("{}.{:06}", self.0 / unit, self.0 % unit * 1_000_000 / unit);
        write!(f, "{} {name}", text.trim_end_matches('0').trim_end_matches('.'))
    }
}

impl Wei {
    /// The amount as a setting: in the unit that suits it, unless that would round it.
    pub(crate) fn to_setting(self) -> String {
        Some(self.to_string())
            .filter(|text| text.parse() == Ok(self))
            .unwrap_or_else(|| format!("{} wei", self.0))
    }
}

impl Serialize for Wei {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(&self.0)
    }
}

impl<'de> Deserialize<'de> for Wei {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        String::deserialize(from)?.parse().map(Self).map_err(de::Error::custom)
    }
}

/// A length of time of at least a millisecond, such as `90s`, `5m` or `1d`. A bare number is seconds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct TimeSpan(pub Duration);

impl FromStr for TimeSpan {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let unit = if text.ends_with(|c: char| c.is_ascii_digit()) && !text.contains(':') { "s" } else { "" };
        let span = format!("{}{unit}", text.trim()).parse::<Span>();
        let length = span.and_then(|span| span.to_duration(SpanRelativeTo::days_are_24_hours()));
        let length = length.ok().filter(|length| length.as_millis() > 0);
        let message = "expected a length of time above zero, as in `90s`, `5m` or `1h`";
        length
            .map(|length| Self(length.unsigned_abs()))
            .ok_or_else(|| ErrorKind::Usage.error("bad_time", message))
    }
}

impl fmt::Display for TimeSpan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:#}", SignedDuration::try_from(self.0).unwrap_or(SignedDuration::MAX))
    }
}

/// For a setting that is written as text and read by [`FromStr`].
pub(crate) fn parsed<'de, D: Deserializer<'de>, T: FromStr<Err = Error>>(
    from: D,
) -> Result<Option<T>, D::Error> {
    String::deserialize(from)?.parse().map(Some).map_err(de::Error::custom)
}

/// Stores an optional length of time as a number of milliseconds.
pub(crate) mod optional_millis {
    use super::*;

    pub fn serialize<S: Serializer>(length: &Option<Duration>, to: S) -> Result<S::Ok, S::Error> {
        length.map(whole_millis).serialize(to)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<Option<Duration>, D::Error> {
        Ok(Option::deserialize(from)?.map(Duration::from_millis))
    }
}

fn whole_millis(length: Duration) -> u64 {
    length.as_millis().try_into().unwrap_or(u64::MAX)
}

/// A moment by the store's clock, in milliseconds since 1970.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(transparent)]
pub(crate) struct UnixMillis(pub u64);

impl UnixMillis {
    pub const EPOCH: Self = Self(0);

    pub fn of(time: jiff::Timestamp) -> Self {
        Self(time.as_millisecond().try_into().unwrap_or(0))
    }

    pub fn from_secs(seconds: u64) -> Self {
        Self(seconds.saturating_mul(1_000))
    }

    pub fn as_secs(self) -> u64 {
        self.0 / 1_000
    }

    /// The moment `length` after this one.
    pub fn plus(self, length: Duration) -> Self {
        Self(self.0.saturating_add(whole_millis(length)))
    }

    /// The moment `length` before this one.
    pub fn minus(self, length: Duration) -> Self {
        Self(self.0.saturating_sub(whole_millis(length)))
    }

    /// How long ago `earlier` was, or zero if it is in fact later.
    pub fn since(self, earlier: Self) -> Duration {
        Duration::from_millis(self.0.saturating_sub(earlier.0))
    }

    /// Whether a wait of `length` that began at `start` is over. The distance counts in either direction,
    /// so a clock that is set back ends a wait early instead of drawing it out.
    pub fn has_waited(self, start: Self, length: Duration) -> bool {
        Duration::from_millis(self.0.abs_diff(start.0)) >= length
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn amounts_need_a_unit() {
        assert_eq!("50 gwei".parse(), Ok(Wei(50 * GWEI)));
        assert_eq!("0.01ETH".parse(), Ok(Wei(ETHER / 100)));
        for bad in ["50", "", "gwei", "-1 ether", "1 dollar", "1e40 ether"] {
            assert!(bad.parse::<Wei>().is_err(), "{bad}");
        }
        let shown =
            [0, 7, GWEI / 20, 100 * GWEI, 3 * ETHER / 2000, 10 * ETHER].map(|wei| Wei(wei).to_string());
        assert_eq!(shown, ["0 ether", "7 wei", "0.05 gwei", "100 gwei", "0.0015 ether", "10 ether"]);
        assert_eq!([Wei(GWEI / 20), Wei(GWEI + 1)].map(Wei::to_setting), ["0.05 gwei", "1000000001 wei"]);
    }

    #[test]
    fn periods_are_positive_and_read_back() {
        for (text, ms) in [("90", 90_000), ("200ms", 200), ("1h 30m", 5_400_000), ("2d", 172_800_000)] {
            let period: TimeSpan = text.parse().unwrap();
            assert_eq!(period.0.as_millis(), ms);
            assert_eq!(period.to_string().parse(), Ok(period));
        }
        for bad in ["0", "-5s", "soon", "", "1 month"] {
            assert!(bad.parse::<TimeSpan>().is_err(), "{bad}");
        }
    }
}
