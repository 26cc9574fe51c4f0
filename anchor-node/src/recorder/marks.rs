//! Which events are indexed, and under what. The index follows from the events alone.

use peaklog_prover::Json;

use crate::store::runs::Role;

/// The kinds of event in which someone allowed or refused something.
pub(super) const DECISIONS: [&str; 3] = ["gate_decision", "guardrail_decision", "policy_denial"];

/// A commit's name as it is looked up.
pub(super) fn commit_key(name: &str) -> String {
    name.trim().to_lowercase().trim_start_matches("0x").into()
}

/// The commits that a field of `body` names, as one string or as a list.
pub(super) fn commits_in(body: &Json, field: &str) -> Vec<String> {
    let Some(value) = body.get(field) else { return Vec::new() };
    value
        .as_array()
        .unwrap_or(std::slice::from_ref(value))
        .iter()
        .filter_map(Json::as_str)
        .map(commit_key)
        .collect()
}

/// The roles and keys of an event.
pub(crate) fn marks_of(kind: &str, body: &Json) -> Vec<(Role, String)> {
    let mut marks = Vec::new();
    let canonical = |field| body.get(field).map(Json::canonical).unwrap_or_default();
    let subject = body.get("subject").unwrap_or(&Json::Null);
    match kind {
        "commit" => {
            marks.push((Role::Commit, commit_key(subject.text("commit").unwrap_or_default())));
            marks.extend(subject.text("patch_id").map(|id| (Role::Patch, commit_key(id))));
        }
        "rewrite" => {
            marks.extend(commits_in(body, "new").into_iter().map(|name| (Role::RewriteTo, name)));
            marks.extend(commits_in(body, "old").into_iter().map(|name| (Role::RewriteFrom, name)));
        }
        "lease_revoked" => marks.push((Role::Revocation, canonical("lease"))),
        "intent" if body.get("reused_id").is_some() => marks.push((Role::Intent, canonical("reused_id"))),
        "intent" => marks.push((Role::Intent, canonical("id"))),
        "outcome" => marks.push((Role::Outcome, canonical("intent"))),
        _ => {}
    }
    let explains =
        DECISIONS.contains(&kind) || ["human_approval", "lease_revoked", "read_manifest"].contains(&kind);
    if explains || body.get("taint").is_some() {
        marks.push((Role::Context, String::new()));
    }
    if kind == "commit" || body.get("writes").is_some() {
        marks.push((Role::Writes, String::new()));
    }
    marks
}
