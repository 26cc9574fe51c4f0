//! Filling a batch's cache with all that its jobs will look up, in one round trip.

use peaklog_prover::Hash;

use super::{
    Session,
    value::{Rows, Statement, Value},
};
use crate::{
    Result,
    store::{
        Need, TreeId,
        cache::{Cache, Number},
        hash,
        runs::{run_of, stored_event_of},
        tables::{TOKEN_COLUMNS, token_of},
    },
};

// Each subquery has a limit, so that it is run for each name, whatever the planner believes of the tables.
const RUNS: &str =
    "SELECT r.* FROM unnest($1) AS n, LATERAL (SELECT * FROM runs WHERE name = n LIMIT 1) AS r";
const SERIES: &str = "SELECT r.*
    FROM unnest($1) AS n, LATERAL (SELECT * FROM runs WHERE series = n ORDER BY id DESC LIMIT 1) AS r";
/// The first event of the run with each name, or of the latest run if that starts a series.
const OPENINGS: &str = "SELECT o.* FROM unnest($1) AS n, LATERAL (
    SELECT seq, leaf, e.event, (SELECT salts FROM salts s WHERE s.event = e.id), run FROM events e WHERE seq = 0
    AND run = coalesce((SELECT max(id) FROM runs WHERE series = n), (SELECT id FROM runs WHERE name = n)) LIMIT 1) AS o";
const RETRIES: &str = "SELECT o.* FROM unnest($1, $2) AS wanted (name, key), LATERAL (
    SELECT seq, leaf, e.event, (SELECT salts FROM salts s WHERE s.event = e.id), series, k.key
    FROM retry_keys k JOIN events e ON e.id = k.event
    WHERE series = (SELECT id FROM runs WHERE name = wanted.name) AND sha256(k.key) = sha256(wanted.key) LIMIT 1) AS o";
const LOG: &str = "SELECT (SELECT max(id) FROM events), EXISTS (SELECT FROM forks WHERE refuses = 1)";

/// What is needed, and not in the cache yet.
#[derive(Default)]
struct Missing<'a> {
    runs: Vec<&'a str>,
    series: Vec<&'a str>,
    /// The name of a series, and a retry key.
    retries: Vec<(&'a str, &'a str)>,
    tokens: Vec<Hash>,
}

fn id_of(cache: &Cache, name: &str) -> Option<TreeId> {
    cache.runs.get(name)?.as_ref().map(|run| run.id)
}

fn texts<'a>(texts: impl IntoIterator<Item = &'a str>) -> Value {
    Value::Array(texts.into_iter().map(Value::text).collect())
}

impl<'a> Missing<'a> {
    fn of(needs: &[&'a Need], cache: &Cache) -> Self {
        let mut missing = Self::default();
        for need in needs {
            match need {
                Need::Token(hash) => missing.tokens.push(*hash),
                Need::Run { name, is_series, retry_keys } => {
                    if !cache.runs.contains_key(name) {
                        missing.runs.push(name);
                    }
                    if *is_series && !cache.series.contains_key(name) {
                        missing.series.push(name);
                    }
                    let series = id_of(cache, name);
                    let has_no_stored_keys = matches!(cache.runs.get(name), Some(None))
                        || series.is_some_and(|series| cache.new_runs.contains(&series));
                    let is_known = |key: &String| {
                        series.is_some_and(|id| cache.retries.contains_key(&(id, key.clone())))
                    };
                    let unknown = retry_keys.iter().filter(|key| !has_no_stored_keys && !is_known(key));
                    missing.retries.extend(unknown.map(|key| (name.as_str(), key.as_str())));
                }
            }
        }
        missing.runs.sort_unstable();
        missing.runs.dedup();
        missing.tokens.sort_unstable();
        missing.tokens.dedup();
        missing
    }

    fn statements(&self) -> Vec<Statement> {
        let mut statements = Vec::new();
        if !self.runs.is_empty() {
            statements.push(Statement::new(RUNS, vec![texts(self.runs.iter().copied())]));
            statements.push(Statement::new(OPENINGS, vec![texts(self.runs.iter().copied())]));
            statements.push(Statement::plain(LOG));
        }
        if !self.series.is_empty() {
            statements.push(Statement::new(SERIES, vec![texts(self.series.iter().copied())]));
        }
        if !self.retries.is_empty() {
            let names = texts(self.retries.iter().map(|(name, _)| *name));
            let keys = texts(self.retries.iter().map(|(_, key)| *key));
            statements.push(Statement::new(RETRIES, vec![names, keys]));
        }
        if !self.tokens.is_empty() {
            let sql =
                format!("SELECT {TOKEN_COLUMNS}, hash FROM tokens WHERE hash = ANY ($1) AND revoked IS NULL");
            let hashes = self.tokens.iter().map(|hash| Value::Bytes(hash.0.into())).collect();
            statements.push(Statement::new(sql, vec![Value::Array(hashes)]));
        }
        statements
    }

    /// Puts the results of [`Missing::statements`] into the cache. What was not found is known to be absent.
    fn fill(&self, cache: &mut Cache, results: Vec<Rows>) -> Result<()> {
        let mut results = results.into_iter();
        let mut next = || results.next().unwrap_or_default();
        if !self.runs.is_empty() {
            cache.runs.extend(self.runs.iter().map(|name| ((*name).into(), None)));
            for row in next().iter() {
                let run = run_of(&row)?;
                cache.runs.insert(run.name.clone(), Some(run));
            }
            for row in next().iter() {
                cache.openings.insert(TreeId(row.get("run")?), stored_event_of(&row)?);
            }
            for row in next().iter() {
                cache.numbers.insert(Number::LastEvent, row.get(0)?);
                if !row.get::<_, bool>(1)? {
                    cache.behind.insert((), None);
                }
            }
        }
        if !self.series.is_empty() {
            cache.series.extend(self.series.iter().map(|name| ((*name).into(), None)));
            for row in next().iter() {
                let run = run_of(&row)?;
                cache.series.insert(run.series.clone(), Some(run.name.clone()));
                cache.runs.insert(run.name.clone(), Some(run));
            }
        }
        if !self.retries.is_empty() {
            for (name, key) in &self.retries {
                if let Some(series) = id_of(cache, name) {
                    cache.retries.insert((series, (*key).into()), None);
                }
            }
            for row in next().iter() {
                cache
                    .retries
                    .insert((TreeId(row.get("series")?), row.get("key")?), Some(stored_event_of(&row)?));
            }
        }
        cache.tokens.extend(self.tokens.iter().map(|hash| (*hash, None)));
        for row in next().iter() {
            cache.tokens.insert(hash(&row, row.width() - 1)?, Some(token_of(&row)?));
        }
        Ok(())
    }
}

impl Session {
    /// Also begins the transaction, if it has not begun.
    pub fn look_ahead(&self, needs: &[&Need]) -> Result<()> {
        let missing = self.with_cache(|cache| Missing::of(needs, cache)).unwrap_or_default();
        let statements = missing.statements();
        if statements.is_empty() {
            return self.begin();
        }
        let results = self.send(statements)?;
        self.with_cache(|cache| missing.fill(cache, results)).unwrap_or(Ok(()))
    }
}
