//! What followed a read. Where the record cannot tell, a run counts as influenced: missing one is worse
//! than looking at one too many.

use std::collections::{BTreeSet, HashMap, VecDeque};

use jiff::Timestamp;
use peaklog_prover::Event;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{
    Read,
    checked::Checked,
    explain::words,
    manifest::{path_key, split_digest},
    marks::{commit_key, commits_in},
    url::without_secrets,
};
use crate::{
    Error, Log, Result,
    store::{
        Db, TreeId,
        runs::{ReadKey, Role, StoredRead},
    },
};

/// The runs that read something, and what they committed afterwards.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[non_exhaustive]
pub struct Influence {
    /// Nearest first.
    pub runs: Vec<InfluencedRun>,
    /// In the order of their runs.
    pub commits: Vec<InfluencedCommit>,
}

/// A run that the influence reached.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[non_exhaustive]
pub struct InfluencedRun {
    /// Its id.
    pub run: String,
    /// How it was reached.
    pub through: Through,
    /// The run that it was reached from.
    pub from_run: Option<String>,
    /// The read that reached it.
    pub read: Option<Read>,
    /// The first of its events that can have been influenced.
    pub from_seq: u64,
    /// How many writes and spawns lie between it and the first read.
    pub depth: u32,
}

/// How influence reaches a run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Through {
    /// It read the thing itself.
    Read,
    /// It carries on an influenced run.
    Continuation,
    /// It read what an influenced run wrote.
    Write,
    /// An influenced run spawned it.
    Spawn,
}

/// A `commit` event, checked against its run's hashes.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[non_exhaustive]
pub struct InfluencedCommit {
    /// The commit's name.
    pub commit: String,
    /// The names that recorded rewrites gave it later.
    pub rewritten_as: Vec<String>,
    /// The run.
    pub run: String,
    /// The event's position there.
    pub seq: u64,
    /// The recorder's clock: a claim.
    pub recorded: String,
    /// That of its run.
    pub depth: u32,
}

/// A run to visit.
struct Lead {
    id: TreeId,
    /// When the influence reached it.
    since: Timestamp,
    through: Through,
    from_run: Option<String>,
    read: Option<Read>,
    from_seq: u64,
    depth: u32,
}

impl Lead {
    fn of_read(read: StoredRead, through: Through, from_run: Option<&str>, depth: u32) -> Self {
        let StoredRead { run: id, read, after: from_seq, first: since, .. } = read;
        Self { id, since, through, from_run: from_run.map(Into::into), read: Some(read), from_seq, depth }
    }
}

impl Log {
    /// `of` is a path or a URL as it was recorded, or a digest with or without its algorithm.
    pub(crate) async fn influenced(&self, of: String, transitive: bool) -> Result<Influence> {
        self.with_receipts(move |receipts| {
            let mut reads = receipts.db.reads_of(ReadKey::Path(path_key(&of)))?;
            // Hooks and traces record a URL in this form.
            let bare = without_secrets(&of);
            if bare != of {
                reads.extend(receipts.db.reads_of(ReadKey::Path(&bare))?);
            }
            reads.extend(reads_of_digest(receipts.db, &of)?);
            follow(&mut Checked::new(receipts), reads, transitive)
        })
        .await
    }
}

fn algorithm(digest: Option<&str>) -> Option<String> {
    split_digest(digest?)?.0
}

fn reads_of_digest(db: &Db, typed: &str) -> Result<Vec<StoredRead>> {
    let Some((named, hex)) = split_digest(typed) else { return Ok(Vec::new()) };
    let mut reads = db.reads_of(ReadKey::Digest(&hex))?;
    reads.retain(|stored| named.is_none() || named == algorithm(stored.read.digest.as_deref()));
    Ok(reads)
}

fn follow(store: &mut Checked, reads: Vec<StoredRead>, transitive: bool) -> Result<Influence> {
    let db = store.receipts.db;
    let mut leads: VecDeque<Lead> =
        reads.into_iter().map(|read| Lead::of_read(read, Through::Read, None, 0)).collect();
    let mut influence = Influence::default();
    // For each run: its place in the answer, and the earliest time at which it was reached.
    let mut visited: HashMap<TreeId, (usize, Timestamp)> = HashMap::new();
    while let Some(Lead { id, since, through, from_run, read, from_seq, depth }) = leads.pop_front() {
        let run = db.run_by_id(id)?;
        let mut unseen = from_seq..run.count;
        match visited.get_mut(&id) {
            Some((at, earliest)) => {
                let known = &mut influence.runs[*at].from_seq;
                if *known <= from_seq && *earliest <= since {
                    continue;
                }
                unseen.end = *known;
                (*known, *earliest) = (from_seq.min(*known), since.min(*earliest));
            }
            None => {
                visited.insert(id, (influence.runs.len(), since));
                influence.runs.push(InfluencedRun {
                    run: run.name.clone(),
                    through,
                    from_run,
                    read,
                    from_seq,
                    depth,
                });
            }
        }
        let lead_to = |id, through, depth| Lead {
            id,
            since,
            through,
            from_run: Some(run.name.clone()),
            read: None,
            from_seq: 0,
            depth,
        };
        for later in db.runs_continuing(&run.name)? {
            leads.push_front(lead_to(later.id, Through::Continuation, depth));
        }
        if transitive {
            let children = db.runs_spawned_by(&run.name)?.into_iter().filter(|child| child.opened >= since);
            leads.extend(children.map(|child| lead_to(child.id, Through::Spawn, depth + 1)));
        }
        for mark in db.marks_in(id, if transitive { Role::Writes } else { Role::Commit }, unseen)? {
            let event = store.event(id, mark.seq)?;
            let commit =
                event.body().get("subject").and_then(|subject| words(subject, "commit")).unwrap_or_default();
            let rewritten_as = later_names(store, &commit)?;
            if transitive {
                let names = [commit_key(&commit)].into_iter().chain(rewritten_as.iter().cloned());
                let readers = readers(db, &event, &names.collect::<Vec<_>>(), since)?.into_iter();
                let readers = readers.filter(|read| read.run != id);
                leads.extend(
                    readers.map(|read| Lead::of_read(read, Through::Write, Some(&run.name), depth + 1)),
                );
            }
            if event.kind() == "commit" {
                let (run, seq, recorded) = (run.name.clone(), mark.seq, event.recorded().into());
                influence.commits.push(InfluencedCommit { commit, rewritten_as, run, seq, recorded, depth });
            }
        }
    }
    Ok(influence)
}

fn later_names(store: &mut Checked, commit: &str) -> Result<Vec<String>> {
    let (mut names, mut seen, mut next) = (vec![commit_key(commit)], BTreeSet::from([commit_key(commit)]), 0);
    while let Some(name) = names.get(next).cloned() {
        for mark in store.receipts.db.marks_keyed(Role::RewriteFrom, &name)? {
            let new = commits_in(store.event(mark.run, mark.seq)?.body(), "new");
            names.extend(new.into_iter().filter(|name| seen.insert(name.clone())));
        }
        next += 1;
    }
    Ok(names.split_off(1))
}

/// The reads of what `event` wrote: of the same bytes, since its run was influenced; or of the same path,
/// at its commit or, where digests cannot be compared, at any later time.
fn readers(db: &Db, event: &Event, commit_names: &[String], since: Timestamp) -> Result<Vec<StoredRead>> {
    let written: Timestamp = event.recorded().parse().map_err(Error::damaged)?;
    let mut writes = Read::listed_in(event.body(), "writes");
    writes.extend(event.body().get("subject").and_then(|subject| subject.text("path")).map(Read::new));
    let mut readers = Vec::new();
    if writes.is_empty() {
        for name in commit_names {
            readers.extend(db.reads_of(ReadKey::Commit(name))?);
        }
    }
    for write in writes {
        if let Some(digest) = &write.digest {
            readers.extend(reads_of_digest(db, digest)?.into_iter().filter(|read| read.last >= since));
        }
        let written_as = algorithm(write.digest.as_deref());
        readers.extend(db.reads_of(ReadKey::Path(path_key(&write.path)))?.into_iter().filter(|stored| {
            let at_commit =
                stored.read.commit.as_deref().is_some_and(|name| commit_names.contains(&commit_key(name)));
            let comparable = written_as.is_some() && written_as == algorithm(stored.read.digest.as_deref());
            at_commit || (!comparable && stored.last >= written)
        }));
    }
    Ok(readers)
}
