//! Reading one line of the reflog, in the format that `Repository::reflog` asks git for.

use crate::agents::cache;

/// One move of `HEAD`.
pub(super) struct Entry {
    pub digest: String,
    pub commit: String,
    pub parents: String,
    pub tree: String,
    /// When `HEAD` moved, in Unix seconds.
    pub moved: i64,
    /// The commit's own time.
    pub committed: i64,
    pub message: String,
}

/// What a move of `HEAD` did.
#[derive(Debug, PartialEq)]
pub(super) enum Action {
    Commit,
    Amend,
    CherryPick,
    /// A rebase picked a commit cleanly, which is no new work.
    Replay,
    /// A rebase reworded a commit, or went on after a conflict.
    Rework,
    /// A rebase melted a commit into the one before.
    Squash,
    /// Plumbing or another program moved it, to a commit that may be new.
    Unknown,
    /// It went to a commit that existed.
    Move,
}

impl Action {
    /// Git writes `COMMAND (STEP): DETAIL`, and never translates the first two.
    pub fn of(message: &str) -> Self {
        let (head, detail) = message.split_once(": ").unwrap_or((message, ""));
        let command = head.split(' ').next().unwrap_or_default();
        let step = head.strip_suffix(')').and_then(|head| head.rsplit_once(" (")).map(|(_, step)| step);
        let is_fast_forward = detail.eq_ignore_ascii_case("fast-forward");
        match (command, step) {
            ("commit", Some("amend")) => Self::Amend,
            ("commit", Some("cherry-pick")) => Self::CherryPick,
            ("commit" | "revert", _) => Self::Commit,
            (_, Some("pick" | "edit" | "merge")) if !is_fast_forward => Self::Replay,
            (_, Some("reword" | "continue")) => Self::Rework,
            (_, Some("squash" | "fixup")) => Self::Squash,
            (_, Some(_)) => Self::Move,
            _ if is_fast_forward => Self::Move,
            ("cherry-pick", _) => Self::CherryPick,
            ("am", _) if !detail.is_empty() => Self::Commit,
            ("merge" | "pull", _) if detail.starts_with("Merge made") || detail == "In-index merge" => {
                Self::Commit
            }
            (
                "merge" | "pull" | "initial" | "am" | "rebase" | "checkout" | "reset" | "clone" | "Branch",
                _,
            ) => Self::Move,
            _ => Self::Unknown,
        }
    }
}

impl Entry {
    pub fn parse(line: &str) -> Option<Self> {
        let [commit, parents, tree, selector, committed, message] =
            line.splitn(6, '\0').collect::<Vec<_>>()[..]
        else {
            return None;
        };
        Some(Self {
            digest: cache::key(line),
            commit: commit.into(),
            parents: parents.into(),
            tree: tree.into(),
            moved: selector.rsplit_once('{')?.1.trim_end_matches('}').parse().ok()?,
            committed: committed.parse().ok()?,
            message: message.into(),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::Action;

    #[test]
    fn only_what_makes_a_commit_counts_as_one() {
        for (message, action) in [
            ("commit: Fast-forward", Action::Commit),
            ("commit (initial): a (pick): b", Action::Commit),
            ("pull --no-rebase: Merge made by the 'ort' strategy.", Action::Commit),
            ("pull: Fast-forward", Action::Move),
            ("merge a: Fast-forward (no commit created; -m option ignored)", Action::Move),
            ("pull --rebase (pick): a", Action::Replay),
            ("rebase (finish): returning to refs/heads/a", Action::Move),
            ("cherry-pick: fast-forward", Action::Move),
            ("am --abort", Action::Move),
            ("initial pull", Action::Move),
            ("", Action::Unknown),
        ] {
            assert_eq!(Action::of(message), action, "{message}");
        }
    }
}
