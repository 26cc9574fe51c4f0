//! Places for requests and memory for their bodies, which every log of the process draws on.
//!
//! An account may take more of a resource only while it holds less than twice what is free. So alone it gets two
//! thirds, a second gets two thirds of the rest, and so on. It takes five greedy ones to leave no room.

use std::sync::{
    Arc,
    atomic::{AtomicUsize, Ordering},
};

use super::{Account, meter::Unit};
use crate::{
    api::error::RequestError,
    sys::{
        party::{Purpose, Requester},
        permit::MEDIUM_BYTES,
    },
};

const MIB: usize = 1 << 20;

#[derive(Clone, Copy)]
pub(super) enum Resource {
    /// Requests under way, of any purpose.
    Requests,
    /// Those of them that are for [`Purpose::Read`].
    Questions,
    /// Those of them that are for [`Purpose::Monitor`].
    Monitors,
    /// The first mebibyte of each write's body, apart from the rest, so that large bodies leave room for others.
    BodyStarts,
    BodyRests,
    QuestionBodies,
}

impl Resource {
    /// How much the node has, and how much of that one tenant may hold.
    fn capacity(self) -> (usize, usize) {
        match self {
            Self::Requests => (800, 200),
            Self::Questions => (200, 50),
            Self::Monitors => (150, 25),
            Self::BodyStarts => (48 * MIB, 24 * MIB),
            // Two thirds of 96 MiB hold one body of the largest size.
            Self::BodyRests => (128 * MIB, 96 * MIB),
            Self::QuestionBodies => (96 * MIB, 48 * MIB),
        }
    }
}

/// How much of each [`Resource`] is held.
#[derive(Default)]
pub(super) struct Holdings([AtomicUsize; 6]);

static NODE: Holdings = Holdings([const { AtomicUsize::new(0) }; 6]);

impl Holdings {
    /// Returns how much was held before.
    fn add(&self, resource: Resource, amount: usize) -> usize {
        self.0[resource as usize].fetch_add(amount, Ordering::Relaxed)
    }

    fn remove(&self, resource: Resource, amount: usize) {
        self.0[resource as usize].fetch_sub(amount, Ordering::Relaxed);
    }
}

/// An amount of one resource, which is given back when this is dropped.
pub(super) struct Reservation {
    account: Arc<Account>,
    resource: Resource,
    amount: usize,
}

impl Reservation {
    pub fn take(account: &Arc<Account>, resource: Resource, amount: usize) -> Result<Self, RequestError> {
        let mut held = Self::nothing(account, resource);
        held.grow_to(amount)?;
        Ok(held)
    }

    fn nothing(account: &Arc<Account>, resource: Resource) -> Self {
        Self { account: account.clone(), resource, amount: 0 }
    }

    /// After a refusal the amount is held all the same, so the caller must drop this.
    fn grow_to(&mut self, amount: usize) -> Result<(), RequestError> {
        let more = amount - std::mem::replace(&mut self.amount, amount);
        if more == 0 {
            return Ok(());
        }
        let Self { account, resource, .. } = &*self;
        let (of_node, of_tenant) = resource.capacity();
        let held = account.holdings.add(*resource, more);
        let tenant = account.tenant.as_ref().map(|tenant| (tenant, tenant.holdings.add(*resource, more)));
        let mut free = of_node.saturating_sub(NODE.add(*resource, more));
        if more > free {
            return Err(RequestError::Overloaded);
        }
        if let Some((tenant, held)) = tenant {
            if held + more > of_tenant || held >= 2 * free {
                return Err(RequestError::OverShare { holder: tenant.holder.clone() });
            }
            free = free.min(of_tenant - held);
        }
        if held >= 2 * free {
            return Err(RequestError::OverShare { holder: account.holder.clone() });
        }
        Ok(())
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        let tenants = self.account.tenant.as_ref().map(|tenant| &tenant.holdings);
        for holdings in [&NODE, &self.account.holdings].into_iter().chain(tenants) {
            holdings.remove(self.resource, self.amount);
        }
    }
}

/// The memory that one request's body takes up.
pub(crate) struct BodyRoom {
    account: Arc<Account>,
    /// Its start and its rest, once it is longer than [`BodyRoom::FREE_BYTES`].
    held: Option<[Reservation; 2]>,
}

impl BodyRoom {
    /// This much of each body needs no room, so a small request is never refused for the lack of it.
    pub const FREE_BYTES: usize = 64 << 10;

    pub fn new(account: Arc<Account>) -> Self {
        Self { account, held: None }
    }

    pub(in crate::api) fn grow_to(&mut self, length: usize) -> Result<(), RequestError> {
        if length <= Self::FREE_BYTES {
            return Ok(());
        }
        let [start, rest] = self.held.get_or_insert_with(|| {
            let resources = match Requester::current().purpose {
                Purpose::Record => [Resource::BodyStarts, Resource::BodyRests],
                _ => [Resource::QuestionBodies; 2],
            };
            resources.map(|resource| Reservation::nothing(&self.account, resource))
        });
        start.grow_to(length.min(MEDIUM_BYTES) - Self::FREE_BYTES)?;
        rest.grow_to(length.saturating_sub(MEDIUM_BYTES))
    }

    /// Counts the whole body against the quota.
    pub(in crate::api) fn charge(&self, length: usize) -> Result<(), RequestError> {
        self.account.charge(Unit::Bytes, length as u64)
    }
}
