//! Sharing a node fairly between tokens and tenants.
//!
//! Each has an *account*, which knows what its requests hold at the moment and what is left of its quota.
//!
//! ```text
//! request ─► account ─► room: a place, and memory for its body ─► meter: the quota ─► the route,
//!               │                                                                     as its party
//!               └─ revoked? ─► its requests end
//! ```
//!
//! Whatever is refused here gets 429, and nothing of it has been done. The waiting that comes after, for the
//! writer or for a reader, is shared by [`party`](crate::sys::party).

mod account;
mod meter;
mod reply;
mod room;

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use futures_util::future::join_all;
use peaklog_prover::Hash;

pub(crate) use self::{account::Account, reply::Hangup, room::BodyRoom};
use crate::{Log, config::Quota};

/// The accounts of one log. A tenant's outlast the closing of its log.
pub(crate) struct Accounts {
    tenant: Option<Arc<Account>>,
    /// Shared by the requests that have no token, but for probes.
    pub(super) anonymous: Arc<Account>,
    /// For the probes of health and readiness. One that the public crowded out would take the node out of service.
    pub(super) probes: Arc<Account>,
    /// By the hash of each token's secret.
    tokens: Mutex<HashMap<Hash, Arc<Account>>>,
}

impl Accounts {
    /// For the log that a node serves as its own.
    pub fn of_node() -> Arc<Self> {
        Self::under(None)
    }

    pub fn of_tenant(name: &str) -> Arc<Self> {
        Self::under(Some(Account::new(format!("the tenant {name}"), None)))
    }

    fn under(tenant: Option<Arc<Account>>) -> Arc<Self> {
        let anonymous = Account::new("the public".into(), tenant.clone());
        let probes = Account::new("the probes".into(), tenant.clone());
        Arc::new(Self { tenant, anonymous, probes, tokens: Mutex::default() })
    }

    pub fn set_tenant_quota(&self, quota: Quota) {
        self.tenant.iter().for_each(|tenant| tenant.set_quota(quota));
    }

    /// The account of a token that has just been found to be live.
    pub(super) fn of_token(&self, hash: Hash, name: &str, quota: Quota) -> Arc<Account> {
        let new = || Account::new(format!("the token {name}"), self.tenant.clone());
        let account = self.tokens().entry(hash).or_insert_with(new).clone();
        account.set_quota(quota);
        account
    }

    /// Ends the requests of each token that has been revoked since they began. Only the store can tell, since
    /// another process or node may have revoked it.
    pub(super) async fn dismiss_revoked(&self, log: &Log) {
        let busy: Vec<Hash> =
            self.tokens().iter().filter(|(_, account)| account.is_busy()).map(|(hash, _)| *hash).collect();
        let found = join_all(busy.iter().map(|hash| log.live_token_with_hash(*hash))).await;
        for (hash, token) in busy.iter().zip(found) {
            // A store that fails says nothing about the token.
            if token == Ok(None)
                && let Some(account) = self.tokens().remove(hash)
            {
                account.dismiss();
            }
        }
    }

    /// Ends every token's requests, as when their tenant is disabled.
    pub fn dismiss_all(&self) {
        self.tokens().drain().for_each(|(_, account)| account.dismiss());
    }

    fn tokens(&self) -> MutexGuard<'_, HashMap<Hash, Arc<Account>>> {
        self.tokens.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
