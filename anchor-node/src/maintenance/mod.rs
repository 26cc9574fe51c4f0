//! Keeping a log for years: checking and repairing its store, changing its keys, forgetting, retention and
//! backups. The calls are on [`Log`](crate::Log).

mod backup;
mod behind;
mod check;
mod forget;
mod keys;
mod moving;
mod readiness;
mod retention;
mod setup;
mod tenants;

pub use backup::Backup;
pub use behind::Resumed;
pub use check::{ChainChecked, Checked, Conclusion, Damage, Remedy};
pub use forget::{BackupMade, Forgetting, Forgotten};
pub use keys::{KeyChange, PostQuantum};
pub(crate) use readiness::Readiness;
pub use retention::{Hold, HoldChange, HoldOn, Removed, RetentionPeriod};
pub use setup::{AnchorSetup, FirstToken, SettingsText, Setup};

pub use crate::store::Behind;
pub use moving::{Moved, Rekeyed};
