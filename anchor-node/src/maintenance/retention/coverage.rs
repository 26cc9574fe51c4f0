//! What the holds in force cover.
//!
//! | A hold on | Covers |
//! |---|---|
//! | A run | Its whole series |
//! | A party | Each series with a run opened for the party, and each trace whose end user it is |
//! | | Single events that name the party as their `on_behalf_of`, and the event that records the hold |
//! | Either | Also each series that a covered one spawned or that carries it on, at any depth |
//!
//! This is worked out whenever something is about to be destroyed, so it takes in runs that came after the hold.

use std::collections::{HashMap, HashSet};

use peaklog_prover::Hash;

use crate::{
    Result,
    recorder::end_user,
    store::{
        Db, TreeId,
        runs::{ReadKey, Run, StoredEvent},
    },
};

/// About how many bytes of events are read at once.
const BYTES_AT_ONCE: usize = 1 << 20;
const EVENTS_AT_ONCE: u64 = 1000;

/// The holds in force in one transaction. Each answer is the id of a hold that covers the thing, if any does.
#[derive(Default)]
pub(in crate::maintenance) struct Coverage {
    by_series: HashMap<String, u64>,
    by_party: HashMap<String, u64>,
    /// The events that record the holds on parties. Their salts tie those holds to the names.
    by_event: HashMap<(TreeId, u64), u64>,
    /// The answers so far, by series.
    known: HashMap<String, Option<u64>>,
}

impl Coverage {
    pub fn read(db: &Db) -> Result<Self> {
        let mut coverage = Self::default();
        for hold in db.holds_in_force()? {
            if let Some(series) = hold.series {
                coverage.by_series.entry(series).or_insert(hold.id);
            }
            if let Some(party) = hold.party {
                coverage.by_party.entry(party).or_insert(hold.id);
                coverage.by_event.insert(hold.event, hold.id);
            }
        }
        Ok(coverage)
    }

    pub fn is_empty(&self) -> bool {
        self.by_series.is_empty() && self.by_party.is_empty()
    }

    pub fn of_party(&self, party: &str) -> Option<u64> {
        self.by_party.get(party).copied()
    }

    /// A hold on the whole run.
    pub fn of_run(&mut self, db: &Db, run: &Run) -> Result<Option<u64>> {
        if self.is_empty() {
            return Ok(None);
        }
        // A run names its parent as it likes, so the links may form a circle.
        let mut seen = HashSet::from([run.series.clone()]);
        let mut waiting = vec![run.series.clone()];
        while let Some(series) = waiting.pop() {
            let hold = match self.known.get(&series) {
                Some(answer) => *answer,
                None => {
                    let links = db.series_links(&series)?;
                    waiting.extend(links.earlier.into_iter().filter(|earlier| seen.insert(earlier.clone())));
                    self.of_series_itself(db, &series, &links.parties)?
                }
            };
            if hold.is_some() {
                self.known.insert(run.series.clone(), hold);
                return Ok(hold);
            }
        }
        self.known.extend(seen.into_iter().map(|series| (series, None)));
        Ok(None)
    }

    /// A hold on a series for its own sake. Its runs were opened for `parties`.
    fn of_series_itself(&self, db: &Db, series: &str, parties: &[String]) -> Result<Option<u64>> {
        let named = self.by_series.get(series).copied();
        let hold = named.or_else(|| parties.iter().find_map(|party| self.of_party(party)));
        if hold.is_some() || self.by_party.is_empty() {
            return Ok(hold);
        }
        let names: Vec<&str> = self.by_party.keys().map(String::as_str).collect();
        Ok(end_user::of_trace_among(db, series, &names)?.and_then(|name| self.of_party(name)))
    }

    /// A hold on one event of a run that is not held as a whole.
    pub fn of_event(&self, run: TreeId, stored: &StoredEvent) -> Result<Option<u64>> {
        if let Some(hold) = self.by_event.get(&(run, stored.seq)) {
            return Ok(Some(*hold));
        }
        // The text is canonical JSON, in which this member has only one spelling.
        if self.by_party.is_empty() || !stored.text.contains(r#""on_behalf_of":"#) {
            return Ok(None);
        }
        Ok(stored.event()?.body().text("on_behalf_of").and_then(|party| self.of_party(party)))
    }

    /// A hold on the run, or on any of its events that has a salt.
    pub fn of_anything_in(&mut self, db: &Db, run: &Run) -> Result<Option<u64>> {
        let hold = self.of_run(db, run)?;
        if hold.is_some() || self.by_party.is_empty() {
            return Ok(hold);
        }
        let mut seq = 0;
        while seq < run.count {
            for stored in db.events(run.id, seq..run.count.min(seq + EVENTS_AT_ONCE), BYTES_AT_ONCE)? {
                seq += 1;
                if stored.salts.is_some()
                    && let Some(hold) = self.of_event(run.id, &stored)?
                {
                    return Ok(Some(hold));
                }
            }
        }
        Ok(None)
    }

    /// A hold on a run that read this digest. That is all that ties a stamp to a run or a party.
    pub fn of_digest(&mut self, db: &Db, digest: &Hash) -> Result<Option<u64>> {
        let bare_hex = digest.to_string().split_off(2);
        for read in db.reads_of(ReadKey::Digest(&bare_hex))? {
            if let Some(hold) = self.of_run(db, &db.run_by_id(read.run)?)? {
                return Ok(Some(hold));
            }
        }
        Ok(None)
    }
}
