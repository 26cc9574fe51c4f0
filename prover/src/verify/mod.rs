//! Every verdict. Trust comes from the caller's [`Trust`] and [`Time`], never from the file.
//!
//! ```text
//! receipt, run file ─► Sound ─┐ look-ups ─► the caller asks a chain ─► Facts ─┐
//! log file ─► Auditor ─► Audit ┴──────────────────────────────────────────────┴─► Report
//! ```

mod audit;
mod auditor;
mod capsules;
mod coverage;
mod generations;
mod period;
mod record;
mod run;
mod time;
mod trust;

pub use audit::{Audit, AuditReport};
pub use auditor::Auditor;
pub use generations::{Generation, GenerationState};
pub use period::Period;
pub use record::{Shown, Sound, receipt};
pub use run::run;
pub use time::{Answer, Facts, LogAt, Lookup, Time};
pub use trust::Trust;
