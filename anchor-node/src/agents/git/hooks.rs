//! What happens in git's hooks.
//!
//! Git reports amends and rebases itself. That a commit copies or squashes others shows only before it is
//! made, so `prepare-commit-msg`, which no flag skips, leaves a note for `post-commit`.

use std::{collections::BTreeMap, fs};

use super::{
    Repository, is_object_name,
    work::{Rewrite, Seen, Work},
};
use crate::{
    Client, Error, ErrorKind, Result,
    agents::{
        Agent, files,
        hook::watch::is_watched,
        session::{Session, variable},
    },
};

/// A note in git's folder: how the commit that is being made came about, then the commits that it stems from.
const SOURCES: &str = "peaklog-sources";
/// A note in git's folder: the conversation in which Gemini CLI last started a command here. Unlike the
/// other agents, it does not put the conversation's id in its shell's environment.
const GEMINI_SESSION: &str = "peaklog-gemini-session";
/// The text of [`SOURCES`] for a commit that a rebase picks cleanly, and that is therefore no new work.
const REPLAYED: &str = "rebase";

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

    /// Whether it runs before the commit is made, and so records nothing.
    pub fn edits_message(self) -> bool {
        matches!(self, Self::PrepareCommitMsg | Self::CommitMsg)
    }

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
    /// Does Peaklog's part of a hook, given its arguments and its stdin. The log is reached only if there is
    /// something to ask or to record.
    pub async fn run_hook(
        &self,
        hook: GitHook,
        arguments: &[String],
        input: &str,
        log: impl Fn() -> Result<Client>,
    ) -> Result<()> {
        let argument = |position: usize| arguments.get(position).map_or("", String::as_str);
        let sessions = self.sessions();
        // A hook that cannot be restored must not keep this one from its work. `peaklog doctor` shows it.
        let _ = self.restore_hooks();
        if hook.edits_message() {
            let is_replayed = self.is_rebasing() && self.object("CHERRY_PICK_HEAD").is_some();
            if hook == GitHook::PrepareCommitMsg {
                self.note_sources(is_replayed)?;
                self.note_template(argument(0), argument(1))?;
            }
            if is_replayed || sessions.is_empty() {
                return Ok(());
            }
            return self.add_trailers(&sessions, argument(0), log).await;
        }

        let work = self.work_in(hook, argument(0), input, !sessions.is_empty())?;
        if work.is_empty() {
            return Ok(());
        }
        // The commit goes to every run, and the rewrites to the first.
        self.save_unsent(sessions.first(), work.clone())?;
        for session in sessions.iter().skip(1) {
            self.save_unsent(Some(session), Work { rewrites: Vec::new(), ..work.clone() })?;
        }
        // The sandbox keeps this process from the log. The agent's own hook runs outside it.
        if variable("CODEX_SANDBOX_NETWORK_DISABLED").is_some() && self.conversations().iter().any(is_watched)
        {
            return Ok(());
        }
        let client = log()?;
        self.send_unsent(&client, sessions.first()).await?;
        for session in sessions.iter().skip(1) {
            self.send_unsent(&client, Some(session)).await?;
        }
        Ok(())
    }

    /// What a hook after a commit has to record. It marks the commits as seen, for the agent's own hook.
    fn work_in(&self, hook: GitHook, argument: &str, input: &str, has_run: bool) -> Result<Work> {
        if hook == GitHook::PostRewrite {
            let rewrites = reported_rewrites(input, argument);
            let seen = self.seen();
            let unseen = rewrites.iter().map(|rewrite| &rewrite.new).filter(|new| !seen.contains_key(*new));
            self.mark_seen(unseen, if has_run { Seen::Handled } else { Seen::WithoutRun })?;
            return Ok(Work { rewrites, ..Work::default() });
        }
        // A fast-forward and a squash call this hook too, and make no commit.
        if hook == GitHook::PostMerge && self.state("MERGE_HEAD").is_none() {
            return Ok(Work::default());
        }
        let head = self.commit("HEAD")?;
        let mut work = Work::default();
        let mut is_new_work = hook != GitHook::PostApplypatch || !self.is_rebasing();
        if hook == GitHook::PostCommit {
            match self.take_sources() {
                Sources::Replayed => is_new_work = false,
                Sources::Commits { how, old } => work.rewrites.push(Rewrite { old, new: head.clone(), how }),
            }
        }
        self.mark_seen([&head], if has_run || !is_new_work { Seen::Handled } else { Seen::WithoutRun })?;
        work.commit = (has_run && is_new_work).then_some(head);
        Ok(work)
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
        let rewrites = vec![Rewrite { old, new: commit.clone(), how: "declared".into() }];
        let mut work =
            Work { commit: sessions.first().map(|_| commit.clone()), is_from_reflog: false, rewrites };
        if work.is_empty() {
            let error = ErrorKind::Usage.error("no_run", "there is no run to record the commit in");
            return Err(error.hint("name one with --run, or the commits that it replaces with --replaces"));
        }
        self.send(client, sessions.first(), &work).await?;
        work.rewrites.clear();
        for session in sessions.iter().skip(1) {
            self.send(client, Some(session), &work).await?;
        }
        if work.commit.is_some() {
            self.drop_unsent(&commit)?;
        }
        Ok(commit)
    }

    fn commit(&self, revision: &str) -> Result<String> {
        let unknown = || ErrorKind::Usage.error("bad_commit", format!("git knows no commit {revision}"));
        self.resolve(revision).ok_or_else(unknown)
    }

    /// The runs that this process works for.
    fn sessions(&self) -> Vec<Session> {
        Session::given().map_or_else(|| self.conversations(), |given| vec![given])
    }

    /// The conversations whose shell this is. There are two if one agent has started another.
    fn conversations(&self) -> Vec<Session> {
        let ids = [
            (Agent::ClaudeCode, variable("CLAUDE_CODE_SESSION_ID")),
            (Agent::Codex, variable("CODEX_SESSION_ID").or_else(|| variable("CODEX_THREAD_ID"))),
            (Agent::GeminiCli, variable("GEMINI_CLI").and_then(|_| self.state(GEMINI_SESSION))),
        ];
        let conversations = ids.iter().filter_map(|(agent, id)| {
            Some(Session::conversation(id.as_ref().filter(|id| !id.is_empty())?, Some(agent.name())))
        });
        conversations.collect()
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
}

/// The rewrites in the lines `OLD NEW` that git hands to `post-rewrite`.
fn reported_rewrites(input: &str, how: &str) -> Vec<Rewrite> {
    let mut replaced = BTreeMap::<&str, Vec<String>>::new();
    for line in input.lines() {
        if let [old, new, ..] = line.split(' ').collect::<Vec<_>>()[..] {
            replaced.entry(new).or_default().push(old.into());
        }
    }
    replaced.into_iter().map(|(new, old)| Rewrite { old, new: new.into(), how: how.into() }).collect()
}
