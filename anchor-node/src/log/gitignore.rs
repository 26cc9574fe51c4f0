//! A log's folder often lies in a project, where one `git add -A` would publish its keys.

use std::{
    fs::{self, File},
    io::{self, Write},
    path::Path,
};

use crate::{Error, Result};

const EVERYTHING: &str = "*";

/// The files of a log that hold keys, salts or RPC URLs.
const SECRETS: [&str; 6] =
    ["/keys/*.pem", "/recovery.pem", "/log.sqlite*", "/new-*.sqlite*", "/*.rpc", ".peaklog-tmp*"];

/// Makes git pass over the log's secrets in `dir`. An empty folder is ignored whole. One that holds other
/// files may be a project's own, so there only the log's files are named, after any lines that it has.
pub(crate) fn hide_secrets(dir: &Path) -> Result<()> {
    let path = dir.join(".gitignore");
    let extend = || {
        let is_empty = fs::read_dir(dir)?.next().is_none();
        let present = match fs::read(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => String::new(),
            bytes => encoding_rs::UTF_8.decode(&bytes?).0.into_owned(),
        };
        let has = |pattern: &str| present.lines().any(|line| line == pattern);
        let wanted: &[&str] = if is_empty { &[EVERYTHING] } else { &SECRETS };
        let missing: Vec<&str> = wanted.iter().copied().filter(|pattern| !has(pattern)).collect();
        if missing.is_empty() || present.trim() == EVERYTHING {
            return Ok(());
        }
        let line_break = if present.is_empty() || present.ends_with('\n') { "" } else { "\n" };
        let text = format!("{line_break}{}\n", missing.join("\n"));
        File::options().create(true).append(true).open(&path)?.write_all(text.as_bytes())
    };
    extend().map_err(|error| Error::io(&path, &error))
}
