//! An audit's report, in words. It stays short however many runs and anchors there are.

use peaklog_prover::{Code, Verdict, verify::AuditReport};

use crate::{
    exit::Exit,
    output::{Output, count},
    verify::show,
};

/// How many names a line gives.
const NAMED: usize = 10;

/// The whole report on what `name` holds.
pub fn report(out: Output, name: &str, audit: &AuditReport) -> Exit {
    out.json(audit);
    verdict(out, name, audit);
    if let Some((origin, size)) = audit.report.origin.zip(audit.size) {
        let anchors = audit.report.anchors.iter().filter(|anchor| anchor.verdict == Verdict::Proven).count();
        out.say(format_args!("origin: {origin}"));
        out.say(format_args!(
            "found: {}, {}, {}, {}",
            count(size, "entry"),
            count(audit.runs, "run"),
            count(anchors, "proven anchor"),
            count(audit.key_changes, "key change"),
        ));
    }
    let lists = [
        ("missing", &audit.missing_runs),
        ("misdated", &audit.misdated_runs),
        ("open", &audit.open_runs),
        ("abandoned", &audit.abandoned_runs),
    ];
    for (how, runs) in lists.into_iter().filter(|(_, runs)| !runs.is_empty()) {
        out.say(format_args!("{how}: {}: {}", count(runs.len(), "run"), some_of(runs)));
    }
    show::gaps(out, [&audit.report]);
    if !audit.misdated_runs.is_empty() {
        out.warn("a misdated run claims a time that the anchors contradict");
    }
    hint(audit).iter().for_each(|hint| out.hint(hint));
    audit.report.verdict.into()
}

/// The answer alone. A time is that of the entries under its anchor, and not of any later ones.
pub fn verdict(out: Output, name: &str, audit: &AuditReport) {
    let report = &audit.report;
    let dated = report.anchors.iter().filter(|anchor| {
        (anchor.verdict, Some(anchor.time), Some(anchor.chain_id))
            == (Verdict::Proven, report.time, report.chain_id)
    });
    match dated.map(|anchor| anchor.size).max().or(audit.size).filter(|_| report.holds()) {
        Some(size) => {
            show::verdict(out, format_args!("one whole history of {}", count(size, "entry")), report)
        }
        None => show::verdict(out, name, report),
    }
}

/// The first few of `names`.
pub fn some_of(names: &[String]) -> String {
    let (named, rest) = names.split_at(names.len().min(NAMED));
    match rest.len() {
        0 => named.join(", "),
        more => format!("{} and {more} more (--json lists all)", named.join(", ")),
    }
}

fn hint(audit: &AuditReport) -> Option<&'static str> {
    match audit.report.code? {
        Code::LogIncomplete => Some("get the later entries, or ask about an earlier period with --to"),
        Code::RunMissing => Some("ask the log's keeper for these runs: peaklog run export ID -o PATH"),
        Code::NotAnchored => {
            Some("audit again after the next anchor, or check all but the time with --no-time")
        }
        _ => show::hint(&audit.report),
    }
}
