//! Following `rewrite` events, back from a commit and onward from one.

use std::{
    collections::{BTreeSet, HashMap, HashSet, VecDeque},
    rc::Rc,
};

use peaklog_prover::{Code, Event};

use super::{
    Link, Rewrite,
    checked::{Checked, CheckedRun},
    edited,
};
use crate::{
    Result,
    recorder::event_index::{commit_key, commits_in, index_keys},
    store::{TreeId, runs::Role},
};

/// The shortest name under which a commit is found by its longer one.
pub(super) const MIN_ABBREVIATION: usize = 7;

/// An event that the index of events led to.
pub(super) struct Marked {
    pub run: TreeId,
    pub event: Event,
    /// The index rows that it deserves.
    marks: BTreeSet<(Role, String)>,
}

/// Looks events up in the index. Each is read and checked once, however many commits it names.
#[derive(Default)]
pub(super) struct EventIndex(HashMap<(TreeId, u64), Rc<Marked>>);

/// A name, and the abbreviations under which it may have been recorded.
fn spellings(name: &str) -> impl Iterator<Item = &str> {
    let shorter = (MIN_ABBREVIATION..name.len().min(64)).rev().filter_map(|length| name.get(..length));
    [name].into_iter().chain(shorter)
}

impl EventIndex {
    /// The events marked under `key`, each checked to deserve it.
    pub fn find(&mut self, store: &mut Checked, role: Role, key: &str) -> Result<Vec<Rc<Marked>>> {
        let mut found = Vec::new();
        for mark in store.db.indexed_by_key(role, key)? {
            let marked = match self.0.get(&(mark.run, mark.seq)) {
                Some(known) => known.clone(),
                None => {
                    let event = store.event(mark.run, mark.seq)?;
                    let marks = index_keys(event.kind(), event.body()).into_iter().collect();
                    Rc::new(Marked { run: mark.run, event, marks })
                }
            };
            if !marked.marks.contains(&(role, mark.key)) {
                let what = format!("the index misleads at event {}", mark.seq);
                return Err(edited(Code::ChainBroken, marked.event.run(), what));
            }
            self.0.insert((mark.run, mark.seq), marked.clone());
            found.push(marked);
        }
        Ok(found)
    }

    /// The names that rewrites gave to a commit of `run`.
    pub fn later_names(&mut self, store: &mut Checked, run: &CheckedRun, commit: &str) -> Result<Vec<Link>> {
        let mut links = Vec::new();
        let mut seen = HashSet::new();
        let first = Link { commit: commit_key(commit), source: String::new(), claimed_by: None };
        // Claims wait until last, so that a name counts as claimed only if no other way leads to it.
        let mut backed = VecDeque::from([first]);
        let mut claimed = VecDeque::new();
        while let Some(link) = backed.pop_front().or_else(|| claimed.pop_front()) {
            if !seen.insert(link.commit.clone()) {
                continue;
            }
            for rewrite in self.find(store, Role::RewriteFrom, &link.commit)? {
                let source = rewrite.event.source();
                let claimed_by = link.claimed_by.clone().or(store.claimant(source, run)?);
                let queue = if claimed_by.is_some() { &mut claimed } else { &mut backed };
                for commit in commits_in(rewrite.event.body(), "new") {
                    queue.push_back(Link { commit, source: source.into(), claimed_by: claimed_by.clone() });
                }
            }
            links.push(link);
        }
        Ok(links.split_off(1))
    }
}

/// The rewrites that lead back from a commit, and the `commit` events on the way.
#[derive(Default)]
pub(super) struct Ancestry {
    pub rewrites: Vec<Rewrite>,
    /// Each event, with the name under which it was found.
    pub commits: Vec<(String, Rc<Marked>)>,
    /// The positions in `rewrites` of those that made a name.
    made_by: HashMap<String, Vec<usize>>,
}

impl Ancestry {
    pub fn trace(store: &mut Checked, index: &mut EventIndex, commit: &str) -> Result<Self> {
        let mut ancestry = Self::default();
        let mut waiting = VecDeque::from([commit.to_owned()]);
        let mut seen = HashSet::new();
        while let Some(name) = waiting.pop_front() {
            for key in spellings(&name).filter(|key| seen.insert(key.to_string())) {
                let commits = index.find(store, Role::Commit, key)?;
                ancestry.commits.extend(commits.into_iter().map(|marked| (key.to_owned(), marked)));
                for marked in index.find(store, Role::RewriteTo, key)? {
                    let event = &marked.event;
                    let old = commits_in(event.body(), "old");
                    waiting.extend(old.iter().cloned());
                    ancestry.made_by.entry(key.into()).or_default().push(ancestry.rewrites.len());
                    ancestry.rewrites.push(Rewrite {
                        old,
                        new: key.into(),
                        run: event.run().into(),
                        seq: event.seq(),
                        source: event.source().into(),
                        is_claim: false,
                    });
                }
            }
        }
        Ok(ancestry)
    }

    /// For each of `commits`, the token on whose word alone it became `commit`. Marks those rewrites as claims.
    pub fn find_claims(&mut self, store: &mut Checked, commit: &str) -> Result<Vec<Option<String>>> {
        let senders: BTreeSet<String> = self.rewrites.iter().map(|rewrite| rewrite.source.clone()).collect();
        // Runs that shut out the same senders share one search.
        let mut searches = HashMap::new();
        let mut claimants = Vec::new();
        for (name, marked) in &self.commits {
            let run = store.run(marked.run)?;
            let mut strangers = BTreeSet::new();
            for sender in &senders {
                strangers.extend(store.claimant(sender, &run)?);
            }
            let claims = searches.entry(strangers).or_insert_with_key(|key| self.first_claims(commit, key));
            claimants.push(claims.get(name).copied().flatten());
        }
        let mut mark = |position: usize| {
            self.rewrites[position].is_claim = true;
            self.rewrites[position].source.clone()
        };
        Ok(claimants.into_iter().map(|position| position.map(&mut mark)).collect())
    }

    /// For each name behind `commit`: if every way to it passes a rewrite from one of `strangers`, the
    /// position of such a rewrite.
    fn first_claims(&self, commit: &str, strangers: &BTreeSet<String>) -> HashMap<String, Option<usize>> {
        let mut claims = HashMap::new();
        let mut waiting = VecDeque::from([(commit, None)]);
        while let Some((name, claim)) = waiting.pop_front() {
            for key in spellings(name) {
                if claims.contains_key(key) {
                    continue;
                }
                claims.insert(key.to_owned(), claim);
                for &position in self.made_by.get(key).into_iter().flatten() {
                    let rewrite = &self.rewrites[position];
                    let claim = claim.or(strangers.contains(&rewrite.source).then_some(position));
                    for old in &rewrite.old {
                        match claim {
                            None => waiting.push_front((old, claim)),
                            Some(_) => waiting.push_back((old, claim)),
                        }
                    }
                }
            }
        }
        claims
    }
}
