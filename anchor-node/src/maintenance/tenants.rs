//! Checking, backing up and restoring a hub's tenants together with the hub.
//!
//! Each tenant is a log of its own, and gets a backup of its own: `FILE.logs/NAME`, beside the hub's `FILE`.
//! What is found in a tenant is added to the findings of the hub, under the tenant's name.

use std::path::{Path, PathBuf};

use super::{Checked, Damage, Remedy};
use crate::{ErrorKind, Log, Result, hub::Tenant, store::Store, sys::fs::create_private_dir};

#[doc(hidden)]
impl Log {
    /// The folder for the tenants' backups that go with a hub's.
    pub fn tenants_backups(hub_backup: &Path) -> PathBuf {
        hub_backup.with_added_extension("logs")
    }

    /// Checks each tenant's store, or with `repair` repairs it too. Returns how many there were.
    pub async fn check_tenants(&self, repair: bool, findings: &mut Checked) -> Result<usize> {
        let check = async |tenant: &Tenant| {
            let log = self.open_tenant(tenant)?;
            if repair { log.repair(None).await } else { log.check(None).await }
        };
        self.each_tenant(|tenant| self.has_store_of(tenant), check, findings).await
    }

    /// Backs up each tenant, and returns how many there were. The hub's backup must be made first, so that it
    /// holds no head that a tenant's lacks.
    pub async fn back_up_tenants(
        &self,
        hub_backup: &Path,
        replace: bool,
        findings: &mut Checked,
    ) -> Result<usize> {
        let folder = Self::tenants_backups(hub_backup);
        let back_up = async |tenant: &Tenant| {
            let log = self.open_tenant(tenant)?;
            create_private_dir(&folder)?;
            Ok(log.backup(&folder.join(&tenant.name), replace).await?.checked)
        };
        self.each_tenant(|tenant| self.has_store_of(tenant), back_up, findings).await
    }

    /// Restores and checks each tenant of this hub, which was just restored. A tenant whose log is in its
    /// folder already is only checked. Returns how many there were.
    pub async fn restore_tenants(&self, hub_backup: &Path, findings: &mut Checked) -> Result<usize> {
        let folder = Self::tenants_backups(hub_backup);
        let restore = async |tenant: &Tenant| {
            if !self.has_store_of(tenant) {
                Self::restore(&folder.join(&tenant.name), &self.tenant_dir(&tenant.name)?).await?;
            }
            self.open_tenant(tenant)?.check(None).await
        };
        self.each_tenant(|tenant| folder.join(&tenant.name).exists(), restore, findings).await
    }

    pub(super) fn has_store_of(&self, tenant: &Tenant) -> bool {
        if self.store.is_shared() && self.tenant_folder(tenant).is_ok() {
            return true;
        }
        self.tenant_dir(&tenant.name).is_ok_and(|dir| Store::exists_in(&dir))
    }

    /// Does `work` for each tenant. A disabled one that is not there has been taken away, and is passed over.
    async fn each_tenant(
        &self,
        is_there: impl Fn(&Tenant) -> bool,
        work: impl AsyncFn(&Tenant) -> Result<Checked>,
        findings: &mut Checked,
    ) -> Result<usize> {
        let mut tenants = match self.tenants().await {
            // The hub's own findings say why its list cannot be read.
            Err(_) if !findings.damage.is_empty() => return Ok(0),
            tenants => tenants?,
        };
        tenants.retain(|tenant| tenant.disabled.is_none() || is_there(tenant));
        for tenant in &tenants {
            let name = format!("tenant {}", tenant.name);
            let named = |damage: Damage| Damage { table: format!("{name}: {}", damage.table), ..damage };
            match work(tenant).await {
                Ok(checked) => {
                    findings.damage.extend(checked.damage.into_iter().map(named));
                    findings.repaired.extend(checked.repaired.into_iter().map(named));
                    findings
                        .warnings
                        .extend(checked.warnings.iter().map(|warning| format!("{name}: {warning}")));
                }
                // One tenant's loss must not keep the others from their turn.
                Err(error) if error.kind == ErrorKind::Invalid || !is_there(tenant) => {
                    findings.damage.push(Damage {
                        table: name,
                        message: error.message,
                        remedy: Remedy::Restore,
                    });
                }
                Err(error) => return Err(error.within(name)),
            }
        }
        Ok(tenants.len())
    }
}
