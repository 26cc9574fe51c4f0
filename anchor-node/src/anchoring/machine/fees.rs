//! What to offer for gas, in wei.

use crate::{config::chain::Policy, store::anchoring::Fees};

/// What a job would take now.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Quote {
    pub gas: u64,
    pub base_fee: u128,
    pub tip: u128,
    /// A rollup's fees for L1 data and for its operator, which no field of the transaction limits.
    pub surcharge: u128,
}

/// The least that geth takes in place of `fee`: a tenth more, and at least one wei.
fn raised(fee: u128) -> u128 {
    fee.saturating_add(fee.div_ceil(10).max(1))
}

impl Quote {
    /// The estimate and a quarter more, since on Arbitrum the gas used moves with the price of L1 data.
    pub fn gas_limit(&self) -> u64 {
        self.gas.saturating_add(self.gas / 4)
    }

    pub fn likely_cost(&self, policy: &Policy) -> u128 {
        let price = self.base_fee.saturating_add(self.tip.max(policy.min_tip));
        price.saturating_mul(self.gas.into()).saturating_add(self.surcharge)
    }

    /// The most that it can cost, unless the surcharge more than doubles.
    pub fn worst_cost(&self, fees: Fees) -> u128 {
        fees.cap.saturating_mul(self.gas_limit().into()).saturating_add(self.surcharge.saturating_mul(2))
    }

    /// Fees that outlast a doubling of the base fee. `None` if the ceiling is not above the base fee.
    pub fn fees(&self, policy: &Policy) -> Option<Fees> {
        let tip = self.tip.max(policy.min_tip);
        let cap = self.base_fee.saturating_mul(2).saturating_add(tip).min(policy.max_fee);
        (policy.max_fee > self.base_fee).then_some(Fees { cap, tip: tip.min(cap) })
    }

    /// Fees that replace `old` in a pool. `None` if the ceiling leaves no room.
    pub fn fees_over(&self, old: Fees, policy: &Policy) -> Option<Fees> {
        let market = self.fees(policy)?;
        let fees = Fees { cap: market.cap.max(raised(old.cap)), tip: market.tip.max(raised(old.tip)) };
        (fees.cap <= policy.max_fee).then_some(fees)
    }
}
