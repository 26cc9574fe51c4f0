//! What only SQLite has: its files, how they are opened, its schema, and their upkeep.
//!
//! The store is one database in WAL mode. Every commit is synced, and SQLite's file locks let one process
//! write at a time, while any number read.

mod backup_file;
mod error;
mod files;
mod schema;
mod scrub;
mod source;
mod structure;
mod wal;

pub(crate) use backup_file::BackupFiles;
pub(crate) use source::Revision;
pub(super) use source::Source;
