//! Keeping evidence that is about to be replaced, so that its holder can still prove all that they could.

use std::{
    fs::{self, File},
    io,
    path::{Path, PathBuf},
};

use peaklog_prover::{
    Receipt, RunHeader, RunLine,
    json::Documents,
    verify::{self, Shown, Trust},
};

use super::{
    names::{RECEIPT_SUFFIX, RUN_FILE_SUFFIX, ends_with, is_evidence, with_suffix, without_suffix},
    read::read_text,
};
use crate::{
    Error, Result,
    log::claim::{Claim, is_anchored},
    sys::fs::WriteOptions,
};

/// Copies evidence durably to `NAME.oldN.peak.json`, or `NAME.oldN.peak.jsonl`, and returns that path.
pub(super) fn keep_copy(evidence: &Path) -> Result<PathBuf> {
    let name = name_for_copy(evidence)?;
    copy_to(evidence, &name)?;
    Ok(name)
}

/// Copies a file durably, with its permissions, to a name that must be free.
pub(super) fn copy_to(path: &Path, name: &Path) -> Result<()> {
    let mut original = File::open(path).map_err(|error| Error::io(path, &error))?;
    let mut copy = || {
        let mut file = WriteOptions::default().create(name)?;
        fs::set_permissions(file.temporary_path(), original.metadata()?.permissions())?;
        io::copy(&mut original, &mut file)?;
        file.commit()
    };
    copy().map_err(|error| Error::io(name, &error))
}

/// The first free name for a copy of `evidence`.
pub(super) fn name_for_copy(evidence: &Path) -> Result<PathBuf> {
    let is_run_file = if is_evidence(evidence) {
        ends_with(evidence, RUN_FILE_SUFFIX)
    } else {
        run_header(evidence).is_some()
    };
    let suffix = if is_run_file { RUN_FILE_SUFFIX } else { RECEIPT_SUFFIX };
    let stem = without_suffix(evidence, suffix).unwrap_or_else(|| evidence.into());
    let mut number = 1_u64;
    loop {
        let name = with_suffix(&stem, &format!(".old{number}{suffix}"));
        match name.symlink_metadata() {
            Ok(_) => number += 1,
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(name),
            Err(error) => return Err(Error::io(&name, &error)),
        }
    }
}

/// Call this before the file `new` replaces the file `old`. If `old` is evidence that may prove something
/// which `new` does not, it keeps a copy, and returns where.
pub(super) fn keep_unless_superseded(old: &Path, new: &Path) -> Result<Option<PathBuf>> {
    if !fs::metadata(old).is_ok_and(|old| old.is_file() && old.len() > 0) {
        return Ok(None);
    }
    let can_go = if let Some(header) = run_header(old) {
        supersedes_run(new, old, &header)
    } else if let Some(old) = receipt(old) {
        receipt(new).is_some_and(|new| supersedes_receipt(&new, &old))
    } else {
        // What this release cannot read may be a later release's evidence, or may be mended by hand.
        !is_evidence(old)
    };
    if can_go { Ok(None) } else { keep_copy(old).map(Some) }
}

fn receipt(path: &Path) -> Option<Receipt> {
    Receipt::parse(&read_text(path, File::open(path).ok()?, Receipt::MAX_BYTES).ok()?).ok()
}

fn run_header(path: &Path) -> Option<RunHeader> {
    let first = Documents::of_export(File::open(path).ok()?).next()?.ok()?;
    RunHeader::parse(&first).ok()
}

/// Whether `new` is sound, and has the entry, the keys and the anchors of `old`.
fn supersedes_receipt(new: &Receipt, old: &Receipt) -> bool {
    let old_claims = Claim::all_of(old);
    let new_claims = Claim::all_of(new);
    let has = |old: &Claim| {
        let evidence = &old.anchor().evidence;
        new_claims
            .iter()
            .any(|new| new.is_same(old) && (evidence.is_none() || *evidence == new.anchor().evidence))
    };
    // An anchor that only `new` has may be false, and one false anchor makes a whole receipt invalid.
    let adds_an_anchor = !old_claims.is_empty() && new_claims.len() != old_claims.len();
    new.subject == old.subject
        && new.index == old.index
        && has_keys_of(new, old)
        && old_claims.iter().all(has)
        && !adds_an_anchor
        && verify::receipt(new, &Shown::default(), &Trust::default()).is_ok()
}

fn has_keys_of(new: &Receipt, old: &Receipt) -> bool {
    new.keys.origin() == old.keys.origin() && new.keys.changes().starts_with(old.keys.changes())
}

/// Whether the run file `new` is sound, and has every event, salt and anchor of the run file `old`.
fn supersedes_run(new: &Path, old: &Path, old_header: &RunHeader) -> bool {
    let Some((new_header, _)) =
        File::open(new).ok().and_then(|file| verify::run(file, &Trust::default()).ok())
    else {
        return false;
    };
    let was = &old_header.receipt;
    let is = &new_header.receipt;
    // A run that has grown is under a later capsule. That loses nothing unless the earlier one had a time.
    let has_grown = !is_anchored(was) && was.index < is.index && has_keys_of(is, was);
    (has_grown || supersedes_receipt(is, was)) && has_events_of(new, old) == Some(true)
}

/// Whether the events of `new` start with those of `old`. It is `None` if either cannot be read that far.
fn has_events_of(new: &Path, old: &Path) -> Option<bool> {
    let lines = |path| {
        let documents = Documents::of_export(File::open(path).ok()?).skip(1);
        Some(documents.map(|document| RunLine::parse(&document.ok()?).ok()))
    };
    let mut new_lines = lines(new)?;
    for old in lines(old)? {
        let old = old?;
        let new = new_lines.next()??;
        if old.event != new.event || old.salts.is_some() && old.salts != new.salts {
            return Some(false);
        }
    }
    Some(true)
}
