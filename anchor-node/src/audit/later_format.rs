//! Telling a later release's file from a damaged one.

use crate::{ErrorKind, Result};

/// Refuses a `format` that differs from `ours`, such as `peaklog-archive/1`, only in its version.
pub(crate) fn refuse_later(format: &str, ours: &str) -> Result<()> {
    let version = format.strip_prefix(ours.trim_end_matches(|digit: char| digit.is_ascii_digit()));
    if format == ours || version.is_none_or(|version| version.parse::<u64>().is_err()) {
        return Ok(());
    }
    let error =
        ErrorKind::Unavailable.error("unsupported_version", format!("this peaklog cannot read {format}"));
    Err(error.hint("install a later release of peaklog"))
}
