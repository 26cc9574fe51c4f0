//! What each member may take of its hub, so that none can crowd out the others. The counts are kept by
//! origin, so more tokens give a member no more.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::{Duration, Instant},
};

use peaklog_prover::Hash;

use crate::{ErrorKind, Result, config::HubLimits};

/// How many requests of one member are answered at once. A member needs only one.
const REQUESTS: u32 = 4;
const HOUR: Duration = Duration::from_secs(3_600);

/// What each member has used. Clones share the counts.
#[derive(Clone)]
pub(crate) struct Quotas {
    heads_per_hour: u32,
    members: Arc<Mutex<HashMap<Hash, Usage>>>,
}

struct Usage {
    requests: u32,
    /// When the member will have its whole allowance of heads again. Each head moves this on.
    replenished_at: Instant,
}

/// One request of a member. It counts until it is dropped.
pub(crate) struct MemberRequest {
    quotas: Quotas,
    origin: Hash,
}

impl Quotas {
    pub fn new(limits: &HubLimits) -> Self {
        Self { heads_per_hour: limits.heads_per_hour.get(), members: Arc::default() }
    }

    /// Counts a request of this member, or refuses it if the member has too many under way.
    pub fn begin(&self, origin: Hash) -> Result<MemberRequest> {
        let mut members = self.members();
        let usage =
            members.entry(origin).or_insert_with(|| Usage { requests: 0, replenished_at: Instant::now() });
        if usage.requests >= REQUESTS {
            let message = format!("a member may have {REQUESTS} requests under way at once");
            return Err(ErrorKind::Unavailable.error("overloaded", message).hint("try again shortly"));
        }
        usage.requests += 1;
        Ok(MemberRequest { quotas: self.clone(), origin })
    }

    fn members(&self) -> MutexGuard<'_, HashMap<Hash, Usage>> {
        self.members.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl MemberRequest {
    /// Takes one head from the member's allowance, or refuses if none is left.
    pub fn take_head(&self, now: Instant) -> Result<()> {
        let limit = self.quotas.heads_per_hour;
        let mut members = self.quotas.members();
        let Some(usage) = members.get_mut(&self.origin) else { return Ok(()) };
        let replenished_at = usage.replenished_at.max(now) + HOUR / limit;
        if replenished_at > now + HOUR {
            let message = format!("this hub takes at most {limit} heads an hour from one member");
            let hint = "nothing is lost, since the next head covers all before it; send heads less often";
            return Err(ErrorKind::Unavailable.error("too_many_heads", message).hint(hint));
        }
        usage.replenished_at = replenished_at;
        Ok(())
    }
}

impl Drop for MemberRequest {
    fn drop(&mut self) {
        if let Some(usage) = self.quotas.members().get_mut(&self.origin) {
            usage.requests -= 1;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_allowance_of_heads_comes_back_evenly_and_does_not_pile_up() {
        let request = Quotas::new(&HubLimits::default()).begin(Hash::ZERO).unwrap();
        let start = Instant::now();
        let taken_at = |time| (0..1000).take_while(|_| request.take_head(time).is_ok()).count();
        assert_eq!(taken_at(start), 360);
        assert_eq!(taken_at(start + Duration::from_secs(25)), 2);
        assert_eq!(taken_at(start + 24 * HOUR), 360);
    }
}
