//! `verify`, `info` and `calldata`. None of them reads a log's folder.

mod args;
pub mod calldata;
pub mod info;
pub mod show;
mod target;

use std::{collections::HashSet, path::PathBuf};

pub use args::{VerifyArgs, observer};
use clap::Args;
use peaklog_node::{Error, ErrorKind, Result};
use peaklog_prover::{Capsule, Code, Field, Gap, Report, Subject, json::MAX_BYTES};
use serde_json::{Value, json};
use target::{Examined, Target};

use crate::{
    digest,
    exit::Exit,
    file, held,
    output::{self, Output, shell_word},
    parallel,
};

#[derive(Args)]
pub struct Verify {
    /// Stamped files, receipts or run files; - is stdin. A file's receipt is PATH.peak.json
    #[arg(value_name = "PATH", required_unless_present = "receipt")]
    paths: Vec<PathBuf>,
    /// Take every file in folders. One without a receipt is an error
    #[arg(short, long)]
    recursive: bool,
    /// A receipt or run file under any name; with PATH, the receipt of that file
    #[arg(long, value_name = "PATH", conflicts_with = "recursive")]
    receipt: Option<PathBuf>,
    /// Check that this file is the event's input
    #[arg(long, value_name = "FILE", help_heading = "Content of an event")]
    input: Option<PathBuf>,
    /// Check that this file is the event's output
    #[arg(long, value_name = "FILE", help_heading = "Content of an event")]
    output: Option<PathBuf>,
    /// Check that this file is the event's private field NAME; may be repeated
    #[arg(long, value_name = "NAME=FILE", value_parser = name_and_file, help_heading = "Content of an event")]
    private: Vec<(String, PathBuf)>,
    #[command(flatten)]
    verifier: VerifyArgs,
}

/// The verdict on one target, with the record's name.
type Outcome = Result<(String, Report)>;

fn name_and_file(text: &str) -> Result<(String, PathBuf), &'static str> {
    text.split_once('=').map(|(name, file)| (name.into(), file.into())).ok_or("expected NAME=FILE")
}

impl Verify {
    fn targets(&self, out: Output) -> Result<Vec<Target>> {
        let Some(receipt) = &self.receipt else {
            return Ok(held::expand(&self.paths, self.recursive, out)
                .into_iter()
                .filter_map(|found| Target::of(found, self.content_files().next().is_some()))
                .collect());
        };
        if self.paths.len() > 1 {
            return Err(ErrorKind::Usage.error("usage", "--receipt goes with one file"));
        }
        let file = self.paths.first().cloned();
        Ok(vec![Target {
            path: file.clone().unwrap_or(receipt.clone()),
            evidence: Ok(receipt.clone()),
            file,
            needs_file: false,
        }])
    }

    fn content_files(&self) -> impl Iterator<Item = (Field, &PathBuf)> {
        let input = self.input.iter().map(|path| (Field::Input, path));
        let output = self.output.iter().map(|path| (Field::Output, path));
        input
            .chain(output)
            .chain(self.private.iter().map(|(name, path)| (Field::Private(name.clone()), path)))
    }
}

pub async fn run(args: Verify, out: Output) -> Result<Exit> {
    file::stdin_once(
        args.paths.iter().chain(&args.receipt).chain(args.content_files().map(|(_, path)| path)),
    )?;
    let (trust, targets) = (args.verifier.trust()?, args.targets(out)?);
    let content = args.content_files().map(|(field, path)| Ok((field, file::read(path, 2 * MAX_BYTES)?)));
    let content: Vec<_> = content.collect::<Result<_>>()?;

    let bar = digest::bar(targets.iter().map(Target::bulk));
    let examined =
        parallel::map(parallel::cores(), &targets, |target| target.examine(&content, &trust, &bar));
    drop(bar);
    let sound = examined.iter().flatten().flat_map(|examined| &examined.sound);
    let lookups: HashSet<_> = sound.flat_map(|sound| sound.lookups()).collect();
    let lookups = Vec::from_iter(lookups);
    let facts = args.verifier.observer(&lookups).await?.facts(&lookups).await;

    let conclude = |(examined, target): (Result<Examined>, &Target)| {
        let Examined { what, sound, missing } = examined?;
        let report = match sound {
            Ok(sound) => sound.conclude(args.verifier.time(&facts)),
            Err(fault) if fault.code == Code::Malformed => {
                return Err(Error::from(fault).within(target.path.display()));
            }
            Err(fault) => fault.into(),
        };
        match missing {
            Some(error) if report.verdict != Some(peaklog_prover::Verdict::Invalid) => Err(error),
            _ => Ok((what, report)),
        }
    };
    let outcomes: Vec<Outcome> = examined.into_iter().zip(&targets).map(conclude).collect();
    let several = args.paths.len() > 1 || args.recursive;
    let gravest = outcomes.iter().min_by_key(|outcome| std::cmp::Reverse(exit(outcome).gravity()));
    let gravest = gravest.ok_or_else(|| ErrorKind::Usage.error("no_files", "there is nothing to verify"))?;
    if !out.is_json() {
        tell(out, &targets, &outcomes);
    } else if several {
        let results: Vec<_> =
            targets.iter().zip(&outcomes).map(|(target, outcome)| document(target, outcome)).collect();
        let top = document(&targets[0], gravest);
        out.json(&json!({"verdict": top["verdict"], "code": top["code"], "results": results}));
    } else {
        out.json(&document(&targets[0], gravest));
    }
    Ok(exit(gravest))
}

fn exit(outcome: &Outcome) -> Exit {
    outcome.as_ref().map_or_else(Exit::from, |(_, report)| report.verdict.into())
}

fn hint(target: &Target, outcome: &Outcome) -> Option<String> {
    let report = match outcome {
        Ok((_, report)) => report,
        Err(error) => return error.hint.clone(),
    };
    match (report.code?, &target.evidence) {
        (Code::NotAnchored, Ok(evidence)) => Some(format!("peaklog upgrade --wait {}", shell_word(evidence))),
        (Code::RunOpen, _) => Some("export the run again once it is sealed".into()),
        (Code::DigestMismatch, _) => {
            Some("every byte counts, even line endings that git or an editor changed".into())
        }
        _ => show::hint(report).map(String::from),
    }
}

fn document(target: &Target, outcome: &Outcome) -> Value {
    let mut document = match outcome {
        Ok((_, report)) => json!(report),
        Err(error) => {
            let mut document = output::error_json(error);
            for absent in ["time", "no_later_than", "chain_id", "origin", "index", "first_bad_event"] {
                document[absent] = Value::Null;
            }
            (document["not_checked"], document["anchors"]) = (json!([]), json!([]));
            document
        }
    };
    document["path"] = target.path.to_string_lossy().into();
    document["hint"] = hint(target, outcome).into();
    document
}

fn tell(out: Output, targets: &[Target], outcomes: &[Outcome]) {
    let mut listed: Vec<_> = targets.iter().zip(outcomes).collect();
    if listed.len() > output::MAX_LINES {
        let files = listed.extract_if(.., |(target, outcome)| is_routine(target, outcome));
        show::verdicts(out, files.flat_map(|(_, outcome)| outcome).map(|(_, report)| report).collect());
        listed.sort_by_key(|(_, outcome)| exit(outcome).gravity());
    }
    for (_, outcome) in listed {
        match outcome {
            Ok((what, report)) => show::verdict(out, what, report),
            Err(error) if error.kind == ErrorKind::Unavailable => {
                out.say(format_args!("unchecked: {error} ({})", error.code));
            }
            Err(error) => out.note(format_args!("error: {error}")),
        }
    }
    let reports = || outcomes.iter().flatten().map(|(_, report)| report);
    show::gaps(out, reports());
    if outcomes.len() > 1 {
        let digest_only = reports().filter(|report| is_digest_only(report)).count();
        if digest_only > 0 {
            out.warn(format_args!(
                "there was no file to check beside {}",
                output::count(digest_only, "receipt")
            ));
        }
        let words = [
            (Exit::DONE, "good"),
            (Exit::PENDING, "pending"),
            (Exit::UNCHECKED, "unchecked"),
            (Exit::USAGE, "unreadable, missing or without a receipt"),
            (Exit::INVALID, "invalid"),
        ];
        let counts = words.map(|(code, word)| {
            let all = outcomes.iter().filter(|outcome| exit(outcome) == code).count();
            (if code == Exit::DONE { all - digest_only } else { all }, word)
        });
        let counts = counts.into_iter().chain([(digest_only, "with only a digest checked")]);
        let counts: Vec<_> = counts.filter(|(n, _)| *n > 0).map(|(n, word)| format!("{n} {word}")).collect();
        out.say(format_args!("{} in all: {}", outcomes.len(), counts.join(", ")));
    }
    // One hint for each kind of trouble.
    let mut seen = HashSet::new();
    let code = |outcome: &Outcome| {
        outcome
            .as_ref()
            .map(|(_, report)| report.code.map(|code| code as u8))
            .map_err(|error| error.code.clone())
    };
    let firsts = targets.iter().zip(outcomes).filter(|(_, outcome)| seen.insert(code(outcome)));
    for (target, outcome) in firsts {
        let hint = match code(outcome) {
            Ok(code) if code == Some(Code::NotAnchored as u8) && outcomes.len() > 1 => {
                Some("run peaklog upgrade --wait on the same paths".into())
            }
            _ => hint(target, outcome),
        };
        hint.into_iter().for_each(|hint| out.hint(hint));
    }
}

/// Whether a file was hashed and found good or unanchored, so that among many it needs no line of its own.
fn is_routine(target: &Target, outcome: &Outcome) -> bool {
    let is_sound = |(_, report): &(_, Report)| report.holds() || report.code == Some(Code::NotAnchored);
    target.file.is_some() && outcome.as_ref().is_ok_and(is_sound)
}

fn is_digest_only(report: &Report) -> bool {
    report.holds() && report.not_checked.iter().any(|gap| gap.code == Gap::File)
}

fn subject_words(subject: &Subject) -> String {
    match subject {
        Subject::Stamp(stamp) => format!("the {} digest {}", stamp.kind, stamp.digest),
        Subject::Capsule(capsule) => format!("the capsule of {}", run_words(capsule)),
        Subject::Event(proof) => {
            format!("event {} ({:?}) of run {:?}", proof.event.seq(), proof.event.kind(), proof.event.run())
        }
        _ => "the statement of keys".into(),
    }
}

fn run_words(capsule: &Capsule) -> String {
    format!("run {:?} ({}, {})", capsule.run, capsule.state, output::count(capsule.count, "event"))
}
