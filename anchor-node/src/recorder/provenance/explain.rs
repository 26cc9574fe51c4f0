//! What stood behind a commit.

use std::collections::{BTreeSet, HashMap};

use peaklog_prover::{Anchor, Code, Event, Json, KnownChain};

use super::{
    CommitRecord, Explanation, Lease, NotChecked, Rewrite,
    background::Backgrounds,
    checked::Checked,
    commit_of, edited,
    history::Moment,
    repository_of,
    rewrites::{Ancestry, EventIndex, MIN_ABBREVIATION, Marked},
    words,
};
use crate::{
    Cause, ErrorKind, Log, Result,
    log::claim::Claim,
    recorder::{Read, Reads, RepositoryId, event_index::commit_key, find_run},
    store::{Db, TreeId, runs::Role},
};

const MIN_PREFIX: usize = 4;

impl Log {
    /// Explains the commit whose name starts with `typed` or, failing that, those with this patch id
    /// in `repository`.
    pub(crate) async fn explain(
        &self,
        typed: String,
        patch_id: Option<String>,
        repository: Option<RepositoryId>,
    ) -> Result<Explanation> {
        self.with_receipts(move |receipts| {
            explain(&mut Checked::new(receipts), &commit_key(&typed), patch_id, repository.as_ref())
        })
        .await
    }
}

fn explain(
    store: &mut Checked,
    typed: &str,
    patch_id: Option<String>,
    repository: Option<&RepositoryId>,
) -> Result<Explanation> {
    let commit = resolve(store.db, typed)?;
    let mut index = EventIndex::default();
    let mut ancestry = Ancestry::trace(store, &mut index, &commit)?;
    let claimants = ancestry.find_claims(store, &commit)?;
    let mut commits: Vec<_> = ancestry.commits.into_iter().map(|(_, marked)| marked).zip(claimants).collect();
    // Another token's claim must not displace what the patch id would find.
    let mut by_patch_id = false;
    if let Some(patch_id) = patch_id.filter(|_| commits.iter().all(|(_, claimant)| claimant.is_some())) {
        let mut same_patch = index.find(store, Role::Patch, &commit_key(&patch_id))?;
        same_patch.retain(|marked| {
            !RepositoryId::are_apart(repository, repository_of(marked.event.body()).as_ref())
        });
        by_patch_id = !same_patch.is_empty();
        commits.extend(same_patch.into_iter().map(|marked| (marked, None)));
    }
    if commits.is_empty() {
        return Err(
            ErrorKind::NotFound.error(Cause::NoCommit, format!("no run has recorded the commit {typed}"))
        );
    }
    let mut shared = Shared::default();
    let mut records = Vec::new();
    for (marked, claimed_by) in commits {
        records.push(record(store, &mut shared, &marked, claimed_by)?);
    }
    for record in records.iter_mut().filter(|record| by_patch_id && record.repository.is_none()) {
        let text = "that this run worked in the same repository: its commit names none";
        record.not_checked.push(NotChecked::new("repository", text));
    }
    if has_unsigned(store, &ancestry.rewrites)? {
        let text = "a rewrite that leads here, against any signature: no capsule covers it yet";
        for record in &mut records {
            record.not_checked.push(NotChecked::new("unsigned_events", text));
        }
    }
    Ok(Explanation { commit, rewrites: ancestry.rewrites, by_patch_id, records })
}

fn has_unsigned(store: &mut Checked, rewrites: &[Rewrite]) -> Result<bool> {
    for rewrite in rewrites {
        let id = find_run(store.db, &rewrite.run)?.id;
        if rewrite.seq >= store.run(id)?.capsule.count {
            return Ok(true);
        }
    }
    Ok(false)
}

/// The one name that `typed` stands for.
fn resolve(db: &Db, typed: &str) -> Result<String> {
    let mut names = BTreeSet::new();
    for role in [Role::Commit, Role::RewriteTo] {
        names.extend(db.index_keys_starting(role, typed)?);
    }
    let longest = names.iter().max_by_key(|name| name.len()).map_or(typed, String::as_str);
    if names.contains(typed) && !names.iter().all(|name| longest.starts_with(name)) {
        return Ok(typed.into());
    }
    if !names.iter().all(|name| longest.starts_with(name)) {
        let names = names.iter().map(String::as_str).collect::<Vec<_>>().join(", ");
        let error =
            ErrorKind::Usage.error("ambiguous_commit", format!("{typed} starts several commits: {names}"));
        return Err(error.hint("give more of its name"));
    }
    if names.contains(typed) && typed.len() < MIN_ABBREVIATION {
        return Ok(typed.into());
    }
    if typed.len() < MIN_PREFIX || typed.len() > 256 {
        return Err(ErrorKind::Usage
            .error("bad_commit", format!("give {MIN_PREFIX} to 256 characters of the commit's name")));
    }
    Ok(longest.into())
}

/// The work that the records of a squash share.
#[derive(Default)]
struct Shared {
    backgrounds: Backgrounds,
    /// The revocations of each lease, by its canonical JSON, earliest first.
    revocations: HashMap<String, Vec<(TreeId, Moment, Event)>>,
}

fn record(
    store: &mut Checked,
    shared: &mut Shared,
    commit: &Marked,
    claimed_by: Option<String>,
) -> Result<CommitRecord> {
    let run = store.run(commit.run)?;
    let history = store.history(commit.run)?;
    let event = &commit.event;
    let body = event.body();
    let mut background = shared.backgrounds.of(store, &run, event, claimed_by.is_some())?;
    let mut not_checked = std::mem::take(&mut background.not_checked);
    if event.seq() >= run.capsule.count {
        let signed = run.capsule.count;
        let text = format!("events from {signed} on, against any signature: no capsule covers them yet");
        not_checked.push(NotChecked::new("unsigned_events", text));
    }
    if body.text("seen_in") == Some("reflog") {
        let text =
            "that the agent's tool made it, and not someone else in that working tree while the tool ran";
        not_checked.push(NotChecked::new("author", text));
    }
    // A run's coverage only grows, so its latest manifest has all of it.
    let manifests = history.manifests.partition_point(|manifest| manifest.seq < event.seq());
    let manifest = history.manifests[..manifests].last();
    if body.get("read_manifest") != manifest.map(|manifest| Json::from(manifest.leaf)).as_ref() {
        let text = "the manifest that the commit names, which is not the recorder's";
        not_checked.push(NotChecked::new("manifest", text));
    }
    let coverage = manifest.map(|manifest| manifest.coverage.clone()).unwrap_or_default();
    let anchors = anchors(store, commit)?;
    let on_test_chain =
        |anchor: &Anchor| KnownChain::find(anchor.chain_id).is_some_and(|chain| chain.is_test);
    let earliest = anchors.iter().min_by_key(|anchor| (on_test_chain(anchor), anchor.time));
    let time = earliest.map(|anchor| anchor.time);
    if time.is_some() {
        let text = "the anchored time, against the chain (verify the event's receipt)";
        not_checked.push(NotChecked::new("time", text));
    }
    let lease = lease(store, shared, commit, &mut not_checked)?;
    not_checked.push(NotChecked::index());
    Ok(CommitRecord {
        commit: commit_of(body).unwrap_or_default(),
        repository: repository_of(body),
        run: run.name().into(),
        seq: event.seq(),
        recorded: event.recorded().into(),
        source: event.source().into(),
        claimed_by,
        ended: run.has_ended().then_some(run.capsule.state),
        ended_by: run.capsule.ended_by.clone(),
        principal: words(body, "principal"),
        on_behalf_of: words(body, "on_behalf_of"),
        purpose: words(body, "purpose"),
        lease,
        decisions: background.decisions,
        approvals: background.approvals,
        approvers: background.approvers,
        taint: background.taint,
        manifest: Reads { coverage, reads: background.reads },
        related: background.related,
        writes: Read::listed_in(body, "writes"),
        parent_run: words(run.opening.body(), "parent_run"),
        continues: words(run.opening.body(), "continues"),
        time,
        anchors,
        not_checked,
    })
}

/// The commit's earliest final anchor on each chain and through each hub, without evidence.
fn anchors(store: &mut Checked, Marked { run, event, .. }: &Marked) -> Result<Vec<Anchor>> {
    let Some(position) = store.db.capsule_covering(*run, event.seq())? else { return Ok(Vec::new()) };
    let receipt = store.receipts.of_entry(position)?;
    // An earlier capsule would lend the commit an earlier time.
    let capsule = receipt.subject.capsule();
    if !capsule.is_some_and(|capsule| capsule.run == event.run() && capsule.count > event.seq()) {
        return Err(edited(Code::ChainBroken, event.run(), "the index names the wrong capsule"));
    }
    Ok(Claim::all_of(&receipt).iter().map(|claim| claim.anchor().without_evidence()).collect())
}

/// The commit's lease, with its earliest revocation in any run.
fn lease(
    store: &mut Checked,
    shared: &mut Shared,
    commit: &Marked,
    not_checked: &mut Vec<NotChecked>,
) -> Result<Option<Lease>> {
    let body = commit.event.body();
    let Some((lease, id)) = body.get("lease").zip(words(body, "lease")) else { return Ok(None) };
    let key = lease.canonical();
    if !shared.revocations.contains_key(&key) {
        shared.revocations.insert(key.clone(), revocations(store, lease)?);
    }
    let Some((run, moment, revocation)) = shared.revocations[&key].first() else {
        return Ok(Some(Lease { id, revoked: None, revoked_before_commit: false }));
    };
    let is_before = *moment < store.history(commit.run)?.moment_of(&commit.event);
    if *run != commit.run {
        if revocation.seq() >= store.run(*run)?.capsule.count {
            let text = "the revocation, against any signature: no capsule covers it yet";
            not_checked.push(NotChecked::new("unsigned_events", text));
        }
        let revoked = (*run, revocation.seq());
        let committed = (commit.run, commit.event.seq());
        let (first, second) = if is_before { (revoked, committed) } else { (committed, revoked) };
        if store.is_signed_before(second, first)? {
            return Err(edited(Code::ChainBroken, revocation.run(), "the events' order is not the log's"));
        }
        if !store.is_signed_before(first, second)? {
            let text = "the order of the revocation and the commit, against any signature: it is the store's";
            not_checked.push(NotChecked::new("order", text));
        }
    }
    Ok(Some(Lease { id, revoked: Some(revocation.clone()), revoked_before_commit: is_before }))
}

/// Every revocation of `lease`, earliest first. A `lease_revoked` that names no lease means its own run's.
fn revocations(store: &mut Checked, lease: &Json) -> Result<Vec<(TreeId, Moment, Event)>> {
    let mut found = Vec::new();
    for (run, seq, moment) in store.db.revocations_of(&lease.canonical())? {
        let event = store.event(run, seq)?;
        let checked = store.run(run)?;
        let named = event.body().get("lease").or(checked.opening.body().get("lease"));
        if event.kind() == "lease_revoked" && named == Some(lease) {
            found.push((run, moment, event));
        }
    }
    Ok(found)
}
