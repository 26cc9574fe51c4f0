//! What one request may hold.
//!
//! A tiny event or value takes tens of times its bytes in memory while it is worked on, and the store's writer
//! does nothing else until a request is stored. So a limit on bytes alone would bound neither memory nor time.

use peaklog_prover::json::{Documents, MAX_BYTES};

use super::RecordError;
use crate::Result;

/// The most events in a request.
pub(super) const MAX_EVENTS: usize = 250_000;
/// The most JSON values in one event, or in any other request in which the caller may nest any JSON.
pub(super) const MAX_VALUES: usize = 1_000_000;
/// The most salted values and rewritten commits in all the events of a request.
pub(super) const MAX_PARTS: usize = 1_000_000;
/// The most bytes in one read, which must fit into a manifest.
pub(super) const MAX_READ_BYTES: usize = 64 << 10;
/// The most bytes in a run's coverage, which every manifest repeats.
pub(super) const MAX_COVERAGE_BYTES: usize = 4 << 10;
/// The most bytes in the reason for ending a run. It goes into a capsule, which every auditor gets.
pub(super) const MAX_REASON_BYTES: usize = 1024;
/// The longest name of a series. It leaves room in a run's id for a number such as `.2`.
pub(super) const MAX_SERIES_NAME: usize = 116;

/// Whether `text` has few enough bytes and events for one request. It parses none of them.
pub(crate) fn fits_a_request(text: &[u8]) -> bool {
    if text.len() > MAX_BYTES {
        return false;
    }
    // Every event opens with a brace, and counting those is much faster than splitting the text.
    let braces = || text.iter().filter(|&&byte| byte == b'{').count();
    text.len() <= MAX_EVENTS || braces() <= MAX_EVENTS || Documents::of_events(text).nth(MAX_EVENTS).is_none()
}

/// Refuses JSON of too many values, before any is built.
pub(crate) fn check_values(text: &str) -> Result<()> {
    // A value and its comma take at least two bytes, so a short text needs no counting.
    if text.len() > 2 * MAX_VALUES && count_values(text) > MAX_VALUES {
        return Err(RecordError::TooManyValues.into());
    }
    Ok(())
}

/// Every value but the outermost follows a comma, or is the first in its array or object.
fn count_values(json: &str) -> usize {
    let mut values = 1;
    let mut in_string = false;
    let mut escaped = false;
    let mut just_opened = false;
    for byte in json.bytes() {
        if escaped {
            escaped = false;
        } else if in_string {
            in_string = byte != b'"';
            escaped = byte == b'\\';
        } else if !byte.is_ascii_whitespace() {
            let is_first = just_opened && !matches!(byte, b']' | b'}');
            if byte == b',' || is_first {
                values += 1;
            }
            in_string = byte == b'"';
            just_opened = matches!(byte, b'[' | b'{');
        }
    }
    values
}

#[cfg(test)]
mod tests {
    #[test]
    fn values_are_counted_whatever_their_strings_hold() {
        let cases = [("0", 1), ("[ ]", 1), ("[[],{},0]", 4), (r#"{"a,[": "\",{\\", "b": [ "]" ]}"#, 4)];
        for (json, values) in cases {
            assert_eq!(super::count_values(json), values, "{json}");
        }
    }
}
