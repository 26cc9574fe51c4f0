//! Opening files, and reading the evidence in them. Nothing here checks what it reads.

use std::{
    fs::{self, File},
    io::{self, Cursor, Read},
    path::Path,
};

use peaklog_prover::{
    Fault, Json, Receipt, RunHeader,
    json::{self, Documents},
};

use super::{Failure, FileRemedy, failure::Result, names::ends_with};
use crate::{Cause, Error, ErrorKind};

/// Whether `path` stands for stdin or stdout.
pub fn is_dash(path: &Path) -> bool {
    path.as_os_str() == "-"
}

/// Whether `path` is `-`, a pipe or a device, whose bytes can be read only once.
pub fn is_stream(path: &Path) -> bool {
    is_dash(path) || fs::metadata(path).is_ok_and(|found| !found.is_file() && !found.is_dir())
}

/// The size of a regular file. A stream has none.
pub(super) fn size_of_file(path: &Path) -> Option<u64> {
    let found = fs::metadata(path).ok()?;
    (found.is_file() && !is_dash(path)).then_some(found.len())
}

/// Opens a file, or stdin, unbuffered.
pub fn open(path: &Path) -> Result<Box<dyn Read + Send>, Error> {
    if is_dash(path) {
        return Ok(Box::new(io::stdin()));
    }
    let file = File::open(path).map_err(|error| Error::io(path, &error))?;
    if file.metadata().is_ok_and(|metadata| metadata.is_dir()) {
        return Err(Error::io(path, &io::ErrorKind::IsADirectory.into()));
    }
    Ok(Box::new(file))
}

/// Reads the one JSON document in `input`, which is from `path`.
pub fn read_json(path: &Path, input: impl Read) -> Result<Json, Error> {
    let bytes = read_text(path, input, json::MAX_BYTES)?;
    Json::parse(&bytes).map_err(|fault| Error::from(fault).within(path.display()))
}

/// Reads enough bytes for a text of `limit` bytes in any encoding. UTF-16 takes up to twice as many, and
/// a byte order mark. One more byte is read, so that a parser refuses whatever was cut short here.
pub(super) fn read_text(path: &Path, input: impl Read, limit: usize) -> Result<Vec<u8>, Error> {
    let mut bytes = Vec::new();
    input.take(2 * limit as u64 + 3).read_to_end(&mut bytes).map_err(|error| Error::io(path, &error))?;
    Ok(bytes)
}

/// Which of Peaklog's formats a file says that it has, in any version.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Format {
    Receipt,
    Run,
    Log,
    Other,
}

impl Format {
    pub fn of(input: impl Read) -> Option<Self> {
        let first = Documents::of_export(input).next()?.ok()?.parse().ok()?;
        let (name, _version) = first.text("format")?.split_once('/')?;
        Some(match name.strip_prefix("peaklog-")? {
            "receipt" => Self::Receipt,
            "run" => Self::Run,
            "log" => Self::Log,
            _ => Self::Other,
        })
    }
}

/// A receipt that has been read, or a run file that has been opened.
pub(super) enum EvidenceFile {
    Receipt(Box<Receipt>),
    /// All of the file's bytes, from the start.
    Run(Box<dyn Read + Send>),
}

impl EvidenceFile {
    pub fn open(path: &Path) -> Result<Self> {
        let mut rest = open(path)?;
        let start = read_text(path, &mut rest, Receipt::MAX_BYTES)?;
        let fault = match Receipt::parse(&start) {
            Ok(receipt) => return Ok(Self::Receipt(Box::new(receipt))),
            Err(fault) => fault,
        };
        let is_run_file = match Format::of(&start[..]) {
            Some(Format::Log) => {
                let message = format!("{} is a log file, not a receipt or a run file", path.display());
                return Err(ErrorKind::Usage
                    .error(Cause::Malformed, message)
                    .remedy(FileRemedy::Audit(path.into())));
            }
            Some(Format::Receipt) => false,
            Some(Format::Run) => true,
            Some(Format::Other) | None => ends_with(path, ".jsonl"),
        };
        if !is_run_file {
            return Err(unreadable(path, fault));
        }
        Ok(Self::Run(Box::new(Cursor::new(start).chain(rest))))
    }

    /// The receipt itself, or the one in a run file's header. `path` is where the file was opened.
    pub fn into_receipt(self, path: &Path) -> Result<Receipt> {
        let input = match self {
            Self::Receipt(receipt) => return Ok(*receipt),
            Self::Run(input) => input,
        };
        let Some(first) = Documents::of_export(input).next() else {
            return Err(ErrorKind::Usage
                .error(Cause::Malformed, format!("{} is empty", path.display()))
                .into());
        };
        let header = first.and_then(|first| RunHeader::parse(&first));
        Ok(header.map_err(|fault| unreadable(path, fault))?.receipt)
    }
}

/// The receipt at `path`, or the one in the header of the run file there.
pub fn receipt_in(path: &Path) -> Result<Receipt> {
    EvidenceFile::open(path)?.into_receipt(path)
}

/// The failure for evidence that cannot be read.
pub(super) fn unreadable(path: &Path, fault: Fault) -> Failure {
    let error = Error::from(fault).within(path.display());
    // A fresh copy does not help with a later release's format.
    let remedy = (error.kind == ErrorKind::Usage).then_some(FileRemedy::GetWholeCopy);
    Failure { error, remedy }
}
