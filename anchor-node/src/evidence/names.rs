//! How receipts and run files are named.

use std::path::{Path, PathBuf};

/// What follows a file's name in the name of its receipt.
pub(super) const RECEIPT_SUFFIX: &str = ".peak.json";
/// How the name of a run file ends.
pub(super) const RUN_FILE_SUFFIX: &str = ".peak.jsonl";

/// Where the receipt of `file` is kept.
pub fn receipt_of(file: &Path) -> PathBuf {
    with_suffix(file, RECEIPT_SUFFIX)
}

/// The file that a receipt of this name is for. It undoes [`receipt_of`].
pub fn file_of(receipt: &Path) -> Option<PathBuf> {
    without_suffix(receipt, RECEIPT_SUFFIX)
}

/// Whether the name is that of a receipt or a run file.
pub fn is_evidence(path: &Path) -> bool {
    ends_with(path, RECEIPT_SUFFIX) || ends_with(path, RUN_FILE_SUFFIX)
}

/// Whether `path` is named like the copy that is kept when evidence is replaced, `NAME.oldN.peak.json` or
/// `NAME.oldN.peak.jsonl`, and the evidence that replaced it is beside it.
pub fn is_kept_copy(path: &Path) -> bool {
    [RECEIPT_SUFFIX, RUN_FILE_SUFFIX].into_iter().any(|suffix| {
        let Some(stem) = without_suffix(path, suffix) else { return false };
        let number = stem.extension().and_then(|last| last.to_str()?.strip_prefix("old"));
        number.is_some_and(|number| number.parse::<u64>().is_ok())
            && with_suffix(&stem.with_extension(""), suffix).is_file()
    })
}

pub(super) fn with_suffix(path: &Path, suffix: &str) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(suffix);
    name.into()
}

/// `path` without one of the two suffixes above, if it has that suffix and a name before it.
pub(super) fn without_suffix(path: &Path, suffix: &str) -> Option<PathBuf> {
    let name = path.file_name()?;
    let has_suffix = name.len() > suffix.len() && ends_with(path, suffix);
    has_suffix.then(|| path.with_extension("").with_extension(""))
}

/// Whether the name ends with `suffix`, in either case.
pub(super) fn ends_with(path: &Path, suffix: &str) -> bool {
    path.as_os_str().as_encoded_bytes().to_ascii_lowercase().ends_with(suffix.as_bytes())
}
