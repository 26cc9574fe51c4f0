//! What happens in git's hooks.
//!
//! Git reports amends and rebases itself. That a commit copies or squashes others shows only before it is
//! made, so `prepare-commit-msg`, which no flag skips, leaves a note for `post-commit`.

use std::{collections::BTreeMap, fs, time::Duration};

use peaklog_prover::{Json, json::Object};

use super::{Repository, commit::rewrite_events, is_object_name};
use crate::{
    Client, Error, ErrorKind, Result,
    agents::{
        Agent, files,
        session::{Session, variable},
    },
    recorder::{Reads, check_run_id},
};

/// A note in git's folder: how the commit that is being made came about, then the commits that it stems from.
const SOURCES: &str = "peaklog-sources";
/// A note in git's folder: the conversation in which Gemini CLI last started a command here. Unlike the
/// other agents, it does not put the conversation's id in its shell's environment.
const GEMINI_SESSION: &str = "peaklog-gemini-session";
/// The text of [`SOURCES`] for a commit that a rebase picks cleanly, and that is therefore no new work.
const REPLAYED: &str = "rebase";
/// Git drops this line of a message, and all below it.
const SCISSORS: &str = "------------------------ >8 ------------------------";
/// How long a commit waits to learn its lease.
const LEASE_TIMEOUT: Duration = Duration::from_secs(10);

/// The hooks that Peaklog takes part in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum GitHook {
    /// Adds trailers, and notes what the commit stems from.
    PrepareCommitMsg,
    /// Adds trailers to a message that was written in an editor.
    CommitMsg,
    /// Records a commit, a cherry-pick or a squash.
    PostCommit,
    /// Records a merge.
    PostMerge,
    /// Records a commit made by `git am`.
    PostApplypatch,
    /// Records an amend or a rebase.
    PostRewrite,
}

impl GitHook {
    /// Each of them.
    pub const ALL: &[Self] = &[
        Self::PrepareCommitMsg,
        Self::CommitMsg,
        Self::PostCommit,
        Self::PostMerge,
        Self::PostApplypatch,
        Self::PostRewrite,
    ];

    /// Its file's name.
    pub fn name(self) -> &'static str {
        match self {
            Self::PrepareCommitMsg => "prepare-commit-msg",
            Self::CommitMsg => "commit-msg",
            Self::PostCommit => "post-commit",
            Self::PostMerge => "post-merge",
            Self::PostApplypatch => "post-applypatch",
            Self::PostRewrite => "post-rewrite",
        }
    }
}

/// What a new commit stems from.
enum Sources {
    /// A rebase picked it cleanly, and will report that itself.
    Replayed,
    /// It copies or squashes the `old` commits, of which there may be none.
    Commits { how: String, old: Vec<String> },
}

impl Repository {
    /// Does Peaklog's part of a hook, given its first argument and its stdin. The log is reached only if
    /// there is something to ask or to record.
    pub async fn run_hook(
        &self,
        hook: GitHook,
        argument: &str,
        input: &str,
        log: impl Fn() -> Result<Client>,
    ) -> Result<()> {
        let (has_committed, rewrites) = match hook {
            GitHook::PrepareCommitMsg | GitHook::CommitMsg => {
                let is_replayed = self.is_rebasing() && self.object("CHERRY_PICK_HEAD").is_some();
                if hook == GitHook::PrepareCommitMsg {
                    self.note_sources(is_replayed)?;
                }
                return if is_replayed { Ok(()) } else { self.add_trailers(argument, log).await };
            }
            GitHook::PostCommit => match self.take_sources() {
                Sources::Replayed => return Ok(()),
                Sources::Commits { old, .. } if old.is_empty() => (true, Vec::new()),
                Sources::Commits { how, old } => (true, rewrite_events(&old, &self.commit("HEAD")?, &how)),
            },
            // A fast-forward and a squash call this hook too, and make no commit.
            GitHook::PostMerge => (self.state("MERGE_HEAD").is_some(), Vec::new()),
            GitHook::PostApplypatch => (!self.is_rebasing(), Vec::new()),
            GitHook::PostRewrite => (false, reported_rewrites(input, argument)),
        };
        let sessions = self.sessions();
        let is_agents_commit = has_committed && !sessions.is_empty();
        if !is_agents_commit && rewrites.is_empty() {
            return Ok(());
        }
        let commit = if is_agents_commit { self.commit_events(&self.commit("HEAD")?)? } else { Vec::new() };
        send(&log()?, &sessions, commit, rewrites).await
    }

    /// Records a commit that no hook saw: as the work of `run`, and as the replacement of the commits in
    /// `replaces`, each a revision or a range. Returns its name.
    pub async fn record(
        &self,
        client: &Client,
        revision: &str,
        run: Option<&str>,
        replaces: &[String],
    ) -> Result<String> {
        let sessions = run.map_or_else(|| self.sessions(), |run| vec![Session::Given(run.into())]);
        let commit = self.commit(revision)?;
        let mut old = Vec::new();
        for revisions in replaces {
            let list = self.text(&["rev-list", "--no-walk", "--end-of-options", revisions, "--"])?;
            old.extend(list.lines().map(String::from));
        }
        let rewrites = rewrite_events(&old, &commit, "declared");
        if sessions.is_empty() && rewrites.is_empty() {
            let error = ErrorKind::Usage.error("no_run", "there is no run to record the commit in");
            return Err(error.hint("name one with --run, or the commits that it replaces with --replaces"));
        }
        let events = if sessions.is_empty() { Vec::new() } else { self.commit_events(&commit)? };
        send(client, &sessions, events, rewrites).await.map(|()| commit)
    }

    fn commit(&self, revision: &str) -> Result<String> {
        let unknown = || ErrorKind::Usage.error("bad_commit", format!("git knows no commit {revision}"));
        self.resolve(revision).ok_or_else(unknown)
    }

    /// The runs that this process works for. There are two if one agent has started another.
    fn sessions(&self) -> Vec<Session> {
        let ids = [
            (Agent::ClaudeCode, variable("CLAUDE_CODE_SESSION_ID")),
            (Agent::Codex, variable("CODEX_SESSION_ID").or_else(|| variable("CODEX_THREAD_ID"))),
            (Agent::GeminiCli, variable("GEMINI_CLI").and_then(|_| self.state(GEMINI_SESSION))),
        ];
        let conversations = ids.iter().filter_map(|(agent, id)| {
            Some(Session::conversation(id.as_ref().filter(|id| !id.is_empty())?, Some(agent.name())))
        });
        Session::given().map_or_else(|| conversations.collect(), |given| vec![given])
    }

    /// Notes whose command Gemini CLI is about to run. If git's folder cannot be written, no commit
    /// can be made either, so a failure loses nothing.
    pub(in crate::agents) fn note_shell(&self, session: &Session) {
        if self.state(GEMINI_SESSION).as_deref() != Some(session.name()) {
            let _ = files::replace(&self.git_dir.join(GEMINI_SESSION), session.name());
        }
    }

    fn is_rebasing(&self) -> bool {
        ["rebase-merge", "rebase-apply/rebasing"].iter().any(|name| self.git_dir.join(name).exists())
    }

    fn note_sources(&self, replayed: bool) -> Result<()> {
        let note = if replayed {
            REPLAYED.into()
        } else if let Some(picked) = self.object("CHERRY_PICK_HEAD") {
            format!("cherry-pick {picked}")
        } else if let Some(message) = self.state("SQUASH_MSG").filter(|_| !self.is_rebasing()) {
            let names = message.lines().filter_map(|line| line.strip_prefix("commit "));
            format!("squash {}", names.filter(|name| is_object_name(name)).collect::<Vec<_>>().join(" "))
        } else {
            String::new()
        };
        let path = self.git_dir.join(SOURCES);
        fs::write(&path, note).map_err(|error| Error::io(&path, &error))
    }

    /// Reads and deletes the note of [`Self::note_sources`].
    fn take_sources(&self) -> Sources {
        let note = self.state(SOURCES).unwrap_or_default();
        let _ = fs::remove_file(self.git_dir.join(SOURCES));
        let mut words = note.split_whitespace();
        match words.next() {
            Some(REPLAYED) => Sources::Replayed,
            Some(how) => Sources::Commits { how: how.into(), old: words.map(Into::into).collect() },
            None => {
                Sources::Commits { how: "squash".into(), old: self.undone_by_reset().unwrap_or_default() }
            }
        }
    }

    /// The commits that `git reset` took back, if the new commit has just their result.
    fn undone_by_reset(&self) -> Option<Vec<String>> {
        if self.is_rebasing() || self.object("ORIG_HEAD^{tree}")? != self.object("HEAD^{tree}")? {
            return None;
        }
        self.text(&["merge-base", "--is-ancestor", "HEAD^", "ORIG_HEAD"]).ok()?;
        Some(self.text(&["rev-list", "HEAD..ORIG_HEAD", "--"]).ok()?.lines().map(Into::into).collect())
    }

    async fn add_trailers(&self, file: &str, log: impl Fn() -> Result<Client>) -> Result<()> {
        let sessions = self.sessions();
        if sessions.is_empty() || !self.has_message(file)? {
            return Ok(());
        }
        let mut trailers = Vec::new();
        for session in &sessions {
            trailers.push(format!("--trailer=Run: {}", check_run_id(session.name())?));
            // A token that can only write does not learn the run's lease.
            let lease = match variable("PEAKLOG_LEASE") {
                Some(lease) => Some(lease),
                None => lease_of(session.name(), &log).await,
            };
            let lease = lease.filter(|lease| !lease.contains(char::is_control));
            trailers.extend(lease.map(|lease| format!("--trailer=Lease: {lease}")));
        }
        let mut args = vec!["interpret-trailers", "--in-place", "--no-divider", "--if-missing=add"];
        args.push("--if-exists=addIfDifferent");
        args.extend(trailers.iter().map(String::as_str).chain(["--", file]));
        self.text(&args).map(drop)
    }

    /// Whether the message has any text. An empty one aborts the commit, so it must not gain trailers.
    fn has_message(&self, file: &str) -> Result<bool> {
        let path = self.cwd.join(file);
        let message = fs::read(&path).map_err(|error| Error::io(&path, &error))?;
        // The setting has two names, and the last value counts.
        let settings =
            self.text(&["config", "--get-regexp", r"^core\.comment(char|string)$"]).unwrap_or_default();
        let comment = settings.lines().last().and_then(|setting| Some(setting.split_once(' ')?.1));
        let comment = comment.filter(|comment| *comment != "auto");
        // Git says so when it opens no editor. Then a line that looks like a comment is kept.
        let edited = variable("GIT_EDITOR").is_none_or(|editor| editor != ":");
        let is_comment = |line: &str| edited && line.starts_with(comment.unwrap_or("#"));
        let message = String::from_utf8_lossy(&message);
        let mut lines = message.lines().take_while(|line| !line.ends_with(SCISSORS));
        Ok(lines
            .any(|line| !line.trim().is_empty() && !is_comment(line) && !line.starts_with("Signed-off-by: ")))
    }
}

/// The events for the lines `OLD NEW` that git hands to `post-rewrite`.
fn reported_rewrites(input: &str, how: &str) -> Vec<Object> {
    let mut replaced = BTreeMap::<&str, Vec<String>>::new();
    for line in input.lines() {
        if let [old, new, ..] = line.split(' ').collect::<Vec<_>>()[..] {
            replaced.entry(new).or_default().push(old.into());
        }
    }
    replaced.iter().flat_map(|(new, old)| rewrite_events(old, new, how)).collect()
}

async fn lease_of(run: &str, log: impl Fn() -> Result<Client>) -> Option<String> {
    let events = tokio::time::timeout(LEASE_TIMEOUT, log().ok()?.events(run, 0)).await.ok()?.ok()?;
    events.first()?.body().text("lease").map(Into::into)
}

/// Records the commit in every run, and the rewrites in the first. Without a run, they go to the day's run.
async fn send(
    client: &Client,
    runs: &[Session],
    commit: Vec<Object>,
    mut rewrites: Vec<Object>,
) -> Result<()> {
    for run in runs {
        let events = [commit.clone(), std::mem::take(&mut rewrites)].concat();
        if !events.is_empty() {
            run.record(client, Reads::default(), events).await?;
        }
    }
    if !rewrites.is_empty() {
        client
            .record(None, Json::Array(rewrites.into_iter().map(Json::Object).collect()).canonical())
            .await?;
    }
    Ok(())
}
