//! Questions to the log, with what git and the working tree know added.

use std::{collections::HashSet, fs, path::Path};

use peaklog_prover::Json;
use serde::Serialize;

use super::{Repository, files, session::WRITES_BYTES};
use crate::{
    Cause, Client, Error, Result,
    log::tokens::is_name,
    recorder::{CommitRecord, Explanation, Influence, RepositoryId},
};

/// The log's account of a commit, held against the commit itself.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Explained {
    /// What the log says.
    #[serde(flatten)]
    pub explanation: Explanation,
    /// The trailers in its message.
    pub claims: Vec<Claim>,
    /// After a rewrite: the files that it leaves as none of the recorded commits did.
    pub differs: Vec<String>,
}

/// A line of a commit's message. Anyone can write one.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Claim {
    /// `Run` or `Lease`.
    pub trailer: &'static str,
    /// The id that it names.
    pub value: String,
    /// Whether one of the records says the same.
    pub backed: bool,
}

/// [`Client::explain`] for any revision that the repository knows, and else for `commit` as it is typed.
pub async fn explain(client: &Client, repository: Option<&Repository>, commit: &str) -> Result<Explained> {
    let Some((repository, commit)) = repository.and_then(|git| Some((git, git.resolve(commit)?))) else {
        let explanation = with_overflow(client.explain(commit, None).await?);
        return Ok(Explained { explanation, claims: Vec::new(), differs: Vec::new() });
    };
    let mut answer = client.explain(&commit, None).await;
    let is_unknown = match &answer {
        Ok(explanation) => explanation.records.iter().all(|record| record.claimed_by.is_some()),
        Err(error) => error.is(Cause::NoCommit),
    };
    if is_unknown {
        let patch_id = repository.patch_id(&commit)?;
        answer = client.explain_in(&commit, patch_id.as_deref(), repository.id().as_ref()).await;
    }
    let message = repository.message(&commit)?;
    let explanation = with_overflow(answer.map_err(|error| with_unbacked(error, &claims(&message, &[])))?);
    let records = &explanation.records;
    let mut differs = Vec::new();
    if !records.iter().any(|record| commit.starts_with(&record.commit.to_lowercase()) || overflows(record)) {
        let recorded: HashSet<_> = records.iter().flat_map(|record| &record.writes).collect();
        let writes = repository.writes(&commit)?.into_iter();
        differs.extend(writes.filter(|write| !recorded.contains(write)).map(|write| write.path));
    }
    Ok(Explained { claims: claims(&message, records), differs, explanation })
}

/// Whether the event may have been too small for all the commit's writes.
fn overflows(record: &CommitRecord) -> bool {
    Json::of(&record.writes).is_ok_and(|writes| writes.canonical().len() > WRITES_BYTES * 7 / 8)
}

fn with_overflow(mut explanation: Explanation) -> Explanation {
    for record in explanation.records.iter_mut().filter(|record| overflows(record)) {
        record.not_checked.push("more writes, which derivation events after the commit may list".into());
    }
    explanation
}

fn with_unbacked(mut error: Error, claims: &[Claim]) -> Error {
    if !error.is(Cause::NoCommit) || claims.is_empty() {
        return error;
    }
    let claims: Vec<_> = claims.iter().map(|claim| format!("{}: {}", claim.trailer, claim.value)).collect();
    error.message += &format!("; its message claims {}, which the log does not back", claims.join(", "));
    error.hint("if it was squashed where no hook ran: peaklog git record COMMIT --replaces RANGE")
}

/// A squash leaves the trailers of its parts in the middle of its message, so every line counts.
fn claims(message: &str, records: &[CommitRecord]) -> Vec<Claim> {
    // A record that only another token's claim leads to backs nothing.
    let records: Vec<_> = records.iter().filter(|record| record.claimed_by.is_none()).collect();
    let mut seen = HashSet::new();
    let claim = |line: &str| {
        let (key, value) = line.trim().split_once(':')?;
        let value = value.trim();
        let (trailer, backed) = if key.eq_ignore_ascii_case("Run") && is_name(value) {
            ("Run", records.iter().any(|record| is_in_series(record, value)))
        } else if key.eq_ignore_ascii_case("Lease") && !value.is_empty() {
            (
                "Lease",
                records.iter().filter_map(|record| record.lease.as_ref()).any(|lease| lease.id == value),
            )
        } else {
            return None;
        };
        Some(Claim { trailer, value: value.into(), backed })
    };
    message
        .lines()
        .filter_map(claim)
        .filter(|claim| seen.insert((claim.trailer, claim.value.clone())))
        .collect()
}

/// A conversation that is taken up again goes on in the runs `NAME.2`, `NAME.3` and so on.
fn is_in_series(record: &CommitRecord, name: &str) -> bool {
    let number = record.run.strip_prefix(name).and_then(|rest| rest.strip_prefix('.'));
    record.run == name || record.continues.is_some() && number.is_some_and(|n| n.parse::<u64>().is_ok())
}

/// [`Client::influenced`] by `read` as it is typed, and as hooks name it. A file that exists is also looked
/// for by its content, under any name. A path means the file in its own repository, unless `everywhere` is set.
pub async fn influenced(
    client: &Client,
    read: &str,
    transitive: bool,
    everywhere: bool,
) -> Result<Influence> {
    let is_path = !read.contains("://");
    let repository: Option<RepositoryId> =
        if is_path && !everywhere { files::repository_of(Path::new(read)) } else { None };
    let mut names = vec![read.to_owned()];
    if !is_path {
        names.extend(files::url(read).map(|url| url.path));
    } else {
        let (path, name) = files::name(Path::new("."), read);
        names.push(name);
        if fs::metadata(&path).is_ok_and(|file| file.is_file() && file.len() > 0) {
            let digest = fs::File::open(&path).and_then(files::digest);
            names.push(digest.map_err(|error| Error::io(Path::new(read), &error))?);
        }
    }
    names.dedup();
    let mut all = Influence::default();
    for name in names {
        let Influence { runs, commits, writes, beyond, elsewhere, not_checked } =
            client.influenced_in(&name, transitive, repository.as_ref()).await?;
        all.runs.extend(runs);
        all.commits.extend(commits);
        all.writes.extend(writes);
        all.beyond.runs.extend(beyond.runs);
        all.beyond.commits.extend(beyond.commits);
        all.elsewhere.extend(elsewhere);
        all.not_checked.extend(not_checked);
    }
    // Each run and commit stays once, at its least depth, and each run from its earliest event.
    let mut earliest = std::collections::HashMap::<String, u64>::new();
    for run in &all.runs {
        earliest
            .entry(run.run.clone())
            .and_modify(|seq| *seq = run.from_seq.min(*seq))
            .or_insert(run.from_seq);
    }
    all.runs.sort_by_key(|run| run.depth);
    all.runs.retain_mut(|run| earliest.remove(&run.run).map(|seq| run.from_seq = seq).is_some());
    all.commits.sort_by_key(|commit| commit.depth);
    let mut seen = HashSet::new();
    all.commits.retain(|commit| seen.insert((commit.run.clone(), commit.seq)));
    let mut seen = HashSet::new();
    all.writes.retain(|write| seen.insert((write.run.clone(), write.path.clone())));
    let mut seen = HashSet::new();
    all.not_checked.retain(|gap| seen.insert(gap.code.clone()));
    // What one name reaches directly does not lie beyond.
    let mut seen: HashSet<_> = all.runs.iter().map(|run| run.run.clone()).collect();
    all.beyond.runs.retain(|run| seen.insert(run.clone()));
    all.elsewhere.retain(|run| seen.insert(run.clone()));
    let mut seen: HashSet<_> = all.commits.iter().map(|commit| commit.commit.clone()).collect();
    all.beyond.commits.retain(|commit| seen.insert(commit.clone()));
    Ok(all)
}
