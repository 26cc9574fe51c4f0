//! One thing to verify, and all of its checks that need no chain.

use std::path::{Path, PathBuf};

use peaklog_prover::{
    Fault, Receipt, Subject,
    verify::{self, Shown, Sound},
};

use super::{Record, VerifyOptions};
use crate::{
    Cause, ErrorKind,
    evidence::{
        Failure, FileRemedy, OnFileEvent, digest,
        failure::Result,
        file_of,
        find::{Found, locate_by_name, no_receipt},
        is_evidence, is_kept_copy, locate,
        progress::Counted,
        read::EvidenceFile,
        receipt_of,
    },
};

/// A receipt or run file, and the file that it is said to be for.
pub(super) struct Target {
    /// The path as it was named or found.
    pub path: PathBuf,
    evidence: Result<PathBuf>,
    file: Option<PathBuf>,
    /// Whether a stamp's receipt fails without its file.
    needs_file: bool,
}

/// A target after the checks that need no chain.
pub(super) struct Examined {
    pub evidence: PathBuf,
    pub record: Record,
    pub sound: Result<Sound, Fault>,
    /// The failure for a stamped file that is gone.
    pub missing_file: Option<Failure>,
}

impl Target {
    /// It is `None` for a receipt in a folder whose file is found too, since that file is the target. With
    /// `is_event`, the caller has said that the path is an event's receipt.
    pub fn of(found: Found, is_event: bool) -> Option<Self> {
        let Found { path, in_folder, failure } = found;
        let file_beside = file_of(&path).filter(|file| file.is_file());
        let file_is_found =
            file_beside.as_deref().is_some_and(|file| !is_evidence(file) && !file.is_symlink());
        let evidence = match failure {
            Some(failure) => Err(failure),
            None if !in_folder && is_event => locate(&path),
            None if !in_folder => locate_by_name(&path),
            None if file_is_found => return None,
            None if is_evidence(&path) => Ok(path.clone()),
            None if receipt_of(&path).exists() => Ok(receipt_of(&path)),
            None => Err(no_receipt(&path)),
        };
        let path_is_the_file = evidence.as_ref().is_ok_and(|evidence| *evidence != path);
        let file = if path_is_the_file { Some(path.clone()) } else { file_beside };
        // The file that a kept receipt is for has been replaced, so nobody expects it here.
        let needs_file = in_folder && !is_kept_copy(&path);
        Some(Self { path, evidence, file, needs_file })
    }

    /// Evidence that the caller named as such, alone or for `file`.
    pub fn with_evidence(file: Option<PathBuf>, evidence: &Path) -> Self {
        let path = file.clone().unwrap_or_else(|| evidence.into());
        Self { path, evidence: Ok(evidence.into()), file, needs_file: false }
    }

    /// The file whose bytes are most of the work.
    pub fn largest_file(&self) -> &Path {
        self.file.as_ref().unwrap_or(&self.path)
    }

    pub fn examine(&self, options: &VerifyOptions, progress: OnFileEvent) -> Result<Examined> {
        let evidence = self.evidence.clone()?;
        let is_not =
            |what| ErrorKind::Usage.error(Cause::Malformed, format!("{} is not {what}", evidence.display()));
        // Whoever edits a file could put a run's or an event's honest evidence in place of its receipt.
        let must_be_stamp = evidence != self.path || (self.file.is_some() && !options.has_content());
        match EvidenceFile::open(&evidence)? {
            EvidenceFile::Receipt(receipt)
                if !must_be_stamp || matches!(receipt.subject, Subject::Stamp(_)) =>
            {
                self.examine_receipt(evidence, *receipt, options, progress)
            }
            other if must_be_stamp => {
                // A later version is reported as such, since what it proves is not known.
                other.into_receipt(&evidence)?;
                Err(is_not("the receipt of a file").remedy(FileRemedy::VerifyAlone(evidence.clone())))
            }
            EvidenceFile::Run(input) if !options.has_content() => {
                let (capsule, sound) = match verify::run(Counted(input, progress), &options.trust) {
                    Ok((header, sound)) => (Some(header.receipt.subject), Ok(sound)),
                    Err(fault) => (None, Err(fault)),
                };
                Ok(Examined { evidence, record: Record::Run(capsule), sound, missing_file: None })
            }
            _ => Err(is_not("the receipt of an event, so it has no content to check").into()),
        }
    }

    fn examine_receipt(
        &self,
        evidence: PathBuf,
        receipt: Receipt,
        options: &VerifyOptions,
        progress: OnFileEvent,
    ) -> Result<Examined> {
        let mut shown = Shown::default();
        shown.content = options.content.clone();
        shown.any_content = options.any_content.clone();
        let mut hashed_file = None;
        let mut missing_file = None;
        match (&receipt.subject, &self.file) {
            (Subject::Stamp(stamp), Some(file)) => {
                shown.digest = Some(digest(file, stamp.kind, progress)?);
                hashed_file = Some(file.clone());
            }
            (Subject::Stamp(_), None) if self.needs_file => missing_file = Some(no_file(&evidence)),
            _ => {}
        }
        let sound = verify::receipt(&receipt, &shown, &options.trust);
        let record = hashed_file.map_or(Record::Receipt(receipt.subject), Record::File);
        Ok(Examined { evidence, record, sound, missing_file })
    }
}

fn no_file(receipt: &Path) -> Failure {
    let file = file_of(receipt).unwrap_or_default();
    let message = format!("{} is missing: only its receipt {} is there", file.display(), receipt.display());
    ErrorKind::NotFound.error("no_file", message).remedy(FileRemedy::RestoreFile(receipt.into()))
}
