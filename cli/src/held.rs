//! Receipts and run files on disk: how they are named, found and read.

use std::{
    fs,
    io::{Cursor, Read},
    path::{Path, PathBuf},
};

pub use peaklog_node::evidence::{file_of, is_evidence, receipt_of};
use peaklog_node::{Error, ErrorKind, Result, evidence};
use peaklog_prover::{Receipt, RunHeader, json::Documents};
use walkdir::{DirEntry, WalkDir};

use crate::{
    file,
    output::{Output, shell_word},
};

/// A file of evidence, not yet checked.
pub enum Held {
    Receipt(Box<Receipt>),
    /// All of its bytes, unread.
    Run(Box<dyn Read + Send>),
}

fn ends_with(path: &Path, suffix: &str) -> bool {
    path.as_os_str().as_encoded_bytes().to_ascii_lowercase().ends_with(suffix.as_bytes())
}

/// The evidence that the user means by `path`: the receipt beside it, or else itself, under any name.
pub fn locate(path: &Path) -> Result<PathBuf> {
    let receipt = receipt_of(path);
    if file::is_dash(path) || is_evidence(path) {
        return Ok(path.into());
    } else if receipt.exists() {
        return Ok(receipt);
    }
    (file::is_stream(path) || family(file::open(path)?).is_some())
        .then(|| path.into())
        .ok_or_else(|| no_receipt(path))
}

/// As [`locate`], where `path` may be the file whose bytes the user wants proven. Whoever can edit a file can
/// also delete its receipt, and put an honest receipt for something else in its place. So only a name can
/// make it evidence, and never its content.
pub fn locate_by_name(path: &Path) -> Result<PathBuf> {
    let evidence = locate(path)?;
    let by_content = evidence == path && !is_evidence(path) && !file::is_stream(path);
    if !by_content || family(file::open(path)?).is_some_and(|family| family == "peaklog-log") {
        return Ok(evidence);
    }
    let word = shell_word(path);
    let hint =
        format!("it looks like evidence itself; if it is meant to be: peaklog verify --receipt {word}");
    Err(no_receipt(path).hint(hint))
}

/// The error for a file without a receipt beside it.
pub fn no_receipt(path: &Path) -> Error {
    let message = format!("{} has no receipt: there is no {}", path.display(), receipt_of(path).display());
    let hint = format!("if it was stamped, fetch the receipt with: peaklog prove {}", shell_word(path));
    ErrorKind::NotFound.error("no_receipt", message).hint(hint)
}

/// The `format` of one of our files, without its version.
fn family(input: impl Read) -> Option<String> {
    let first = Documents::of_export(input).next()?.ok()?.parse().ok()?;
    let (family, _) = first.text("format")?.split_once('/')?;
    family.starts_with("peaklog-").then(|| family.into())
}

impl Held {
    /// Reads a receipt, or opens a run file.
    pub fn open(path: &Path) -> Result<Self> {
        // UTF-16 takes up to twice the limit's bytes. The reader refuses whatever is cut here.
        let (mut rest, mut start) = (file::open(path)?, Vec::new());
        let read = rest.by_ref().take(2 * Receipt::MAX_BYTES as u64 + 3).read_to_end(&mut start);
        read.map_err(|error| Error::io(path, &error))?;
        let fault = match Receipt::parse(&start) {
            Ok(receipt) => return Ok(Self::Receipt(Box::new(receipt))),
            Err(fault) => fault,
        };
        match family(&start[..]).as_deref() {
            Some("peaklog-log") => Err(ErrorKind::Usage
                .error("malformed", format!("{} is a log file, not a receipt or a run file", path.display()))
                .hint(format!("peaklog audit {}", shell_word(path)))),
            Some("peaklog-receipt") => Err(unreadable(path, fault)),
            Some("peaklog-run") => Ok(Self::Run(Box::new(Cursor::new(start).chain(rest)))),
            _ if ends_with(path, ".jsonl") => Ok(Self::Run(Box::new(Cursor::new(start).chain(rest)))),
            _ => Err(unreadable(path, fault)),
        }
    }

    /// The receipt in a file of either kind, and whether that is a run file.
    pub fn receipt_in(path: &Path) -> Result<(Receipt, bool)> {
        Self::open(path)?.into_receipt(path)
    }

    /// As [`Self::receipt_in`], for the file that was opened at `path`.
    pub fn into_receipt(self, path: &Path) -> Result<(Receipt, bool)> {
        match self {
            Self::Receipt(receipt) => Ok((*receipt, false)),
            Self::Run(input) => Ok((header(path, &mut Documents::of_export(input))?.receipt, true)),
        }
    }
}

/// Takes the first document of a run file.
fn header(path: &Path, documents: &mut Documents<impl Read>) -> Result<RunHeader> {
    let empty = || ErrorKind::Usage.error("malformed", format!("{} is empty", path.display()));
    let first = documents.next().ok_or_else(empty)?;
    first.and_then(|first| RunHeader::parse(&first)).map_err(|fault| unreadable(path, fault))
}

/// The error for evidence that cannot be read.
pub fn unreadable(path: &Path, fault: peaklog_prover::Fault) -> Error {
    let error = Error::from(fault).within(path.display());
    if error.kind != ErrorKind::Usage {
        return error;
    }
    error.hint("get a whole copy from the sender, or from the log with peaklog prove or peaklog run export")
}

/// A path that the user named, or that was found in a folder which they named.
pub struct Found {
    pub path: PathBuf,
    pub in_folder: bool,
    /// Why it cannot be used.
    pub error: Option<Error>,
}

/// `paths`, with the files below each folder in its place, by name. Logs and `.git` are passed over.
pub fn expand(paths: &[PathBuf], recursive: bool, out: Output) -> Vec<Found> {
    let (mut found, mut special) = (Vec::new(), 0);
    let mut litter = Vec::new();
    for path in paths {
        let named = |error| Found { path: path.clone(), in_folder: false, error };
        if file::is_dash(path) || !fs::metadata(path).is_ok_and(|metadata| metadata.is_dir()) {
            found.push(named(None));
            continue;
        } else if !recursive {
            let error = ErrorKind::Usage.error("bad_path", format!("{} is a folder", path.display()));
            found.push(named(Some(error.hint("add -r to take every file in it"))));
            continue;
        }
        let before = found.len();
        for entry in WalkDir::new(path).sort_by_file_name().into_iter().filter_entry(is_users) {
            let is_systems = |found: &Path| {
                found.strip_prefix(path).is_ok_and(evidence::is_in_system_folder)
                    && !evidence::is_or_has_evidence(found)
            };
            match entry {
                Ok(entry)
                    if entry.file_type().is_file()
                        && (evidence::is_litter(entry.path()) || is_systems(entry.path())) =>
                {
                    litter.push(entry.into_path())
                }
                Err(error) if error.path().is_some_and(is_systems) => {
                    litter.extend(error.path().map(Path::to_owned))
                }
                Ok(entry) if entry.file_type().is_file() => {
                    found.push(Found { path: entry.into_path(), in_folder: true, error: None });
                }
                Ok(entry) => special += usize::from(entry.depth() > 0 && !entry.file_type().is_dir()),
                Err(error) => {
                    let path = error.path().unwrap_or(path).to_owned();
                    let cause = error.into_io_error().unwrap_or_else(|| std::io::ErrorKind::Other.into());
                    found.push(Found { error: Some(Error::io(&path, &cause)), path, in_folder: true });
                }
            }
        }
        if found.len() == before {
            found.push(named(Some(
                ErrorKind::Usage.error("no_files", format!("{} has no files", path.display())),
            )));
        }
    }
    if !litter.is_empty() {
        let names: Vec<_> = litter.iter().take(3).map(|path| path.to_string_lossy()).collect();
        let more = if litter.len() > names.len() { ", ..." } else { "" };
        out.warn(format_args!(
            "passed over {}: {}{more}",
            crate::output::count(litter.len(), "system file"),
            names.join(", ")
        ));
    }
    if special > 0 {
        out.warn(format_args!("links and special files were passed over ({}); name one to take it", special));
    }
    found
}

fn is_users(entry: &DirEntry) -> bool {
    if entry.file_type().is_dir() {
        return entry.depth() == 0
            || !(entry.file_name() == ".git"
                || entry.path().join("log.sqlite").exists() && entry.path().join("keys").is_dir());
    }
    true
}
