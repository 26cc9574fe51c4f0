//! Writing the archive at intervals, while a node runs. It shares only the store with requests.

use std::{convert::Infallible, time::Duration};

use futures_util::FutureExt;
use tokio::time;

use super::{Archive, ArchiveSettings, Archived};
use crate::{Log, Result, Settings, store::Db};

/// The longest wait after a failure.
const RETRY: Duration = Duration::from_secs(30);
/// How long the last write may hold up a shutdown.
const LAST_WRITE: Duration = Duration::from_secs(10);

/// Writes the archive, if one is set, until `stop`, and once more then.
pub(crate) async fn keep_archiving(log: &Log, settings: &Settings, stop: impl Future<Output = ()>) {
    let Some(settings) = &settings.archive else {
        record(log, None).await;
        return stop.await;
    };
    let mut archive = match Archive::of(settings, log.dir()) {
        Ok(archive) => archive,
        Err(error) => {
            tracing::error!(code = %error.code, hint = error.hint, "cannot archive: {error}");
            record(log, Some(error.message)).await;
            return stop.await;
        }
    };
    let mut is_writer = false;
    tokio::select! {
        never = write_in_turn(&mut archive, log, settings, &mut is_writer) => match never {},
        () = stop => {}
    }
    if !is_writer {
        return;
    }
    if !matches!(time::timeout(LAST_WRITE, archive.write_and_record(log)).await, Ok(Ok(_))) {
        tracing::warn!("the archive may lack the newest entries; peaklog archive write adds them");
    }
}

/// Writes the archive once, for a log that has no node of its own. Returns whether that worked.
pub(crate) async fn archive_once(log: &Log, settings: &ArchiveSettings) -> bool {
    let outcome = async { Archive::of(settings, log.dir())?.write(log).await }.await;
    if let Err(error) = &outcome {
        tracing::error!(code = %error.code, hint = error.hint, "cannot archive: {error}");
    }
    record(log, outcome.as_ref().err().map(|error| error.message.clone())).await;
    outcome.is_ok()
}

/// Writes whenever no other node does. Writers may race, so the lock only keeps them from doing the work twice.
async fn write_in_turn(
    archive: &mut Archive,
    log: &Log,
    settings: &ArchiveSettings,
    is_writer: &mut bool,
) -> Infallible {
    let mut last_error = None;
    loop {
        let Err(error) = async {
            let lock = log.lock("archive").await?;
            *is_writer = true;
            // Another node may have written meanwhile.
            archive.latest = None;
            lock.during(keep_writing(archive, log, settings).map(Ok)).await
        }
        .await;
        *is_writer = false;
        log.pause_after(error, &mut last_error).await;
    }
}

async fn keep_writing(archive: &mut Archive, log: &Log, settings: &ArchiveSettings) -> Infallible {
    if archive.is_unlocked_bucket().await {
        tracing::warn!("{archive} does not lock new objects; set lock_days, or a default retention");
    }
    loop {
        let mut pause = settings.interval;
        match archive.write_and_record(log).await {
            Ok(Archived { segments: 0, .. }) => {}
            Ok(Archived { size, anchors, runs, .. }) => tracing::info!(size, anchors, runs, "archived"),
            Err(error) => {
                tracing::error!(code = %error.code, hint = error.hint, "cannot archive: {error}");
                pause = pause.min(RETRY);
            }
        }
        time::sleep(pause).await;
    }
}

impl Archive {
    /// As [`Archive::write`], for the archive in the log's own settings: `status` shows a failure.
    pub async fn write_and_record(&mut self, log: &Log) -> Result<Archived> {
        let outcome = self.write(log).await;
        record(log, outcome.as_ref().err().map(|error| error.message.clone())).await;
        outcome
    }
}

/// Stores why archiving fails, or that it does not, for `status`. If the store cannot take this note, every
/// other write reports that.
async fn record(log: &Log, trouble: Option<String>) {
    if trouble.is_some() || log.store.read(Db::archive_trouble).await != Ok(None) {
        let _ = log.store.write(move |db| db.set_archive_trouble(trouble.as_deref())).await;
    }
}
