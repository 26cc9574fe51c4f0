//! A log's folder often lies in a project, where one `git add -A` would publish its keys.

use std::{
    fs::{self, File},
    io::{self, Write},
    path::Path,
};

use crate::{Error, Result, store::Store};

const EVERYTHING: &str = "*";

/// Patterns for the files of a log that hold keys, salts, tokens or RPC URLs.
fn secret_files() -> Vec<&'static str> {
    let mut patterns = vec!["/keys/*.pem", "/recovery.pem"];
    patterns.push("/*.token");
    patterns.extend(Store::GITIGNORE_PATTERNS);
    patterns.extend(["/*.rpc", "/*.signer", ".peaklog-tmp*"]);
    patterns
}

/// Makes git pass over the log's secrets in `dir`. An empty folder is ignored whole. One that holds other
/// files may be a project's own, so there only the log's files are named, after any lines that it has.
pub(crate) fn hide_secrets(dir: &Path) -> Result<()> {
    let path = dir.join(".gitignore");
    add_missing_patterns(dir, &path).map_err(|error| Error::io(&path, &error))
}

fn add_missing_patterns(dir: &Path, gitignore: &Path) -> io::Result<()> {
    let is_empty = fs::read_dir(dir)?.next().is_none();
    let present = match fs::read(gitignore) {
        Ok(bytes) => encoding_rs::UTF_8.decode(&bytes).0.into_owned(),
        Err(error) if error.kind() == io::ErrorKind::NotFound => String::new(),
        Err(error) => return Err(error),
    };
    let mut missing = if is_empty { vec![EVERYTHING] } else { secret_files() };
    missing.retain(|pattern| !present.lines().any(|line| line == *pattern));
    if missing.is_empty() || present.trim() == EVERYTHING {
        return Ok(());
    }
    let line_break = if present.is_empty() || present.ends_with('\n') { "" } else { "\n" };
    let text = format!("{line_break}{}\n", missing.join("\n"));
    File::options().create(true).append(true).open(gitignore)?.write_all(text.as_bytes())
}
