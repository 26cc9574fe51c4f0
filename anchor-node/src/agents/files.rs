//! How files are named and hashed. Reads and commits must agree on both, or influence is lost.

use std::{fs::File, io::Read, path::Path};

/// `blake3:hex` of all that `content` gives.
pub(super) fn digest(content: impl Read) -> std::io::Result<String> {
    Ok(format!("blake3:{}", blake3::Hasher::new().update_reader(content)?.finalize()))
}

/// The digest of a regular file. A pipe or a device is not opened, since that may block or consume it.
pub(super) fn digest_of_file(path: &Path) -> Option<String> {
    path.is_file().then(|| File::open(path).and_then(digest).ok())?
}
