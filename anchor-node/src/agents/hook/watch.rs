//! Noticing the commits that a tool makes.
//!
//! Before the tool, the hook marks the end of the reflog in each working tree that the tool may enter. After
//! it, whatever was committed since is saved as unsent, and sent with the outcome or at a later step.

use std::{
    collections::{BTreeMap, HashSet},
    fs,
    path::{Path, PathBuf},
};

use serde::{Deserialize, Serialize};

use crate::{
    Client, Error, Result,
    agents::{Repository, cache::ConversationFolder, files::is_top, git::Mark, session::Session},
    error::bad_request,
};

/// The kind of file that holds a [`Watch`].
const WATCH: &str = "watch";
/// The kind of file that names a working tree in which the conversation has unsent work.
const PENDING: &str = "pending";

/// One call of a tool that may commit.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Watch {
    /// The folders in which it may commit.
    pub folders: Vec<PathBuf>,
    /// Whether it tells git's hooks its run, so that they can tell its commits from other people's.
    pub names_its_run: bool,
    /// Whether it is watched even if it goes on in the background, or the agent never reports its end. A server
    /// that runs for hours is not, since the commits made meanwhile would be someone else's.
    pub may_commit_late: bool,
    /// Whether the agent has reported that it goes on in the background.
    pub is_in_background: bool,
    /// In Unix seconds.
    pub started: i64,
    /// By git's folder of each working tree.
    pub marks: BTreeMap<String, Mark>,
}

/// The watches of one conversation.
pub(super) struct Watches<'a> {
    pub folder: ConversationFolder,
    pub session: &'a Session,
}

/// The working trees that these folders are in, each once.
fn repositories(folders: &[PathBuf]) -> Vec<Repository> {
    let mut seen = HashSet::new();
    let folders = folders.iter().filter_map(|folder| fs::canonicalize(folder).ok());
    let folders = folders.filter(|folder| folder.ancestors().any(is_top));
    let folders: Vec<_> = folders.filter(|folder| seen.insert(folder.clone())).collect();
    let mut seen = HashSet::new();
    let found = folders.iter().filter_map(|folder| Repository::find(folder).ok());
    found.filter(|repository| seen.insert(repository.key())).collect()
}

fn load(path: &Path) -> Option<Watch> {
    serde_json::from_slice(&fs::read(path).ok()?).ok()
}

fn save(path: &Path, value: &impl Serialize) -> Result<()> {
    let text = serde_json::to_vec(value).map_err(bad_request)?;
    fs::write(path, text).map_err(|error| Error::io(path, &error))
}

impl Watches<'_> {
    /// Starts to watch the call with this id. Returns the working trees that exist already.
    pub fn begin(&self, call: &str, mut watch: Watch, to_squash: &[String]) -> Result<Vec<Repository>> {
        let found = repositories(&watch.folders);
        if found.is_empty() && !watch.may_commit_late {
            return Ok(found);
        }
        watch.started = jiff::Timestamp::now().as_second();
        watch.marks = found.iter().map(|repository| (repository.key(), repository.mark(to_squash))).collect();
        self.folder.create()?;
        save(&self.folder.file(WATCH, call), &watch).map(|()| found)
    }

    /// Notes what the call with this id has committed, and what commands in the background have.
    pub fn after_tool(&self, call: &str, is_in_background: bool) -> Result<()> {
        let own = self.folder.file(WATCH, call);
        for path in self.folder.files(WATCH) {
            let Some(mut watch) = load(&path) else { continue };
            if path == own {
                watch.is_in_background = is_in_background && watch.may_commit_late;
            } else if !watch.is_in_background {
                continue;
            }
            self.collect(&path, watch)?;
        }
        Ok(())
    }

    /// At the end of a turn, notes what was committed by the calls whose end the agent has not reported.
    pub fn after_turn(&self) -> Result<()> {
        for path in self.folder.files(WATCH) {
            match load(&path).filter(|watch| watch.may_commit_late) {
                Some(watch) => self.collect(&path, watch)?,
                None => drop(fs::remove_file(path)),
            }
        }
        Ok(())
    }

    /// At a prompt, forgets the calls of a turn that was interrupted. A person may have committed since.
    pub fn before_turn(&self) {
        for path in self.folder.files(WATCH) {
            if !load(&path).is_some_and(|watch| watch.is_in_background) {
                let _ = fs::remove_file(path);
            }
        }
    }

    fn collect(&self, path: &Path, watch: Watch) -> Result<()> {
        for repository in repositories(&watch.folders) {
            let key = repository.key();
            repository.note_commits_since(
                watch.marks.get(&key),
                watch.started,
                self.session,
                watch.names_its_run,
            )?;
            if repository.has_unsent(self.session) {
                save(&self.folder.file(PENDING, &key), &repository.folder())?;
            }
        }
        if watch.is_in_background {
            return save(path, &watch);
        }
        let _ = fs::remove_file(path);
        Ok(())
    }

    pub fn has_pending(&self) -> bool {
        !self.folder.files(PENDING).is_empty()
    }

    /// Records the commits that were noted, also those that git's own hooks could not send.
    pub async fn send(&self, client: &Client) -> Result<()> {
        for path in self.folder.files(PENDING) {
            let folder: Option<PathBuf> =
                fs::read(&path).ok().and_then(|text| serde_json::from_slice(&text).ok());
            if let Some(repository) = folder.and_then(|folder| Repository::find(&folder).ok()) {
                repository.send_unsent(client, Some(self.session)).await?;
            }
            let _ = fs::remove_file(path);
        }
        Ok(())
    }
}

/// Whether the agent's hook is watching a call in this conversation, and so will send what git's hooks cannot.
pub(in crate::agents) fn is_watched(session: &Session) -> bool {
    ConversationFolder::of(session.name()).is_ok_and(|folder| !folder.files(WATCH).is_empty())
}
