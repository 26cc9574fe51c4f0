//! A report, in words.

use std::{collections::HashSet, fmt::Display};

use peaklog_prover::{Code, Gap, KnownChain, Report, Verdict};

use crate::output::{self, Output};

/// The answer. `what` names the record, as in "proven: WHAT existed by ...".
pub fn verdict(out: Output, what: impl Display, report: &Report) {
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
            let (time, chain) = (output::time(time), KnownChain::describe(chain_id));
            let bound = report
                .no_later_than
                .map(|bound| format!("; by {} if the block was backdated", output::time(bound)));
            out.say(format_args!(
                "proven: {what} existed by {time} ({chain}, {basis}){}",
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
pub fn verdicts(out: Output, mut reports: Vec<&Report>) {
    let group = |report: &Report| (report.verdict.map(|verdict| verdict as u8), report.chain_id);
    reports.sort_by_key(|report| (group(report), report.time));
    for alike in reports.chunk_by(|a, b| group(a) == group(b)) {
        let (latest, files) = (alike[alike.len() - 1], output::count(alike.len(), "file"));
        match latest.verdict {
            Some(Verdict::Pending) => out.say(format_args!("pending: {files} logged, but not anchored yet")),
            _ if alike.len() == 1 => verdict(out, files, latest),
            _ => verdict(out, format_args!("each of {files}"), latest),
        }
    }
}

/// What the reports that hold did not cover, each thing once.
pub fn gaps<'a>(out: Output, reports: impl IntoIterator<Item = &'a Report>) {
    let mut seen = HashSet::new();
    let gaps = reports.into_iter().filter(|report| report.holds()).flat_map(|report| &report.not_checked);
    gaps.filter(|gap| seen.insert(&gap.text))
        .for_each(|gap| out.say(format_args!("not checked: {}", gap.text)));
}

/// The next step, where it is the same for a receipt, a run file and a log file.
pub fn hint(report: &Report) -> Option<&'static str> {
    Some(match report.code? {
        Code::NoChain => {
            "give --rpc-url for the anchor's chain, or the --chain-id and --block-hash of its evidence"
        }
        Code::ChainUnreachable => "try again, or give another --rpc-url",
        Code::UntrustedRegistry => "pass --registry only if you know how that contract was deployed",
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
