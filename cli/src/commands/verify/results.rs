//! What `verify` found, in words and in JSON.

use std::{cmp::Reverse, collections::HashSet, path::PathBuf};

use peaklog_node::{
    ErrorKind, Result,
    evidence::{FileVerdict, Record, Source, Verified},
};
use peaklog_prover::{Code, Gap, Report, Subject, Verdict};
use serde_json::{Value, json};

use super::gaps;
use crate::output::{self, Exit, Output, shell_word, verdict, with_hint};

/// The answer for one path.
struct Answer {
    path: PathBuf,
    outcome: Result<FileVerdict>,
}

/// Prints the answers, and gives the gravest exit code. With `several`, JSON lists them even if there is one.
pub fn show(out: Output, verified: Vec<Verified>, several: bool) -> Exit {
    let answers: Vec<_> = verified
        .into_iter()
        .map(|Verified { path, outcome }| Answer { path, outcome: outcome.map_err(with_hint) })
        .collect();
    let gravest = answers.iter().min_by_key(|answer| Reverse(answer.exit().gravity()));
    let gravest = gravest.expect("verifying nothing is an error");
    if !out.is_json() {
        show_verdicts(out, &answers);
        gaps::show(out, answers.iter().filter_map(Answer::report));
        if answers.len() > 1 {
            show_totals(out, &answers);
        }
        show_hints(out, &answers);
    } else if several {
        let results: Vec<_> = answers.iter().map(Answer::json).collect();
        let top = gravest.json();
        out.json(&json!({"verdict": top["verdict"], "code": top["code"], "results": results}));
    } else {
        out.json(&gravest.json());
    }
    gravest.exit()
}

fn show_verdicts(out: Output, answers: &[Answer]) {
    let mut listed: Vec<_> = answers.iter().collect();
    if listed.len() > output::MAX_LINES {
        let routine = listed.extract_if(.., |answer| answer.is_routine());
        verdict::show_grouped(out, routine.filter_map(Answer::report).collect());
        listed.sort_by_key(|answer| answer.exit().gravity());
    }
    for answer in listed {
        match &answer.outcome {
            Ok(FileVerdict { record, report, .. }) => {
                verdict::show(out, answer.record_words(record), report);
                if !report.matched_content.is_empty() && report.verdict != Some(Verdict::Invalid) {
                    out.say(format_args!(
                        "the content is the event's {}",
                        report.matched_content.join(" and ")
                    ));
                }
            }
            Err(error) if error.kind == ErrorKind::Unavailable => {
                out.say(format_args!("unchecked: {error} ({})", error.code));
            }
            Err(error) => out.note(format_args!("error: {error}")),
        }
    }
}

fn show_totals(out: Output, answers: &[Answer]) {
    let digest_only = answers.iter().filter(|answer| answer.is_digest_only()).count();
    if digest_only > 0 {
        out.warn(format_args!("there was no file to check beside {}", output::count(digest_only, "receipt")));
    }
    let count = |exit| answers.iter().filter(|answer| answer.exit() == exit).count();
    let totals = [
        (count(Exit::DONE) - digest_only, "good"),
        (count(Exit::PENDING), "pending"),
        (count(Exit::UNCHECKED), "unchecked"),
        (count(Exit::USAGE), "unreadable, missing or without a receipt"),
        (count(Exit::INVALID), "invalid"),
        (digest_only, "with only a digest checked"),
    ];
    let totals: Vec<_> =
        totals.iter().filter(|(n, _)| *n > 0).map(|(n, words)| format!("{n} {words}")).collect();
    out.say(format_args!("{} in all: {}", answers.len(), totals.join(", ")));
}

/// Gives one hint for each kind of trouble.
fn show_hints(out: Output, answers: &[Answer]) {
    let mut seen = HashSet::new();
    for answer in answers {
        let code = answer.report().and_then(|report| report.code);
        let error_code = answer.outcome.as_ref().err().map(|error| &error.code);
        if !seen.insert((code.map(|code| code as u8), error_code)) {
            continue;
        }
        if code == Some(Code::NotAnchored) && answers.len() > 1 {
            out.hint("run peaklog upgrade --wait on the same paths");
        } else if let Some(hint) = answer.hint() {
            out.hint(hint);
        }
    }
}

impl Answer {
    fn report(&self) -> Option<&Report> {
        self.outcome.as_ref().ok().map(|checked| &checked.report)
    }

    fn exit(&self) -> Exit {
        self.outcome.as_ref().map_or_else(Exit::from, |checked| checked.report.verdict.into())
    }

    /// Whether a file was hashed and found good or unanchored, so that among many it needs no line.
    fn is_routine(&self) -> bool {
        let Ok(FileVerdict { record: Record::File(_), report, .. }) = &self.outcome else { return false };
        report.holds() || report.code == Some(Code::NotAnchored)
    }

    fn is_digest_only(&self) -> bool {
        self.report().is_some_and(|report| {
            report.holds() && report.not_checked.iter().any(|gap| gap.code == Gap::File)
        })
    }

    fn hint(&self) -> Option<String> {
        let FileVerdict { evidence, report, .. } = match &self.outcome {
            Ok(checked) => checked,
            Err(error) => return error.hint.clone(),
        };
        match report.code? {
            Code::NotAnchored => Some(format!("peaklog upgrade --wait {}", shell_word(evidence))),
            Code::RunOpen => Some("export the run again once it is sealed".into()),
            Code::DigestMismatch => {
                Some("every byte counts, even line endings that git or an editor changed".into())
            }
            _ => verdict::hint(report).map(String::from),
        }
    }

    fn json(&self) -> Value {
        let mut document = match &self.outcome {
            Ok(checked) => json!(checked.report),
            Err(error) => {
                let mut document = output::error_json(error);
                for absent in
                    ["time", "no_later_than", "chain_id", "origin", "index", "bound", "first_bad_event"]
                {
                    document[absent] = Value::Null;
                }
                document["matched_content"] = json!([]);
                document["not_checked"] = json!([]);
                document["anchors"] = json!([]);
                document
            }
        };
        document["path"] = self.path.to_string_lossy().into();
        document["hint"] = self.hint().into();
        document
    }

    fn record_words(&self, record: &Record) -> String {
        let name = Source::File(self.path.clone());
        match record {
            Record::File(file) => Source::File(file.clone()).to_string(),
            Record::Receipt(subject) => format!("{} in {name}", verdict::subject_words(subject)),
            Record::Run(Some(Subject::Capsule(capsule))) => {
                format!("{} in {name}", verdict::run_words(capsule))
            }
            Record::Run(_) => name.to_string(),
        }
    }
}
