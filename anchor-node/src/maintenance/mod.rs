//! Keeping a log for years: checking and repairing its store, changing its keys, forgetting, and backups.
//! The calls are on [`Log`](crate::Log).

mod backup;
mod behind;
mod check;
mod forget;
mod keys;
mod moving;
mod tenants;

pub use backup::Backup;
pub use behind::Resumed;
pub use check::{ChainChecked, Checked, Conclusion, Damage, Remedy};
pub use forget::{BackupMade, Forgetting, Forgotten};
pub use keys::{KeyChange, PostQuantum};

pub use crate::store::Behind;
pub use moving::{Moved, Rekeyed};
