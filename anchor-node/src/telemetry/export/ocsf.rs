//! Events as OCSF's API Activity (class 6003).

use std::collections::{HashMap, hash_map::Entry};

use peaklog_prover::Json;
use serde_json::{Value, json};

use super::Outgoing;
use crate::{
    Result,
    recorder::Read,
    store::{Db, runs::Opener},
};

const VERSION: &str = "1.3.0";
const CLASS: u32 = 6003;

pub(super) fn activities(db: &Db, events: &[Outgoing]) -> Result<Vec<Value>> {
    let mut openers = HashMap::new();
    let activities = events.iter().map(|outgoing| {
        let opener = match openers.entry(outgoing.event.run()) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => {
                new.insert(db.run(outgoing.event.run())?.map(|run| run.opener).unwrap_or_default())
            }
        };
        Ok(without_gaps(activity(outgoing, opener)))
    });
    activities.collect()
}

fn activity(outgoing: &Outgoing, opener: &Opener) -> Value {
    let Outgoing { origin, leaf, event, text, recorded } = outgoing;
    let (kind, body, times) = (event.kind(), event.body(), outgoing.times());
    let (activity_id, activity_name) = match kind {
        "run_open" | "subagent_spawn" | "lease_issued" | "commit" | "derivation" => (1, "Create"),
        "retrieval" | "read_manifest" => (2, "Read"),
        "rewrite" => (3, "Update"),
        "lease_revoked" | "forget" => (4, "Delete"),
        _ => (99, kind),
    };
    let (status_id, status) = match outgoing.succeeded() {
        None => (0, "Unknown"),
        Some(true) => (1, "Success"),
        Some(false) => (2, "Failure"),
    };
    let decision = |field| body.get("decision").and_then(|decision| decision.text(field));
    let is_refusal = kind == "policy_denial" || decision("effect") == Some("deny");
    let (severity_id, severity) = if is_refusal { (2, "Low") } else { (1, "Informational") };
    let service = ["tool", "model", "data_source", "agent"].into_iter().find_map(|field| body.text(field));
    json!({
        "category_uid": 6, "category_name": "Application Activity",
        "class_uid": CLASS, "class_name": "API Activity",
        "activity_id": activity_id, "activity_name": activity_name,
        "type_uid": CLASS * 100 + activity_id,
        "severity_id": severity_id, "severity": severity,
        "status_id": status_id, "status": status, "status_code": body.text("error_type"),
        "time": recorded.as_millisecond(),
        "start_time": times.map(|[started, _]| started.as_millisecond()),
        "end_time": times.map(|[_, ended]| ended.as_millisecond()),
        "metadata": {
            "version": VERSION,
            "product": {"name": "Peaklog", "vendor_name": "Peaklog", "version": env!("CARGO_PKG_VERSION")},
            "uid": leaf, "correlation_uid": event.run(), "sequence": event.seq(),
            "log_name": origin, "event_code": kind,
        },
        "actor": {
            "app_name": body.text("principal").or(opener.principal.as_deref()),
            "user": {"name": body.text("on_behalf_of").or(opener.on_behalf_of.as_deref())},
            "session": {"uid": event.run(), "credential_uid": body.text("lease")},
            "authorizations": [{"decision": decision("effect"), "policy": {"name": decision("rule")}}],
        },
        "src_endpoint": {"name": event.source()},
        "api": {"operation": kind, "service": {"name": service}},
        "resources": resources(body),
        "raw_data": text.get(),
        "unmapped": {"origin": origin, "run": event.run(), "seq": event.seq(), "leaf": leaf, "receipt": outgoing.receipt()},
    })
}

fn resources(body: &Json) -> Vec<Value> {
    let subject = |field| body.get("subject").and_then(|subject| subject.text(field));
    let listed = [("reads", "read"), ("writes", "write")].into_iter().flat_map(|(field, access)| {
        let resource = move |Read { path, digest, .. }| json!({"type": access, "name": path, "uid": digest});
        Read::listed_in(body, field).into_iter().map(resource)
    });
    let (path, commit) = (subject("path"), subject("commit"));
    path.or(commit)
        .map(|_| json!({"type": "subject", "name": path, "uid": commit}))
        .into_iter()
        .chain(listed)
        .collect()
}

/// OCSF has no `null`, and its objects need at least one member.
fn without_gaps(value: Value) -> Value {
    let filled = match value {
        Value::Object(members) => {
            let members = members.into_iter().map(|(name, value)| (name, without_gaps(value)));
            Value::Object(members.filter(|(_, value)| !value.is_null()).collect())
        }
        Value::Array(items) => items.into_iter().map(without_gaps).filter(|item| !item.is_null()).collect(),
        other => other,
    };
    if filled == json!({}) || filled == json!([]) { Value::Null } else { filled }
}
