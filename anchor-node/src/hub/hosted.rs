//! A tenant as a member of its hub. It takes the steps of any member, and reaches the hub within the process.

use std::time::Duration;

use peaklog_prover::{Hash, MemberHead};

use super::{Admission, NewHead, ViasReply, ViasRequest};
use crate::{
    ErrorKind, Log, Result,
    anchoring::member::{HubLink, Membership, join_hosted, step_hosted},
    store::{Db, Fork, TreeId},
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
        tenant.follow_next_generation(self.origin()).await?;
        let is_settled = step_hosted(tenant, self.origin(), &InProcess { hub: self, origin }).await?;
        let after = latest_head().await?.map(|logged| logged.head);
        if let Some(head) = after {
            tenant.expect_head(self.origin(), head).await?;
        }
        let pause = self.shortest_interval().await?.unwrap_or(NO_INTERVAL) / HEADS_PER_INTERVAL;
        Ok(Stepped { has_sent: after != before, is_settled, pause })
    }

    /// Fails if a tenant is an old copy, which then refuses records.
    pub(crate) async fn compare_tenant(&self, tenant: &Log) -> Result<()> {
        let origin = tenant.origin();
        tenant.follow_next_generation(self.origin()).await?;
        match self.store.read(move |db| db.latest_head(origin)).await? {
            Some(logged) => tenant.expect_head(self.origin(), logged.head).await,
            None => Ok(()),
        }
    }

    fn membership_at(&self, hub: Hash) -> Result<Option<Membership>> {
        Ok(Membership::all(self)?.into_iter().find(|membership| membership.settings.origin == hub))
    }

    /// Lifts this tenant's refusal once its settings name a later generation, as `join` does for other members.
    async fn follow_next_generation(&self, hub: Hash) -> Result<()> {
        if self.behind().await?.is_none() {
            return Ok(());
        }
        let next = self.membership_at(hub)?.map_or(0, |membership| membership.settings.generation);
        self.store.write(move |db| db.lift_refusal_at_hub(hub, next)).await
    }

    /// Has this tenant refuse records, unless its keeper has chosen to go on without `head` already. The hub is
    /// believed, since it has the same keeper.
    async fn refuse_records_without(&self, hub: Hash, head: MemberHead) -> Result<()> {
        let Some(membership) = self.membership_at(hub)? else { return Ok(()) };
        let generation = head.generation;
        if membership.settings.generation > generation {
            return Ok(());
        }
        let fork = Fork::at_hub(&membership.name, hub, generation, head.tree().size);
        let save = move |db: &Db| {
            if db.knows_fork_at_hub(hub, generation)? { Ok(()) } else { db.save_fork(&fork, true) }
        };
        self.store.write(save).await
    }

    /// Fails if this tenant lacks the last head that its hub has of it, since then no new head is admitted.
    async fn expect_head(&self, hub: Hash, head: MemberHead) -> Result<()> {
        let last = head.tree();
        let has_it =
            move |db: &Db| Ok(last.size <= db.size()? && db.tree(TreeId::LOG).head(last.size)? == last);
        if self.store.read(has_it).await? {
            return Ok(());
        }
        self.refuse_records_without(hub, head).await?;
        let message = format!(
            "it lacks some of the {} entries whose head the hub has; restore a later backup of it, or go on \
             without them by setting generation = {} for the hub in its peaklog.toml",
            last.size,
            head.generation + 1
        );
        Err(ErrorKind::Invalid.error("log_forked", message))
    }
}
