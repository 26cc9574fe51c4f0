//! What only a log in SQLite has: a file, its locks and its write-ahead log.

mod faults;
mod flips;
mod read_only;
mod readiness;
mod retention;
mod stalls;
mod storage;
