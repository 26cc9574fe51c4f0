//! What one request may hold. A tiny event or value takes tens of times its bytes while it is worked on,
//! and the writer does nothing else until a request is stored, so a limit on bytes alone bounds neither.

use peaklog_prover::json::{Documents, MAX_BYTES};

use crate::{Error, ErrorKind, Result};

const MAX_EVENTS: usize = 250_000;
/// In one event, or in any other request whose shape is the caller's.
const MAX_VALUES: usize = 1_000_000;
/// Salted values and index keys, in all the events of a request.
const MAX_PARTS: usize = 1_000_000;

fn too_large(message: String, hint: &str) -> Error {
    ErrorKind::TooLarge.error("too_large", message).hint(hint)
}

/// Whether `text` has few enough bytes and events for one request. It parses none of them.
pub(crate) fn fits_a_request(text: &[u8]) -> bool {
    let may_be_many = || text.iter().filter(|&&byte| byte == b'{').count() > MAX_EVENTS;
    text.len() <= MAX_BYTES && !(may_be_many() && Documents::of_events(text).nth(MAX_EVENTS).is_some())
}

pub(super) fn check_events(text: &[u8]) -> Result<()> {
    let refusal = || too_large(format!("a request has at most {MAX_EVENTS} events"), "send them in batches");
    fits_a_request(text).then_some(()).ok_or_else(refusal)
}

pub(super) fn check_parts(parts: usize) -> Result<()> {
    let refusal = || {
        let message = format!("a request has at most {MAX_PARTS} salted values and rewritten commits");
        too_large(message, "send the events in batches, as peaklog run record --follow does")
    };
    (parts <= MAX_PARTS).then_some(()).ok_or_else(refusal)
}

/// Refuses JSON of too many values, before any is built.
pub(crate) fn check_values(text: &str) -> Result<()> {
    if text.len() <= 2 * MAX_VALUES || count_values(text) <= MAX_VALUES {
        return Ok(());
    }
    let message = format!("the JSON has more than the limit of {MAX_VALUES} values");
    Err(too_large(message, "send less at once, or large content as one string or as its digest"))
}

/// Every value but the outermost follows a comma, or is the first in its array or object.
fn count_values(json: &str) -> usize {
    let (mut values, mut in_string, mut escaped, mut just_opened) = (1, false, false, false);
    for byte in json.bytes() {
        if in_string {
            (in_string, escaped) = (escaped || byte != b'"', !escaped && byte == b'\\');
        } else if !byte.is_ascii_whitespace() {
            values += usize::from(byte == b',' || (just_opened && !matches!(byte, b']' | b'}')));
            (in_string, just_opened) = (byte == b'"', matches!(byte, b'[' | b'{'));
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
