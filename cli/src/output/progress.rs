//! What `mirror` and `audit --follow` print as they check a log again and again.

use std::collections::HashSet;

use peaklog_node::{Error, ErrorKind, Result};
use peaklog_prover::{Code, verify::AuditReport};

use crate::output::{Output, audit_report, count};

/// Prints what each step found, unless the step before found the same.
#[derive(Default)]
pub struct Progress {
    last_answer: Option<Answer>,
    last_error: Option<Error>,
    /// The misdated runs that have been named.
    misdated: HashSet<String>,
    has_begun: bool,
}

/// The parts of a report whose change is worth a new line.
#[derive(Clone, Copy, PartialEq)]
struct Answer {
    size: Option<u64>,
    /// The size of the largest proven anchor. Two anchors can have the same time.
    anchored: Option<u64>,
    time: Option<u64>,
    code: Option<Code>,
}

impl Progress {
    pub fn show(&mut self, out: Output, step: &Result<AuditReport>) {
        match step {
            Ok(audit) => self.show_report(out, audit),
            Err(error) => self.show_error(out, error),
        }
    }

    fn show_report(&mut self, out: Output, audit: &AuditReport) {
        let proven = audit.report.anchors.iter().filter(|anchor| anchor.code.is_none());
        let anchored = proven.map(|anchor| anchor.size).max();
        let answer = Answer { size: audit.size, anchored, time: audit.report.time, code: audit.report.code };
        if !self.has_begun && !out.is_json() {
            audit_report::show(out, "the log", audit);
            self.misdated.extend(audit.misdated_runs.iter().cloned());
        } else if self.last_answer != Some(answer) {
            out.say(format_args!("checked {}", count(audit.size.unwrap_or_default(), "entry")));
            audit_report::verdict(out, "the log", audit);
        }
        for run in &audit.misdated_runs {
            if self.misdated.insert(run.clone()) {
                out.warn(format_args!("run {run:?} claims a time that the anchors contradict"));
            }
        }
        self.last_answer = Some(answer);
        self.last_error = None;
        self.has_begun = true;
    }

    fn show_error(&mut self, out: Output, error: &Error) {
        if self.last_error.as_ref() == Some(error) {
            return;
        }
        if error.kind == ErrorKind::Unavailable {
            out.warn(format_args!("{error} ({}); trying again", error.code));
        } else {
            out.error(&with_code(error.clone()));
        }
        self.last_answer = None;
        self.last_error = Some(error.clone());
    }
}

/// Adds the code to the message, so that it can be searched for in the output of a long run.
pub fn with_code(mut error: Error) -> Error {
    error.message = format!("{} ({})", error.message, error.code);
    error
}
