//! Working out, on one snapshot, what is to be destroyed.

use std::{
    collections::{BTreeMap, BTreeSet},
    ops::Range,
};

use jiff::Timestamp;
use peaklog_prover::{Hash, RunState};

use super::{
    BackupMade, Forgetting, Forgotten,
    remains::{Remains, merged},
};
use crate::{
    Error, ErrorKind, Result,
    log::claimed,
    maintenance::retention::Coverage,
    recorder::{RunFilter, end_user::Party, find_run},
    store::{
        Db, Record, TreeId,
        runs::{ReadKey, Run},
    },
};

/// How many runs are read at once.
const PAGE: u64 = 1000;

/// Which of a run's events lose their salts.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Events {
    All,
    /// Only those that name the filter's party as their own `on_behalf_of`.
    OfParty,
}

/// A run that loses salts.
pub(super) struct PlannedRun {
    pub id: TreeId,
    pub name: String,
    /// The events that lose theirs.
    pub seqs: Vec<Range<u64>>,
    /// How many those are.
    count: u64,
}

/// All that is to be destroyed.
#[derive(Default)]
pub(super) struct Plan {
    pub runs: Vec<PlannedRun>,
    /// The position of each stamp.
    pub stamps: BTreeSet<u64>,
    /// The id of the first hold that the plan does not know of.
    pub next_hold: u64,
    pub outcome: Forgotten,
    /// The stored [`Remains`] of earlier forgettings, which the plan includes.
    pub taken_over: Vec<String>,
    /// Whether one of those is damaged, so that what it named cannot be destroyed.
    pub has_unknown_remains: bool,
    /// The id of the earliest event that loses its salts.
    first_event: Option<i64>,
    /// When an earlier forgetting was cut short.
    unscrubbed: Option<Timestamp>,
    coverage: Coverage,
}

impl Plan {
    pub fn remains(&self) -> Remains {
        Remains {
            runs: self.runs.iter().map(|run| (run.id, run.seqs.clone())).collect(),
            stamps: self.stamps.clone(),
        }
    }

    /// Adds what an earlier forgetting has left undone, but for what a hold has come to cover.
    fn take_over(&mut self, db: &Db, remains: Remains) -> Result<()> {
        let places: BTreeMap<TreeId, usize> = self.runs.iter().map(|run| run.id).zip(0..).collect();
        for (id, mut seqs) in remains.runs {
            let planned = places.get(&id).map(|&place| &self.runs[place]);
            seqs.extend(planned.iter().flat_map(|run| run.seqs.clone()));
            let seqs = merged(seqs);
            let salted: Result<Vec<_>> =
                seqs.iter().map(|seqs| db.salted_events_at(id, seqs.clone())).collect();
            let salted = salted?;
            let count: u64 = salted.iter().map(|salted| salted.count).sum();
            let added = count - planned.map_or(0, |run| run.count);
            if added == 0 {
                continue;
            }
            let run = db.run_by_id(id)?;
            if self.coverage.of_anything_in(db, &run)?.is_some() {
                if !self.outcome.held_runs.contains(&run.name) {
                    self.outcome.held_runs.push(run.name);
                }
                continue;
            }
            self.first_event = salted.iter().filter_map(|salted| salted.first).chain(self.first_event).min();
            self.outcome.events += added;
            let whole = PlannedRun { id, name: run.name, seqs, count };
            match places.get(&id) {
                Some(&place) => self.runs[place] = whole,
                None => self.runs.push(whole),
            }
        }
        for position in remains.stamps {
            let (_, Record::Stamp(stamp)) = db.entry(position)? else { continue };
            if self.coverage.of_digest(db, &stamp.digest)?.is_none() {
                self.stamps.insert(position);
            } else if !self.outcome.held_entries.contains(&position) {
                self.outcome.held_entries.push(position);
            }
        }
        Ok(())
    }

    /// The backups that hold something which the plan destroys, or which an unfinished forgetting destroyed.
    pub fn backups(&self, db: &Db) -> Result<Vec<BackupMade>> {
        let first_stamp = self.stamps.first().copied();
        let mut backups = Vec::new();
        for (path, made) in db.backups_holding(first_stamp, self.first_event, self.unscrubbed)? {
            backups.push(BackupMade { path, made: claimed(made), draft: None });
        }
        // How much an unfinished backup has copied is not known, so it may hold anything.
        if self.first_event.is_some() || first_stamp.is_some() || self.unscrubbed.is_some() {
            for draft in db.drafts()? {
                let made = claimed(draft.started);
                backups.push(BackupMade { path: draft.path, made, draft: Some(draft.file) });
            }
        }
        Ok(backups)
    }
}

impl Forgetting {
    /// The party to which the store is to limit a run's events, if any.
    fn party_for(&self, events: Events) -> Option<&str> {
        match events {
            Events::All => None,
            Events::OfParty => self.party(),
        }
    }

    /// Works out what would be destroyed, and changes nothing.
    pub(super) fn plan(&self, db: &Db) -> Result<Plan> {
        let unscrubbed = db.last_unscrubbed()?;
        let mut plan = Plan {
            coverage: Coverage::read(db)?,
            next_hold: db.next_hold_id()?,
            unscrubbed,
            ..Plan::default()
        };
        let has_chosen_runs = self.plan_runs(db, &mut plan)?;
        let unknown_digest = self.plan_stamps(db, &mut plan)?;
        self.spare_held_stamps(db, &mut plan)?;
        for text in db.noted_remains()? {
            match Remains::from_text(&text) {
                Some(remains) => plan.take_over(db, remains)?,
                None => plan.has_unknown_remains = true,
            }
            plan.taken_over.push(text);
        }

        // Finding nothing is a mistake, unless an earlier call destroyed it and was then cut short.
        if unscrubbed.is_none() {
            if let Some(digest) = unknown_digest {
                return Err(nothing_to_forget(format!("this log has no stamp of {digest}")));
            }
            if self.filter.is_some() && !has_chosen_runs {
                return Err(nothing_to_forget("no run passes the filter".into()));
            }
        }
        plan.outcome.entries = plan.stamps.iter().copied().collect();
        plan.outcome.resumed = unscrubbed.is_some() && !plan.has_unknown_remains;
        plan.outcome.runs = plan.runs.iter().map(|run| run.name.clone()).collect();
        plan.outcome.read_by = self.runs_reading_digests(db)?;
        plan.outcome.backups = plan.backups(db)?;
        Ok(plan)
    }

    /// Adds the stamps to the plan. Returns the first digest of which the log has no stamp.
    fn plan_stamps(&self, db: &Db, plan: &mut Plan) -> Result<Option<Hash>> {
        for &position in &self.entries {
            let Some(has_secrets) = db.stamp_has_secrets(position)? else {
                return Err(ErrorKind::NotFound.error("no_entry", format!("entry {position} is not a stamp")));
            };
            if has_secrets {
                plan.stamps.insert(position);
            }
        }
        let stamps = db.stamps_of(&self.digests)?;
        plan.stamps.extend(stamps.values().flatten());
        Ok(self.digests.iter().copied().find(|digest| !stamps.contains_key(digest)))
    }

    fn spare_held_stamps(&self, db: &Db, plan: &mut Plan) -> Result<()> {
        if plan.coverage.is_empty() {
            return Ok(());
        }
        for position in Vec::from_iter(plan.stamps.iter().copied()) {
            let (_, Record::Stamp(stamp)) = db.entry(position)? else { continue };
            if let Some(hold) = plan.coverage.of_digest(db, &stamp.digest)? {
                self.spare(hold, &format!("a run that read the digest of entry {position}"))?;
                plan.stamps.remove(&position);
                plan.outcome.held_entries.push(position);
            }
        }
        Ok(())
    }

    /// Fails because of a hold, unless what is held is to be passed over.
    fn spare(&self, hold: u64, what: &str) -> Result<()> {
        if self.except_held {
            return Ok(());
        }
        let error = ErrorKind::Conflict
            .error("on_hold", format!("nothing was destroyed, since hold {hold} covers {what}"));
        Err(error.hint("peaklog hold list; or forget the rest with --except-held"))
    }

    /// A hold on any of those events of a run.
    fn hold_on(&self, db: &Db, coverage: &mut Coverage, run: &Run, events: Events) -> Result<Option<u64>> {
        match self.party_for(events) {
            Some(party) => Ok(coverage.of_run(db, run)?.or(coverage.of_party(party))),
            None => coverage.of_anything_in(db, run),
        }
    }

    fn runs_reading_digests(&self, db: &Db) -> Result<Vec<String>> {
        let mut readers = BTreeSet::new();
        for digest in &self.digests {
            let bare_hex = digest.to_string().split_off(2);
            for read in db.reads_of(ReadKey::Digest(&bare_hex))? {
                readers.insert(read.run);
            }
        }
        readers.into_iter().map(|run| Ok(db.run_by_id(run)?.name)).collect()
    }

    /// Adds the runs to the plan. Returns whether any run was chosen, with or without salts.
    fn plan_runs(&self, db: &Db, plan: &mut Plan) -> Result<bool> {
        let (mut chosen, passing) = self.filtered_runs(db)?;
        let of_party = whole(&chosen);
        for name in &self.runs {
            chosen.insert(find_run(db, name)?.id, Events::All);
            chosen.extend(db.runs_in_series(name)?.into_iter().map(|run| (run, Events::All)));
        }
        let whole_runs = whole(&chosen);
        // A sub-agent works for the party of the run that spawned it, unless it names another.
        let is_of_party = |run: &Run| {
            let named = run.opener.on_behalf_of.as_deref();
            passing.contains(&run.id)
                && self.party().is_some_and(|party| named.is_none_or(|named| named == party))
        };
        let included = descendants(db, &of_party, is_of_party)?;
        for run in descendants(db, &whole_runs, |_| true)? {
            if self.related || included.contains(&run) {
                chosen.insert(run, Events::All);
            } else if db.salted_events(run, None)?.count > 0 {
                plan.outcome.related_runs.push(db.run_by_id(run)?.name);
            }
        }
        for (&id, &events) in &chosen {
            let run = db.run_by_id(id)?;
            let salted = db.salted_events(id, self.party_for(events))?;
            if salted.count > 0
                && let Some(hold) = self.hold_on(db, &mut plan.coverage, &run, events)?
            {
                self.spare(hold, &format!("salts of the run {}", run.name))?;
                plan.outcome.held_runs.push(run.name);
                continue;
            }
            let Run { name, state, .. } = run;
            if events == Events::All && state == RunState::Open {
                plan.outcome.open_runs.push(name.clone());
            }
            if salted.count > 0 {
                plan.first_event = plan.first_event.into_iter().chain(salted.first).min();
                plan.outcome.events += salted.count;
                plan.runs.push(PlannedRun { id, name, seqs: salted.seqs, count: salted.count });
            }
        }
        Ok(!chosen.is_empty())
    }

    /// The runs that the filter chooses, and those that pass it if its party is left aside.
    fn filtered_runs(&self, db: &Db) -> Result<(BTreeMap<TreeId, Events>, BTreeSet<TreeId>)> {
        let mut chosen = BTreeMap::new();
        let mut passing = BTreeSet::new();
        if let Some(filter) = &self.filter {
            // A run that was opened for another party may still hold single events of this one.
            let any_party = RunFilter { on_behalf_of: None, newest_first: false, ..filter.clone() };
            let mut party = self.party().map(Party::named);
            let mut after = None;
            loop {
                let runs = db.list_runs(&any_party, after, PAGE)?;
                let Some(last) = runs.last() else { break };
                after = Some(last.id);
                for run in runs {
                    passing.insert(run.id);
                    if party.as_mut().map_or(Ok(true), |party| party.owns(db, &run))? {
                        chosen.insert(run.id, Events::All);
                    } else if db.salted_events(run.id, self.party())?.count > 0 {
                        chosen.insert(run.id, Events::OfParty);
                    }
                }
            }
        }
        Ok((chosen, passing))
    }
}

/// The runs that lose all their salts.
fn whole(chosen: &BTreeMap<TreeId, Events>) -> BTreeSet<TreeId> {
    chosen.iter().filter(|(_, events)| **events == Events::All).map(|(run, _)| *run).collect()
}

/// The other runs that `runs` spawned or that continue them, directly or through further runs that count.
fn descendants(db: &Db, runs: &BTreeSet<TreeId>, counts: impl Fn(&Run) -> bool) -> Result<BTreeSet<TreeId>> {
    let mut found = BTreeSet::new();
    let mut waiting = Vec::from_iter(runs.iter().copied());
    while let Some(run) = waiting.pop() {
        let name = db.run_by_id(run)?.name;
        for next in db.runs_spawned_by(&name)?.into_iter().chain(db.runs_continuing(&name)?) {
            if counts(&next) && !runs.contains(&next.id) && found.insert(next.id) {
                waiting.push(next.id);
            }
        }
    }
    Ok(found)
}

fn nothing_to_forget(message: String) -> Error {
    let hint = "check the spelling: it was never here, or is forgotten already";
    ErrorKind::NotFound.error("nothing_to_forget", message).hint(hint)
}
