//! The list of the logs that a hub's node hosts.

use peaklog_prover::Hash;
use rusqlite::params;
use serde::Serialize;

use super::tokens::{quota_in, stored_quota};
use crate::{
    Result,
    config::Quota,
    store::{Db, Row, hash},
};

/// A log that a hub's node hosts.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Tenant {
    /// The name of its folder, and of its routes.
    pub name: String,
    /// Its log's identity.
    pub origin: Hash,
    /// When it was made.
    pub created: String,
    /// When it was disabled.
    pub disabled: Option<String>,
    /// Why the node cannot look after it, while that lasts.
    pub trouble: Option<String>,
    /// What all its tokens together may ask of a node.
    #[serde(skip_serializing_if = "Quota::is_unlimited")]
    pub quota: Quota,
}

/// The columns that [`tenant`] reads.
const COLUMNS: &str = "name, origin, created, disabled, trouble, quota";

fn tenant(row: &Row) -> Result<Tenant> {
    Ok(Tenant {
        name: row.get(0)?,
        origin: hash(row, 1)?,
        created: row.get(2)?,
        disabled: row.get(3)?,
        trouble: row.get(4)?,
        quota: quota_in(row, 5)?,
    })
}

impl Db {
    /// Returns false if the name or the origin is taken.
    pub fn add_tenant(&self, tenant: &Tenant) -> Result<bool> {
        let sql = "INSERT INTO tenants (name, origin, created) SELECT ?1, ?2, ?3
                   WHERE NOT EXISTS (SELECT 1 FROM tenants WHERE name = ?1 OR origin = ?2)";
        Ok(self.execute(sql, params![tenant.name, tenant.origin.0, tenant.created])? == 1)
    }

    /// Every tenant, by name.
    pub fn tenants(&self) -> Result<Vec<Tenant>> {
        self.all(&format!("SELECT {COLUMNS} FROM tenants ORDER BY name"), [], tenant)
    }

    pub fn tenant(&self, name: &str) -> Result<Option<Tenant>> {
        self.first(&format!("SELECT {COLUMNS} FROM tenants WHERE name = ?"), [name], tenant)
    }

    pub fn enabled_tenants(&self) -> Result<u64> {
        self.number("SELECT count(*) FROM tenants WHERE disabled IS NULL", [])
    }

    pub fn failing_tenants(&self) -> Result<u64> {
        self.number("SELECT count(*) FROM tenants WHERE trouble IS NOT NULL", [])
    }

    /// Disables a tenant from `time` on, or without one enables it.
    pub fn set_tenant_disabled(&self, name: &str, time: Option<&str>) -> Result<()> {
        self.execute("UPDATE tenants SET disabled = ?, trouble = NULL WHERE name = ?", params![time, name])?;
        Ok(())
    }

    pub fn set_tenant_quota(&self, name: &str, quota: &Quota) -> Result<()> {
        self.execute("UPDATE tenants SET quota = ? WHERE name = ?", params![stored_quota(quota), name])?;
        Ok(())
    }

    pub fn set_tenant_trouble(&self, name: &str, trouble: Option<&str>) -> Result<()> {
        let sql = "UPDATE tenants SET trouble = ? WHERE name = ? AND disabled IS NULL";
        self.execute(sql, params![trouble, name])?;
        Ok(())
    }
}
