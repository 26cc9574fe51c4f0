//! The work of a tenant's round, and when the next is needed.

use std::time::Duration;

use tokio::time::Instant;

use crate::{Log, Result, Settings, store::Db};

/// Even a tenant with nothing to do has a round this often, in case a change to its files went unseen.
const LONGEST_PAUSE: Duration = Duration::from_secs(3_600);
/// A run that stays due because it is damaged must not keep its log open.
const SHORTEST_PAUSE: Duration = Duration::from_secs(1);

/// A value that changes when a log records anything.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Activity {
    entries: u64,
    waiting_events: u64,
}

impl Activity {
    pub fn of(db: &Db) -> Result<Self> {
        let (waiting_events, _) = db.events_waiting()?;
        Ok(Self { entries: db.size()?, waiting_events })
    }
}

/// What may have changed for a tenant, other than by its requests.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Changes {
    /// The hub's anchors.
    pub at_hub: bool,
    /// Its store or its settings.
    pub in_folder: bool,
}

/// When each part of a tenant's work is next due. A part with no time waits for the log to change.
#[derive(Clone, Default)]
pub(super) struct Schedule {
    /// The log as the last round found it.
    activity: Option<Activity>,
    end_runs_at: Option<Instant>,
    anchor_at: Option<Instant>,
    /// The earliest time for a new head, so that a busy tenant does not fill the hub's log.
    next_head_at: Option<Instant>,
    archive_at: Option<Instant>,
    retain_at: Option<Instant>,
    /// A round scans the open runs, so a log that has very many rests until this time.
    rests_until: Option<Instant>,
}

impl Schedule {
    /// Does the parts that are due.
    pub async fn work(&mut self, hub: &Log, log: &Log, changes: Changes) -> Result<()> {
        let settings = log.settings()?;
        // A run that cannot be ended must not keep the others from their anchor.
        let ended = self.end_runs(log, &settings).await;
        let retained = self.retain(log).await;

        let (activity, rest) =
            log.store.read(|db| Ok((Some(Activity::of(db)?), db.pause_between_scans()?))).await?;
        self.rests_until = Some(Instant::now() + rest);
        let has_changed = changes.in_folder || activity != self.activity;
        self.activity = activity;
        let now = Instant::now();
        if has_changed {
            self.anchor_at = Some(self.next_head_at.unwrap_or(now));
        }
        if changes.at_hub || self.anchor_at.is_some_and(|planned| planned <= now) {
            // If the step fails, it stays planned.
            self.anchor_at = Some(now + SHORTEST_PAUSE);
            let stepped = hub.anchor_tenant(log).await?;
            let after_pause = Instant::now() + stepped.pause;
            self.anchor_at = (!stepped.is_settled).then_some(after_pause);
            if stepped.has_sent {
                self.next_head_at = Some(after_pause);
            }
            if let Some(archive) = &settings.archive {
                self.archive_at.get_or_insert(now + archive.interval);
            }
        }
        if self.archive_at.take_if(|planned| *planned <= now).is_some() {
            self.archive_at = archive(log, &settings).await.map(|pause| Instant::now() + pause);
        }
        ended.and(retained)
    }

    async fn retain(&mut self, log: &Log) -> Result<()> {
        self.retain_at = None;
        let pause = log.retention_round().await?;
        self.retain_at = pause.map(|pause| Instant::now() + pause.min(LONGEST_PAUSE));
        Ok(())
    }

    async fn end_runs(&mut self, log: &Log, settings: &Settings) -> Result<()> {
        self.end_runs_at = None;
        if log.behind().await?.is_some() {
            return Ok(());
        }
        log.end_due_runs(&settings.runs).await?;
        let now = log.now().await?;
        self.end_runs_at = log.next_run_due(&settings.runs).await?.map(|due| {
            let pause = Duration::try_from(due.duration_since(now)).unwrap_or_default();
            Instant::now() + pause.clamp(SHORTEST_PAUSE, LONGEST_PAUSE)
        });
        Ok(())
    }

    pub fn activity(&self) -> Option<Activity> {
        self.activity
    }

    /// Whether something of the log still lacks its anchor.
    pub fn is_waiting(&self) -> bool {
        self.anchor_at.is_some()
    }

    /// Whether it is too soon after the last round for another.
    pub fn is_resting(&self) -> bool {
        self.rests_until.is_some_and(|until| Instant::now() < until)
    }

    /// When the next round is needed, if nothing changes.
    pub fn next(&self) -> Instant {
        let planned = [self.end_runs_at, self.anchor_at, self.archive_at, self.retain_at];
        planned.into_iter().flatten().fold(Instant::now() + LONGEST_PAUSE, Instant::min)
    }
}

/// Writes the tenant's archive. If that fails, which its status then shows, returns when to try again.
#[cfg(feature = "archive")]
async fn archive(log: &Log, settings: &Settings) -> Option<Duration> {
    let settings = settings.archive.as_ref()?;
    let is_written = crate::archive::archive_once(log, settings).await;
    (!is_written).then_some(settings.interval)
}

#[cfg(not(feature = "archive"))]
async fn archive(_: &Log, _: &Settings) -> Option<Duration> {
    tracing::error!("the settings name an archive, and this program was built without the feature `archive`");
    None
}
