//! Recomputing the whole store, on one snapshot and in flat memory.
//!
//! ```text
//! schema, B-trees, indexes     SQLite's own check
//! entries ─► commitments, signatures ─► tiles, digests, capsules
//! events  ─► leaves, links, capsules ─► tiles, runs, marks, retry_keys, reads
//! ```
//!
//! A repair is the same walk, writing what it derives. It signs nothing, and is undone unless the entries
//! and events prove sound.

mod entries;
mod runs;
mod tiler;
mod walk;

use peaklog_prover::{Hash, Verdict};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use walk::Walk;

use super::Behind;
use crate::{
    ErrorKind, Log, Result,
    chain::{Access, PerChain},
    store::{Store, custody::has_twin},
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
    /// Each chain that was asked. None is asked about a damaged tree.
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
    /// Its id.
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
        let (verdict, anchors, error) = match outcome {
            Ok(anchors) => (Verdict::Intact, anchors, None),
            Err(error) if error.kind == ErrorKind::Invalid => (Verdict::Invalid, 0, Some(error)),
            Err(error) => (Verdict::Unchecked, 0, Some(error)),
        };
        let hint = error.as_ref().and_then(|error| error.hint.clone());
        let (code, message) = error.map(|error| (error.code.into(), error.message)).unzip();
        Self { chain, chain_id, verdict, anchors, code, message, hint }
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
    store.inspect(|db| Walk::comparing(db).all())
}

/// Returns what stood in the way, if the store was left as it was.
fn rebuild(store: &Store) -> Result<Vec<Damage>> {
    let mut obstacles = Vec::new();
    store.write_alone(|db| {
        obstacles = store.inspect(|reader| Walk::rebuild(db, reader))?;
        Ok(obstacles.is_empty())
    })?;
    if obstacles.is_empty() {
        store.vacuum()?;
    }
    Ok(obstacles)
}

#[doc(hidden)]
impl Log {
    /// Recomputes the whole store and, with `chains`, compares it with each chain in the settings. It
    /// changes nothing, and holds up no writer.
    pub async fn check(&self, chains: Option<&Access>) -> Result<Checked> {
        let store = self.store.clone();
        self.complete(blocking(move || check_store(&store)).await?, chains).await
    }

    /// As [`Log::check`], but first rebuilds all that can be derived, if any of it is damaged. Writers wait
    /// meanwhile. While an entry or an event is damaged it changes nothing. In a sound store it removes
    /// what a crash left behind: retired keys, and stale copies of what was forgotten.
    pub async fn repair(&self, chains: Option<&Access>) -> Result<Checked> {
        let store = self.store.clone();
        let repair = move || {
            let mut before = check_store(&store)?;
            if before.damage.is_empty() {
                store.scrub()?;
                before.warnings.retain(|warning| warning != walk::UNSCRUBBED);
            }
            if !before.damage.iter().any(|damage| damage.remedy == Remedy::Repair) {
                return Ok(before);
            }
            let obstacles = rebuild(&store)?;
            if !obstacles.is_empty() {
                before.damage.retain(|damage| {
                    damage.remedy != Remedy::Restore && !obstacles.iter().any(|o| o.message == damage.message)
                });
                before.damage.splice(..0, obstacles);
                return Ok(before);
            }
            let mut after = check_store(&store)?;
            after.repaired = before.damage.into_iter().filter(|was| !after.damage.contains(was)).collect();
            for Damage { table, message, .. } in &after.repaired {
                if message.starts_with(walk::SQLITE_REPORTS) && has_twin(table)? {
                    after.warnings.push(format!(
                        "the table {table} and an index of it differed, and no hash shows which was right: \
                         the table was kept"
                    ));
                }
            }
            Ok(after)
        };
        let checked = blocking(repair).await?;
        if checked.damage.is_empty() {
            self.remove_retired_keys().await?;
        }
        self.complete(checked, chains).await
    }

    /// Adds what lies outside the store.
    async fn complete(&self, mut checked: Checked, chains: Option<&Access>) -> Result<Checked> {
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
        }
        Ok(checked)
    }
}
