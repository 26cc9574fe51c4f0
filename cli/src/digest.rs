//! The digest of a file.

use std::{
    fs::{self, File},
    io::{self, BufReader, Read, Seek, SeekFrom},
    path::Path,
    sync::Mutex,
};

use blake3::hazmat::{self, ChainingValue, HasherExt, Mode};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use indicatif::ProgressBar;
use peaklog_node::{Error, ErrorKind, Log, Result, evidence};
use peaklog_prover::{Hash, Hex, StampKind};

use crate::{file, output, parallel};

/// Enough for BLAKE3's widest vectors, and still within a core's cache.
const BUFFER: usize = 128 << 10;

/// One thread's share of a large file: a power of two, so that it is a subtree of BLAKE3's tree.
const PIECE: u64 = 4 << 20;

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
    evidence::read_unchanged(path, || hash(path, kind, bar))
}

fn hash(path: &Path, kind: StampKind, bar: &ProgressBar) -> Result<Hash> {
    let failed = |error| Error::io(path, &error);
    if fs::canonicalize(path).is_ok_and(|real| real.ends_with(Log::LOCKS_FILE)) {
        let message = format!("{} holds a log's locks, and cannot be read safely", path.display());
        return Err(ErrorKind::Usage.error("bad_path", message).hint("stamp a copy from peaklog backup"));
    }
    let size = fs::metadata(path)
        .ok()
        .filter(|found| found.is_file() && !file::is_dash(path))
        .map(|found| found.len());
    if let (StampKind::Blake3, Some(size)) = (kind, size.filter(|size| *size > PIECE)) {
        return blake3_on_all_cores(path, size, bar).map_err(failed);
    }
    let input = bar.wrap_read(file::open(path)?);
    let Some(algorithm) = kind.algorithm() else {
        return file::read_json(path, input).map(|json| json.digest());
    };
    let mut hasher = algorithm.hasher();
    io::copy(&mut BufReader::with_capacity(BUFFER, input), &mut hasher).map_err(failed)?;
    Ok(hasher.finish())
}

/// It reads instead of mapping the file, so that one which is cut meanwhile gives an error and not a signal.
fn blake3_on_all_cores(path: &Path, size: u64, bar: &ProgressBar) -> io::Result<Hash> {
    static ONE_FILE_AT_A_TIME: Mutex<()> = Mutex::new(());
    let _turn = ONE_FILE_AT_A_TIME.lock();
    let starts: Vec<u64> = (0..size).step_by(PIECE as usize).collect();
    let pieces = parallel::map(parallel::cores(), &starts, |&start| {
        let (mut file, mut hasher) = (File::open(path)?, blake3::Hasher::new());
        file.seek(SeekFrom::Start(start))?;
        let mut piece = BufReader::with_capacity(BUFFER, file.take(PIECE.min(size - start)));
        let read = io::copy(&mut piece, hasher.set_input_offset(start))?;
        bar.inc(read);
        io::Result::Ok((read == PIECE.min(size - start)).then(|| hasher.finalize_non_root()))
    });
    match pieces.into_iter().collect::<io::Result<Option<Vec<_>>>>()? {
        Some(pieces) => {
            let (left, right) = halves(&pieces);
            Ok(Hex(hazmat::merge_subtrees_root(&left, &right, Mode::Hash).into()))
        }
        _ => Err(io::Error::other("it changed while it was being read")),
    }
}

/// The two children of the node over at least two `pieces`. The left one is the largest perfect tree.
fn halves(pieces: &[ChainingValue]) -> (ChainingValue, ChainingValue) {
    let node = |pieces: &[ChainingValue]| match pieces {
        [only] => *only,
        _ => {
            let (left, right) = halves(pieces);
            hazmat::merge_subtrees_non_root(&left, &right, Mode::Hash)
        }
    };
    let (left, right) = pieces.split_at(pieces.len().next_power_of_two() / 2);
    (node(left), node(right))
}
