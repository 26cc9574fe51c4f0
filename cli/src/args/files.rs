//! Reading and hashing the files that arguments name. The name `-` means stdin.

use std::{
    fs,
    io::Read,
    path::{Path, PathBuf},
};

use indicatif::ProgressBar;
use peaklog_node::{
    Error, ErrorKind, Result,
    evidence::{self, FileEvent, is_dash, open},
};
use peaklog_prover::{Hash, StampKind};

use crate::output::{bars, with_hint};

/// A bar for hashing all of `paths`.
pub fn hashing_bar<'a>(paths: impl IntoIterator<Item = &'a Path>) -> ProgressBar {
    bars::bytes_bar("hashing", paths.into_iter().flat_map(fs::metadata).map(|file| file.len()).sum())
}

/// The digest of a file, or of stdin.
pub fn digest(path: &Path, kind: StampKind, bar: &ProgressBar) -> Result<Hash> {
    let advance = |event: FileEvent<'_>| {
        if let FileEvent::Advanced(bytes) = event {
            bar.inc(bytes);
        }
    };
    evidence::digest(path, kind, &advance).map_err(with_hint)
}

/// Refuses a second `-`, which would be read as an empty file.
pub fn stdin_once<'a>(paths: impl IntoIterator<Item = &'a PathBuf>) -> Result<()> {
    match paths.into_iter().filter(|path| is_dash(path)).count() {
        0 | 1 => Ok(()),
        _ => Err(ErrorKind::Usage.error("usage", "only one input can come from stdin")),
    }
}

/// Reads a whole file, or stdin, of at most `limit` bytes.
pub fn read(path: &Path, limit: usize) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    // One byte more than the limit is read, to tell a file at the limit from a longer one.
    open(path)?.take(limit as u64 + 1).read_to_end(&mut bytes).map_err(|error| Error::io(path, &error))?;
    if bytes.len() > limit {
        let limit = indicatif::BinaryBytes(limit as u64);
        return Err(ErrorKind::TooLarge
            .error("too_large", format!("{} is over the limit of {limit}", path.display())));
    }
    Ok(bytes)
}
