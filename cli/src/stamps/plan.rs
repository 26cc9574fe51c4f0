//! Whether a file needs a stamp, given the receipt that it may already have.

use std::path::{Path, PathBuf};

use indicatif::ProgressBar;
use peaklog_node::{Digest, Error, ErrorKind, Result};
use peaklog_prover::{Hash, Receipt, StampKind, Subject, verify};

use crate::{
    digest,
    file::{self, Sink},
    held::{self, Held},
    output::Output,
};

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

/// Copies a receipt that is about to be replaced to `NAME.oldN.peak.json`, since it may be the only proof
/// of an earlier version.
pub fn set_aside(receipt: &Path, out: Output) -> Result<PathBuf> {
    let stem = held::file_of(receipt).unwrap_or(receipt.into()).into_os_string();
    let mut names = (1_u64..).map(|n| {
        let mut name = stem.clone();
        name.push(format!(".old{n}{}", held::RECEIPT));
        PathBuf::from(name)
    });
    let name = names.find(|name| name.symlink_metadata().is_err()).expect("the numbers do not end");
    let mut sink = Sink::create(out, &name, false)?;
    std::io::copy(&mut file::open(receipt)?, &mut sink).map_err(|error| Error::io(&name, &error))?;
    sink.finish().map(|()| name)
}
