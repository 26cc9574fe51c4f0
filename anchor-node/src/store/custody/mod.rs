//! Work on the store as a whole: checking, rebuilding, scrubbing and copying it.

mod backups;
mod derived;
mod forks;
mod rows;
mod secrets;
mod structure;
mod wal;

pub(crate) use backups::{BackupFiles, Extent};
pub(crate) use derived::{Derived, Table};
pub use forks::Behind;
pub(crate) use forks::Fork;
pub(crate) use rows::{EntryRow, EventRow, RunFacts};
