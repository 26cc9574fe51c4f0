//! The digest of a file.

use std::{
    fs,
    io::{self, BufReader, Read},
    path::Path,
};

use clap::builder::{PossibleValuesParser, TypedValueParser};
use indicatif::ProgressBar;
use peaklog_node::{Error, Result};
use peaklog_prover::{Hash, Json, StampKind, json};

use crate::{file, output};

/// Enough for BLAKE3's widest vectors, and still within a core's cache.
const BUFFER: usize = 128 << 10;

/// Reads `--kind`.
pub fn kind_parser() -> impl TypedValueParser<Value = StampKind> {
    PossibleValuesParser::new(StampKind::ALL.iter().map(|kind| kind.name()))
        .try_map(|name| name.parse::<StampKind>())
}

/// A bar for hashing all of `paths`.
pub fn bar<'a>(paths: impl IntoIterator<Item = &'a Path>) -> ProgressBar {
    output::bytes_bar("hashing", paths.into_iter().flat_map(fs::metadata).map(|file| file.len()).sum())
}

/// The digest of a file, or of stdin. Only a `json` document is held in memory.
pub fn of(path: &Path, kind: StampKind, bar: &ProgressBar) -> Result<Hash> {
    let failed = |error| Error::io(path, &error);
    let mut input = bar.wrap_read(file::open(path)?);
    let Some(algorithm) = kind.algorithm() else {
        // UTF-16 takes up to twice the limit's bytes. The reader refuses whatever is cut here.
        let mut bytes = Vec::new();
        input.by_ref().take(2 * json::MAX_BYTES as u64 + 3).read_to_end(&mut bytes).map_err(failed)?;
        return Json::parse(&bytes)
            .map(|json| json.digest())
            .map_err(|fault| Error::from(fault).within(path.display()));
    };
    let mut hasher = algorithm.hasher();
    io::copy(&mut BufReader::with_capacity(BUFFER, input), &mut hasher).map_err(failed)?;
    Ok(hasher.finish())
}
