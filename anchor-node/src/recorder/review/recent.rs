//! Making a run's outline, and keeping those of the long runs that were asked about last.
//!
//! A reviewer asks many questions about one run. Events never change, so a kept outline only has to take in
//! the new ones. Its last leaf stands for all the events before it, and shows whether it is still this run's.

use std::{
    collections::VecDeque,
    sync::{Arc, Mutex, PoisonError},
};

use peaklog_prover::Hash;
use tokio::sync::{Mutex as AsyncMutex, OwnedMutexGuard};

use super::outline::Outline;
use crate::{
    Error, Log, Result,
    recorder::find_run,
    store::{Db, runs::Run},
};

/// How many outlines the process keeps, for all its logs together.
const KEPT_OUTLINES: usize = 4;
/// A shorter run is quickly read again, and should not push out a long one.
const MIN_KEPT_EVENTS: u64 = 1000;

type SharedOutline = Arc<AsyncMutex<Outline>>;

/// The kept outline of a run of the log with this origin, or else an empty one, which is kept from now on.
fn kept_outline(origin: Hash, run: &str) -> SharedOutline {
    static KEPT: Mutex<VecDeque<(Hash, String, SharedOutline)>> = Mutex::new(VecDeque::new());
    let mut kept = KEPT.lock().unwrap_or_else(PoisonError::into_inner);
    let position = kept.iter().position(|(log, name, _)| *log == origin && name == run);
    let entry = position.and_then(|position| kept.remove(position));
    let entry = entry.unwrap_or_else(|| (origin, run.into(), SharedOutline::default()));
    let outline = entry.2.clone();
    kept.push_front(entry);
    kept.truncate(KEPT_OUTLINES);
    outline
}

impl Log {
    /// Divides some intents of a run into those that stand denied and the others.
    pub(in crate::recorder) async fn split_off_denied(
        &self,
        run: String,
        intents: Vec<u64>,
    ) -> Result<(Vec<u64>, Vec<u64>)> {
        let (_, outline) = self.outline(run).await?;
        let is_denied =
            |seq: &u64| outline.answers.get(&(*seq as usize)).is_some_and(|answers| answers.denial.is_some());
        Ok(intents.into_iter().partition(is_denied))
    }

    /// A run, and its outline up to at least the events that it had when this was called.
    pub(super) async fn outline(&self, id: String) -> Result<(Run, OwnedMutexGuard<Outline>)> {
        let run = self.store.read(move |db| find_run(db, &id)).await?;
        let is_long = run.count >= MIN_KEPT_EVENTS;
        let shared = if is_long { kept_outline(self.origin(), &run.name) } else { SharedOutline::default() };
        let mut outline = shared.lock_owned().await;

        if let Some(head) = outline.head() {
            let tree = run.id;
            let last = outline.rows.len() as u64 - 1;
            let has_head = move |db: &Db| Ok(db.event(tree, last)?.leaf == head);
            // If the store fails here, it fails again below, with the better message.
            if !self.store.read(has_head).await.unwrap_or(false) {
                *outline = Outline::default();
            }
        }
        while (outline.rows.len() as u64) < run.count {
            let from = outline.rows.len() as u64;
            let page = self.events(run.name.clone(), from).await?;
            if page.first().is_none_or(|first| outline.head().is_some_and(|head| first.prev() != head)) {
                let name = &run.name;
                return Err(Error::damaged(format_args!(
                    "event {from} of {name} does not follow the one before"
                )));
            }
            page.iter().for_each(|event| outline.push(event));
        }
        Ok((run, outline))
    }
}
