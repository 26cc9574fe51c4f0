//! Finding the runs that an audit of a period will ask for.

use std::{fs::File, io::Read};

use peaklog_prover::{Fault, LogLine, json::Documents, verify::Period};

use super::HubSource;
use crate::{ErrorKind, Result};

/// The runs of `period` in a log file, by the same rule as an audit that is given the same `hubs`.
pub(crate) async fn runs_of(period: Period, file: &File, hubs: &[HubSource]) -> Result<Vec<String>> {
    let mut hub_files = Vec::new();
    for hub in hubs {
        hub_files.push(hub.open().await?);
    }
    let mut has_anchor = false;
    let mut has_via = false;
    let own_lines = lines(file).inspect(|line| {
        has_anchor |= matches!(line, Ok(LogLine::Anchor(_)));
        has_via |= matches!(line, Ok(LogLine::Via(_)));
    });
    let runs = period.runs_of(own_lines, hub_files.into_iter().flat_map(lines))?;
    // A run that is left out by mistake would make an honest handover invalid.
    if period.is_bounded() && has_via && !has_anchor && hubs.is_empty() {
        let message = "only the hub's log shows which runs an audit of this period will ask for";
        return Err(ErrorKind::Usage
            .error("needs_hub", message)
            .hint("add --hub with its address or its log file"));
    }
    Ok(runs)
}

fn lines(file: impl Read) -> impl Iterator<Item = Result<LogLine, Fault>> {
    Documents::of_export(file).map(|document| LogLine::parse(&document?))
}
