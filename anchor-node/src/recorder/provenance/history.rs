//! What questions need of one run, gathered from its verified events.

use std::{
    collections::{HashMap, HashSet},
    rc::Rc,
};

use peaklog_prover::{Event, Hash, Json};

use crate::recorder::{Read, event_index::DECISIONS};

/// An event's place in the order in which the log took events, across all runs. A read has no place of its
/// own, and takes the moment of the newest event at the time. Whatever has a greater moment came after it.
pub(super) type Moment = u64;

/// A `read_manifest` event, less its reads.
pub(super) struct Manifest {
    pub seq: u64,
    pub leaf: Hash,
    pub coverage: Vec<String>,
}

/// A distinct read of a run.
pub(super) struct PlacedRead {
    pub read: Rc<Read>,
    /// When the run first made it.
    pub moment: Moment,
    /// The moments of the events between which that must have been. The second is that of the manifest which
    /// lists it, and is `None` while there is none.
    pub bounds: (Moment, Option<Moment>),
}

/// One run, without the events that bear on no question.
#[derive(Default)]
pub(super) struct History {
    /// The moment of each event, by `seq`.
    pub moments: Vec<Moment>,
    /// The decisions, approvals and tainted events, in order.
    pub context: Vec<Event>,
    /// The commits and other events that wrote something, in order.
    pub writes: Vec<Event>,
    pub manifests: Vec<Manifest>,
    /// In the order of their moments, once [`History::sort_reads`] has run.
    pub reads: Vec<PlacedRead>,
    /// The tokens that sent intents, commits or writes, and so are the agent's.
    pub actors: HashSet<String>,
    positions: HashMap<Rc<Read>, usize>,
    /// The moment of the latest opening, intent or commit. Every read before it is in a manifest before it.
    last_flush: Moment,
}

impl History {
    /// Takes the run's next event.
    pub fn push(&mut self, event: Event, leaf: Hash, moment: Moment) {
        let kind = event.kind();
        let body = event.body();
        self.moments.push(moment);
        if matches!(kind, "run_open" | "intent" | "commit") {
            self.last_flush = moment;
        }
        if kind == "read_manifest" {
            let names = body.get("coverage").and_then(Json::as_array).unwrap_or_default();
            let coverage = names.iter().filter_map(Json::as_str).map(Into::into).collect();
            self.manifests.push(Manifest { seq: event.seq(), leaf, coverage });
            for read in Read::listed_in(body, "reads") {
                self.add_read(read, Some(moment));
            }
        }
        let wrote = kind == "commit" || body.get("writes").is_some();
        if (wrote || kind == "intent") && !self.actors.contains(event.source()) {
            self.actors.insert(event.source().into());
        }
        if DECISIONS.contains(&kind) || kind == "human_approval" || body.get("taint").is_some() {
            self.context.push(event.clone());
        }
        if wrote {
            self.writes.push(event);
        }
    }

    /// Adds a read at the earliest moment that the events so far allow.
    pub fn add_read(&mut self, read: Read, listed_at: Option<Moment>) {
        if !self.positions.contains_key(&read) {
            let read = Rc::new(read);
            self.positions.insert(read.clone(), self.reads.len());
            self.reads.push(PlacedRead {
                read,
                moment: self.last_flush,
                bounds: (self.last_flush, listed_at),
            });
        }
    }

    /// Narrows down when a read was made. Returns false if the events rule that moment out.
    pub fn place_read(&mut self, read: &Read, moment: Moment) -> bool {
        let Some(&position) = self.positions.get(read) else { return false };
        let placed = &mut self.reads[position];
        placed.moment = moment.max(placed.bounds.0);
        placed.bounds.1.is_none_or(|listed_at| moment < listed_at)
    }

    pub fn sort_reads(&mut self) {
        self.reads.sort_by_key(|placed| placed.moment);
        for (position, placed) in self.reads.iter().enumerate() {
            self.positions.entry(placed.read.clone()).insert_entry(position);
        }
    }

    pub fn find_read(&self, read: &Read) -> Option<&PlacedRead> {
        self.positions.get(read).map(|&position| &self.reads[position])
    }

    /// The moment of one of this run's events.
    pub fn moment_of(&self, event: &Event) -> Moment {
        self.moments[event.seq() as usize]
    }

    /// How many events the run had at `moment`, which is also the `seq` of the first one after it.
    pub fn count_at(&self, moment: Moment) -> u64 {
        self.moments.partition_point(|&own| own <= moment) as u64
    }
}
