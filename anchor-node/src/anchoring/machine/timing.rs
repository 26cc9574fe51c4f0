//! When an anchor is due, and how long a stop has lasted.

use crate::{
    config::{chain::Policy, units::UnixMillis},
    store::anchoring::{State, Stop},
};

/// What waits for an anchor.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Backlog {
    /// Entries that no anchor covers yet.
    pub entries: u64,
    /// Events that no capsule covers yet.
    pub events: u64,
    /// When the oldest of those entries and events was logged.
    pub since: Option<UnixMillis>,
    /// The size that `peaklog anchor` last asked for.
    pub requested: u64,
}

impl State {
    /// Whether to anchor now.
    pub fn is_due(&self, backlog: &Backlog, policy: &Policy, now: UnixMillis) -> bool {
        let waiting = backlog.entries + backlog.events;
        // A revert is paid for, so the next try waits.
        let just_reverted = self.reverted_at.is_some_and(|at| !now.has_waited(at, policy.bump_after));
        let is_old_enough = backlog.since.is_none_or(|at| now.has_waited(at, policy.interval));
        let is_requested = backlog.requested > self.anchored;
        waiting > 0 && !just_reverted && (is_old_enough || waiting >= policy.max_waiting || is_requested)
    }

    /// Whether the RPC has given no finalized block for longer than a passing failure would explain.
    pub fn lacks_finality(&self, policy: &Policy) -> bool {
        self.no_finality.is_some_and(|since| self.tried_at.since(since) >= policy.bump_after)
    }

    /// Records how the step that began at `started` ended.
    pub fn conclude(&mut self, stop: Option<Stop>, started: UnixMillis) {
        if stop.as_ref().map(Stop::is_of_rpc) != self.stop.as_ref().map(Stop::is_of_rpc) {
            self.stopped_at = started;
        }
        self.stop = stop;
        self.tried_at = started;
    }
}
