//! The name by which records tell one repository from another.

use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
    sync::{Mutex, PoisonError},
};

use reqwest::Url;

use super::{Repository, is_object_name};
use crate::recorder::RepositoryId;

/// A note in git's common folder: the first commit. Finding it reads all of history, so that is done once.
/// The note also keeps the name as it is if that commit is rewritten, or an orphan branch is checked out.
const ROOT: &str = "peaklog-root";

impl Repository {
    /// Its name. One with no commit and no remote has none yet.
    pub fn id(&self) -> Option<RepositoryId> {
        let id = RepositoryId { root: self.root(), remote: self.remote() };
        (id.root.is_some() || id.remote.is_some()).then_some(id)
    }

    fn root(&self) -> Option<String> {
        let note = self.common_dir.join(ROOT);
        if let Some(root) = fs::read_to_string(&note).ok().filter(|root| is_object_name(root)) {
            return Some(root);
        }
        // The oldest commit of a shallow clone is not the repository's first.
        if self.common_dir.join("shallow").exists() {
            return None;
        }
        let root = self.text(&["rev-list", "--first-parent", "--max-parents=0", "HEAD", "--"]).ok()?;
        let _ = fs::write(note, &root);
        Some(root)
    }

    /// The address of `origin`, or else of the first remote.
    fn remote(&self) -> Option<String> {
        let settings = self.text(&["config", "--local", "--get-regexp", r"^remote\..*\.url$"]).ok()?;
        let origin = settings.lines().find(|line| line.starts_with("remote.origin.url "));
        host_and_path(origin.or(settings.lines().next())?.split_once(' ')?.1)
    }
}

/// The name of the repository whose working tree is `top`. One call may name thousands of files in it.
pub(in crate::agents) fn id_at(top: &Path) -> Option<RepositoryId> {
    static KNOWN: Mutex<BTreeMap<PathBuf, RepositoryId>> = Mutex::new(BTreeMap::new());
    let mut known = KNOWN.lock().unwrap_or_else(PoisonError::into_inner);
    if !known.contains_key(top) {
        known.insert(top.into(), Repository::find(top).ok()?.id()?);
    }
    known.get(top).cloned()
}

/// A remote's address without its scheme, user, password and port. A folder has no such address.
fn host_and_path(address: &str) -> Option<String> {
    let url = if address.contains("://") {
        Url::parse(address).ok()?
    } else {
        let (host, path) =
            address.split_once(':').filter(|(host, _)| !host.contains('/') && host.len() > 1)?;
        Url::parse(&format!("ssh://{host}/{}", path.trim_start_matches('/'))).ok()?
    };
    let path = url.path().trim_end_matches('/').trim_end_matches(".git");
    Some(format!("{}{path}", url.host_str()?).to_lowercase())
}

#[cfg(test)]
mod tests {
    use super::host_and_path;

    #[test]
    fn every_spelling_of_a_remote_gives_one_name() {
        for address in [
            "https://me:SECRET@Example.com/Team/app.git/?token=SECRET",
            "git@example.com:team/app.git",
            "ssh://git@example.com:2222/team/app",
        ] {
            assert_eq!(host_and_path(address).as_deref(), Some("example.com/team/app"), "{address}");
        }
        for folder in ["../app", "/srv/a:b", "file:///srv/app", r"C:\app"] {
            assert_eq!(host_and_path(folder), None, "{folder}");
        }
    }
}
