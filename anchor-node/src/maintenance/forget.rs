//! Forgetting: destroying the salts that link content to its record. Every proof still holds.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use peaklog_prover::{Hash, Json, RunState, json::Object};
use serde::Serialize;

use super::retention::Coverage;
use crate::{
    Error, ErrorKind, Log, Result,
    log::{claimed, keyring::Keyring, tokens::LOCAL},
    recorder::{Intake, NewStep, RunFilter, Target, end_user::Party, find_run},
    store::{
        Db, Record, TreeId,
        runs::{ReadKey, Run},
    },
    sys::blocking,
};

/// How many runs or entries one `forget` event lists, and how many runs are read at once.
const PAGE: usize = 1000;

/// What to forget: all that any of the fields names.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Forgetting {
    /// These runs and, of one that starts a series, the rest of that series.
    pub runs: Vec<String>,
    /// The runs that pass this filter. Its `on_behalf_of` also takes single events that name that party.
    pub filter: Option<RunFilter>,
    /// Whether the runs that those spawned, or that carry them on, go too.
    pub related: bool,
    /// Every stamp of these digests.
    pub digests: Vec<Hash>,
    /// The stamps at these positions.
    pub entries: Vec<u64>,
    /// For the `forget` event, where it stays readable.
    pub reason: Option<String>,
    /// Whether to pass over what is under a legal hold. Otherwise that makes the whole call fail.
    pub except_held: bool,
    /// Whether only to tell what would be destroyed.
    pub dry_run: bool,
}

/// What was destroyed, or would be.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Forgotten {
    /// The runs that lost salts.
    pub runs: Vec<String>,
    /// How many of their events lost them.
    pub events: u64,
    /// The positions of the stamps that lost their digest and salt.
    pub entries: Vec<u64>,
    /// The chosen runs that are still open. What they record next gets new salts.
    pub open_runs: Vec<String>,
    /// Runs that were not chosen and have salts, though a chosen one spawned them or they carry one on.
    pub related_runs: Vec<String>,
    /// The runs whose reads name one of the digests. A read is not salted, so it stays readable.
    pub read_by: Vec<String>,
    /// The chosen runs that are kept whole, since a hold covers them or one of their events.
    pub held_runs: Vec<String>,
    /// The positions of the chosen stamps that are kept, since a held run read their digest.
    pub held_entries: Vec<u64>,
    /// The backups that still hold some of it.
    pub backups: Vec<BackupMade>,
    /// The run that has the `forget` event.
    pub recorded_in: Option<String>,
    /// Whether an earlier forgetting had been cut short. Unless this is a dry run, it is now complete.
    pub resumed: bool,
    /// On PostgreSQL: the places that may still hold what was destroyed, in words.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub out_of_reach: Vec<String>,
}

/// A backup, as the log remembers it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct BackupMade {
    /// Where it was written.
    pub path: String,
    /// When.
    pub made: String,
    /// If it is under way or was killed, the file that holds it until it gets its name.
    pub draft: Option<String>,
}

/// Which of a run's events lose their salts.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Events {
    All,
    /// Only those that name the filter's party as their own `on_behalf_of`.
    OfParty,
}

/// All that is to be destroyed.
#[derive(Default)]
struct Plan {
    runs: Vec<(TreeId, Events)>,
    /// The id of the earliest event that loses its salts.
    first_event: Option<i64>,
    /// The position of each stamp, and its digest if the caller gave that.
    stamps: BTreeMap<u64, Option<Hash>>,
    coverage: Coverage,
    outcome: Forgotten,
}

#[doc(hidden)]
impl Log {
    /// Destroys salts and digests, records that in the day's run, and rewrites the store so that no copy
    /// stays in its files. Writers wait meanwhile. If it is cut short, calling it again completes it.
    pub async fn forget(&self, what: &Forgetting) -> Result<Forgotten> {
        what.check_reason()?;
        let what = what.clone();
        let out_of_reach = self.out_of_reach();
        if what.dry_run {
            return self.store.read(move |db| Ok(Forgotten { out_of_reach, ..what.plan(db)?.outcome })).await;
        }
        let keyring = self.keyring.clone();
        let store = self.store.clone();
        let forgotten = self.store.write(move |db| what.destroy(db, &keyring)).await?;
        // Committed. A crash here leaves a row in `unscrubbed`, which the next call and `check` both see.
        blocking(move || store.scrub()).await.map_err(|error| {
            error.within("forgotten, but not yet wiped from the files").hint("run the same command again")
        })?;
        Ok(Forgotten { out_of_reach, ..forgotten })
    }

    fn out_of_reach(&self) -> Vec<String> {
        if !self.store.is_shared() {
            return Vec::new();
        }
        let in_database = [
            "PostgreSQL's files on each server, until VACUUM FULL rewrites the tables salts and entries",
            "PostgreSQL's write-ahead log, and any archive, dump or base backup of the database",
        ];
        let old_copy = self.old_copy().map(|path| format!("{}, which store move left", path.display()));
        in_database.into_iter().map(String::from).chain(old_copy).collect()
    }
}

impl Forgetting {
    /// The party on whose behalf the chosen runs and events were, if the filter names one.
    fn party(&self) -> Option<&str> {
        self.filter.as_ref()?.on_behalf_of.as_deref()
    }

    /// The party to which the store is to limit a run's events, if any.
    fn party_for(&self, events: Events) -> Option<&str> {
        match events {
            Events::All => None,
            Events::OfParty => self.party(),
        }
    }

    /// Refuses a reason that holds one of the digests, or the party's name.
    fn check_reason(&self) -> Result<()> {
        let reason = self.reason.as_deref().unwrap_or_default().to_lowercase();
        let digests = self.digests.iter().map(|digest| digest.to_string().split_off(2));
        let mut secrets =
            digests.chain(self.party().map(str::to_lowercase)).filter(|secret| !secret.is_empty());
        if secrets.any(|secret| reason.contains(&secret)) {
            let message = "the reason stays readable for good, and it names what is to be forgotten";
            return Err(ErrorKind::Usage.error("bad_reason", message).hint("give a ticket's number instead"));
        }
        Ok(())
    }

    fn destroy(&self, db: &Db, keyring: &Keyring) -> Result<Forgotten> {
        let Plan { runs, stamps, mut outcome, .. } = self.plan(db)?;
        if runs.is_empty() && stamps.is_empty() {
            return Ok(outcome);
        }
        for (run, events) in runs {
            db.destroy_salts(run, self.party_for(events))?;
        }
        for (position, digest) in stamps {
            db.destroy_stamp(position, digest.as_ref())?;
        }
        db.note_unscrubbed(db.now())?;
        outcome.recorded_in = Some(self.record(db, keyring, &outcome)?);
        Ok(outcome)
    }

    /// Records what was destroyed as `forget` events in the day's run, and returns that run's id.
    fn record(&self, db: &Db, keyring: &Keyring, outcome: &Forgotten) -> Result<String> {
        let run_lists = outcome.runs.chunks(PAGE).map(|runs| ("runs", Json::of(&runs)));
        let entry_lists = outcome.entries.chunks(PAGE).map(|entries| ("entries", Json::of(&entries)));
        let mut intake = Intake::new(LOCAL)?;
        let mut steps = Vec::new();
        for (field, list) in run_lists.chain(entry_lists) {
            let mut body = Object::default();
            body.insert(field, list?);
            if let Some(reason) = &self.reason {
                body.insert("reason", reason.as_str());
            }
            steps.push(NewStep::Event(intake.of_kind("forget", body)?));
        }
        let (today, seal) = Target::today(db)?;
        Ok(today.write(db, keyring, steps.into_iter().chain([seal]))?.run)
    }

    /// Works out what would be destroyed, and changes nothing.
    fn plan(&self, db: &Db) -> Result<Plan> {
        let unscrubbed = db.last_unscrubbed()?;
        let mut plan = Plan { coverage: Coverage::read(db)?, ..Plan::default() };
        let has_chosen_runs = self.plan_runs(db, &mut plan)?;
        let unknown_digest = self.plan_stamps(db, &mut plan)?;
        self.spare_held_stamps(db, &mut plan)?;

        // Finding nothing is a mistake, unless an earlier call destroyed it and was then cut short.
        if unscrubbed.is_none() {
            if let Some(digest) = unknown_digest {
                return Err(nothing_to_forget(format!("this log has no stamp of {digest}")));
            }
            if self.filter.is_some() && !has_chosen_runs {
                return Err(nothing_to_forget("no run passes the filter".into()));
            }
        }
        plan.outcome.entries = plan.stamps.keys().copied().collect();
        plan.outcome.resumed = unscrubbed.is_some();
        plan.outcome.read_by = self.runs_reading_digests(db)?;
        plan.outcome.backups = backups_holding(db, &plan, unscrubbed)?;
        Ok(plan)
    }

    /// Adds the stamps to the plan. Returns the first digest of which the log has no stamp.
    fn plan_stamps(&self, db: &Db, plan: &mut Plan) -> Result<Option<Hash>> {
        for &position in &self.entries {
            let Some(has_secrets) = db.stamp_has_secrets(position)? else {
                return Err(ErrorKind::NotFound.error("no_entry", format!("entry {position} is not a stamp")));
            };
            if has_secrets {
                plan.stamps.insert(position, None);
            }
        }
        let mut unknown = None;
        for &digest in &self.digests {
            let positions = db.stamps_of(&digest)?;
            if positions.is_empty() && unknown.is_none() {
                unknown = Some(digest);
            }
            for position in positions {
                plan.stamps.insert(position, Some(digest));
            }
        }
        Ok(unknown)
    }

    fn spare_held_stamps(&self, db: &Db, plan: &mut Plan) -> Result<()> {
        if plan.coverage.is_empty() {
            return Ok(());
        }
        for position in Vec::from_iter(plan.stamps.keys().copied()) {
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
        let mut chosen = self.chosen_runs(db)?;
        let whole_runs =
            chosen.iter().filter(|(_, events)| **events == Events::All).map(|(run, _)| *run).collect();
        for run in descendants(db, &whole_runs)? {
            if self.related {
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
                plan.outcome.runs.push(name);
                plan.runs.push((id, events));
            }
        }
        Ok(!chosen.is_empty())
    }

    /// The runs that pass the filter or are named, before any related ones are added.
    fn chosen_runs(&self, db: &Db) -> Result<BTreeMap<TreeId, Events>> {
        let mut chosen = BTreeMap::new();
        if let Some(filter) = &self.filter {
            // A run that was opened for another party may still hold single events of this one.
            let any_party = RunFilter { on_behalf_of: None, newest_first: false, ..filter.clone() };
            let mut party = self.party().map(Party::named);
            let mut after = None;
            loop {
                let runs = db.list_runs(&any_party, after, PAGE as u64)?;
                let Some(last) = runs.last() else { break };
                after = Some(last.id);
                for run in runs {
                    if party.as_mut().map_or(Ok(true), |party| party.owns(db, &run))? {
                        chosen.insert(run.id, Events::All);
                    } else if db.salted_events(run.id, self.party())?.count > 0 {
                        chosen.insert(run.id, Events::OfParty);
                    }
                }
            }
        }
        for name in &self.runs {
            chosen.insert(find_run(db, name)?.id, Events::All);
            for run in db.runs_in_series(name)? {
                chosen.insert(run, Events::All);
            }
        }
        Ok(chosen)
    }
}

/// The backups that hold something which the plan destroys, or which an unfinished forgetting destroyed.
fn backups_holding(db: &Db, plan: &Plan, unscrubbed: Option<Timestamp>) -> Result<Vec<BackupMade>> {
    let first_stamp = plan.stamps.keys().next().copied();
    let mut backups = Vec::new();
    for (path, made) in db.backups_holding(first_stamp, plan.first_event, unscrubbed)? {
        backups.push(BackupMade { path, made: claimed(made), draft: None });
    }
    // How much an unfinished backup has copied is not known, so it may hold anything.
    if plan.first_event.is_some() || first_stamp.is_some() || unscrubbed.is_some() {
        for draft in db.drafts()? {
            let made = claimed(draft.started);
            backups.push(BackupMade { path: draft.path, made, draft: Some(draft.file) });
        }
    }
    Ok(backups)
}

/// The other runs that `runs` spawned or that continue them, directly or through further runs.
fn descendants(db: &Db, runs: &BTreeSet<TreeId>) -> Result<BTreeSet<TreeId>> {
    let mut found = BTreeSet::new();
    let mut waiting = Vec::from_iter(runs.iter().copied());
    while let Some(run) = waiting.pop() {
        let name = db.run_by_id(run)?.name;
        for next in db.runs_spawned_by(&name)?.into_iter().chain(db.runs_continuing(&name)?) {
            if !runs.contains(&next.id) && found.insert(next.id) {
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
