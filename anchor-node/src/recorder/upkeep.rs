//! The recorder's background work: ending runs that are due or idle, and logging capsules for those that grew.

use std::{convert::Infallible, time::Duration};

use jiff::Timestamp;
use peaklog_prover::RunState;

use super::writer::RunWriter;
use crate::{ErrorKind, Log, Result, RunSettings, Settings, store::runs::Run};

/// How many runs one pass reads.
const PAGE: u64 = 512;
/// How often a node looks for runs that are due.
const TICK: Duration = Duration::from_millis(500);
const PAUSE_AFTER_ERROR: Duration = Duration::from_secs(10);

impl Log {
    /// Ends the runs that are due, and logs an `open` capsule for each other that has grown, so that the
    /// next anchor dates its events.
    pub(crate) async fn before_anchor(&self) -> Result<()> {
        if self.behind().await?.is_some() {
            return Ok(());
        }
        self.end_due_runs(&Settings::load(self.dir())?.runs).await?;
        let mut after = None;
        loop {
            let grown = self.store.read(move |db| db.runs_grown(after, PAGE)).await?;
            let Some(last) = grown.last() else { return Ok(()) };
            after = Some(last.id);
            self.update_open_runs(grown, |writer| writer.cover()).await?;
        }
    }

    /// Ends runs as they fall due, for as long as the node serves.
    pub(crate) async fn keep_ending_runs(&self, settings: &RunSettings) -> Infallible {
        loop {
            tokio::time::sleep(TICK).await;
            if let Ok(Some(_)) = self.behind().await {
                continue;
            }
            if let Err(error) = self.end_due_runs(settings).await {
                tracing::error!(%error, "cannot end the runs that are due");
                tokio::time::sleep(PAUSE_AFTER_ERROR).await;
            }
        }
    }

    /// When the next of the open runs falls due, if nothing more is written to it.
    pub(crate) async fn next_run_due(&self, settings: &RunSettings) -> Result<Option<Timestamp>> {
        let (seal_at, touched) = self.store.read(|db| db.earliest_run_times()).await?;
        let idle_since =
            touched.map(|touched| self.serving_since.get().map_or(touched, |up| touched.max(*up)));
        let abandon_at = idle_since.and_then(|since| since.checked_add(settings.abandon_after).ok());
        Ok(seal_at.into_iter().chain(abandon_at).min())
    }

    /// Seals the runs whose time has come, and abandons those that have been idle too long.
    pub(crate) async fn end_due_runs(&self, settings: &RunSettings) -> Result<()> {
        let now = self.now().await?;
        let abandon_after = settings.abandon_after;
        // While the node was down nobody could write, so that time is not held against a run.
        let idle = now
            .checked_sub(abandon_after)
            .ok()
            .filter(|idle| self.serving_since.get().is_none_or(|up| up <= idle));
        loop {
            let due = self.store.read(move |db| db.runs_due(now, idle, PAGE)).await?;
            let count = due.len() as u64;
            let end = move |writer: &mut RunWriter| match writer.run.seal_at {
                Some(time) if time <= now => writer.end(RunState::Sealed, None),
                None if idle.is_some_and(|idle| writer.run.touched < idle) => {
                    writer.end(RunState::Abandoned, Some(format!("idle for more than {abandon_after:#}")))
                }
                _ => Ok(()),
            };
            let damaged = self.update_open_runs(due, end).await?;
            // A damaged run stays due, so another pass would find it again, without end.
            if damaged > 0 || count < PAGE {
                return Ok(());
            }
        }
    }

    /// Does `work` on each of `runs` that is still open, each as its own write, so that one damaged run
    /// holds back neither the others nor the anchor. Returns how many were damaged.
    async fn update_open_runs(
        &self,
        runs: Vec<Run>,
        work: impl Fn(&mut RunWriter) -> Result<()> + Copy + Send + 'static,
    ) -> Result<usize> {
        let writes = runs.iter().map(|&Run { id, .. }| {
            let keyring = self.keyring.clone();
            self.store.write(move |db| {
                let mut writer = RunWriter::resume(db, &keyring, db.run_by_id(id)?)?;
                if writer.run.state == RunState::Open {
                    work(&mut writer)?;
                }
                writer.save().map(|_| ())
            })
        });
        let mut damaged = 0;
        for outcome in futures_util::future::join_all(writes).await {
            match outcome {
                Err(error) if error.kind == ErrorKind::Invalid => {
                    tracing::error!(%error, "a run is left as it is");
                    damaged += 1;
                }
                outcome => outcome?,
            }
        }
        Ok(damaged)
    }
}
