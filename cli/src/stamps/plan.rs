//! Whether a file needs a stamp, given the receipt that it may already have.

use std::{
    io::{self, Write},
    path::{Path, PathBuf},
};

use indicatif::ProgressBar;
use peaklog_node::{Digest, Error, ErrorKind, Result, evidence, sys::fs::WriteOptions};
use peaklog_prover::{Hash, Receipt, StampKind, Subject, verify};

use crate::{digest, file, held::Held};

/// What is to be stamped.
pub enum Source {
    File(PathBuf),
    Digest(Hash),
}

/// Something to stamp, and where its receipt goes.
pub struct Job {
    pub source: Source,
    pub receipt: PathBuf,
}

/// A job whose digest is known.
pub struct Plan {
    pub digest: Digest,
    pub old: Old,
}

/// What is at the receipt's path now.
pub enum Old {
    Nothing,
    /// A sound receipt for the same digest.
    Matches(Box<Receipt>),
    /// Something that only `--force` may replace, for this reason.
    InTheWay(Error),
}

impl Job {
    pub fn path(&self) -> Option<&Path> {
        if let Source::File(path) = &self.source { Some(path) } else { None }
    }

    pub fn name(&self) -> String {
        match &self.source {
            Source::File(path) if file::is_dash(path) => "stdin".into(),
            Source::File(path) => path.display().to_string(),
            Source::Digest(digest) => digest.to_string(),
        }
    }

    /// Hashes the source. With no `kind`, it is that of the old receipt.
    pub fn plan(&self, kind: Option<StampKind>, bar: &ProgressBar) -> Result<Plan> {
        let old = (!file::is_dash(&self.receipt) && self.receipt.is_file())
            .then(|| Held::receipt_in(&self.receipt));
        let old = old.map(|old| old.map(|(receipt, _)| receipt));
        let stamp = match &old {
            Some(Ok(Receipt { subject: Subject::Stamp(stamp), .. })) => Some(*stamp),
            _ => None,
        };
        let kind = kind.or(stamp.map(|stamp| stamp.kind)).unwrap_or_default();
        let digest = match &self.source {
            Source::File(path) => digest::of(path, kind, bar)?,
            Source::Digest(digest) => *digest,
        };
        let place = self.receipt.display();
        let old = match (old, stamp) {
            (None, _) => Old::Nothing,
            (Some(Err(error)), _) => {
                in_the_way(format!("{place} exists, and is no readable receipt ({error})"))
            }
            (_, None) => in_the_way(format!("{place} exists, and is not for a file")),
            (_, Some(stamp)) if stamp.kind != kind => {
                in_the_way(format!("{place} exists, and is of kind {}", stamp.kind))
            }
            (_, Some(stamp)) if stamp.digest != digest => {
                in_the_way(format!("{} is not what {place} is for", self.name()))
            }
            (Some(Ok(receipt)), _) => {
                match verify::receipt(&receipt, &Default::default(), &Default::default()) {
                    Ok(_) => Old::Matches(Box::new(receipt)),
                    Err(fault) => in_the_way(format!("{place} exists, and is damaged ({fault})")),
                }
            }
        };
        Ok(Plan { digest: Digest { kind, digest }, old })
    }
}

fn in_the_way(message: String) -> Old {
    let error = ErrorKind::Conflict.error("receipt_exists", message);
    Old::InTheWay(error.hint("--force stamps it anew, and keeps the old receipt under another name"))
}

/// Fails if a receipt could not be given this name, or if the one that it is to `replace` could not be kept.
pub fn check_name(receipt: &Path, replace: bool) -> Result<()> {
    match receipt.symlink_metadata() {
        Ok(_) if replace => evidence::name_for_copy(receipt).map(drop),
        Ok(_) => {
            Err(ErrorKind::Conflict
                .error("file_exists", format!("{} exists, and is no file", receipt.display())))
        }
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        Err(error) => Err(Error::io(receipt, &error)),
    }
}

/// Fails if no file can be written beside `receipt`, as in a read-only folder or on a full disk.
pub fn check_folder(receipt: &Path) -> io::Result<()> {
    let mut trial = WriteOptions::default().replace(true).create(receipt)?;
    trial.write_all(b"{}")?;
    trial.flush()
}
