//! What is left of a quota.

use std::time::{Duration, Instant};

use crate::config::{Quota, Rate};

/// What a quota counts.
#[derive(Clone, Copy)]
pub(super) enum Unit {
    Requests,
    Bytes,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Meter {
    quota: Quota,
    /// By [`Unit`]: when the whole allowance will be back. Each use moves that on.
    replenished_at: [Option<Instant>; 2],
}

/// Why an amount cannot be taken now.
pub(super) struct Shortfall {
    /// The limit, in words.
    pub quota: String,
    /// After how long it can. It never can if it is more than the whole allowance.
    pub wait: Option<Duration>,
}

impl Meter {
    /// A limit that changes starts with its whole allowance.
    pub fn set_quota(&mut self, quota: Quota) {
        let before = *self;
        self.quota = quota;
        for unit in [Unit::Requests, Unit::Bytes] {
            if self.rate(unit) != before.rate(unit) {
                self.replenished_at[unit as usize] = None;
            }
        }
    }

    pub fn limits(&self, unit: Unit) -> bool {
        self.rate(unit).is_some()
    }

    /// The meter as it is once `amount` has been taken.
    pub fn after(mut self, unit: Unit, amount: u64, now: Instant) -> Result<Self, Shortfall> {
        let Some(rate) = self.rate(unit) else { return Ok(self) };
        let shortfall = |wait| match unit {
            Unit::Requests => Shortfall { quota: rate.as_requests(), wait },
            Unit::Bytes => Shortfall { quota: rate.as_bytes(), wait },
        };
        if amount > rate.amount.get() {
            return Err(shortfall(None));
        }
        let nanos = rate.period().as_nanos() * u128::from(amount) / u128::from(rate.amount.get());
        let replenished_at = &mut self.replenished_at[unit as usize];
        let owed = replenished_at.map_or(Duration::ZERO, |time| time.saturating_duration_since(now));
        let owed = owed + Duration::from_nanos(nanos as u64);
        if owed > rate.period() {
            return Err(shortfall(Some(owed - rate.period())));
        }
        *replenished_at = Some(now + owed);
        Ok(self)
    }

    fn rate(&self, unit: Unit) -> Option<Rate> {
        match unit {
            Unit::Requests => self.quota.requests,
            Unit::Bytes => self.quota.bytes,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_allowance_comes_back_evenly_and_does_not_pile_up() {
        let mut meter = Meter::default();
        meter.set_quota(Quota { requests: Rate::of_requests("6/m").ok(), bytes: None });
        let start = Instant::now();
        let mut use_up_at = |seconds| {
            let mut taken = 0;
            loop {
                match meter.after(Unit::Requests, 1, start + Duration::from_secs(seconds)) {
                    Ok(charged) => meter = charged,
                    Err(shortfall) => return (taken, shortfall.wait.unwrap().as_secs()),
                }
                taken += 1;
            }
        };
        assert_eq!(use_up_at(0), (6, 10));
        assert_eq!(use_up_at(25), (2, 5));
        assert_eq!(use_up_at(9000), (6, 10));
    }
}
