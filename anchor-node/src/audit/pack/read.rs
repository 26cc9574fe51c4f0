//! Finding a pack's files, and auditing them.

use std::{
    fs::{self, File},
    io::Read,
    path::{Path, PathBuf},
};

use peaklog_prover::{PackPeriod, verify::AuditReport};
use serde::Serialize;
use walkdir::WalkDir;

use super::{HUB_PREFIX, LOG_SUFFIX, MANIFEST};
use crate::{
    Cause, Error, ErrorKind, Result,
    audit::{HubSource, Inquiry},
    evidence::{RunFiles, is_litter},
    sys::fs::folder_of,
};

/// How many folders may lie around a pack. Unpacking a zip file often adds one or two.
const MAX_WRAPPERS: usize = 3;

/// The files of a pack. Only its manifest has been read.
#[derive(Debug)]
#[non_exhaustive]
pub struct Pack {
    /// The period that it claims.
    pub claimed: PackPeriod,
    /// The log file.
    pub log_file: PathBuf,
    /// The log files of the log's hubs.
    pub hubs: Vec<PathBuf>,
    /// The run files.
    pub runs: RunFiles,
}

/// The audit of a pack.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct PackReport {
    /// The verdict.
    #[serde(flatten)]
    pub audit: AuditReport,
    /// The period that the verdict is about.
    pub period: PackPeriod,
    /// The period in the pack's manifest.
    pub claimed_period: PackPeriod,
}

impl Pack {
    /// Whether `path` is to be read as a pack, and not as a log file: it is a folder, or a pack's manifest.
    pub fn is_named_by(path: &Path) -> bool {
        path.is_dir() || lower_case_name(path) == MANIFEST
    }

    /// The pack in this folder, or in the one folder below it that has one, or beside this manifest.
    pub fn open(path: &Path) -> Result<Self> {
        let manifest = find_manifest(path)?;
        let claimed = read_manifest(&manifest)?;
        let root = folder_of(&manifest);
        let (hubs, logs): (Vec<_>, Vec<_>) = files_in(root)?
            .into_iter()
            .filter(|path| lower_case_name(path).ends_with(LOG_SUFFIX) && !is_litter(path))
            .partition(|path| is_hub_file(path));
        let log_file = match &logs[..] {
            [only] => only.clone(),
            [] => return Err(malformed(format!("the pack in {} has no log file", root.display()))),
            [one, other, ..] => {
                return Err(malformed(format!(
                    "a pack has one log file, and here are both {} and {}",
                    one.display(),
                    other.display()
                )));
            }
        };
        Ok(Self { claimed, log_file, hubs, runs: RunFiles::under(root)? })
    }

    /// `inquiry` with the pack's run files and hubs, and with the pack's bound wherever its period has none.
    /// Also returns that period.
    pub(crate) fn complete<'a>(&self, inquiry: &Inquiry<'a>) -> Result<(Inquiry<'a>, PackPeriod)> {
        let period = self.claimed.overridden_by(inquiry.period).map_err(|fault| {
            ErrorKind::Usage.error("usage", format!("{}; the pack is {}", fault.message, self.claimed))
        })?;
        let mut inquiry = inquiry.clone();
        inquiry.period = period.into();
        inquiry.run_files = Some(self.runs.files.clone());
        inquiry.hubs.splice(..0, self.hubs.iter().cloned().map(HubSource::File));
        Ok((inquiry, period))
    }

    /// Audits the pack, for the period that it claims unless `inquiry` has bounds of its own.
    pub async fn audit(&self, inquiry: &Inquiry<'_>) -> Result<PackReport> {
        let (inquiry, period) = self.complete(inquiry)?;
        let file = File::open(&self.log_file).map_err(|error| Error::io(&self.log_file, &error))?;
        Ok(PackReport { audit: inquiry.of_file(file).await?, period, claimed_period: self.claimed })
    }
}

fn malformed(message: String) -> Error {
    ErrorKind::Usage.error(Cause::Malformed, message).hint("get a whole copy of the pack from its sender")
}

fn lower_case_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().to_ascii_lowercase()
}

fn is_hub_file(path: &Path) -> bool {
    let name = lower_case_name(path);
    let number = name.strip_prefix(HUB_PREFIX).and_then(|rest| rest.strip_suffix(LOG_SUFFIX));
    number.is_some_and(|number| !number.is_empty() && number.bytes().all(|byte| byte.is_ascii_digit()))
}

/// The files directly in `folder`, in the order of their names in lower case.
fn files_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let failed = |error| Error::io(folder, &error);
    let mut files = Vec::new();
    for entry in fs::read_dir(folder).map_err(failed)? {
        files.push(entry.map_err(failed)?.path());
    }
    files.retain(|path| path.is_file());
    files.sort_by_cached_key(|path| lower_case_name(path));
    Ok(files)
}

fn find_manifest(path: &Path) -> Result<PathBuf> {
    let is_manifest = |path: &Path| lower_case_name(path) == MANIFEST && path.is_file();
    if is_manifest(path) {
        return Ok(path.into());
    }
    let mut found = files_in(path)?;
    found.retain(|path| is_manifest(path));
    if found.is_empty() {
        // A folder that cannot be entered, as at the top of a drive, holds no pack that could be read.
        let below = WalkDir::new(path).max_depth(MAX_WRAPPERS + 1).sort_by_file_name().into_iter().flatten();
        found.extend(below.map(walkdir::DirEntry::into_path).filter(|path| is_manifest(path)).take(2));
    }
    let message = match &found[..] {
        [only] => return Ok(only.clone()),
        [] => {
            let message = format!("{} is a folder with no {MANIFEST}, so it is no pack", path.display());
            return Err(ErrorKind::Usage.error("bad_path", message).hint(
                "get a whole copy of the pack; or name an archive with --archive, or a log's folder with --dir",
            ));
        }
        [one, other, ..] => {
            format!("there are several packs, with {} and {}", one.display(), other.display())
        }
    };
    Err(ErrorKind::Usage.error("bad_path", message).hint("name the folder of one"))
}

fn read_manifest(path: &Path) -> Result<PackPeriod> {
    // In UTF-16 a manifest has twice the bytes. Whatever is longer than that is refused for its size.
    let limit = 2 * PackPeriod::MAX_MANIFEST_BYTES as u64 + 4;
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(limit).read_to_end(&mut bytes))
        .map_err(|error| Error::io(path, &error))?;
    PackPeriod::from_manifest(&bytes).map_err(|fault| Error::from(fault).within(path.display()))
}
