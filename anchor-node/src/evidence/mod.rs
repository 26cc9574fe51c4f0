//! Evidence on disk: finding, hashing, stamping, upgrading and verifying files.
//!
//! *Evidence* is a receipt, `NAME.peak.json`, or a run file, `RUN.peak.jsonl`. A *stamped file* is the
//! user's own file, which has its receipt beside it.
//!
//! ```text
//! paths ─► find ─┬─► stamp ─── digest ─► log ─────────► new receipts
//!                ├─► upgrade ─ log, then chains ──────► the same files, with anchors
//!                └─► verify ── digest ─► chains ──────► a report for each
//! ```
//!
//! Every call takes plain options and returns typed results. It prints nothing: it tells an [`OnFileEvent`]
//! callback how far it is, and a [`Failure`] names its [`FileRemedy`], which the caller puts into words. A path
//! of `-` is stdin. Files are read and written while the calling thread waits, also in `async` functions.

mod anchors;
mod digest;
mod failure;
mod find;
mod keep;
mod litter;
mod names;
mod outcome;
mod progress;
mod prove;
mod read;
mod rewrite;
mod rows;
mod rpcs;
mod run_files;
mod stamp;
mod unchanged;
mod upgrade;
mod verify;
mod wait;
mod write;

pub use digest::digest;
pub use failure::{Failure, FileRemedy};
pub use find::locate;
pub use litter::is_litter;
pub use names::{file_of, is_evidence, is_kept_copy, receipt_of};
pub use outcome::{Done, FileOutcome, Outcome, Outcomes, Source, Status, Summary};
pub use progress::{FileEvent, OnFileEvent, Stage};
pub use prove::{ProofPaths, earliest_receipt};
pub use read::{is_dash, is_stream, open, read_json, receipt_in};
pub use rows::{Row, StampedRows, stamp_rows};
pub use rpcs::Rpcs;
pub use run_files::{RunFileNames, RunFiles};
pub use stamp::{StampOptions, Stamping};
pub use upgrade::{UpgradeOptions, upgrade};
pub use verify::{FileVerdict, Record, TimeSource, Verified, VerifyOptions, current_receipt, verify};
pub use wait::{LogHandle, Wait};
pub use write::OutputFile;
