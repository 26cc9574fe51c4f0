//! What stood behind a commit, and what followed a read.
//!
//! ```text
//! store ─► Checked ─► History ─┬─► explain    from a commit back, through rewrites and related runs
//!          verifies   one run  └─► influence  from a read onward, through related runs and writes
//! ```
//!
//! The store's indexes only suggest where to look. What an answer says comes from a `History`, which is built
//! from verified events.
//!
//! Nothing here compares clocks. Events are ordered by their `Moment`, the order in which the log took them.

mod answers;
mod background;
mod checked;
mod explain;
mod history;
mod influence;
mod latest_capsules;
mod readers;
mod relatives;
mod rewrites;
mod spread;

pub use answers::{
    Approver, ApproverKind, Beyond, CommitRecord, Explanation, Influence, InfluencedCommit, InfluencedRun,
    InfluencedWrite, Lease, Link, NotChecked, RelatedRun, Relation, Rewrite, Through,
};
use peaklog_prover::{Code, Json};

use crate::{
    Error, ErrorKind,
    recorder::{Read, RepositoryId},
};

/// The error for a store that differs from what the log signed.
fn edited(code: Code, run: &str, what: impl std::fmt::Display) -> Error {
    let message = format!("the store was edited or damaged: in the run {run}, {what}");
    ErrorKind::Invalid.error(code.to_string(), message).hint("peaklog check")
}

/// A field as words, whatever its type.
fn words(body: &Json, field: &str) -> Option<String> {
    body.get(field).map(|value| value.as_str().map_or_else(|| value.canonical(), Into::into))
}

/// The commit that an event's body is about.
fn commit_of(body: &Json) -> Option<String> {
    words(body.get("subject")?, "commit")
}

/// The repository that an event's body is about.
fn repository_of(body: &Json) -> Option<RepositoryId> {
    RepositoryId::named_in(body.get("subject")?)
}

/// What an event wrote. A commit names its repository once, for all its writes.
fn writes_of(body: &Json) -> Vec<Read> {
    let repository = repository_of(body);
    let mut writes = Read::listed_in(body, "writes");
    for write in writes.iter_mut().filter(|write| write.repository.is_none()) {
        write.repository = repository.clone();
    }
    writes
}
