//! Making, listing and disabling a hub's tenants. Each is an ordinary log, in the folder `logs/NAME` of the
//! hub's own. The node serves those that the hub's store lists.

use std::path::{Path, PathBuf};

use super::Tenant;
use crate::{
    Error, ErrorKind, Log, NewLog, Result,
    config::Quota,
    log::{claimed, gitignore, relocate::relocate, tokens::not_a_hub},
    store::{Db, Store, StoreKind},
    sys::{blocking, fs::create_private_dir},
};

const FOLDER: &str = "logs";
const MAX_NAME_BYTES: usize = 63;

/// Refuses a name that is not the same in a URL, a header and any file system.
fn check_name(name: &str) -> Result<()> {
    let is_plain = |byte: u8| byte.is_ascii_lowercase() || byte.is_ascii_digit();
    let starts_plainly = name.bytes().next().is_some_and(is_plain);
    let is_allowed = |byte: u8| is_plain(byte) || b"_-".contains(&byte);
    if starts_plainly && name.len() <= MAX_NAME_BYTES && name.bytes().all(is_allowed) {
        return Ok(());
    }
    let message =
        format!("a tenant's name has 1 to {MAX_NAME_BYTES} of a-z 0-9 _ - and starts with a letter or digit");
    Err(ErrorKind::Usage.error("bad_name", message))
}

fn no_tenant(name: &str) -> Error {
    let error = ErrorKind::NotFound.error("no_tenant", format!("there is no tenant named {name:?}"));
    error.hint("peaklog tenant list")
}

#[doc(hidden)]
impl Log {
    /// The folder of the tenant with this name, whether or not there is one.
    pub fn tenant_dir(&self, name: &str) -> Result<PathBuf> {
        check_name(name)?;
        Ok(self.dir().join(FOLDER).join(name))
    }

    /// At a hub, makes a log for its node to host. A log that is in the tenant's folder already is taken as it
    /// is, and the second value then is false. A running node serves it from the next request on.
    pub async fn create_tenant(&self, name: &str, new: &NewLog) -> Result<(Tenant, bool)> {
        let dir = self.tenant_dir(name)?;
        if !self.store.read(Db::is_marked_as_hub).await? {
            return Err(not_a_hub());
        }
        let taken =
            |message: String| ErrorKind::Conflict.error("name_taken", message).hint("peaklog tenant list");
        if self.find_tenant(name).await?.is_some() {
            return Err(taken(format!("there is a tenant named {name} already")));
        }
        let is_new = !Store::exists_in(&dir);
        let new = NewLog { store: self.store.kind(), ..new.clone() };
        let mut log =
            if is_new { Self::create_under(Some(self.dir()), &dir, &new).await? } else { Self::open(&dir)? };
        if log.is_hub().await? || log.store.read(Db::is_mirror).await? {
            let message = format!("{} holds a hub or a mirror, which cannot be a tenant", dir.display());
            return Err(ErrorKind::Usage.error("bad_tenant", message));
        }
        // Every node must be able to serve it.
        if self.store.is_shared() && !log.store.is_shared_tenant() {
            if log.store.is_shared() {
                let message = format!("{} is the folder of a log with a schema of its own", dir.display());
                return Err(ErrorKind::Usage
                    .error("bad_tenant", message)
                    .hint("move that log to SQLite first"));
            }
            drop(log);
            let hub_dir = self.dir().to_owned();
            let folder = dir.clone();
            blocking(move || relocate(&folder, Some(&hub_dir), StoreKind::Postgres)).await?;
            log = Self::open(&dir)?;
        }
        self.host(&log).await?;
        let tenant = Tenant {
            name: name.into(),
            origin: log.origin(),
            created: claimed(self.now().await?),
            disabled: None,
            trouble: None,
            quota: Quota::default(),
        };
        // The commit point. After a crash before it, a second try takes up the folder.
        let row = tenant.clone();
        if !self.store.write(move |db| db.add_tenant(&row)).await? {
            return Err(taken(format!("the log in {} is a tenant already", dir.display())));
        }
        Ok((tenant, is_new))
    }

    /// Every tenant, by name.
    pub async fn tenants(&self) -> Result<Vec<Tenant>> {
        self.store.read(Db::tenants).await
    }

    /// Has the node refuse a tenant's tokens from the next request on, and leave its folder alone. Its
    /// last head is logged here, so that all that it has recorded gets the hub's next anchor.
    pub async fn disable_tenant(&self, name: &str) -> Result<Tenant> {
        let mut tenant = self.find_tenant(name).await?.ok_or_else(|| no_tenant(name))?;
        if tenant.disabled.is_some() {
            return Ok(tenant);
        }
        tenant.disabled = Some(claimed(self.now().await?));
        let mut tenant = self.save_whether_disabled(tenant).await?;
        // A tenant whose folder is lost or damaged can still be disabled.
        let last_head = async { self.anchor_tenant(&self.open_tenant(&tenant)?).await }.await;
        tenant.trouble = last_head.err().map(|error| error.message);
        Ok(tenant)
    }

    /// Undoes [`Log::disable_tenant`].
    pub async fn enable_tenant(&self, name: &str) -> Result<Tenant> {
        let mut tenant = self.find_tenant(name).await?.ok_or_else(|| no_tenant(name))?;
        self.open_tenant(&tenant)?;
        tenant.disabled = None;
        self.save_whether_disabled(tenant).await
    }

    /// Has `change` alter a tenant's quota. A running node applies it from the next request on.
    pub async fn change_tenant_quota(
        &self,
        name: &str,
        change: impl FnOnce(&mut Quota) + Send + 'static,
    ) -> Result<Quota> {
        let name = name.to_owned();
        let save = move |db: &Db| {
            let mut quota = db.tenant(&name)?.ok_or_else(|| no_tenant(&name))?.quota;
            change(&mut quota);
            db.set_tenant_quota(&name, &quota)?;
            Ok(quota)
        };
        self.store.write(save).await
    }

    /// A tenant's folder. On PostgreSQL it is made if this node lacks it.
    pub(crate) fn tenant_folder(&self, tenant: &Tenant) -> Result<PathBuf> {
        let dir = self.tenant_dir(&tenant.name)?;
        if self.store.is_shared() && !Store::exists_in(&dir) {
            create_private_dir(&dir)?;
            gitignore::hide_secrets(&dir)?;
            Store::attach(&dir, tenant.origin, Some(self.dir()))?;
            Self::open(&dir)?.update_folder()?;
        }
        Ok(dir)
    }

    /// As [`Log::open`]. If `dir` is the place of a tenant that was created on another node, its folder is
    /// made first.
    pub fn open_or_attach(dir: impl AsRef<Path>) -> Result<Self> {
        let dir = dir.as_ref();
        if !Store::exists_in(dir)
            && let Some(name) = dir.file_name().and_then(|name| name.to_str())
            && let Some(hub_dir) = dir.parent().filter(|logs| logs.ends_with(FOLDER)).and_then(Path::parent)
            && Store::is_shared_in(hub_dir)
        {
            let hub = Self::open(Path::new(".").join(hub_dir))?;
            let tenant = hub.store.read_now(|db| db.tenant(name))?;
            // A disabled tenant's folder may have been taken away on purpose.
            if let Some(tenant) = tenant.filter(|tenant| tenant.disabled.is_none()) {
                hub.tenant_folder(&tenant)?;
            }
        }
        Self::open(dir)
    }

    /// Opens a tenant's log. Another log in its place is refused.
    pub fn open_tenant(&self, tenant: &Tenant) -> Result<Self> {
        let log = Self::open(self.tenant_folder(tenant)?)?;
        if log.origin() != tenant.origin {
            let message = format!("{} holds another log than {}", log.dir().display(), tenant.origin);
            return Err(ErrorKind::Usage.error("other_log", message));
        }
        Ok(log)
    }

    pub(crate) async fn find_tenant(&self, name: &str) -> Result<Option<Tenant>> {
        let name = name.to_owned();
        self.store.read_briefly(None, move |db| db.tenant(&name)).await
    }

    async fn save_whether_disabled(&self, mut tenant: Tenant) -> Result<Tenant> {
        tenant.trouble = None;
        let save = move |db: &Db| {
            db.set_tenant_disabled(&tenant.name, tenant.disabled.as_deref())?;
            Ok(tenant)
        };
        self.store.write(save).await
    }
}
