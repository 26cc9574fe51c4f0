//! Which events are indexed, and under what. The index follows from the events alone.

use peaklog_prover::Json;

use super::end_user::END_USER;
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

/// The keys under which an event is indexed. Each has a role, which says what the event is to that key.
pub(crate) fn index_keys(kind: &str, body: &Json) -> Vec<(Role, String)> {
    let mut keys = Vec::new();
    let canonical = |field| body.get(field).map(Json::canonical).unwrap_or_default();
    let subject = body.get("subject").unwrap_or(&Json::Null);
    match kind {
        "commit" => {
            keys.push((Role::Commit, commit_key(subject.text("commit").unwrap_or_default())));
            keys.extend(subject.text("patch_id").map(|id| (Role::Patch, commit_key(id))));
        }
        "rewrite" => {
            keys.extend(commits_in(body, "new").into_iter().map(|name| (Role::RewriteTo, name)));
            keys.extend(commits_in(body, "old").into_iter().map(|name| (Role::RewriteFrom, name)));
        }
        "intent" if body.get("reused_id").is_some() => keys.push((Role::Intent, canonical("reused_id"))),
        "intent" => keys.push((Role::Intent, canonical("id"))),
        "outcome" => keys.push((Role::Outcome, canonical("intent"))),
        END_USER if body.get("private").is_some_and(|private| private.get(END_USER).is_some()) => {
            keys.push((Role::EndUser, String::new()));
        }
        _ => {}
    }
    if kind == "commit" || body.get("writes").is_some() {
        keys.push((Role::Writes, String::new()));
    }
    keys
}
