//! Listing runs, and showing one.

use std::collections::{BTreeSet, HashMap};

use peaklog_prover::RunState;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{Access, end_user, find_run, writer::capsule_at};
use crate::{
    Log, Result,
    log::claimed,
    store::{
        Db,
        runs::{Opener, Role, Run, RunFilter},
    },
};

/// The most runs in one reply.
const PAGE: u64 = 1000;

/// Where a run stands, as the store has it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[non_exhaustive]
pub struct RunSummary {
    /// Its id.
    pub run: String,
    /// `open`, `sealed` or `abandoned`.
    #[schema(value_type = String)]
    pub state: RunState,
    /// Why it ended.
    pub reason: Option<String>,
    /// The number of events.
    pub count: u64,
    /// When it was opened: a claim.
    pub opened: String,
    /// When it was last written to: a claim.
    pub updated: String,
    /// Who ran it.
    pub principal: Option<String>,
    /// For whom.
    pub on_behalf_of: Option<String>,
    /// The run that spawned it.
    pub parent_run: Option<String>,
    /// The run that it carries on.
    pub continues: Option<String>,
}

/// A run, with its loose ends.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[non_exhaustive]
pub struct RunDetail {
    /// Where it stands.
    #[serde(flatten)]
    pub summary: RunSummary,
    /// The token that opened it.
    pub opened_by: String,
    /// The other tokens that its opener let write to it.
    pub writers: Vec<String>,
    /// The token that ended it, if its final capsule names one.
    pub ended_by: Option<String>,
    /// Those of `parent_run` and `continues` that are only its opener's claim, since that token may not write
    /// to the run which they name.
    pub claimed_links: Vec<String>,
    /// The `seq` of each intent that has no outcome and was not denied. Its action may or may not have happened.
    pub intents_without_outcome: Vec<u64>,
    /// The `seq` of each intent that has a denial in place of an outcome.
    #[serde(default)]
    pub denied_intents: Vec<u64>,
}

impl From<Run> for RunSummary {
    fn from(run: Run) -> Self {
        let Run { name, state, reason, count, opener, .. } = run;
        let Opener { principal, on_behalf_of, parent_run, continues } = opener;
        let opened = claimed(run.opened);
        let updated = claimed(run.touched);
        Self {
            run: name,
            state,
            reason,
            count,
            opened,
            updated,
            principal,
            on_behalf_of,
            parent_run,
            continues,
        }
    }
}

/// An outcome's `intent` is that intent's `id` or its `seq`. One that names none answers the latest
/// intent that is still unanswered.
fn intents_without_outcome(db: &Db, run: &Run) -> Result<Vec<u64>> {
    let mut intents = db.indexed_in_run(run.id, Role::Intent, 0..run.count)?.into_iter().peekable();
    let mut open = BTreeSet::new();
    let mut by_id = HashMap::new();
    for outcome in db.indexed_in_run(run.id, Role::Outcome, 0..run.count)? {
        while let Some(intent) = intents.next_if(|intent| intent.seq < outcome.seq) {
            open.insert(intent.seq);
            by_id.insert(intent.key, intent.seq);
        }
        let answered = match outcome.key.as_str() {
            "" => open.last().copied(),
            key => by_id.remove(key).or_else(|| key.parse().ok()),
        };
        if let Some(seq) = answered {
            open.remove(&seq);
        }
    }
    Ok(open.into_iter().chain(intents.map(|intent| intent.seq)).collect())
}

fn detail(db: &Db, run: Run) -> Result<RunDetail> {
    let access = Access::of_run(db, &run)?;
    let capsule = db.last_capsule(run.id)?.map(|position| capsule_at(db, position)).transpose()?;
    let mut claimed_links = Vec::new();
    for (field, name) in [("parent_run", &run.opener.parent_run), ("continues", &run.opener.continues)] {
        if let Some(name) = name
            && let Some(target) = db.run(name)?
            && !Access::of_run(db, &target)?.may_write(db, &access.opener)?
        {
            claimed_links.push(field.into());
        }
    }
    Ok(RunDetail {
        opened_by: access.opener,
        writers: access.writers,
        ended_by: capsule.and_then(|capsule| capsule.ended_by.clone()),
        claimed_links,
        intents_without_outcome: intents_without_outcome(db, &run)?,
        denied_intents: Vec::new(),
        summary: run.into(),
    })
}

impl Log {
    pub(crate) async fn runs(&self, filter: RunFilter) -> Result<Vec<RunSummary>> {
        let list = move |db: &Db| {
            let after = filter.after.as_deref().map(|id| find_run(db, id)).transpose()?;
            let limit = filter.limit.unwrap_or(PAGE).min(PAGE);
            let runs = end_user::list_runs(db, &filter, after.map(|run| run.id), limit)?;
            Ok(runs.into_iter().map(Into::into).collect())
        };
        self.store.read(list).await
    }

    pub(crate) async fn run(&self, id: String) -> Result<RunDetail> {
        let mut detail = self.store.read(move |db| detail(db, find_run(db, &id)?)).await?;
        // Denials are not indexed, so the events are read only if one could follow an unanswered intent.
        if detail.intents_without_outcome.first().is_some_and(|first| first + 1 < detail.summary.count) {
            let unanswered = std::mem::take(&mut detail.intents_without_outcome);
            (detail.denied_intents, detail.intents_without_outcome) =
                self.split_off_denied(detail.summary.run.clone(), unanswered).await?;
        }
        Ok(detail)
    }
}
