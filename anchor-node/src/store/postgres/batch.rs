//! Running waiting jobs in one transaction. Writes share a commit, and brief reads share a snapshot.

use std::{
    collections::VecDeque,
    iter,
    sync::Arc,
    time::{Duration, Instant},
};

use super::{Database, Mode};
use crate::{
    Result,
    store::{queue::Queue, writer::Job},
};

const MAX_JOBS: usize = 512;
/// A transaction runs no more jobs after this long, so that other nodes get their turn.
const BATCH_TIME: Duration = Duration::from_millis(50);

/// Runs jobs until their sender is dropped.
pub(in crate::store) fn serve(database: &Arc<Database>, mode: Mode, jobs: &Queue) {
    let mut waiting = VecDeque::new();
    loop {
        if waiting.is_empty() {
            let Ok(first) = jobs.recv() else { return };
            waiting.push_back(first);
            // Only jobs from before the transaction are run in it, so a read sees all that was written before it.
            waiting.extend(iter::from_fn(|| jobs.try_recv().ok()).take(MAX_JOBS - 1));
        }
        let mut begun = 0;
        let outcome = transact(database, mode, waiting.make_contiguous(), &mut begun);
        let answered = if begun == 0 { waiting.len() } else { begun };
        for job in waiting.drain(..answered) {
            job.reply(outcome.clone());
        }
    }
}

/// Runs the first of `jobs`, and counts them in `begun`.
fn transact(
    database: &Arc<Database>,
    mode: Mode,
    jobs: &mut [Box<dyn Job>],
    begun: &mut usize,
) -> Result<()> {
    let needs: Vec<_> = jobs.iter().filter_map(|job| job.need()).collect();
    let db = database.begin_with(|| {
        // A write is preceded by the look-up of its token, so brief reads use the writers' connections.
        let session = database.session_in_share(mode, false)?.caching();
        session.look_ahead(&needs)?;
        Ok(session)
    })?;
    let started = Instant::now();
    for job in jobs {
        *begun += 1;
        // A job that fails keeps its own error.
        let _ = db.attempt(|| job.run(&db))?;
        if started.elapsed() >= BATCH_TIME {
            break;
        }
    }
    if mode == Mode::Write { db.commit() } else { Ok(()) }
}
