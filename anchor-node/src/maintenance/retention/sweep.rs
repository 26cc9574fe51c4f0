//! One sweep: a write that does a bounded share of the work, so that other writes hardly wait for it.

use std::time::{Duration, Instant};

use peaklog_prover::{Json, RunState, json::Object};

use super::{Coverage, Removed, RetentionPeriod, record::record};
use crate::{
    Error, ErrorKind, Result,
    log::keyring::Keyring,
    store::{Db, QueuedRun, runs::Run},
};

/// A sweep deals with no more runs than this, and takes on no further run after this long.
const MAX_RUNS: u64 = 200;
const MAX_TIME: Duration = Duration::from_millis(20);
/// Of one run it reads no more events than this, and about this many bytes of them.
const MAX_EVENTS: u64 = 1000;
const MAX_BYTES: usize = 1 << 20;

struct Sweep<'a> {
    db: &'a Db,
    coverage: Coverage,
    /// The epoch of the holds.
    epoch: u64,
}

/// Brings the queue up to date, destroys some salts that are due, and records that.
pub(super) fn sweep(db: &Db, keyring: &Keyring) -> Result<Removed> {
    let mut removed = Removed::default();
    let mut state = db.retention()?;
    let Some(period) = RetentionPeriod::in_force(&state) else { return Ok(removed) };
    let started = Instant::now();
    let now = db.now();
    let mut sweep = Sweep { db, coverage: Coverage::read(db)?, epoch: db.holds_epoch()? };
    state.queued_to = db.update_queue(state.queued_to, sweep.epoch)?;

    let mut names = Vec::new();
    for queued in
        db.waiting_runs(MAX_RUNS)?.into_iter().take_while(|queued| period.after(queued.ended) <= now)
    {
        match db.attempt(|| sweep.run(queued))? {
            Ok((_, 0)) => {}
            Ok((name, events)) => {
                names.push(name);
                removed.events += events;
            }
            // A damaged run must not hold up those behind it, and it cannot be told whether it is held.
            Err(error) if error.kind == ErrorKind::Invalid => {
                tracing::error!(%error, "retention leaves a run as it is");
                db.save_queued_run(queued.run, None, sweep.epoch)?;
            }
            Err(error) => return Err(error),
        }
        if started.elapsed() > MAX_TIME {
            break;
        }
    }
    if !names.is_empty() {
        let mut body = Object::default();
        body.insert("runs", Json::of(&names)?);
        body.insert("reason", "retention");
        body.insert("period_seconds", Json::of(&period.seconds())?);
        record(db, keyring, "forget", body)?;
        state.removals += 1;
    }
    db.save_retention(&state)?;
    removed.runs.extend(names);
    Ok(removed)
}

impl Sweep<'_> {
    /// Deals with the next events of a run that is due. Returns its name, and how many events lost their salts.
    fn run(&mut self, queued: QueuedRun) -> Result<(String, u64)> {
        let run = self.db.run_by_id(queued.run)?;
        if run.state == RunState::Open || run.touched != queued.ended || queued.next_seq >= run.count {
            return Err(Error::damaged(format_args!(
                "retention's queue is wrong about the run {}",
                run.name
            )));
        }
        if self.coverage.of_run(self.db, &run)?.is_some() {
            self.db.save_queued_run(run.id, None, self.epoch)?;
            return Ok((run.name, 0));
        }
        let destroyed = self.events(&run, queued)?;
        Ok((run.name, destroyed))
    }

    fn events(&self, run: &Run, queued: QueuedRun) -> Result<u64> {
        let db = self.db;
        let mut kept_in = queued.kept_in;
        let mut destroyed = 0;
        // The events since the last one that is held.
        let mut free = queued.next_seq..queued.next_seq;
        for stored in db.events(run.id, free.start..run.count.min(free.start + MAX_EVENTS), MAX_BYTES)? {
            let after = stored.seq + 1;
            if stored.salts.is_some() && self.coverage.of_event(run.id, &stored)?.is_some() {
                db.destroy_salts_at(run.id, free)?;
                free = after..after;
                // The first epoch stays, so that a release between two sweeps brings the run back.
                if kept_in == 0 {
                    kept_in = self.epoch;
                }
            } else {
                destroyed += u64::from(stored.salts.is_some());
                free.end = after;
            }
        }
        let next_seq = Some(free.end).filter(|seq| *seq < run.count);
        db.destroy_salts_at(run.id, free)?;
        if next_seq.is_none() && kept_in == 0 {
            db.dequeue_run(run.id)?;
        } else {
            db.save_queued_run(run.id, next_seq, kept_in)?;
        }
        Ok(destroyed)
    }
}
