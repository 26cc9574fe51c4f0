//! Checking the whole store, on one snapshot and in constant memory.
//!
//! Entries and events are the *records*: nothing can bring them back but a backup. The other tables are
//! *derived* from them. A *walk* reads every record, verifies it, derives those tables again and compares.
//!
//! ```text
//! schema, B-trees, indexes     the store's own integrity check
//! entries ─► commitments, signatures ─► tiles, digests, capsules
//! events  ─► leaves, links, capsules ─► tiles, runs, event index, event times, retry_keys, reads
//! ```
//!
//! A [repair] writes what the same walk derives. It signs nothing, and derives only from records that prove sound.

mod conclusion;
mod entries;
mod heads;
mod repair;
mod retention;
mod runs;
mod tiler;
mod walk;

pub use conclusion::Conclusion;
use peaklog_prover::{Hash, Verdict};
use repair::repair_store;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use walk::Walk;

use super::Behind;
use crate::{
    ErrorKind, Log, Result,
    anchoring::{ChainAccess, PerChain, member},
    store::Store,
    sys::blocking,
};

/// What a check found.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[non_exhaustive]
pub struct Checked {
    /// The number of entries that were read.
    pub size: u64,
    /// The root that they give.
    #[schema(value_type = Option<String>)]
    pub root: Option<Hash>,
    /// The number of runs.
    pub runs: u64,
    /// The number of their events.
    pub events: u64,
    /// What is wrong in the store: the first few findings for each table.
    pub damage: Vec<Damage>,
    /// What was wrong before a repair.
    pub repaired: Vec<Damage>,
    /// What needs seeing to, though no record is harmed.
    pub warnings: Vec<String>,
    /// Each chain and hub that was asked. None is asked about a damaged tree.
    pub chains: Vec<ChainChecked>,
    /// Why the log refuses records, if it does.
    #[serde(default)]
    pub behind: Option<Behind>,
}

/// Whether a chain bears the store out.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[non_exhaustive]
pub struct ChainChecked {
    /// Its name in the settings.
    pub chain: String,
    /// Its id. For a hub it is that of a chain on which the hub has anchored the log, or else 0.
    pub chain_id: u64,
    /// `intact` if its head is a prefix of the log and it holds every stored final anchor, `invalid` if not,
    /// and `unchecked` if it could not be asked.
    #[schema(value_type = String)]
    pub verdict: Verdict,
    /// How many anchors it confirmed.
    pub anchors: u64,
    /// The cause, unless it is intact.
    pub code: Option<String>,
    /// The same in words.
    pub message: Option<String>,
    /// The next step.
    pub hint: Option<String>,
}

impl From<PerChain<u64>> for ChainChecked {
    fn from(PerChain { chain, chain_id, outcome, .. }: PerChain<u64>) -> Self {
        let mut checked = Self {
            chain,
            chain_id,
            verdict: Verdict::Intact,
            anchors: 0,
            code: None,
            message: None,
            hint: None,
        };
        match outcome {
            Ok(anchors) => checked.anchors = anchors,
            Err(error) => {
                checked.verdict =
                    if error.kind == ErrorKind::Invalid { Verdict::Invalid } else { Verdict::Unchecked };
                checked.code = Some(error.code.into());
                checked.message = Some(error.message);
                checked.hint = error.hint;
            }
        }
        checked
    }
}

/// Something wrong in the store.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[non_exhaustive]
pub struct Damage {
    /// The table, or `schema` or `file`.
    pub table: String,
    /// What is wrong, and where.
    pub message: String,
    /// The way out.
    pub remedy: Remedy,
}

/// A way out of damage.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Remedy {
    /// [`Log::repair`] may derive it again.
    Repair,
    /// A salt or a digest is lost. Restore it, or forget what is left of it.
    Forget,
    /// A record is lost or changed, and only a backup has it.
    Restore,
}

pub(super) fn check_store(store: &Store) -> Result<Checked> {
    store.inspect(|db| {
        let mut walk = Walk::comparing(db);
        walk.all()?;
        Ok(walk.found)
    })
}

#[doc(hidden)]
impl Log {
    /// Recomputes the whole store and, with `chains`, compares it with each chain in the settings. It
    /// changes nothing, and holds up no writer.
    pub async fn check(&self, chains: Option<&ChainAccess>) -> Result<Checked> {
        let store = self.store.clone();
        self.complete(blocking(move || check_store(&store)).await?, chains).await
    }

    /// As [`Log::check`], but first mends all that can be derived. Writers wait long only for damage to the
    /// store's own structure. In a sound store it removes what a crash left behind: retired keys, and stale
    /// copies of what was forgotten.
    pub async fn repair(&self, chains: Option<&ChainAccess>) -> Result<Checked> {
        let _lock = self.lock_for_upkeep().await?;
        let store = self.store.clone();
        let checked = blocking(move || repair_store(&store)).await?;
        if checked.damage.is_empty() {
            self.remove_retired_keys().await?;
        }
        self.complete(checked, chains).await
    }

    /// Adds the findings about key files and chains to those of the walk.
    async fn complete(&self, mut checked: Checked, chains: Option<&ChainAccess>) -> Result<Checked> {
        match self.key_warnings().await {
            Ok(warnings) => checked.warnings.extend(warnings),
            Err(error) if error.kind == ErrorKind::Invalid || !checked.damage.is_empty() => {}
            Err(error) => return Err(error),
        }
        if checked.damage.is_empty() {
            checked.behind = self.behind().await?;
        }
        if let Some(access) = chains
            && checked.damage.iter().all(|damage| damage.remedy == Remedy::Forget)
        {
            checked.chains = access.agreement(self).await?.into_iter().map(Into::into).collect();
            let hubs = member::agreement(self, access).await?;
            checked.chains.extend(hubs.outcomes.into_iter().map(Into::into));
            checked.warnings.extend(hubs.warnings);
        }
        Ok(checked)
    }
}
