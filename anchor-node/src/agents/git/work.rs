//! Getting each commit and rewrite into the log once, whoever notices it.
//!
//! ```text
//! git's hook ────────┐   marks the commit as seen,   ┌─► at once, or
//!                    ├─► and saves the Work as ──────┤
//! the agent's hook ──┘   unsent, in git's folder     └─► by a later hook of the same run ─► log
//! ```
//!
//! Git's hooks know best what happened, but they may be switched off, or run in a sandbox with no network.
//! The agent's hook can reach the log. It sends what they could not, and works out what they did not see.

use std::{
    collections::HashMap,
    fs,
    io::Write as _,
    path::{Path, PathBuf},
};

use peaklog_prover::{Json, json::Object};
use serde::{Deserialize, Serialize};

use super::{Repository, is_object_name};
use crate::{
    Client, Error, ErrorKind, Result,
    agents::{
        cache, files,
        session::{Session, event},
    },
};

/// A note in git's folder, with a line for each commit that a hook has seen.
const SEEN: &str = "peaklog-seen";
/// Past this size, the older half of that note is dropped.
const MAX_SEEN_BYTES: usize = 1 << 20;
/// A folder in git's common folder, with a file for each [`Work`] that the log does not have yet.
const UNSENT: &str = "peaklog-unsent";
/// How many replaced commits one event names.
const MAX_OLD: usize = 2000;

/// What a hook made of a commit.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Seen {
    /// Nothing more is to be recorded of it.
    Handled,
    /// It was made outside any shell that names its run. Only its rewrites were recorded.
    WithoutRun,
}

/// That `new` took the place of `old`, or copied them.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Rewrite {
    pub old: Vec<String>,
    pub new: String,
    pub how: String,
}

/// What one step of git has to record. It names commits and holds no events, since a sandboxed command can
/// write this file, and must not be able to have any event that it likes sent with the hook's token.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Work {
    /// The commit that the run made.
    pub commit: Option<String>,
    /// Whether only the reflog ties that commit to the run.
    pub is_from_reflog: bool,
    pub rewrites: Vec<Rewrite>,
}

#[derive(Serialize, Deserialize)]
struct Unsent {
    /// Without a run, rewrites go to the day's run.
    run: Option<String>,
    is_conversation: bool,
    work: Work,
}

impl Work {
    pub fn is_empty(&self) -> bool {
        self.commit.is_none() && self.rewrites.iter().all(|rewrite| rewrite.events().is_empty())
    }

    /// The commit that it is about.
    fn subject(&self) -> Option<&String> {
        self.commit.as_ref().or(self.rewrites.last().map(|rewrite| &rewrite.new))
    }

    fn is_well_formed(&self) -> bool {
        let is_rewrite = |rewrite: &Rewrite| {
            let mut names = rewrite.old.iter().chain([&rewrite.new]);
            names.all(|name| is_object_name(name)) && rewrite.how.len() <= 32
        };
        self.commit.as_deref().is_none_or(is_object_name) && self.rewrites.iter().all(is_rewrite)
    }
}

impl Rewrite {
    fn events(&self) -> Vec<Object> {
        let old: Vec<Json> =
            self.old.iter().filter(|old| **old != self.new).map(|old| (**old).into()).collect();
        let rewrite = |old: &[Json]| {
            let old = Json::Array(old.into());
            event(
                "rewrite",
                [("old", old), ("new", self.new.as_str().into()), ("how", self.how.as_str().into())],
            )
        };
        old.chunks(MAX_OLD).map(rewrite).collect()
    }
}

impl Unsent {
    fn session(&self) -> Option<Session> {
        let run = self.run.as_ref()?;
        Some(if self.is_conversation {
            Session::conversation(run, None)
        } else {
            Session::Given(run.clone())
        })
    }
}

impl Repository {
    pub(super) fn mark_seen<'a>(
        &self,
        commits: impl IntoIterator<Item = &'a String>,
        seen: Seen,
    ) -> Result<()> {
        let path = self.git_dir.join(SEEN);
        if let Some(text) = self.state(SEEN).filter(|text| text.len() > MAX_SEEN_BYTES) {
            files::replace(&path, &text[text.floor_char_boundary(text.len() / 2)..])?;
        }
        let word = if seen == Seen::Handled { "handled" } else { "without-run" };
        let lines: String = commits.into_iter().map(|commit| format!("{commit} {word}\n")).collect();
        let file = fs::File::options().create(true).append(true).open(&path);
        file.and_then(|mut file| file.write_all(lines.as_bytes())).map_err(|error| Error::io(&path, &error))
    }

    pub(super) fn seen(&self) -> HashMap<String, Seen> {
        let text = self.state(SEEN).unwrap_or_default();
        let lines = text.lines().filter_map(|line| line.split_once(' '));
        let seen = |word: &str| if word == "handled" { Seen::Handled } else { Seen::WithoutRun };
        lines.map(|(commit, word)| (commit.into(), seen(word))).collect()
    }

    /// Keeps `work` until [`Self::send_unsent`] has recorded it.
    pub(super) fn save_unsent(&self, session: Option<&Session>, work: Work) -> Result<()> {
        if work.is_empty() {
            return Ok(());
        }
        let run = session.map(|session| session.name().into());
        let unsent =
            Unsent { run, is_conversation: matches!(session, Some(Session::Conversation(..))), work };
        let text = Json::of(&unsent)?.canonical();
        // The time in the name keeps the files in order.
        let name = format!("{}-{}.json", jiff::Timestamp::now().as_nanosecond(), cache::key(&text));
        files::replace(&self.common_dir.join(UNSENT).join(name), &text)
    }

    fn unsent(&self) -> Vec<(PathBuf, Unsent)> {
        let read = |path: &Path| {
            path.extension().filter(|extension| *extension == "json")?;
            let unsent: Unsent = serde_json::from_slice(&fs::read(path).ok()?).ok()?;
            unsent.work.is_well_formed().then(|| (path.to_owned(), unsent))
        };
        cache::files_in(&self.common_dir.join(UNSENT)).iter().filter_map(|path| read(path)).collect()
    }

    fn unsent_of(&self, session: Option<&Session>) -> Vec<(PathBuf, Unsent)> {
        let mut all = self.unsent();
        all.retain(|(_, unsent)| unsent.run.as_deref() == session.map(Session::name));
        all
    }

    /// The commits that await recording, in any run.
    pub(in crate::agents) fn unsent_commits(&self) -> Vec<String> {
        self.unsent().iter().filter_map(|(_, unsent)| unsent.work.subject().cloned()).collect()
    }

    pub(in crate::agents) fn has_unsent(&self, session: &Session) -> bool {
        !self.unsent_of(Some(session)).is_empty()
    }

    /// Records what awaits recording in this run, or outside any run.
    pub(in crate::agents) async fn send_unsent(
        &self,
        client: &Client,
        session: Option<&Session>,
    ) -> Result<()> {
        self.send_each(client, self.unsent_of(session), session).await.map(drop)
    }

    /// Records all that hooks noticed but could not record, each in its own run. Returns the commits.
    pub async fn record_unsent(&self, client: &Client) -> Result<Vec<String>> {
        self.send_each(client, self.unsent(), None).await
    }

    /// One that the log refuses does not hold up the others.
    async fn send_each(
        &self,
        client: &Client,
        all: Vec<(PathBuf, Unsent)>,
        session: Option<&Session>,
    ) -> Result<Vec<String>> {
        let mut sent = Vec::new();
        let mut refusal = None;
        for (path, unsent) in all {
            let session = session.cloned().or_else(|| unsent.session());
            match self.send(client, session.as_ref(), &unsent.work).await {
                Ok(()) => {
                    let _ = fs::remove_file(path);
                    sent.extend(unsent.work.subject().cloned());
                }
                Err(error) if error.kind == ErrorKind::Unavailable => return Err(error),
                Err(error) => refusal = refusal.or(Some(error)),
            }
        }
        refusal.map_or(Ok(sent), Err)
    }

    /// Stops waiting to record `commit` in a run, since a person has recorded it.
    pub(super) fn drop_unsent(&self, commit: &str) -> Result<()> {
        for (path, unsent) in self.unsent() {
            if unsent.work.commit.as_deref() == Some(commit) {
                self.save_unsent(None, Work { commit: None, ..unsent.work })?;
                fs::remove_file(&path).map_err(|error| Error::io(&path, &error))?;
            }
        }
        Ok(())
    }

    /// Records `work`. What a run has already is not stored again.
    pub(super) async fn send(&self, client: &Client, session: Option<&Session>, work: &Work) -> Result<()> {
        let mut rewrites: Vec<Object> = work.rewrites.iter().flat_map(Rewrite::events).collect();
        let Some(session) = session else {
            if !rewrites.is_empty() {
                client
                    .record(None, Json::Array(rewrites.into_iter().map(Json::Object).collect()).canonical())
                    .await?;
            }
            return Ok(());
        };
        if let Some(commit) = &work.commit {
            session.record_unless_known(client, &self.commit_events(commit, work.is_from_reflog)?).await?;
        }
        for rewrite in &mut rewrites {
            let id = format!("rewrite:{}", cache::key(&Json::Object(rewrite.clone()).canonical()));
            rewrite.insert("id", id.as_str());
        }
        if rewrites.is_empty() { Ok(()) } else { session.record(client, Default::default(), rewrites).await }
    }
}
