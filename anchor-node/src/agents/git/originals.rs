//! Finding the commits that a commit copies or squashes, where no hook of git's was there to say.

use std::process::Stdio;

use super::{Repository, cannot_run, output};
use crate::Result;

/// How many commits are searched for the one that a squash took in.
const MAX_SQUASH_CANDIDATES: &str = "--max-count=200";

impl Repository {
    /// The commits of the branch, among those with these tips, whose whole change `commit` makes.
    pub(super) fn squashed_in(&self, commit: &str, tips: &[String]) -> Result<Vec<String>> {
        let parent = format!("{commit}^");
        for tip in tips {
            let Ok(base) = self.text(&["merge-base", &parent, tip]) else { continue };
            let change = self.patch_ids(&["diff-tree", "-p", "--full-index", "--no-renames", &base, tip])?;
            if let Some((id, _)) = change.first()
                && self.patch_id(commit)?.as_ref() == Some(id)
            {
                return Ok(self
                    .text(&["rev-list", tip, "--not", &parent, "--"])?
                    .lines()
                    .map(Into::into)
                    .collect());
            }
        }
        Ok(Vec::new())
    }

    /// The commits of which `commit` is a copy. A copy keeps the author and the author's time. Among those,
    /// the ones that make the same change count, or after a conflict the newest with the same subject.
    pub(super) fn originals_of(&self, commit: &str) -> Result<Vec<String>> {
        let format = "--format=%H%x00%at%x00%ae%x00%s";
        let own = self.text(&["log", "--no-show-signature", "--max-count=1", format, commit, "--"])?;
        let [_, time, author, subject] = own.splitn(4, '\0').collect::<Vec<_>>()[..] else {
            return Ok(Vec::new());
        };
        let since = format!("--max-age={time}");
        let args = ["log", "--no-show-signature", format, &since, "--all", "--reflog", "--not", commit, "--"];
        let others = self.text(&args)?;
        let patch_id = self.patch_id(commit)?;
        let mut same_change = Vec::new();
        let mut same_subject = None;
        for line in others.lines() {
            let fields: Vec<_> = line.splitn(4, '\0').collect();
            if fields.len() < 4 || fields[1] != time || fields[2] != author {
                continue;
            }
            if patch_id.is_some() && self.patch_id(fields[0])? == patch_id {
                same_change.push(fields[0].to_owned());
            } else if fields[3] == subject {
                same_subject = same_subject.or(Some(fields[0].to_owned()));
            }
        }
        Ok(if same_change.is_empty() { same_subject.into_iter().collect() } else { same_change })
    }

    /// The recent commits, outside the history of `after`, that make the change from `before` to `after`.
    pub(super) fn commits_with_change(&self, before: &str, after: &str) -> Result<Vec<String>> {
        let change = self.patch_ids(&["diff-tree", "-p", "--full-index", "--no-renames", before, after])?;
        let Some((wanted, _)) = change.first() else { return Ok(Vec::new()) };
        let options = ["-p", "--full-index", "--no-renames", "--no-color", "--no-ext-diff", "--no-textconv"];
        let form =
            ["--unified=3", "--src-prefix=a/", "--dst-prefix=b/", "--no-relative", "--format=commit %H"];
        let commits = [MAX_SQUASH_CANDIDATES, "--all", "--reflog", "--not", after, "--"];
        let others =
            self.patch_ids(&[&["log", "--no-show-signature"][..], &options, &form, &commits].concat())?;
        Ok(others.into_iter().filter(|(id, _)| id == wanted).map(|(_, commit)| commit).collect())
    }

    /// The patch id and the commit of each patch that a git command prints, or none if that command fails.
    pub(super) fn patch_ids(&self, args: &[&str]) -> Result<Vec<(String, String)>> {
        let mut patches = self.command(args).stdout(Stdio::piped()).spawn().map_err(cannot_run)?;
        let input = patches.stdout.take().expect("stdout is piped");
        let ids = output(self.command(&["patch-id", "--stable"]).stdin(input));
        let is_whole = patches.wait().map_err(cannot_run)?.success();
        let ids = String::from_utf8_lossy(&ids?).into_owned();
        let pairs = ids.lines().filter(|_| is_whole).filter_map(|line| line.split_once(' '));
        Ok(pairs.map(|(id, commit)| (id.into(), commit.into())).collect())
    }
}
