//! A seeded simulation of keepers who cheat, against the prover's audit.
//!
//! ```text
//! History ─► Handover ─► cheats ─► Registry::audit ─► a verdict on each period
//!    └─────► what the auditor is owed ─────────────────► compared
//! ```
//!
//! What is owed comes from what really happened, and never from the prover. `direct` has the tests of a log
//! that anchors for itself, and `through_a_hub` those of a member and its hub.

mod cheats;
mod direct;
mod history;
mod hub;
mod hub_cheats;
mod log;
mod registry;
mod through_a_hub;

use fastrand::Rng;
use history::History;
use peaklog_prover::{
    Hash,
    verify::{Audit, Facts, Period, Time, Trust},
};

/// Signing a history costs far more than judging a period of it, so each is asked about many.
const PERIODS: usize = 9;

/// The number of histories in each test. `PEAKLOG_HISTORIES` asks for a longer search.
fn histories() -> u64 {
    std::env::var("PEAKLOG_HISTORIES").map_or(200, |count| count.parse().unwrap())
}

fn pinned(log_id: Hash) -> Trust {
    let mut trust = Trust::default();
    trust.log_ids.push(log_id);
    trust
}

/// All time, and some random periods.
fn periods(history: &History, random: &mut Rng) -> Vec<Period> {
    let random_ones = (0..PERIODS).map(|_| history.random_period(random));
    random_ones.chain([Period::default()]).collect()
}

/// The runs whose files the audit would ask for.
fn demanded_runs(audit: &Audit, facts: &Facts, period: Period) -> Vec<String> {
    let mut audit = audit.clone();
    audit.want_run_files();
    audit.conclude(Time::Chains(facts), period).missing_runs
}
