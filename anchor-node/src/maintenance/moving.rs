//! Moving a log and its tenants to the other store, and replacing the store's secret.

use std::path::{Path, PathBuf};

use peaklog_prover::Hash;
use serde::Serialize;

use crate::{
    ErrorKind, Log, Result, StoreKind,
    hub::Tenant,
    log::relocate::relocate,
    store::{Store, StoreSecret},
    sys::blocking,
};

/// A log after its move.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Moved {
    /// Where it is now.
    pub store: StoreKind,
    /// Its identity.
    pub origin: Hash,
    /// Its number of entries.
    pub size: u64,
    /// The root over them.
    pub root: Hash,
    /// How many tenants went with it.
    pub tenants: usize,
}

/// What a change of the store's secret did.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Rekeyed {
    /// Whether the new secret is in the folder's `store.key`. If not, the environment has it.
    pub in_folder: bool,
    /// The logs whose keys could not be unwrapped and were dropped, by their origin.
    pub dropped: Vec<Hash>,
}

#[doc(hidden)]
impl Log {
    /// Moves the log in `dir` to `to`, or else to the other store, and removes the old copy. Writers wait or
    /// are refused meanwhile, and a node must be started again afterwards. If it is cut short, calling it again
    /// completes it.
    pub async fn move_store(dir: &Path, to: Option<StoreKind>) -> Result<Moved> {
        let opened = Self::open(dir);
        if !Store::exists_in(dir) {
            opened.clone()?;
        }
        let to = to.map_or_else(|| Store::destination_in(dir), Ok)?;
        // The tenants go first, since a hub that has moved would send a second try the other way.
        if let Ok(hub) = opened {
            if to == StoreKind::Postgres && hub.store.kind() != to {
                Store::expect_room_in_database(dir, hub.origin())?;
            }
            hub.move_tenants(to).await?;
        }
        let folder = dir.to_owned();
        blocking(move || relocate(&folder, None, to)).await?;
        let log = Self::open(dir)?;
        // One may have been made meanwhile.
        let tenants = log.move_tenants(to).await?;
        let head = log.head().await?;
        Ok(Moved { store: to, origin: log.origin(), size: head.size, root: head.root, tenants })
    }

    /// Refuses the place that the environment names in PostgreSQL, if it holds a log.
    pub fn expect_vacant_database(dir: &Path) -> Result<()> {
        Store::expect_room_in_database(dir, Hash::ZERO)
    }

    /// The file that a move to PostgreSQL has left in the folder, if it was cut short.
    pub(super) fn old_copy(&self) -> Option<PathBuf> {
        Some(Store::path_in(self.dir())).filter(|path| self.store.is_shared() && path.exists())
    }

    async fn move_tenants(&self, to: StoreKind) -> Result<usize> {
        let tenants = self.present_tenants().await?;
        for tenant in &tenants {
            let hub = self.clone();
            let tenant = tenant.clone();
            let name = format!("tenant {}", tenant.name);
            let move_it = move || relocate(&hub.tenant_folder(&tenant)?, Some(hub.dir()), to);
            blocking(move_it).await.map_err(|error| error.within(name))?;
        }
        Ok(tenants.len())
    }

    /// Every tenant, but for a disabled one whose folder was taken away.
    async fn present_tenants(&self) -> Result<Vec<Tenant>> {
        let mut tenants = self.tenants().await?;
        tenants.retain(|tenant| tenant.disabled.is_none() || self.has_store_of(tenant));
        Ok(tenants)
    }

    /// Wraps the keys of this log and its tenants under a new secret: the one in the file `new`, or else a
    /// random one. With `is_lost`, keys that cannot be unwrapped are dropped.
    pub async fn replace_store_secret(&self, new: Option<&Path>, is_lost: bool) -> Result<Rekeyed> {
        let usage = |message: &str| ErrorKind::Usage.error("usage", message);
        if !self.store.is_shared() {
            return Err(usage("this log is in SQLite, where its keys are files and there is no secret"));
        }
        if self.store.is_shared_tenant() {
            return Err(usage("a tenant has its hub's secret, so replace that"));
        }
        let secret = match new {
            Some(path) => {
                StoreSecret::read(path)?.into_iter().next().ok_or_else(|| usage("that file is empty"))?
            }
            None => StoreSecret::generate()?,
        };
        if !is_lost {
            self.store.read(|db| db.expect_store_secret()).await?;
        }
        // Until every log has the new secret, the folder has both.
        secret.add_to(self.dir())?;
        let mut dropped = Vec::new();
        let mut rewrap = async |log: &Self| -> Result<()> {
            let secret = secret.clone();
            if log.store.write(move |db| db.rewrap_secrets(&secret, is_lost)).await? {
                dropped.push(log.origin());
            }
            Ok(())
        };
        // A new tenant gets the hub's secret, so the tenants are listed after the hub has changed.
        rewrap(self).await?;
        for tenant in self.present_tenants().await? {
            rewrap(&self.open_tenant(&tenant)?).await?;
        }
        secret.keep_alone_in(self.dir())?;
        Ok(Rekeyed { in_folder: !secret.is_in_environment()?, dropped })
    }
}
