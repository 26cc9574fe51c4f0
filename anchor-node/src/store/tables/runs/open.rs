//! Pacing the polls that read every open run.
//!
//! No index finds the runs that are due or have grown, since every event would have to write it. So those polls
//! scan the open runs, and come less often the more of them there are. Their share of a core then stays the same.

use std::time::Duration;

use crate::{Result, store::Db};

/// About a hundred times what it takes to read one run.
const PAUSE_PER_RUN: Duration = Duration::from_micros(50);
const LONGEST_PAUSE: Duration = Duration::from_secs(30);

impl Db {
    /// The shortest time that a poll should leave between two scans of the open runs.
    pub fn pause_between_scans(&self) -> Result<Duration> {
        let open = self.number("SELECT count(*) FROM runs WHERE state = 'open'", [])?;
        Ok((PAUSE_PER_RUN * u32::try_from(open).unwrap_or(u32::MAX)).min(LONGEST_PAUSE))
    }
}
