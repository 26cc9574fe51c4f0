//! `peaklog-pack.json`, the manifest of a pack. It holds the period that the pack claims, and nothing else.

use std::fmt;

use jiff::Timestamp;
use serde::Serialize;

use crate::{
    Code, Fault, Json, Receipt,
    fault::require,
    json::{self, Shape},
    verify::Period,
};

const FORMAT: &str = "peaklog-pack/1";

/// A period that has an end, in whole seconds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct PackPeriod {
    from: Option<Timestamp>,
    to: Timestamp,
}

impl PackPeriod {
    /// The most bytes in a manifest, as UTF-8.
    pub const MAX_MANIFEST_BYTES: usize = Receipt::MAX_BYTES;

    /// The period from `from` up to, but not including, `to`. Both are in Unix seconds.
    pub fn new(from: Option<i64>, to: i64) -> Result<Self, Fault> {
        let time = |seconds| {
            let time = Timestamp::from_second(seconds).ok().filter(|time| is_plain(&time.to_string()));
            time.ok_or_else(|| Code::Malformed.because("a period must lie in the years 0 to 9999"))
        };
        let period = Self { from: from.map(time).transpose()?, to: time(to)? };
        require(from.is_none_or(|from| from < to), Code::Malformed, || {
            format!("the period {period} is empty")
        })?;
        Ok(period)
    }

    /// Reads a manifest.
    pub fn from_manifest(file: &[u8]) -> Result<Self, Fault> {
        let json = json::parse_file(file, Self::MAX_MANIFEST_BYTES, json::MAX_FILE_DEPTH)?;
        json.format(FORMAT)?;
        let from: Option<Seconds> = json.optional("from")?;
        let to: Seconds = json.field("to")?;
        Self::new(from.map(|from| from.0), to.0)
    }

    /// The text of the manifest that claims this period.
    pub fn to_manifest(self) -> String {
        let from = self.from.map_or("null".into(), |from| format!("\"{from}\""));
        format!("{{\n  \"format\": \"{FORMAT}\",\n  \"from\": {from},\n  \"to\": \"{}\"\n}}\n", self.to)
    }

    /// The first moment that is left out.
    pub fn end(self) -> Timestamp {
        self.to
    }

    /// This period, with each bound that `asked` has in place of its own.
    pub fn overridden_by(self, asked: Period) -> Result<Self, Fault> {
        Self::new(asked.from.or(Period::from(self).from), asked.to.unwrap_or(self.to.as_second()))
    }

    /// Whether all of `other` lies in this period.
    pub fn contains(self, other: Self) -> bool {
        // No start at all sorts before every time.
        self.from <= other.from && other.to <= self.to
    }
}

impl From<PackPeriod> for Period {
    fn from(period: PackPeriod) -> Self {
        Self { from: period.from.map(Timestamp::as_second), to: Some(period.to.as_second()) }
    }
}

impl fmt::Display for PackPeriod {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const WORDS: &str = "%F %T UTC";
        match self.from {
            Some(from) => write!(f, "from {}", from.strftime(WORDS))?,
            None => f.write_str("from the log's start")?,
        }
        write!(f, " up to {}", self.to.strftime(WORDS))
    }
}

/// Whether a time that was printed has a year of four digits, and no fraction.
fn is_plain(printed: &str) -> bool {
    printed.len() == "2026-03-01T00:00:00Z".len()
}

/// A time in a manifest. It has one spelling, so that all verifiers read the same period.
struct Seconds(i64);

impl Shape for Seconds {
    fn read(json: &Json) -> Result<Self, Fault> {
        let text = json.as_str().unwrap_or_default();
        let time = text.parse::<Timestamp>().ok().filter(|time| is_plain(text) && time.to_string() == text);
        time.map(|time| Self(time.as_second()))
            .ok_or_else(|| Code::Malformed.because("expected a time such as \"2026-03-01T00:00:00Z\""))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_manifest_has_one_spelling_for_each_time() {
        let read = |to: &str| {
            PackPeriod::from_manifest(format!(r#"{{"format": "{FORMAT}", "to": "{to}"}}"#).as_bytes())
        };
        assert_eq!(read("1970-01-01T00:01:00Z"), PackPeriod::new(None, 60));
        for other in ["2026-03-01", "2026-03-01t00:00:00z", "2026-03-01T00:00:00.5Z", "2016-12-31T23:59:60Z"]
        {
            assert_eq!(read(other).map_err(|fault| fault.code), Err(Code::Malformed), "{other}");
        }
    }
}
