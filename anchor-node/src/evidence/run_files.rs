//! A folder of run files, as an export writes it and an audit reads it.

use std::{
    collections::HashMap,
    fs,
    path::{Path, PathBuf},
};

use walkdir::WalkDir;

use super::is_litter;
use crate::{Error, ErrorKind, Result};

/// The run files that were found in a folder.
#[derive(Debug, Default)]
pub struct RunFiles {
    /// The files, in the order of their names.
    pub files: Vec<PathBuf>,
    /// Files that are named like run files, but that an operating system made.
    pub litter: Vec<PathBuf>,
}

impl RunFiles {
    /// Finds every `*.peak.jsonl` under `folder`, following links.
    pub fn under(folder: &Path) -> Result<Self> {
        fs::read_dir(folder).map_err(|error| Error::io(folder, &error))?;
        let mut found = Self::default();
        for entry in WalkDir::new(folder).follow_links(true).sort_by_file_name() {
            let entry = entry.map_err(|error| ErrorKind::Usage.error("bad_path", error.to_string()))?;
            let name = entry.file_name().to_string_lossy().to_ascii_lowercase();
            if !entry.file_type().is_file() || !name.ends_with(".peak.jsonl") {
                continue;
            }
            if is_litter(entry.path()) {
                found.litter.push(entry.into_path());
            } else {
                found.files.push(entry.into_path());
            }
        }
        Ok(found)
    }
}

/// Names for the run files of one folder. They differ on any file system, also on one that ignores case or
/// refuses a colon.
#[derive(Debug, Default)]
pub struct RunFileNames {
    /// How often each name, in lower case, has been given.
    uses: HashMap<String, u32>,
}

impl RunFileNames {
    /// A name for this run's file that no earlier call has given.
    pub fn of(&mut self, run: &str) -> String {
        let mut stem = String::new();
        for byte in run.bytes() {
            if byte.is_ascii_alphanumeric() || b"._-".contains(&byte) {
                stem.push(char::from(byte));
            } else {
                stem += &format!("%{byte:02X}");
            }
        }
        let uses = self.uses.entry(stem.to_lowercase()).or_default();
        *uses += 1;
        if *uses == 1 { format!("{stem}.peak.jsonl") } else { format!("{stem}~{uses}.peak.jsonl") }
    }
}
