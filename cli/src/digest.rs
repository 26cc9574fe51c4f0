//! Hashing a file that an argument names.

use std::{fs, path::Path};

use clap::builder::{PossibleValuesParser, TypedValueParser};
use indicatif::ProgressBar;
use peaklog_node::{
    Result,
    evidence::{self, Event},
};
use peaklog_prover::{Hash, StampKind};

use crate::{advice::with_hint, output};

/// Reads `--kind`.
pub fn kind_parser() -> impl TypedValueParser<Value = StampKind> {
    PossibleValuesParser::new(StampKind::ALL.iter().map(|kind| kind.name()))
        .try_map(|name| name.parse::<StampKind>())
}

/// A bar for hashing all of `paths`.
pub fn bar<'a>(paths: impl IntoIterator<Item = &'a Path>) -> ProgressBar {
    output::bytes_bar("hashing", paths.into_iter().flat_map(fs::metadata).map(|file| file.len()).sum())
}

/// The digest of a file, or of stdin.
pub fn of(path: &Path, kind: StampKind, bar: &ProgressBar) -> Result<Hash> {
    let advance = |event: Event<'_>| {
        if let Event::Advanced(bytes) = event {
            bar.inc(bytes);
        }
    };
    evidence::digest(path, kind, &advance).map_err(with_hint)
}
