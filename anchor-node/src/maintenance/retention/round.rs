//! When to sweep and when to wipe.

use std::{
    collections::BTreeSet,
    convert::Infallible,
    time::{Duration, Instant},
};

use jiff::{SignedDuration, Timestamp};
use serde::Serialize;

use super::{RetentionPeriod, expect_runs, sweep::sweep};
use crate::{Log, Result, store::Db, sys::blocking};

/// How often a node looks for work. With retention off, a look reads one row.
const TICK: Duration = Duration::from_secs(1);
const PAUSE_AFTER_ERROR: Duration = Duration::from_secs(10);
/// A round ends after this many sweeps, so that a tenant's other work gets its turn.
const SWEEPS_PER_ROUND: usize = 50;
/// A node lets a run be overdue by a hundredth of the period, up to this, so that many runs share a sweep.
const MAX_SLACK: SignedDuration = SignedDuration::from_mins(1);

/// The pause after a wipe, so that many sweeps share the next.
const WIPE_PAUSE: SignedDuration = SignedDuration::from_mins(1);
/// A wipe that was cut short is tried again after this long.
const WIPE_RETRY: SignedDuration = SignedDuration::from_hours(1);

/// What retention destroyed.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Removed {
    /// The runs that lost salts.
    pub runs: BTreeSet<String>,
    /// How many of their events lost them.
    pub events: u64,
}

/// When there is next something to do, by the store's clock.
struct Work {
    now: Timestamp,
    sweep_at: Option<Timestamp>,
    wipe_at: Option<Timestamp>,
}

impl Work {
    fn read(db: &Db, max_slack: SignedDuration) -> Result<Self> {
        let state = db.retention()?;
        let now = db.now();
        let wipe_at = (state.wiped < state.removals).then_some(state.wipe_at);
        let mut sweep_at = None;
        // A log that is behind its chain may have lost holds, and could not record a removal anyway.
        if let Some(period) = RetentionPeriod::in_force(&state)
            && db.behind()?.is_none()
        {
            if db.is_queue_behind(state.queued_to, db.holds_epoch()?)? {
                sweep_at = Some(now);
            } else if let Some(first) = db.waiting_runs(1)?.pop() {
                sweep_at = period.after(first.ended).checked_add(max_slack.min(period.0 / 100)).ok();
            }
        }
        Ok(Self { now, sweep_at, wipe_at })
    }

    fn is_due(&self, time: Option<Timestamp>) -> bool {
        time.is_some_and(|time| time <= self.now)
    }

    fn pause(&self) -> Option<Duration> {
        let next = self.sweep_at.into_iter().chain(self.wipe_at).min()?;
        Some(next.duration_since(self.now).try_into().unwrap_or_default())
    }
}

impl Log {
    /// Destroys all that is due and wipes it from the files now, as a node does by itself over time.
    #[doc(hidden)]
    pub async fn apply_retention(&self) -> Result<Removed> {
        let expect_able = |db: &Db| {
            expect_runs(db)?;
            db.behind()?.map_or(Ok(()), |behind| Err(behind.into()))
        };
        self.store.read(expect_able).await?;
        let mut removed = Removed::default();
        loop {
            let work = self.store.read(|db| Work::read(db, SignedDuration::ZERO)).await?;
            if !work.is_due(work.sweep_at) {
                break;
            }
            let swept = self.sweep().await?;
            removed.runs.extend(swept.runs);
            removed.events += swept.events;
        }
        self.wipe(false).await.map_err(|error| {
            error.within("destroyed, but not yet wiped from the files").hint("run the same command again")
        })?;
        Ok(removed)
    }

    /// Applies retention for as long as the node serves.
    pub(crate) async fn keep_retaining(&self) -> Infallible {
        loop {
            // A round looks among the open runs for those that have ended.
            let tick = self.store.read(Db::pause_between_scans).await.unwrap_or_default().max(TICK);
            let pause = match self.retention_round().await {
                Ok(more_in) => more_in.unwrap_or(tick).min(tick),
                Err(error) => {
                    tracing::error!(%error, "cannot apply retention");
                    PAUSE_AFTER_ERROR
                }
            };
            tokio::time::sleep(pause).await;
        }
    }

    /// Does a share of what is due. Returns how soon there is more, if the log does not change.
    pub(crate) async fn retention_round(&self) -> Result<Option<Duration>> {
        if !self.store.is_writable() {
            return Ok(None);
        }
        for _ in 0..SWEEPS_PER_ROUND {
            let work = self.store.read(|db| Work::read(db, MAX_SLACK)).await?;
            if work.is_due(work.sweep_at) {
                let Removed { runs, events } = self.sweep().await?;
                if events > 0 {
                    tracing::info!(runs = runs.len(), events, "retention destroyed salts");
                }
            } else if work.is_due(work.wipe_at) {
                self.wipe(true).await?;
            } else {
                return Ok(work.pause());
            }
        }
        Ok(Some(Duration::ZERO))
    }

    /// Sweeps once, and then leaves the store to other writers for as long as that took.
    async fn sweep(&self) -> Result<Removed> {
        let keyring = self.keyring.clone();
        let timed_sweep = move |db: &Db| {
            let started = Instant::now();
            Ok((sweep(db, &keyring)?, started.elapsed()))
        };
        let (removed, took) = self.store.write(timed_sweep).await?;
        tokio::time::sleep(took).await;
        Ok(removed)
    }

    /// Wipes the files if anything was destroyed since the last time.
    async fn wipe(&self, only_if_due: bool) -> Result<()> {
        // Putting off the next wipe first keeps other nodes from starting the same one.
        let claim = move |db: &Db| {
            let mut state = db.retention()?;
            let now = db.now();
            if state.wiped >= state.removals || (only_if_due && now < state.wipe_at) {
                return Ok(None);
            }
            state.wipe_at = now.checked_add(WIPE_RETRY).unwrap_or(now);
            db.save_retention(&state)?;
            Ok(Some(state.removals))
        };
        let Some(removals) = self.store.write(claim).await? else { return Ok(()) };
        let store = self.store.clone();
        blocking(move || store.wipe_salts()).await?;
        let note_wiped = move |db: &Db| {
            let mut state = db.retention()?;
            state.wiped = state.wiped.max(removals);
            state.wipe_at = db.now().checked_add(WIPE_PAUSE).unwrap_or(state.wipe_at);
            db.save_retention(&state)
        };
        self.store.write(note_wiped).await
    }
}
