//! The logs of a member's hubs, as far as the member's audit needs them.
//!
//! The registry knows nothing of a member. What it would say of a log, such as its head and its other
//! generations, is read from the hub's log instead, as far as the registry vouches for that log.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::{
    Generation, GenerationState, Lookup, Time,
    coverage::Heads,
    generations::Generations,
    heads::LoggedHead,
    time::{Anchors, Pick},
};
use crate::{AnchorReport, Hash, Head, Verdict, member_log_id, tree::Merkle};

/// A hub's log file that is consistent in itself.
#[derive(Clone, Debug)]
pub(super) struct HubLog {
    pub anchors: Anchors,
    /// The number of entries in the file.
    pub size: u64,
    pub registry_heads: Heads,
    pub generations: Generations,
    /// The audited member's heads, in the order in which the hub logged them.
    pub member_heads: Vec<LoggedHead>,
}

/// One log id of a hub, after the chains were asked.
pub(super) struct HubRegistration<'a> {
    pub log_id: Hash,
    pub chain_id: u64,
    /// Its anchors in the hub's file, smallest first.
    pub anchors: Vec<AnchorReport>,
    /// How many of the hub's entries are known to be anchored under it.
    pub anchored_size: u64,
    /// Why more than those may be anchored, if that is so.
    pub doubt: Option<String>,
    /// The member's heads among those entries.
    pub member_heads: &'a [LoggedHead],
}

/// All the hubs' logs that were handed in.
#[derive(Clone, Debug, Default)]
pub(super) struct Hubs {
    logs: Vec<HubLog>,
    /// Why each of the others was ignored.
    ignored: Vec<String>,
    /// The roots of the member's heads that have yet to be compared with its file, by size.
    uncompared: BTreeMap<u64, Vec<Hash>>,
    /// For each head that has been compared with the member's file: whether the file starts with it.
    pub prefixes: HashMap<Head, bool>,
}

/// What the hubs' logs show, after the chains were asked.
#[derive(Default)]
pub(super) struct JudgedHubs<'a> {
    pub registrations: Vec<HubRegistration<'a>>,
    /// Each hub's log, with its own generations.
    logs: Vec<(&'a HubLog, Vec<Generation>)>,
    pub ignored: Vec<String>,
}

/// The reason for ignoring a hub's log that has this fault.
pub(super) fn invalid(fault: &str) -> String {
    format!("the hub's log is invalid: {fault}")
}

impl Hubs {
    /// Adds a hub's log. `file` is the size and root of the member's file, and `shown` has the heads that
    /// were compared with it as it was read.
    pub fn add(&mut self, log: HubLog, file: Head, shown: &HashSet<Head>) {
        for head in log.member_heads.iter().map(|head| head.tree) {
            if shown.contains(&head) {
                self.prefixes.insert(head, true);
            } else if (1..file.size).contains(&head.size) {
                self.uncompared.entry(head.size).or_default().push(head.root);
            } else if head.size <= file.size {
                self.prefixes.insert(head, head == file);
            }
        }
        self.logs.push(log);
    }

    pub fn ignore(&mut self, why: String) {
        self.ignored.push(why);
    }

    pub fn lookups(&self) -> impl Iterator<Item = Lookup> {
        self.logs.iter().flat_map(|log| log.anchors.lookups())
    }

    pub fn sizes_to_prove(&self) -> impl Iterator<Item = u64> {
        self.uncompared.keys().copied()
    }

    /// Takes the consistency proof from the first `size` entries of the member's file to all of them.
    pub fn take_proof(&mut self, size: u64, file: Head, proof: &[Hash]) {
        for root in self.uncompared.remove(&size).unwrap_or_default() {
            let head = Head { size, root };
            self.prefixes.insert(head, Merkle::KECCAK.is_consistent(head, file, proof));
        }
    }

    pub fn judge(&self, time: Time<'_>) -> JudgedHubs<'_> {
        let mut judged = JudgedHubs { ignored: self.ignored.clone(), ..JudgedHubs::default() };
        for log in &self.logs {
            let report = log.anchors.conclude(time, Pick::Latest);
            if report.verdict == Some(Verdict::Invalid) {
                judged.ignored.push(invalid(&report.message));
                continue;
            }
            let proven = report.anchors.iter().filter(|anchor| anchor.verdict == Verdict::Proven);
            let proven_ids = proven.map(|anchor| anchor.log_id).collect();
            judged.logs.push((log, log.generations.list(&proven_ids, time, &log.registry_heads)));
            for (at, head) in &log.registry_heads {
                let anchors = report.anchors.iter().filter(|anchor| anchor.log_id == at.log_id).cloned();
                judged.registrations.push(log.registration(at.log_id, at.chain_id, head, anchors.collect()));
            }
        }
        judged
    }
}

impl HubLog {
    fn registration(
        &self,
        log_id: Hash,
        chain_id: u64,
        head: &Result<Head, String>,
        anchors: Vec<AnchorReport>,
    ) -> HubRegistration<'_> {
        let proven = anchors.iter().filter(|anchor| anchor.verdict == Verdict::Proven);
        let proven_size = proven.map(|anchor| anchor.size).max().unwrap_or(0);
        let (anchored_size, doubt) = match head {
            // The hub's audit has compared this head with the file's entries.
            Ok(head) if head.size <= self.size => (head.size.max(proven_size), None),
            Ok(head) => {
                let doubt =
                    format!("the hub's log has {} of the {} entries that it anchored", self.size, head.size);
                (proven_size, Some(doubt))
            }
            Err(why) => (proven_size, Some(format!("the hub's own head is unknown: {why}"))),
        };
        let member_heads = self.heads_below(anchored_size);
        HubRegistration { log_id, chain_id, anchors, anchored_size, doubt, member_heads }
    }

    fn heads_below(&self, size: u64) -> &[LoggedHead] {
        &self.member_heads[..self.member_heads.partition_point(|head| head.index < size)]
    }
}

impl JudgedHubs<'_> {
    /// Every generation of the member under every generation of its hubs. A hub's generation whose entries
    /// are not in the hub's file is listed as it is, since it may hold any head of the member.
    ///
    /// `proven` has the member's log ids with a proven `via`.
    pub fn generations(
        &self,
        origin: Hash,
        proven: &HashSet<Hash>,
        prefixes: &HashMap<Head, bool>,
    ) -> Vec<Generation> {
        let mut found = BTreeMap::new();
        for (log, hub_generations) in &self.logs {
            let hub = Some(log.anchors.origin);
            for of_hub in hub_generations {
                let anchored_size = match of_hub.state {
                    GenerationState::Audited => self.best(of_hub.log_id).map(|at| at.anchored_size),
                    GenerationState::Included => of_hub.size,
                    _ => None,
                };
                let Some(anchored_size) = anchored_size else {
                    found.insert(of_hub.log_id, Generation { hub, ..of_hub.clone() });
                    continue;
                };
                let mut by_generation = BTreeMap::<u64, Vec<Head>>::new();
                for head in log.heads_below(anchored_size) {
                    by_generation.entry(head.generation).or_default().push(head.tree);
                }
                for (number, heads) in by_generation {
                    let log_id = member_log_id(of_hub.log_id, origin, number);
                    let size = heads.iter().map(|head| head.size).max();
                    let state = if proven.contains(&log_id) {
                        GenerationState::Audited
                    } else if heads.iter().all(|head| prefixes.get(head) == Some(&true)) {
                        GenerationState::Included
                    } else {
                        GenerationState::Lost
                    };
                    let size = size.filter(|_| state != GenerationState::Audited);
                    let member_generation = Some(number);
                    let generation =
                        Generation { log_id, state, size, hub, member_generation, ..of_hub.clone() };
                    // Of two files of one hub, the shorter may lack the head that shows a loss.
                    if state == GenerationState::Lost || !found.contains_key(&log_id) {
                        found.insert(log_id, generation);
                    }
                }
            }
        }
        let mut generations = Vec::from_iter(found.into_values());
        generations.sort_by_key(|it| (it.hub, it.chain_id, it.generation, it.member_generation));
        generations
    }

    /// What is known of a hub's log id, from the file that shows the most of it.
    pub fn best(&self, hub_log_id: Hash) -> Option<&HubRegistration<'_>> {
        let shown = self.registrations.iter().filter(|at| at.log_id == hub_log_id);
        shown.max_by_key(|at| (at.anchored_size, at.doubt.is_none(), at.anchors.len()))
    }
}
