//! The answers of `explain` and `influenced`, as they cross HTTP.

use peaklog_prover::{Anchor, Event, RunState};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::recorder::{Read, Reads, RepositoryId};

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
    /// The token that sent it.
    pub source: String,
    /// Whether that token may not write to a run that recorded one of `old`, so that this is only its claim.
    pub is_claim: bool,
}

/// One `commit` event, and what its run and the related runs held by then. Each event here was checked
/// against its run's hashes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[non_exhaustive]
pub struct CommitRecord {
    /// The commit's name.
    pub commit: String,
    /// The repository in which it was made, if the event names one.
    pub repository: Option<RepositoryId>,
    /// The run.
    pub run: String,
    /// The event's position there.
    pub seq: u64,
    /// The recorder's clock: a claim.
    pub recorded: String,
    /// The token that sent it.
    pub source: String,
    /// The token on whose word alone this commit became the one asked about. If there is one, `approvals` is
    /// empty and `decisions` has only refusals.
    pub claimed_by: Option<String>,
    /// How its run ended, if it has: `sealed` or `abandoned`.
    #[schema(value_type = Option<String>)]
    pub ended: Option<RunState>,
    /// The token that ended its run, if the final capsule names one.
    pub ended_by: Option<String>,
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
    /// Who stands behind each of `approvals`, in the same order.
    pub approvers: Vec<Approver>,
    /// The events up to it that have a `taint`.
    #[schema(value_type = Vec<Object>)]
    pub taint: Vec<Event>,
    /// What was read before it, in its own run and then in each of `related`. The coverage is its own run's.
    pub manifest: Reads,
    /// The other runs from which something can have reached it.
    pub related: Vec<RelatedRun>,
    /// What it wrote.
    pub writes: Vec<Read>,
    /// The run that spawned this one.
    pub parent_run: Option<String>,
    /// The run that this one carries on.
    pub continues: Option<String>,
    /// The time of its earliest final anchor, in Unix seconds, as the log stored it.
    pub time: Option<u64>,
    /// Its earliest final anchor on each chain and through each hub, without evidence.
    #[schema(value_type = Vec<Object>)]
    pub anchors: Vec<Anchor>,
    /// What this record does not establish.
    pub not_checked: Vec<NotChecked>,
}

/// Something that an answer does not establish, in the shape that a verdict gives it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[non_exhaustive]
pub struct NotChecked {
    /// `author`, `completeness`, `index`, `listed_once`, `manifest`, `order`, `repository`, `time` or `unsigned_events`.
    pub code: String,
    /// In words, to follow "not checked: ".
    pub text: String,
}

impl NotChecked {
    pub(crate) fn new(code: &str, text: impl Into<String>) -> Self {
        Self { code: code.into(), text: text.into() }
    }

    /// What no question can find out without reading the whole store.
    pub(super) fn index() -> Self {
        let text = "that no run, read, rewrite or revocation was taken out of the store or its indexes \
                    (only peaklog check rules that out)";
        Self::new("index", text)
    }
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
    /// Whether that came before the commit: in the order in which the log took them.
    pub revoked_before_commit: bool,
}

/// Who stands behind a `human_approval`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[non_exhaustive]
pub struct Approver {
    /// The token that sent it.
    pub source: String,
    /// Whose token that is.
    pub kind: ApproverKind,
}

/// Whose token sent an approval.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ApproverKind {
    /// The approver's own: it has the scope `approve`, and is none of the agent's.
    OwnToken,
    /// The agent's, so the approval rests on the agent's word.
    SelfReported,
    /// Neither: the log's folder, or a token that may write to the run and lacks the scope `approve`.
    OtherSender,
    /// A token that is not named as the agent's, and whose scopes are not known. Only an answer from run files,
    /// a pack or an archive has this.
    UnknownToken,
}

/// A run from which something can have reached a commit of another.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[non_exhaustive]
pub struct RelatedRun {
    /// Its id.
    pub run: String,
    /// What it is to the run `of_run`.
    pub relation: Relation,
    /// The commit's run, or an earlier one of this list.
    pub of_run: String,
    /// The token on whose word alone it is related to the commit's run, if any.
    pub claimed_by: Option<String>,
    /// Whether its approvals count for the commit. Only those of earlier runs and parents do.
    pub lends_approvals: bool,
    /// Its reads, as a half-open range of positions in the record's `manifest.reads`.
    pub reads: [usize; 2],
}

/// What one run is to another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Relation {
    /// The other carries it on.
    Earlier,
    /// It carries the other on.
    Later,
    /// It spawned the other.
    Parent,
    /// The other spawned it.
    Subagent,
}

/// The runs that read something, and what they committed afterwards.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[non_exhaustive]
pub struct Influence {
    /// Nearest first.
    pub runs: Vec<InfluencedRun>,
    /// In the order of their runs.
    pub commits: Vec<InfluencedCommit>,
    /// What those runs wrote that none of `commits` holds. Someone else may have committed it.
    pub writes: Vec<InfluencedWrite>,
    /// What `transitive` would add.
    pub beyond: Beyond,
    /// The runs that are left out, because they read a file of that name in another repository.
    pub elsewhere: Vec<String>,
    /// What this answer does not establish.
    pub not_checked: Vec<NotChecked>,
}

/// What influence reaches only through what was written.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[non_exhaustive]
pub struct Beyond {
    /// The ids of the further runs.
    pub runs: Vec<String>,
    /// The names of the further commits.
    pub commits: Vec<String>,
}

/// An influenced run's last write of a file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[non_exhaustive]
pub struct InfluencedWrite {
    /// The file.
    pub path: String,
    /// The digest of what was written, if it was recorded.
    pub digest: Option<String>,
    /// The run.
    pub run: String,
    /// The event's position there.
    pub seq: u64,
    /// The token that sent it.
    pub source: String,
}

/// A later name of a commit, and on whose word.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[non_exhaustive]
pub struct Link {
    /// The name.
    pub commit: String,
    /// The token that sent the `rewrite`.
    pub source: String,
    /// The token on whose word alone the commit has this name, if any.
    pub claimed_by: Option<String>,
}

/// A run that the influence reached.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[non_exhaustive]
pub struct InfluencedRun {
    /// Its id.
    pub run: String,
    /// How it was reached.
    pub through: Through,
    /// The run that it was reached from.
    pub from_run: Option<String>,
    /// The read that reached it.
    pub read: Option<Read>,
    /// The first of its events that can have been influenced.
    pub from_seq: u64,
    /// How many writes, spawns and returns to a parent lie between it and the first read.
    pub depth: u32,
    /// The token that opened it.
    pub source: String,
    /// The token that ended it, if its final capsule names one.
    pub ended_by: Option<String>,
    /// The token on whose word alone it is linked to the read, if any.
    pub claimed_by: Option<String>,
    /// For a run that read the thing itself: the run from which the influence had reached it even earlier.
    pub earlier_from_run: Option<String>,
}

/// How influence reaches a run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Through {
    /// It read the thing itself.
    Read,
    /// It carries on an influenced run.
    Continuation,
    /// It read what an influenced run wrote.
    Write,
    /// An influenced run spawned it.
    Spawn,
    /// It spawned an influenced run.
    Subagent,
}

/// A `commit` event, checked against its run's hashes.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[non_exhaustive]
pub struct InfluencedCommit {
    /// The commit's name.
    pub commit: String,
    /// The names that recorded rewrites gave it later.
    pub rewritten_as: Vec<String>,
    /// Who stands behind each of those names.
    pub rewrites: Vec<Link>,
    /// The token that sent it.
    pub source: String,
    /// The run.
    pub run: String,
    /// The event's position there.
    pub seq: u64,
    /// The recorder's clock: a claim.
    pub recorded: String,
    /// That of its run.
    pub depth: u32,
}
