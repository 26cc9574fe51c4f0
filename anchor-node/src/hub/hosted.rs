//! A tenant as a member of its hub. It takes the steps of any member, and reaches the hub within the process.

use std::time::Duration;

use peaklog_prover::{Hash, MemberHead};

use super::{Admission, NewHead, ViasReply, ViasRequest};
use crate::{
    ErrorKind, Log, Result,
    anchoring::member::{HubLink, join_hosted, step_hosted},
    store::{Db, TreeId},
};

/// A tenant that keeps recording hands in its head this many times in each of the hub's intervals.
const HEADS_PER_INTERVAL: u32 = 4;
/// The interval of a hub that has no chain yet.
const NO_INTERVAL: Duration = Duration::from_secs(3_600);

/// How a tenant's step ended.
pub(crate) struct Stepped {
    /// Whether the hub logged a new head.
    pub has_sent: bool,
    /// Whether all that the tenant has recorded has a final anchor.
    pub is_settled: bool,
    /// How long to wait before the next head, or the next look for a via.
    pub pause: Duration,
}

/// The hub, as the tenant with this origin reaches it.
struct InProcess<'a> {
    hub: &'a Log,
    origin: Hash,
}

impl HubLink for InProcess<'_> {
    async fn send_head(&self, head: &NewHead) -> Result<Admission> {
        // The node paces its tenants' heads itself, so they need no quota.
        self.hub.admit_head(head.clone(), || Ok(())).await
    }

    async fn vias(&self, request: &ViasRequest) -> Result<ViasReply> {
        self.hub.vias_of_member(self.origin, request.clone()).await
    }
}

impl Log {
    /// Names this hub in a tenant's settings.
    pub(super) async fn host(&self, tenant: &Log) -> Result<()> {
        join_hosted(tenant, self.origin()).await
    }

    /// Logs a tenant's present head in this hub, and gives the tenant its new vias.
    pub(crate) async fn anchor_tenant(&self, tenant: &Log) -> Result<Stepped> {
        let origin = tenant.origin();
        let latest_head = async || self.store.read(move |db| db.latest_head(origin)).await;
        let before = latest_head().await?.map(|logged| logged.head);
        let is_settled = step_hosted(tenant, self.origin(), &InProcess { hub: self, origin }).await?;
        let after = latest_head().await?.map(|logged| logged.head);
        if let Some(head) = after {
            tenant.expect_head(head).await?;
        }
        let pause = self.shortest_interval().await?.unwrap_or(NO_INTERVAL) / HEADS_PER_INTERVAL;
        Ok(Stepped { has_sent: after != before, is_settled, pause })
    }

    /// Fails if this tenant lacks the last head that its hub has of it, since then no new head is admitted.
    async fn expect_head(&self, head: MemberHead) -> Result<()> {
        let last = head.tree();
        let has_it =
            move |db: &Db| Ok(last.size <= db.size()? && db.tree(TreeId::LOG).head(last.size)? == last);
        if self.store.read(has_it).await? {
            return Ok(());
        }
        let message = format!(
            "it lacks some of the {} entries whose head the hub has; restore a later backup of it, or go on \
             without them by setting generation = {} for the hub in its peaklog.toml",
            last.size,
            head.generation + 1
        );
        Err(ErrorKind::Invalid.error("log_forked", message))
    }
}
