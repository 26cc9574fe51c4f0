//! A verifier's report, in words.

use std::{collections::HashSet, fmt::Display};

use peaklog_prover::{Capsule, Code, Gap, KnownChain, Report, Subject, Verdict};

use crate::output::{self, Output};

/// The answer. `what` names the record, as in "proven: WHAT existed by ...".
pub fn show(out: Output, what: impl Display, report: &Report) {
    let message = &report.message;
    match (report.verdict, report.code, report.time.zip(report.chain_id)) {
        (Some(Verdict::Proven), _, Some((time, chain_id))) => {
            let leaves_out = |gap| report.not_checked.iter().any(|left| left.code == gap);
            let basis = if leaves_out(Gap::BlockHash) {
                "by the given block"
            } else if leaves_out(Gap::Finality) {
                "latest block"
            } else {
                "final"
            };
            let dating = report.anchors.iter().find(|anchor| {
                anchor.verdict == Verdict::Proven && anchor.time == time && anchor.chain_id == chain_id
            });
            let how = if dating.is_some_and(|anchor| anchor.via.is_some()) { ", through a hub" } else { "" };
            let time = output::time(time);
            let chain = KnownChain::describe(chain_id);
            let bound = report
                .no_later_than
                .map(|bound| format!("; by {} if the block was backdated", output::time(bound)));
            out.say(format_args!(
                "proven: {what} existed by {time} ({chain}, {basis}{how}){}",
                bound.unwrap_or_default()
            ));
        }
        (Some(Verdict::Intact), ..) => out.say(format_args!("intact: {what} was {message}")),
        (Some(Verdict::Pending), ..) if report.index.is_some() => {
            let index = report.index.unwrap_or_default();
            out.say(format_args!("pending: {what} is logged as entry {index}, but {message}"));
        }
        (Some(verdict), Some(code), _) => out.say(format_args!("{verdict}: {what}: {message} ({code})")),
        _ => out.error(&peaklog_node::ErrorKind::Usage.error("malformed", format!("{what}: {message}"))),
    }
}

/// One answer for all the files of a verdict and a chain, with the latest of their times.
pub fn show_grouped(out: Output, mut reports: Vec<&Report>) {
    let group = |report: &Report| (report.verdict.map(|verdict| verdict as u8), report.chain_id);
    reports.sort_by_key(|report| (group(report), report.time));
    for alike in reports.chunk_by(|a, b| group(a) == group(b)) {
        let latest = alike[alike.len() - 1];
        let files = output::count(alike.len(), "file");
        match latest.verdict {
            Some(Verdict::Pending) => out.say(format_args!("pending: {files} logged, but not anchored yet")),
            _ if alike.len() == 1 => show(out, files, latest),
            _ => show(out, format_args!("each of {files}"), latest),
        }
    }
}

/// What the reports that hold did not cover, each thing once.
pub fn show_gaps<'a>(out: Output, reports: impl IntoIterator<Item = &'a Report>) {
    let mut seen = HashSet::new();
    for report in reports.into_iter().filter(|report| report.holds()) {
        for gap in &report.not_checked {
            if seen.insert(&gap.text) {
                out.say(format_args!("not checked: {}", gap.text));
            }
        }
    }
}

/// The next step, where it is the same for a receipt, a run file and a log file.
pub fn hint(report: &Report) -> Option<&'static str> {
    Some(match report.code? {
        Code::NoChain => {
            "give --rpc-url for the anchor's chain, or the --chain-id and --block-hash of its evidence"
        }
        Code::ChainUnreachable => "try again, or give another --rpc-url",
        Code::UntrustedRegistry => "pass --registry only if you know how that contract was deployed",
        Code::StampNotBound => "the receipt was edited, or its stamp was taken from another keeper's log",
        Code::UnknownKey => {
            "pin --origin, which no rotation changes, or the key that the log had when this was made"
        }
        Code::NotFinal => "try again later; --finality latest accepts a block that a reorg could still undo",
        Code::UnsupportedVersion | Code::UnknownAlgorithm => {
            "a later release of peaklog may be able to check this"
        }
        _ => return None,
    })
}

/// What a receipt is for, in words.
pub fn subject_words(subject: &Subject) -> String {
    match subject {
        Subject::Stamp(stamp) => format!("the {} digest {}", stamp.kind, stamp.digest),
        Subject::Capsule(capsule) => format!("the capsule of {}", run_words(capsule)),
        Subject::Event(proof) => {
            format!("event {} ({:?}) of run {:?}", proof.event.seq(), proof.event.kind(), proof.event.run())
        }
        _ => "the statement of keys".into(),
    }
}

/// Names a run, with its state and size.
pub fn run_words(capsule: &Capsule) -> String {
    format!("run {:?} ({}, {})", capsule.run, capsule.state, output::count(capsule.count, "event"))
}
