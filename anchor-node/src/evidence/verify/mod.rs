//! Verifying files, receipts and run files. This reads and fetches, and the prover decides.

mod target;

use std::{
    collections::HashSet,
    path::{Path, PathBuf},
};

use peaklog_prover::{
    Code, Field, Hash, Receipt, Report, Subject, Verdict,
    verify::{self as prover, Facts, Lookup, Shown, Time, Trust},
};
use rayon::prelude::*;
use target::{Examined, Target};

use super::{Failure, OnFileEvent, Rpcs, Stage, digest, failure::Result, find::find, locate, receipt_in};
use crate::ErrorKind;

/// What to verify besides the paths, and whom to trust.
#[derive(Clone, Debug, Default)]
pub struct VerifyOptions {
    /// Whether to take every file in folders. There, a file needs its receipt and a receipt its file.
    pub recursive: bool,
    /// A receipt or run file under any name. With one path, it is the receipt of that file.
    pub evidence: Option<PathBuf>,
    /// For an event's receipt, the bytes that are said to be behind these fields.
    pub content: Vec<(Field, Vec<u8>)>,
    /// Content to hold against every commitment of an event whose salt its receipt discloses.
    pub any_content: Option<Vec<u8>>,
    /// The pins.
    pub trust: Trust,
    /// Where the time comes from.
    pub time: TimeSource,
}

impl VerifyOptions {
    fn has_content(&self) -> bool {
        !self.content.is_empty() || self.any_content.is_some()
    }
}

/// Where a verdict's time comes from.
#[derive(Clone, Debug)]
pub enum TimeSource {
    /// From these RPCs.
    Chains(Rpcs),
    /// From the anchors' own evidence, under a block that the caller knows to be final.
    Block {
        /// The block's chain.
        chain_id: u64,
        /// The block's hash.
        hash: Hash,
    },
    /// From nowhere. The best verdict is `intact`, and needs a pinned origin or key.
    Unasked,
}

impl Default for TimeSource {
    fn default() -> Self {
        Self::Chains(Rpcs::default())
    }
}

/// One thing that was to be verified.
#[derive(Debug)]
pub struct Verified {
    /// The path as it was named or found.
    pub path: PathBuf,
    /// The verdict, or why there is none.
    pub outcome: Result<FileVerdict>,
}

/// Evidence that could be read, and the verdict on it. The verdict may be `invalid`.
#[derive(Debug)]
pub struct FileVerdict {
    /// The receipt or run file.
    pub evidence: PathBuf,
    /// What the verdict is about.
    pub record: Record,
    /// The verdict.
    pub report: Report,
}

/// What a verdict is about.
#[derive(Debug)]
pub enum Record {
    /// This file, which was hashed.
    File(PathBuf),
    /// What a receipt is for, with no file beside it.
    Receipt(Subject),
    /// Every event of a run file. The subject is its capsule, unless the file is not sound.
    Run(Option<Subject>),
}

/// Verifies stamped files, receipts and run files. Each distinct anchor is looked up once.
pub async fn verify(
    paths: &[PathBuf],
    options: &VerifyOptions,
    progress: OnFileEvent<'_>,
) -> Result<Vec<Verified>> {
    let targets = targets(paths, options, progress)?;
    let stage = Stage::hashing(targets.iter().map(Target::largest_file)).begin(progress);
    let examined: Vec<_> = targets.par_iter().map(|target| target.examine(options, progress)).collect();
    drop(stage);

    let facts: Facts;
    let time = match &options.time {
        TimeSource::Chains(rpcs) => {
            let lookups = distinct_lookups(&examined);
            facts = rpcs.connect_for(&lookups).await?.facts(&lookups).await;
            Time::Chains(&facts)
        }
        &TimeSource::Block { chain_id, hash } => Time::Block { chain_id, hash },
        TimeSource::Unasked => Time::Unasked,
    };
    let verified = targets.into_iter().zip(examined).map(|(target, examined)| Verified {
        outcome: examined.and_then(|examined| conclude(&target.path, examined, time)),
        path: target.path,
    });
    Ok(verified.collect())
}

fn targets(paths: &[PathBuf], options: &VerifyOptions, progress: OnFileEvent) -> Result<Vec<Target>> {
    let targets = match (&options.evidence, paths) {
        (None, _) => {
            let is_event = options.has_content();
            let found = find(paths, options.recursive, progress);
            found.into_iter().filter_map(|found| Target::of(found, is_event)).collect()
        }
        (Some(evidence), [] | [_]) => vec![Target::with_evidence(paths.first().cloned(), evidence)],
        (Some(_), _) => {
            return Err(ErrorKind::Usage.error("usage", "a named receipt goes with one file").into());
        }
    };
    if targets.is_empty() {
        return Err(ErrorKind::Usage.error("no_files", "there is nothing to verify").into());
    }
    Ok(targets)
}

fn distinct_lookups(examined: &[Result<Examined>]) -> Vec<Lookup> {
    let sound = examined.iter().flatten().flat_map(|examined| &examined.sound);
    let lookups: HashSet<_> = sound.flat_map(|sound| sound.lookups()).collect();
    lookups.into_iter().collect()
}

fn conclude(path: &Path, examined: Examined, time: Time<'_>) -> Result<FileVerdict> {
    let Examined { evidence, record, sound, missing_file } = examined;
    let report = match sound {
        Ok(sound) => sound.conclude(time),
        Err(fault) if fault.code == Code::Malformed => {
            return Err(Failure::from(fault).within(path.display()));
        }
        Err(fault) => fault.into(),
    };
    match missing_file {
        // A wrong receipt is graver than a missing file.
        Some(failure) if report.verdict != Some(Verdict::Invalid) => Err(failure),
        _ => Ok(FileVerdict { evidence, record, report }),
    }
}

/// The receipt that the user means by `path`, and where it is. If `path` is a stamped file, this fails unless
/// the file still matches. It is for passing a receipt to a contract, which sees only the digest, and so
/// would date a file that has changed since.
pub fn current_receipt(path: &Path, progress: OnFileEvent) -> Result<(Receipt, PathBuf)> {
    let evidence = locate(path)?;
    let receipt = receipt_in(&evidence)?;
    if let Subject::Stamp(stamp) = &receipt.subject
        && evidence != path
    {
        let _stage = Stage::hashing([path]).begin(progress);
        let mut shown = Shown::default();
        shown.digest = Some(digest(path, stamp.kind, progress)?);
        if let Err(fault) = prover::receipt(&receipt, &shown, &Trust::default()) {
            return Err(Failure::from(fault).within(path.display()));
        }
    }
    Ok((receipt, evidence))
}
