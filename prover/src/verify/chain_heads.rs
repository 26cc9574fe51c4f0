//! The heads that the registries gave for a log, while its file is read.
//!
//! A head vouches that the file is whole, so it counts as known only if it has been compared with the
//! entries, or will be when they reach it.

use std::collections::{HashMap, HashSet};

use super::{LogAt, coverage::Heads};
use crate::{Hash, Head};

#[derive(Clone, Debug, Default)]
pub(super) struct ChainHeads {
    answers: Heads,
    /// The heads that the entries have yet to reach, by size.
    ahead: HashMap<u64, Vec<(LogAt, Hash)>>,
    /// The logs whose answer has gone into a verdict. It says nothing of a later continuation.
    used: HashSet<LogAt>,
}

impl ChainHeads {
    /// Takes a head that is to be compared when the entries reach it.
    pub fn expect(&mut self, log: LogAt, head: Head) {
        self.ahead.entry(head.size).or_default().push((log, head.root));
        self.set(log, Ok(head));
    }

    /// Takes a head that has been compared, or the reason why there is none.
    pub fn set(&mut self, log: LogAt, answer: Result<Head, String>) {
        self.used.remove(&log);
        self.answers.insert(log, answer);
    }

    /// Whether the caller must now be told to ask about `log`. Its head is unknown until they have.
    pub fn ask(&mut self, log: LogAt) -> bool {
        let is_wanted = self.used.contains(&log) || !self.answers.contains_key(&log);
        if is_wanted {
            self.set(log, Err("it was not asked".into()));
        }
        is_wanted
    }

    /// Gives up the expected heads of this size, to be compared.
    pub fn take_due(&mut self, size: u64) -> Vec<(LogAt, Hash)> {
        if self.ahead.is_empty() { Vec::new() } else { self.ahead.remove(&size).unwrap_or_default() }
    }

    /// The answers, for a verdict.
    pub fn use_answers(&mut self) -> Heads {
        self.used.extend(self.answers.keys());
        self.answers.clone()
    }

    /// Makes the heads unknown that were given for an earlier verdict.
    pub fn expire_used(&mut self) {
        for &log in &self.used {
            self.answers.insert(log, Err("it was not asked again for the continuation".into()));
        }
    }
}
