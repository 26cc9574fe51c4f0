//! Every verdict. Trust comes from the caller's [`Trust`] and [`Time`], never from the file.
//!
//! ```text
//! receipt, run file ─► Sound ─┐ look-ups ─► the caller asks a chain ─► Facts ─┐
//! log file ─► Auditor ─► Audit ┴──────────────────────────────────────────────┴─► Report
//! ```

mod audit;
mod audit_report;
mod auditor;
mod capsules;
mod chain_heads;
mod coverage;
mod dating;
mod generations;
mod handover;
mod heads;
mod hubs;
mod member;
mod period;
mod record;
mod run;
mod time;
mod trust;

pub use audit::Audit;
pub use audit_report::AuditReport;
pub use auditor::Auditor;
#[doc(hidden)]
pub use dating::Dating;
pub use generations::{Generation, GenerationState};
pub use period::Period;
pub(crate) use record::check_path;
pub use record::{Shown, Sound, receipt};
pub use run::run;
pub use time::{Answer, Facts, LogAt, Lookup, Time};
pub use trust::Trust;
