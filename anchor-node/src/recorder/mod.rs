//! Records what agents do. Its calls are on [`Client`](crate::Client).
//!
//! - A *run* is one piece of an agent's work. It is open until it is sealed or abandoned.
//! - An *event* is one JSON object in a run. Its `seq` is its place there, and it holds the hash of the event
//!   before it.
//! - *Content* is an event's `input`, `output` and `private` values. Only a salted commitment to it is stored.
//! - A *manifest* is an event that lists what the run has read.
//! - A *capsule* is a signed entry in the log that holds the root over a run's events so far. It *covers*
//!   those events, so an anchor of the log dates them.
//! - A *series* is a run that is opened on first use, together with the runs that carry it on after it ends.
//!
//! ```text
//! JSON ─► Intake ─────────────► Target ─────────────► RunWriter ──────► capsule ─► log
//!         replaces content      finds the run, and    chains the events
//!         with commitments      checks who may write  and stores them
//!                               └──────── in one transaction ─────────────────────────┘
//! ```

pub(crate) mod access;
mod content;
pub(crate) mod end_user;
mod error;
mod event;
pub(crate) mod event_index;
mod files;
mod intake;
pub(crate) mod limits;
mod manifest;
mod provenance;
mod query;
mod record;
pub(crate) mod replayer;
pub(crate) mod review;
pub(crate) mod search;
mod target;
mod upkeep;
pub(crate) mod url;
pub(crate) mod writer;

pub(crate) use access::{Access, Sender};
use error::RecordError;
pub(crate) use event::NewEvent;
pub(crate) use intake::{HOLD_KIND, Intake, RELEASE_KIND, RETENTION_KIND};
pub use manifest::Reads;
pub use provenance::{
    Approver, ApproverKind, Beyond, CommitRecord, Explanation, Influence, InfluencedCommit, InfluencedRun,
    InfluencedWrite, Lease, Link, NotChecked, RelatedRun, Relation, Rewrite, Through,
};
pub use query::{RunDetail, RunSummary};
pub use record::{Batch, Ended, Fed, Recorded, Step};
pub(crate) use record::{NewRun, NewStep};
pub(crate) use target::Target;

pub use crate::store::runs::{Read, RepositoryId, RunFilter};
use crate::{
    Result,
    log::tokens::is_name,
    store::{Db, runs::Run},
};

/// Refuses text that cannot be a run's id.
pub(crate) fn check_run_id(id: &str) -> Result<&str> {
    if is_name(id) { Ok(id) } else { Err(RecordError::BadRunId.into()) }
}

/// The run with this id, or a refusal.
pub(crate) fn find_run(db: &Db, id: &str) -> Result<Run> {
    db.run(check_run_id(id)?)?.ok_or_else(|| RecordError::NoRun { run: id.into() }.into())
}
