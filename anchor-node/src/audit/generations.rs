//! Which generation's anchors belong in a log file.

use std::collections::HashMap;

use peaklog_prover::{Hash, verify::Dating};

/// The latest generation on each chain, and at each hub on each chain.
pub(crate) struct LatestGenerations(HashMap<(u64, Option<Hash>), (u64, u64)>);

impl LatestGenerations {
    pub fn among<'a>(anchors: impl Iterator<Item = &'a Dating>) -> Self {
        let mut latest = HashMap::new();
        for dating in anchors {
            let generation = latest.entry(dating.place()).or_default();
            *generation = dating.generation().max(*generation);
        }
        Self(latest)
    }

    /// Whether a later generation has taken the place of this anchor's.
    pub fn replaces(&self, dating: &Dating) -> bool {
        self.0.get(&dating.place()).is_some_and(|latest| dating.generation() < *latest)
    }
}
