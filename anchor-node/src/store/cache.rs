//! What one batch on PostgreSQL knows without asking, so that its jobs need few round trips.
//!
//! The batch holds the log's lock or a snapshot, so nobody else changes these rows. Its own queued rows put
//! their values here, and any other statement that writes to one of these tables empties the cache.
//! On SQLite a query costs less than this would, and there is no cache.

use std::{
    borrow::Borrow,
    collections::{HashMap, HashSet},
    hash::Hash as Key,
};

use peaklog_prover::Hash;

use super::{
    Behind, Db, Token, TreeId,
    runs::{Run, StoredEvent},
};
use crate::Result;

/// What a job will look up, so that a batch can fetch that for all its jobs at once.
pub(crate) enum Need {
    /// A run or a series by its name, and the events that are stored under these retry keys.
    Run { name: String, is_series: bool, retry_keys: Vec<String> },
    /// The live token whose secret has this hash.
    Token(Hash),
}

/// A number of which the store has at most one.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Number {
    Size,
    /// The second of the last append.
    LastSecond,
    LastEvent,
    LastRun,
    MirroredSize,
    /// Present in a hub.
    HubMark,
}

#[derive(Default)]
pub(super) struct Cache {
    pub numbers: HashMap<Number, Option<u64>>,
    pub behind: HashMap<(), Option<Behind>>,
    /// By tree, level and number.
    pub tiles: HashMap<(TreeId, u32, u64), Vec<Hash>>,
    pub runs: HashMap<String, Option<Run>>,
    /// The name of each series' latest run.
    pub series: HashMap<String, Option<String>>,
    /// Each run's first event.
    pub openings: HashMap<TreeId, StoredEvent>,
    /// The events under the retry keys of each series.
    pub retries: HashMap<(TreeId, String), Option<StoredEvent>>,
    /// The runs that this batch has opened. All retry keys of a series that starts with one are in `retries`.
    pub new_runs: HashSet<TreeId>,
    pub tokens: HashMap<Hash, Option<Token>>,
}

impl Cache {
    /// The tables from which it keeps something.
    pub const TABLES: [&str; 11] = [
        "entries",
        "appended",
        "mirrored",
        "hub",
        "forks",
        "tiles",
        "runs",
        "events",
        "salts",
        "retry_keys",
        "tokens",
    ];
}

impl Db {
    /// Reads or changes the cache, if there is one.
    pub(super) fn with_cache<T>(&self, work: impl FnOnce(&mut Cache) -> T) -> Option<T> {
        self.session()?.with_cache(work)
    }

    /// The value for `key` in one part of the cache, or else what `load` gives, which is then kept there.
    pub(super) fn cached<K, V>(
        &self,
        part: fn(&mut Cache) -> &mut HashMap<K::Owned, V>,
        key: &K,
        load: impl FnOnce() -> Result<V>,
    ) -> Result<V>
    where
        K: ToOwned + Key + Eq + ?Sized,
        K::Owned: Key + Eq + Borrow<K>,
        V: Clone,
    {
        if let Some(Some(known)) = self.with_cache(|cache| part(cache).get(key).cloned()) {
            return Ok(known);
        }
        let value = load()?;
        self.with_cache(|cache| part(cache).insert(key.to_owned(), value.clone()));
        Ok(value)
    }

    /// One of the store's numbers, which `sql` reads.
    pub(super) fn cached_number(&self, number: Number, sql: &str) -> Result<Option<u64>> {
        self.cached(|cache| &mut cache.numbers, &number, || self.first(sql, [], |row| Ok(row.get(0)?)))
    }

    pub(super) fn remember_number(&self, number: Number, value: u64) {
        self.with_cache(|cache| cache.numbers.insert(number, Some(value)));
    }

    /// Takes the ids for `count` new rows, and returns the first. It is one above the last, which `sql` reads.
    pub(super) fn next_ids(&self, last: Number, sql: &str, count: usize) -> Result<i64> {
        let before = self.cached_number(last, sql)?.unwrap_or(0);
        self.remember_number(last, before + count as u64);
        Ok(before as i64 + 1)
    }

    /// Fetches in one round trip what a job is about to look up one by one. On SQLite it does nothing.
    pub fn look_ahead(&self, need: impl FnOnce() -> Need) -> Result<()> {
        self.session().map_or(Ok(()), |session| session.look_ahead(&[&need()]))
    }
}
