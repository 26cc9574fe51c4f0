//! What a verdict leaves out, for people: the gravest gap first, and the routine ones in one line.

use std::collections::HashSet;

use peaklog_prover::{Gap, Report, Verdict};

use crate::output::Output;

/// The gaps that get a line of their own, the gravest first. One that is not listed comes before them all.
const BY_GRAVITY: [Gap; 10] = [
    Gap::TestChain,
    Gap::File,
    Gap::BlockHash,
    Gap::Finality,
    Gap::Clock,
    Gap::Keeper,
    Gap::Binding,
    Gap::Time,
    Gap::OtherAnchors,
    Gap::Content,
];

/// Tells what the reports that hold did not cover, each thing once.
pub fn show<'a>(out: Output, reports: impl IntoIterator<Item = &'a Report>) {
    let mut grave = Vec::new();
    let mut routine = Vec::new();
    let mut seen = HashSet::new();
    for report in reports.into_iter().filter(|report| report.holds()) {
        for gap in &report.not_checked {
            match routine_words(gap.code, report) {
                Some(words) if seen.insert(words) => routine.push(words),
                None if seen.insert(&gap.text) => grave.push(gap),
                _ => {}
            }
        }
    }
    grave.sort_by_key(|gap| BY_GRAVITY.iter().position(|listed| *listed == gap.code));
    for gap in &grave {
        out.say(format_args!("not checked: {}", gap.text));
    }
    if !routine.is_empty() {
        out.say(format_args!("as usual, not checked: {}", routine.join(", ")));
    }
}

/// A few words for a gap that nearly every such answer has.
fn routine_words(gap: Gap, report: &Report) -> Option<&'static str> {
    let is_on_test_chain = report.not_checked.iter().any(|gap| gap.code == Gap::TestChain);
    let mut proven = report.anchors.iter().filter(|anchor| anchor.verdict == Verdict::Proven);
    let rests_on_hubs = report.time.is_some() && proven.all(|anchor| anchor.via.is_some());
    match gap {
        // A test chain proves nothing to others, whether or not its block is final.
        Gap::Finality if is_on_test_chain => Some("finality"),
        // No event is bound to its log, but every new stamp is.
        Gap::Binding if report.bound.is_none() => Some("where it was first recorded"),
        Gap::OnlyHistory if rests_on_hubs => Some("other histories (audit with --hub)"),
        Gap::OnlyHistory => Some("other histories (pin the log id)"),
        Gap::KeyRevocation => Some("revoked keys"),
        Gap::Completeness => Some("missing entries (audit the log)"),
        _ => None,
    }
}
