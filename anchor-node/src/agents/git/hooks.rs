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

/// How the commit that is being made came about, then the commits that it stems from.
const SOURCES: &str = "peaklog-sources";
/// The conversation in which Gemini CLI last started a command here. It tells its shell no more than
/// that it is Gemini CLI's.
const GEMINI_SESSION: &str = "peaklog-gemini-session";
/// The note for a commit that a rebase picks cleanly. It is nobody's new work.
const REPLAYED: &str = "rebase";
/// Git drops this line of a message, and all below it.
const SCISSORS: &str = "------------------------ >8 ------------------------";
/// How long a commit waits to learn its lease.
const LEASE_PATIENCE: Duration = Duration::from_secs(10);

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
        let mut rewrites = Vec::new();
        let made = match hook {
            GitHook::PrepareCommitMsg | GitHook::CommitMsg => {
                let replayed = self.is_rebasing() && self.object("CHERRY_PICK_HEAD").is_some();
                if hook == GitHook::PrepareCommitMsg {
                    self.note_sources(replayed)?;
                }
                return if replayed { Ok(()) } else { self.add_trailers(argument, log).await };
            }
            GitHook::PostCommit => {
                let note = self.state(SOURCES).unwrap_or_default();
                let _ = fs::remove_file(self.git_dir.join(SOURCES));
                let mut words = note.split_whitespace();
                let (how, old) = match words.next() {
                    Some(REPLAYED) => return Ok(()),
                    Some(how) => (how, words.map(Into::into).collect()),
                    None => ("squash", self.undone_by_reset().unwrap_or_default()),
                };
                if !old.is_empty() {
                    rewrites = rewrite_events(&old, &self.commit("HEAD")?, how);
                }
                true
            }
            // A fast-forward and a squash call it too, and make no commit.
            GitHook::PostMerge => self.state("MERGE_HEAD").is_some(),
            GitHook::PostApplypatch => !self.is_rebasing(),
            GitHook::PostRewrite => {
                let mut replaced = BTreeMap::<&str, Vec<String>>::new();
                for line in input.lines() {
                    if let [old, new, ..] = line.split(' ').collect::<Vec<_>>()[..] {
                        replaced.entry(new).or_default().push(old.into());
                    }
                }
                rewrites.extend(replaced.iter().flat_map(|(new, old)| rewrite_events(old, new, argument)));
                false
            }
        };
        let sessions = self.sessions();
        let made = made && !sessions.is_empty();
        if !made && rewrites.is_empty() {
            return Ok(());
        }
        let commit = if made { self.commit_events(&self.commit("HEAD")?)? } else { Vec::new() };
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

    /// The runs that this process works for. One agent that started another is behind a commit too.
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

    /// Notes whose command Gemini CLI is about to run. Where that cannot be written, neither can a commit.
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

    /// An empty message aborts the commit, and must stay empty.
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

async fn lease_of(run: &str, log: impl Fn() -> Result<Client>) -> Option<String> {
    let events = tokio::time::timeout(LEASE_PATIENCE, log().ok()?.events(run, 0)).await.ok()?.ok()?;
    events.first()?.body().text("lease").map(Into::into)
}

/// The commit goes to every run, and the rewrites to the first: outside any run, to that of the day.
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
