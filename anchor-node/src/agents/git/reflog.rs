//! Working out from the reflog which commits were made while a tool ran.
//!
//! Each working tree has a reflog of its own `HEAD`. Unlike a comparison of branches, it tells a commit that
//! was made here from one that was fetched, checked out, or made in another working tree.

use serde::{Deserialize, Serialize};

use super::{
    Repository,
    reflog_entry::{Action, Entry},
    work::{Rewrite, Seen, Work},
};
use crate::{Result, agents::session::Session};

/// How many entries identify a place in the reflog. One alone can repeat within a second.
const MARK_LENGTH: usize = 4;

/// A place in the reflog.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(in crate::agents) struct Mark {
    /// The digests of the newest entries.
    entries: Vec<String>,
    /// Where `HEAD` stood, if git keeps no reflog here.
    head: Option<String>,
    /// Whether the repository had no commit at all.
    was_empty: bool,
    /// The tips of the branches that the next commit may squash. The reflog does not show a `merge --squash`.
    squashed: Vec<String>,
}

impl Repository {
    /// Where the reflog ends now. `to_squash` are the words that the command gives to `git merge --squash`.
    pub(in crate::agents) fn mark(&self, to_squash: &[String]) -> Mark {
        let prepared = self.state("SQUASH_MSG").unwrap_or_default();
        let tip = prepared.lines().find_map(|line| line.strip_prefix("commit "));
        let squashed =
            to_squash.iter().map(String::as_str).chain(tip).filter_map(|name| self.resolve(name)).collect();
        let entries: Vec<_> = self.reflog(MARK_LENGTH).into_iter().map(|entry| entry.digest).collect();
        let head = entries.is_empty().then(|| self.resolve("HEAD")).flatten();
        let has_no_commit =
            || self.text(&["rev-list", "--all", "--reflog", "--max-count=1"]).is_ok_and(|any| any.is_empty());
        Mark { was_empty: entries.is_empty() && has_no_commit(), head, entries, squashed }
    }

    /// The newest entries, the newest first. A branch with no commit has none.
    fn reflog(&self, count: usize) -> Vec<Entry> {
        let format = "--format=%H%x00%P%x00%T%x00%gd%x00%ct%x00%gs";
        let count = format!("--max-count={count}");
        let args =
            ["log", "--walk-reflogs", "--no-show-signature", "--date=unix", format, &count, "HEAD", "--"];
        self.text(&args).unwrap_or_default().lines().filter_map(Entry::parse).collect()
    }

    /// Saves as unsent work of `session` what was committed since `mark`, unless a hook has seen it. Where the
    /// mark is missing or no longer found, `started` stands in for it.
    ///
    /// If the tool's environment `names_its_run`, a commit for which git's hook found no run is someone else's.
    pub(in crate::agents) fn note_commits_since(
        &self,
        mark: Option<&Mark>,
        started: i64,
        session: &Session,
        names_its_run: bool,
    ) -> Result<()> {
        let made = self.work_since(mark, started)?;
        if made.is_empty() {
            return Ok(());
        }
        let seen = self.seen();
        for (commit, work) in made {
            let work = match seen.get(&commit) {
                None => work,
                Some(Seen::WithoutRun) if !names_its_run => Work { rewrites: Vec::new(), ..work },
                Some(_) => continue,
            };
            self.save_unsent(Some(session), work)?;
            self.mark_seen([&commit], Seen::Handled)?;
        }
        Ok(())
    }

    /// Each new commit with what is to be recorded of it, the oldest first.
    fn work_since(&self, mark: Option<&Mark>, started: i64) -> Result<Vec<(String, Work)>> {
        let mut count = 64;
        let (entries, new) = loop {
            let entries = self.reflog(count);
            let is_mark =
                |window: &[Entry], mark: &Mark| window.iter().map(|entry| &entry.digest).eq(&mark.entries);
            let marked = mark.filter(|mark| !mark.entries.is_empty()).and_then(|mark| {
                entries.windows(mark.entries.len()).position(|window| is_mark(window, mark))
            });
            if marked.is_some() || entries.len() < count {
                // A reflog that was empty has only new entries, whatever time they give.
                let was_empty = mark.is_some_and(|mark| mark.was_empty);
                let recent = entries.iter().take_while(|entry| was_empty || entry.moved >= started).count();
                break (entries, marked.unwrap_or(recent));
            }
            count *= 16;
        };
        if entries.is_empty() {
            return self.work_without_reflog(mark, started);
        }
        let seen = if new > 0 { self.seen() } else { Default::default() };
        let squashed = mark.map_or(&[][..], |mark| &mark.squashed);
        let mut made = Vec::new();
        for (position, entry) in entries[..new].iter().enumerate().rev() {
            if seen.get(&entry.commit) != Some(&Seen::Handled)
                && let Some(work) = self.work_of(entry, &entries[position + 1..], started, squashed)?
            {
                made.push((entry.commit.clone(), work));
            }
        }
        Ok(made)
    }

    /// With `core.logAllRefUpdates` off, a commit counts if it is new to `HEAD`, recent, and on no remote.
    fn work_without_reflog(&self, mark: Option<&Mark>, started: i64) -> Result<Vec<(String, Work)>> {
        let Some(head) = self.resolve("HEAD") else { return Ok(Vec::new()) };
        let since = format!("--max-age={started}");
        let mut args = vec!["rev-list", "--reverse", "--first-parent", &since, &head, "--not", "--remotes"];
        args.extend(mark.and_then(|mark| mark.head.as_deref()));
        args.push("--");
        let work =
            |commit: &str| Work { commit: Some(commit.into()), is_from_reflog: true, rewrites: Vec::new() };
        Ok(self.text(&args)?.lines().map(|commit| (commit.into(), work(commit))).collect())
    }

    /// What is to be recorded of one move. `earlier` are the moves before it, the newest first.
    fn work_of(
        &self,
        entry: &Entry,
        earlier: &[Entry],
        started: i64,
        squashed: &[String],
    ) -> Result<Option<Work>> {
        let action = Action::of(&entry.message);
        let amended = earlier.first().filter(|before| before.parents == entry.parents);
        let (how, old) = match (&action, amended) {
            (Action::Move, _) => return Ok(None),
            (Action::Unknown, _) if entry.committed < started || earlier.is_empty() => return Ok(None),
            (Action::Unknown, _) => ("", Vec::new()),
            (Action::Commit, _) => (
                "squash",
                [self.undone_before(entry, earlier)?, self.squashed_in(&entry.commit, squashed)?].concat(),
            ),
            (Action::Amend, _) => ("amend", amended.iter().map(|before| before.commit.clone()).collect()),
            (Action::Squash | Action::Rework, Some(before)) => {
                let melted = self.commits_with_change(&before.commit, &entry.commit)?;
                ("rebase", [vec![before.commit.clone()], melted].concat())
            }
            (Action::CherryPick, _) => ("cherry-pick", self.originals_of(&entry.commit)?),
            (Action::Replay | Action::Rework | Action::Squash, _) => {
                ("rebase", self.originals_of(&entry.commit)?)
            }
        };
        Ok(Some(Work {
            commit: (action != Action::Replay).then(|| entry.commit.clone()),
            is_from_reflog: true,
            rewrites: vec![Rewrite { old, new: entry.commit.clone(), how: how.into() }],
        }))
    }

    /// The commits that a `git reset` took back, if the commit after it has just their result.
    fn undone_before(&self, entry: &Entry, earlier: &[Entry]) -> Result<Vec<String>> {
        let [reset, tip, ..] = earlier else { return Ok(Vec::new()) };
        if !reset.message.starts_with("reset: ") || tip.tree != entry.tree {
            return Ok(Vec::new());
        }
        let range = format!("{}..{}", reset.commit, tip.commit);
        Ok(self.text(&["rev-list", &range, "--"])?.lines().map(Into::into).collect())
    }
}
