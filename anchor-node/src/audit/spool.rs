//! Log files that may not fit in memory: temporary files to hold them, and reading their lines.

use std::{
    fs::File,
    io::{self, BufWriter, Read, Seek},
    path::Path,
};

use peaklog_prover::{LogLine, json::Documents};

use crate::{Error, Result};

/// The lines of a log file.
pub(crate) fn lines(file: impl Read) -> impl Iterator<Item = Result<LogLine>> {
    Documents::of_export(file).map(|document| Ok(LogLine::parse(&document?)?))
}

pub(crate) fn spool_failed(error: io::Error) -> Error {
    Error::io(Path::new("a temporary file"), &error)
}

/// A temporary file, for what may not fit in memory.
pub(crate) fn spool() -> Result<BufWriter<File>> {
    tempfile::tempfile().map(BufWriter::new).map_err(spool_failed)
}

/// A finished [`spool`], ready to be read.
pub(crate) fn rewound(spool: BufWriter<File>) -> Result<File> {
    let mut file = spool.into_inner().map_err(|error| spool_failed(error.into_error()))?;
    file.rewind().map_err(spool_failed)?;
    Ok(file)
}
