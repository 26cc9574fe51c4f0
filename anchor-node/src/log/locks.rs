//! Taking a log's locks.
//!
//! | Lock | Its holder |
//! |---|---|
//! | `anchorer-CHAIN_ID` | Sends anchors to that chain |
//! | `admin-CHAIN_ID` | Sends the transactions of `deploy` or `owner` |
//! | `member-NAME` | Sends heads to that hub, while it serves |
//! | `archive` | Writes the archive, while it serves |
//! | `tenants` | Looks after a hub's tenants |
//! | `upkeep` | Forgets or repairs, in SQLite |

use std::time::Duration;

use super::Log;
use crate::{Cause, Error, ErrorKind, Result, Settings, store::Lock};

/// How often a lock is tried while another process holds it.
pub(crate) const LOCK_POLL: Duration = Duration::from_millis(500);
/// The pause after a failure that will not pass by itself, such as a mistake in the settings.
const LONG_PAUSE: Duration = Duration::from_secs(10);

impl Log {
    /// For how long a silent node keeps its locks on a shared store.
    pub(crate) fn lease(&self) -> Duration {
        // A mistake in the settings stops no task that runs, and the log's health reports it.
        Settings::load(self.dir()).unwrap_or_default().lease()
    }

    /// Takes a lock, unless another process holds it.
    pub(crate) async fn try_lock(&self, name: &str) -> Result<Option<Lock>> {
        self.store.try_lock(self.dir(), name, self.lease()).await
    }

    /// Takes a lock as soon as it is free.
    pub(crate) async fn lock(&self, name: &str) -> Result<Lock> {
        loop {
            if let Some(lock) = self.try_lock(name).await? {
                return Ok(lock);
            }
            tokio::time::sleep(LOCK_POLL).await;
        }
    }

    /// Waits until no other process forgets or repairs. Both go over SQLite's index of digests in many
    /// transactions. PostgreSQL has no such work, and needs no lock.
    pub(crate) async fn lock_for_upkeep(&self) -> Result<Option<Lock>> {
        if self.store.is_shared() { Ok(None) } else { self.lock("upkeep").await.map(Some) }
    }

    /// Logs why a node's task has failed, and waits until it should start again. `last` is the task's
    /// failure before this one.
    pub(crate) async fn pause_after(&self, error: Error, last: &mut Option<Error>) {
        // While a shared store fails over, the task fails on every node, and one must take it up soon after.
        let may_pass = self.store.is_shared() && error.kind == ErrorKind::Unavailable;
        if error.is(Cause::LockLost) {
            tracing::warn!(code = %error.code, "{error}");
        } else if !may_pass || last.as_ref() != Some(&error) {
            tracing::error!(code = %error.code, hint = error.hint, "{error}");
        }
        *last = Some(error);
        tokio::time::sleep(if may_pass { LOCK_POLL } else { LONG_PAUSE }).await;
    }
}
