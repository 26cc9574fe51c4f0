//! What followed a read: the answer, from the runs that its influence spreads to.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::{
    Beyond, Influence, InfluencedCommit, InfluencedRun, InfluencedWrite, NotChecked, Through,
    checked::Checked,
    commit_of,
    history::Moment,
    readers::{Readers, algorithm, location},
    rewrites::EventIndex,
    spread::{Arrival, Spread, moment_of_read},
    writes_of,
};
use crate::{
    Log, Result,
    recorder::{Read, RepositoryId},
    store::TreeId,
};

type Reached = [(TreeId, Arrival)];

impl Log {
    /// `of` is a path, a URL, or a digest with or without its algorithm. A path means the one in `repository`.
    pub(crate) async fn influenced(
        &self,
        of: String,
        transitive: bool,
        repository: Option<RepositoryId>,
    ) -> Result<Influence> {
        self.with_receipts(move |receipts| {
            influenced(&mut Checked::new(receipts), &of, transitive, repository.as_ref())
        })
        .await
    }
}

fn influenced(
    store: &mut Checked,
    of: &str,
    transitive: bool,
    repository: Option<&RepositoryId>,
) -> Result<Influence> {
    let mut readers = Readers::new(store.db);
    let (apart, here): (Vec<_>, Vec<_>) = readers
        .of_question(of)?
        .into_iter()
        .partition(|row| RepositoryId::are_apart(repository, row.read.repository.as_ref()));
    let has_unnamed = repository.is_some()
        && here.iter().any(|row| row.read.repository.is_none() && !row.read.path.contains("://"));
    let mut starts = Vec::new();
    for row in here.into_iter().chain(readers.of_digest(of)?) {
        let arrival = Arrival {
            moment: moment_of_read(store, &row)?,
            through: Through::Read,
            from_run: None,
            read: Some(row.read),
            depth: 0,
            claimed_by: None,
        };
        starts.push((row.run, arrival));
    }
    let mut index = EventIndex::default();
    let reached = Spread::search(store, &mut index, &starts, transitive)?;
    let mut influence = describe(store, &mut index, &starts, &reached)?;
    influence.writes = uncommitted_writes(store, &reached)?;
    let mut listed: HashSet<TreeId> = reached.iter().map(|(run, _)| *run).collect();
    for row in apart {
        // The row's repository decides that its run is left out, so it is checked like one that is shown.
        moment_of_read(store, &row)?;
        if listed.insert(row.run) {
            influence.elsewhere.push(store.run(row.run)?.name().into());
        }
    }
    if has_unnamed {
        let text = "that a read which names no repository was made in this one";
        influence.not_checked.push(NotChecked::new("repository", text));
    }
    if !transitive {
        let all = Spread::search(store, &mut index, &starts, true)?;
        influence.beyond = beyond(store, &reached, &all)?;
    }
    Ok(influence)
}

fn describe(
    store: &mut Checked,
    index: &mut EventIndex,
    starts: &Reached,
    reached: &Reached,
) -> Result<Influence> {
    let own_reads: HashMap<_, _> = starts.iter().map(|(run, arrival)| (*run, arrival)).collect();
    // A run that read the thing itself is shown as a reader, even if the influence reached it earlier.
    let mut ordered = Vec::new();
    for (id, earliest) in reached {
        let own_read = own_reads.get(id).filter(|_| earliest.through != Through::Read);
        ordered.push((*id, earliest, own_read.copied().unwrap_or(earliest)));
    }
    ordered.sort_by_key(|(_, _, shown)| shown.depth);

    let mut influence = Influence::default();
    let mut unsigned_runs = 0;
    for (id, earliest, shown) in ordered {
        let run = store.run(id)?;
        let history = store.history(id)?;
        let from_seq = history.count_at(earliest.moment);
        unsigned_runs += usize::from(run.row.count > run.capsule.count || run.row.unlisted);
        influence.runs.push(InfluencedRun {
            run: run.name().into(),
            through: shown.through,
            from_run: shown.from_run.clone(),
            read: shown.read.clone(),
            from_seq,
            depth: shown.depth,
            source: run.opening.source().into(),
            ended_by: run.capsule.ended_by.clone(),
            claimed_by: earliest.claimed_by.clone(),
            earlier_from_run: earliest.from_run.clone().filter(|_| shown.through == Through::Read),
        });
        for event in history.writes.iter().filter(|event| event.kind() == "commit" && event.seq() >= from_seq)
        {
            let commit = commit_of(event.body()).unwrap_or_default();
            let rewrites = index.later_names(store, &run, &commit)?;
            influence.commits.push(InfluencedCommit {
                commit,
                rewritten_as: rewrites.iter().map(|link| link.commit.clone()).collect(),
                rewrites,
                source: event.source().into(),
                run: run.name().into(),
                seq: event.seq(),
                recorded: event.recorded().into(),
                depth: shown.depth,
            });
        }
    }
    let unrecorded = "reads that no run recorded, such as those made through a shell";
    influence.not_checked = vec![NotChecked::new("completeness", unrecorded), NotChecked::index()];
    if reached.iter().any(|(_, arrival)| arrival.from_run.is_some()) {
        let text = "the order of events in different runs, against any signature: it is the store's";
        influence.not_checked.push(NotChecked::new("order", text));
    }
    if unsigned_runs > 0 {
        let text =
            "the latest events and reads of open runs, against any signature: no capsule covers them yet";
        influence.not_checked.push(NotChecked::new("unsigned_events", text));
    }
    Ok(influence)
}

/// The latest commits of one file in one repository.
#[derive(Default)]
struct Committed {
    by_digest: HashMap<Option<String>, Moment>,
    by_algorithm: HashMap<Option<String>, Moment>,
}

impl Committed {
    fn add(&mut self, digest: Option<String>, moment: Moment) {
        let latest = self.by_algorithm.entry(algorithm(digest.as_deref())).or_default();
        *latest = moment.max(*latest);
        let latest = self.by_digest.entry(digest).or_default();
        *latest = moment.max(*latest);
    }

    /// Whether a commit after `moment` has these bytes, or has the file where digests cannot be compared.
    fn holds(&self, digest: &Option<String>, moment: Moment) -> bool {
        let written_as = algorithm(digest.as_deref());
        let mut commits = self.by_algorithm.iter();
        commits.any(|(other, &latest)| latest > moment && (written_as.is_none() || *other != written_as))
            || self.by_digest.get(digest).is_some_and(|&latest| latest > moment)
    }
}

/// Each run's last influenced write of each file, unless a later influenced commit holds it.
fn uncommitted_writes(store: &mut Checked, reached: &Reached) -> Result<Vec<InfluencedWrite>> {
    let mut written = BTreeMap::new();
    let mut committed = HashMap::<String, HashMap<Option<RepositoryId>, Committed>>::new();
    for (id, arrival) in reached {
        let history = store.history(*id)?;
        for event in history.writes.iter().filter(|event| history.moment_of(event) > arrival.moment) {
            let moment = history.moment_of(event);
            // The writes that do not fit in a commit's own event follow in events that name the commit.
            let is_commit = event.kind() == "commit" || commit_of(event.body()).is_some();
            for Read { path, digest, repository, .. } in writes_of(event.body()) {
                let file = location(&path);
                if is_commit {
                    committed.entry(file).or_default().entry(repository).or_default().add(digest, moment);
                } else {
                    let source = event.source().into();
                    let write =
                        InfluencedWrite { path, digest, run: event.run().into(), seq: event.seq(), source };
                    written.insert((*id, file, repository), (moment, write));
                }
            }
        }
    }
    let mut writes = Vec::new();
    for ((_, file, repository), (moment, write)) in written {
        let is_held = committed.get(&file).into_iter().flatten().any(|(other, commits)| {
            !RepositoryId::are_apart(repository.as_ref(), other.as_ref())
                && commits.holds(&write.digest, moment)
        });
        if !is_held {
            writes.push(write);
        }
    }
    Ok(writes)
}

/// The runs and commits that `all` has and `near` lacks.
fn beyond(store: &mut Checked, near: &Reached, all: &Reached) -> Result<Beyond> {
    let near: HashMap<_, _> = near.iter().map(|(run, arrival)| (*run, arrival.moment)).collect();
    let mut beyond = Beyond::default();
    let mut seen = HashSet::new();
    for (id, arrival) in all {
        let known_from = near.get(id).copied();
        if known_from.is_none() {
            beyond.runs.push(store.run(*id)?.name().into());
        }
        let history = store.history(*id)?;
        for event in history.writes.iter().filter(|event| event.kind() == "commit") {
            let moment = history.moment_of(event);
            if moment > arrival.moment && known_from.is_none_or(|known_from| moment <= known_from) {
                beyond.commits.extend(commit_of(event.body()).filter(|name| seen.insert(name.clone())));
            }
        }
    }
    Ok(beyond)
}
