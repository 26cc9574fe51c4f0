//! From the paths that a user names to files and their evidence.

use std::{
    io,
    path::{Path, PathBuf},
};

use walkdir::{DirEntry, WalkDir};

use super::{
    Failure, FileEvent, FileRemedy, OnFileEvent,
    failure::Result,
    is_dash, is_evidence, is_litter, is_stream,
    litter::{is_in_system_folder, is_or_has_evidence},
    open,
    read::Format,
    receipt_of,
};
use crate::{Error, ErrorKind, store::Store};

/// The evidence that the user means by `path`: the receipt beside it, or else itself, under any name.
pub fn locate(path: &Path) -> Result<PathBuf> {
    if is_dash(path) || is_evidence(path) {
        return Ok(path.into());
    }
    let receipt = receipt_of(path);
    if receipt.exists() {
        Ok(receipt)
    } else if is_stream(path) || Format::of(open(path)?).is_some() {
        Ok(path.into())
    } else {
        Err(no_receipt(path))
    }
}

/// As [`locate`], where `path` may be the file whose bytes the user wants proven.
///
/// Whoever can edit a file can also delete its receipt, and overwrite the file with an honest receipt for
/// something else. That would verify. So only its name can make a file evidence here, and never its content.
pub(super) fn locate_by_name(path: &Path) -> Result<PathBuf> {
    let evidence = locate(path)?;
    let by_content = evidence == path && !is_evidence(path) && !is_stream(path);
    // A log file never verifies, and reading it gives the better advice.
    if by_content && Format::of(open(path)?) != Some(Format::Log) {
        return Err(no_receipt(path).error.remedy(FileRemedy::GiveAsEvidence(path.into())));
    }
    Ok(evidence)
}

/// The failure for a file without a receipt beside it.
pub(super) fn no_receipt(path: &Path) -> Failure {
    let message = format!("{} has no receipt: there is no {}", path.display(), receipt_of(path).display());
    ErrorKind::NotFound.error("no_receipt", message).remedy(FileRemedy::FetchReceipt(path.into()))
}

/// Whether both paths lead to one file that exists.
pub(super) fn is_same_file(one: &Path, other: &Path) -> bool {
    matches!((one.canonicalize(), other.canonicalize()), (Ok(one), Ok(other)) if one == other)
}

/// A path that the user named, or that was found in a folder which they named.
pub(super) struct Found {
    pub path: PathBuf,
    pub in_folder: bool,
    /// Why it cannot be used.
    pub failure: Option<Failure>,
}

/// `paths`, with each folder replaced by the files below it, in the order of their names.
pub(super) fn find(paths: &[PathBuf], recursive: bool, progress: OnFileEvent) -> Vec<Found> {
    let mut search = Search::default();
    for path in paths {
        let failure = if is_dash(path) || !path.is_dir() {
            None
        } else if !recursive {
            let error = ErrorKind::Usage.error("bad_path", format!("{} is a folder", path.display()));
            Some(error.remedy(FileRemedy::Recurse))
        } else if search.add_folder(path) == 0 {
            Some(ErrorKind::Usage.error("no_files", format!("{} has no files", path.display())).into())
        } else {
            continue;
        };
        search.found.push(Found { path: path.clone(), in_folder: false, failure });
    }
    if !search.litter.is_empty() {
        progress(FileEvent::PassedOverLitter(&search.litter));
    }
    if search.special > 0 {
        progress(FileEvent::PassedOverSpecial(search.special));
    }
    search.found
}

#[derive(Default)]
struct Search {
    found: Vec<Found>,
    litter: Vec<PathBuf>,
    /// How many links, pipes and devices were met.
    special: usize,
}

impl Search {
    /// Adds the files below `folder`, and returns how many there were.
    fn add_folder(&mut self, folder: &Path) -> usize {
        let belongs_to_system = |path: &Path| {
            path.strip_prefix(folder).is_ok_and(is_in_system_folder) && !is_or_has_evidence(path)
        };
        let before = self.found.len();
        for entry in WalkDir::new(folder).sort_by_file_name().into_iter().filter_entry(is_searched) {
            let (path, cause) = match entry {
                Ok(entry) if entry.file_type().is_file() => (entry.into_path(), None),
                Ok(entry) => {
                    self.special += usize::from(entry.depth() > 0 && !entry.file_type().is_dir());
                    continue;
                }
                Err(error) => {
                    let path = error.path().unwrap_or(folder).to_owned();
                    (path, Some(error.into_io_error().unwrap_or_else(|| io::ErrorKind::Other.into())))
                }
            };
            if belongs_to_system(&path) || (cause.is_none() && is_litter(&path)) {
                self.litter.push(path);
            } else {
                let failure = cause.map(|cause| Error::io(&path, &cause).into());
                self.found.push(Found { path, in_folder: true, failure });
            }
        }
        self.found.len() - before
    }
}

/// `.git` and the folders of logs are searched only if the user names them.
fn is_searched(entry: &DirEntry) -> bool {
    let is_log = || {
        Store::is_shared_in(entry.path())
            || (Store::exists_in(entry.path()) && entry.path().join("keys").is_dir())
    };
    entry.depth() == 0 || !entry.file_type().is_dir() || !(entry.file_name() == ".git" || is_log())
}
