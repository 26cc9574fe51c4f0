//! Reads a run's latest events, to relate new spans and records to those that came in earlier requests.

use std::ops::ControlFlow;

use crate::{
    Result,
    store::{
        Db,
        runs::{Run, StoredEvent},
    },
};

/// How many events are read at most, and about how many bytes. This happens inside the writer.
const MAX_EVENTS: u64 = 1024;
const MAX_BYTES: usize = 4 << 20;
const EVENTS_IN_PAGE: u64 = 32;

/// Calls `visit` with pages of the run's events, from the latest page back, until it stops or a limit is
/// reached. Returns whether `visit` stopped.
pub(super) fn visit_recent_events(
    db: &Db,
    run: &Run,
    mut visit: impl FnMut(&[StoredEvent]) -> Result<ControlFlow<()>>,
) -> Result<bool> {
    let mut bytes = 0;
    let mut end = run.count;
    while end > run.count.saturating_sub(MAX_EVENTS) && bytes < MAX_BYTES {
        let start = end.saturating_sub(EVENTS_IN_PAGE);
        let page = db.events(run.id, start..end, usize::MAX)?;
        if visit(&page)?.is_break() {
            return Ok(true);
        }
        bytes += page.iter().map(|stored| stored.text.len()).sum::<usize>();
        end = start;
    }
    Ok(false)
}
