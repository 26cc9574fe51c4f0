//! Keeping a file of secrets out of commits, by a line in its repository's `info/exclude`. Unlike a
//! `.gitignore`, that file is no part of the project.

use std::{
    fs::{self, File},
    io::{self, Write},
    path::{self, Path, PathBuf},
};

use super::Repository;
use crate::{
    Error, ErrorKind, Result,
    agents::files::is_top,
    sys::fs::{UNFINISHED, folder_of},
};

impl Repository {
    /// Makes git pass over `path`, which need not exist yet, and over its draft. Outside a working tree it does
    /// nothing. It fails if git would still take the file, as when that is tracked.
    pub fn exclude(path: &Path) -> Result<()> {
        let Some(path) = in_real_folder(path) else { return Ok(()) };
        let Some(top) = path.ancestors().skip(1).find(|folder| is_top(folder)) else { return Ok(()) };
        let repository = Self::find(top)?;
        let mut patterns = Vec::new();
        if !repository.ignores(&path) {
            patterns.push(pattern(path.strip_prefix(top).unwrap_or(&path)));
        }
        if !repository.ignores(&path.with_file_name(UNFINISHED)) {
            patterns.push(format!("{UNFINISHED}*").into_bytes());
        }
        let file = repository.common_dir.join("info/exclude");
        for pattern in patterns {
            add_line(&file, &pattern).map_err(|error| Error::io(&file, &error))?;
        }
        if repository.ignores(&path) {
            return Ok(());
        }
        Err(ErrorKind::Conflict.error("git", "it is tracked, or a .gitignore takes it in"))
    }

    fn ignores(&self, path: &Path) -> bool {
        super::output(self.command(&["check-ignore", "--quiet", "--"]).arg(path)).is_ok()
    }
}

/// The absolute path, with the links resolved in those of its folders that exist.
fn in_real_folder(path: &Path) -> Option<PathBuf> {
    let path = path::absolute(path).ok()?;
    let folder = path.ancestors().skip(1).find(|folder| folder.exists())?;
    Some(fs::canonicalize(folder).ok()?.join(path.strip_prefix(folder).ok()?))
}

/// The pattern for one path, which is relative to the top of the working tree.
fn pattern(path: &Path) -> Vec<u8> {
    let mut pattern = Vec::new();
    for name in path {
        pattern.push(b'/');
        for &byte in name.as_encoded_bytes() {
            match byte {
                b'\\' | b'*' | b'?' | b'[' | b' ' => pattern.extend([b'\\', byte]),
                // A line cannot hold these.
                b'\n' | b'\r' => pattern.push(b'?'),
                _ => pattern.push(byte),
            }
        }
    }
    pattern
}

/// Appends a line to a file, unless it has that line.
fn add_line(file: &Path, line: &[u8]) -> io::Result<()> {
    let present = fs::read(file).unwrap_or_default();
    if present.split(|byte| *byte == b'\n').any(|other| other == line) {
        return Ok(());
    }
    let mut text = Vec::new();
    if present.last().is_some_and(|byte| *byte != b'\n') {
        text.push(b'\n');
    }
    text.extend_from_slice(line);
    text.push(b'\n');
    fs::create_dir_all(folder_of(file))?;
    File::options().create(true).append(true).open(file)?.write_all(&text)
}
