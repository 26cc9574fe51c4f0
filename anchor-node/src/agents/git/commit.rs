//! What a commit wrote, and the events that say so.

use std::{
    collections::HashSet,
    io::{self, BufRead, BufReader, Read as _, Write},
    process::Stdio,
};

use peaklog_prover::{Json, json::Object};

use super::{Repository, cannot_run, output};
use crate::{
    Result,
    agents::{
        files,
        session::{event, object, split_writes, variable},
    },
    recorder::Read,
};

/// Git's mode for a submodule, which has no content in this repository.
const SUBMODULE: &str = "160000";

impl Repository {
    /// The `commit` event, and more for the writes that do not fit in it.
    pub(super) fn commit_events(&self, commit: &str, is_from_reflog: bool) -> Result<Vec<Object>> {
        let mut writes = self.writes(commit)?;
        writes.extend(self.as_checked_out(commit, &writes)?);
        let (writes, mut more) = split_writes(&writes)?;
        let text = |text: Option<String>| text.as_deref().map(Json::from).unwrap_or_default();
        let repository = self.id().map(|id| Json::of(&id)).transpose()?.unwrap_or_default();
        let patch_id = text(self.patch_id(commit)?);
        let subject = object([("commit", commit.into()), ("patch_id", patch_id), ("repository", repository)]);
        let mut events = vec![event(
            "commit",
            [
                ("subject", subject.clone().into()),
                ("writes", writes),
                ("lease", text(variable("PEAKLOG_LEASE"))),
                ("seen_in", text(is_from_reflog.then(|| "reflog".into()))),
            ],
        )];
        for event in &mut more {
            event.insert("subject", subject.clone());
        }
        events.append(&mut more);
        for (part, event) in events.iter_mut().enumerate() {
            event.insert("id", &*format!("commit:{commit}:{part}"));
        }
        Ok(events)
    }

    /// Each path that a commit changed, with the digest of its new content if it has any. A merge wrote
    /// what differs from all its parents.
    pub(in crate::agents) fn writes(&self, commit: &str) -> Result<Vec<Read>> {
        let args =
            ["diff-tree", "-r", "-z", "-c", "--raw", "--root", "--no-commit-id", "--no-renames", commit];
        let listing = output(&mut self.command(&args))?;
        let mut parts = listing.split(|byte| *byte == 0).map(String::from_utf8_lossy);
        let mut blobs = self.command(&["cat-file", "--batch"]);
        let mut blobs = blobs.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().map_err(cannot_run)?;
        let mut ask = blobs.stdin.take().expect("stdin is piped");
        let mut answers = BufReader::with_capacity(1 << 16, blobs.stdout.take().expect("stdout is piped"));
        let mut writes = Vec::new();
        while let Some((change, path)) = parts.next().zip(parts.next()) {
            // The modes of each parent and of the result, then their objects, then a status.
            let words: Vec<&str> = change.split(' ').collect();
            let sides = words.len() / 2;
            let mode = words[sides.saturating_sub(1)];
            let blob = words[words.len().saturating_sub(2)];
            let mut digest = None;
            let is_deleted = blob.bytes().all(|digit| digit == b'0');
            if mode != SUBMODULE && !is_deleted {
                let asked = ask.write_all(format!("{blob}\n").as_bytes());
                digest = asked.and_then(|()| next_digest(&mut answers)).map_err(cannot_run)?;
            }
            writes.push(Read { digest, ..Read::new(path) });
        }
        drop(ask);
        blobs.wait().map_err(cannot_run)?;
        Ok(writes)
    }

    /// The writes whose file differs from what git stores only through line endings or a filter such as
    /// LFS. Agents read that form, so it is listed too.
    fn as_checked_out(&self, commit: &str, writes: &[Read]) -> Result<Vec<Read>> {
        let Ok(top) = self.top() else { return Ok(Vec::new()) };
        let other_form = |write: &Read| {
            let file = Some(top.join(&write.path)).filter(|file| !file.is_symlink())?;
            let digest =
                files::digest_of_file(&file).filter(|digest| Some(digest) != write.digest.as_ref())?;
            write.digest.is_some().then(|| Read { digest: Some(digest), ..Read::new(&write.path) })
        };
        let mut others: Vec<Read> = writes.iter().filter_map(other_form).collect();
        if !others.is_empty() {
            let edited = self.text(&["diff-index", "--name-only", "-z", commit, "--", ":/"])?;
            let edited: HashSet<&str> = edited.split('\0').collect();
            others.retain(|write| !edited.contains(&*write.path));
        }
        Ok(others)
    }

    /// Git's name for the change that a commit makes, which survives a clean cherry-pick. A merge and an
    /// empty commit have none.
    pub(in crate::agents) fn patch_id(&self, commit: &str) -> Result<Option<String>> {
        let ids = self.patch_ids(&["diff-tree", "-p", "--root", "--full-index", "--no-renames", commit])?;
        Ok(ids.into_iter().next().map(|(id, _)| id))
    }
}

/// Hashes the next answer of `git cat-file --batch`, unless that object is missing.
fn next_digest(answers: &mut impl BufRead) -> io::Result<Option<String>> {
    let mut header = String::new();
    answers.read_line(&mut header)?;
    let Some(Ok(size)) = header.split_whitespace().nth(2).map(str::parse) else { return Ok(None) };
    let digest = files::digest(answers.take(size))?;
    answers.read_exact(&mut [0])?;
    Ok(Some(digest))
}
