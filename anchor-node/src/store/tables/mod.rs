//! The queries and the types of their rows, with one file or folder for each table or subject.
//!
//! Each adds methods to [`Db`](super::Db). The tables themselves are defined in `sqlite/schema.rs` and
//! `postgres/schema.sql`.

pub(crate) mod anchoring;
mod backups;
mod checksums;
mod copies;
mod derived;
mod digests;
mod entries;
mod forgetting;
mod forks;
mod heads;
mod holds;
mod locks;
mod mends;
mod probe;
mod raw;
mod retention;
mod row_sums;
pub(crate) mod runs;
pub(crate) mod stamps;
mod tenants;
mod tiles;
mod tokens;

pub(crate) use backups::Extent;
pub(super) use checksums::has_checksums;
pub(crate) use derived::{Derived, Table};
pub(crate) use entries::{NewEntry, Record};
pub(crate) use forgetting::Stale;
pub use forks::Behind;
pub(crate) use forks::Fork;
pub(crate) use heads::LoggedHead;
pub(crate) use holds::HoldRow;
pub(super) use locks::Claim;
pub(crate) use mends::Mend;
pub(crate) use raw::{EntryRow, EventRow, RunFacts};
pub(crate) use retention::{QueuedRun, RetentionRow};
pub use tenants::Tenant;
pub(crate) use tiles::{Tree, TreeId};
pub use tokens::{Scope, Token};
pub(super) use tokens::{TOKEN_COLUMNS, token_of};
