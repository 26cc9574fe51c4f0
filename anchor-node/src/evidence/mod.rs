//! Evidence on disk: receipts, run files, and the files that they are for.

mod litter;
mod names;

pub use litter::is_litter;
pub use names::{file_of, is_evidence, is_kept_copy, receipt_of};
