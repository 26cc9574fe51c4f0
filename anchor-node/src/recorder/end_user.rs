//! The end user of a trace, who can be asked for by name although the name is not stored.
//!
//! A trace's run gets an `end_user` event, which holds a salted commitment to the name. To find a user's
//! runs, the name is tested against each such commitment. Forgetting destroys the salt, and after that
//! nobody can tell whose the run was. A keyed hash would be quicker to search, but could never be forgotten.

use std::collections::HashMap;

use peaklog_prover::{Field, json::Object};

use super::{Intake, NewEvent, RunFilter, access::may_be_trace};
use crate::{
    Result,
    store::{
        Db, TreeId,
        runs::{Role, Run},
    },
};

/// The kind of the event, and the name of its one private member.
pub(super) const END_USER: &str = "end_user";
/// How many of a run's latest names a new one is compared with. A name that is recorded twice does no harm.
const LATEST_NAMES: usize = 16;

/// The event that says that a run was for the user with this name.
pub(crate) fn event(source: &str, name: &str) -> Result<NewEvent> {
    let mut private = Object::default();
    private.insert(END_USER, name);
    let mut body = Object::default();
    body.insert("private", private);
    Intake::new(source)?.of_kind(END_USER, body)
}

/// Whether one of the latest `end_user` events of `run` is for this name.
pub(crate) fn was_named_lately(db: &Db, run: &Run, name: &str) -> Result<bool> {
    Ok(named_among(db, run.id, &[name], LATEST_NAMES)?.is_some())
}

/// The first of `names` that a series has as an end user, if it is a trace.
pub(crate) fn of_trace_among<'a>(db: &Db, series: &str, names: &[&'a str]) -> Result<Option<&'a str>> {
    if !may_be_trace(series) {
        return Ok(None);
    }
    for run in db.runs_in_series(series)? {
        if let Some(name) = named_among(db, run, names, usize::MAX)? {
            return Ok(Some(name));
        }
    }
    Ok(None)
}

/// One of `names` that one of the last `limit` such events of a run is for.
fn named_among<'a>(db: &Db, run: TreeId, names: &[&'a str], limit: usize) -> Result<Option<&'a str>> {
    let field = Field::Private(END_USER.into());
    let every_seq = 0..i64::MAX.unsigned_abs();
    for mark in db.indexed_in_run(run, Role::EndUser, every_seq)?.iter().rev().take(limit) {
        let stored = db.event(run, mark.seq)?;
        let Some(salt) = stored.salts()?.and_then(|salts| salts.get(&field)) else { continue };
        let Some(content) = stored.event()?.content(&field) else { continue };
        if let Some(name) = names.iter().copied().find(|name| content.is_opened_by(&salt, name.as_bytes())) {
            return Ok(Some(name));
        }
    }
    Ok(None)
}

/// Up to `limit` of the runs after `after` that pass the filter. Its `on_behalf_of` may be an end user.
pub(crate) fn list_runs(
    db: &Db,
    filter: &RunFilter,
    mut after: Option<TreeId>,
    limit: u64,
) -> Result<Vec<Run>> {
    const RUNS_AT_ONCE: u64 = 1000;
    let Some(name) = &filter.on_behalf_of else { return db.list_runs(filter, after, limit) };
    let mut party = Party::named(name);
    let any_party = RunFilter { on_behalf_of: None, ..filter.clone() };
    let mut found = Vec::new();
    loop {
        let runs = db.list_runs(&any_party, after, RUNS_AT_ONCE)?;
        let Some(last) = runs.last() else { return Ok(found) };
        after = Some(last.id);
        for run in runs {
            if found.len() as u64 == limit {
                return Ok(found);
            }
            if party.owns(db, &run)? {
                found.push(run);
            }
        }
    }
}

/// Tells which runs were on behalf of one party.
pub(crate) struct Party<'a> {
    name: &'a str,
    /// The answer for each trace that has more than one run.
    long_traces: HashMap<String, bool>,
}

impl<'a> Party<'a> {
    pub fn named(name: &'a str) -> Self {
        Self { name, long_traces: HashMap::new() }
    }

    /// Whether the run was opened for this party, or belongs to a trace that names it as the end user.
    pub fn owns(&mut self, db: &Db, run: &Run) -> Result<bool> {
        if run.opener.on_behalf_of.as_deref() == Some(self.name) {
            return Ok(true);
        }
        if !may_be_trace(&run.series) {
            return Ok(false);
        }
        if let Some(answer) = self.long_traces.get(&run.series) {
            return Ok(*answer);
        }
        // Any span may name the user, so the name may be in another run of the same trace.
        let runs = db.runs_in_series(&run.series)?;
        let mut answer = false;
        for id in &runs {
            answer = answer || named_among(db, *id, &[self.name], usize::MAX)?.is_some();
        }
        if runs.len() > 1 {
            self.long_traces.insert(run.series.clone(), answer);
        }
        Ok(answer)
    }
}
