//! For whom the current task works, so that whatever is short can be shared fairly.
//!
//! A *party* is a token or a tenant. The API names the party of each request, and the layers below look it up
//! where work has to wait: in the writer's queue, for a reader, and for a [`WorkPermit`](super::permit::WorkPermit).
//! The node's own work and calls on a folder have no party.

use std::{
    num::NonZero,
    sync::{Arc, LazyLock},
    thread,
};

use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio_util::sync::CancellationToken;

use crate::{Error, ErrorKind};

tokio::task_local! {
    static CURRENT: Requester;
}

/// What a request is for. Each purpose has places of its own.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Purpose {
    /// Recording, with the reads that it needs. The node's own work counts as this.
    #[default]
    Record,
    /// A question or a download, which may take any time.
    Read,
    /// A look at the node's health, which must get through however busy it is.
    Monitor,
}

/// A kind of work of which one party may do only so much at once.
#[derive(Clone, Copy)]
pub(crate) enum Work {
    /// A read of the store, for [`Purpose::Read`].
    Question,
    /// A read of the store, for [`Purpose::Record`].
    Receipt,
    /// Counted in bytes.
    MediumBody,
    LargeBody,
}

impl Work {
    const ALL: [Self; 4] = [Self::Question, Self::Receipt, Self::MediumBody, Self::LargeBody];

    /// Each share is smaller than what the whole node has, so no party can take it all.
    fn share(self) -> usize {
        static CORES: LazyLock<usize> =
            LazyLock::new(|| thread::available_parallelism().map_or(1, NonZero::get));
        match self {
            // One long question must not hold up the same token's short ones, so there are at least two.
            Self::Question => (*CORES / 2).clamp(2, 4),
            Self::Receipt => 4,
            Self::MediumBody => 2 << 20,
            Self::LargeBody => 2,
        }
    }
}

/// A token or a tenant.
pub(crate) struct Party {
    /// By [`Work`].
    shares: [Arc<Semaphore>; Work::ALL.len()],
    /// For a tenant's token, that tenant.
    tenant: Option<Arc<Party>>,
    /// Cancelled once its token is revoked, or its tenant disabled.
    pub dismissed: CancellationToken,
}

impl Party {
    pub fn new(tenant: Option<Arc<Self>>) -> Arc<Self> {
        let shares = Work::ALL.map(|work| Arc::new(Semaphore::new(work.share())));
        Arc::new(Self { shares, tenant, dismissed: CancellationToken::new() })
    }
}

/// The error for a request whose party was dismissed while it was under way.
pub(crate) fn dismissed() -> Error {
    ErrorKind::Unauthorized.error("unauthorized", "the token is unknown or revoked")
}

/// Who asks, and for what.
#[derive(Clone, Default)]
pub(crate) struct Requester {
    pub party: Option<Arc<Party>>,
    pub purpose: Purpose,
}

/// Permits that are given back together.
#[derive(Default)]
pub(crate) struct Permits(Vec<OwnedSemaphorePermit>);

impl Permits {
    /// Waits for `amount` more. Everybody takes a token's first, then a tenant's, then a store's and then the
    /// node's, so no two can wait for each other.
    pub async fn add(&mut self, from: &Arc<Semaphore>, amount: u32) {
        self.0.extend(from.clone().acquire_many_owned(amount).await.ok());
    }
}

impl Requester {
    pub fn current() -> Self {
        CURRENT.try_with(Self::clone).unwrap_or_default()
    }

    /// Does `work` in this requester's name.
    pub fn scope<F: Future>(self, work: F) -> impl Future<Output = F::Output> {
        CURRENT.scope(self, work)
    }

    /// As [`Requester::scope`], for one poll of a stream.
    pub fn sync_scope<T>(self, work: impl FnOnce() -> T) -> T {
        CURRENT.sync_scope(self, work)
    }

    /// Waits until `amount` of `work` fits into the token's share, and into its tenant's. Only then does it queue
    /// with other parties, so it is never behind more than one share of each.
    pub async fn within_share(&self, work: Work, amount: u32) -> Permits {
        let mut permits = Permits::default();
        if let Some(token) = &self.party {
            permits.add(&token.shares[work as usize], amount).await;
            if let Some(tenant) = &token.tenant {
                permits.add(&tenant.shares[work as usize], amount).await;
            }
        }
        permits
    }
}
