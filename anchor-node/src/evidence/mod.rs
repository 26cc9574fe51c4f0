//! Evidence on disk: receipts, run files, and the files that they are for.

mod anchors;
mod keep;
mod litter;
mod names;
mod unchanged;

pub use anchors::{Upgrade, upgrades};
pub use keep::{keep_copy, keep_unless_superseded, name_for_copy};
pub use litter::{is_in_system_folder, is_litter, is_or_has_evidence};
pub use names::{file_of, is_evidence, is_kept_copy, receipt_of};
pub use unchanged::read_unchanged;
