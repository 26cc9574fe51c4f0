//! How files and URLs are named and hashed. Reads and commits must do both in the same way, since
//! `influenced` links a write to a later read by its name or its digest.

use std::{
    fs::{self, File},
    io,
    path::{self, Path, PathBuf},
};

use reqwest::Url;

use super::{Repository, git::id_at, session::variable};
use crate::{
    Error, Result,
    recorder::{Read, RepositoryId, url::without_secrets},
    store::Store,
    sys::fs::{WriteOptions, folder_of},
};

/// A larger file is recorded by its path alone, so that a hook ends in time.
const MAX_HASHED: u64 = 256 << 20;
const MAX_NAME_BYTES: usize = 4096;

/// `blake3:hex` of all that `content` gives.
pub(super) fn digest(content: impl io::Read) -> io::Result<String> {
    Ok(format!("blake3:{}", blake3::Hasher::new().update_reader(content)?.finalize()))
}

/// The digest of a regular file. A pipe or a device is not opened, since that may block or consume it.
/// Nor is a store's lock file.
pub(super) fn digest_of_file(path: &Path) -> Option<String> {
    if Store::is_lock_file(path) {
        return None;
    }
    fs::metadata(path).ok().filter(|file| file.is_file() && file.len() <= MAX_HASHED)?;
    File::open(path).and_then(digest).ok()
}

/// The first `limit` bytes of `text`, or a little less.
pub(super) fn clip(text: &str, limit: usize) -> &str {
    &text[..text.floor_char_boundary(limit)]
}

/// The folder in which the agent was started, if it says.
fn project() -> Option<PathBuf> {
    variable("CLAUDE_PROJECT_DIR").or_else(|| variable("GEMINI_PROJECT_DIR")).map(Into::into)
}

/// A read of a file, with its present digest.
pub(super) fn file(cwd: &Path, path: impl AsRef<Path>) -> Read {
    let (path, name) = name(cwd, path);
    let repository = if name.contains("://") { None } else { repository_of(&path) };
    Read { digest: digest_of_file(&path), repository, ..Read::new(name) }
}

/// The top of the working tree that holds a file.
fn top_above(path: &Path) -> Option<&Path> {
    path.ancestors().skip(1).find(|folder| is_top(folder))
}

/// Whether a folder is the top of a working tree. An empty `.git`, which Codex's sandbox can leave, is none.
pub(super) fn is_top(folder: &Path) -> bool {
    let git = folder.join(".git");
    git.is_file() || git.join("HEAD").exists()
}

/// The repository that holds a file, which need not exist.
pub fn repository_of(path: &Path) -> Option<RepositoryId> {
    id_at(top_above(&real_path(path::absolute(path).ok()?))?)
}

/// A deleted file cannot be resolved, but its folder may be.
fn real_path(path: PathBuf) -> PathBuf {
    let in_real_folder = || Some(fs::canonicalize(path.parent()?).ok()?.join(path.file_name()?));
    fs::canonicalize(&path).ok().or_else(in_real_folder).unwrap_or(path)
}

/// Where a file really is, and its name: relative to its repository or else to the project, and absolute
/// outside both.
pub(super) fn name(cwd: &Path, path: impl AsRef<Path>) -> (PathBuf, String) {
    // An agent may hand a URL to a tool for files.
    if let Some(url) = path.as_ref().to_str().filter(|text| text.contains("://")) {
        return (cwd.join(url), clip(&without_secrets(url), MAX_NAME_BYTES).into());
    }
    let path = real_path(cwd.join(path));
    let repository = top_above(&path).map(Into::into);
    let base = repository.or_else(|| fs::canonicalize(project().as_deref().unwrap_or(cwd)).ok());
    let name = base.and_then(|base: PathBuf| path.strip_prefix(base).ok()).filter(|name| *name != "");
    let name = name.unwrap_or(&path).to_string_lossy().replace(path::MAIN_SEPARATOR, "/");
    (path, clip(&name, MAX_NAME_BYTES).into())
}

/// A URL without its secrets. One with no host, such as `data:`, is content itself, and only its scheme is
/// kept.
pub(super) fn url(text: &str) -> Option<Read> {
    let url = Url::parse(text.trim()).ok()?;
    if let Some(path) = url.to_file_path().ok().filter(|_| url.scheme() == "file") {
        return Some(file(Path::new("/"), path));
    }
    if !url.has_host() {
        return Some(Read::new(format!("{}:", clip(url.scheme(), MAX_NAME_BYTES))));
    }
    Some(Read::new(clip(&without_secrets(text), MAX_NAME_BYTES)))
}

/// The nearest log named `name`: from the agent's project upward, then from the current folder, then
/// from the same place in the repository's main working tree. A hook may be run in any of these.
/// The search stops below a folder of another owner, such as `/tmp`, where anyone could leave a log.
pub fn find_log(name: &Path) -> Option<PathBuf> {
    let above = |start: PathBuf| {
        let owned = start.ancestors().take_while(|folder| owner(folder) == owner(&start));
        owned.map(|folder| folder.join(name)).find(|dir| Store::exists_in(dir))
    };
    let here = std::env::current_dir().ok();
    let main_tree = || Repository::find(here.as_ref()?).ok()?.main_tree();
    project().and_then(above).or_else(|| above(here.clone()?)).or_else(|| above(main_tree()?))
}

#[cfg(unix)]
fn owner(folder: &Path) -> Option<u32> {
    fs::metadata(folder).ok().as_ref().map(std::os::unix::fs::MetadataExt::uid)
}

#[cfg(not(unix))]
fn owner(_: &Path) -> Option<u32> {
    None
}

/// Writes a whole file or nothing, through a symbolic link, and keeps the file's mode.
pub(super) fn replace(path: &Path, content: &str) -> Result<()> {
    fs::create_dir_all(folder_of(path))
        .and_then(|()| WriteOptions::default().replace(true).write(path, content.as_bytes()))
        .map_err(|error| Error::io(path, &error))
}
