//! Carrying out a plan, in *portions*: writes so short that other writers hardly wait for them.

use std::{ops::Range, time::Instant};

use peaklog_prover::{Json, json::Object};

use super::plan::Plan;
use crate::{
    ErrorKind, Log, Result,
    log::{keyring::Keyring, tokens::LOCAL},
    recorder::{Intake, NewStep, Target},
    store::{Db, Stale, TreeId},
};

/// How much one portion does, in events. Each may lie in a page of its own.
const PORTION: u64 = 500;
/// A stamp counts as this many events, and so does the statement for each range of events.
const ITEM_COST: u64 = 4;

#[derive(Default)]
struct Portion {
    /// The names of the runs in `salts`.
    runs: Vec<String>,
    salts: Vec<(TreeId, Range<u64>)>,
    stamps: Vec<u64>,
    cost: u64,
    /// The stored [`Remains`](super::remains::Remains) that it removes.
    finished: Vec<String>,
    /// In the first of several portions: the plan's own remains, which it stores.
    begun: Option<String>,
}

/// The last portion, or a new one if that is full.
fn with_room(portions: &mut Vec<Portion>) -> &mut Portion {
    if portions.last().is_none_or(|last| last.cost >= PORTION) {
        portions.push(Portion::default());
    }
    let last = portions.len() - 1;
    &mut portions[last]
}

fn portions(plan: &Plan) -> Vec<Portion> {
    let mut portions = Vec::new();
    for run in &plan.runs {
        for mut seqs in run.seqs.iter().cloned() {
            while !seqs.is_empty() {
                let portion = with_room(&mut portions);
                let end = seqs.end.min(seqs.start + PORTION - portion.cost);
                if portion.runs.last() != Some(&run.name) {
                    portion.runs.push(run.name.clone());
                }
                portion.salts.push((run.id, seqs.start..end));
                portion.cost += ITEM_COST + end - seqs.start;
                seqs.start = end;
            }
        }
    }
    for &position in &plan.stamps {
        let portion = with_room(&mut portions);
        portion.stamps.push(position);
        portion.cost += ITEM_COST;
    }
    if let [first, .., last] = &mut portions[..] {
        let remains = plan.remains().to_text();
        first.begun = Some(remains.clone());
        last.finished.push(remains);
    }
    // The plan has taken over what earlier forgettings left, even if that was nothing.
    if portions.is_empty() && !plan.taken_over.is_empty() {
        portions.push(Portion::default());
    }
    if let Some(first) = portions.first_mut() {
        first.finished.clone_from(&plan.taken_over);
    }
    portions
}

impl Log {
    /// Destroys all that the plan names. Returns the run that has the last `forget` event.
    pub(super) async fn destroy(&self, plan: &Plan, reason: Option<&str>) -> Result<Option<String>> {
        let mut recorded_in = None;
        for portion in portions(plan) {
            let keyring = self.keyring.clone();
            let reason = reason.map(String::from);
            let next_hold = plan.next_hold;
            let destroy = move |db: &Db| {
                let started = Instant::now();
                expect_no_new_hold(db, next_hold)?;
                portion.destroy(db)?;
                Ok((portion.record(db, &keyring, reason.as_deref())?, started))
            };
            let (run, started) = self.store.write(destroy).await?;
            recorded_in = run;
            // Writers in other processes get as long as this one took.
            tokio::time::sleep(started.elapsed()).await;
        }
        Ok(recorded_in)
    }
}

/// The plan went by the holds of its snapshot.
fn expect_no_new_hold(db: &Db, next_hold: u64) -> Result<()> {
    if db.next_hold_id()? == next_hold {
        return Ok(());
    }
    let message = format!("hold {next_hold} was placed meanwhile, and nothing has been destroyed since");
    Err(ErrorKind::Conflict.error("on_hold", message).hint("run the same command again"))
}

impl Portion {
    fn destroy(&self, db: &Db) -> Result<()> {
        for (run, seqs) in &self.salts {
            db.destroy_salts_at(*run, seqs.clone())?;
        }
        db.destroy_stamps(&self.stamps)?;
        self.finished.iter().try_for_each(|remains| db.remove_remains(remains))?;
        self.begun.iter().try_for_each(|remains| db.note_remains(remains))?;
        db.note_stale(if self.stamps.is_empty() { Stale::Wal } else { Stale::Digests })
    }

    /// Records it as `forget` events in the day's run, and returns that run's id.
    fn record(&self, db: &Db, keyring: &Keyring, reason: Option<&str>) -> Result<Option<String>> {
        let mut lists = Vec::new();
        if !self.runs.is_empty() {
            lists.push(("runs", Json::of(&self.runs)?));
        }
        if !self.stamps.is_empty() {
            lists.push(("entries", Json::of(&self.stamps)?));
        }
        if lists.is_empty() {
            return Ok(None);
        }
        let mut intake = Intake::new(LOCAL)?;
        let mut steps = Vec::new();
        for (field, list) in lists {
            let mut body = Object::default();
            body.insert(field, list);
            if let Some(reason) = reason {
                body.insert("reason", reason);
            }
            steps.push(NewStep::Event(intake.of_kind("forget", body)?));
        }
        let (today, seal) = Target::today(db)?;
        Ok(Some(today.write(db, keyring, steps.into_iter().chain([seal]))?.run))
    }
}
