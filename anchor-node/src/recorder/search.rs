//! Finding runs by part of an id or a name, in either case, and counting them.

use jiff::Timestamp;
use peaklog_prover::RunState;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::{RunFilter, RunSummary, check_run_id, end_user::Party, find_run};
use crate::{
    Log, Result,
    store::{Db, runs::Run},
};

/// The most runs in one reply.
const MAX_LISTED: usize = 1000;
/// How many runs are read in one transaction, and in how many transactions for one request.
const RUNS_AT_ONCE: u64 = 1000;
const MAX_READS: usize = 100;

/// Which runs to find. Text matches any part of a name, in either case. Times are the recorder's claims.
#[derive(Clone, Default, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct RunSearch {
    /// Only runs with this in their id, their principal or their party.
    text: Option<String>,
    /// Only runs with this in their principal.
    principal: Option<String>,
    /// Only runs with this in their party. The end user of a trace matches only by the exact name.
    on_behalf_of: Option<String>,
    /// Only runs that name exactly this one as their `parent_run`.
    parent_run: Option<String>,
    /// Only runs that are `open`, `sealed` or `abandoned`.
    #[param(value_type = Option<String>)]
    state: Option<RunState>,
    /// Only runs that had not ended before this time, in RFC 3339.
    #[param(value_type = Option<String>)]
    from: Option<Timestamp>,
    /// Only runs opened before this time.
    #[param(value_type = Option<String>)]
    to: Option<Timestamp>,
    /// Only runs that were opened before this one.
    after: Option<String>,
    /// The most runs to list, up to the default of 1,000.
    limit: Option<usize>,
}

/// The runs that match.
#[derive(Default, Serialize, ToSchema)]
pub(crate) struct FoundRuns {
    /// The newest first.
    runs: Vec<RunSummary>,
    /// How many match, listed or not.
    total: u64,
    /// One request looks at 100,000 runs. If it stopped there, this is the `after` with which to count on.
    stopped_at: Option<String>,
    /// The run whose id is exactly `text`, whatever the other filters say.
    exact: Option<RunSummary>,
}

/// Text without its case. Going through upper case also makes `ß` equal to `ss`, and `ς` to `σ`.
fn folded(text: &str) -> String {
    text.chars().flat_map(char::to_uppercase).flat_map(char::to_lowercase).collect()
}

/// Part of a name.
struct Part(String);

impl Part {
    fn of(text: Option<&str>) -> Option<Self> {
        text.map(|text| Self(folded(text.trim())))
    }

    fn is_in(&self, name: Option<&str>) -> bool {
        name.is_some_and(|name| folded(name).contains(&self.0))
    }
}

impl RunSearch {
    /// Those of `runs` that pass the filters on names.
    fn keep_matching(&self, db: &Db, runs: Vec<Run>) -> Result<Vec<Run>> {
        let text = Part::of(self.text.as_deref());
        let principal = Part::of(self.principal.as_deref());
        let party = Part::of(self.on_behalf_of.as_deref());
        let mut end_user = Party::named(self.on_behalf_of.as_deref().unwrap_or_default());
        let mut kept = Vec::new();
        for run in runs {
            let its_principal = run.opener.principal.as_deref();
            let its_party = run.opener.on_behalf_of.as_deref();
            let names = [Some(run.name.as_str()), its_principal, its_party];
            let passes = text.as_ref().is_none_or(|part| names.iter().any(|name| part.is_in(*name)))
                && principal.as_ref().is_none_or(|part| part.is_in(its_principal))
                && (party.as_ref().is_none_or(|part| part.is_in(its_party)) || end_user.owns(db, &run)?);
            if passes {
                kept.push(run);
            }
        }
        Ok(kept)
    }

    /// The matches among the next runs before the run `after`, and the last of those runs if more may follow.
    fn next_page(&self, db: &Db, after: Option<&str>) -> Result<(Vec<Run>, Option<String>)> {
        let filter = RunFilter {
            from: self.from,
            to: self.to,
            state: self.state,
            newest_first: true,
            ..RunFilter::default()
        };
        let after = after.map(|id| find_run(db, id)).transpose()?;
        let runs = db.list_runs_of_parent(
            self.parent_run.as_deref(),
            &filter,
            after.map(|run| run.id),
            RUNS_AT_ONCE,
        )?;
        let last = runs.last().filter(|_| runs.len() as u64 == RUNS_AT_ONCE).map(|run| run.name.clone());
        Ok((self.keep_matching(db, runs)?, last))
    }
}

impl Log {
    pub(crate) async fn search_runs(&self, search: RunSearch) -> Result<FoundRuns> {
        let limit = search.limit.unwrap_or(MAX_LISTED).min(MAX_LISTED);
        let mut found = FoundRuns::default();
        if let Some(id) = search.text.as_deref().and_then(|text| check_run_id(text.trim()).ok()) {
            let id = id.to_owned();
            found.exact = self.store.read(move |db| db.run(&id)).await?.map(Into::into);
        }
        let mut after = search.after.clone();
        for _ in 0..MAX_READS {
            let search = search.clone();
            let (runs, last) = self.store.read(move |db| search.next_page(db, after.as_deref())).await?;
            found.total += runs.len() as u64;
            let room = limit - found.runs.len();
            found.runs.extend(runs.into_iter().take(room).map(RunSummary::from));
            after = last;
            if after.is_none() {
                break;
            }
        }
        found.stopped_at = after;
        Ok(found)
    }
}
