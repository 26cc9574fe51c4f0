//! Times, counts and paths, as they appear in a sentence.

use std::path::Path;

/// Unix seconds as `2026-03-02 09:14:23 UTC`.
pub fn time(seconds: u64) -> String {
    let time = i64::try_from(seconds).ok().and_then(|seconds| jiff::Timestamp::from_second(seconds).ok());
    time.map_or_else(|| format!("Unix time {seconds}"), |time| time.strftime("%F %T UTC").to_string())
}

/// A number with its noun: `1 file`, `2 files`, `3 entries`.
pub fn count(n: impl TryInto<u64>, noun: &str) -> String {
    match (n.try_into().unwrap_or(u64::MAX), noun.strip_suffix("ry")) {
        (1, _) => format!("1 {noun}"),
        (n, Some(stem)) => format!("{n} {stem}ries"),
        (n, None) => format!("{n} {noun}s"),
    }
}

/// A path as a word of a command that a hint offers for pasting into a shell.
pub fn shell_word(path: &Path) -> String {
    let text = path.to_string_lossy();
    // A leading dash would be taken for a flag.
    let lead = if text.starts_with('-') { "./" } else { "" };
    if !text.is_empty() && text.chars().all(|c| c.is_alphanumeric() || "._-/:@+,".contains(c)) {
        return format!("{lead}{text}");
    }
    format!("'{lead}{}'", text.replace('\'', r"'\''"))
}
