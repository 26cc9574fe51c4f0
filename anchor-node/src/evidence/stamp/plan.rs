//! Whether a file needs a stamp, given the receipt that it may already have, and whether it can get one.

use std::{
    collections::HashMap,
    io::{self, Write},
    path::{Path, PathBuf},
};

use peaklog_prover::{
    Receipt, StampKind, Subject,
    verify::{self, Shown, Trust},
};

use crate::{
    Digest, Error, ErrorKind,
    evidence::{
        Failure, FileRemedy, OnFileEvent, Source, digest, failure::Result, is_dash, keep::name_for_copy,
        receipt_in,
    },
    sys::fs::{WriteOptions, folder_of},
};

/// Something to stamp, and where its receipt goes.
#[derive(Debug)]
pub(super) struct Job {
    /// Its place among the results.
    pub position: usize,
    pub source: Source,
    pub receipt: PathBuf,
}

/// What is known of a job once its source has been hashed.
pub(super) struct Plan {
    pub digest: Digest,
    pub existing: Existing,
}

/// What is at the receipt's path now.
pub(super) enum Existing {
    Nothing,
    /// A sound receipt for the same digest.
    Matching(Box<Receipt>),
    /// Something that is replaced only if the caller allows it, for this reason.
    Obstacle(Failure),
}

impl Job {
    /// Hashes the source. Without a `kind`, that of the existing receipt is used.
    pub fn plan(&self, kind: Option<StampKind>, progress: OnFileEvent) -> Result<Plan> {
        let existing = (!is_dash(&self.receipt) && self.receipt.is_file()).then(|| receipt_in(&self.receipt));
        let existing_kind = match &existing {
            Some(Ok(Receipt { subject: Subject::Stamp(stamp), .. })) => Some(stamp.kind),
            _ => None,
        };
        let kind = kind.or(existing_kind).unwrap_or_default();
        let digest = match &self.source {
            Source::File(path) => Digest { kind, digest: digest(path, kind, progress)? },
            Source::Digest(digest) => Digest { kind, digest: *digest },
        };
        let existing = existing.map_or(Existing::Nothing, |receipt| self.compare(receipt, digest));
        Ok(Plan { digest, existing })
    }

    fn compare(&self, existing: Result<Receipt>, digest: Digest) -> Existing {
        let place = self.receipt.display();
        let objection = match existing {
            Err(failure) => format!("{place} exists, and is no readable receipt ({failure})"),
            Ok(receipt) => match &receipt.subject {
                Subject::Stamp(stamp) if stamp.kind != digest.kind => {
                    format!("{place} exists, and is of kind {}", stamp.kind)
                }
                Subject::Stamp(stamp) if stamp.digest != digest.digest => {
                    format!("{} is not what {place} is for", self.source)
                }
                Subject::Stamp(_) => match verify::receipt(&receipt, &Shown::default(), &Trust::default()) {
                    Ok(_) => return Existing::Matching(Box::new(receipt)),
                    Err(fault) => format!("{place} exists, and is damaged ({fault})"),
                },
                _ => format!("{place} exists, and is not for a file"),
            },
        };
        Existing::Obstacle(
            ErrorKind::Conflict.error("receipt_exists", objection).remedy(FileRemedy::StampAnew),
        )
    }
}

/// Finds out whether receipts can be written before their files are logged. Otherwise each retry of a file
/// whose receipt has nowhere to go would log another entry. Each folder is tried once.
#[derive(Default)]
pub(super) struct WriteCheck<'a> {
    folders: HashMap<&'a Path, io::Result<()>>,
}

impl<'a> WriteCheck<'a> {
    pub fn check(&mut self, job: &'a Job, replaces: bool) -> Result<()> {
        let receipt = &job.receipt;
        let checked = match self.folders.entry(folder_of(receipt)).or_insert_with(|| try_writing(receipt)) {
            Ok(()) => check_name(receipt, replaces),
            Err(error) => Err(Error::io(receipt, error)),
        };
        checked.map_err(|error| {
            let what = format!("{} is not stamped, as its receipt cannot be written", job.source);
            error.within(what).remedy(FileRemedy::PutReceiptElsewhere)
        })
    }
}

/// Fails if no file can be written beside `receipt`, as in a read-only folder or on a full disk.
fn try_writing(receipt: &Path) -> io::Result<()> {
    let mut trial = WriteOptions::default().replace(true).create(receipt)?;
    trial.write_all(b"{}")?;
    trial.flush()
}

/// Fails if a receipt cannot have this name, or if the one that it replaces cannot be kept.
fn check_name(receipt: &Path, replaces: bool) -> Result<(), Error> {
    match receipt.symlink_metadata() {
        Ok(_) if replaces => name_for_copy(receipt).map(drop),
        Ok(_) => {
            Err(ErrorKind::Conflict
                .error("file_exists", format!("{} exists, and is no file", receipt.display())))
        }
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        Err(error) => Err(Error::io(receipt, &error)),
    }
}
