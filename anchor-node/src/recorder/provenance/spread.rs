//! How influence spreads from a read. Where the record cannot tell, a run counts as influenced: missing one
//! is worse than looking at one too many.
//!
//! Influence only moves forward in the log's order. So the search takes the earliest step first, as in
//! Dijkstra's algorithm, and needs to visit each run, and the readers of each file, only once.

use std::{
    collections::{BTreeMap, HashMap, HashSet},
    rc::Rc,
};

use peaklog_prover::{Code, Event};

use super::{
    Relation, Through,
    checked::{Checked, CheckedRun},
    commit_of, edited,
    history::Moment,
    readers::{Readers, algorithm, location},
    rewrites::EventIndex,
    writes_of,
};
use crate::{
    Result,
    recorder::{Read, RepositoryId, event_index::commit_key},
    store::{
        TreeId,
        runs::{ReadKey, StoredRead},
    },
};

/// When and how influence arrives somewhere.
#[derive(Clone)]
pub(super) struct Arrival {
    /// Events with a greater moment are influenced.
    pub moment: Moment,
    pub through: Through,
    pub from_run: Option<String>,
    pub read: Option<Read>,
    pub depth: u32,
    pub claimed_by: Option<String>,
}

/// Which of two arrivals is taken first: the earlier, then the one that is no claim, then the nearer.
type Rank = (Moment, bool, u32);

impl Arrival {
    fn rank(&self) -> Rank {
        (self.moment, self.claimed_by.is_some(), self.depth)
    }
}

enum Step {
    /// Influence reaches a run.
    Run(TreeId),
    /// It reaches a run that carries this one on, and so talks to this one's parent and sub-agents.
    CarriedOn(TreeId),
    /// An influenced run writes this file.
    Write(Read),
}

/// The search, with what it has found so far.
pub(super) struct Spread<'s, 'r, 'a> {
    store: &'s mut Checked<'r, 'a>,
    index: &'s mut EventIndex,
    readers: Readers<'a>,
    follows_writes: bool,
    /// By rank. Among equals, the first to be found goes first.
    waiting: BTreeMap<(Rank, usize), (Step, Arrival)>,
    steps: usize,
    /// The best rank at which each run has been made to wait. An arrival that is no better would be ignored.
    best: HashMap<TreeId, Rank>,
    visited: HashSet<TreeId>,
    carried_on: HashSet<TreeId>,
    digests: HashSet<String>,
    /// Each path whose readers were visited, with the algorithm of the write's digest and its repository.
    paths: HashSet<(String, Option<String>, Option<RepositoryId>)>,
    /// The reads of each written path that may still be reached. Each repository that writes it looks at them.
    of_path: HashMap<String, Vec<StoredRead>>,
    /// The reads at each commit that are not visited yet, by their location.
    at_commit: HashMap<String, BTreeMap<String, Vec<StoredRead>>>,
    reached: Vec<(TreeId, Arrival)>,
}

impl<'s, 'r, 'a> Spread<'s, 'r, 'a> {
    /// Each run that the influence of `starts` reaches, with its earliest arrival.
    pub fn search(
        store: &'s mut Checked<'r, 'a>,
        index: &'s mut EventIndex,
        starts: &[(TreeId, Arrival)],
        follows_writes: bool,
    ) -> Result<Vec<(TreeId, Arrival)>> {
        let mut spread = Self {
            readers: Readers::new(store.db),
            store,
            index,
            follows_writes,
            waiting: BTreeMap::new(),
            steps: 0,
            best: HashMap::new(),
            visited: HashSet::new(),
            carried_on: HashSet::new(),
            digests: HashSet::new(),
            paths: HashSet::new(),
            of_path: HashMap::new(),
            at_commit: HashMap::new(),
            reached: Vec::new(),
        };
        for (run, arrival) in starts {
            spread.add(Step::Run(*run), arrival.clone());
        }
        while let Some((_, (step, arrival))) = spread.waiting.pop_first() {
            match step {
                Step::Run(run) => spread.visit_run(run, arrival)?,
                Step::CarriedOn(run) => spread.visit_carried_on(run, &arrival)?,
                Step::Write(write) => spread.visit_path(&write, &arrival)?,
            }
        }
        Ok(spread.reached)
    }

    fn add(&mut self, step: Step, arrival: Arrival) {
        let rank = arrival.rank();
        if let Step::Run(run) = step {
            if !self.is_better(run, rank) {
                return;
            }
            self.best.insert(run, rank);
        }
        self.steps += 1;
        self.waiting.insert((rank, self.steps), (step, arrival));
    }

    fn is_better(&self, run: TreeId, rank: Rank) -> bool {
        self.best.get(&run).is_none_or(|best| rank < *best)
    }

    fn visit_run(&mut self, id: TreeId, arrival: Arrival) -> Result<()> {
        if !self.visited.insert(id) {
            return Ok(());
        }
        let run = self.store.run(id)?;
        // A run that had ended learns nothing, but whatever carries it on takes its place.
        if self.store.had_ended(&run, arrival.moment)? {
            for relative in self.store.relatives(&run)? {
                if relative.relation == Relation::Later {
                    let claimed_by = arrival.claimed_by.clone().or(relative.claimed_by);
                    self.add(Step::Run(relative.run.row.id), Arrival { claimed_by, ..arrival.clone() });
                }
            }
            return Ok(());
        }
        let onward = Arrival { from_run: Some(run.name().into()), read: None, ..arrival.clone() };
        self.pass_to_relatives(&run, &onward, true)?;
        if self.follows_writes {
            let history = self.store.history(id)?;
            let onward = Arrival { through: Through::Write, depth: onward.depth + 1, ..onward };
            for event in history.writes.iter().filter(|event| history.moment_of(event) > arrival.moment) {
                self.pass_to_readers(&run, event, history.moment_of(event), &onward)?;
            }
        }
        self.reached.push((id, arrival));
        Ok(())
    }

    fn visit_carried_on(&mut self, id: TreeId, arrival: &Arrival) -> Result<()> {
        if !self.carried_on.insert(id) {
            return Ok(());
        }
        let run = self.store.run(id)?;
        self.pass_to_relatives(&run, arrival, false)
    }

    fn pass_to_relatives(&mut self, run: &Rc<CheckedRun>, from: &Arrival, is_influenced: bool) -> Result<()> {
        for relative in self.store.relatives(run)? {
            let id = relative.run.row.id;
            let (step, through, depth) = match relative.relation {
                Relation::Later if !is_influenced => continue,
                Relation::Later => (Step::Run(id), Through::Continuation, from.depth),
                Relation::Earlier => (Step::CarriedOn(id), from.through, from.depth),
                Relation::Parent => (Step::Run(id), Through::Subagent, from.depth + 1),
                Relation::Subagent => (Step::Run(id), Through::Spawn, from.depth + 1),
            };
            let claimed_by = from.claimed_by.clone().or(relative.claimed_by);
            self.add(step, Arrival { through, depth, claimed_by, ..from.clone() });
        }
        Ok(())
    }

    /// Passes influence to those who read what `event` wrote: the same bytes since its run was influenced, or
    /// the same path at its commit. A file is written before the event says so, hence not only since `written`.
    fn pass_to_readers(
        &mut self,
        run: &CheckedRun,
        event: &Event,
        written: Moment,
        from: &Arrival,
    ) -> Result<()> {
        let mut writes = writes_of(event.body());
        if let Some(path) = event.body().get("subject").and_then(|subject| subject.text("path")) {
            let repository =
                writes.iter().find(|write| write.path == path).and_then(|write| write.repository.clone());
            writes.push(Read { repository, ..Read::new(path) });
        }
        if let Some(commit) = commit_of(event.body()) {
            self.pass_to_commit(commit_key(&commit), &writes, from)?;
            for link in self.index.later_names(self.store, run, &commit)? {
                let claimed_by = from.claimed_by.clone().or(link.claimed_by);
                self.pass_to_commit(link.commit, &writes, &Arrival { claimed_by, ..from.clone() })?;
            }
        }
        for write in writes {
            if let Some(digest) =
                write.digest.as_ref().filter(|digest| self.digests.insert((*digest).clone()))
            {
                for row in self.readers.of_digest(digest)? {
                    self.pass_to_reader(&row, from)?;
                }
            }
            self.add(Step::Write(write), Arrival { moment: written, ..from.clone() });
        }
        Ok(())
    }

    /// A commit that lists no writes may have written anything.
    fn pass_to_commit(&mut self, name: String, writes: &[Read], from: &Arrival) -> Result<()> {
        if !self.at_commit.contains_key(&name) {
            let mut by_location = BTreeMap::<_, Vec<_>>::new();
            for row in self.readers.under(ReadKey::Commit(&name))? {
                by_location.entry(location(&row.read.path)).or_default().push(row);
            }
            self.at_commit.insert(name.clone(), by_location);
        }
        let unvisited = self.at_commit.entry(name).or_default();
        let rows: Vec<_> = if writes.is_empty() {
            std::mem::take(unvisited).into_values().flatten().collect()
        } else {
            writes.iter().filter_map(|write| unvisited.remove(&location(&write.path))).flatten().collect()
        };
        rows.iter().try_for_each(|row| self.pass_to_reader(row, from))
    }

    /// Where digests cannot be compared, any later read of the path counts.
    fn visit_path(&mut self, write: &Read, from: &Arrival) -> Result<()> {
        let written_as = algorithm(write.digest.as_deref());
        if !self.paths.insert((location(&write.path), written_as.clone(), write.repository.clone())) {
            return Ok(());
        }
        let mut rows = match self.of_path.remove(&write.path) {
            Some(rows) => rows,
            None => self.readers.of_path(&write.path)?,
        };
        // Writes are visited in order, so a read that this one cannot reach is of no use to a later one.
        rows.retain(|row| self.may_reach(row, from));
        for row in &rows {
            if RepositoryId::are_apart(write.repository.as_ref(), row.read.repository.as_ref()) {
                continue;
            }
            if written_as.is_none() || written_as != algorithm(row.read.digest.as_deref()) {
                self.pass_to_reader(row, from)?;
            }
        }
        rows.shrink_to(2 * rows.len());
        self.of_path.insert(write.path.clone(), rows);
        Ok(())
    }

    /// False if the run of `row` was visited, or made that read for the last time before `from`.
    fn may_reach(&self, row: &StoredRead, from: &Arrival) -> bool {
        row.last_moment.is_none_or(|last| last >= from.moment) && !self.visited.contains(&row.run)
    }

    /// Passes influence to the run of `row`, if it may reach it.
    fn pass_to_reader(&mut self, row: &StoredRead, from: &Arrival) -> Result<()> {
        let (_, is_claim, depth) = from.rank();
        let earliest = row.first_moment.unwrap_or(0).max(from.moment);
        if !self.is_better(row.run, (earliest, is_claim, depth)) || !self.may_reach(row, from) {
            return Ok(());
        }
        let moment = moment_of_read(self.store, row)?.max(from.moment);
        self.add(Step::Run(row.run), Arrival { moment, read: Some(row.read.clone()), ..from.clone() });
        Ok(())
    }
}

/// When the run of `row` first made that read. This checks the row against the run's manifests.
pub(super) fn moment_of_read(store: &mut Checked, row: &StoredRead) -> Result<Moment> {
    match store.history(row.run)?.find_read(&row.read) {
        Some(placed) => Ok(placed.moment),
        None => Err(edited(Code::ChainBroken, store.run(row.run)?.name(), "a stored read is in no manifest")),
    }
}
