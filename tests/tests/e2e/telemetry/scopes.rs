//! Every route that the node describes, against every scope. What each must need is the manual's table.

use std::collections::{BTreeMap, BTreeSet};

use peaklog_tests::{Reply, root};
use serde_json::Value;

use super::Served;

const SCOPES: [&str; 5] = ["write", "approve", "read", "audit", "member"];

/// For each `METHOD /path`, the scopes that may use it, or none if it needs no token.
fn documented() -> BTreeMap<String, BTreeSet<&'static str>> {
    let page = std::fs::read_to_string(root().join("docs/reference/http-api.md")).unwrap();
    let rows = page
        .lines()
        .map(|line| line.split('|').map(|cell| cell.trim_matches([' ', '`'])).collect::<Vec<_>>());
    let rows = rows.filter(|cells| cells.len() == 5 && cells[1].contains(" /"));
    let scopes = |cell: &str| SCOPES.into_iter().filter(|scope| cell.contains(scope)).collect();
    rows.map(|cells| (cells[1].to_owned(), scopes(cells[2]))).collect()
}

fn described(openapi: &Value) -> BTreeMap<String, BTreeSet<&'static str>> {
    let mut routes =
        BTreeMap::from(["GET /", "GET /openapi.json"].map(|route| (route.into(), BTreeSet::new())));
    for (path, operations) in openapi["paths"].as_object().unwrap() {
        for (method, operation) in operations.as_object().unwrap() {
            let ways = operation["security"].as_array().cloned().unwrap_or_default();
            let needs = ways.iter().filter_map(|way| way["token"].as_array());
            let allows = |scope: &&str| needs.clone().any(|needs| needs.iter().all(|need| need == scope));
            routes.insert(
                format!("{} {path}", method.to_uppercase()),
                SCOPES.into_iter().filter(allows).collect(),
            );
        }
    }
    routes
}

#[test]
fn every_route_takes_its_scopes_and_no_other() {
    let served = Served::start();
    let routes = described(&served.node.get("/openapi.json", "").status(200).json());
    assert_eq!(routes, documented(), "the table in docs/reference/http-api.md");

    let with = |holds: fn(&str, &BTreeSet<&str>) -> bool| -> Vec<&str> {
        routes
            .iter()
            .filter(|(route, scopes)| holds(route, scopes))
            .map(|(route, _)| route.as_str())
            .collect()
    };
    assert_eq!(
        with(|_, scopes| scopes.is_empty()),
        ["GET /", "GET /openapi.json", "GET /v1/checkpoint", "GET /v1/health", "GET /v1/ready"]
    );
    let writers_read = with(|route, scopes| route.starts_with("GET") && scopes.contains("write"));
    assert_eq!(writers_read, ["GET /metrics", "GET /v1/consistency", "GET /v1/status"]);

    // Only a hub makes a member's token, so the tests of hubs try that one.
    let [write, approve, read, audit] =
        ["write", "approve", "read", "audit"].map(|scope| (scope, served.work.token(scope, scope)));
    let revoked = served.work.token("revoked", "read");
    served.work.run(&["token", "revoke", "revoked"]).ok();
    let callers = [write, approve, read, audit, ("", String::new()), ("", "guessed".into()), ("", revoked)];
    for (route, scopes) in &routes {
        let (method, path) = route.split_once(' ').unwrap();
        let path = path
            .split('/')
            .map(|part| if part.starts_with('{') { "0" } else { part })
            .collect::<Vec<_>>()
            .join("/");
        let methods = [method].into_iter().chain((method == "GET").then_some("HEAD"));
        for (method, (scope, token)) in
            methods.flat_map(|method| callers.iter().map(move |caller| (method, caller)))
        {
            let reply = Reply::to(served.node.request(method.parse().unwrap(), &path, token));
            let as_expected = match (scopes.is_empty() || scopes.contains(scope), *scope) {
                (true, _) => ![401, 403, 405].contains(&reply.status) && !reply.body.contains("no_route"),
                (false, "") => reply.status == 401 && reply.headers["www-authenticate"] == "Bearer",
                (false, _) => reply.status == 403,
            };
            assert!(as_expected, "{method} {path} with the scope {scope:?}: {reply:?}");
        }
    }
}
