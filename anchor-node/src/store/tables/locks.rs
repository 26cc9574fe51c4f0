//! The rows of a shared store's locks. `store/lock.rs` has the words.

use std::time::Duration;

use rusqlite::params;

use crate::{Result, config::units::UnixMillis, store::Db};

/// One taking of a lock.
#[derive(Clone)]
pub(in crate::store) struct Claim {
    pub name: String,
    holder: String,
    epoch: u64,
}

impl Db {
    /// Whether someone holds this lock, and its lease has not expired.
    pub(in crate::store) fn is_locked(&self, name: &str) -> Result<bool> {
        let now = UnixMillis::of(self.now());
        let is_running =
            self.first("SELECT renewed, expires FROM locks WHERE name = ?1", params![name], |row| {
                let renewed = UnixMillis(row.get(0)?);
                let length = UnixMillis(row.get(1)?).since(renewed);
                // A standby that is promoted may have an earlier time, which must not draw the lease out.
                Ok(!now.has_waited(renewed, length))
            })?;
        Ok(is_running == Some(true))
    }

    /// Takes a lock under its next epoch, unless it is locked.
    pub(in crate::store) fn take_lock(
        &self,
        name: String,
        holder: String,
        lease: Duration,
    ) -> Result<Option<Claim>> {
        if self.is_locked(&name)? {
            return Ok(None);
        }
        let epoch = 1 + self.number("SELECT epoch FROM locks WHERE name = ?1", params![name])?;
        let now = UnixMillis::of(self.now());
        let sql = "INSERT INTO locks (name, holder, epoch, renewed, expires) VALUES (?1, ?2, ?3, ?4, ?5)
                   ON CONFLICT (name) DO UPDATE SET holder = ?2, epoch = ?3, renewed = ?4, expires = ?5";
        self.execute(sql, params![name, holder, epoch, now.0, now.plus(lease).0])?;
        Ok(Some(Claim { name, holder, epoch }))
    }

    /// Whether nobody has taken the lock since, whether or not the lease has expired.
    pub(in crate::store) fn holds_lock(&self, claim: &Claim) -> Result<bool> {
        let sql = "SELECT epoch FROM locks WHERE name = ?1 AND holder = ?2";
        Ok(self.number(sql, params![claim.name, claim.holder])? == claim.epoch)
    }

    /// Starts the lease anew. Returns false if another has taken the lock.
    pub(in crate::store) fn renew_lock(&self, claim: &Claim, lease: Duration) -> Result<bool> {
        if !self.holds_lock(claim)? {
            return Ok(false);
        }
        let now = UnixMillis::of(self.now());
        let sql = "UPDATE locks SET renewed = ?2, expires = ?3 WHERE name = ?1";
        self.execute(sql, params![claim.name, now.0, now.plus(lease).0])?;
        Ok(true)
    }

    /// Frees the lock at once, unless another has taken it. The row stays, so that no epoch comes twice.
    pub(in crate::store) fn release_lock(&self, claim: &Claim) -> Result<()> {
        let sql = "UPDATE locks SET holder = '', expires = renewed WHERE name = ?1 AND holder = ?2";
        self.execute(sql, params![claim.name, claim.holder])?;
        Ok(())
    }
}
