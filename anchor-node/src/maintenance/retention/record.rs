//! The events that record holds, releases, periods and removals. They go to the day's run.

use peaklog_prover::json::Object;

use crate::{
    Result,
    log::{keyring::Keyring, tokens::LOCAL},
    recorder::{Intake, NewStep, Target, find_run},
    store::{Db, TreeId},
};

/// The member of a hold's `private` that names its party.
pub(in crate::maintenance) const PARTY: &str = "party";

/// Where an event was stored.
pub(super) struct Place {
    pub run: TreeId,
    pub run_name: String,
    pub seq: u64,
}

/// Records one event in the caller's write.
pub(super) fn record(db: &Db, keyring: &Keyring, kind: &str, body: Object) -> Result<Place> {
    let event = Intake::new(LOCAL)?.of_kind(kind, body)?;
    let (today, seal) = Target::today(db)?;
    let recorded = today.write(db, keyring, [NewStep::Event(event), seal])?;
    Ok(Place { run: find_run(db, &recorded.run)?.id, run_name: recorded.run, seq: recorded.seqs[0] })
}
