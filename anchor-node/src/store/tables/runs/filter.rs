//! Listing runs.

use jiff::Timestamp;
use peaklog_prover::RunState;
use rusqlite::params;
use serde::{Deserialize, Serialize};
use utoipa::IntoParams;

use super::{Run, micros};
use crate::{
    Result,
    store::{Db, TreeId},
};

/// Which runs to list. Times are the recorder's claims.
#[derive(Clone, Debug, Default, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct RunFilter {
    /// Only runs that had not ended before this time, in RFC 3339.
    #[param(value_type = Option<String>)]
    pub from: Option<Timestamp>,
    /// Only runs opened before this time.
    #[param(value_type = Option<String>)]
    pub to: Option<Timestamp>,
    /// Only runs that this principal opened.
    pub principal: Option<String>,
    /// Only runs opened on behalf of this party.
    pub on_behalf_of: Option<String>,
    /// Only runs that are `open`, `sealed` or `abandoned`.
    #[param(value_type = Option<String>)]
    pub state: Option<RunState>,
    /// Whether to list from the latest run back.
    pub newest_first: bool,
    /// Go on after this run: the last of the page before.
    pub after: Option<String>,
    /// The most runs to list, up to the default of 1,000.
    pub limit: Option<u64>,
}

impl Db {
    /// The runs that pass `filter`, in the order of opening, or its reverse.
    pub fn list_runs(&self, filter: &RunFilter, after: Option<TreeId>, limit: u64) -> Result<Vec<Run>> {
        self.list_runs_of_parent(None, filter, after, limit)
    }

    /// As [`Db::list_runs`]. With a `parent`, only among the runs that name it as their `parent_run`.
    pub fn list_runs_of_parent(
        &self,
        parent: Option<&str>,
        filter: &RunFilter,
        after: Option<TreeId>,
        limit: u64,
    ) -> Result<Vec<Run>> {
        let beyond = if filter.newest_first { "<" } else { ">" };
        let order = if filter.newest_first { "DESC" } else { "ASC" };
        // These three conditions are written without OR, so that they can use an index.
        let principal = if filter.principal.is_some() {
            "principal = ?1 /*postgres AND sha256(principal) = sha256(?1)*/"
        } else {
            "?1 IS NULL"
        };
        let of_parent = match parent {
            Some(_) => "parent_run = ?8 /*postgres AND sha256(parent_run) = sha256(?8)*/",
            None => "?8 IS NULL",
        };
        let open = if filter.state == Some(RunState::Open) { "AND state = 'open'" } else { "" };
        let condition = format!(
            "{principal} AND {of_parent} {open} AND id {beyond} ?2
             AND (?3 IS NULL OR state = ?3) AND (?4 IS NULL OR on_behalf_of = ?4)
             AND (?5 IS NULL OR touched >= ?5 OR state = 'open') AND (?6 IS NULL OR opened < ?6) ORDER BY id {order} LIMIT ?7"
        );
        let after = after.map_or(if filter.newest_first { i64::MAX } else { 0 }, |id| id.0);
        let state = filter.state.map(|state| state.to_string());
        let from = micros(filter.from);
        let to = micros(filter.to);
        self.runs_where(
            &condition,
            params![filter.principal, after, state, filter.on_behalf_of, from, to, limit, parent],
        )
    }
}
