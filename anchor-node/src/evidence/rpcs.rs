//! The RPCs that a holder of evidence trusts.

use peaklog_prover::verify::Lookup;
use secrecy::{ExposeSecret, SecretString};

use crate::{Finality, Observer, Result};

/// Where a plain `anvil` listens.
const ANVIL_URL: &str = "http://127.0.0.1:8545";
const ANVIL_CHAIN_ID: u64 = 31337;

/// Whom to ask about anchors. Without a URL, a local Anvil is asked, and only about anchors on Anvil.
#[derive(Clone, Debug, Default)]
pub struct Rpcs {
    /// One for each chain. Further ones for a chain are fallbacks.
    pub urls: Vec<SecretString>,
    /// Which block settles an anchor, if not the chain's default.
    pub finality: Option<Finality>,
}

impl Rpcs {
    /// Connects in order to answer `lookups`. If there are none, nothing is contacted.
    pub async fn connect_for(&self, lookups: &[Lookup]) -> Result<Observer> {
        let is_on_anvil = lookups.iter().any(|lookup| lookup.log.chain_id == ANVIL_CHAIN_ID);
        if lookups.is_empty() || (self.urls.is_empty() && !is_on_anvil) {
            return Observer::connect(&[], self.finality).await;
        }
        self.connect().await
    }

    /// Connects for look-ups that are not known yet.
    pub async fn connect(&self) -> Result<Observer> {
        if self.urls.is_empty() {
            // Nobody chose this RPC, so it may speak for the development chain alone.
            let local = Observer::connect(&[ANVIL_URL], self.finality).await?;
            if local.chain_ids() == [ANVIL_CHAIN_ID] {
                return Ok(local);
            }
        }
        let urls: Vec<_> = self.urls.iter().map(ExposeSecret::expose_secret).collect();
        Observer::connect(&urls, self.finality).await
    }
}
