//! The rule that each run's capsules form one chain.

use std::collections::HashMap;

use crate::{Capsule, Code, Fault, Hash, Head, RunHash, RunState, Signed, fault::require};

/// What an audit remembers of a run.
#[derive(Clone, Debug)]
pub(super) struct Run {
    /// The positions of its first and last capsules in the log.
    pub first_index: u64,
    pub last_index: u64,
    /// The times that its first and last capsules claim, in Unix seconds, if they can be read.
    pub claimed: (Option<i64>, Option<i64>),
    /// The earliest and the latest time that any of its capsules claims.
    pub earliest: Option<i64>,
    pub latest: Option<i64>,
    /// The hash of its last capsule.
    pub last: Hash,
    pub tree: Head,
    pub hash: RunHash,
    pub state: RunState,
    pub has_file: bool,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Runs(pub HashMap<Box<str>, Run>);

impl Runs {
    /// The runs with their ids, in the order in which they were opened.
    pub fn in_order(&self) -> Vec<(&str, &Run)> {
        let mut runs: Vec<_> = self.0.iter().map(|(id, run)| (&**id, run)).collect();
        runs.sort_by_key(|(_, run)| run.first_index);
        runs
    }

    /// Takes the capsule at entry `index`.
    pub fn push(&mut self, capsule: &Signed<Capsule>, index: u64) -> Result<(), Fault> {
        let rule = |holds, what: &str| {
            require(holds, Code::CapsuleConflict, || format!("the capsule of run {:?} {what}", capsule.run))
        };
        let time = claimed_time(capsule);
        let last = capsule.hash_of();
        let tree = capsule.tree();
        let hash = capsule.hash;
        let state = capsule.state;
        let Some(run) = self.0.get_mut(capsule.run.as_str()) else {
            let run = Run {
                first_index: index,
                last_index: index,
                claimed: (time, time),
                earliest: time,
                latest: time,
                last,
                tree,
                hash,
                state,
                has_file: false,
            };
            self.0.insert(capsule.run.as_str().into(), run);
            rule(
                capsule.previous.is_none() && capsule.consistency.is_none(),
                "follows one that is not logged",
            )?;
            return rule(state == RunState::Open && tree.size > 0, "is its first, but does not open it");
        };
        rule(run.state == RunState::Open, "comes after the run had ended")?;
        rule(capsule.previous == Some(run.last), "does not follow the run's last capsule")?;
        rule(hash == run.hash, "changes the run's hash functions")?;
        let extends = |proof: &Vec<Hash>| hash.merkle().is_consistent(run.tree, tree, proof);
        rule(
            capsule.consistency.as_ref().is_some_and(extends),
            "does not extend the events of the one before",
        )?;
        run.earliest = run.earliest.into_iter().chain(time).min();
        run.latest = run.latest.max(time);
        (run.last_index, run.claimed.1, run.last, run.tree, run.state) = (index, time, last, tree, state);
        Ok(())
    }
}

/// The capsules that claim a later time than all before them: their positions, and those times.
#[derive(Clone, Debug, Default)]
pub(super) struct Claims(Vec<(u64, i64)>);

impl Claims {
    /// Takes the capsule at entry `index`.
    pub fn push(&mut self, capsule: &Capsule, index: u64) {
        if let Some(time) = claimed_time(capsule)
            && self.0.last().is_none_or(|(_, latest)| time > *latest)
        {
            self.0.push((index, time));
        }
    }

    /// The position of the first capsule that claims `time` or a later one.
    pub fn first_from(&self, time: i64) -> Option<u64> {
        let first = self.0.partition_point(|(_, claimed)| *claimed < time);
        self.0.get(first).map(|(index, _)| *index)
    }
}

/// The capsule's time in Unix seconds, if it can be read.
fn claimed_time(capsule: &Capsule) -> Option<i64> {
    capsule.time.parse::<jiff::Timestamp>().ok().map(jiff::Timestamp::as_second)
}
