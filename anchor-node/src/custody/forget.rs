//! Forgetting: destroying the salts that link content to its record. Every proof still holds.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use peaklog_prover::{Hash, Json, RunState, json::Object};
use serde::Serialize;

use crate::{
    ErrorKind, Log, Result,
    log::{claimed, keyring::Keyring, tokens::LOCAL},
    recorder::{Intake, NewStep, RunFilter, Target, find_run},
    store::{
        Db, TreeId,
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
    /// The backups that still hold some of it.
    pub backups: Vec<BackupMade>,
    /// The run that has the `forget` event.
    pub recorded_in: Option<String>,
    /// Whether an earlier forgetting had been cut short. Unless this is a dry run, it is now complete.
    pub resumed: bool,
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

/// All that is to be destroyed.
#[derive(Default)]
struct Plan {
    /// Each run, and whether all of its events go or only those of the filter's party.
    runs: Vec<(TreeId, bool)>,
    stamps: BTreeMap<u64, Option<Hash>>,
    outcome: Forgotten,
}

#[doc(hidden)]
impl Log {
    /// Destroys salts and digests, records that in the day's run, and rewrites the store so that no copy
    /// stays in its files. Writers wait meanwhile. If it is cut short, calling it again completes it.
    pub async fn forget(&self, what: &Forgetting) -> Result<Forgotten> {
        what.check_reason()?;
        let (what, keyring, store) = (what.clone(), self.keyring.clone(), self.store.clone());
        if what.dry_run {
            return self.store.read(move |db| Ok(what.plan(db)?.outcome)).await;
        }
        let forgotten = self.store.write(move |db| what.destroy(db, &keyring)).await?;
        // Committed. A crash here leaves a row in `unscrubbed`, which the next call and `check` both see.
        blocking(move || store.scrub()).await.map_err(|error| {
            error.within("forgotten, but not yet wiped from the files").hint("run the same command again")
        })?;
        Ok(forgotten)
    }
}

impl Forgetting {
    fn party(&self) -> Option<&str> {
        self.filter.as_ref()?.on_behalf_of.as_deref()
    }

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
        let Plan { runs, stamps, mut outcome } = self.plan(db)?;
        if runs.is_empty() && stamps.is_empty() {
            return Ok(outcome);
        }
        for (run, whole) in runs {
            db.destroy_salts(run, self.party().filter(|_| !whole))?;
        }
        stamps.iter().try_for_each(|(position, digest)| db.destroy_stamp(*position, digest.as_ref()))?;
        db.owe_scrubbing(Timestamp::now())?;

        let (mut intake, mut steps) = (Intake::new(LOCAL)?, Vec::new());
        let runs = outcome.runs.chunks(PAGE).map(|runs| ("runs", Json::of(&runs)));
        for (field, list) in runs.chain(outcome.entries.chunks(PAGE).map(|some| ("entries", Json::of(&some))))
        {
            let mut body = Object::default();
            body.insert(field, list?);
            self.reason.iter().for_each(|reason| body.insert("reason", reason.as_str()));
            steps.push(NewStep::Event(intake.of_kind("forget", body)?));
        }
        let (today, seal) = Target::today()?;
        outcome.recorded_in = Some(today.write(db, keyring, steps.into_iter().chain([seal]))?.run);
        Ok(outcome)
    }

    fn plan(&self, db: &Db) -> Result<Plan> {
        let (mut plan, owed) = (Plan::default(), db.scrubbing_owed()?);
        let (first_event, matched) = self.plan_runs(db, &mut plan)?;
        let mut unknown = None;
        for &position in &self.entries {
            let no_stamp =
                || ErrorKind::NotFound.error("no_entry", format!("entry {position} is not a stamp"));
            plan.stamps.extend(db.holds_stamp(position)?.ok_or_else(no_stamp)?.then_some((position, None)));
        }
        let mut readers = BTreeSet::new();
        for digest in &self.digests {
            let positions = db.stamps_of(digest)?;
            unknown = unknown.or(positions.is_empty().then(|| format!("this log has no stamp of {digest}")));
            plan.stamps.extend(positions.into_iter().map(|position| (position, Some(*digest))));
            readers
                .extend(db.reads_of(ReadKey::Digest(&digest.to_string()[2..]))?.iter().map(|read| read.run));
        }
        // After a crash the digests are gone already, so only then is finding nothing no mistake.
        let unknown =
            unknown.or((!matched && self.filter.is_some()).then(|| "no run passes the filter".into()));
        if let Some(message) = unknown.filter(|_| owed.is_none()) {
            let hint = "check the spelling: it was never here, or is forgotten already";
            return Err(ErrorKind::NotFound.error("nothing_to_forget", message).hint(hint));
        }

        let outcome = &mut plan.outcome;
        (outcome.entries, outcome.resumed) = (plan.stamps.keys().copied().collect(), owed.is_some());
        outcome.read_by =
            readers.into_iter().map(|run| Ok(db.run_by_id(run)?.name)).collect::<Result<_>>()?;
        let backups = db.backups_holding(outcome.entries.first().copied(), first_event, owed)?;
        for (path, made) in backups {
            outcome.backups.push(BackupMade { path, made: claimed(made), draft: None });
        }
        // How far an unfinished backup reaches is not known, so it may hold anything.
        if first_event.is_some() || !outcome.entries.is_empty() || owed.is_some() {
            for draft in db.drafts()? {
                let made = claimed(draft.started);
                outcome.backups.push(BackupMade { path: draft.path, made, draft: Some(draft.file) });
            }
        }
        Ok(plan)
    }

    /// Returns the id of the first event that loses its salts, and whether any run was chosen.
    fn plan_runs(&self, db: &Db, plan: &mut Plan) -> Result<(Option<i64>, bool)> {
        let mut chosen = self.chosen_runs(db)?;
        let whole = chosen.iter().filter(|(_, whole)| **whole).map(|(run, _)| *run).collect();
        for run in related(db, whole)? {
            if self.related {
                chosen.insert(run, true);
            } else if db.salted_events(run, None)?.0 > 0 {
                plan.outcome.related_runs.push(db.run_by_id(run)?.name);
            }
        }
        let mut first_event = None;
        for (&id, &whole) in &chosen {
            let Run { name, state, .. } = db.run_by_id(id)?;
            let (events, first) = db.salted_events(id, self.party().filter(|_| !whole))?;
            plan.outcome.open_runs.extend((whole && state == RunState::Open).then(|| name.clone()));
            if events > 0 {
                first_event = first_event.into_iter().chain(first).min();
                plan.outcome.events += events;
                plan.outcome.runs.push(name);
                plan.runs.push((id, whole));
            }
        }
        Ok((first_event, !chosen.is_empty()))
    }

    fn chosen_runs(&self, db: &Db) -> Result<BTreeMap<TreeId, bool>> {
        let (mut chosen, mut after) = (BTreeMap::new(), None);
        if let Some(filter) = &self.filter {
            let any_party = RunFilter { on_behalf_of: None, newest_first: false, ..filter.clone() };
            loop {
                let runs = db.list_runs(&any_party, after, PAGE as u64)?;
                let Some(last) = runs.last() else { break };
                after = Some(last.id);
                for run in runs {
                    let whole =
                        self.party().is_none_or(|party| run.opener.on_behalf_of.as_deref() == Some(party));
                    if whole || db.salted_events(run.id, self.party())?.0 > 0 {
                        chosen.insert(run.id, whole);
                    }
                }
            }
        }
        for name in &self.runs {
            chosen.insert(find_run(db, name)?.id, true);
            chosen.extend(db.runs_in_series(name)?.into_iter().map(|run| (run, true)));
        }
        Ok(chosen)
    }
}

/// The other runs that descend from `runs`, by spawning or by carrying on.
fn related(db: &Db, runs: BTreeSet<TreeId>) -> Result<BTreeSet<TreeId>> {
    let (mut found, mut waiting) = (BTreeSet::new(), Vec::from_iter(runs.iter().copied()));
    while let Some(run) = waiting.pop() {
        let name = db.run_by_id(run)?.name;
        let next = db.runs_spawned_by(&name)?.into_iter().chain(db.runs_continuing(&name)?).map(|run| run.id);
        waiting.extend(next.filter(|run| !runs.contains(run) && found.insert(*run)));
    }
    Ok(found)
}
