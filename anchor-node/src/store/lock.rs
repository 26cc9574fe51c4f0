//! Locks, for work that only one process may do at a time.
//!
//! On SQLite a lock is a file's, which the system frees however its process ends. Between machines nothing can
//! tell a dead holder from a slow one, so on a shared store a lock is a *lease*: a row that its holder keeps
//! renewing, and that anyone may take once it has expired. Each taking raises the row's *epoch*.
//!
//! ```text
//! A   take (epoch 7) ── renew ── renew ── paused ............ wakes ── write under epoch 7: refused
//! B                                         expired ── take (epoch 8) ── write ── renew
//! ```
//!
//! The expiry only decides when another may take over. What keeps two holders apart is the [`Fence`], which a
//! holder checks inside each of its writes, so safety rests on no clock.

use std::{
    fs::{File, TryLockError},
    future,
    path::Path,
    process,
    sync::Arc,
    time::Duration,
};

use futures_util::FutureExt;
use tokio::task::JoinHandle;

use super::{Db, Store, tables::Claim};
use crate::{Cause, Error, ErrorKind, Result, sys::random::Random};

/// How often a lease is renewed within its length. So a few renewals may be slow, or fail.
const RENEWALS: u32 = 4;

/// A lock that this process has taken. Dropping it lets go.
pub(crate) struct Lock(Kind);

enum Kind {
    File {
        _file: File,
    },
    Lease(Lease),
    /// The store is read-only, so this process can be in nobody's way.
    Needless,
}

struct Lease {
    store: Arc<Store>,
    claim: Claim,
    /// It ends when it finds that another has taken the lock.
    renewing: JoinHandle<()>,
}

/// Lets a write make sure that a [`Lock`] is still held. The default one is for work that needs no lock.
#[derive(Clone, Default)]
pub(crate) struct Fence(Option<Claim>);

impl Store {
    /// Takes the lock `name`, unless another process holds it. `dir` is the log's folder, and `lease` is for
    /// how long a holder on a shared store may be silent before it loses the lock.
    pub async fn try_lock(self: &Arc<Self>, dir: &Path, name: &str, lease: Duration) -> Result<Option<Lock>> {
        if self.is_shared() {
            return Ok(self.try_lease(name, lease).await?.map(Kind::Lease).map(Lock));
        }
        if !self.is_writable() {
            return Ok(Some(Lock(Kind::Needless)));
        }
        let path = dir.join(format!("{name}.lock"));
        let file = File::options().create(true).append(true).open(&path);
        let file = file.map_err(|error| Error::io(&path, &error))?;
        match file.try_lock() {
            Ok(()) => Ok(Some(Lock(Kind::File { _file: file }))),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(Error::io(&path, &error)),
        }
    }

    async fn try_lease(self: &Arc<Self>, name: &str, length: Duration) -> Result<Option<Lease>> {
        // Those who wait only read, so that they hold up no record.
        let wanted = name.to_owned();
        if self.read_briefly(None, move |db| db.is_locked(&wanted)).await? {
            return Ok(None);
        }
        let name = name.to_owned();
        let holder = format!("process {} {}", process::id(), Random::new()?.bytes::<8>());
        let Some(claim) = self.write(move |db| db.take_lock(name, holder, length)).await? else {
            return Ok(None);
        };
        let renewing = tokio::spawn(self.clone().keep_renewing(claim.clone(), length));
        Ok(Some(Lease { store: self.clone(), claim, renewing }))
    }

    async fn keep_renewing(self: Arc<Self>, claim: Claim, length: Duration) {
        loop {
            tokio::time::sleep(length / RENEWALS).await;
            let claim = claim.clone();
            // After an error the lock may still be ours, and the next renewal finds out.
            if self.write(move |db| db.renew_lock(&claim, length)).await == Ok(false) {
                return;
            }
        }
    }
}

impl Lock {
    pub fn fence(&self) -> Fence {
        match &self.0 {
            Kind::Lease(lease) => Fence(Some(lease.claim.clone())),
            Kind::File { .. } | Kind::Needless => Fence::default(),
        }
    }

    /// Does `work`, and gives it up soon after another process has taken the lock.
    pub async fn during<T>(mut self, work: impl Future<Output = Result<T>>) -> Result<T> {
        tokio::select! {
            outcome = work => outcome,
            error = self.lost() => Err(error),
        }
    }

    async fn lost(&mut self) -> Error {
        let Kind::Lease(lease) = &mut self.0 else { return future::pending().await };
        let _ = (&mut lease.renewing).await;
        lock_lost(&lease.claim)
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        self.renewing.abort();
        let claim = self.claim.clone();
        // One poll queues the write, and a store finishes its queue before it closes. If the write fails all
        // the same, the lease runs out.
        let _ = self.store.write(move |db| db.release_lock(&claim)).now_or_never();
    }
}

impl Fence {
    /// Whether the lock can be lost while its holder lives.
    pub fn is_of_lease(&self) -> bool {
        self.0.is_some()
    }

    /// Fails if another process has taken the lock. Writes run one at a time, so in a write the answer holds
    /// until the commit.
    pub fn check(&self, db: &Db) -> Result<()> {
        match &self.0 {
            Some(claim) if !db.holds_lock(claim)? => Err(lock_lost(claim)),
            _ => Ok(()),
        }
    }
}

fn lock_lost(claim: &Claim) -> Error {
    let message = format!("this process was held up, and another has taken over the lock {}", claim.name);
    ErrorKind::Unavailable.error(Cause::LockLost, message).hint("try again")
}
