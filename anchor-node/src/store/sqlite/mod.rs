//! What only SQLite has: its files, how they are opened, its schema, and their upkeep.
//!
//! The store is one database in WAL mode. Every commit is synced, and SQLite's file locks let one process
//! write at a time, while any number read.

mod backup_file;
mod batch;
mod drainer;
mod error;
mod files;
mod reserve;
mod rewrite;
mod schema;
mod scrub;
mod source;
mod structure;
mod token_twins;
mod wal;

pub(crate) use backup_file::BackupFiles;
pub(super) use batch::{Writing, serve};
pub(super) use files::is_moved;
pub(super) use source::{FileStates, Source, file_states};
pub(super) use structure::shapes;
