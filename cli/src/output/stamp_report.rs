//! What became of each file that was stamped or upgraded, in words and in JSON.

use std::path::Path;

use peaklog_node::{
    Error,
    evidence::{Done, FileOutcome, Outcome, Outcomes, Source, Status, Summary},
};
use peaklog_prover::KnownChain;
use serde_json::{Value, json};

use crate::output::{self, Exit, MAX_LINES, Output, with_hint};

/// Prints every outcome and returns the most serious exit code. `statuses` are those that the command can
/// give, and `describe` makes the line for one file that is done.
pub fn show(
    out: Output,
    outcomes: &Outcomes,
    statuses: &[Status],
    describe: impl Fn(&Source, &Done) -> String,
) -> Exit {
    let files = &outcomes.files;
    let mut errors: Vec<Error> = Vec::new();
    for FileOutcome { source, outcome } in files {
        match outcome {
            Outcome::Done(done) if files.len() <= MAX_LINES => {
                out.say(format_args!("{}: {}", status_name(done.status), describe(source, done)));
            }
            Outcome::Failed(failure) => {
                let error = with_hint(failure.clone());
                // Several failures of one kind in a row need the hint only once.
                if errors.last().is_some_and(|last| last.code == error.code) {
                    out.note(format_args!("error: {error}"));
                } else {
                    out.error(&error);
                }
                errors.push(error);
            }
            Outcome::Done(_) | Outcome::NotReached => {}
        }
    }

    let counts = counts(files, statuses);
    if files.len() > 1 {
        let counted = counts.iter().filter(|(_, count)| *count > 0);
        let words: Vec<_> =
            counted.map(|(name, count)| format!("{count} {}", name.replace('_', " "))).collect();
        out.say(format_args!("{} in all: {}", files.len(), words.join(", ")));
    }
    if let Some(stopped) = outcomes.stopped.clone().map(with_hint) {
        out.error(&stopped);
        errors.push(stopped);
    }

    let gravest = errors.iter().max_by_key(|error| Exit::from(*error).gravity());
    if out.is_json() {
        let mut document = gravest.map_or_else(|| json!({"code": null}), output::error_json);
        for (name, count) in counts {
            document[name] = count.into();
        }
        document["results"] = files.iter().filter_map(file_json).collect();
        out.json(&document);
    }
    gravest.map_or(Exit::DONE, Exit::from)
}

fn counts(files: &[FileOutcome], statuses: &[Status]) -> Vec<(&'static str, usize)> {
    let names = statuses.iter().map(|status| status_name(*status)).chain(["failed", "not_reached"]);
    names
        .map(|name| (name, files.iter().filter(|file| outcome_name(&file.outcome) == name).count()))
        .collect()
}

fn outcome_name(outcome: &Outcome) -> &'static str {
    match outcome {
        Outcome::Done(done) => status_name(done.status),
        Outcome::Failed(_) => "failed",
        Outcome::NotReached => "not_reached",
    }
}

fn status_name(status: Status) -> &'static str {
    match status {
        Status::Stamped => "stamped",
        Status::Upgraded => "upgraded",
        Status::Unchanged => "unchanged",
        Status::Pending => "pending",
    }
}

fn file_json(file: &FileOutcome) -> Option<Value> {
    let mut json = match &file.outcome {
        Outcome::Done(Done { evidence, summary, .. }) => {
            let mut json = json!({
                "receipt": evidence.to_string_lossy(), "index": summary.index, "anchors": summary.chain_ids.len(),
            });
            if let Some(stamp) = summary.stamp {
                json["kind"] = json!(stamp.kind);
                json["digest"] = json!(stamp.digest);
            }
            json
        }
        Outcome::Failed(failure) => output::error_json(&with_hint(failure.clone())),
        Outcome::NotReached => return None,
    };
    json["path"] = json!(file.source.path().map(Path::to_string_lossy));
    json["status"] = outcome_name(&file.outcome).into();
    Some(json)
}

/// Where a receipt says that it is anchored.
pub fn anchors(summary: &Summary) -> String {
    let mut chains: Vec<_> = summary.chain_ids.iter().map(|&id| KnownChain::describe(id)).collect();
    chains.dedup();
    if chains.is_empty() {
        "not anchored yet".into()
    } else {
        format!("anchored on {}", chains.join(" and "))
    }
}
