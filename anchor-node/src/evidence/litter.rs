//! Files that operating systems and archivers leave among a user's own.

use std::{fs::File, io::Read, path::Path};

use super::names::{is_evidence, receipt_of};
use crate::sys::fs::UNFINISHED;

/// The names that file managers give their own files, in lower case.
const NAMES: [&str; 8] = [
    ".ds_store",
    ".localized",
    "icon\r",
    "thumbs.db",
    "ehthumbs.db",
    "ehthumbs_vista.db",
    "desktop.ini",
    ".directory",
];

/// The folders that systems keep at the top of a drive, in lower case.
const FOLDERS: [&str; 6] = [
    ".spotlight-v100",
    ".fseventsd",
    ".trashes",
    ".temporaryitems",
    "$recycle.bin",
    "system volume information",
];

/// Windows marks a download with this stream, which becomes a file on other file systems.
const DOWNLOAD_MARK: &str = ":zone.identifier";

/// The first bytes of an AppleDouble file. macOS keeps the attributes of `NAME` in such a file, `._NAME`,
/// either beside it or under `__MACOSX`.
const APPLE_DOUBLE: [u8; 4] = [0x00, 0x05, 0x16, 0x07];

/// Whether a file that was found in a folder is the system's, and can be passed over.
///
/// A receipt, a run file, and a file with a receipt beside it are never litter, whatever their names.
pub fn is_litter(path: &Path) -> bool {
    has_system_name(path) && !is_or_has_evidence(path)
}

/// Whether a path below a folder that is being searched is, or leads through, one of the system's folders.
pub(super) fn is_in_system_folder(relative: &Path) -> bool {
    relative.iter().any(|name| FOLDERS.iter().any(|folder| name.eq_ignore_ascii_case(folder)))
}

fn has_system_name(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_ascii_lowercase();
    NAMES.contains(&name.as_str())
        || name.ends_with(DOWNLOAD_MARK)
        || name.starts_with(UNFINISHED)
        || is_apple_double(path)
}

/// Whether `path` may be a receipt or a run file, or has a receipt beside it.
pub(super) fn is_or_has_evidence(path: &Path) -> bool {
    // The attributes of `NAME.peak.json` are in `._NAME.peak.json`, which only looks like a receipt.
    let may_be_evidence = |path: &Path| is_evidence(path) && path.exists() && !is_apple_double(path);
    may_be_evidence(path) || may_be_evidence(&receipt_of(path))
}

fn is_apple_double(path: &Path) -> bool {
    let mut start = [0; APPLE_DOUBLE.len()];
    path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"._"))
        && path.is_file()
        && File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok()
        && start == APPLE_DOUBLE
}
