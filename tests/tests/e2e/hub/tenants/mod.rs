//! The logs that a hub's node hosts.

mod anchoring;
mod isolation;
mod upkeep;

use peaklog_tests::{Node, Reply, Workspace, wait_for};
use serde_json::{Value, json};

/// A tenant, with a token of every scope.
struct Tenant {
    dir: String,
    prefix: String,
    origin: String,
    token: String,
}

impl Tenant {
    fn of(hub: &Workspace, name: &str) -> Self {
        let created = hub.run(&["tenant", "create", name, "--json"]).ok().json();
        let dir = created["dir"].as_str().unwrap().to_owned();
        let token = ["token", "create", "all", "--scope", "write,approve,read,audit", "--dir", &dir];
        Self {
            token: hub.run(&token).ok().text(),
            dir,
            prefix: format!("/logs/{name}"),
            origin: created["origin"].as_str().unwrap().into(),
        }
    }

    #[track_caller]
    fn get(&self, node: &Node, route: &str) -> Reply {
        node.get(&format!("{}{route}", self.prefix), &self.token)
    }

    #[track_caller]
    fn post(&self, node: &Node, route: &str, body: &Value) -> Reply {
        node.post(&format!("{}{route}", self.prefix), &self.token, body)
    }

    /// An empty folder whose commands go to this tenant.
    fn client(&self, node: &Node) -> Workspace {
        node.client(&self.token).env("PEAKLOG_NODE", format!("{}{}/", node.url, self.prefix))
    }

    #[track_caller]
    fn stamp(&self, node: &Node) -> Value {
        self.post(node, "/v1/stamp", &json!({"digest": "11".repeat(32)})).status(200).json()
    }

    /// Waits until the hub's public log has a head of this size. It sends the tenant no request.
    #[track_caller]
    fn wait_for_head(&self, node: &Node, size: u64) {
        wait_for("the tenant's head", || {
            let file = node.get("/v1/log", "").status(200).body;
            let mut lines = file.lines().map(|line| line.parse::<Value>().unwrap());
            lines.find(|line| line["kind"] == "head" && line["origin"] == self.origin && line["size"] == size)
        });
    }
}

/// An OTLP request with the root span of one trace.
fn one_span(trace: &str) -> Value {
    let span = json!({"traceId": trace, "spanId": "00f067aa0ba902b7", "name": "chat"});
    json!({"resourceSpans": [{"scopeSpans": [{"spans": [span]}]}]})
}
