//! The recorder's background work: ending runs that are due or idle, and logging capsules for those that grew.

use std::{convert::Infallible, sync::Arc, time::Duration};

use jiff::Timestamp;
use peaklog_prover::RunState;

use super::writer::RunWriter;
use crate::{
    Error, ErrorKind, Log, Result, RunSettings, Settings,
    log::keyring::Keyring,
    store::{Db, JobSize, runs::Run},
};

/// How many runs one pass reads.
const PAGE: u64 = 512;
/// How often a node looks for runs that are due, unless very many are open.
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
            // A store that cannot be read is reported below.
            let pause = self.store.read(Db::pause_between_scans).await.unwrap_or_default();
            tokio::time::sleep(pause.max(TICK)).await;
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
        let mut after = None;
        loop {
            let due = self.store.read(move |db| db.runs_due(now, idle, after, PAGE)).await?;
            after = due.last().map(|run| run.id);
            let count = due.len() as u64;
            let end = move |writer: &mut RunWriter| match writer.run.seal_at {
                Some(time) if time <= now => writer.end(RunState::Sealed, None),
                None if idle.is_some_and(|idle| writer.run.touched < idle) => {
                    writer.end(RunState::Abandoned, Some(format!("idle for more than {abandon_after:#}")))
                }
                _ => Ok(()),
            };
            self.update_open_runs(due, end).await?;
            if count < PAGE {
                return Ok(());
            }
        }
    }

    /// Does `work` on each of `runs` that is still open. One damaged run holds back neither the others nor the
    /// anchor.
    async fn update_open_runs(
        &self,
        runs: Vec<Run>,
        work: impl Fn(&mut RunWriter) -> Result<()> + Send + 'static,
    ) -> Result<()> {
        let update = RunUpdate { keyring: self.keyring.clone(), work, failure: None };
        let update = self.store.write_in_slices(JobSize::Bulk, runs, update, RunUpdate::apply).await?;
        update.failure.map_or(Ok(()), Err)
    }
}

/// The same work on many runs.
struct RunUpdate<W> {
    keyring: Arc<Keyring>,
    work: W,
    /// The first error that is not about a damaged run.
    failure: Option<Error>,
}

impl<W: Fn(&mut RunWriter) -> Result<()>> RunUpdate<W> {
    fn apply(db: &Db, update: &mut Self, run: Run) -> Result<()> {
        let outcome = db.attempt(|| {
            // The run may have changed since it was listed.
            let mut writer = RunWriter::resume(db, &update.keyring, db.run_by_id(run.id)?)?;
            if writer.run.state == RunState::Open {
                (update.work)(&mut writer)?;
            }
            writer.save().map(|_| ())
        })?;
        match outcome {
            Err(error) if error.kind == ErrorKind::Invalid => {
                tracing::error!(%error, "a run is left as it is");
            }
            Err(error) => _ = update.failure.get_or_insert(error),
            Ok(()) => {}
        }
        Ok(())
    }
}
