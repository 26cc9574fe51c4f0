//! One thing to verify, and all of its checks that need no chain.

use std::path::{Path, PathBuf};

use indicatif::ProgressBar;
use peaklog_node::{Error, ErrorKind, Result};
use peaklog_prover::{
    Fault, Field, Subject,
    verify::{self, Shown, Sound, Trust},
};

use crate::{
    digest, file,
    held::{self, Found, Held},
    output::shell_word,
};

/// A receipt or run file, and the file that it is said to be for.
pub struct Target {
    /// As the user knows it.
    pub path: PathBuf,
    pub evidence: Result<PathBuf>,
    pub file: Option<PathBuf>,
    /// Whether a stamp's receipt is an error without its file.
    pub needs_file: bool,
}

/// What a target came to.
pub struct Examined {
    /// The record, in words.
    pub what: String,
    pub sound: Result<Sound, Fault>,
    /// The error for a stamped file that is gone.
    pub missing: Option<Error>,
}

impl Target {
    /// `None` for a receipt in a folder, if its file is there to bring it up. With `is_event`, the user
    /// has said that the path is an event's receipt.
    pub fn of(Found { path, in_folder, error }: Found, is_event: bool) -> Option<Self> {
        let beside = held::file_of(&path).filter(|file| file.is_file());
        let evidence = match error {
            Some(error) => Err(error),
            None if !in_folder && is_event => held::locate(&path),
            None if !in_folder => held::locate_by_name(&path),
            None if beside.as_deref().is_some_and(|file| !held::is_evidence(file) && !file.is_symlink()) => {
                return None;
            }
            None if held::is_evidence(&path) => Ok(path.clone()),
            None => Some(held::receipt_of(&path))
                .filter(|receipt| receipt.exists())
                .ok_or_else(|| held::no_receipt(&path)),
        };
        let file = if evidence.as_ref().is_ok_and(|evidence| *evidence != path) {
            Some(path.clone())
        } else {
            beside
        };
        // The file that a kept receipt is for has been replaced, so nobody expects it here.
        let needs_file = in_folder && !peaklog_node::evidence::is_kept_copy(&path);
        Some(Self { path, evidence, file, needs_file })
    }

    /// The file whose bytes are most of the work.
    pub fn bulk(&self) -> &Path {
        self.file.as_ref().unwrap_or(&self.path)
    }

    pub fn examine(
        &self,
        content: &[(Field, Vec<u8>)],
        trust: &Trust,
        bar: &ProgressBar,
    ) -> Result<Examined> {
        let evidence = self.evidence.as_ref().map_err(Error::clone)?;
        let name = if file::is_dash(&self.path) { "stdin".into() } else { self.path.display().to_string() };
        let named_file = *evidence != self.path;
        // Whoever edits a file could put a run's or an event's honest evidence in place of its receipt.
        let for_file = named_file || (self.file.is_some() && content.is_empty());
        let refuse =
            |what| ErrorKind::Usage.error("malformed", format!("{} is not {what}", evidence.display()));
        let receipt = match Held::open(evidence)? {
            Held::Receipt(receipt) if !for_file || matches!(receipt.subject, Subject::Stamp(_)) => receipt,
            other if for_file => {
                // A later version is answered as such, since we cannot say what it proves.
                other.into_receipt(evidence)?;
                let hint = format!("to check it alone: peaklog verify --receipt {}", shell_word(evidence));
                return Err(refuse("the receipt of a file").hint(hint));
            }
            Held::Run(input) if content.is_empty() => {
                let checked = verify::run(bar.wrap_read(input), trust);
                let capsule = checked.as_ref().ok().and_then(|(header, _)| header.capsule().ok());
                let what = capsule
                    .map_or(name.clone(), |capsule| format!("{} in {name}", super::run_words(capsule)));
                return Ok(Examined { what, sound: checked.map(|(_, sound)| sound), missing: None });
            }
            _ => return Err(refuse("the receipt of an event, so it has no content to check")),
        };
        let mut shown = Shown::default();
        shown.content = content.to_vec();
        let what = match (&receipt.subject, &self.file) {
            (Subject::Stamp(stamp), Some(file)) => {
                shown.digest = Some(digest::of(file, stamp.kind, bar)?);
                if named_file { name } else { file.display().to_string() }
            }
            (subject, _) => format!("{} in {name}", super::subject_words(subject)),
        };
        let sound = verify::receipt(&receipt, &shown, trust);
        let lacks_file =
            self.needs_file && self.file.is_none() && matches!(receipt.subject, Subject::Stamp(_));
        let missing = lacks_file.then(|| {
            let file = held::file_of(evidence).unwrap_or_default();
            let message =
                format!("{} is missing: only its receipt {} is there", file.display(), evidence.display());
            let hint = format!(
                "put the file back; to check its digest alone: peaklog verify {}",
                shell_word(evidence)
            );
            ErrorKind::NotFound.error("no_file", message).hint(hint)
        });
        Ok(Examined { what, sound, missing })
    }
}
