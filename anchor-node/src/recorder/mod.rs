//! The flight recorder. Its calls are on [`Client`](crate::Client).
//!
//! ```text
//! JSON ─► NewEvent ──────────► RunWriter ─────────► capsule ─► log
//!         content committed,   chained and stored,
//!         canonicalised        inside the commit
//! ```

pub(crate) mod access;
mod event;
mod files;
pub(crate) mod limits;
pub(crate) mod manifest;
pub(crate) mod marks;
mod provenance;
mod query;
mod record;
mod target;
mod upkeep;
pub(crate) mod url;
pub(crate) mod writer;

pub(crate) use access::{Access, Sender};
pub(crate) use event::{Intake, NewEvent};
pub use manifest::{Read, Reads};
pub use provenance::{
    Approver, ApproverKind, Beyond, CommitRecord, Explanation, Influence, InfluencedCommit, InfluencedRun,
    InfluencedWrite, Lease, Link, NotChecked, RelatedRun, Relation, Rewrite, Through,
};
pub use query::{RunDetail, RunFilter, RunSummary};
pub use record::{Batch, Ended, Fed, Recorded, Step};
pub(crate) use record::{NewRun, NewStep};
pub(crate) use target::Target;

use crate::{
    Error, ErrorKind, Result,
    log::tokens::{NAME_RULE, is_name},
    store::{Db, runs::Run},
};

/// Refuses text that cannot be a run's id.
pub(crate) fn check_run_id(id: &str) -> Result<&str> {
    if is_name(id) {
        Ok(id)
    } else {
        Err(ErrorKind::Usage.error("bad_run_id", format!("a run's id {NAME_RULE}")))
    }
}

/// The run with this id, or a refusal.
pub(crate) fn find_run(db: &Db, id: &str) -> Result<Run> {
    db.run(check_run_id(id)?)?.ok_or_else(|| {
        ErrorKind::NotFound
            .error("no_run", format!("there is no run {id}"))
            .hint("peaklog run list, or peaklog run open")
    })
}

fn bad_event(why: impl Into<String>) -> Error {
    ErrorKind::Usage.error("bad_event", why)
}
