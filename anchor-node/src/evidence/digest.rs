//! The digest of a file.

use std::{
    fs::{self, File},
    io::{self, BufReader, Read, Seek, SeekFrom},
    path::Path,
};

use blake3::hazmat::{self, ChainingValue, HasherExt, Mode};
use peaklog_prover::{Hash, Hex, StampKind};
use rayon::prelude::*;

use super::{
    FileEvent, FileRemedy, OnFileEvent, failure::Result, open, progress::Counted, read::size_of_file,
    read_json, unchanged::read_unchanged,
};
use crate::{Error, ErrorKind, store::Store};

/// Enough for BLAKE3's widest vectors, and still within a core's cache.
const BUFFER_BYTES: usize = 128 << 10;

/// One thread's share of a large file. It is a power of two, so that it is a subtree of BLAKE3's tree.
const PIECE_BYTES: u64 = 4 << 20;

/// The digest of a file, or of stdin. Only a `json` document is held in memory. It fails if the file changes
/// meanwhile. `progress` hears of the bytes that are read, but of no stage.
pub fn digest(path: &Path, kind: StampKind, progress: OnFileEvent) -> Result<Hash> {
    // Closing this file would drop the locks that this process holds on the log.
    if fs::canonicalize(path).is_ok_and(|real| Store::is_lock_file(&real)) {
        let message = format!("{} holds a log's locks, and cannot be read safely", path.display());
        return Err(ErrorKind::Usage.error("bad_path", message).remedy(FileRemedy::StampBackup));
    }
    Ok(read_unchanged(path, || hash(path, kind, progress))?)
}

fn hash(path: &Path, kind: StampKind, progress: OnFileEvent) -> Result<Hash, Error> {
    let failed = |error| Error::io(path, &error);
    if kind == StampKind::Blake3
        && let Some(size) = size_of_file(path).filter(|size| *size > PIECE_BYTES)
    {
        return blake3_on_all_cores(path, size, progress).map_err(failed);
    }
    let input = Counted(open(path)?, progress);
    let Some(algorithm) = kind.algorithm() else {
        return read_json(path, input).map(|json| json.digest());
    };
    let mut hasher = algorithm.hasher();
    io::copy(&mut BufReader::with_capacity(BUFFER_BYTES, input), &mut hasher).map_err(failed)?;
    Ok(hasher.finish())
}

/// The file is read and not mapped, so that cutting it short meanwhile gives an error and not a signal.
fn blake3_on_all_cores(path: &Path, size: u64, progress: OnFileEvent) -> io::Result<Hash> {
    let hash_piece = |number: u64| {
        let start = number * PIECE_BYTES;
        let length = PIECE_BYTES.min(size - start);
        let mut file = File::open(path)?;
        file.seek(SeekFrom::Start(start))?;
        let mut piece = BufReader::with_capacity(BUFFER_BYTES, file.take(length));
        let mut hasher = blake3::Hasher::new();
        if io::copy(&mut piece, hasher.set_input_offset(start))? < length {
            return Err(io::Error::from(io::ErrorKind::UnexpectedEof));
        }
        progress(FileEvent::Advanced(length));
        Ok(hasher.finalize_non_root())
    };
    let numbers = 0..size.div_ceil(PIECE_BYTES);
    let pieces = numbers.into_par_iter().map(hash_piece).collect::<io::Result<Vec<_>>>()?;
    let (left, right) = children(&pieces);
    Ok(Hex(hazmat::merge_subtrees_root(&left, &right, Mode::Hash).into()))
}

/// The two children of the node over at least two `pieces`. The left one is the largest perfect tree.
fn children(pieces: &[ChainingValue]) -> (ChainingValue, ChainingValue) {
    let node = |pieces: &[ChainingValue]| match pieces {
        [only] => *only,
        _ => {
            let (left, right) = children(pieces);
            hazmat::merge_subtrees_non_root(&left, &right, Mode::Hash)
        }
    };
    let (left, right) = pieces.split_at(pieces.len().next_power_of_two() / 2);
    (node(left), node(right))
}
