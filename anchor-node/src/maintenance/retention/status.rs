//! What `status` says of retention and holds.

use jiff::{SignedDuration, Timestamp};

use super::{Coverage, RetentionPeriod};
use crate::{
    ErrorKind, Log, Result,
    anchoring::{Alarm, NextDue, RetentionStatus, Status},
    store::{Db, RetentionRow},
};

/// How many of the runs that ended first are looked at, to find one that has salts and is not held.
const RUNS_TO_LOOK_AT: u64 = 200;
/// Work that is later than this is taken as a sign that nothing does it.
const OVERDUE: SignedDuration = SignedDuration::from_hours(2);

impl Log {
    /// The status of anchoring, together with that of retention.
    pub(crate) async fn status_with_retention(&self) -> Result<Status> {
        let mut status = self.status().await?;
        let (retention, warnings) = self.store.read(read).await?;
        status.retention = retention;
        status.warnings.extend(warnings);
        Ok(status)
    }
}

fn seconds(time: Timestamp) -> u64 {
    time.as_second().try_into().unwrap_or(0)
}

fn read(db: &Db) -> Result<(Option<RetentionStatus>, Vec<Alarm>)> {
    let state = db.retention()?;
    let holds = db.holds_in_force()?.len() as u64;
    let is_unwiped = state.wiped < state.removals && !db.is_shared();
    if state.period.is_none() && holds == 0 && !is_unwiped {
        return Ok((None, Vec::new()));
    }
    let now = db.now();
    let epoch = db.holds_epoch()?;
    let period = state.period.map(RetentionPeriod);
    let status = RetentionStatus {
        period_seconds: period.map(RetentionPeriod::seconds),
        paused: state.is_paused,
        holds,
        kept_runs: if period.is_some() { db.kept_runs(epoch)? } else { 0 },
        next: period.map(|period| next_due(db, &state, period, epoch)).transpose()?.flatten(),
        wipe_at: is_unwiped.then(|| seconds(state.wipe_at.max(now))),
    };
    let mut warnings = Vec::new();
    if let Some(period) = period.filter(|_| state.is_paused) {
        warnings.push(Alarm::new(
            "retention_paused",
            "retention is paused, since this log was restored from a backup, which lacks any later hold",
            format!("place those holds again, and then: peaklog retention set {period}"),
        ));
    } else if status
        .next
        .as_ref()
        .is_some_and(|next| next.at + OVERDUE.as_secs().unsigned_abs() < seconds(now))
    {
        warnings.push(Alarm::new(
            "retention_overdue",
            "some salts should have been destroyed hours ago",
            "read the node's log, or without a node: peaklog retention apply",
        ));
    }
    Ok((Some(status), warnings))
}

fn next_due(db: &Db, state: &RetentionRow, period: RetentionPeriod, epoch: u64) -> Result<Option<NextDue>> {
    let candidates = db.runs_to_fall_due(state.queued_to, epoch, RUNS_TO_LOOK_AT)?;
    let mut coverage = Coverage::read(db)?;
    for (id, _) in candidates.iter().filter(|(_, has_salts)| *has_salts) {
        let run = db.run_by_id(*id)?;
        match coverage.of_run(db, &run) {
            Ok(None) => {
                return Ok(Some(NextDue { at: seconds(period.after(run.touched)), run: Some(run.name) }));
            }
            Ok(Some(_)) => {}
            // A sweep leaves a damaged run as it is, and `check` names it.
            Err(error) if error.kind == ErrorKind::Invalid => {}
            Err(error) => return Err(error),
        }
    }
    let Some((last, _)) = candidates.get(RUNS_TO_LOOK_AT as usize - 1) else { return Ok(None) };
    Ok(Some(NextDue { at: seconds(period.after(db.run_by_id(*last)?.touched)), run: None }))
}
