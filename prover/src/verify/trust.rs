//! What the verifier knows from elsewhere.

use super::LogAt;
use crate::{Address, Code, Fault, Gap, Hash, HexBytes, KeyHistory, Release, Report, fault::require};

/// The verifier's pins. The default has none, and can still prove a time.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Trust {
    /// The log must have this origin.
    pub origin: Option<Hash>,
    /// A signing key, anywhere in the log's history, must have this `keyid` or these raw bytes.
    pub key: Option<HexBytes>,
    /// If there are any, anchors under other log ids are passed over.
    pub log_ids: Vec<Hash>,
    /// Contracts to trust besides the released registry.
    pub registries: Vec<Address>,
}

impl Trust {
    /// Whether an anchor under this log id, in this registry, can prove a time.
    pub fn accepts(&self, log_id: Hash, registry: Address) -> bool {
        self.counts(log_id) && self.trusts(registry)
    }

    /// Where on these chains the pinned log ids may be. Each commits to its chain and registry, so it is
    /// found in at most one place.
    pub fn pinned_on(&self, chain_ids: &[u64]) -> Vec<LogAt> {
        let mut logs = Vec::new();
        for &chain_id in chain_ids {
            for &registry in [Release::current().address].iter().chain(&self.registries) {
                logs.extend(self.log_ids.iter().map(|&log_id| LogAt { chain_id, registry, log_id }));
            }
        }
        logs
    }

    pub(super) fn check_origin(&self, keys: &KeyHistory) -> Result<(), Fault> {
        if let Some(origin) = self.origin {
            require(origin == keys.origin(), Code::SignatureInvalid, || {
                format!("this is of the log {}, not of the pinned {origin}", keys.origin())
            })?;
        }
        Ok(())
    }

    /// A record knows only the keys up to its own making, so a key that it lacks may be a later one of the
    /// same log. That is no sign of tampering, and is checked after all that would be.
    pub(super) fn check_key(&self, keys: &KeyHistory) -> Result<(), Fault> {
        let Some(HexBytes(pin)) = &self.key else { return Ok(()) };
        let found =
            keys.sets().flat_map(|set| set.signing).any(|key| key.id().0 == **pin || key.bytes() == pin);
        require(found, Code::UnknownKey, || {
            "the pinned key is not among its signing keys: it is older than that key, or of another log"
                .into()
        })
    }

    pub(super) fn pins_keeper(&self) -> bool {
        self.origin.is_some() || self.key.is_some()
    }

    pub(super) fn counts(&self, log_id: Hash) -> bool {
        self.log_ids.is_empty() || self.log_ids.contains(&log_id)
    }

    pub(super) fn trusts(&self, registry: Address) -> bool {
        registry == Release::current().address || self.registries.contains(&registry)
    }

    /// Lists what the missing pins leave open. A log id commits to an origin, so a proven anchor under
    /// a pinned one names the keeper too. `has_one_history` says whether some proven log id is known to have
    /// no other history.
    pub(super) fn list_gaps(&self, report: &mut Report, has_one_history: bool) {
        let under_pinned_id = !self.log_ids.is_empty() && report.time.is_some();
        if !self.pins_keeper() && !under_pinned_id {
            report.leaves_out(Gap::Keeper, "who keeps this log (pin its origin or key)");
        }
        if !under_pinned_id {
            report.leaves_out(Gap::OnlyHistory, "that the keeper has no other history (pin its log id)");
        } else if !has_one_history {
            let text = "that the hub logged no other history of this log (audit it with the hub's log)";
            report.leaves_out(Gap::OnlyHistory, text);
        }
    }
}
