//! Retention: destroying a run's salts a set time after it has ended, and the legal holds that stop that.
//!
//! - The *period* is that time. It is kept in the store, so that all nodes of a log go by the same one.
//! - A run *falls due* one period after its end.
//! - A *hold* keeps salts from retention and from `forget`, until it is *released*.
//! - A *sweep* is one short write that destroys salts which are due and not held.
//! - A *wipe* clears the stale copies that sweeps have left in the store's files.
//!
//! ```text
//! a run ends ─► period ─► due ─► sweep ─► salts unusable ─► wipe ─► no trace in the files
//!                                  ▲ │
//!                         release ─┘ └─► kept, under a hold
//! ```
//!
//! A sweep reads the period, the holds and the clock inside its own write. So any number of nodes may sweep at
//! once, and once a hold has been acknowledged, nothing that it covers is destroyed.

mod coverage;
mod holds;
mod period;
pub(super) mod record;
mod round;
mod status;
mod sweep;

pub(super) use coverage::Coverage;
pub use holds::{Hold, HoldChange, HoldOn};
pub use period::RetentionPeriod;
pub use round::Removed;

use crate::{ErrorKind, Result, store::Db};

/// Refuses a hub, whose runs are all in its tenants.
fn expect_runs(db: &Db) -> Result<()> {
    if !db.is_hub()? {
        return Ok(());
    }
    let error =
        ErrorKind::Usage.error("usage", "a hub has no runs, and each tenant has its own holds and retention");
    Err(error.hint("name a tenant's folder, as in --dir .peaklog/logs/NAME"))
}
