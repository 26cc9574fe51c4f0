//! One token's or tenant's use of the node, and answering a request in its name.

use std::{
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::Instant,
};

use axum::{extract::Request, middleware::Next, response::Response};

use super::{
    meter::{Meter, Shortfall, Unit},
    reply::{Downloads, Hangup, held_while_sent},
    room::{Holdings, Reservation, Resource},
};
use crate::{
    Result,
    api::error::RequestError,
    config::Quota,
    sys::party::{Party, Purpose, Requester, dismissed},
};

pub(crate) struct Account {
    /// Such as "the token ci", for messages.
    pub(super) holder: String,
    pub party: Arc<Party>,
    /// For a tenant's token, that tenant's account, in which all that the token uses counts too.
    pub(super) tenant: Option<Arc<Account>>,
    pub(super) holdings: Holdings,
    pub(super) downloads: Downloads,
    meter: Mutex<Meter>,
}

impl Account {
    pub(super) fn new(holder: String, tenant: Option<Arc<Self>>) -> Arc<Self> {
        Arc::new(Self {
            holder,
            party: Party::new(tenant.as_ref().map(|tenant| tenant.party.clone())),
            tenant,
            holdings: Holdings::default(),
            downloads: Downloads::default(),
            meter: Mutex::default(),
        })
    }

    /// Answers a request, if it is within this account's share and quota.
    pub async fn answer(
        self: Arc<Self>,
        purpose: Purpose,
        mut request: Request,
        next: Next,
    ) -> Result<Response> {
        let place = Reservation::take(&self, Resource::Requests, 1)?;
        let place_for_purpose = match purpose {
            Purpose::Record => None,
            Purpose::Read => Some(Reservation::take(&self, Resource::Questions, 1)?),
            Purpose::Monitor => Some(Reservation::take(&self, Resource::Monitors, 1)?),
        };
        // A holder who is over the quota can still see how the log is doing.
        if purpose != Purpose::Monitor {
            self.charge(Unit::Requests, 1)?;
        }
        let hangup = request.extensions_mut().remove::<Hangup>();
        request.extensions_mut().insert(self.clone());

        let requester = Requester { party: Some(self.party.clone()), purpose };
        let answering = requester.clone().scope(next.run(request));
        let response = match purpose {
            // A revoked token's write is refused while it arrives or waits. Once it runs, its reply must tell the truth.
            Purpose::Record => answering.await,
            _ => self.party.dismissed.run_until_cancelled(answering).await.ok_or_else(dismissed)?,
        };
        Ok(held_while_sent(response, &self, requester, hangup, (place, place_for_purpose)))
    }

    /// Takes `amount` from its quota and from its tenant's, or from neither.
    pub(super) fn charge(&self, unit: Unit, amount: u64) -> Result<(), RequestError> {
        let mut own = self.meter();
        let mut tenants = self.tenant.as_deref().map(|tenant| (tenant, tenant.meter()));
        if !own.limits(unit) && !tenants.as_ref().is_some_and(|(_, meter)| meter.limits(unit)) {
            return Ok(());
        }
        let now = Instant::now();
        let charged = own.after(unit, amount, now).map_err(|shortfall| self.refusal(shortfall))?;
        if let Some((tenant, meter)) = &mut tenants {
            **meter = meter.after(unit, amount, now).map_err(|shortfall| tenant.refusal(shortfall))?;
        }
        *own = charged;
        Ok(())
    }

    fn refusal(&self, Shortfall { quota, wait }: Shortfall) -> RequestError {
        let holder = self.holder.clone();
        match wait {
            Some(wait) => RequestError::OverQuota { holder, quota, seconds: wait.as_secs() as u32 + 1 },
            None => RequestError::LargerThanQuota { holder, quota },
        }
    }

    pub(super) fn set_quota(&self, quota: Quota) {
        self.meter().set_quota(quota);
    }

    /// Whether a request, or work that one began, is under way. Each such keeps the account or its party.
    pub(super) fn is_busy(self: &Arc<Self>) -> bool {
        Arc::strong_count(self) > 1 || Arc::strong_count(&self.party) > 1
    }

    /// Ends its requests.
    pub(super) fn dismiss(&self) {
        self.party.dismissed.cancel();
        self.downloads.hang_up();
    }

    fn meter(&self) -> MutexGuard<'_, Meter> {
        self.meter.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
