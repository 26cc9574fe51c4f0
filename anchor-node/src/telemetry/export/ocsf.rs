//! Exports events as OCSF's API Activity (class 6003).

use std::collections::{HashMap, hash_map::Entry};

use peaklog_prover::Json;
use serde_json::{Value, json};

use super::ExportedEvent;
use crate::{
    Result,
    recorder::Read,
    store::{Db, runs::Opener},
};

const VERSION: &str = "1.3.0";
const CLASS: u32 = 6003;

/// One activity for each event. The store is asked who opened each run, which names the actor.
pub(super) fn activities(db: &Db, events: &[ExportedEvent]) -> Result<Vec<Value>> {
    let mut openers = HashMap::new();
    let mut activities = Vec::new();
    for exported in events {
        let run = exported.event.run();
        let opener = match openers.entry(run) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => new.insert(db.run(run)?.map(|run| run.opener).unwrap_or_default()),
        };
        activities.push(without_empty_values(activity(exported, opener)));
    }
    Ok(activities)
}

fn activity(exported: &ExportedEvent, opener: &Opener) -> Value {
    let ExportedEvent { origin, leaf, event, text, recorded } = exported;
    let kind = event.kind();
    let body = event.body();
    let times = exported.times();
    let (activity_id, activity_name) = match kind {
        "run_open" | "subagent_spawn" | "lease_issued" | "commit" | "derivation" => (1, "Create"),
        "retrieval" | "read_manifest" => (2, "Read"),
        "rewrite" => (3, "Update"),
        "lease_revoked" | "forget" => (4, "Delete"),
        _ => (99, kind),
    };
    let (status_id, status) = match exported.succeeded() {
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
        "start_time": times.map(|times| times.started.as_millisecond()),
        "end_time": times.map(|times| times.ended.as_millisecond()),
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
        "unmapped": {"origin": origin, "run": event.run(), "seq": event.seq(), "leaf": leaf, "receipt": exported.receipt_route()},
    })
}

/// What the event is about, then what it read, then what it wrote.
fn resources(body: &Json) -> Vec<Value> {
    let mut resources = Vec::new();
    if let Some(subject) = body.get("subject") {
        let path = subject.text("path");
        let commit = subject.text("commit");
        if path.is_some() || commit.is_some() {
            resources.push(json!({"type": "subject", "name": path, "uid": commit}));
        }
    }
    for (field, access) in [("reads", "read"), ("writes", "write")] {
        for Read { path, digest, .. } in Read::listed_in(body, field) {
            resources.push(json!({"type": access, "name": path, "uid": digest}));
        }
    }
    resources
}

/// Removes every `null`, empty object and empty array, none of which OCSF allows.
fn without_empty_values(value: Value) -> Value {
    let filled = match value {
        Value::Object(members) => {
            let members = members.into_iter().map(|(name, value)| (name, without_empty_values(value)));
            Value::Object(members.filter(|(_, value)| !value.is_null()).collect())
        }
        Value::Array(items) => {
            items.into_iter().map(without_empty_values).filter(|item| !item.is_null()).collect()
        }
        other => other,
    };
    if filled == json!({}) || filled == json!([]) { Value::Null } else { filled }
}
