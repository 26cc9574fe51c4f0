//! `peaklog tenant`

use std::path::PathBuf;

use clap::{Args, Subcommand};
use peaklog_node::{Log, NewLog, Result, hub};
use peaklog_prover::KeyAlgorithm;
use serde_json::json;

use crate::{
    args::{
        log::FolderArgs,
        post_quantum_parser,
        quota::{self, QuotaArgs},
    },
    output::{Exit, Output, secret_file::keep_out_of_git},
};

#[derive(Args)]
pub struct Tenant {
    #[command(subcommand)]
    action: TenantAction,
    #[command(flatten)]
    folder: FolderArgs,
}

#[derive(Subcommand)]
enum TenantAction {
    /// Make a log in the hub's folder logs/NAME, which its node serves at /logs/NAME/
    Create(Create),
    /// List the tenants, with their quotas
    List,
    /// Limit what all of a tenant's tokens together may ask of a node. Past its quota they get 429
    Quota {
        /// The tenant's name
        name: String,
        #[command(flatten)]
        limits: QuotaArgs,
    },
    /// Refuse a tenant's tokens from now on, end their requests under way, and leave its folder alone
    Disable {
        /// The tenant's name
        name: String,
    },
    /// Serve a disabled tenant again
    Enable {
        /// The tenant's name
        name: String,
    },
}

#[derive(Args)]
struct Create {
    /// Up to 63 of a-z 0-9 _ -
    name: String,
    /// Sign with an ML-DSA key as well as the Ed25519 one
    #[arg(long, value_name = "ALG", value_parser = post_quantum_parser())]
    post_quantum: Option<KeyAlgorithm>,
    /// Write the recovery key to this new file instead of the tenant's folder
    #[arg(long, value_name = "PATH")]
    recovery_key: Option<PathBuf>,
}

impl Tenant {
    pub async fn run(self, out: Output) -> Result<Exit> {
        let hub = self.folder.log()?;
        match self.action {
            TenantAction::Create(create) => create.run(&hub, out).await?,
            TenantAction::List => {
                let tenants = hub.tenants().await?;
                let has_quotas = tenants.iter().any(|tenant| !tenant.quota.is_unlimited());
                let mut headings = vec!["NAME", "ORIGIN", "CREATED", "STATE"];
                headings.extend(has_quotas.then_some("QUOTA"));
                out.table(&headings, tenants.iter().map(|tenant| row(tenant, has_quotas)));
                out.json(&json!({"tenants": tenants}));
            }
            TenantAction::Quota { name, limits } => {
                let quota = hub.change_tenant_quota(&name, |quota| limits.apply_to(quota)).await?;
                quota::show(out, "tenant", &name, quota);
            }
            TenantAction::Disable { name } => {
                let tenant = hub.disable_tenant(&name).await?;
                out.say(format_args!("disabled the tenant {name}"));
                if let Some(trouble) = &tenant.trouble {
                    out.warn(format!("its last head is not logged: {trouble}"));
                }
                out.hint(format!("its log stays in {}", hub.tenant_dir(&name)?.display()));
                out.json(&tenant);
            }
            TenantAction::Enable { name } => {
                let tenant = hub.enable_tenant(&name).await?;
                out.say(format_args!("enabled the tenant {name}"));
                out.json(&tenant);
            }
        }
        Ok(Exit::DONE)
    }
}

impl Create {
    async fn run(self, hub: &Log, out: Output) -> Result<()> {
        let name = self.name;
        let dir = hub.tenant_dir(&name)?;
        if let Some(path) = &self.recovery_key {
            keep_out_of_git(out, path, false);
        }
        let mut new = NewLog::default();
        new.post_quantum = self.post_quantum;
        new.recovery_key = self.recovery_key;
        let (tenant, is_new) = hub.create_tenant(&name, &new).await?;
        let recovery = is_new.then(|| new.recovery_path(&dir));
        let path = format!("/logs/{name}/");

        if is_new {
            out.say(format_args!("created the tenant {name} in {}", dir.display()));
        } else {
            out.say(format_args!("the log that was in {} is now the tenant {name}", dir.display()));
        }
        out.say(format_args!("origin: {}", tenant.origin));
        out.say(format_args!("served at: {path}"));
        if let Some(recovery) = &recovery {
            out.say(format_args!("recovery key: {}", recovery.display()));
        }
        out.hint(format!("peaklog token create NAME --scope write --dir {}", dir.display()));
        out.json(&json!({
            "name": name,
            "dir": dir.to_string_lossy(),
            "origin": tenant.origin,
            "path": path,
            "recovery_key": recovery.as_ref().map(|file| file.to_string_lossy()),
        }));
        Ok(())
    }
}

fn row(tenant: &hub::Tenant, with_quota: bool) -> Vec<String> {
    let state = match (&tenant.disabled, &tenant.trouble) {
        (Some(time), _) => format!("disabled at {time}"),
        (None, Some(trouble)) => format!("failing: {trouble}"),
        (None, None) => "enabled".into(),
    };
    let mut row = vec![tenant.name.clone(), tenant.origin.to_string(), tenant.created.clone(), state];
    row.extend(with_quota.then(|| tenant.quota.to_string()));
    row
}
