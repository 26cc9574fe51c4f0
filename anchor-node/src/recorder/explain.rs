//! What stood behind a commit.

use std::collections::{BTreeSet, HashSet, VecDeque};

use peaklog_prover::{Anchor, Code, Event, Json, KnownChain};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{
    Read, Reads,
    checked::{Checked, edited},
    marks::{DECISIONS, commit_key, commits_in, marks_of},
};
use crate::{
    Error, ErrorKind, Log, Result,
    store::{
        Db,
        runs::{Mark, Role},
    },
};

/// Up to this many, every event of a run is checked, so that an edit to the index hides nothing.
const READ_WHOLE: u64 = 2000;
const MIN_PREFIX: usize = 4;
/// The shortest name under which a commit is found by its longer one.
const MIN_ABBREVIATION: usize = 7;

/// The records behind a commit. A squash has several.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[non_exhaustive]
pub struct Explanation {
    /// Its name, as full as the log has it.
    pub commit: String,
    /// The rewrites that lead from it back to the recorded commits.
    pub rewrites: Vec<Rewrite>,
    /// Whether the log knows its patch and not its name, as after a cherry-pick.
    pub by_patch_id: bool,
    /// Each `commit` event that it stems from.
    pub records: Vec<CommitRecord>,
}

/// A `rewrite` event.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[non_exhaustive]
pub struct Rewrite {
    /// The commits that were replaced.
    pub old: Vec<String>,
    /// Their replacement.
    pub new: String,
    /// The run that recorded it.
    pub run: String,
    /// Its position there.
    pub seq: u64,
}

/// One `commit` event, and what its run held by then. Each event here was checked against the run's hashes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[non_exhaustive]
pub struct CommitRecord {
    /// The commit's name.
    pub commit: String,
    /// The run.
    pub run: String,
    /// The event's position there.
    pub seq: u64,
    /// The recorder's clock: a claim.
    pub recorded: String,
    /// The token that sent it.
    pub source: String,
    /// Who acted.
    pub principal: Option<String>,
    /// For whom.
    pub on_behalf_of: Option<String>,
    /// To what end.
    pub purpose: Option<String>,
    /// Under what authority.
    pub lease: Option<Lease>,
    /// The `gate_decision`, `guardrail_decision` and `policy_denial` events before it.
    #[schema(value_type = Vec<Object>)]
    pub decisions: Vec<Event>,
    /// The `human_approval` events before it.
    #[schema(value_type = Vec<Object>)]
    pub approvals: Vec<Event>,
    /// The events up to it that have a `taint`.
    #[schema(value_type = Vec<Object>)]
    pub taint: Vec<Event>,
    /// The union of the manifests before it.
    pub manifest: Reads,
    /// What it wrote.
    pub writes: Vec<Read>,
    /// The run that spawned this one.
    pub parent_run: Option<String>,
    /// The run that this one carries on.
    pub continues: Option<String>,
    /// The time of its earliest final anchor, in Unix seconds, as the log stored it.
    pub time: Option<u64>,
    /// Its earliest final anchor on each chain, without evidence.
    #[schema(value_type = Vec<Object>)]
    pub anchors: Vec<Anchor>,
    /// What this record does not establish.
    pub not_checked: Vec<NotChecked>,
}

/// Something that a [`CommitRecord`] does not establish, in the shape that a verdict gives it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[non_exhaustive]
pub struct NotChecked {
    /// `completeness`, `unsigned_events`, `manifest` or `time`.
    pub code: String,
    /// In words, to follow "not checked: ".
    pub text: String,
}

impl From<&str> for NotChecked {
    fn from(text: &str) -> Self {
        Self { code: "completeness".into(), text: text.into() }
    }
}

/// A commit's lease.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[non_exhaustive]
pub struct Lease {
    /// Its id.
    pub id: String,
    /// The earliest `lease_revoked` event for it, in any run.
    #[schema(value_type = Option<Object>)]
    pub revoked: Option<Event>,
    /// Whether that came before the commit: by order in one run, else by the recorder's clock.
    pub revoked_before_commit: bool,
}

impl Log {
    /// Explains the commit whose name starts with `typed` or, failing that, those with this patch id.
    pub(crate) async fn explain(&self, typed: String, patch_id: Option<String>) -> Result<Explanation> {
        self.with_receipts(move |receipts| {
            let (db, typed) = (receipts.db, commit_key(&typed));
            let mut store = Checked::new(receipts);
            let commit = resolve(db, &typed)?;
            let (rewrites, mut commits) = trace_back(&mut store, &commit)?;
            let by_patch_id = commits.is_empty();
            if let Some(patch_id) = patch_id.filter(|_| by_patch_id) {
                commits = marked(&mut store, Role::Patch, &commit_key(&patch_id))?;
            }
            if commits.is_empty() {
                return Err(
                    ErrorKind::NotFound.error("no_commit", format!("no run has recorded the commit {typed}"))
                );
            }
            let records =
                commits.iter().map(|(mark, event)| record(&mut store, mark, event)).collect::<Result<_>>()?;
            Ok(Explanation { commit, rewrites, by_patch_id, records })
        })
        .await
    }
}

/// The one name that `typed` stands for.
fn resolve(db: &Db, typed: &str) -> Result<String> {
    let mut names = BTreeSet::new();
    for role in [Role::Commit, Role::RewriteTo] {
        names.extend(db.mark_keys_starting(role, typed)?);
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

type Marked = Vec<(Mark, Event)>;

/// The events marked under `key`, each checked to deserve it.
fn marked(store: &mut Checked, role: Role, key: &str) -> Result<Marked> {
    let marks = store.receipts.db.marks_keyed(role, key)?;
    let checked = |mark: Mark| {
        let event = store.event(mark.run, mark.seq)?;
        if !marks_of(event.kind(), event.body()).contains(&(role, mark.key.clone())) {
            return Err(edited(
                Code::ChainBroken,
                event.run(),
                format_args!("the index misleads at event {}", mark.seq),
            ));
        }
        Ok((mark, event))
    };
    marks.into_iter().map(checked).collect()
}

/// Follows rewrites back from `commit`, and collects the `commit` events on the way.
fn trace_back(store: &mut Checked, commit: &str) -> Result<(Vec<Rewrite>, Marked)> {
    let (mut rewrites, mut commits) = (Vec::new(), Vec::new());
    let (mut waiting, mut seen) = (VecDeque::from([commit.to_owned()]), HashSet::new());
    while let Some(name) = waiting.pop_front() {
        let shorter = (MIN_ABBREVIATION..name.len().min(64)).rev().filter_map(|length| name.get(..length));
        for key in [name.as_str()].into_iter().chain(shorter).filter(|key| seen.insert(key.to_string())) {
            commits.extend(marked(store, Role::Commit, key)?);
            for (_, event) in marked(store, Role::RewriteTo, key)? {
                let old = commits_in(event.body(), "old");
                waiting.extend(old.iter().cloned());
                rewrites.push(Rewrite { old, new: key.into(), run: event.run().into(), seq: event.seq() });
            }
        }
    }
    Ok((rewrites, commits))
}

/// A field as words, whatever its type.
pub(super) fn words(body: &Json, field: &str) -> Option<String> {
    body.get(field).map(|value| value.as_str().map_or_else(|| value.canonical(), Into::into))
}

fn record(store: &mut Checked, &Mark { run, seq, .. }: &Mark, commit: &Event) -> Result<CommitRecord> {
    let (db, body) = (store.receipts.db, commit.body());
    let checked = store.run(run)?;
    let (count, signed) = (checked.run.count, checked.signed.size);
    let mut not_checked = Vec::new();
    let mut leave_out =
        |code: &str, text: &str| not_checked.push(NotChecked { code: code.into(), text: text.into() });
    let seqs: BTreeSet<u64> = if count <= READ_WHOLE {
        (0..count).collect()
    } else {
        leave_out("completeness", "that this long run's index leaves no event out (peaklog check does)");
        let marks = db.marks_in(run, Role::Context, 0..seq + 1)?.into_iter().chain(db.marks_in(
            run,
            Role::Revocation,
            0..count,
        )?);
        marks.map(|mark| mark.seq).chain([0]).collect()
    };
    if seq >= signed {
        leave_out(
            "unsigned_events",
            &format!("events from {signed} on, against any signature: no capsule covers them yet"),
        );
    }
    let events: Vec<Event> = seqs.into_iter().map(|seq| store.event(run, seq)).collect::<Result<_>>()?;
    let opening = events.first().ok_or_else(|| Error::damaged("a run has no event"))?.body();
    let before = |wanted: &dyn Fn(&Event) -> bool| -> Vec<Event> {
        events.iter().filter(|event| event.seq() <= seq && wanted(event)).cloned().collect()
    };

    let manifests = before(&|event| event.kind() == "read_manifest");
    let latest = manifests.last().map(|event| Json::from(event.leaf(peaklog_prover::RunHash::STANDARD)));
    if body.get("read_manifest") != latest.as_ref() {
        leave_out("manifest", "the manifest that the commit names, which is not the recorder's");
    }
    let anchors = match db.capsule_covering(run, seq)? {
        Some(index) => {
            let receipt = store.receipts.of_entry(index)?;
            // An earlier capsule would lend the commit an earlier time.
            let capsule = receipt.subject.capsule();
            if !capsule.is_some_and(|capsule| capsule.run == commit.run() && capsule.count > seq) {
                return Err(edited(Code::ChainBroken, commit.run(), "the index names the wrong capsule"));
            }
            receipt.anchors
        }
        None => Vec::new(),
    };
    let anchors: Vec<Anchor> =
        anchors.into_iter().map(|proof| Anchor { evidence: None, ..proof.anchor }).collect();
    let on_test_chain =
        |anchor: &Anchor| KnownChain::find(anchor.chain_id).is_some_and(|chain| chain.is_test);
    let time =
        anchors.iter().min_by_key(|anchor| (on_test_chain(anchor), anchor.time)).map(|anchor| anchor.time);
    if time.is_some() {
        leave_out("time", "the anchored time, against the chain (verify the event's receipt)");
    }
    Ok(CommitRecord {
        commit: body.get("subject").and_then(|subject| words(subject, "commit")).unwrap_or_default(),
        run: commit.run().into(),
        seq,
        recorded: commit.recorded().into(),
        source: commit.source().into(),
        principal: words(body, "principal"),
        on_behalf_of: words(body, "on_behalf_of"),
        purpose: words(body, "purpose"),
        lease: lease(store, commit, opening, &events)?,
        decisions: before(&|event| DECISIONS.contains(&event.kind())),
        approvals: before(&|event| event.kind() == "human_approval"),
        taint: before(&|event| event.body().get("taint").is_some()),
        manifest: union(&manifests),
        writes: Read::listed_in(body, "writes"),
        parent_run: words(opening, "parent_run"),
        continues: words(opening, "continues"),
        time,
        anchors,
        not_checked,
    })
}

fn union(manifests: &[Event]) -> Reads {
    let names = manifests
        .iter()
        .flat_map(|event| event.body().get("coverage").and_then(Json::as_array).unwrap_or_default());
    let coverage: BTreeSet<String> = names.filter_map(Json::as_str).map(Into::into).collect();
    let reads = manifests.iter().flat_map(|event| Read::listed_in(event.body(), "reads")).collect();
    Reads { coverage: coverage.into_iter().collect(), reads }
}

/// A `lease_revoked` that names no lease means that of its own run.
fn lease(store: &mut Checked, commit: &Event, opening: &Json, events: &[Event]) -> Result<Option<Lease>> {
    let (Some(lease), Some(id)) = (commit.body().get("lease"), words(commit.body(), "lease")) else {
        return Ok(None);
    };
    let revokes = |event: &&Event| {
        event.kind() == "lease_revoked" && event.body().get("lease").or(opening.get("lease")) == Some(lease)
    };
    let anywhere = marked(store, Role::Revocation, &lease.canonical())?.into_iter().map(|(_, event)| event);
    let is_before = |event: &Event| {
        if event.run() == commit.run() {
            event.seq() < commit.seq()
        } else {
            event.recorded() <= commit.recorded()
        }
    };
    let revocations = events.iter().filter(revokes).cloned().chain(anywhere);
    let revoked = revocations.min_by_key(|event| (!is_before(event), event.recorded().to_owned()));
    Ok(Some(Lease { id, revoked_before_commit: revoked.as_ref().is_some_and(is_before), revoked }))
}
