//! The other generations of a log.
//!
//! The registry lets a log only grow, but a keeper can register the same origin again, as a new generation
//! with a log id of its own. A file shows the anchors of one generation. What the others anchored is in
//! the file only if their heads are prefixes of it.

use std::collections::{BTreeMap, HashMap, HashSet};

use serde::Serialize;

use super::{LogAt, Time, coverage::Heads};
use crate::{Address, Code, Fault, Gap, Hash, Head, KnownChain, Registration, Report, tree::Merkle};

/// How many generations are asked about on each side of one in the file. The keeper picks the number of a
/// generation, so without a limit a file could keep an audit busy for good.
const MAX_ASKED: u64 = 64;

/// One registration of the audited log.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Generation {
    /// Its chain.
    pub chain_id: u64,
    /// The account that registered it.
    pub creator: Address,
    /// Its number, from 0.
    pub generation: u64,
    /// Its log id.
    pub log_id: Hash,
    /// How it relates to the file.
    pub state: GenerationState,
    /// The number of entries under its head, for another generation whose head is known.
    pub size: Option<u64>,
    /// The hub's origin, if this is a registration of a hub. `creator` and `generation` are then the hub's.
    pub hub: Option<Hash>,
    /// The member's own generation at that hub. `log_id` and `size` are then the member's. It is `None` for
    /// a generation of the hub whose entries the hub's log file does not have.
    pub member_generation: Option<u64>,
}

/// How a generation relates to a log file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum GenerationState {
    /// The file has a proven anchor of it.
    Audited,
    /// The file starts with all that it anchored.
    Included,
    /// It anchored entries that the file does not have.
    Lost,
    /// This creator never registered it, although they registered a later one.
    NotFound,
    /// Its head could not be read, or was not asked for.
    Unknown,
}

/// What the chains said of the generations around those in a file.
#[derive(Clone, Debug)]
pub(super) struct Generations {
    origin: Hash,
    file: Head,
    /// The registrations of the file's anchors that count, by log id.
    shown: BTreeMap<Hash, Registration>,
    /// What is still to be asked. Each has the number of later generations that may be asked after it.
    unasked: Vec<(Registration, u64)>,
    /// `Ok(None)` stands for a generation that is not registered.
    heads: HashMap<Hash, Result<Option<Head>, String>>,
    /// The heads that were shown to be prefixes of the file.
    prefixes: HashSet<Hash>,
}

impl Generations {
    pub fn new(origin: Hash, file: Head, registrations: impl Iterator<Item = Registration>) -> Self {
        let distinct: HashSet<_> = registrations.collect();
        let shown: BTreeMap<_, _> = distinct.into_iter().map(|at| (at.log_id(origin), at)).collect();
        let mut unasked = Vec::new();
        for &at in shown.values() {
            unasked.extend(earlier(at).map(|other| (other, 0)));
            unasked.push((numbered(at, at.generation.saturating_add(1)), MAX_ASKED - 1));
        }
        Self { origin, file, shown, unasked, heads: HashMap::new(), prefixes: HashSet::new() }
    }

    pub fn next_to_ask(&self) -> Option<LogAt> {
        let (at, _) = self.unasked.last()?;
        Some(LogAt { chain_id: at.chain_id, registry: at.registry, log_id: at.log_id(self.origin) })
    }

    /// Takes the answer about [`Generations::next_to_ask`].
    pub fn answer(&mut self, head: Result<Option<Head>, String>) {
        let Some((at, further)) = self.unasked.pop() else { return };
        let log_id = at.log_id(self.origin);
        if let Ok(Some(head)) = head {
            if head == self.file {
                self.prefixes.insert(log_id);
            }
            if further > 0 {
                self.unasked.push((numbered(at, at.generation.saturating_add(1)), further - 1));
            }
        }
        self.heads.insert(log_id, head);
    }

    /// The sizes of the heads that may be prefixes of the file, each once.
    pub fn sizes_to_prove(&self) -> Vec<u64> {
        let sizes = self.heads.values().flatten().flatten().map(|head| head.size);
        let mut sizes: Vec<u64> = sizes.filter(|size| (1..self.file.size).contains(size)).collect();
        sizes.sort_unstable();
        sizes.dedup();
        sizes
    }

    pub fn take_proof(&mut self, size: u64, proof: &[Hash]) {
        for (log_id, head) in &self.heads {
            if let Ok(Some(head)) = head
                && head.size == size
                && Merkle::KECCAK.is_consistent(*head, self.file, proof)
            {
                self.prefixes.insert(*log_id);
            }
        }
    }

    /// The generations that have a proven anchor, and the others of the same creator on the same chain.
    /// Later ones are looked for only if a chain is asked: for the `time`, or for one of the log's own `heads`.
    pub fn list(&self, proven: &HashSet<Hash>, time: Time<'_>, heads: &Heads) -> Vec<Generation> {
        let asks_chains = matches!(time, Time::Chains(_)) || heads.values().any(Result::is_ok);
        let mut found = BTreeMap::new();
        let mut add = |at: Registration, state: GenerationState, size: Option<u64>| {
            let Registration { chain_id, creator, generation, .. } = at;
            let log_id = at.log_id(self.origin);
            let state = if proven.contains(&log_id) { GenerationState::Audited } else { state };
            let entry = Generation {
                chain_id,
                creator,
                generation,
                log_id,
                state,
                size,
                hub: None,
                member_generation: None,
            };
            found.insert((chain_id, generation, log_id), entry);
        };
        for (_, &at) in self.shown.iter().filter(|(log_id, _)| proven.contains(log_id)) {
            add(at, GenerationState::Audited, None);
            // One that lies beyond the limit stands for all that were not asked about.
            let too_early = at.generation.checked_sub(MAX_ASKED + 1).map(|number| numbered(at, number));
            for other in earlier(at).chain(too_early) {
                let (state, size) = self.state_of(other);
                add(other, state, size);
            }
            for step in (1..=MAX_ASKED + 1).filter(|_| asks_chains) {
                let other = numbered(at, at.generation.saturating_add(step));
                let (state, size) = self.state_of(other);
                if state != GenerationState::NotFound {
                    add(other, state, size);
                }
                if size.is_none() {
                    break;
                }
            }
        }
        found.into_values().collect()
    }

    fn state_of(&self, at: Registration) -> (GenerationState, Option<u64>) {
        let log_id = at.log_id(self.origin);
        match self.heads.get(&log_id) {
            Some(Ok(Some(head))) if self.prefixes.contains(&log_id) => {
                (GenerationState::Included, Some(head.size))
            }
            Some(Ok(Some(head))) => (GenerationState::Lost, Some(head.size)),
            Some(Ok(None)) => (GenerationState::NotFound, None),
            Some(Err(_)) | None => (GenerationState::Unknown, None),
        }
    }
}

impl Generation {
    /// Why the file may lack something that this generation anchored.
    fn doubt(&self) -> Option<String> {
        let registration =
            format!("generation {} on {}", self.generation, KnownChain::describe(self.chain_id));
        let name = match (self.hub, self.member_generation) {
            (None, _) => registration,
            (Some(_), None) => format!("the hub's {registration}"),
            (Some(_), Some(number)) => {
                format!("generation {number} at the hub, under the hub's {registration},")
            }
        };
        match self.state {
            GenerationState::Audited | GenerationState::Included => None,
            GenerationState::Lost => {
                let size = self.size.unwrap_or_default();
                Some(format!("{name} anchored a history of {size} entries that this one does not contain"))
            }
            GenerationState::NotFound => Some(format!("{name} was not registered by {}", self.creator)),
            GenerationState::Unknown => Some(format!("the head of {name} is unknown")),
        }
    }
}

/// Without a pinned log id, the keeper chose the generation, so the file must contain all the others.
pub(super) fn check(generations: &[Generation]) -> Result<(), Fault> {
    generations.iter().find_map(Generation::doubt).map_or(Ok(()), |why| Err(Code::LogIncomplete.because(why)))
}

pub(super) fn list_gaps(generations: &[Generation], report: &mut Report) {
    for doubt in generations.iter().filter_map(Generation::doubt) {
        report.leaves_out(Gap::OtherGenerations, format!("what is lost: {doubt}"));
    }
    report.leaves_out(Gap::OtherGenerations, "registrations of this log by another account");
}

fn numbered(at: Registration, generation: u64) -> Registration {
    Registration { generation, ..at }
}

fn earlier(at: Registration) -> impl Iterator<Item = Registration> {
    (at.generation.saturating_sub(MAX_ASKED)..at.generation).map(move |number| numbered(at, number))
}
